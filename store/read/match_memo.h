/*
 * Remembers what the latest costly searches for methods found, so that paging through a wide glob,
 * or polling it, ranks only the methods that are new. A method's row never changes, so this holds
 * until one is deleted. Nothing outside store/ includes this.
 */
#pragma once

#include "store/read/method_search.h"

#define REMEMBERED_SEARCHES 8

struct remembered_search {
	char *key;
	int64_t last_method; /* the greatest id that it covers */
	struct ranked_method *matches;
	size_t count;
};

/* A zeroed one is empty. */
struct match_memo {
	struct remembered_search searches[REMEMBERED_SEARCHES]; /* the latest first */
};

/* Appends the matches, and returns their last_method. That is 0 for a key that is not known. */
int64_t match_memo_recall(const struct match_memo *memo, const char *key, struct arena *arena,
			  struct ranked_methods *matches);
void match_memo_keep(struct match_memo *memo, const char *key, int64_t last_method,
		     struct ranked_methods matches);
void match_memo_free(struct match_memo *memo);
