/* What the JIT knows of a value while it imports IL. */
#pragma once

#include "collector/placing/term.h"

enum value_kind {
	VALUE_VARIABLE,
	/* A call's result. Once that call is inlined, the next callee may be handed a constant. */
	VALUE_LATE,
	VALUE_MAYBE_CONSTANT, /* it depends on the machine, on static fields, or on what we lack */
	VALUE_CONSTANT,	      /* `number`; null is 0 */
	VALUE_LITERAL,	      /* a string of length `number` */
	VALUE_BOXED,	      /* a `type` that is a value type */
	VALUE_TYPE_HANDLE,    /* of `type` */
	VALUE_TYPE,	      /* typeof(`type`) */
};

struct value {
	uint8_t kind;
	bool exact;	  /* the JIT knows the object's class */
	bool wide;	  /* a constant of 64 bits */
	uint8_t argument; /* its number plus one, if it is an unchanged argument */
	uint32_t site;	  /* the call's index plus one, if it is a call's result */
	int64_t number;
	struct term *type; /* NULL if unknown */
};

static inline struct value value_constant(int64_t number)
{
	return (struct value){ .kind = VALUE_CONSTANT, .number = number };
}

static inline struct value value_of_kind(enum value_kind kind)
{
	return (struct value){ .kind = (uint8_t)kind };
}

static inline bool value_may_fold(struct value value)
{
	return value.kind >= VALUE_MAYBE_CONSTANT;
}

/* What is still known once the value is in a variable: its class, but never a constant. */
static inline struct value value_stored(struct value value)
{
	if (value.kind >= VALUE_TYPE_HANDLE)
		value.type = NULL;
	value.kind = VALUE_VARIABLE;
	return value;
}

struct value value_unary(enum il_opcode opcode, struct value operand);
/* Arithmetic, comparisons, and the conditions of two-operand branches. */
struct value value_binary(enum il_opcode opcode, struct value left, struct value right);
/* 1 if it is neither zero nor null. */
struct value value_truth(struct value value);
