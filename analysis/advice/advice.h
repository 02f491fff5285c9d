/* What can be done about a refused call, in words and as a place to edit. */
#pragma once

#include "analysis/advice/prescription.h"

struct advice {
	const char *text;
	const char *remedy; /* one of remedy_names, or NULL */
	/* Where to make the edit. Zeroes stand for what is unknown, or is not in the code. */
	int64_t method;
	int64_t file;
	struct position position;
	bool is_harmless; /* the text says that there is nothing to do */
};

/* Whether a change to the user's code or build could lift the refusal, and would be worth it. */
bool is_actionable(const struct prescription *prescription);

/* The texts go into the reader's arena. */
struct advice advise(struct locator *locator, struct reader *reader,
		     const struct refused_site *site, const struct prescription *prescription);
/* On the refusal that speaks for a call site in final code. Zeroes if it has none. */
struct advice advise_on_site(struct locator *locator, struct reader *reader, int64_t build,
			     const struct site_key *site);
/* For a remedy that is about no call. */
struct advice advice_of_remedy(enum remedy remedy);
/* The remedies that may fit a reason, or else why there are none. */
void advise_on_reason(const struct reason_entry *entry, struct buffer *out);
