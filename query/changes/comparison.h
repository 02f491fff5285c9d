/* What changed in the final code between two builds, one change to an edit. */
#pragma once

#include "query/changes/analysis_cache.h"
#include "query/changes/build_pair.h"
#include "query/changes/flip.h"

/* Below this share of the old build's sites, the new build is not warm. */
#define WARM_SHARE 0.8
/* Below this share of the new build's sites, the old one is no baseline for it. */
#define BASELINE_SHARE (WARM_SHARE / 2)

/* One call site under one root. Arrays of two are indexed by enum side. */
struct evidence {
	struct evidence *next;
	struct site_key site; /* in the new build */
	int64_t root;	      /* method */
	int64_t callee;	      /* method */
	int64_t caller_body;
	int il_offset;
	enum process_mode mode;
	int64_t inlined[2]; /* processes' compilations */
	int64_t refused[2];
	const char *reasons[2];
	int nested_inlines; /* lost or won together with this one */
};

/* One of a change's distinct call sites. */
struct changed_site {
	struct changed_site *next;
	struct site_key key;
	const char *caller;
	const char *callee;
	bool now_inlined;
};

struct change {
	enum change_kind kind;
	enum change_cause cause;
	/* The method that was edited: the callee, or for CAUSE_ROOT the root. */
	int64_t subject;
	size_t callee_count; /* only CAUSE_ROOT has several, and the rest describes the first */
	int64_t callee;	     /* method */
	const char *callee_name;
	struct source_position position;
	const char *reasons[2]; /* resolved */
	int64_t il_sizes[2];	/* 0 if unknown */
	int64_t processes[2];	/* the most behind one piece of evidence */
	size_t site_count;
	size_t root_count;
	int64_t nested_inlines;
	struct changed_site *sites;
	struct evidence *evidence;
};

struct comparison {
	struct analysis base;
	struct change *changes;
	size_t count;
	/* Each build's optimised call sites in own code, less those that the other's IL lacks. */
	int64_t sites[2];
	int64_t compared;  /* how many of them both builds optimised, in like modes */
	unsigned modes[2]; /* bit N for enum process_mode N */
};

/* NULL if the request failed. Unless `fresh`, it may be a few seconds old. */
const struct comparison *comparison_get(struct request *request, int64_t before, int64_t after,
					bool own, bool fresh);

static inline void comparison_release(const struct comparison *comparison)
{
	analysis_release(&comparison->base);
}
DEFINE_CLEANUP(const struct comparison *, comparison_release)
#define AUTO_COMPARISON CLEANUP(comparison_releasep)

/* The share of one build's sites that could be compared; 0 if it has none. */
static inline double comparison_share(const struct comparison *comparison, enum side side)
{
	int64_t sites = comparison->sites[side];

	return sites ? (double)comparison->compared / (double)sites : 0;
}
