/*
 * How a build's tallies by call site lie in the table `build_caller`, which has a row for each
 * calling method. The view `build_site` says the same in plain SQL.
 */
#pragma once

#include "common/list.h"
#include "store/packed.h"
#include "store/sql.h"
#include "store/verdict.h"

struct site_row {
	struct site_key key;
	int64_t body; /* the caller's, with which il_offset names the call */
	int il_offset;
	struct site_tally tally;
	bool own;
};

struct site_rows LIST_OF(struct site_row);

/* One caller's sites in one build, ordered by their keys. They are unpacked one by one. */
struct caller_sites {
	int64_t caller;
	int64_t body; /* of the first site */
	struct packed sites;
};

/* What a statement selects for caller_sites_read. */
#define CALLER_SITES_COLUMNS "caller, body, count, layout, sites"

/* The result lasts until the next row. A damaged one halts the connection. */
bool caller_sites_read(struct sql_connection *sql, struct sql *rows, struct caller_sites *sites);
struct site_row caller_site(const struct caller_sites *sites, size_t index);

static inline int64_t caller_site_target(const struct caller_sites *sites, size_t index)
{
	return (int64_t)packed_get(&sites->sites, index, 0);
}

/* Its body is 0 if the build has no decision on the site. */
struct site_row site_row_find(struct sql_connection *sql, int64_t build,
			      const struct site_key *key);
struct site_rows site_rows_load(struct sql_connection *sql, int64_t build, int64_t caller,
				struct arena *arena);
/* Replaces all of the caller's sites. It sorts the list, and leaves out those with no decisions. */
void site_rows_save(struct sql_connection *sql, int64_t build, int64_t caller,
		    struct site_rows sites);
/* In the order of their keys. */
void visit_build_sites(struct sql_connection *sql, int64_t build, bool only_own,
		       void (*visit)(const struct site_row *site, void *context), void *context);
/* For qsort and bsearch, on anything that starts with a struct site_key. */
int compare_site_keys(const void *a, const void *b);

/*
 * The table `rare_site` lists the callers that have, or once had, a site of a rare kind: one with
 * this verdict, which is mixed or guarded, or with a reason above COMMON_REASONS, by its id.
 */
static inline int64_t rare_verdict_kind(enum verdict verdict)
{
	return -(int64_t)verdict;
}

/* Call it for a site whose tally has changed. */
void site_row_index(struct sql_connection *sql, int64_t build, const struct site_row *site,
		    const struct site_tally *before);

/* The statement that creates the view `build_site`, for the caller to free. */
char *build_site_view_sql(void) NEVER_NULL;
