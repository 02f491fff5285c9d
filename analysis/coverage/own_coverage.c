/* Adds up the diagnoses of a build's own methods. */
#include "analysis/cache.h"
#include "analysis/coverage/diagnosis.h"
#include "analysis/coverage/skipped.h"
#include "common/buffer.h"
#include "common/hash.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"

#include <inttypes.h>

struct cause_total {
	int64_t methods;
	int64_t sites;
	struct no_data example;
};

struct totals {
	struct analysis base;
	struct own_coverage counts; /* without its list and its texts */
	struct cause_total causes[CAUSE_COUNT];
	struct no_data gap;
};

static struct no_data copy_no_data(struct arena *arena, struct no_data no_data)
{
	if (no_data.detail)
		no_data.detail = arena_strdup(arena, no_data.detail);
	return no_data;
}

static void add_unjudged(struct reader *reader, int64_t build, const struct diagnosis *diagnosis,
			 int64_t sites, struct totals *totals)
{
	struct cause_total *total = &totals->causes[diagnosis->cause];

	total->sites += sites;
	if (!total->example.cause)
		total->example =
			copy_no_data(&totals->base.arena, describe_code(reader, build, diagnosis));
}

static void note_gap(struct reader *reader, int64_t build, const struct diagnosis *diagnosis,
		     struct totals *totals)
{
	if (diagnosis->is_hidden && !totals->gap.cause)
		totals->gap = copy_no_data(&totals->base.arena,
					   describe_hidden_code(reader, build, diagnosis));
}

static int64_t count_calls_before_osr_code(struct reader *reader, int64_t build,
					   const struct stored_body *body)
{
	struct stored_calls calls = body_calls(reader, body);
	int64_t count = 0;

	LIST_FOREACH (call, calls)
		count += call_is_before_osr_code(reader, build, body, call);
	return count;
}

static void add_method(struct reader *reader, int64_t build, const struct calling_body *method,
		       struct totals *totals)
{
	const struct stored_body *body = stored_body(reader, method->body);
	enum root_code code = body_root_code(reader, build, body->id);
	bool is_judged = code != ROOT_HAS_NONE || body_is_optimized(reader, build, body);
	int64_t judged_sites = is_judged ? method->calls : 0;

	if (code == ROOT_HAS_OSR)
		judged_sites -= count_calls_before_osr_code(reader, build, body);
	totals->counts.methods++;
	totals->counts.judged_methods += is_judged;
	totals->counts.sites += method->calls;
	totals->counts.judged_sites += judged_sites;
	if (judged_sites == method->calls)
		return;

	struct diagnosis diagnosis = diagnose_body(reader, build, body);

	add_unjudged(reader, build, &diagnosis, method->calls - judged_sites, totals);
	totals->causes[diagnosis.cause].methods += !is_judged;
	totals->counts.hidden_methods += diagnosis.is_hidden;
	note_gap(reader, build, &diagnosis, totals);
}

static bool own_modules_are_scanned(struct reader *reader, int64_t build)
{
	struct ids modules = build_modules(reader, build);
	bool has_own = false;

	LIST_FOREACH (module, modules) {
		unsigned flags = stored_module(reader, *module)->flags;

		if (flags & MODULE_OWN && !(flags & MODULE_SCANNED))
			return false;
		has_own |= flags & MODULE_OWN;
	}
	return has_own;
}

static void add_up(struct reader *reader, const struct analysis_job *job, struct analysis *result)
{
	struct totals *totals = (struct totals *)result;
	int64_t build = job->builds[0];
	struct calling_bodies methods = own_calling_bodies(reader, build);
	struct diagnosis unknown = diagnose_unknown_code(reader, build);

	for (size_t i = 0; i < methods.count && !reader_stopped(reader); i++)
		add_method(reader, build, &methods.items[i], totals);
	totals->counts.is_all_known = own_modules_are_scanned(reader, build) && !unknown.unread;
	if (totals->counts.is_all_known)
		return;
	note_gap(reader, build, &unknown, totals);
	if (unknown.cause != CAUSE_NEVER_SEEN)
		add_unjudged(reader, build, &unknown, 0, totals);
}

/* Changes with all that the totals rest on, apart from the compilations. */
static uint64_t stamp_of(struct reader *reader, int64_t build)
{
	const struct build_recording *recording = build_recording(reader, build);
	AUTO_BUFFER struct buffer facts = { 0 };

	buffer_add_u64(&facts, (uint64_t)recording->processes);
	buffer_add_u64(&facts, (uint64_t)recording->seen_from_start);
	buffer_add_u64(&facts, recording->unread.count);
	buffer_add_u32(&facts, recording->has_counted);
	buffer_add_u32(&facts, own_modules_are_scanned(reader, build));
	LIST_FOREACH (gap, recording->gaps) {
		buffer_add_u32(&facts, gap->kind);
		buffer_add_u64(&facts, (uint64_t)gap->ended);
	}
	return hash_fast(facts.data, facts.size);
}

static int compare_causes(const void *left, const void *right, void *context)
{
	const struct cause_total *totals = context;
	const enum cause *a = left;
	const enum cause *b = right;

	return COMPARE(totals[*b].sites, totals[*a].sites) ?: COMPARE(*a, *b);
}

static void add_counts(struct buffer *text, const struct own_coverage *coverage)
{
	if (coverage->sites == 0) {
		buffer_add_text(text, coverage->is_all_known
					      ? "Own code makes no calls."
					      : "No own code could be judged: none is known.");
		return;
	}
	buffer_printf(text,
		      "Judged %" PRId64 " of %s%" PRId64 " call sites in own code, in %" PRId64
		      " of %" PRId64 " methods that make calls.",
		      coverage->judged_sites, coverage->is_all_known ? "" : "at least ",
		      coverage->sites, coverage->judged_methods, coverage->methods);
}

/* Any program has code that does not run, so another cause matters more. */
static bool outranks_main(const struct own_coverage *coverage, enum cause cause)
{
	return !coverage->main.cause || cause == CAUSE_FILES_UNREADABLE ||
	       ((coverage->main.cause == no_data_causes[CAUSE_NEVER_SEEN] ||
		 coverage->main.cause == no_data_causes[CAUSE_DYNAMIC_LIMIT]) &&
		cause != CAUSE_NOT_OPTIMIZED);
}

static void add_causes(struct arena *arena, const struct totals *totals,
		       struct own_coverage *coverage, struct buffer *text)
{
	enum cause order[CAUSE_COUNT];

	for (size_t i = 0; i < CAUSE_COUNT; i++)
		order[i] = i;
	qsort_r(order, CAUSE_COUNT, sizeof(*order), compare_causes, (void *)totals->causes);
	for (size_t i = 0; i < CAUSE_COUNT; i++) {
		const struct cause_total *total = &totals->causes[order[i]];

		if (total->example.cause && outranks_main(coverage, order[i]))
			coverage->main = copy_no_data(arena, total->example);
		if (total->sites == 0)
			continue;
		buffer_printf(text, "%s %" PRId64 " %s", i == 0 ? " Not judged:" : ",",
			      total->sites, cause_phrase(order[i]));
		LIST_ADD(arena, coverage->rest,
			 (struct unjudged_code){ total->example.cause, total->methods,
						 total->sites });
	}
	if (coverage->rest.count > 0)
		buffer_add_char(text, '.');
}

const struct own_coverage *own_coverage(struct reader *reader, int64_t build, bool fresh)
{
	struct arena *arena = reader_arena(reader);
	const struct analysis_job job = {
		.name = "coverage",
		.builds = { build },
		.stamp = stamp_of(reader, build),
		.fresh = fresh,
		.size = sizeof(struct totals),
		.run = add_up,
	};
	const struct totals *totals = (const struct totals *)analysis_get(reader, &job);
	struct own_coverage *coverage = arena_alloc(arena, sizeof(*coverage));
	const struct no_data skipped = why_skipped(reader, build);
	AUTO_BUFFER struct buffer summary = { 0 };

	if (!totals)
		return coverage;
	*coverage = totals->counts;
	coverage->service = stored_build(reader, build)->service;
	coverage->build = build;
	coverage->gap = copy_no_data(arena, totals->gap);
	coverage->is_all_known &= !skipped.cause;
	add_counts(&summary, coverage);
	add_causes(arena, totals, coverage, &summary);
	if (stored_build(reader, build)->origin == ORIGIN_PREDICTED)
		buffer_add_text(&summary, " The verdicts are predicted.");
	if (skipped.cause)
		coverage->gap = coverage->main = skipped;
	coverage->summary = arena_strdup(arena, buffer_text(&summary));
	analysis_release(&totals->base);
	return coverage;
}
