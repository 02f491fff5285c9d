/*
 * Finds the stored methods that a METHOD argument names. The grammar is in naming.h. A malformed
 * name fails the read. Results last until reader_end.
 */
#pragma once

#include "store/read/method_search.h"
#include "store/read/method_set.h"

struct method_argument {
	const char *parameter; /* is named if the text is malformed */
	const char *text;
	struct search_scope scope; /* FILE:LINE reads the newest version of a file in it */
};

/* Every match, which may be none. */
int naming_find(struct reader *reader, const struct method_argument *name,
		struct method_set *found);
/* Adds the lambdas, local functions and state machines of the methods in the set. */
void naming_add_generated(struct reader *reader, struct method_set *set);

/* The sentence for a name that matches nothing, with the nearest names. */
const char *naming_absence(struct reader *reader, const struct method_argument *name);
/* As naming_find, but no match fails the read with that sentence, and offers those names. */
int naming_find_some(struct reader *reader, const struct method_argument *name,
		     struct method_set *found);

/*
 * The one method named. A method and those generated from it count as one: the method itself, or
 * with NAMING_PREFER_STATE_MACHINE its MoveNext, which holds an async method's or iterator's code.
 * Several matches fail the read and are offered, own code first; each is accepted back.
 */
enum naming_preference {
	NAMING_PREFER_OWNER,
	NAMING_PREFER_STATE_MACHINE,
};
int naming_find_one(struct reader *reader, const struct method_argument *name,
		    enum naming_preference preference, int64_t *method);
