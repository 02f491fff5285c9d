#include "analysis/changes/stretch.h"

#include "analysis/refusal.h"
#include "store/read/builds.h"

const char *const start_doubts[] = { "no_record", "no_verdict", "inferred", "mode",
				     "gap",	  "renumbered", NULL };

struct point {
	int64_t place; /* in the timeline, or NO_VALUE */
	struct site_state state;
	int64_t silent_after; /* deploys without a verdict, up to the end of the stretch */
};

struct bounds {
	struct point earlier; /* has another verdict */
	struct point first;
	struct point first_exact;
	struct point last;
	bool is_renumbered; /* before `first`, the site may have been another call */
};

static struct point point_at(const struct site_timeline *timeline, int64_t place)
{
	return (struct point){ place, site_state_at(timeline, (size_t)place), 0 };
}

static void extend(struct bounds *bounds, struct point point)
{
	bounds->first = point;
	if (!point.state.is_inferred)
		bounds->first_exact = point;
}

static struct bounds find_bounds(const struct site_timeline *timeline, struct point last)
{
	struct bounds bounds = { .earlier = { NO_VALUE, NO_SITE_STATE, 0 },
				 .first_exact.place = NO_VALUE,
				 .last = last };
	int64_t place = last.place;
	int64_t silent = 0;

	extend(&bounds, last);
	while (place > 0 && !timeline->deploys.items[place].after_unknown) {
		struct point point = point_at(timeline, --place);

		if (point.state.verdict == VERDICT_NONE) {
			silent++;
			continue;
		}
		bounds.is_renumbered = point.state.like_calls != last.state.like_calls;
		if (bounds.is_renumbered)
			break;
		if (point.state.verdict != last.state.verdict) {
			bounds.earlier = point;
			break;
		}
		point.silent_after = silent;
		extend(&bounds, point);
	}
	return bounds;
}

/* Whether decisions that were lost could have turned the one verdict into the other. */
static bool could_grow_into(enum verdict seen, enum verdict other)
{
	return other == VERDICT_MIXED || (other == VERDICT_GUARDED && seen == VERDICT_INLINED);
}

static enum start_doubt doubt_start(const struct site_timeline *timeline,
				    const struct bounds *bounds, const struct stretch *stretch)
{
	if (bounds->first.state.is_inferred)
		return START_INFERRED;
	if (bounds->first.place == 0 || stretch->first.after_unknown)
		return START_OF_RECORDS;
	if (bounds->is_renumbered)
		return START_RENUMBERED;
	if (bounds->earlier.place != bounds->first.place - 1)
		return START_AFTER_SILENCE;
	if (bounds->earlier.state.is_inferred)
		return START_INFERRED;

	struct run_conditions before = run_conditions(timeline->reader, stretch->earlier.build);
	struct run_conditions after = run_conditions(timeline->reader, stretch->first.build);

	if (before.modes != after.modes)
		return START_AFTER_OTHER_MODE;
	if (before.had_gaps && could_grow_into(stretch->earlier_verdict, stretch->verdict))
		return START_AFTER_GAP;
	if (after.had_gaps && could_grow_into(stretch->verdict, stretch->earlier_verdict))
		return START_AFTER_GAP;
	return START_IS_KNOWN;
}

static const char *reason_at(const struct site_timeline *timeline, struct point point)
{
	const struct past_deploy *deploy = &timeline->deploys.items[point.place];

	if (deploy->is_kept)
		return reason_text(timeline->reader, point.state.reason);
	return site_real_reason(timeline->reader, deploy->build, &timeline->site,
				point.state.reason);
}

/* An inferred verdict may be another call's, so a stretch starts at its first exact one. */
static struct stretch describe(const struct site_timeline *timeline, const struct bounds *bounds)
{
	const struct past_deploy *deploys = timeline->deploys.items;
	bool is_exact = bounds->first_exact.place != NO_VALUE;
	struct point first = is_exact ? bounds->first_exact : bounds->first;
	struct stretch stretch = {
		.service = timeline->service,
		.verdict = first.state.verdict,
		.origin = timeline->origin,
		.reason = reason_at(timeline, first),
		.placement = is_exact ? PLACEMENT_EXACT : PLACEMENT_INFERRED,
		.first = deploys[first.place],
		.last = deploys[bounds->last.place],
		.deploys = bounds->last.place - first.place + 1,
		.silent_deploys = first.silent_after,
		.is_current = (size_t)bounds->last.place + 1 == timeline->deploys.count,
		.earlier_verdict = bounds->earlier.state.verdict,
	};

	if (bounds->earlier.place != NO_VALUE)
		stretch.earlier = deploys[bounds->earlier.place];
	stretch.doubt = doubt_start(timeline, bounds, &stretch);
	return stretch;
}

const struct stretch *stretch_until_build(struct reader *reader, int64_t build,
					  const struct site_key *site)
{
	const struct stored_build *stored = stored_build(reader, build);
	const struct site_timeline timeline =
		site_timeline(reader, stored->service, stored->origin, site);
	int64_t place = (int64_t)timeline.deploys.count - 1;

	while (place >= 0 && timeline.deploys.items[place].build != build)
		place--;
	if (place < 0)
		return NULL;

	struct point last = point_at(&timeline, place);
	if (last.state.verdict == VERDICT_NONE)
		return NULL;

	const struct bounds bounds = find_bounds(&timeline, last);
	const struct stretch stretch = describe(&timeline, &bounds);
	return arena_memdup(reader_arena(reader), &stretch, sizeof(stretch));
}

static void add_stretches(const struct site_timeline *timeline, struct stretches *stretches)
{
	for (int64_t place = (int64_t)timeline->deploys.count - 1; place >= 0; place--) {
		struct point last = point_at(timeline, place);

		if (last.state.verdict == VERDICT_NONE)
			continue;

		const struct bounds bounds = find_bounds(timeline, last);
		LIST_ADD(reader_arena(timeline->reader), *stretches, describe(timeline, &bounds));
		place = bounds.first.place;
	}
}

static int compare_stretches(const void *a, const void *b)
{
	const struct stretch *left = a;
	const struct stretch *right = b;

	return COMPARE(left->service, right->service)
		       ?: COMPARE(left->first.time, right->first.time);
}

struct stretches site_stretches(struct reader *reader, int64_t service, const struct site_key *site)
{
	struct ids services = services_with_site(reader, service, site);
	struct stretches stretches = { 0 };

	LIST_FOREACH (id, services) {
		const struct site_timeline observed =
			site_timeline(reader, *id, ORIGIN_OBSERVED, site);
		const struct site_timeline predicted =
			site_timeline(reader, *id, ORIGIN_PREDICTED, site);

		add_stretches(&observed, &stretches);
		add_stretches(&predicted, &stretches);
	}
	LIST_SORT(stretches, compare_stretches);
	return stretches;
}
