#include "store/flags.h"

#include "common/clock.h"

#include <stddef.h>

const char *const tier_names[] = {
	[TIER_UNKNOWN] = "unknown",
	[TIER_MINOPTS] = "minopts",
	[TIER_OPTIMIZED] = "optimized",
	[TIER_0] = "tier0",
	[TIER_1] = "tier1",
	[TIER_OSR] = "osr",
	[TIER_0_INSTRUMENTED] = "tier0-instrumented",
	[TIER_1_INSTRUMENTED] = "tier1-instrumented",
	NULL,
};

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

const char *tier_name(int64_t tier)
{
	return tier_names[tier >= 0 && tier <= TIER_1_INSTRUMENTED ? tier : TIER_UNKNOWN];
}

int64_t bucket_of(int64_t microseconds)
{
	return microseconds / SECOND / BUCKET_SECONDS * BUCKET_SECONDS;
}
