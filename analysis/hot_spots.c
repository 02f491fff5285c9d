#include "analysis/hot_spots.h"

#include "analysis/coverage/coverage.h"
#include "analysis/refusal.h"
#include "common/map.h"
#include "common/text.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"
#include "store/read/listed_methods.h"
#include "store/read/profile.h"

#include <sys/param.h>

#define CALLS_SHOWN 10
#define OTHERS_SHOWN 20

static int compare_equally_hot(const struct hot_method *a, const struct hot_method *b)
{
	return COMPARE(a->method, b->method) ?: COMPARE(a->build, b->build);
}

static int hotter_method_first(const void *left, const void *right)
{
	const struct hot_method *a = left;
	const struct hot_method *b = right;

	return COMPARE(b->cpu.samples, a->cpu.samples) ?: compare_equally_hot(a, b);
}

static int colder_method_first(const void *left, const void *right)
{
	const struct hot_method *a = left;
	const struct hot_method *b = right;

	return COMPARE(a->cpu.samples, b->cpu.samples) ?: compare_equally_hot(a, b);
}

static int hotter_other_first(const void *left, const void *right)
{
	const struct hot_other *a = left;
	const struct hot_other *b = right;

	return COMPARE(b->cpu.samples, a->cpu.samples) ?: strcmp(a->module ?: "", b->module ?: "");
}

static int hotter_call_first(const void *left, const void *right)
{
	const struct hot_call *a = left;
	const struct hot_call *b = right;

	if (a->cpu.samples != b->cpu.samples)
		return COMPARE(b->cpu.samples, a->cpu.samples);
	return COMPARE(a->call.site.caller, b->call.site.caller)
		       ?: COMPARE(a->call.il_offset, b->call.il_offset);
}

static struct cpu_share share_in(const struct profile *profile, int64_t samples)
{
	return cpu_share_of((struct site_samples){ .samples = samples }, profile->samples);
}

static void add_build(struct reader *reader, const struct filter *filter, int64_t build,
		      struct hot_spots *spots)
{
	struct arena *arena = reader_arena(reader);
	struct profile *profile = arena_alloc(arena, sizeof(*profile));
	int64_t service = stored_build(reader, build)->service;

	*profile = read_profile(reader, build, filter);
	spots->samples += profile->samples;
	LIST_FOREACH (sampled, profile->methods) {
		const struct hot_method method = { sampled->method, profile, service, build,
						   .cpu = share_in(profile, sampled->samples) };

		if (sampled->own || !filter->own)
			LIST_ADD(arena, spots->methods, method);
	}
	LIST_FOREACH (sampled, profile->others) {
		struct hot_other other = { service, build, sampled->kind, sampled->module,
					   .cpu = share_in(profile, sampled->samples) };

		if (text_equal(other.kind, "unknown"))
			other.detail = why_samples_are_unnamed(reader, build);
		LIST_ADD(arena, spots->others, other);
	}
}

struct hot_spots find_hot_spots(struct reader *reader, const struct filter *filter,
				bool coldest_first)
{
	struct ids builds = latest_builds(reader, filter->service, filter->build);
	struct hot_spots spots = { 0 };

	/* If the latest code was both run and analysed, the run has the samples. */
	LIST_FOREACH (build, builds)
		add_build(reader, filter,
			  filter->build ?: twin_with_origin(reader, *build, ORIGIN_OBSERVED),
			  &spots);
	LIST_SORT(spots.methods, coldest_first ? colder_method_first : hotter_method_first);
	LIST_SORT(spots.others, hotter_other_first);
	spots.others.count = MIN(spots.others.count, OTHERS_SHOWN);
	return spots;
}

static void add_call(struct reader *reader, const struct hot_method *method,
		     const struct site_key *key, struct hot_calls *calls)
{
	struct site_outcome site = site_outcome(reader, method->build, key);
	const struct stored_body *caller = stored_body(reader, site.body);
	const struct stored_call *call = call_at(reader, caller, site.il_offset);
	struct hot_call hot = {
		.reason = site.tally.reason,
		.real_reason = site_real_reason(reader, method->build, key, site.tally.reason),
		.placement = site_placement(&site.tally),
		.origin = stored_build(reader, method->build)->origin,
		.cpu = cpu_share_of(profile_site(method->profile, key), method->profile->samples),
	};

	if (!call)
		return;
	hot.call = *call;
	hot.call.file = call_file(caller, call);
	LIST_ADD(reader_arena(reader), *calls, hot);
}

static struct hot_calls hottest(struct hot_calls calls)
{
	LIST_SORT(calls, hotter_call_first);
	calls.count = MIN(calls.count, CALLS_SHOWN);
	return calls;
}

static struct hot_calls calls_to(struct reader *reader, const struct hot_method *method)
{
	struct hot_calls calls = { 0 };

	LIST_FOREACH (sampled, method->profile->sites) {
		if (sampled->site.target == method->method)
			add_call(reader, method, &sampled->site, &calls);
	}
	return hottest(calls);
}

/* A guarded inline leaves a call too, for when the guard fails. */
static const struct stored_call *call_left_by(struct reader *reader,
					      const struct final_decision *decision)
{
	if (!decision->reason && !(decision->flags & NODE_GUARDED))
		return NULL;
	return call_at(reader, stored_body(reader, decision->caller), decision->il_offset);
}

static struct hot_calls calls_left_in(struct reader *reader, const struct hot_method *method)
{
	struct final_decisions decisions =
		method_decisions(reader, method->build, ROLE_ROOT, method->method);
	AUTO_MAP struct map seen = { 0 };
	struct hot_calls calls = { 0 };

	LIST_FOREACH (decision, decisions) {
		const struct stored_call *call = call_left_by(reader, decision);
		bool is_new = false;

		if (call)
			map_ensure(&seen, &call->site, sizeof(call->site), 1, &is_new);
		if (is_new)
			add_call(reader, method, &call->site, &calls);
	}
	return hottest(calls);
}

void find_hot_calls(struct reader *reader, struct hot_method *method)
{
	enum tier tier = tier_at_attach(reader, method->build, method->method);

	method->tier_at_attach = tier == TIER_UNKNOWN ? NULL : listed_tier_names[tier];
	method->called_from = calls_to(reader, method);
	method->refused_calls = calls_left_in(reader, method);
}
