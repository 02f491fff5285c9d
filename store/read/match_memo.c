#include "store/read/match_memo.h"

#include "common/text.h"

/* Of all searches together: 2 MiB. */
#define MATCHES_MAX 131072

static void forget(struct remembered_search *search)
{
	free(search->key);
	free(search->matches);
	*search = (struct remembered_search){ 0 };
}

int64_t match_memo_recall(const struct match_memo *memo, const char *key, struct arena *arena,
			  struct ranked_methods *matches)
{
	for (size_t i = 0; i < REMEMBERED_SEARCHES; i++) {
		const struct remembered_search *search = &memo->searches[i];

		if (!text_equal(search->key, key))
			continue;
		for (size_t match = 0; match < search->count; match++)
			LIST_ADD(arena, *matches, search->matches[match]);
		return search->last_method;
	}
	return 0;
}

void match_memo_keep(struct match_memo *memo, const char *key, int64_t last_method,
		     struct ranked_methods matches)
{
	struct remembered_search *searches = memo->searches;
	size_t replaced = 0;
	size_t total = 0;

	if (matches.count > MATCHES_MAX)
		return;
	while (replaced < REMEMBERED_SEARCHES - 1 && !text_equal(searches[replaced].key, key))
		replaced++;
	forget(&searches[replaced]);
	memmove(searches + 1, searches, replaced * sizeof(*searches));
	searches[0] = (struct remembered_search){
		.key = xstrdup(key),
		.last_method = last_method,
		.matches = xcalloc(matches.count, sizeof(*matches.items)),
		.count = matches.count,
	};
	for (size_t i = 0; i < matches.count; i++)
		searches[0].matches[i] = matches.items[i];
	for (size_t i = 0; i < REMEMBERED_SEARCHES; i++) {
		total += searches[i].count;
		if (total > MATCHES_MAX)
			forget(&searches[i]);
	}
}

void match_memo_free(struct match_memo *memo)
{
	for (size_t i = 0; i < REMEMBERED_SEARCHES; i++)
		forget(&memo->searches[i]);
}
