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

/* When it ended. The process chooses its timestamps, and a false one would escape retention. */
int64_t compilation_rows_time(const struct compilation_rows *rows,
			      const struct placed_compilation *compilation);
/* How many events it was made of. */
uint64_t compilation_events(const struct placed_compilation *compilation);

/* These need the entry open. The first is method_rows_fetch for all that the second stores. */
void compilation_rows_fetch(struct compilation_rows *rows,
			    const struct placed_compilation *compilation);
void compilation_rows_add(struct compilation_rows *rows,
			  const struct placed_compilation *compilation, int64_t time);
