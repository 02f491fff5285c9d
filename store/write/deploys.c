#include "store/write/deploys.h"

#include "store/deploy_rule.h"

#include <sys/param.h>

#define RUN_COLUMNS                                                                                \
	"SELECT build, id, started, coalesce(max(ended, started), ?3),"                            \
	" coalesce(ended, last_seen), identity GLOB 'trace:*' FROM process"                        \
	" WHERE NOT EXISTS (SELECT 1 FROM build WHERE id = process.build AND unidentified)"

static struct build_runs read_runs(struct sql_connection *sql, struct deploy_replay *replay,
				   int64_t service)
{
	static const char statement[] = RUN_COLUMNS
		" AND service = ?1 AND last_seen >= ?2 AND state = 'exited'"
		" UNION ALL " RUN_COLUMNS
		" AND +service = ?1 AND state IN ('attached', 'unreachable', 'excluded')"
		" UNION ALL SELECT build, 0, time, time, time, 0 FROM deploy"
		" WHERE service = ?1 AND time >= ?2"
		" AND NOT EXISTS (SELECT 1 FROM process WHERE id = deploy.process)"
		" ORDER BY 3, 2";
	AUTO_SQL struct sql *rows =
		sql_query(sql, statement, service, replay->since, STILL_RUNNING);
	struct build_runs runs = { 0 };
	struct build_run run;

	while (sql_read(rows, &run.build, &run.process, &run.started, &run.ended, &run.seen,
			&run.is_traced))
		LIST_ADD(replay->arena, runs, run);
	return runs;
}

/* Returns them all, and gives the replay those that stand. */
static struct deploy_timeline read_timeline(struct sql_connection *sql,
					    struct deploy_replay *replay, int64_t service)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql, "SELECT build, process, time FROM deploy WHERE service = ? ORDER BY time",
		service);
	struct deploy_timeline stored = { 0 };
	struct deploy deploy;

	while (sql_read(rows, &deploy.build, &deploy.process, &deploy.time)) {
		LIST_ADD(replay->arena, stored, deploy);
		if (deploy.time < replay->since)
			LIST_ADD(replay->arena, replay->timeline, deploy);
	}
	return stored;
}

static void insert_deploy(struct sql_connection *sql, int64_t service, const struct deploy *deploy,
			  int64_t previous)
{
	sql_run(sql,
		"INSERT INTO deploy (service, time, build, previous, process, rollback)"
		" VALUES (?1, ?2, ?3, ?4, ?5, coalesce((SELECT min(time) FROM deploy WHERE build = ?3)"
		" < (SELECT min(time) FROM deploy WHERE build = ?4), 0))",
		SQL_VALUES(service, deploy->time, deploy->build, sql_id(previous),
			   sql_id(deploy->process)));
}

/* Of the deploys `gone` that meet the condition. The history must not be read across a hole. */
#define FORGET(condition)                                                                          \
	"UPDATE deploy SET after_unknown = 1 WHERE id IN (SELECT (SELECT id FROM deploy"           \
	"  WHERE service = gone.service AND time > gone.time ORDER BY time)"                       \
	" FROM deploy gone WHERE " condition ");"                                                  \
	"DELETE FROM deploy AS gone WHERE " condition

static void forget_oldest(struct sql_connection *sql, int64_t service)
{
	static const char script[] = FORGET(
		"id IN (SELECT id FROM deploy WHERE service = ?1 ORDER BY time DESC LIMIT -1 OFFSET ?2)"
		" AND time > (SELECT min(time) FROM deploy d WHERE d.build = gone.build)"
		" AND time < (SELECT max(time) FROM deploy d WHERE d.build = gone.build)");

	sql_run_script(sql, script, SQL_VALUES(service, SERVICE_DEPLOYS_MAX));
}

void deploys_forget_build(struct sql_connection *sql, int64_t build)
{
	sql_run_script(sql, FORGET("build = ?1"), SQL_VALUES(build));
}

/* Rows before the first difference stay, and so keep their ids. */
static void write_timeline(struct sql_connection *sql, int64_t service,
			   struct deploy_timeline stored, struct deploy_timeline now)
{
	size_t same = 0;

	while (same < MIN(stored.count, now.count) &&
	       stored.items[same].build == now.items[same].build &&
	       stored.items[same].time == now.items[same].time)
		same++;
	if (same == stored.count && same == now.count)
		return;
	if (same < stored.count)
		sql_run(sql, "DELETE FROM deploy WHERE service = ? AND time >= ?",
			SQL_VALUES(service, stored.items[same].time));
	for (size_t i = same; i < now.count; i++)
		insert_deploy(sql, service, &now.items[i], i > 0 ? now.items[i - 1].build : 0);
	forget_oldest(sql, service);
	sql_run(sql,
		"UPDATE build SET recency = coalesce((SELECT max(time) FROM deploy"
		" WHERE build = build.id), 0) WHERE service = ?",
		SQL_VALUES(service));
}

static void replay_since(struct sql_connection *sql, int64_t service, int64_t since)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct deploy_replay replay = { &arena, .since = since, .restart_time = RESTART_TIME };
	struct deploy_timeline stored = read_timeline(sql, &replay, service);

	deploys_replay(&replay, read_runs(sql, &replay, service));
	write_timeline(sql, service, stored, replay.timeline);
}

#define LATEST_BUILD "(SELECT build FROM deploy WHERE service = ?1 ORDER BY time DESC LIMIT 1)"

/* Among services, the one that started a process last comes first. */
static void refresh_latest(struct sql_connection *sql, int64_t service)
{
	sql_run(sql,
		"UPDATE build SET recency = last_started"
		" WHERE id = " LATEST_BUILD " AND recency < last_started",
		SQL_VALUES(service));
}

/* Nearly always, the latest build has long been running alone. */
static bool is_settled(struct sql_connection *sql, int64_t service, int64_t build, int64_t since)
{
	return sql_select_number(
		sql,
		"SELECT ?2 = " LATEST_BUILD
		" AND (SELECT max(time) FROM deploy WHERE service = ?1) < ?3"
		" AND NOT EXISTS (SELECT 1 FROM process WHERE +service = ?1 AND +build != ?2"
		"  AND state IN ('attached', 'unreachable', 'excluded'))"
		" AND NOT EXISTS (SELECT 1 FROM build WHERE service = ?1 AND id != ?2"
		"  AND last_seen >= ?3)",
		service, build, since);
}

void deploys_update(struct sql_connection *sql, int64_t service, int64_t build, int64_t time)
{
	int64_t since = time - RESTART_TIME - HANDOVER_TIME;

	if (!is_settled(sql, service, build, since))
		replay_since(sql, service, since);
	refresh_latest(sql, service);
}

void deploys_fill(struct sql_connection *sql, int64_t after, int64_t last)
{
	static const char next[] = "SELECT min(id) FROM service WHERE id > ? AND id <= ?";

	for (int64_t service = after; (service = sql_select_number(sql, next, service, last));) {
		AUTO_ARENA struct arena arena = { 0 };
		struct deploy_replay replay = { &arena, .since = INT64_MIN,
						.restart_time = RESTART_TIME };

		deploys_replay(&replay, read_runs(sql, &replay, service));
		/* The rows that schema_2.sql wrote have served as runs. */
		sql_run(sql, "DELETE FROM deploy WHERE service = ?", SQL_VALUES(service));
		write_timeline(sql, service, (struct deploy_timeline){ 0 }, replay.timeline);
		refresh_latest(sql, service);
	}
}
