/* Chooses the remedy for one refused call, and the method to which it applies. */
#pragma once

#include "analysis/advice/author.h"
#include "analysis/advice/chain.h"
#include "analysis/advice/obstacle.h"
#include "analysis/advice/remedies.h"

/* One refusal in one tree. */
struct refused_site {
	int64_t build;
	int64_t tree;
	const struct stored_body *caller;
	const struct stored_call *call; /* its target is 0 if the decision is unplaced */
	const struct stored_body *callee;
	int64_t reason;
	unsigned node_flags;
	/* Whoever has the tree at hand saves reading it again. */
	const struct stored_tree *nodes;
};

/* Why a remedy that fits the obstacle is not given. */
enum withheld {
	WITHHELD_NOT,
	WITHHELD_THROWING,
	WITHHELD_RECURSIVE,
	WITHHELD_LIBRARY,
	WITHHELD_GENERATED,
};

struct prescription {
	struct refusal refusal;
	enum obstacle obstacle;
	enum remedy remedy;
	enum withheld withheld;
	enum edit_target target;	/* of the remedy, even if that is withheld */
	const struct stored_body *body; /* to edit; NULL if there is none, or it is unknown */
	struct bodies links;		/* all that REMEDY_FORCE_CHAIN is about */
	bool looks_followed;		/* the call is on a side path of a small caller */
};

/* The list goes into the reader's arena. */
struct prescription prescribe(struct locator *locator, struct reader *reader,
			      const struct refused_site *site);
