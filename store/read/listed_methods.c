#include "store/read/listed_methods.h"

#include "store/read/internal.h"
#include "store/read/recording.h"

enum tier tier_at_attach(struct reader *reader, int64_t build, int64_t method)
{
	static const enum tier furthest_first[] = {
		TIER_1,	      TIER_OPTIMIZED,	   TIER_OSR,
		TIER_MINOPTS, TIER_1_INSTRUMENTED, TIER_0_INSTRUMENTED,
		TIER_0,	      TIER_PRECOMPILED,
	};
	AUTO_SQL struct sql *row = reader_query(
		reader, "SELECT body, tiers FROM listed_method WHERE build = ?1 AND method = ?2",
		build, method);
	int64_t body;
	int64_t tiers;

	if (!sql_read(row, &body, &tiers) || body_root_code(reader, build, body) == ROOT_HAS_WHOLE)
		return TIER_UNKNOWN;
	for (size_t i = 0; i < ARRAY_LENGTH(furthest_first); i++) {
		if (tiers & (1 << furthest_first[i]))
			return furthest_first[i];
	}
	return TIER_UNKNOWN;
}

const char *why_no_rundown(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *row =
		reader_query(reader, "SELECT no_rundown FROM build WHERE id = ?1", build);
	const char *cause = NULL;

	sql_read(row, &cause);
	return cause;
}
