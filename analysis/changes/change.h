/* Gathers flipped calls into changes, one to an edit, for one host and for a fleet alike. */
#pragma once

#include "analysis/changes/flip.h"
#include "common/map.h"
#include "store/read/code.h"
#include "store/verdict.h"

/* The old build and the new one. Arrays of two are indexed by this. */
enum side {
	BEFORE,
	AFTER,
};

static inline enum side other_side(enum side side)
{
	return side == BEFORE ? AFTER : BEFORE;
}

/* One call site under one root. Methods and files are ids. */
struct evidence {
	struct site_key site; /* in the new build, as are the offset and the position */
	int64_t root;
	int64_t callee;
	int64_t caller_body; /* 0 in a fleet */
	int il_offset;
	int64_t file;
	struct position position; /* the statement's */
	struct extent own;	  /* the call's own characters, if the reader has located them */
	enum process_mode mode;
	int nested_inlines; /* lost or won together with this one */
	struct {
		int64_t inlined; /* processes' compilations; in a fleet, hosts */
		int64_t refused;
		const char *reason;   /* resolved */
		int64_t guess;	      /* the target that the JIT guessed, if that is what changed */
		enum verdict verdict; /* set by change_groups_add, as is the rest */
	} sides[2];
	enum placement_kind placement; /* inferred if either verdict is */
	bool is_first_at_site;
	const struct evidence *earlier;
};

struct change {
	enum change_kind kind;
	enum change_cause cause;
	/* Only CAUSE_ROOT has several callees, and then these describe the first. */
	const char *callee_name;
	int64_t callee_file;
	int64_t callee_line;
	int64_t il_sizes[2]; /* 0 or less if unknown */

	/* These are set by change_groups_add. */
	size_t index;
	int64_t subject; /* the method that was edited: the callee, or for CAUSE_ROOT the root */
	int64_t callees;
	int64_t sites;
	int64_t roots;
	int64_t nested_inlines;
	enum placement_kind placement; /* exact if any of the evidence is */
	/* The kind by the evidence. Where none of that is exact, `kind` is drift instead. */
	enum change_kind apparent_kind;
	struct {
		int64_t processes; /* the most behind one piece of evidence */
		const char *reason;
		enum verdict verdict;
	} sides[2];
	const struct evidence *first;
	const struct evidence *last;

	double cost; /* for compare_changes */
};

struct changes LIST_OF(struct change);

/* Starts zeroed but for the arena, which gets the changes and their texts. */
struct change_groups {
	struct arena *arena;
	struct changes changes;
	struct map indexes; /* by kind, cause and subject */
	struct map members; /* which sites, roots and callees each change has */
};

/* Adds the evidence to its change, which starts as `like` if it is new. It lasts until the next. */
struct change *change_groups_add(struct change_groups *groups, const struct change *like,
				 const struct evidence *evidence);
/* The changes stay. */
void change_groups_free(struct change_groups *groups);

/* What it would be if its placement were sure; NO_VALUE unless that alone makes it drift. */
int change_suspected_kind(const struct change *change);

/* For qsort: by kind, then the costliest first. Takes structs that begin with a change, too. */
int compare_changes(const void *left, const void *right);

/* The share of the old build's sites that the new one must have optimised, unless users say. */
#define WARM_SHARE 0.8

/* How much of two builds could be compared. */
struct overlap {
	int64_t sites[2]; /* optimised call sites in own code that the other's IL has too */
	int64_t compared; /* how many of them both builds optimised, in like modes */
};

/* The share of one build's sites that could be compared; 0 if it has none. */
double overlap_share(const struct overlap *overlap, enum side side);
bool overlap_is_warm(const struct overlap *overlap, double min_share);
/* An old build that barely ran can show a regression, but not that there is none. */
bool overlap_has_baseline(const struct overlap *overlap, double min_share);
