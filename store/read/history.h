/* Every compilation, final or not, with its decisions, in the order stored. */
#pragma once

#include "store/read/code.h"
#include "store/read/filter.h"
#include "store/read/method_set.h"

struct stored_decision {
	int64_t ordinal;
	int64_t parent; /* an ordinal; 0 for the root, and NO_VALUE if unplaced */
	int64_t depth;	/* 0 if unknown */
	int64_t caller; /* a method; 0 if unknown */
	const struct stored_body *caller_body;
	int il_offset;		 /* NO_VALUE if unplaced */
	struct stored_call call; /* zeroes if unknown */
	struct stored_body callee;
	int64_t instantiation;
	int64_t reason; /* 0 if inlined */
	unsigned flags; /* NODE_* */
};

struct stored_decisions LIST_OF(struct stored_decision);

struct stored_tail_call {
	int64_t caller; /* methods; 0 if unknown */
	int64_t callee;
	bool prefixed;
	int64_t kind; /* an enum tail_call_type; NO_VALUE if refused */
	int64_t reason;
};

struct stored_tail_calls LIST_OF(struct stored_tail_call);

/* Sizes and a duration that are unknown are NO_VALUE. */
struct stored_compilation {
	int64_t id;
	int64_t time;
	int64_t pid;
	int64_t service;
	int64_t build;
	enum tier tier;
	int64_t root; /* a method */
	int64_t instantiation;
	int64_t il_size;
	int64_t native_size;
	int64_t duration_us;
	int64_t inlined;
	int64_t refused;
	bool complete;
	bool final;
	struct stored_decisions decisions;
	struct stored_tail_calls tail_calls;
};

struct stored_compilations LIST_OF(struct stored_compilation);

struct history_search {
	const struct method_set *roots; /* NULL for any, as are the other pointers */
	int64_t tiers;			/* a bit for each */
	int64_t final;			/* 0, 1, or NO_VALUE for either */

	/* These are for find_decisions alone. */
	const struct method_set *callers;
	const struct method_set *callees;
	const struct site_key *site;
	int64_t reason;	     /* as find_reason gives it */
	int64_t inlined;     /* 0, 1, or NO_VALUE for either */
	int64_t compilation; /* NO_VALUE for any */
};

/* With all its decisions, last first, and its tail calls. Its id is 0 if there is none. */
struct stored_compilation read_compilation(struct reader *reader, int64_t id);
/* Without decisions and tail calls. */
struct stored_compilations find_compilations(struct reader *reader, const struct filter *filter,
					     const struct page *page,
					     const struct history_search *search);
/* The compilations that hold them, each with those alone. A position is an id and an ordinal. */
struct stored_compilations find_decisions(struct reader *reader, const struct filter *filter,
					  const struct page *page,
					  const struct history_search *search);
/* The greatest id that has been committed, even if retention has removed its row. */
int64_t newest_compilation_id(struct reader *reader);
