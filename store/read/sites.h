/* The call sites in each build's final code. */
#pragma once

#include "store/read/decisions.h"
#include "store/read/filter.h"
#include "store/read/method_set.h"

struct build_site;

struct site_search {
	const struct method_set *callers; /* NULL for any, as are the callees */
	const struct method_set *callees;
	int64_t nth;	  /* 0 for any */
	int64_t verdicts; /* a bit for each enum verdict */
	int64_t reason;	  /* as find_reason gives it */
	/* A further test, or NULL. The site's call has only its key and offset yet. */
	bool (*keeps)(const struct build_site *site, void *context);
	void *context;
};

struct build_site {
	int64_t build;
	int64_t body; /* the caller's */
	struct stored_call call;
	struct site_tally tally;
	bool own;
};

struct build_sites LIST_OF(struct build_site);

/* A position is a build and a site's key. */
struct build_sites find_sites(struct reader *reader, const struct filter *filter,
			      const struct page *page, const struct site_search *search);
/* The names of the methods that are inlined there behind a type check. */
struct texts guarded_targets(struct reader *reader, const struct build_site *site);
/* Whether any stored version of the caller has the call. */
bool site_exists(struct reader *reader, const struct site_key *site);
