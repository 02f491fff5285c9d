#include "cli/fleet/fleet_timeline.h"

#include "store/deploy_rule.h"

#include <sys/param.h>

/* A host whose shipper has been silent for this much longer than another's is gone. */
#define SILENCE_MAX (15 * MINUTE)
#define TURNS_MAX "1000000"

struct ranked_build {
	json_t *row;
	int64_t number;	  /* in the replay: its place in fleet->builds, from 1 */
	int64_t deployed; /* last */
	bool has_turns;
};

struct ranking {
	struct fleet *fleet;
	struct LIST_OF(struct ranked_build) builds;
	struct map by_id; /* of pointers into `builds` */
	struct build_runs runs;
};

static void ranking_free(struct ranking *ranking)
{
	map_free(&ranking->by_id);
}

static struct ranked_build *build_of(const struct ranking *ranking, const json_t *row)
{
	struct ranked_build **found = (struct ranked_build **)map_find_text(
		&ranking->by_id, member_text(row, "build", ""));

	return found ? *found : NULL;
}

/* A server may hold any number. */
static int64_t time_of(const json_t *row, const char *name, int64_t unit)
{
	return MIN(MAX(member_integer(row, name, 0), 0), INT64_MAX / 2 / unit) * unit;
}

static void add_turn(struct ranking *ranking, const json_t *turn, int64_t newest_report)
{
	struct ranked_build *build = build_of(ranking, turn);
	int64_t reported = time_of(turn, "reported", SECOND);
	struct build_run run = {
		.process = (int64_t)ranking->runs.count + 1,
		.started = time_of(turn, "turn_start", MILLISECOND),
		.ended = time_of(turn, "turn_end", MILLISECOND),
	};

	if (!build)
		return;
	if (!run.ended)
		run.ended = reported && newest_report - reported > SILENCE_MAX ? reported
									       : STILL_RUNNING;
	run.ended = MAX(run.ended, run.started);
	run.seen = run.ended == STILL_RUNNING ? reported : run.ended;
	run.build = build->number;
	build->has_turns = true;
	LIST_ADD(&ranking->fleet->arena, ranking->runs, run);
}

static int read_turns(struct ranking *ranking)
{
	struct fleet *fleet = ranking->fleet;
	AUTO_JSON json_t *reports = NULL;
	AUTO_JSON json_t *turns = NULL;
	AUTO_JSON json_t *times = json_object();
	int64_t newest_report = 0;

	if (fleet_select(
		    fleet, &reports,
		    "SELECT host, toUInt64(max(time)) AS reported FROM shippers GROUP BY host") ||
	    fleet_select(fleet, &turns,
			 "SELECT build, host, turn_start, turn_end FROM timelines FINAL "
			 "ARRAY JOIN starts AS turn_start, ends AS turn_end WHERE service = %s "
			 "ORDER BY turn_start DESC LIMIT " TURNS_MAX,
			 fleet_text(fleet, fleet->service)))
		return EXIT_ERROR;
	JSON_FOREACH (report, reports) {
		json_object_set(times, member_text(report, "host", ""),
				json_object_get(report, "reported"));
		newest_report = MAX(newest_report, time_of(report, "reported", SECOND));
	}
	JSON_FOREACH (turn, turns) {
		json_object_set(turn, "reported",
				json_object_get(times, member_text(turn, "host", "")));
		add_turn(ranking, turn, newest_report);
	}
	return EXIT_OK;
}

/* A build is undeployed, as is an unidentified one, if its hosts' timelines have no turn of it. */
static int read_labels_and_standing(struct ranking *ranking)
{
	struct fleet *fleet = ranking->fleet;
	AUTO_JSON json_t *rows = NULL;

	if (fleet_select(fleet, &rows,
			 "SELECT build, groupUniqArrayArray(labels) AS all_labels, "
			 "max(length(starts)) AS turns FROM timelines FINAL WHERE service = %s "
			 "GROUP BY build",
			 fleet_text(fleet, fleet->service)))
		return EXIT_ERROR;
	JSON_FOREACH (row, rows) {
		struct ranked_build *build = build_of(ranking, row);

		if (!build)
			continue;
		json_array_extend(json_object_get(build->row, "labels"),
				  json_object_get(row, "all_labels"));
		json_object_set_new(build->row, "undeployed",
				    json_boolean(member_integer(row, "turns", 0) == 0));
	}
	return EXIT_OK;
}

static int compare_runs(const void *left, const void *right)
{
	const struct build_run *a = left;
	const struct build_run *b = right;

	return COMPARE(a->started, b->started) ?: COMPARE(b->build, a->build);
}

static int compare_builds(const void *left, const void *right)
{
	const struct ranked_build *a = left;
	const struct ranked_build *b = right;

	return COMPARE(b->deployed, a->deployed) ?: COMPARE(a->number, b->number);
}

static void rank(struct ranking *ranking)
{
	struct fleet *fleet = ranking->fleet;
	struct deploy_replay replay = { &fleet->arena, .since = INT64_MIN,
					.restart_time = RESTART_TIME };
	json_t *sorted = json_array();

	/* Without a host's timeline, a build's first sighting is its one deploy. */
	LIST_FOREACH (build, ranking->builds) {
		int64_t first = time_of(build->row, "appeared", SECOND);

		if (!build->has_turns && !member_is_true(build->row, "undeployed"))
			LIST_ADD(&fleet->arena, ranking->runs,
				 (struct build_run){ build->number, .started = first,
						     .ended = first });
	}
	LIST_SORT(ranking->runs, compare_runs);
	deploys_replay(&replay, ranking->runs);
	LIST_FOREACH (deploy, replay.timeline)
		ranking->builds.items[deploy->build - 1].deployed = deploy->time;
	LIST_SORT(ranking->builds, compare_builds);
	LIST_FOREACH (build, ranking->builds)
		json_array_append(sorted, build->row);
	json_decref(fleet->builds);
	fleet->builds = sorted;
}

int fleet_follow_timeline(struct fleet *fleet)
{
	CLEANUP(ranking_free) struct ranking ranking = { .fleet = fleet };
	bool has_timelines = false;

	JSON_FOREACH (row, fleet->builds)
		LIST_ADD(&fleet->arena, ranking.builds,
			 (struct ranked_build){ row, .number = (int64_t)row_index + 1 });
	LIST_FOREACH (build, ranking.builds)
		*(void **)map_ensure_text(&ranking.by_id, member_text(build->row, "id", ""),
					  sizeof(void *), NULL) = build;
	if (fleet_has_column(fleet, "timelines", "starts", &has_timelines) ||
	    (has_timelines && (read_turns(&ranking) || read_labels_and_standing(&ranking))))
		return EXIT_ERROR;
	rank(&ranking);
	return EXIT_OK;
}
