#include "store/write/limits.h"

#include "common/log.h"

/* Of limit_hit, besides the totals. Any user can make up services. */
#define HIT_ROWS_MAX 1000
#define LOG_INTERVAL HOUR

bool store_has_dynamic_share(struct store *store, const struct process_ids *ids)
{
	return !store_select(store,
			     "SELECT 1 FROM dynamic_code WHERE build = ? AND process IN (0, ?)"
			     " AND (compilations >= ? OR decisions >= ?)",
			     ids->build, ids->process, DYNAMIC_COMPILATIONS_MAX,
			     DYNAMIC_DECISIONS_MAX);
}

static void add_to_row(struct store *store, int64_t build, int64_t process,
		       struct dynamic_amount stored, struct dynamic_amount counted)
{
	store_run(store,
		  "INSERT INTO dynamic_code VALUES (?, ?, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
		  " SET compilations = compilations + ?3, decisions = decisions + ?4,"
		  " counted_compilations = counted_compilations + ?5,"
		  " counted_decisions = counted_decisions + ?6",
		  build, process, stored.compilations, stored.decisions, counted.compilations,
		  counted.decisions);
}

void store_use_dynamic_share(struct store *store, const struct process_ids *ids, int64_t decisions,
			     bool is_new_tree)
{
	const struct dynamic_amount stored = { 1, decisions };
	const struct dynamic_amount none = { 0 };

	add_to_row(store, ids->build, ids->process, stored, none);
	if (is_new_tree)
		add_to_row(store, ids->build, 0, stored, none);
}

void store_count_dynamic(struct store *store, const struct process_ids *ids,
			 struct dynamic_amount counted)
{
	const struct dynamic_amount none = { 0 };

	add_to_row(store, ids->build, ids->process, none, counted);
	add_to_row(store, ids->build, 0, none, counted);
}

static void add_hits(struct store *store, enum limit limit, const char *service, const char *owner,
		     int64_t hits)
{
	store_run(store,
		  "INSERT INTO limit_hit VALUES (?, ?, ?, ?4, ?5)"
		  " ON CONFLICT DO UPDATE SET hits = hits + ?4, last = ?5",
		  limit, service, owner, hits, clock_now());
}

void store_limit_hit(struct store *store, enum limit limit, int64_t service, int64_t hits)
{
	AUTO_SQL struct sql *row = store_query(
		store,
		"SELECT name, owner, (SELECT last FROM limit_hit h"
		" WHERE kind = ? AND service = s.name AND h.owner = s.owner) FROM service s"
		" WHERE id = ?",
		limit, service);
	const char *name, *owner;
	int64_t last;

	if (!sql_read(row, &name, &owner, &last))
		return;
	sql_release(TAKE(row));
	add_hits(store, limit, name, owner, hits);
	add_hits(store, limit, "", "", hits);
	if (clock_now() - last < LOG_INTERVAL)
		return;
	log_warning("%s: %s", name, limit_texts[limit]);
	store_run(store,
		  "DELETE FROM limit_hit WHERE service != '' AND last < (SELECT last FROM limit_hit"
		  " WHERE service != '' ORDER BY last DESC LIMIT 1 OFFSET ?)",
		  HIT_ROWS_MAX);
}
