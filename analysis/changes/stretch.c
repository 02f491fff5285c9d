#include "analysis/changes/stretch.h"

#include "analysis/refusal.h"
#include "store/read/builds.h"

const char *const start_doubts[] = { "no_record", "no_verdict", "inferred", "mode",
				     "gap",	  "renumbered", NULL };

/* Places in the timeline, or NO_VALUE. */
struct bounds {
	int64_t earlier; /* has another verdict */
	int64_t first;
	int64_t first_exact;
	int64_t last;
	int64_t silent;	      /* deploys between `first` and `last` */
	int64_t silent_exact; /* and between `first_exact` and `last` */
	bool is_renumbered;   /* before `first`, the site may have been another call */
};

static struct site_state state_at(const struct site_timeline *timeline, int64_t place)
{
	return site_state_at(timeline, (size_t)place);
}

static struct bounds find_bounds(const struct site_timeline *timeline, int64_t last,
				 enum verdict verdict)
{
	struct bounds bounds = { .earlier = NO_VALUE, .first_exact = NO_VALUE, .last = last };
	uint32_t like_calls = state_at(timeline, last).like_calls;
	int64_t silent = 0;

	for (int64_t place = last; place >= 0; place--) {
		struct site_state state = state_at(timeline, place);

		if (state.verdict == VERDICT_NONE) {
			silent++;
		} else if (state.like_calls != like_calls) {
			bounds.is_renumbered = true;
			break;
		} else if (state.verdict != verdict) {
			bounds.earlier = place;
			break;
		} else {
			bounds.first = place;
			bounds.silent = silent;
		}
		if (state.verdict == verdict && !state.is_inferred) {
			bounds.first_exact = place;
			bounds.silent_exact = silent;
		}
		if (timeline->deploys.items[place].after_unknown)
			break;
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
	if (bounds->first_exact != bounds->first)
		return START_INFERRED;
	if (bounds->first == 0 || stretch->first.after_unknown)
		return START_OF_RECORDS;
	if (bounds->is_renumbered)
		return START_RENUMBERED;
	if (bounds->earlier != bounds->first - 1)
		return START_AFTER_SILENCE;
	if (state_at(timeline, bounds->earlier).is_inferred)
		return START_INFERRED;

	struct run_conditions before = run_conditions(timeline->reader, stretch->earlier.build);
	if (before.modes != run_conditions(timeline->reader, stretch->first.build).modes)
		return START_AFTER_OTHER_MODE;
	if (before.had_gaps && could_grow_into(stretch->earlier_verdict, stretch->verdict))
		return START_AFTER_GAP;
	return START_IS_KNOWN;
}

static const char *reason_at(const struct site_timeline *timeline, int64_t place)
{
	const struct past_deploy *deploy = &timeline->deploys.items[place];
	int64_t reason = state_at(timeline, place).reason;

	if (deploy->is_kept)
		return reason_text(timeline->reader, reason);
	return site_real_reason(timeline->reader, deploy->build, &timeline->site, reason);
}

/* An inferred verdict may be another call's, so a stretch starts at its first exact one. */
static struct stretch describe(const struct site_timeline *timeline, const struct bounds *bounds,
			       enum verdict verdict)
{
	const struct past_deploy *deploys = timeline->deploys.items;
	bool is_exact = bounds->first_exact != NO_VALUE;
	int64_t first = is_exact ? bounds->first_exact : bounds->first;
	struct stretch stretch = {
		.service = timeline->service,
		.verdict = verdict,
		.reason = reason_at(timeline, first),
		.placement = is_exact ? PLACEMENT_EXACT : PLACEMENT_INFERRED,
		.first = deploys[first],
		.last = deploys[bounds->last],
		.deploys = bounds->last - first + 1,
		.silent_deploys = is_exact ? bounds->silent_exact : bounds->silent,
		.is_current = (size_t)bounds->last + 1 == timeline->deploys.count,
		.earlier_verdict = VERDICT_NONE,
	};

	if (bounds->earlier != NO_VALUE) {
		stretch.earlier = deploys[bounds->earlier];
		stretch.earlier_verdict = state_at(timeline, bounds->earlier).verdict;
	}
	stretch.doubt = doubt_start(timeline, bounds, &stretch);
	return stretch;
}

const struct stretch *stretch_until_build(struct reader *reader, int64_t build,
					  const struct site_key *site)
{
	const struct site_timeline timeline =
		site_timeline(reader, stored_build(reader, build)->service, site);
	int64_t last = (int64_t)timeline.deploys.count - 1;

	while (last >= 0 && timeline.deploys.items[last].build != build)
		last--;

	enum verdict verdict = last < 0 ? VERDICT_NONE : state_at(&timeline, last).verdict;
	if (verdict == VERDICT_NONE)
		return NULL;

	const struct bounds bounds = find_bounds(&timeline, last, verdict);
	const struct stretch stretch = describe(&timeline, &bounds, verdict);
	return arena_memdup(reader_arena(reader), &stretch, sizeof(stretch));
}

static void add_stretches(const struct site_timeline *timeline, struct stretches *stretches)
{
	for (int64_t last = (int64_t)timeline->deploys.count - 1; last >= 0; last--) {
		enum verdict verdict = state_at(timeline, last).verdict;

		if (verdict == VERDICT_NONE)
			continue;

		const struct bounds bounds = find_bounds(timeline, last, verdict);
		LIST_ADD(reader_arena(timeline->reader), *stretches,
			 describe(timeline, &bounds, verdict));
		last = bounds.first;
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
		const struct site_timeline timeline = site_timeline(reader, *id, site);

		add_stretches(&timeline, &stretches);
	}
	LIST_SORT(stretches, compare_stretches);
	return stretches;
}
