/* Runs `inlinewatch analyze` as a child, one at a time, and keeps what it found in a database. */
#pragma once

#include "common/error.h"

#include <poll.h>

enum analyzer_state {
	ANALYZER_IDLE,
	ANALYZER_WORKS,
	ANALYZER_SUCCEEDED, /* each of these three is reported once */
	ANALYZER_FAILED,
	ANALYZER_CANCELLED,
};

struct analyzer_news {
	enum analyzer_state state;
	const char *line; /* what it does now, or its outcome. NULL if there is nothing new. */
	int percent;	  /* or -1 */
};

#define ANALYZER_DESCRIPTORS 2

struct analyzer;

struct analyzer *analyzer_new(void) NEVER_NULL;
/* `only` is a name for --only, or NULL. It must be idle. */
int analyzer_start(struct analyzer *analyzer, const char *folder, const char *only,
		   struct error *error);
/* Ends it with all that it has started. What earlier runs found stays. */
void analyzer_cancel(struct analyzer *analyzer);
/* What to wait for before the next call to analyzer_advance. */
void analyzer_descriptors(const struct analyzer *analyzer, struct pollfd *descriptors);
/* Never waits. The line is valid until the next call. */
struct analyzer_news analyzer_advance(struct analyzer *analyzer);
/* The database of the runs that have succeeded, which gets a new path with each; or NULL. */
const char *analyzer_database(const struct analyzer *analyzer);
void analyzer_free(struct analyzer *analyzer);
