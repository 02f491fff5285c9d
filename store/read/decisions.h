/* The decisions in a build's final code. The discarded ones are not in it. */
#pragma once

#include "store/read/code.h"
#include "store/verdict.h"

struct final_decision {
	int64_t tree;
	int ordinal;	/* in that tree */
	int64_t caller; /* a body; 0 if unknown */
	int il_offset;	/* NO_VALUE if unplaced */
	int64_t callee; /* a body */
	int64_t reason; /* 0 if inlined */
	unsigned flags; /* NODE_* */
};

struct final_decisions LIST_OF(struct final_decision);

/* The part that a body plays in a decision. */
enum role {
	ROLE_ROOT,
	ROLE_CALLER, /* body 0 gives the decisions whose caller is unknown */
	ROLE_CALLEE,
};

#define ALL_DECISIONS (-1)

/* Up to `limit` of them, in the order of their trees and of the JIT's reports. */
struct final_decisions final_decisions(struct reader *reader, int64_t build, enum role role,
				       int64_t body, int64_t limit);
/* All of them, for each body that the method has. */
struct final_decisions method_decisions(struct reader *reader, int64_t build, enum role role,
					int64_t method);
const struct stored_body *tree_root(struct reader *reader, int64_t tree) NEVER_NULL;
/* The root, then the bodies that were inlined into it. */
struct ids tree_bodies(struct reader *reader, int64_t tree);

/* Whether the body has final code of its own, or is inlined in another's. */
bool body_is_optimized(struct reader *reader, int64_t build, const struct stored_body *body);
/* Whether all of the caller's final code is OSR code, which starts after the call. */
bool call_is_before_osr_code(struct reader *reader, int64_t build, const struct stored_body *caller,
			     const struct stored_call *call);

/* The sum of the final decisions on one call site, as the writer keeps it. */
struct site_outcome {
	int64_t body; /* the caller's; 0 if there are no decisions */
	int il_offset;
	struct site_tally tally;
};

struct site_outcome site_outcome(struct reader *reader, int64_t build, const struct site_key *site);
struct site_tally stored_tally(struct reader *reader, int64_t build, const struct site_key *site);
/* The decision that speaks for a site whose tally has this reason. Zeroed if there is none. */
struct final_decision telling_refusal(struct reader *reader, int64_t build,
				      const struct site_key *site, int64_t reason);

/*
 * The reason for which the runtime marked a callee as never to be inlined, or NULL. It comes from
 * code of any tier: of this build if possible, else of the same service on the same runtime.
 * An async method and its thunk are marked apart.
 */
const char *first_refusal(struct reader *reader, int64_t build, int64_t callee_body, bool of_thunk);
