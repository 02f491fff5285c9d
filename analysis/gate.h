/* What became of the calls from some methods to others: the facts behind `inlinewatch check`. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "store/read/code.h"
#include "store/read/method_set.h"

enum gate_verdict {
	GATE_INLINED, /* behind a guard or not */
	GATE_REFUSED,
	GATE_MIXED,
	GATE_UNREPORTED, /* an intrinsic, or a dead branch */
	GATE_NOT_OPTIMIZED,
	GATE_UNPLACED,
};

/* Indexed by enum gate_verdict, with NULL after the last. */
extern const char *const gate_verdict_names[];

/* A call; or without a site, a caller that may hold such calls. Zeroes are unknown. */
struct gate_call {
	struct site_key site;
	int64_t caller; /* methods */
	int64_t callee;
	int64_t file;
	int64_t line;
	enum gate_verdict verdict;
	enum verdict_origin origin;
	int64_t inlined; /* NO_VALUE, like `refused`, if the caller's calls are not known */
	int64_t refused;
	enum placement_kind placement;
	int64_t inferred_inlined; /* as in struct site_tally */
	int64_t inferred_refused;
	const char *reason;	/* the real one behind the most telling refusal */
	int64_t root;		/* the method in whose code that refusal is */
	struct no_data no_data; /* for GATE_NOT_OPTIMIZED */
	struct no_data gap;	/* one that could hide another verdict */
};

struct gate_calls LIST_OF(struct gate_call);

struct gate_calls gate_calls(struct reader *reader, int64_t build, const struct method_set *callers,
			     const struct method_set *callees);
/* Why the build may have further methods that a name would match. `found` are those it does. */
struct no_data gate_unknown_callers(struct reader *reader, int64_t build, const char *name,
				    const struct method_set *found);
