/* Lists of services, builds and methods, each with what is known of it at a glance. */
#pragma once

#include "store/read/builds.h"
#include "store/read/code.h"
#include "store/read/filter.h"
#include "store/read/method_set.h"

/* Times and counts are those of the builds that are kept. */
struct service_summary {
	int64_t id;
	const char *owner;
	struct stored_build latest;
	int64_t first_seen;
	int64_t last_seen;
	int64_t builds;
	int64_t attached_processes;
	int64_t compilations;
	int64_t inlined;
	int64_t refused;
};

struct service_summaries LIST_OF(struct service_summary);

struct service_summaries summarize_services(struct reader *reader, const struct filter *filter,
					    const struct page *page);

struct build_summary {
	struct stored_build build;
	int64_t processes;
	int64_t preceded_by;			/* 0 for a service's first build */
	const struct texts *changed_assemblies; /* since that one; NULL without it */
	struct texts problems;			/* up to 20, each "path: cause" */
	struct texts labels;
	struct texts earlier_labels;
};

struct build_summaries LIST_OF(struct build_summary);

struct build_summaries summarize_builds(struct reader *reader, const struct filter *filter,
					const struct page *page);

struct method_summary {
	struct stored_body body; /* the newest that the filter allows */
	const char *assembly;
	int64_t samples;       /* in the newest such build that was sampled */
	int64_t build_samples; /* 0 if none was */
};

struct method_summaries LIST_OF(struct method_summary);

/* `methods` is NULL for all. */
struct method_summaries summarize_methods(struct reader *reader, const struct filter *filter,
					  const struct page *page,
					  const struct method_set *methods);
