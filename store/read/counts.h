/* Counts: of all that is stored, for each service, and over time. */
#pragma once

#include "store/flags.h"
#include "store/read/filter.h"
#include "store/read/reader.h"

struct store_totals {
	int64_t size; /* bytes, without the write-ahead log */
	int64_t services;
	int64_t builds;
	int64_t compilations;
	int64_t decisions;
	int64_t inlined;
	int64_t refused;
	int64_t lost_events;
	int64_t gaps;
	int64_t processes[PROCESS_EXCLUDED + 1]; /* by state */
};

struct store_totals store_totals(struct reader *reader);
/* Those that have a build, the most recently seen first. */
struct ids recorded_services(struct reader *reader);

/* Retention does not lower these. */
struct counter {
	int64_t key;
	int64_t count;
	int64_t duration_us; /* of compilations */
};

struct counters LIST_OF(struct counter);

int64_t gaps_ever(struct reader *reader, enum gap_kind kind);
/* The key is a reason, or 0 for inlines. */
struct counters service_decisions(struct reader *reader, int64_t service);
/* The key is a tier. */
struct counters service_compilations(struct reader *reader, int64_t service);

enum grouping {
	BY_SERVICE,
	BY_REASON, /* 0 for inlines */
	BY_TIER,
	BY_REFUSED, /* 0 or 1 */
	BY_NOTHING,
};

struct period_count {
	int64_t start; /* seconds; with the key, its position */
	int64_t key;
	int64_t inlined;
	int64_t refused;
};

struct period_counts LIST_OF(struct period_count);

/* Decisions in each period of `step` seconds, a multiple of BUCKET_SECONDS, that has any. */
struct period_counts count_decisions(struct reader *reader, const struct filter *filter,
				     const struct page *page, int64_t step, enum grouping by);

struct reason_count {
	const char *reason;
	int64_t count;
};

struct reason_counts LIST_OF(struct reason_count);

/* In code of every tier, the most frequent first. Times are rounded out to BUCKET_SECONDS. */
struct reason_counts count_reasons(struct reader *reader, const struct filter *filter);
