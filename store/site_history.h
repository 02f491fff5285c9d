/*
 * What each own call site came to in each build, kept for when retention has removed the build.
 * A row of `site_history` lists only the builds, in the order of their ids, in which that changed.
 * It speaks for no build but those in `kept_build`.
 */
#pragma once

#include "common/buffer.h"
#include "common/list.h"
#include "store/verdict.h"

struct site_state {
	enum verdict verdict;
	bool is_inferred;
	int64_t reason;	     /* of the refusals; the real one, where that is known */
	uint32_t like_calls; /* how many calls the caller has to the same method */
};

#define NO_SITE_STATE ((struct site_state){ .verdict = VERDICT_NONE })

struct state_change {
	int64_t build;
	uint64_t code;
};

struct state_changes LIST_OF(struct state_change);

/* Stops at the first damage. */
struct state_changes state_changes_unpack(struct arena *arena, struct span packed);
void state_changes_pack(struct state_changes changes, struct buffer *packed);

struct site_state state_in_build(struct state_changes changes, int64_t build);
/* Leaves the builds from `next` on as they were, unless that is 0. False if nothing changes. */
bool set_state_in_build(struct arena *arena, struct state_changes *changes, int64_t build,
			int64_t next, struct site_state state);
/* The same states for these builds, which are in order, and no change at any other. */
struct state_changes state_changes_of(struct arena *arena, struct state_changes changes,
				      struct ids builds);

/* Of a build `b` in SQL: a bit for each enum process_mode in which it ran, and whether it had gaps.
 */
#define BUILD_MODES                                                                                \
	"coalesce((SELECT sum(DISTINCT CASE mode WHEN 'tiered' THEN 1 WHEN 'untiered' THEN 2"      \
	" WHEN 'analyze' THEN 4 END) FROM process WHERE build = b.id),"                            \
	" (SELECT sum(DISTINCT 1 << mode) FROM build_tree WHERE build = b.id), 0)"
#define BUILD_HAD_GAPS                                                                             \
	"(b.had_gaps OR EXISTS (SELECT 1 FROM process WHERE build = b.id AND coverage = 'partial'))"
