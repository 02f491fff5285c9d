#include "store/write/site_counts.h"

#include "store/verdict.h"

#define CHANGES_MAX 32768

struct site_change {
	int64_t caller;
	int32_t il_offset;
	uint32_t flags;
	int64_t reason;
};

void site_counts_add(struct site_counts *counts, const struct node_record *nodes, size_t count)
{
	for (const struct node_record *node = nodes; node < nodes + count; node++) {
		if (node->il_offset != NO_VALUE && !(node->flags & NODE_DISCARDED))
			ARRAY_APPEND(counts->changes, counts->count, counts->capacity,
				     (struct site_change){ node->caller, node->il_offset,
							   node->flags, node->reason });
	}
	if (counts->count >= CHANGES_MAX)
		site_counts_write(counts);
}

void site_counts_add_stored(struct site_counts *counts, int64_t tree)
{
	store_write_queues(counts->store);

	AUTO_SQL struct sql *row =
		store_query(counts->store,
			    "SELECT caller, il_offset, flags, reason FROM node"
			    " WHERE tree = ? AND il_offset NOT NULL AND NOT flags & ?",
			    tree, NODE_DISCARDED);
	struct site_change change;

	while (sql_read(row, &change.caller, &change.il_offset, &change.flags, &change.reason))
		ARRAY_APPEND(counts->changes, counts->count, counts->capacity, change);
}

static int compare_changes(const void *left, const void *right)
{
	const struct site_change *a = left;
	const struct site_change *b = right;

	if (a->caller != b->caller)
		return a->caller < b->caller ? -1 : 1;
	return (a->il_offset > b->il_offset) - (a->il_offset < b->il_offset);
}

/* One row a site, in the order of the table of calls. */
static struct bulk sum_by_site(struct site_counts *counts)
{
	const struct site_change *end = counts->changes + counts->count;
	struct bulk sums = { 0 };

	qsort(counts->changes, counts->count, sizeof(*counts->changes), compare_changes);
	for (const struct site_change *change = counts->changes; change < end;) {
		const struct site_change *site = change;
		struct site_tally sum = { 0 };
		bool own = false;

		for (; change < end && compare_changes(site, change) == 0; change++) {
			site_tally_add(&sum, change->reason, change->flags);
			own |= change->flags & NODE_OWN;
		}
		ARRAY_APPEND(sums.rows, sums.count, sums.capacity,
			     (struct bulk_row){ { site->caller, site->il_offset, sum.inlined,
						  sum.guarded, sum.refused, bulk_id(sum.reason),
						  own, sum.inferred_inlined, sum.inferred_guarded,
						  sum.inferred_refused } });
	}
	return sums;
}

static void apply(struct site_counts *counts, int sign)
{
	if (counts->count == 0)
		return;

	struct bulk sums = sum_by_site(counts);

	store_write_queues(counts->store);
	bulk_write(
		counts->store, &sums,
		"INSERT OR FAIL INTO build_site"
		" SELECT ?1, b.method, c.target, c.nth, c0, c1, ?2 * c2, ?2 * c3, ?2 * c4, c5, c6,"
		"  ?2 * c7, ?2 * c8, ?2 * c9"
		" FROM bulk CROSS JOIN call c ON c.body = c0 AND c.il_offset = c1"
		" CROSS JOIN body b ON b.id = c0 WHERE true"
		" ON CONFLICT DO UPDATE SET inlined = inlined + excluded.inlined,"
		"  guarded = guarded + excluded.guarded, refused = refused + excluded.refused,"
		"  own = own | excluded.own,"
		"  inferred_inlined = inferred_inlined + excluded.inferred_inlined,"
		"  inferred_guarded = inferred_guarded + excluded.inferred_guarded,"
		"  inferred_refused = inferred_refused + excluded.inferred_refused,"
		"  reason = most_telling_reason(reason, excluded.reason)",
		SQL_VALUES(counts->build, sign));
	bulk_free(&sums);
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

#define SITES_OF_TREE                                                                              \
	" build = ?1 AND (caller, target, nth) IN (SELECT b.method, c.target, c.nth FROM node n"   \
	" CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset"                    \
	" CROSS JOIN body b ON b.id = n.caller WHERE n.tree = ?2"

void site_counts_remove(struct site_counts *counts, int64_t tree)
{
	struct store *store = counts->store;
	int64_t build = counts->build;

	site_counts_write(counts);
	site_counts_add_stored(counts, tree);
	apply(counts, -1);

	store_run(store,
		  "DELETE FROM build_site WHERE" SITES_OF_TREE ") AND inlined + refused <= 0",
		  build, tree);
	/* The tree may have been the only one to give a site its reason. */
	store_run(store,
		  "UPDATE build_site SET reason = iif(refused = 0, NULL, coalesce("
		  " (SELECT other.reason FROM node other"
		  "  CROSS JOIN build_tree t ON t.build = ?1 AND t.tree = other.tree"
		  "  WHERE other.caller = build_site.body"
		  "   AND other.il_offset = build_site.il_offset"
		  "   AND other.reason <> ?3 AND NOT other.flags & ?4), ?3))"
		  " WHERE" SITES_OF_TREE " AND n.reason NOT NULL)",
		  build, tree, CACHED_REASON_ID, NODE_DISCARDED);
}
