#include "store/write/processes.h"

#include "store/write/builds.h"
#include "store/write/deploys.h"
#include "store/write/gaps.h"

#include <stdio.h>
#include <sys/param.h>

#define BUILD_PROBLEMS_MAX 1000

void store_end_earlier_program(struct store *store, const struct process_record *process)
{
	store_run(store,
		  "UPDATE process SET identity = identity || '#' || id, state = 'exited',"
		  " ended = last_seen, detail = 'it became another program'"
		  " WHERE identity = ? AND build NOT NULL AND program <> ?",
		  process->identity, process->program);
}

struct process_ids store_process(struct store *store, const struct process_record *process)
{
	const char *identity = process->identity;
	struct process_ids ids = { 0 };
	AUTO_SQL struct sql *row = store_query(
		store, "SELECT id, build, service FROM process WHERE identity = ?", identity);

	if (!sql_read(row, &ids.process, &ids.build, &ids.service)) {
		ids.process = store_insert(store,
					   "INSERT INTO process (identity, pid, started, state)"
					   " VALUES (?, ?, ?, 'exited')",
					   identity, process->pid, process->started);
	}
	store_run(store,
		  "UPDATE process SET service_name = coalesce(?, service_name),"
		  " runtime = coalesce(?, runtime), program = coalesce(?, program),"
		  " unit = coalesce(?, unit), container = coalesce(?, container)"
		  " WHERE id = ? AND build IS NULL",
		  process->service, process->runtime, process->program, process->unit,
		  process->container, ids.process);
	if (process->access.is_known)
		store_run(store,
			  "UPDATE process SET uid = ?, gid = ?, missing_capabilities = ?,"
			  " namespace = coalesce(?, namespace), pod = coalesce(?, pod),"
			  " node = coalesce(?, node) WHERE id = ?",
			  process->access.uid, process->access.gid,
			  process->access.missing_capabilities, process->namespace, process->pod,
			  process->node, ids.process);
	return ids;
}

void store_first_attach(struct store *store, struct process_ids *ids,
			const struct process_record *process, const struct build_record *build,
			int64_t time)
{
	ids->service =
		store_find_or_insert(store, "SELECT id FROM service WHERE name = ? AND owner = ?",
				     "INSERT INTO service (name, owner) VALUES (?, ?)",
				     SQL_VALUES(process->service, process->owner));
	ids->build = store_build(store, ids->service, process, build, time);
	store_run(store,
		  "UPDATE process SET service = ?, build = ?, attached = ?, attached_late = 1"
		  " WHERE id = ?",
		  ids->service, ids->build, time, ids->process);
}

/* Its settings never change, but whoever only notes a process may not know them. */
#define LASTING_FLAGS (PROCESS_TIERING_OFF | PROCESS_READY_TO_RUN_OFF | PROCESS_DEFAULT_TIERS)

static bool is_lacking(const struct process_status *status)
{
	if (status->flags & PROCESS_UNFINISHED && status->state == PROCESS_EXITED)
		return true;
	return status->flags & PROCESS_LACKS_EVENTS;
}

void store_process_status(struct store *store, const struct process_ids *ids,
			  const struct process_status *status)
{
	bool exited = status->state == PROCESS_EXITED;
	/* The timeline has yet to see a process whose coverage is unset. */
	int64_t known_until = store_select(
		store,
		"SELECT iif(coverage IS NULL, started, coalesce(ended, last_seen)) FROM process"
		" WHERE id = ?",
		ids->process);

	if (status->saw_end)
		store_run(store, "DELETE FROM gap WHERE process = ? AND cause = ?", ids->process,
			  gap_causes[GAP_CUT]);
	store_run(store,
		  "UPDATE process SET state = ?2, detail = ?3, last_seen = max(last_seen, ?4, ?8),"
		  " ended = iif(?5, ?4, NULL), lost_events = lost_events + ?6,"
		  " attached_late = attached_late AND NOT ?7, flags = flags & ?9 | ?10,"
		  " coverage = CASE WHEN build IS NULL THEN NULL"
		  "  WHEN (attached_late AND NOT ?7) OR lost_events + ?6 > 0 OR ?11"
		  "   OR EXISTS (SELECT 1 FROM gap WHERE process = ?1) THEN 'partial'"
		  "  ELSE 'full' END"
		  " WHERE id = ?1",
		  ids->process, state_names[status->state], status->detail, status->seen, exited,
		  (int64_t)status->lost_events, status->saw_start, status->imported, LASTING_FLAGS,
		  status->flags, is_lacking(status));
	if (exited)
		store_run(store,
			  "UPDATE gap SET ended = max(started, ?)"
			  " WHERE process = ? AND ended IS NULL",
			  status->seen, ids->process);
	store_run(store,
		  "UPDATE build SET last_seen = max(last_seen, ?), revision = revision + 1"
		  " WHERE id = ?",
		  status->seen, ids->build);
	if (ids->build)
		deploys_update(store_connection(store), ids->service, ids->build,
			       MIN(known_until, status->seen));
}

void store_build_problem(struct store *store, int64_t build, const char *path, const char *cause)
{
	if (store_select(store, "SELECT count(*) FROM build_problem WHERE build = ?", build) <
	    BUILD_PROBLEMS_MAX)
		store_insert(store, "INSERT OR IGNORE INTO build_problem VALUES (?, ?, ?)", build,
			     path, cause);
}

int64_t store_lost_events(struct store *store, int64_t process)
{
	return store_select(store, "SELECT lost_events FROM process WHERE id = ?", process);
}

void store_build_hash(struct store *store, int64_t build, char hash[BUILD_HASH_LENGTH + 1])
{
	AUTO_SQL struct sql *row = store_query(store, "SELECT hash FROM build WHERE id = ?", build);

	if (sql_next(row))
		snprintf(hash, BUILD_HASH_LENGTH + 1, "%s", sql_text(row, 0));
}

void store_forget_live_processes(struct store *store)
{
	store_gaps_of_crash(store);
	store_run(store, "UPDATE process SET state = 'exited', ended = last_seen,"
			 " coverage = iif(build IS NULL, NULL, 'partial'),"
			 " detail = 'it was not found again after the daemon restarted'"
			 " WHERE state IN ('attached', 'unreachable', 'excluded')");
}
