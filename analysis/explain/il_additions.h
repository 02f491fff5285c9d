/* Recognises the code that the C# compiler adds unasked, by the shapes that it emits. */
#pragma once

#include "common/list.h"
#include "store/listing.h"
#include "store/verdict.h"

enum addition {
	ADDED_NOTHING = -1,
	ADDED_FOREACH,
	ADDED_USING,
	ADDED_LOCK,
	ADDED_CLOSURE,
	ADDED_DELEGATE,
	ADDED_BOXING,
	ADDED_STATE_MACHINE,
	ADDED_INTERPOLATION,
};

/* Indexed by enum addition, with NULL after the last. */
extern const char *const addition_names[];

struct listed_instruction {
	struct il_instruction code;
	const char *opcode;
	const char *operand; /* as printed; never NULL for a token */
	int64_t line;
	const char *statement; /* on its first instruction, the start of its source */
	const char *verdict;   /* of a call */
	enum verdict_origin origin;
	enum addition added;
};

struct listed_method {
	struct listing listing;
	bool is_state_machine; /* the MoveNext of an async method or an iterator */
	struct LIST_OF(struct listed_instruction) instructions;
};

/* Sets the instructions' `added`, and fills `handlers`, which has room for the listing's. */
void il_mark_additions(const struct listed_method *method, enum addition *handlers);
