/* Threads that run queries in turn, so that a slow daemon never keeps the editor waiting. */
#pragma once

#include "api/query.h"

struct question {
	const char *route; /* its name, which is not freed */
	char *id;
	struct arguments arguments;
	char *db;	     /* a database to ask instead of the server's own source, or NULL */
	uint64_t known_hash; /* a reply with this hash is not parsed again */
	void *context;

	/* The asker fills these. */
	int status; /* as in HTTP, or a negative errno */
	uint64_t hash;
	json_t *reply; /* if the status is 200 and the hash is new */
	struct error error;
};

struct asker;

/* Both texts are borrowed. With a `db`, the `url` is not used. */
int asker_start(const char *db, const char *url, struct asker **asker, struct error *error);
/* Lends it the question. At most ASKER_QUESTIONS_MAX may be out at once. */
void asker_submit(struct asker *asker, struct question *question);
/* Readable when a question has been answered. */
int asker_descriptor(const struct asker *asker);
/* The next one that has been answered, or NULL. */
struct question *asker_collect(struct asker *asker);
/* Only when no question is out. */
void asker_stop(struct asker *asker);

/* A pipe holds this many pointers even if it has only one page. */
#define ASKER_QUESTIONS_MAX 500
