/* Tells "the JIT has not decided" from "we did not see it decide". */
#include "analysis/coverage/diagnosis.h"

#include "analysis/coverage/native_use.h"
#include "analysis/coverage/skipped.h"
#include "common/clock.h"
#include "common/text.h"
#include "dotnet/assembly/paths.h"
#include "store/read/decisions.h"
#include "store/read/listed_methods.h"

/* The runtime counts no calls until this long after it compiled a method at tier 0. */
#define TIERING_DELAY (100 * MILLISECOND)
/* The kernel gives a process's start in ticks. */
#define START_PRECISION (10 * MILLISECOND)

const char *const no_data_causes[] = {
	[CAUSE_NO_IL] = "no_il",
	[CAUSE_DEBUG_BUILD] = "debug_build",
	[CAUSE_NOT_OPTIMIZED] = "not_optimized",
	[CAUSE_TIER0] = "tier0",
	[CAUSE_LOST_EVENTS] = "lost_events",
	[CAUSE_PRECOMPILED] = "precompiled",
	[CAUSE_BEFORE_ATTACH] = "before_attach",
	[CAUSE_NEVER_SEEN] = "never_seen",
	[CAUSE_KILLED] = "killed",
	[CAUSE_CUT_SHORT] = "cut_short",
	[CAUSE_MISSING_KEYWORD] = "missing_keyword",
	[CAUSE_FILES_UNREADABLE] = "files_unreadable",
	[CAUSE_NOT_ANALYZED] = "not_analyzed",
	[CAUSE_EXPIRED] = "expired",
	[CAUSE_DYNAMIC_LIMIT] = "dynamic_limit",
	NULL,
};

enum cause cause_of_gap(const struct recording_gap *gap)
{
	switch (gap->kind) {
	case GAP_LATE:
		return CAUSE_BEFORE_ATTACH;
	case GAP_KILLED:
		return CAUSE_KILLED;
	case GAP_CUT:
	case GAP_UNFINISHED:
		return CAUSE_CUT_SHORT;
	case GAP_NO_JIT_EVENTS:
	case GAP_NO_INLINING_EVENTS:
	case GAP_NO_MODULE_EVENTS:
		return CAUSE_MISSING_KEYWORD;
	case GAP_TRIMMED:
	case GAP_FORGOTTEN:
		return CAUSE_EXPIRED;
	default:
		return CAUSE_LOST_EVENTS;
	}
}

static enum progress progress_of(const struct sighting *sighting)
{
	switch (sighting->tier) {
	case TIER_0:
		return SEEN_AT_TIER0;
	case TIER_0_INSTRUMENTED:
	case TIER_1_INSTRUMENTED:
		return SEEN_INSTRUMENTED;
	case TIER_MINOPTS:
		return SEEN_UNOPTIMIZED;
	default:
		return sighting->is_incomplete ? SEEN_IN_PART : SEEN_NEVER;
	}
}

static enum progress furthest_progress(struct sightings sightings)
{
	enum progress furthest = SEEN_NEVER;

	LIST_FOREACH (sighting, sightings) {
		if (progress_of(sighting) > furthest)
			furthest = progress_of(sighting);
	}
	return furthest;
}

/* A loop may be optimised while it runs, and the attribute skips the tiers. */
static bool may_be_optimized_at_once(const struct stored_body *body)
{
	return !body->module || body->flags & (BODY_HAS_LOOP | BODY_AGGRESSIVE_OPTIMIZATION);
}

static bool ended_before_tiering(const struct recording_gap *gap)
{
	return gap->uses_tier0 && gap->flags & PROCESS_DEFAULT_TIERS &&
	       gap->ended - gap->started < TIERING_DELAY - START_PRECISION;
}

/* Final code follows the lower tiers; but each instantiation goes through them by itself. */
static bool was_cold_after(const struct recording_gap *gap, struct sightings sightings)
{
	size_t low = 0;
	size_t high = sightings.count;

	/* A build may have thousands of processes, each with a gap. */
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sightings.items[middle].process < gap->process)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < sightings.count && sightings.items[low].process == gap->process; low++) {
		const struct sighting *sighting = &sightings.items[low];
		enum progress progress = progress_of(sighting);

		if (sighting->time > gap->ended && !sighting->is_generic &&
		    (progress == SEEN_AT_TIER0 || progress == SEEN_INSTRUMENTED))
			return true;
	}
	return false;
}

static bool could_hide(const struct recording_gap *gap, const struct stored_body *body,
		       struct sightings sightings)
{
	/* Final code outlives the compilations that retention removes. */
	if (gap->kind == GAP_TRIMMED || was_cold_after(gap, sightings))
		return false;
	return !ended_before_tiering(gap) || may_be_optimized_at_once(body);
}

/* A known loss is the likeliest place for missing code, and a process's last moment the least. */
static int suspicion_of(const struct recording_gap *gap)
{
	switch (cause_of_gap(gap)) {
	case CAUSE_MISSING_KEYWORD:
		return 4;
	case CAUSE_LOST_EVENTS:
		return 3;
	case CAUSE_BEFORE_ATTACH:
		return 2;
	case CAUSE_EXPIRED:
		return 0;
	default:
		return 1;
	}
}

/* The likeliest, apart from those of the same kind as `known`. */
static const struct recording_gap *find_hiding_gap(const struct build_recording *recording,
						   const struct stored_body *body,
						   struct sightings sightings,
						   const struct recording_gap *known)
{
	const struct recording_gap *found = NULL;

	LIST_FOREACH (gap, recording->gaps) {
		if ((known && gap->kind == known->kind) ||
		    (found && suspicion_of(gap) <= suspicion_of(found)))
			continue;
		if (could_hide(gap, body, sightings))
			found = gap;
	}
	return found;
}

/* Of a body that has no final code of its own. */
static void find_hiding_gaps(const struct build_recording *recording,
			     const struct stored_body *body, struct sightings sightings,
			     struct diagnosis *diagnosis)
{
	diagnosis->gap = find_hiding_gap(recording, body, sightings, NULL);
	diagnosis->is_hidden = diagnosis->gap != NULL;
	if (diagnosis->is_hidden)
		diagnosis->other_gap = find_hiding_gap(recording, body, sightings, diagnosis->gap);
}

static bool is_never_optimized(struct reader *reader, const struct stored_body *body,
			       struct diagnosis *diagnosis)
{
	if (body->module && body->il_size <= 0)
		diagnosis->cause = CAUSE_NO_IL;
	else if (stored_module(reader, body->module)->flags & MODULE_DEBUG)
		diagnosis->cause = CAUSE_DEBUG_BUILD;
	else if (diagnosis->progress == SEEN_UNOPTIMIZED || body->flags & BODY_NO_OPTIMIZATION)
		diagnosis->cause = CAUSE_NOT_OPTIMIZED;
	else
		return false;
	return true;
}

/* A rundown changes the words alone: the gap stays, as it gives no verdict. */
static enum tier listed_tier(struct reader *reader, int64_t build, const struct stored_body *body,
			     const struct diagnosis *diagnosis)
{
	const struct recording_gap *gap = diagnosis->gap;

	/* A short trace of a warm process often has no compilations. */
	if (!gap || (gap->kind != GAP_LATE && gap->kind != GAP_NO_JIT_EVENTS))
		return TIER_UNKNOWN;

	enum tier tier = tier_at_attach(reader, build, body->method);
	if (gap->kind != GAP_LATE && tier == TIER_PRECOMPILED)
		return TIER_UNKNOWN;

	bool has_been_overtaken = diagnosis->progress != SEEN_NEVER && !tier_is_optimized(tier);

	return has_been_overtaken ? TIER_UNKNOWN : tier;
}

static bool is_precompiled(const struct build_recording *recording,
			   const struct diagnosis *diagnosis)
{
	if (diagnosis->at_attach == TIER_PRECOMPILED)
		return true;
	return diagnosis->is_ready_to_run && diagnosis->progress == SEEN_NEVER &&
	       recording->may_run_precompiled > 0;
}

/* What was seen says more than a gap that cannot have changed it, or only at the last moment. */
static bool gap_is_the_cause(const struct build_recording *recording,
			     const struct diagnosis *diagnosis)
{
	enum cause cause = cause_of_gap(diagnosis->gap);

	if (diagnosis->at_attach != TIER_UNKNOWN)
		return diagnosis->at_attach != TIER_PRECOMPILED;
	if (diagnosis->progress == SEEN_IN_PART)
		return true;
	if (diagnosis->progress != SEEN_NEVER)
		return cause == CAUSE_LOST_EVENTS || cause == CAUSE_MISSING_KEYWORD;
	return !is_precompiled(recording, diagnosis) || cause == CAUSE_MISSING_KEYWORD;
}

static const struct unread_file *unread_file_of(struct reader *reader,
						const struct build_recording *recording,
						const struct stored_body *body)
{
	LIST_FOREACH (file, recording->unread) {
		AUTO_FREE char *name = path_assembly_name(file->path);

		if (text_equal(name, stored_module(reader, body->module)->assembly) &&
		    !skipping_cause(file))
			return file;
	}
	return NULL;
}

/* No gap could hide its final code, and it was never seen. That need not mean that it never ran. */
static enum cause why_unseen(const struct build_recording *recording, struct diagnosis *diagnosis)
{
	if (is_precompiled(recording, diagnosis))
		return CAUSE_PRECOMPILED;
	if (diagnosis->unread)
		return CAUSE_FILES_UNREADABLE;
	if (recording->has_expired)
		return CAUSE_EXPIRED;
	if (recording->gaps.count > 0) {
		diagnosis->gap = recording->gaps.items;
		return cause_of_gap(diagnosis->gap);
	}
	if (recording->analyzed > 0 && recording->analyzed == recording->processes)
		return CAUSE_NOT_ANALYZED;
	return recording->has_counted ? CAUSE_DYNAMIC_LIMIT : CAUSE_NEVER_SEEN;
}

struct diagnosis diagnose_body(struct reader *reader, int64_t build, const struct stored_body *body)
{
	const struct build_recording *recording = build_recording(reader, build);
	struct sightings sightings = body_sightings(reader, build, body->id);
	struct diagnosis diagnosis = {
		.progress = furthest_progress(sightings),
		.has_osr_code = body_root_code(reader, build, body->id) == ROOT_HAS_OSR,
		.is_ready_to_run = may_run_precompiled(reader, build, body),
		.unread = unread_file_of(reader, recording, body),
	};

	if (is_never_optimized(reader, body, &diagnosis))
		return diagnosis;
	find_hiding_gaps(recording, body, sightings, &diagnosis);
	diagnosis.at_attach = listed_tier(reader, build, body, &diagnosis);
	if (diagnosis.gap && gap_is_the_cause(recording, &diagnosis))
		diagnosis.cause = cause_of_gap(diagnosis.gap);
	else if (diagnosis.progress == SEEN_IN_PART)
		diagnosis.cause = CAUSE_LOST_EVENTS;
	else if (!body->module && recording->has_counted && !diagnosis.unread)
		diagnosis.cause = CAUSE_DYNAMIC_LIMIT;
	else if (diagnosis.progress != SEEN_NEVER)
		diagnosis.cause = CAUSE_TIER0;
	else
		diagnosis.cause = why_unseen(recording, &diagnosis);
	return diagnosis;
}

static bool build_has_assembly(struct reader *reader, int64_t build, const char *name)
{
	struct ids modules = build_modules(reader, build);

	LIST_FOREACH (module, modules) {
		if (text_equal(stored_module(reader, *module)->assembly, name))
			return true;
	}
	return false;
}

const struct unread_file *unread_application_file(struct reader *reader, int64_t build)
{
	LIST_FOREACH (file, build_recording(reader, build)->unread) {
		AUTO_FREE char *name = path_assembly_name(file->path);

		if (!path_is_in_shared_framework(file->path) && !is_framework_assembly_name(name) &&
		    !build_has_assembly(reader, build, name) && !skipping_cause(file))
			return file;
	}
	return NULL;
}

struct diagnosis diagnose_unknown_code(struct reader *reader, int64_t build)
{
	const struct build_recording *recording = build_recording(reader, build);
	struct diagnosis diagnosis = {
		.cause = CAUSE_NEVER_SEEN,
		.unread = unread_application_file(reader, build),
	};

	find_hiding_gaps(recording, stored_body(reader, 0), (struct sightings){ 0 }, &diagnosis);
	if (diagnosis.unread)
		diagnosis.cause = CAUSE_FILES_UNREADABLE;
	else if (diagnosis.gap)
		diagnosis.cause = cause_of_gap(diagnosis.gap);
	return diagnosis;
}

struct no_data why_no_verdicts(struct reader *reader, int64_t build, const struct stored_body *body)
{
	if (body_is_optimized(reader, build, body))
		return (struct no_data){ 0 };
	return why_no_verdict_on_call(reader, build, body);
}

struct no_data why_no_verdict_on_call(struct reader *reader, int64_t build,
				      const struct stored_body *body)
{
	struct diagnosis diagnosis = diagnose_body(reader, build, body);

	/* Where its assembly is unknown, so is whether it runs precompiled. */
	if (!body->module && diagnosis.cause == CAUSE_NEVER_SEEN)
		return (struct no_data){
			no_data_causes[CAUSE_NEVER_SEEN],
			"The JIT has not been seen to compile or to inline it in this build."
		};
	return describe_method(reader, build, body->method, &diagnosis);
}

struct no_data gap_hiding_root(struct reader *reader, int64_t build, const struct stored_body *body)
{
	if (build_recording(reader, build)->gaps.count == 0 ||
	    body_root_code(reader, build, body->id) == ROOT_HAS_WHOLE)
		return (struct no_data){ 0 };

	struct diagnosis diagnosis = diagnose_body(reader, build, body);
	return describe_gaps(reader, build, &diagnosis);
}

struct no_data gap_hiding_unknown_code(struct reader *reader, int64_t build)
{
	struct diagnosis diagnosis = diagnose_unknown_code(reader, build);

	return describe_gaps(reader, build, &diagnosis);
}

struct no_data why_unknown_code(struct reader *reader, int64_t build)
{
	struct diagnosis diagnosis = diagnose_unknown_code(reader, build);

	if (diagnosis.cause == CAUSE_NEVER_SEEN)
		return why_skipped(reader, build);
	return describe_code(reader, build, &diagnosis);
}

const char *why_no_tree(struct reader *reader, int64_t build, const struct stored_body *body)
{
	static const char only_inlined[] =
		"It was inlined into others, but has no final code of its own";

	if (body_root_code(reader, build, body->id) != ROOT_HAS_NONE)
		return NULL;
	if (!body_is_optimized(reader, build, body))
		return why_no_verdicts(reader, build, body).detail;

	const char *gap = gap_hiding_root(reader, build, body).detail;

	if (gap)
		return arena_printf(reader_arena(reader), "%s that was seen. %s", only_inlined,
				    gap);
	return arena_printf(reader_arena(reader), "%s.", only_inlined);
}
