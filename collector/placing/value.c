#include "collector/placing/value.h"

static struct value sized_constant(uint64_t bits, bool wide)
{
	struct value value = value_constant(wide ? (int64_t)bits : (int32_t)(uint32_t)bits);

	value.wide = wide;
	return value;
}

/* The result of an operation that we do not work out. */
static struct value weakened(struct value left, struct value right)
{
	if (left.kind == VALUE_VARIABLE || right.kind == VALUE_VARIABLE)
		return value_of_kind(VALUE_VARIABLE);
	if (left.kind == VALUE_LATE || right.kind == VALUE_LATE)
		return value_of_kind(VALUE_LATE);
	return value_of_kind(VALUE_MAYBE_CONSTANT);
}

struct value value_unary(enum il_opcode opcode, struct value operand)
{
	uint64_t bits = (uint64_t)operand.number;

	if (operand.kind != VALUE_CONSTANT)
		return weakened(operand, operand);
	switch (opcode) {
	case IL_NEG:
		return sized_constant(-bits, operand.wide);
	case IL_NOT:
		return sized_constant(~bits, operand.wide);
	case IL_CONV_U1:
		return value_constant((uint8_t)bits);
	case IL_CONV_U2:
		return value_constant((uint16_t)bits);
	case IL_CONV_I4:
	case IL_CONV_U4:
		return sized_constant(bits, false);
	case IL_CONV_I8:
	case IL_CONV_I:
		return sized_constant(bits, true);
	case IL_CONV_U8:
	case IL_CONV_U:
		return sized_constant(operand.wide ? bits : (uint32_t)bits, true);
	default:
		return weakened(operand, operand);
	}
}

enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
	UNSIGNED = 8
};

/* The orderings for which a comparison holds; 0 for any other instruction. */
static unsigned relation_of(enum il_opcode opcode)
{
	static const uint8_t branches[] = {
		EQUAL,
		GREATER | EQUAL,
		GREATER,
		LESS | EQUAL,
		LESS,
		LESS | GREATER,
		UNSIGNED | GREATER | EQUAL,
		UNSIGNED | GREATER,
		UNSIGNED | LESS | EQUAL,
		UNSIGNED | LESS,
	};
	static const uint8_t comparisons[] = { EQUAL, GREATER, UNSIGNED | GREATER, LESS,
					       UNSIGNED | LESS };

	if (opcode >= IL_BEQ_S && opcode <= IL_BLT_UN_S)
		return branches[opcode - IL_BEQ_S];
	if (opcode >= IL_BEQ && opcode <= IL_BLT_UN)
		return branches[opcode - IL_BEQ];
	return opcode >= IL_CEQ && opcode <= IL_CLT_UN ? comparisons[opcode - IL_CEQ] : 0;
}

static bool is_zero(struct value value)
{
	return value.kind == VALUE_CONSTANT && value.number == 0;
}

static bool is_object(struct value value)
{
	return value.kind == VALUE_LITERAL || value.kind == VALUE_BOXED;
}

/* Which orderings two values can have, as far as the JIT looks. */
static unsigned possible_orders(struct value left, struct value right, bool is_unsigned)
{
	if (left.kind == VALUE_CONSTANT && right.kind == VALUE_CONSTANT) {
		bool less = is_unsigned ? (uint64_t)left.number < (uint64_t)right.number
					: left.number < right.number;

		if (left.number == right.number)
			return EQUAL;
		return less ? LESS : GREATER;
	}
	if (is_object(left) && is_zero(right))
		return GREATER;
	if (is_zero(left) && is_object(right))
		return LESS;
	return LESS | EQUAL | GREATER;
}

/* Nothing unsigned is below zero. Whether the JIT folds that depends on its version. */
static bool is_trivially_unsigned(unsigned relation, struct value left, struct value right)
{
	bool asks_less = relation == (UNSIGNED | LESS) || relation == (UNSIGNED | GREATER | EQUAL);
	bool asks_more = relation == (UNSIGNED | GREATER) || relation == (UNSIGNED | LESS | EQUAL);

	return (asks_less && is_zero(right)) || (asks_more && is_zero(left));
}

static struct value compare(unsigned relation, struct value left, struct value right)
{
	unsigned possible = possible_orders(left, right, relation & UNSIGNED);

	if ((possible & relation) == possible || (possible & relation) == 0)
		return value_constant((possible & relation) != 0);
	if (is_trivially_unsigned(relation, left, right))
		return value_of_kind(VALUE_MAYBE_CONSTANT);
	return weakened(left, right);
}

static struct value calculate(enum il_opcode opcode, struct value left, struct value right)
{
	uint64_t a = (uint64_t)left.number;
	uint64_t b = (uint64_t)right.number;
	bool wide = left.wide || right.wide;
	unsigned shift = b & (left.wide ? 63 : 31);
	bool divisible = left.number >= 0 && right.number > 0;

	switch (opcode) {
	case IL_ADD:
		return sized_constant(a + b, wide);
	case IL_SUB:
		return sized_constant(a - b, wide);
	case IL_MUL:
		return sized_constant(a * b, wide);
	case IL_AND:
		return sized_constant(a & b, wide);
	case IL_OR:
		return sized_constant(a | b, wide);
	case IL_XOR:
		return sized_constant(a ^ b, wide);
	case IL_SHL:
		return sized_constant(a << shift, left.wide);
	case IL_SHR:
		return sized_constant((uint64_t)(left.number >> shift), left.wide);
	case IL_SHR_UN:
		return sized_constant((left.wide ? a : (uint32_t)a) >> shift, left.wide);
	case IL_DIV:
	case IL_DIV_UN:
		return divisible ? sized_constant(a / b, wide) : weakened(left, right);
	case IL_REM:
	case IL_REM_UN:
		return divisible ? sized_constant(a % b, wide) : weakened(left, right);
	default:
		return weakened(left, right);
	}
}

static bool may_be_zero(struct value value)
{
	return is_zero(value) || value.kind == VALUE_MAYBE_CONSTANT;
}

struct value value_binary(enum il_opcode opcode, struct value left, struct value right)
{
	unsigned relation = relation_of(opcode);

	if (relation)
		return compare(relation, left, right);
	if (left.kind == VALUE_CONSTANT && right.kind == VALUE_CONSTANT)
		return calculate(opcode, left, right);
	/* x & 0 folds if x has no side effects. */
	if ((opcode == IL_AND || opcode == IL_MUL) && (may_be_zero(left) || may_be_zero(right)))
		return value_of_kind(VALUE_MAYBE_CONSTANT);
	return weakened(left, right);
}

struct value value_truth(struct value value)
{
	return compare(LESS | GREATER, value, value_constant(0));
}
