#include "store/flags.h"

#include "common/clock.h"

#include <stddef.h>

#define TIER_NAMES                                                                                 \
	[TIER_UNKNOWN] = "unknown", [TIER_MINOPTS] = "minopts", [TIER_OPTIMIZED] = "optimized",    \
	[TIER_0] = "tier0", [TIER_1] = "tier1", [TIER_OSR] = "osr",                                \
	[TIER_0_INSTRUMENTED] = "tier0-instrumented", [TIER_1_INSTRUMENTED] = "tier1-instrumented"

const char *const tier_names[] = { TIER_NAMES, NULL };
const char *const listed_tier_names[] = { TIER_NAMES, [TIER_PRECOMPILED] = "precompiled", NULL };

const char *const mode_names[] = {
	[MODE_TIERED] = "tiered",
	[MODE_UNTIERED] = "untiered",
	[MODE_ANALYZE] = "analyze",
	NULL,
};

const char *const state_names[] = {
	[PROCESS_ATTACHED] = "attached",
	[PROCESS_EXITED] = "exited",
	[PROCESS_UNREACHABLE] = "unreachable",
	[PROCESS_EXCLUDED] = "excluded",
	NULL,
};

const char *const gap_causes[] = {
	[GAP_DROPPED] = "the runtime dropped events",
	[GAP_DATABASE] = "the database could not be written",
	[GAP_LIMIT] = "it reached the limit on what one process may store",
	[GAP_DETACHED] = "it was not being recorded",
	[GAP_CUT] = "the trace was cut",
	[GAP_KILLED] = "it ended abruptly",
	[GAP_DAEMON_DIED] = "the daemon stopped abruptly",
	[GAP_TRIMMED] = "its oldest compilations made room for others",
	[GAP_FULL] = "the database had reached max_size",
	NULL,
};

const char *const limit_names[] = {
	[LIMIT_DYNAMIC] = "dynamic_code",
	[LIMIT_PROCESS] = "process_size",
	[LIMIT_PRUNED] = "max_size_pruned",
	[LIMIT_FULL] = "max_size_full",
	NULL,
};

const char *const limit_texts[] = {
	[LIMIT_DYNAMIC] = "its dynamic code is beyond its share, and is counted but not stored; "
			  "its other code is stored as usual",
	[LIMIT_PROCESS] = "a process has stored all that one process may, and its further "
			  "compilations are lost",
	[LIMIT_PRUNED] = "its oldest history was removed to keep within max_size; raise that to "
			 "keep more",
	[LIMIT_FULL] = "max_size is reached and nothing more of it can be pruned while it runs, so "
		       "its compilations are lost; raise max_size",
	NULL,
};

bool tier_is_optimized(enum tier tier)
{
	return tier == TIER_OPTIMIZED || tier == TIER_1 || tier == TIER_OSR;
}

const char *tier_name(int64_t tier)
{
	return tier_names[tier >= 0 && tier <= TIER_1_INSTRUMENTED ? tier : TIER_UNKNOWN];
}

int64_t bucket_of(int64_t microseconds)
{
	return microseconds / SECOND / BUCKET_SECONDS * BUCKET_SECONDS;
}
