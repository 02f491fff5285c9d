/* The instructions of a statement, as things that its source may mention. */
#pragma once

#include "dotnet/assembly/il.h"
#include "dotnet/source/mentions.h"

struct written_call {
	const char *member; /* as in metadata: Total, get_Count, op_Addition, .ctor */
	const char *type;   /* its type, without namespace or type parameters */
	const char *result; /* likewise, of a conversion; else empty */
	size_t parameter_count;
	bool is_delegate; /* a delegate's Invoke */
};

struct step {
	struct il_instruction code;
	struct written_call call; /* its member is NULL unless the instruction is a call */
	const char *operand;	  /* the bare name of its variable, field or type; or NULL */
	struct extent found;	  /* set by call_columns_find; its line is 0 when unsure */
};

struct steps LIST_OF(struct step);

/* How a step would be written. */
struct spelling {
	struct step *step;
	enum use use; /* USE_NONE if the step has no counterpart in source */
	struct span name;
	bool makes_delegate;
};

enum fit {
	FIT_NONE,
	FIT_WEAK,
	FIT_GOOD,
};

struct spelling spell_step(struct steps steps, size_t index, struct arena *arena);
/* Settles what depends on both lists, such as which getters are indexers and which types aliases.
 */
void reconcile_names(struct spelling *spellings, size_t count, struct mentions *mentions);
enum fit spelling_fit(const struct spelling *spelling, const struct mention *mention);
