/* Which changes the daemon's accept_file covers, and the regressions that remain. */
#pragma once

#include "analysis/changes/change.h"
#include "analysis/site_rules.h"

/* `text` is that of accept_file, or NULL. */
struct site_rules accepted_rules_of(struct reader *reader, const char *text);
/* Whether the rules expect what every one of the change's sites does now. */
bool change_is_accepted(struct reader *reader, const struct change *change,
			const struct site_rules *rules);

struct regressions {
	/* NO_VALUE without a previous build or a warm latest one, and for a 0 that is not sure. */
	int64_t count;
	const char *callee; /* of the first, as is the cause */
	const char *cause;
};

/* Those since the previous build that the rules do not accept. */
struct regressions latest_regressions(struct reader *reader, int64_t service,
				      const char *accepted_rules);
