/* Who may ask. The rules are those of inlinewatch-api(7), under ACCESS. */
#pragma once

#include "web/server.h"

/* What is known of a request's sender. A header that is absent is NULL. */
struct visitor {
	const char *authorization;
	const char *host;
	const char *origin;
	bool is_loopback;
	/* Called only if it decides the matter. Returns 0 if the peer's user may ask. */
	int (*check_user)(void *context, struct error *refusal);
	void *context;
};

/* If false, `refusal` says why, and how to get in. */
bool access_allows(const struct web_settings *settings, const struct visitor *visitor,
		   bool open_to_loopback, struct error *refusal);
/* Whether a page from `origin`, which may be NULL, may read replies. */
bool access_shares_with(const struct web_settings *settings, const char *origin);
