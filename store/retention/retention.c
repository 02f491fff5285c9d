/* Chooses what to delete next. docs/database.md gives the order. */
#include "store/retention/retention.h"

#include "common/list.h"
#include "store/deploy_rule.h"
#include "store/retention/history.h"
#include "store/retention/removal.h"
#include "store/write/gaps.h"
#include "store/write/limits.h"
#include "store/write/meter.h"
#include "store/write/methods.h"

#include <sys/param.h>

#define CHECK_INTERVAL MINUTE
/* Recording waits for it, so the exit of a process that holds the room must be noticed soon. */
#define CHECK_INTERVAL_WHEN_FULL SECOND
/* Pruning starts short of the limit, as deleting needs room too, and frees enough to last. */
#define START_PERCENT 95
#define STOP_PERCENT 85
#define FULL_PERCENT 100
#define VACUUM_PAGES "256"
/* Names are swept once this share of the trees and bodies has gone. */
#define SWEEP_DIVISOR 8

/* Of a build `b` of the service `s`: it is neither the latest nor the previous. */
#define IS_OLD_BUILD                                                                               \
	" b.id NOT IN (SELECT id FROM build b WHERE service = s.id ORDER BY " LATEST_FIRST         \
	" LIMIT 2)"
#define HAS_NO_PROCESS " NOT EXISTS (SELECT 1 FROM process WHERE build = b.id)"
#define OWNED_BUILDS " FROM service s CROSS JOIN build b ON b.service = s.id"
#define OWNED_PROCESSES OWNED_BUILDS " CROSS JOIN process p ON p.build = b.id"

enum victim_kind {
	VICTIM_BUILD,
	VICTIM_PROCESS,
	VICTIM_LIVE_PROCESS, /* loses only its oldest compilations */
};

struct victim_rule {
	enum victim_kind kind;
	const char *sql;
};

/* ?1 is the oldest time to keep. */
static const struct victim_rule age_rules[] = {
	{ VICTIM_PROCESS, "SELECT id, 0 FROM process WHERE state = 'exited' AND last_seen < ?1" },
	{ VICTIM_BUILD, "SELECT b.id" OWNED_BUILDS " WHERE last_seen < ?1 AND" HAS_NO_PROCESS
			" AND" IS_OLD_BUILD },
};

/* From the least missed to the most. ?1 is a service. */
static const struct victim_rule size_rules[] = {
	{ VICTIM_BUILD, "SELECT b.id" OWNED_BUILDS " WHERE s.id = ?1 AND" HAS_NO_PROCESS
			" AND" IS_OLD_BUILD " ORDER BY b.last_seen LIMIT 1" },
	{ VICTIM_PROCESS,
	  "SELECT p.id, p.stored_bytes" OWNED_PROCESSES " WHERE s.id = ?1 AND" IS_OLD_BUILD
	  " AND p.state = 'exited' ORDER BY b.last_seen, p.last_seen LIMIT 64" },
	{ VICTIM_PROCESS, "SELECT p.id, p.stored_bytes" OWNED_PROCESSES " WHERE s.id = ?1"
			  " AND p.state = 'exited' ORDER BY p.last_seen LIMIT 64" },
	{ VICTIM_BUILD, "SELECT b.id" OWNED_BUILDS " WHERE s.id = ?1 AND" HAS_NO_PROCESS
			" ORDER BY b.last_seen LIMIT 1" },
	{ VICTIM_LIVE_PROCESS,
	  "SELECT p.id" OWNED_PROCESSES " WHERE s.id = ?1"
	  " AND EXISTS (SELECT 1 FROM compilation_block WHERE process = p.id)"
	  " ORDER BY (SELECT min(id) FROM compilation_block WHERE process = p.id) LIMIT 1" },
};

int64_t store_retention_due(const struct store *store)
{
	const struct pruning *pruning = &store->pruning;

	/* A burst of writing does not wait for the clock. */
	if (pruning->check_above && meter_used_bytes(store) > pruning->check_above)
		return 0;
	return pruning->next_check;
}

void store_retention_recheck(struct store *store)
{
	store->pruning.next_check = 0;
}

bool store_has_room_for(const struct store *store, int64_t service)
{
	return !store->pruning.stops_all && !map_find_id(&store->pruning.stopped, service);
}

/* What is freed lowers its build's size, but not what the process has ever stored. */
static bool trim_process(struct store *store, int64_t process)
{
	const struct process_ids credited = {
		.build = store_select(store, "SELECT build FROM process WHERE id = ?", process),
	};

	meter_charge_to(store, &credited);
	return removal_trim_process(store, process);
}

static void trim_live_process(struct store *store, int64_t process)
{
	trim_process(store, process);

	int64_t attached =
		store_select(store, "SELECT attached FROM process WHERE id = ?", process);
	int64_t oldest = store_select(
		store,
		"SELECT coalesce((SELECT time FROM compilation_block WHERE process = ?1 ORDER BY id),"
		" last_seen) FROM process WHERE id = ?1",
		process);

	store_gap(store, process, attached, oldest, GAP_TRIMMED);
	store_run(store, "UPDATE process SET coverage = 'partial' WHERE id = ?", process);
}

/* Choosing reads every process, so small ones are chosen many at a time. */
static void queue_processes(struct store *store, struct sql *row)
{
	struct pruning *pruning = &store->pruning;
	int64_t bytes = 0;

	pruning->next_process = 0;
	pruning->process_count = 0;
	do {
		pruning->processes[pruning->process_count++] = sql_integer(row, 0);
		bytes += sql_integer(row, 1);
	} while (pruning->process_count < ARRAY_LENGTH(pruning->processes) &&
		 bytes < pruning->choice_bytes && sql_next(row));
}

static bool apply_rule(struct store *store, const struct victim_rule *rule, struct sql_value value)
{
	AUTO_SQL struct sql *row = store_query(store, rule->sql, value);

	if (!sql_next(row))
		return false;

	int64_t id = sql_integer(row, 0);
	if (rule->kind == VICTIM_PROCESS)
		queue_processes(store, row);
	sql_release(TAKE(row));
	if (rule->kind == VICTIM_BUILD)
		removal_drop_build(store, id);
	else if (rule->kind == VICTIM_LIVE_PROCESS)
		trim_live_process(store, id);
	return true;
}

static bool continue_process(struct store *store)
{
	struct pruning *pruning = &store->pruning;

	if (pruning->next_process == pruning->process_count)
		return false;

	int64_t process = pruning->processes[pruning->next_process];
	/* It may have been found alive since it was chosen. */
	bool exited =
		store_select(store, "SELECT state = 'exited' FROM process WHERE id = ?", process);

	if (exited && trim_process(store, process))
		return true;
	if (exited)
		removal_drop_process(store, process);
	pruning->next_process++;
	return true;
}

static bool prune_by_age(struct store *store, int64_t max_age, int64_t now)
{
	for (size_t i = 0; max_age && i < ARRAY_LENGTH(age_rules); i++) {
		if (apply_rule(store, &age_rules[i], SQL_VALUE(now - max_age)))
			return true;
	}
	return false;
}

static void drop_old_samples(struct store *store, int64_t max_age, int64_t now)
{
#define DELETE_OLD(table)                                                                          \
	"DELETE FROM " table " WHERE build IN (SELECT id FROM build) AND bucket BETWEEN 1 AND ?"
	static const char *const statements[] = {
		DELETE_OLD("cpu_method"),
		DELETE_OLD("cpu_site"),
		DELETE_OLD("cpu_other"),
	};

	for (size_t i = 0; max_age && i < ARRAY_LENGTH(statements); i++)
		store_run(store, statements[i], (now - max_age) / SECOND - CPU_BUCKET_SECONDS);
}

struct holders {
	struct LIST_OF(int64_t) services; /* the large ones, then the rest from the largest down */
	size_t large;
};

/* A service is large if it has half of its owner's largest, and that owner half of the largest. */
static struct holders list_holders(struct store *store, struct arena *arena)
{
	AUTO_SQL struct sql *row = store_query(
		store, "SELECT id, 2 * size >= owners_largest AND 2 * owned >= max(owned) OVER ()"
		       " FROM (SELECT id, size, max(size) OVER owner AS owners_largest,"
		       "  sum(size) OVER owner AS owned"
		       "  FROM (SELECT s.id, s.owner, sum(b.stored_bytes) AS size" OWNED_BUILDS
		       "   GROUP BY s.id) WINDOW owner AS (PARTITION BY owner))"
		       " ORDER BY 2 DESC, owned DESC, size DESC");
	struct holders holders = { 0 };
	int64_t service;
	bool is_large;

	while (sql_read(row, &service, &is_large)) {
		LIST_ADD(arena, holders.services, service);
		holders.large += is_large;
	}
	return holders;
}

static bool prune_services(struct store *store, const int64_t *services, size_t count)
{
	for (size_t rule = 0; rule < ARRAY_LENGTH(size_rules); rule++) {
		for (size_t i = 0; i < count; i++) {
			int64_t victim = store_select(store, size_rules[rule].sql, services[i]);

			if (!victim)
				continue;
			/* That may take many steps, which are no removals yet. */
			if (size_rules[rule].kind == VICTIM_BUILD &&
			    history_keep_build(store, victim))
				return true;
			/* First, as the service goes with its last build. */
			store_limit_hit(store, LIMIT_PRUNED, services[i], 1);
			return apply_rule(store, &size_rules[rule], SQL_VALUE(services[i]));
		}
	}
	return false;
}

/*
 * The large services have nothing left but the final code of processes that run. They stop
 * recording, and the others lose only what no longer fits.
 */
static bool prune_the_rest(struct store *store, const struct holders *holders, int64_t percent)
{
	for (size_t i = 0; percent >= START_PERCENT && i < holders->large; i++)
		map_ensure_id(&store->pruning.stopped, holders->services.items[i], 0, NULL);
	if (percent < FULL_PERCENT)
		return false;
	for (size_t i = holders->large; i < holders->services.count; i++) {
		if (prune_services(store, &holders->services.items[i], 1))
			return true;
	}
	store->pruning.stops_all = holders->services.count > 0;
	return false;
}

static bool prune_by_size(struct store *store, int64_t max_size)
{
	struct pruning *pruning = &store->pruning;
	int64_t percent = max_size ? meter_used_bytes(store) * 100 / max_size : 0;

	map_free(&pruning->stopped);
	pruning->stops_all = false;
	pruning->oversize = percent >= (pruning->oversize ? STOP_PERCENT : START_PERCENT);
	if (!pruning->oversize)
		return false;
	/* Processes that were never recorded have no owner, and no history to lose. */
	if (store_run(store, "DELETE FROM process WHERE id IN (SELECT id FROM process"
			     " WHERE build IS NULL AND +state = 'exited' LIMIT 1000)") > 0)
		return true;

	AUTO_ARENA struct arena arena = { 0 };
	struct holders holders = list_holders(store, &arena);

	return prune_services(store, holders.services.items, holders.large) ||
	       prune_the_rest(store, &holders, percent);
}

/* A sweep reads most of the database, so it waits until it has enough to gain. */
static bool start_sweep_if_worthwhile(struct store *store)
{
	struct pruning *pruning = &store->pruning;

	if (!pruning->removed || pruning->removed < pruning->rows_at_sweep / SWEEP_DIVISOR)
		return false;
	pruning->rows_at_sweep = store_select(
		store, "SELECT (SELECT count(*) FROM tree) + (SELECT count(*) FROM body)");
	pruning->removed = 0;
	store_forget_ids(store);
	store->sweep = sweep_new();
	return true;
}

static bool continue_sweep(struct store *store)
{
	if (!store->sweep)
		return start_sweep_if_worthwhile(store);
	if (!sweep_step(store->sweep, &store->sql))
		sweep_free(TAKE(store->sweep));
	/* What is cached is not marked, so it may have been deleted. */
	store_forget_methods(store);
	return true;
}

static bool give_space_back(struct store *store)
{
	int64_t free_pages = store_select(store, "PRAGMA freelist_count");

	if (free_pages == 0)
		return false;
	store_run(store, "PRAGMA incremental_vacuum(" VACUUM_PAGES ")");
	/* The file shrinks only at a checkpoint. */
	store->shrink_due = true;
	return store_select(store, "PRAGMA freelist_count") < free_pages;
}

bool store_retention_step(struct store *store, const struct retention *limits, int64_t now)
{
	struct pruning *pruning = &store->pruning;

	meter_settle(store);
	pruning->choice_bytes = limits->max_size / 100;

	bool more = continue_process(store) || removal_continue(store) ||
		    history_step(store, limits->max_size, now) ||
		    prune_by_age(store, limits->max_age, now) || continue_sweep(store) ||
		    prune_by_size(store, limits->max_size) || give_space_back(store);

	if (more && !store->failure)
		return true;
	drop_old_samples(store, limits->max_age, now);

	int64_t interval = CHECK_INTERVAL;
	if (limits->max_age && limits->max_age / 2 < interval)
		interval = limits->max_age / 2 + SECOND / 2;
	if (pruning->stops_all || map_count(&pruning->stopped) > 0)
		interval = CHECK_INTERVAL_WHEN_FULL;
	pruning->next_check = clock_monotonic() + interval;
	pruning->check_above = 0;
	if (limits->max_size)
		pruning->check_above = MAX(meter_used_bytes(store) + limits->max_size / 100,
					   limits->max_size / 100 * START_PERCENT);
	return false;
}
