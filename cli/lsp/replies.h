/*
 * The latest reply to each query. Asking never waits: it gives what is known, and has the query run
 * if that is nothing or may be out of date.
 */
#pragma once

#include "cli/lsp/asker.h"
#include "common/map.h"

struct reply {
	json_t *body;	/* the last good one, which outlasts a lost daemon; or NULL */
	char *problem;	/* why the last query failed, or NULL */
	bool is_known;	/* a query has ended */
	bool is_absent; /* it has found no such thing */

	bool is_asked;
	uint64_t hash;
	uint64_t asked_round;
	uint64_t used_round;
};

/* Set `asker` in a zeroed one. */
struct replies {
	struct asker *asker;
	const char *trouble; /* why the daemon or the database gives no answers, or NULL */
	bool has_missed;     /* set whenever a reply is not known yet; for the caller to clear */
	bool is_stalled;     /* that trouble is a query which takes long, and may yet end well */
	size_t unanswered;
	size_t unanswered_by_source; /* those of them that have no `db` */
	int64_t source_heard;	     /* as last_progress, of those alone */
	int64_t last_progress; /* when a query last ended, or the first of those unanswered began */

	struct map by_query;
	struct reply services; /* it changes whenever something is recorded */
	uint64_t round;
	int64_t round_started;
	int64_t next_probe;
};

/* A query. All but `route` may be NULL. */
struct inquiry {
	const char *db; /* a database that never changes, instead of the server's own source */
	const char *route;
	const char *id;
	const char *const *arguments; /* names and values in turn, up to a NULL name */
};

/* An argument whose value is NULL or empty is left out. Valid until replies_advance. */
const struct reply *replies_get(struct replies *replies, struct inquiry inquiry) NEVER_NULL;
/* Takes in answers, and looks for news when that is due. True if callers should ask again. */
bool replies_advance(struct replies *replies, int64_t now);
/* When replies_advance has something to do even if no answer comes. */
int64_t replies_next_duty(const struct replies *replies);
/* Only when nothing is unanswered. */
void replies_free(struct replies *replies);
