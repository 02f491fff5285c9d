#include "store/retention/history.h"

#include "store/read/site_timeline.h"
#include "store/site_rows.h"
#include "store/write/code.h"
#include "store/write/deploys.h"
#include "store/write/internal.h"

#define STEP_CALLERS 128
/* A build that was replaced this long ago is unlikely to run again. */
#define IDLE_TIME HOUR
/* Beside its changes: a site's row, index and names; a build's row and deploy. */
#define SITE_BYTES 100
#define BUILD_BYTES 250
/* Forgetting rewrites all of a service's rows, so it takes this part of its builds at once. */
#define FORGOTTEN_DIVISOR 8

struct keeping {
	struct store *store;
	struct reader *reader; /* NULL unless a build is being kept */
	struct arena arena;
	int64_t service;
	int64_t build;
	int64_t next_build; /* of those that are kept; 0 if there is none */
	int64_t added_bytes;
};

struct history_row {
	struct site_key site;
	int64_t id; /* 0 if it is not stored yet */
	struct state_changes changes;
	int64_t size;
	struct site_state state; /* in the build that is being kept */
};

struct history_rows LIST_OF(struct history_row);

static struct history_rows load_rows(struct keeping *keeping, int64_t caller)
{
	AUTO_SQL struct sql *found =
		store_query(keeping->store,
			    "SELECT id, target, nth, changes FROM site_history"
			    " WHERE service = ? AND caller = ? ORDER BY target, nth",
			    keeping->service, caller);
	struct history_row row = { .site.caller = caller, .state = NO_SITE_STATE };
	struct history_rows rows = { 0 };
	struct span packed;

	while (sql_read(found, &row.id, &row.site.target, &row.site.nth, &packed)) {
		row.changes = state_changes_unpack(&keeping->arena, packed);
		row.size = SITE_BYTES + (int64_t)packed.size;
		LIST_ADD(&keeping->arena, rows, row);
	}
	return rows;
}

static void save_row(struct keeping *keeping, const struct history_row *row)
{
	struct store *store = keeping->store;
	AUTO_BUFFER struct buffer packed = { 0 };

	keeping->added_bytes -= row->size;
	if (row->changes.count == 0) {
		store_run(store, "DELETE FROM site_history WHERE id = ?", row->id);
		return;
	}
	state_changes_pack(row->changes, &packed);
	keeping->added_bytes += SITE_BYTES + (int64_t)packed.size;
	if (row->id)
		store_run(store, "UPDATE site_history SET changes = ? WHERE id = ?",
			  buffer_span(&packed), row->id);
	else
		store_run(store, "INSERT INTO site_history VALUES (NULL, ?, ?, ?, ?, ?)",
			  keeping->service, sweep_keep(store->sweep, MARK_METHOD, row->site.caller),
			  sweep_keep(store->sweep, MARK_METHOD, row->site.target), row->site.nth,
			  buffer_span(&packed));
}

void store_resolve_reasons_with(struct store *store, site_reason_resolver *resolver)
{
	store->real_reason = resolver;
}

static struct site_state state_to_keep(struct keeping *keeping, const struct site_row *site)
{
	struct store *store = keeping->store;
	struct site_state state = site_state_of(keeping->reader, site);

	if (state.reason != CACHED_REASON_ID || !store->real_reason)
		return state;
	state.reason = store_reason(store, store->real_reason(keeping->reader, keeping->build,
							      &site->key, state.reason));
	return state;
}

static void keep_caller(struct keeping *keeping, int64_t caller)
{
	struct arena *arena = &keeping->arena;
	struct site_rows sites =
		site_rows_load(&keeping->store->sql, keeping->build, caller, arena);
	struct history_rows rows = load_rows(keeping, caller);
	size_t stored = rows.count;

	LIST_FOREACH (site, sites) {
		if (!site->own)
			continue;

		struct history_row *row = stored == 0 ? NULL
						      : bsearch(&site->key, rows.items, stored,
								sizeof(*row), compare_site_keys);
		struct site_state state = state_to_keep(keeping, site);

		if (row)
			row->state = state;
		else
			LIST_ADD(arena, rows, (struct history_row){ site->key, .state = state });
	}
	LIST_FOREACH (row, rows) {
		if (set_state_in_build(arena, &row->changes, keeping->build, keeping->next_build,
				       row->state))
			save_row(keeping, row);
	}
	arena_reset(arena);
}

static void finish_keeping(struct keeping *keeping)
{
	struct store *store = keeping->store;

	store_run(store, "UPDATE service SET history_bytes = history_bytes + ? WHERE id = ?",
		  keeping->added_bytes, keeping->service);
	reader_give_back(keeping->reader);
	arena_free(&keeping->arena);
}

/* Among the build's callers and the history's; 0 after the last. */
static int64_t next_caller(struct keeping *keeping, int64_t after)
{
	return store_select(
		keeping->store,
		"SELECT min(caller) FROM (SELECT min(caller) AS caller FROM build_caller"
		"  WHERE build = ?1 AND caller > ?3"
		" UNION ALL SELECT min(caller) FROM site_history WHERE service = ?2 AND caller > ?3)",
		keeping->build, keeping->service, after);
}

/* Of a build `b`. Only a further compilation can change its verdicts. */
#define IS_BEING_KEPT                                                                              \
	"SELECT 1 FROM kept_build k WHERE k.id = b.id AND k.compilations = b.compilations"
#define NEEDS_KEEPING                                                                              \
	"NOT EXISTS (" IS_BEING_KEPT " AND k.kept_through IS NULL)"                                \
	" AND EXISTS (SELECT 1 FROM deploy WHERE build = b.id)"

static void begin_keeping(struct keeping *keeping)
{
	struct store *store = keeping->store;

	if (!store_select(store, "SELECT 1 FROM kept_build WHERE id = ?", keeping->build))
		keeping->added_bytes += BUILD_BYTES;
	store_run(store,
		  "REPLACE INTO kept_build SELECT id, service, hash, label, origin, " BUILD_MODES
		  ", " BUILD_HAD_GAPS ", compilations, 0 FROM build b"
		  " WHERE id = ? AND NOT EXISTS (" IS_BEING_KEPT ")",
		  keeping->build);
	keeping->next_build =
		store_select(store, "SELECT min(id) FROM kept_build WHERE service = ? AND id > ?",
			     keeping->service, keeping->build);
}

bool history_keep_build(struct store *store, int64_t build)
{
	struct keeping keeping = {
		.store = store,
		.build = build,
		.service = store_select(
			store, "SELECT service FROM build b WHERE id = ? AND " NEEDS_KEEPING,
			build),
	};

	if (!keeping.service)
		return false;
	begin_keeping(&keeping);
	keeping.reader = reader_borrow(&store->sql);

	int64_t caller =
		store_select(store, "SELECT kept_through FROM kept_build WHERE id = ?", build);
	for (int i = 0; i < STEP_CALLERS && (caller = next_caller(&keeping, caller)); i++)
		keep_caller(&keeping, caller);
	store_run(store, "UPDATE kept_build SET kept_through = ? WHERE id = ?", sql_id(caller),
		  build);
	finish_keeping(&keeping);
	return true;
}

static struct ids kept_builds(struct store *store, int64_t service, struct arena *arena)
{
	AUTO_SQL struct sql *rows = store_query(
		store, "SELECT id FROM kept_build WHERE service = ? ORDER BY id", service);
	struct ids builds = { 0 };

	while (sql_next(rows))
		LIST_ADD(arena, builds, sql_integer(rows, 0));
	return builds;
}

/* Drops what the rows say of builds that are no longer kept. */
static void shorten_rows(struct keeping *keeping)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct ids builds = kept_builds(keeping->store, keeping->service, &arena);

	for (int64_t caller = 0; (caller = next_caller(keeping, caller));) {
		struct history_rows rows = load_rows(keeping, caller);

		LIST_FOREACH (row, rows) {
			row->changes = state_changes_of(&keeping->arena, row->changes, builds);
			save_row(keeping, row);
		}
		arena_reset(&keeping->arena);
	}
}

void history_drop_empty_service(struct store *store, int64_t service)
{
	store_run(store,
		  "DELETE FROM service WHERE id = ?1"
		  " AND NOT EXISTS (SELECT 1 FROM build WHERE service = ?1)"
		  " AND NOT EXISTS (SELECT 1 FROM kept_build WHERE service = ?1)",
		  service);
}

#define IS_REMOVED "NOT EXISTS (SELECT 1 FROM build WHERE id = k.id)"

static void forget_oldest(struct store *store, int64_t service)
{
	static const char oldest[] =
		"SELECT min(id) FROM kept_build k WHERE service = ? AND " IS_REMOVED;
	struct keeping keeping = { .store = store, .service = service };
	int64_t count =
		store_select(store, "SELECT count(*) FROM kept_build WHERE service = ?", service);
	int64_t build;

	for (int64_t i = 0;
	     i <= count / FORGOTTEN_DIVISOR && (build = store_select(store, oldest, service));
	     i++) {
		deploys_forget_build(&store->sql, build);
		store_run(store, "DELETE FROM kept_build WHERE id = ?", build);
		keeping.added_bytes -= BUILD_BYTES;
	}
	shorten_rows(&keeping);
	finish_keeping(&keeping);
	history_drop_empty_service(store, service);
	/* So that the names are swept. */
	store->pruning.removed += -keeping.added_bytes / SITE_BYTES;
}

/* Of the owner whose history is largest, the largest service. */
static int64_t service_over_limit(struct store *store, int64_t max_size)
{
	return store_select(
		store,
		"SELECT id FROM (SELECT id, history_bytes, sum(history_bytes) OVER () AS total,"
		"  sum(history_bytes) OVER (PARTITION BY owner) AS owned"
		"  FROM service WHERE history_bytes > 0) s"
		" WHERE (total > ?1 OR (history_bytes > ?2 * ?3"
		"  AND (SELECT count(*) FROM kept_build WHERE service = s.id) > ?2))"
		" AND EXISTS (SELECT 1 FROM kept_build k WHERE service = s.id AND " IS_REMOVED ")"
		" ORDER BY owned DESC, history_bytes DESC LIMIT 1",
		max_size ? max_size / HISTORY_SHARE_DIVISOR : INT64_MAX, HISTORY_BUILDS_MAX,
		BUILD_BYTES);
}

static int64_t idle_build(struct store *store, int64_t now)
{
	return store_select(
		store,
		"SELECT id FROM build b WHERE last_seen < ?1 AND " NEEDS_KEEPING
		" AND recency < (SELECT max(recency) FROM build WHERE service = b.service)"
		" AND NOT EXISTS (SELECT 1 FROM process WHERE build = b.id AND state != 'exited')"
		" ORDER BY id LIMIT 1",
		now - IDLE_TIME);
}

bool history_step(struct store *store, int64_t max_size, int64_t now)
{
	int64_t service = service_over_limit(store, max_size);

	if (!service)
		return history_keep_build(store, idle_build(store, now));
	forget_oldest(store, service);
	return true;
}
