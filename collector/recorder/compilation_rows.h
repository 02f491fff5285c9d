/* Stores a placed compilation as a tree of row ids, with whatever it names. */
#pragma once

#include "collector/recorder/method_rows.h"
#include "collector/recorder/process_entry.h"

/* Set the first three fields, which are borrowed. */
struct compilation_rows {
	struct method_rows *methods;
	struct process_entry *entry;
	const struct nettrace_reader *reader; /* for its clock */

	bool has_no_decisions;	  /* the stream is known to have no inlining event at all */
	size_t new_reasons;	  /* that this process has added to the database */
	size_t committed_reasons; /* how many of those a rollback leaves */
};

/* What storing the same compilation once more takes, in place of its methods and decisions. */
struct compilation_outline {
	struct known_tree tree;
	uint64_t generic_key; /* see dynamic_code.h */
	uint32_t il_size;     /* of the root's body */
	uint32_t inlined;
	uint32_t refused;
	uint32_t unplaced;
	uint32_t tail_calls;
	bool is_dynamic;
	bool is_stub;
	bool bypasses_tiers;
	bool is_new; /* see struct added_compilation */
};

/* When it ended. The process chooses its timestamps, and a false one would escape retention. */
int64_t compilation_rows_time(const struct compilation_rows *rows,
			      const struct placed_compilation *compilation);
/* How many events it was made of. */
uint64_t compilation_events(const struct placed_compilation *compilation);

/* These need the entry open. The first is method_rows_fetch for all that the second stores. */
void compilation_rows_fetch(struct compilation_rows *rows,
			    const struct placed_compilation *compilation);
struct compilation_outline compilation_rows_add(struct compilation_rows *rows,
						const struct placed_compilation *compilation,
						int64_t time);
/* For a compilation that has not been placed. False if the outline's tree has been removed. */
bool compilation_rows_repeat(struct compilation_rows *rows,
			     const struct placed_compilation *compilation,
			     struct compilation_outline *outline, int64_t time);
