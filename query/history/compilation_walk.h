/*
 * Visits, in the page's order, the compilations that pass the request's filter and its `tier` and
 * `final` parameters. It first reads them in a row, which fills most pages. If that is not enough
 * it narrows the range and finds the trees that can match. It reads on for as long as seeking each
 * of those would take, and then merges their index scans, so that a rare match costs no scan of
 * the history.
 */
#pragma once

#include "common/clock.h"
#include "query/lists.h"
#include "query/sql.h"

/* What the caller is looking for. The methods only guide the walk: the caller checks them. */
struct walk_hints {
	const struct method_set *roots; /* any may be NULL */
	const struct method_set *callers;
	const struct method_set *callees;
	const char *reason;
	const char *tree_condition; /* SQL on `tree t` that must hold, or NULL */
};

struct visited_compilation {
	int64_t id;
	int64_t tree;
};

struct compilation_walk;

#define AUTO_WALK CLEANUP(compilation_walk_freep)

struct compilation_walk *compilation_walk_new(struct request *request, struct id_range ids,
					      const struct walk_hints *hints) NEVER_NULL;
bool compilation_walk_next(struct compilation_walk *walk, struct visited_compilation *visited);
void compilation_walk_free(struct compilation_walk *walk);
DEFINE_CLEANUP(struct compilation_walk *, compilation_walk_free)

/* The greatest id that has been committed, even if retention has removed its row. */
int64_t newest_compilation_id(struct request *request);

/* What both lists have beside their items. */
extern const struct field polling_fields[];

#define WAIT_MAX (60 * SECOND)

/* The parameters that the walk and the server read. */
#define TIER_PARAMETER                                                                             \
	{                                                                                          \
		.name = "tier", .type = PARAMETER_CHOICES, .choices = tier_names,                  \
		.description = "Only compilations of these tiers."                                 \
	}
#define FINAL_PARAMETER                                                                            \
	{                                                                                          \
		.name = "final", .type = PARAMETER_BOOLEAN,                                        \
		.description =                                                                     \
			"Only final code: a process's last optimised compilation of a root."       \
	}
#define WAIT_PARAMETER                                                                             \
	{                                                                                          \
		.name = "wait", .type = PARAMETER_DURATION, .maximum = WAIT_MAX,                   \
		.description =                                                                     \
			"If there is no row, wait up to this many seconds for one; at most 60."    \
	}
