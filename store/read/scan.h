/* Statements that read one page of a filtered list. Nothing outside store/ includes it. */
#pragma once

#include "store/read/filter.h"
#include "store/read/internal.h"

struct scan {
	struct reader *reader;
	const struct filter *filter;
	int64_t first; /* the keys that are left, inclusive */
	int64_t last;
	size_t limit; /* one more than the page holds, which shows whether another page follows */
	bool descending;
};

/* The keys that follow the page's position. */
struct scan scan_after(struct reader *reader, const struct filter *filter, const struct page *page);
/* The same with the position's own first key, which may have more rows under further keys. */
struct scan scan_from(struct reader *reader, const struct filter *filter, const struct page *page);
/* Leaves out the key, and all that come before it in the scan's order. */
void scan_pass(struct scan *scan, int64_t key);
void scan_restrict(struct scan *scan, int64_t first, int64_t last);
/* For a list whose position has two keys. */
bool was_on_earlier_page(const struct page *page, int64_t first_key, int64_t second_key);

/*
 * The text may use the names below, and each ASC in it is reversed for a descending scan. Further
 * arguments are bound to its other names, in the order in which those first appear.
 */
#define SCAN_NAMES ":service, :build, :processes, :since, :until, :own, :first, :last, :limit"
#define scan_query(scan, text, ...)                                                                \
	scan_start((scan), (text),                                                                 \
		   SQL_VALUES((scan)->filter->service, (scan)->filter->build,                      \
			      (scan)->filter->processes, (scan)->filter->since,                    \
			      (scan)->filter->until, (scan)->filter->own, (scan)->first,           \
			      (scan)->last, (scan)->limit, __VA_ARGS__))
struct sql *scan_start(const struct scan *scan, const char *text,
		       struct sql_values values) NEVER_NULL;

#define NAMED_PROCESSES "(SELECT value FROM json_each(:processes))"

/* Whether the filter, times aside, allows the build `b`, or the id in `module` or `process`. */
#define BUILD_PASSES                                                                               \
	":service IN (0, b.service) AND :build IN (0, b.id)"                                       \
	" AND (:processes IS NULL OR +b.id IN"                                                     \
	" (SELECT build FROM process WHERE id IN " NAMED_PROCESSES "))"
#define MODULE_PASSES                                                                              \
	"(:service = 0 AND :processes IS NULL OR +module IN (SELECT module FROM build_module"      \
	" WHERE build IN (SELECT id FROM build b WHERE " BUILD_PASSES ")))"
#define PROCESS_PASSES                                                                             \
	"(:service = 0 AND :processes IS NULL OR EXISTS"                                           \
	" (SELECT 1 FROM process p WHERE p.id = process"                                           \
	" AND :service IN (0, p.service) AND :build IN (0, p.build)"                               \
	" AND (:processes IS NULL OR +p.id IN " NAMED_PROCESSES ")))"

#define OWN_MODULES "(SELECT id AS module FROM module WHERE " IS_OWN " AND " MODULE_PASSES ")"
/* The builds of a scan by build. */
#define FROM_BUILDS                                                                                \
	" FROM build b WHERE id BETWEEN :first AND :last AND " BUILD_PASSES                        \
	" AND last_seen >= :since AND first_seen < :until ORDER BY id ASC"

/* Of a body or a module. */
#define IS_OWN "flags & 1"
_Static_assert(BODY_OWN == 1 && MODULE_OWN == 1, "IS_OWN is out of step");
