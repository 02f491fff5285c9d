#include "dotnet/source/steps.h"

#include "common/text.h"

#include <inttypes.h>

/* The compiler constructs these for literals, ranges, tuples, `params` and switch expressions. */
#define IMPLIED_TYPES                                                                              \
	"Decimal Index Range ValueTuple Span ReadOnlySpan SwitchExpressionException "              \
	"InvalidOperationException"

/* Without op_, Checked and Assignment. */
static const char *const operator_names[][2] = {
	{ "Addition", "+" },
	{ "Subtraction", "-" },
	{ "Multiply", "*" },
	{ "Multiplication", "*" },
	{ "Division", "/" },
	{ "Modulus", "%" },
	{ "Equality", "==" },
	{ "Inequality", "!=" },
	{ "LessThan", "<" },
	{ "GreaterThan", ">" },
	{ "LessThanOrEqual", "<=" },
	{ "GreaterThanOrEqual", ">=" },
	{ "BitwiseAnd", "&" },
	{ "BitwiseOr", "|" },
	{ "ExclusiveOr", "^" },
	{ "LeftShift", "<<" },
	{ "RightShift", ">>" },
	{ "UnsignedRightShift", ">>>" },
	{ "Increment", "++" },
	{ "Decrement", "--" },
	{ "UnaryNegation", NEGATION_NAME },
	{ "UnaryPlus", UNARY_PLUS_NAME },
	{ "LogicalNot", "!" },
	{ "OnesComplement", "~" },
};

/* By the start of the opcode's name. A NULL name stands for the operand's. */
static const struct {
	const char *opcode;
	enum use use;
	const char *name;
} instruction_uses[] = {
	{ "ldarg", USE_READ, NULL },	       { "ldloc", USE_READ, NULL },
	{ "ldfld", USE_READ, NULL },	       { "ldsfld", USE_READ, NULL },
	{ "starg", USE_WRITE, NULL },	       { "stloc", USE_WRITE, NULL },
	{ "stfld", USE_WRITE, NULL },	       { "stsfld", USE_WRITE, NULL },
	{ "ldlen", USE_READ, "Length" },       { "ldelem", USE_READ, INDEXER_NAME },
	{ "stelem", USE_WRITE, INDEXER_NAME }, { "initobj", USE_NEW, NULL },
	{ "unbox", USE_CAST, NULL },	       { "castclass", USE_CAST, NULL },
	{ "add", USE_OPERATOR, "+" },	       { "sub", USE_OPERATOR, "-" },
	{ "mul", USE_OPERATOR, "*" },	       { "div", USE_OPERATOR, "/" },
	{ "rem", USE_OPERATOR, "%" },	       { "and", USE_OPERATOR, "&" },
	{ "or", USE_OPERATOR, "|" },	       { "xor", USE_OPERATOR, "^" },
};

static struct spelling spelled(enum use use, const char *name)
{
	if (!name || !*name)
		return (struct spelling){ .use = USE_NONE };
	return (struct spelling){ .use = use, .name = span_of_text(name) };
}

static struct spelling spell_operator(const struct written_call *call)
{
	const char *name = call->member + strlen("op_");

	if (text_starts_with(name, "Checked"))
		name += strlen("Checked");
	if (text_equal(name, "Explicit") || text_equal(name, "Implicit"))
		return spelled(USE_CAST, call->result);

	size_t length =
		strlen(name) - (text_ends_with(name, "Assignment") ? strlen("Assignment") : 0);
	for (size_t i = 0; i < ARRAY_LENGTH(operator_names); i++)
		if (span_equal(span_of(name, length), span_of_text(operator_names[i][0])))
			return spelled(USE_OPERATOR, operator_names[i][1]);
	return spelled(USE_CALL, call->member);
}

static struct spelling spell_call(const struct written_call *call)
{
	const char *member = call->member;

	if (text_equal(member, ".ctor"))
		return spelled(USE_NEW, call->type);
	if (text_starts_with(member, "op_"))
		return spell_operator(call);
	if (text_starts_with(member, "get_"))
		return spelled(USE_READ, strchr(member, '_') + 1);
	if (text_starts_with(member, "set_") || text_starts_with(member, "add_") ||
	    text_starts_with(member, "remove_"))
		return spelled(USE_WRITE, strchr(member, '_') + 1);
	return spelled(USE_CALL, member);
}

static struct spelling spell_instruction(const struct step *step, struct arena *arena)
{
	const struct il_instruction *code = &step->code;

	if (code->opcode >= IL_LDC_I4_0 && code->opcode <= IL_LDC_I4_8)
		return spelled(USE_NUMBER, code->info->name + strlen("ldc.i4."));
	if (code->opcode == IL_LDC_I4_S || code->opcode == IL_LDC_I4)
		return spelled(USE_NUMBER, arena_printf(arena, "%" PRId64, code->integer));
	for (size_t i = 0; i < ARRAY_LENGTH(instruction_uses); i++)
		if (text_starts_with(code->info->name, instruction_uses[i].opcode))
			return spelled(instruction_uses[i].use,
				       instruction_uses[i].name ?: step->operand);
	return spelled(USE_NONE, NULL);
}

struct spelling spell_step(struct steps steps, size_t index, struct arena *arena)
{
	struct step *step = &steps.items[index];
	struct spelling spelling =
		step->call.member ? spell_call(&step->call) : spell_instruction(step, arena);

	spelling.step = step;
	spelling.makes_delegate = index > 0 && (step[-1].code.opcode == IL_LDFTN ||
						step[-1].code.opcode == IL_LDVIRTFTN);
	return spelling;
}

static bool is_indirect(const struct step *step)
{
	return step->call.is_delegate || step->code.opcode == IL_CALLI;
}

static bool is_mentioned(const struct mentions *mentions, const struct spelling *spelling)
{
	for (size_t i = 0; i < mentions->count; i++)
		if (mentions->items[i].use == spelling->use &&
		    span_equal(mentions->items[i].name, spelling->name))
			return true;
	return false;
}

/* An indexer may have any name, and an extension property takes its receiver as a parameter. */
static bool is_indexer(const struct spelling *spelling, const struct mentions *mentions)
{
	const struct written_call *call = &spelling->step->call;
	size_t values = spelling->use == USE_WRITE ? 1 : 0;

	if ((spelling->use != USE_READ && spelling->use != USE_WRITE) ||
	    call->parameter_count <= values)
		return false;
	return text_ends_with(call->member, "et_Item") ||
	       text_ends_with(call->member, "et_Chars") || !is_mentioned(mentions, spelling);
}

static bool has_step(const struct spelling *spellings, size_t count, enum use use, struct span name)
{
	for (size_t i = 0; i < count; i++)
		if (spellings[i].use == use && span_equal(spellings[i].name, name))
			return true;
	return false;
}

void reconcile_names(struct spelling *spellings, size_t count, struct mentions *mentions)
{
	bool has_indirect_call = false;

	for (size_t i = 0; i < count; i++) {
		has_indirect_call |= is_indirect(spellings[i].step);
		if (is_indexer(&spellings[i], mentions))
			spellings[i].name = span_of_text(INDEXER_NAME);
	}
	for (size_t i = 0; i < mentions->count; i++) {
		struct mention *mention = &mentions->items[i];

		if (mention->use == USE_NEW && !has_step(spellings, count, USE_NEW, mention->name))
			mention->name.size = 0;
		if (mention->flags & MENTION_CALLEE && !has_indirect_call)
			mention->use = USE_NONE;
		if (mention->flags & MENTION_ASSIGNED &&
		    has_step(spellings, count, USE_WRITE, mention->name))
			mention->flags |= MENTION_WEAK;
	}
}

static enum fit fit_unnamed_creation(const struct spelling *spelling, const struct mention *mention)
{
	const struct written_call *call = &spelling->step->call;

	if (!call->member)
		return FIT_WEAK;
	if (spelling->makes_delegate || strpbrk(call->type, "<>") ||
	    text_equal(call->type, "Nullable") ||
	    (call->parameter_count == 0 && mention->flags & MENTION_WITH_ARGUMENTS))
		return FIT_NONE;
	if (text_is_among(call->type, IMPLIED_TYPES) || text_ends_with(call->type, "StringHandler"))
		return FIT_WEAK;
	return FIT_GOOD;
}

static bool is_activator(const struct written_call *call)
{
	return text_equal(call->member, "CreateInstance") && text_equal(call->type, "Activator") &&
	       call->parameter_count == 0;
}

/* `new S()` of a struct is no call, and `new T()` calls the activator. */
static enum fit fit_creation(const struct spelling *spelling, const struct mention *mention)
{
	const struct written_call *call = &spelling->step->call;

	if (mention->name.size == 0 && is_activator(call))
		return FIT_GOOD;
	if (spelling->use != USE_NEW || (!call->member && mention->flags & MENTION_WITH_ARGUMENTS))
		return FIT_NONE;
	/* The call to the base's constructor has the position of the last field's initialiser. */
	if (spelling->step->code.opcode == IL_CALL && !(mention->flags & MENTION_WITH_ARGUMENTS))
		return FIT_NONE;
	if (mention->name.size == 0)
		return fit_unnamed_creation(spelling, mention);
	return span_equal(spelling->name, mention->name) ? FIT_GOOD : FIT_NONE;
}

static enum fit fit_at_best(const struct spelling *spelling, const struct mention *mention)
{
	const struct step *step = spelling->step;
	bool has_name = span_equal(spelling->name, mention->name);
	bool may_chain = spelling->use == USE_NEW && step->code.opcode == IL_CALL;

	if (mention->use == USE_NEW)
		return fit_creation(spelling, mention);
	if (mention->use == USE_CHAIN)
		return may_chain && (has_name || mention->name.size == 0) ? FIT_GOOD : FIT_NONE;
	if (mention->use == USE_CALL && is_indirect(step))
		return mention->flags & MENTION_WEAK ? FIT_NONE : FIT_GOOD;
	if (mention->use != spelling->use || !has_name)
		return FIT_NONE;
	/* An implicit conversion needs no cast, so it may be another operand's. */
	if (mention->use == USE_CAST && text_equal(step->call.member, "op_Implicit"))
		return FIT_WEAK;
	return FIT_GOOD;
}

enum fit spelling_fit(const struct spelling *spelling, const struct mention *mention)
{
	enum fit fit = fit_at_best(spelling, mention);

	return fit == FIT_GOOD && mention->flags & MENTION_WEAK ? FIT_WEAK : fit;
}
