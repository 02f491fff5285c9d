#include "store/write/gaps.h"

#include <sys/param.h>

#define GAP_MERGE_INTERVAL (10 * SECOND)

/* Kept apart from the gaps, so that neither merging nor retention hides a loss from an alert. */
static void count_gaps(struct store *store, enum gap_kind kind, int64_t count)
{
	if (count > 0)
		store_run(store,
			  "INSERT INTO gap_count VALUES (?, ?)"
			  " ON CONFLICT DO UPDATE SET count = count + excluded.count",
			  gap_causes[kind], count);
}

void store_whole_until(struct store *store, int64_t process, int64_t time)
{
	store_run(store, "UPDATE process SET whole_until = ?1 WHERE id = ?2 AND whole_until < ?1",
		  time, process);
}

static int64_t last_whole(struct store *store, int64_t process, int64_t at_most)
{
	int64_t time = store_select(
		store, "SELECT max(started, whole_until) FROM process WHERE id = ?", process);

	return at_most ? MIN(time, at_most) : time;
}

void store_gap(struct store *store, int64_t process, int64_t started, int64_t ended,
	       enum gap_kind kind)
{
	if (started == GAP_FROM_LAST_WHOLE)
		started = last_whole(store, process, ended);

	int64_t previous = store_select(
		store,
		"SELECT rowid FROM (SELECT rowid, * FROM gap WHERE process = ?"
		" ORDER BY rowid DESC LIMIT 4) WHERE cause = ? AND (ended IS NULL OR ended >= ?)",
		process, gap_causes[kind], started - GAP_MERGE_INTERVAL);

	if (previous)
		store_run(store,
			  "UPDATE gap SET started = min(started, ?), ended = max(ended, ?)"
			  " WHERE rowid = ?",
			  started, sql_id(ended), previous);
	else
		store_insert(store, "INSERT INTO gap VALUES (?, ?, ?, ?)", process, started,
			     sql_id(ended), gap_causes[kind]);
	count_gaps(store, kind, 1);
}

void store_reattach(struct store *store, int64_t process, int64_t time)
{
	if (store_run(store,
		      "UPDATE gap SET ended = max(started, ?) WHERE process = ? AND ended IS NULL",
		      time, process) == 0)
		store_gap(store, process, GAP_FROM_LAST_WHOLE, time, GAP_DETACHED);
}

void store_gaps_of_crash(struct store *store)
{
	count_gaps(store, GAP_DAEMON_DIED,
		   store_run(store,
			     "INSERT INTO gap SELECT id, max(started, whole_until), NULL, ?"
			     " FROM process WHERE state = 'attached'",
			     gap_causes[GAP_DAEMON_DIED]));
}
