#include "store/write/site_counts.h"

#include "store/call_list.h"
#include "store/node_search.h"
#include "store/site_rows.h"

#define CHANGES_MAX 32768

struct site_change {
	int64_t caller;
	int64_t reason;
	int32_t il_offset;
	uint32_t flags;
	size_t order; /* of two reasons, the earlier one is kept */
};

static void note_changes(struct site_counts *counts, const struct tree_record *tree)
{
	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node_record *node = &tree->nodes[i];

		if (node->il_offset != NO_VALUE && !(node->flags & NODE_DISCARDED))
			ARRAY_APPEND(counts->changes, counts->count, counts->capacity,
				     (struct site_change){ node->caller, node->reason,
							   node->il_offset, node->flags,
							   counts->count });
	}
}

void site_counts_add(struct site_counts *counts, const struct tree_record *tree)
{
	note_changes(counts, tree);
	if (counts->count >= CHANGES_MAX)
		site_counts_write(counts);
}

static int compare_changes(const void *left, const void *right)
{
	const struct site_change *a = left;
	const struct site_change *b = right;

	if (a->caller != b->caller)
		return COMPARE(a->caller, b->caller);
	return COMPARE(a->il_offset, b->il_offset) ?: COMPARE(a->order, b->order);
}

/* The changes to one calling body, summed by site. Returns the first change to the next body. */
static const struct site_change *sum_by_site(struct site_counts *counts,
					     const struct site_change *first, struct arena *arena,
					     struct site_rows *sums)
{
	const struct site_change *end = counts->changes + counts->count;
	const struct site_change *change = first;
	const struct call_records calls =
		call_list_read(store_connection(counts->store), first->caller, arena);
	int64_t caller =
		store_select(counts->store, "SELECT method FROM body WHERE id = ?", first->caller);

	while (change < end && change->caller == first->caller) {
		struct site_row sum = { .body = change->caller, .il_offset = change->il_offset };

		for (; change < end && change->caller == sum.body &&
		       change->il_offset == sum.il_offset;
		     change++) {
			site_tally_add(&sum.tally, change->reason, change->flags);
			sum.own |= change->flags & NODE_OWN;
		}

		const struct call_record *call = call_list_find(calls, sum.il_offset);
		if (!call)
			continue;
		sum.key = (struct site_key){ caller, call->target, call->nth };
		LIST_ADD(arena, *sums, sum);
	}
	return change;
}

/* Once a tree has gone that may have been the only one to give the site its reason. */
static int64_t remaining_reason(struct site_counts *counts, const struct site_row *site)
{
	AUTO_NODE_SEARCH struct node_search search = node_search_of(
		store_connection(counts->store), site->body, AS_CALLER, counts->build);

	if (site->tally.refused <= 0)
		return 0;
	while (site->tally.reason != CACHED_REASON_ID && node_search_next(&search)) {
		if (search.node.il_offset == site->il_offset && search.node.reason &&
		    search.node.reason != CACHED_REASON_ID)
			return search.node.reason;
	}
	return CACHED_REASON_ID;
}

static void change_site(struct site_counts *counts, struct site_row *site,
			const struct site_row *sum, int sign)
{
	const struct site_tally before = site->tally;

	site_tally_merge(&site->tally, &sum->tally, sign);
	site->own |= sum->own;
	if (sign < 0 && sum->tally.refused > 0)
		site->tally.reason = remaining_reason(counts, site);
	site_row_index(store_connection(counts->store), counts->build, site, &before);
}

static void change_caller(struct site_counts *counts, struct site_rows sums, int sign,
			  struct arena *arena)
{
	struct sql_connection *sql = store_connection(counts->store);
	int64_t caller = sums.items[0].key.caller;
	struct site_rows sites = site_rows_load(sql, counts->build, caller, arena);
	size_t stored = sites.count;

	LIST_FOREACH (sum, sums) {
		struct site_row *site = stored ? bsearch(&sum->key, sites.items, stored,
							 sizeof(*site), compare_site_keys)
					       : NULL;

		if (!site) {
			LIST_ADD(arena, sites,
				 (struct site_row){ sum->key, sum->body,
						    .il_offset = sum->il_offset });
			site = &sites.items[sites.count - 1];
		}
		change_site(counts, site, sum, sign);
	}
	site_rows_save(sql, counts->build, caller, sites);
}

static void apply(struct site_counts *counts, int sign)
{
	AUTO_ARENA struct arena arena = { 0 };

	if (counts->count == 0)
		return;
	store_write_queues(counts->store);
	qsort(counts->changes, counts->count, sizeof(*counts->changes), compare_changes);
	for (const struct site_change *change = counts->changes;
	     change < counts->changes + counts->count;) {
		struct site_rows sums = { 0 };

		change = sum_by_site(counts, change, &arena, &sums);
		if (sums.count > 0)
			change_caller(counts, sums, sign, &arena);
		arena_reset(&arena);
	}
	site_counts_free(counts);
}

void site_counts_write(struct site_counts *counts)
{
	apply(counts, 1);
}

void site_counts_free(struct site_counts *counts)
{
	free(counts->changes);
	*counts = (struct site_counts){ .store = counts->store, .build = counts->build };
}

void site_counts_add_stored(struct site_counts *counts, int64_t tree)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct tree_record record = tree_load(store_connection(counts->store), tree, &arena);

	site_counts_add(counts, &record);
}

void site_counts_remove(struct site_counts *counts, int64_t tree)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct tree_record record = tree_load(store_connection(counts->store), tree, &arena);

	site_counts_write(counts);
	note_changes(counts, &record);
	apply(counts, -1);
}
