/* Runs routes on a database. The HTTP server and the command line both come through here. */
#pragma once

#include "api/request.h"

/* Parameters as they were given. A zeroed list is empty. */
struct arguments {
	struct argument {
		char *name;
		char *value;
	} * items;
	size_t count;
	size_t capacity;
};

#define AUTO_ARGUMENTS CLEANUP(arguments_free)

/* Both copy. arguments_set replaces what the name had, and with a NULL value removes it. */
void arguments_add(struct arguments *arguments, const char *name, const char *value);
void arguments_set(struct arguments *arguments, const char *name, const char *value);
/* `arguments` may be NULL in these two. */
const char *arguments_get(const struct arguments *arguments, const char *name);
struct arguments arguments_copy(const struct arguments *arguments);
void arguments_free(struct arguments *arguments);

enum format {
	FORMAT_JSON,
	FORMAT_NDJSON,
	FORMAT_CSV,
	FORMAT_TEXT,
};

extern const char *const format_names[];

struct query {
	const struct route *route;
	const char *id;
	const struct arguments *arguments;
	const struct query_environment *environment; /* may be NULL */
	bool continues_stream; /* a later part of limit=all: CSV has no header */
};

struct answer {
	unsigned status; /* as in HTTP; if not 200, the body is an error in JSON */
	const char *content_type;
	struct buffer body;
	size_t row_count;
	char *next;	 /* a list's next page, or NULL */
	char *cursor;	 /* where to poll from, if the list says */
	bool is_partial; /* limit=all has more: ask again after `next`, with continues_stream */
	int64_t wait;	 /* microseconds that the client would wait for a first row */
};

#define AUTO_ANSWER CLEANUP(answer_free)

/* Fills `answer`, which is zeroed or holds an earlier one. */
void query_run(struct reader *reader, const struct query *query, struct answer *answer);
/* Makes it an error. Borrows `candidates`, which may be NULL. */
void answer_fail(struct answer *answer, unsigned status, const char *code, const char *message,
		 json_t *candidates);
void answer_free(struct answer *answer);

/* Appends a route's JSON reply in any format. */
void query_render(const struct route *route, const json_t *reply, enum format format, bool color,
		  struct buffer *output);
