/* Recognises the code that the C# compiler adds unasked, by the shapes that it emits. */
#pragma once

#include "store/listing.h"

enum addition {
	ADDED_NOTHING,
	ADDED_FOREACH,
	ADDED_USING,
	ADDED_LOCK,
	ADDED_CLOSURE,
	ADDED_DELEGATE,
	ADDED_BOXING,
	ADDED_STATE_MACHINE,
	ADDED_INTERPOLATION,
};

/* From ADDED_FOREACH on, with NULL after the last. */
extern const char *const addition_names[];

/* NULL for ADDED_NOTHING. */
const char *addition_name(enum addition addition);

struct listed_instruction {
	struct il_instruction code;
	const char *operand; /* as printed; "" if it has none */
	enum addition added;
};

struct listed_method {
	const struct listing *listing;
	bool is_state_machine; /* the MoveNext of an async method or an iterator */
	struct listed_instruction *instructions;
	size_t count;
	enum addition *handlers; /* one for each of the listing's */
};

/* Sets `added` and `handlers`. */
void il_mark_additions(const struct listed_method *method);
