#include "store/deploy_rule.h"

#include "common/map.h"

#include <sys/param.h>

struct sweep_state {
	struct deploy_replay *replay;
	struct map deploy_counts; /* by build */
	struct build_runs live;
};

static size_t *deploy_count(struct sweep_state *state, int64_t build)
{
	return map_ensure_id(&state->deploy_counts, build, sizeof(size_t), NULL);
}

/* With `age` 0, the latest. All zeroes if there is none. */
static struct deploy recent_deploy(const struct sweep_state *state, size_t age)
{
	const struct deploy_timeline *timeline = &state->replay->timeline;

	if (age >= timeline->count)
		return (struct deploy){ 0 };
	return timeline->items[timeline->count - 1 - age];
}

static void add_deploy(struct sweep_state *state, const struct build_run *run, int64_t time)
{
	struct deploy latest = recent_deploy(state, 0);

	if (latest.build && time <= latest.time)
		time = latest.time + 1;
	LIST_ADD(state->replay->arena, state->replay->timeline,
		 (struct deploy){ run->build, run->process, time });
	(*deploy_count(state, run->build))++;
}

/* Of the latest build's live runs, the one that ends last; NULL if it has none. */
static const struct build_run *longest_latest_run(const struct sweep_state *state)
{
	int64_t latest = recent_deploy(state, 0).build;
	const struct build_run *longest = NULL;

	LIST_FOREACH (run, state->live) {
		if (run->build == latest && (!longest || run->ended > longest->ended))
			longest = run;
	}
	return longest;
}

/* Whether `run` carries on the service after `last`, the last run of the latest build. */
static bool takes_over(const struct sweep_state *state, const struct build_run *run,
		       const struct build_run *last)
{
	if (run->ended <= last->ended)
		return false;
	/* Nothing was started to replace the build, as when a canary is withdrawn. */
	if (run->started <= recent_deploy(state, 0).time)
		return !last->is_traced && run->seen - last->ended >= state->replay->restart_time;
	return run->ended - last->ended > MIN(HANDOVER_TIME, last->ended - run->started);
}

/* False unless the latest build stops by `time`, and another takes over. */
static bool hand_over(struct sweep_state *state, int64_t time)
{
	const struct build_run *last = longest_latest_run(state);
	const struct build_run *successor = NULL;

	if (!last || last->ended > time || last->ended == STILL_RUNNING ||
	    last->ended < state->replay->since)
		return false;
	LIST_FOREACH (run, state->live) {
		if (takes_over(state, run, last))
			successor = run;
	}
	if (successor)
		add_deploy(state, successor, last->ended);
	return successor != NULL;
}

static void advance(struct sweep_state *state, int64_t time)
{
	size_t kept = 0;

	while (hand_over(state, time))
		continue;
	LIST_FOREACH (run, state->live) {
		if (run->ended > time)
			state->live.items[kept++] = *run;
	}
	state->live.count = kept;
}

/* What looked like a return to an earlier build was a restart of the build that `run` has. */
static bool withdraws_return(struct sweep_state *state, const struct build_run *run,
			     const struct build_run *beside)
{
	struct deploy latest = recent_deploy(state, 0);

	return recent_deploy(state, 1).build == run->build &&
	       *deploy_count(state, latest.build) > 1 &&
	       run->started - latest.time < state->replay->restart_time &&
	       beside->ended > run->started + HANDOVER_TIME;
}

static void see_start(struct sweep_state *state, const struct build_run *run)
{
	const struct build_run *beside = longest_latest_run(state);
	int64_t latest = recent_deploy(state, 0).build;

	if (run->build == latest)
		return;
	if (!beside || !run->process || *deploy_count(state, run->build) == 0) {
		add_deploy(state, run, run->started);
	} else if (withdraws_return(state, run, beside)) {
		(*deploy_count(state, latest))--;
		state->replay->timeline.count--;
	}
}

void deploys_replay(struct deploy_replay *replay, struct build_runs runs)
{
	struct sweep_state state = { .replay = replay };

	/* LIST_ADD would allocate anew each time that the list shrinks and grows again. */
	state.live.items = arena_alloc(replay->arena, (runs.count + 1) * sizeof(*runs.items));
	LIST_FOREACH (deploy, replay->timeline)
		(*deploy_count(&state, deploy->build))++;
	LIST_FOREACH (run, runs) {
		advance(&state, run->started);
		if (run->started >= replay->since)
			see_start(&state, run);
		if (run->process)
			state.live.items[state.live.count++] = *run;
	}
	advance(&state, STILL_RUNNING);
	map_free(&state.deploy_counts);
}
