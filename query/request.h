/*
 * What a route's run function works with. A list in brief:
 *
 *	AUTO_SQL struct sql *rows = sql_select(request, "SELECT ... WHERE id > ?1", after);
 *
 *	while (sql_next(rows) && reply_has_room(request)) {
 *		reply_add_columns(request, rows);
 *		reply_set_position(request, sql_integer(rows, 0));
 *	}
 *	return 0;
 *
 * A ranked list builds a JSON array and hands it to reply_add_page.
 */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"
#include "common/error.h"
#include "query/environment.h"
#include "query/route.h"

#include <sqlite3.h>

struct sql;

/* Each has an HTTP status and a code in the error reply. */
enum failure {
	FAILURE_NONE,
	FAILURE_BAD_PARAMETER, /* 400 bad_parameter; the message names it */
	FAILURE_AMBIGUOUS,     /* 400 ambiguous */
	FAILURE_NOT_FOUND,     /* 404 not_found */
	FAILURE_TIMEOUT,       /* 503 timeout */
	FAILURE_UNAVAILABLE,   /* 503 unavailable */
	FAILURE_INTERNAL,      /* 500 internal */
};

struct filter {
	int64_t service; /* row ids, or 0 for any; a build sets its service too */
	int64_t build;
	int64_t pid;   /* 0 for any */
	int64_t since; /* since <= time < until; 0 and INT64_MAX when absent */
	int64_t until;
	bool own; /* scope=own */
};

#define POSITION_KEYS 4

struct page {
	size_t limit;
	bool descending;
	bool continued;		      /* `after` was given */
	int64_t after[POSITION_KEYS]; /* what reply_set_position had; the rest are 0 */
};

struct request {
	const struct route *route;
	const char *id; /* the path's {id} */
	sqlite3 *db;
	struct filter filter;
	struct page page;
	const struct query_environment *environment; /* never NULL */
	struct arena arena;			     /* lives as long as the request */
	struct buffer *body;			     /* for ROUTE_RAW */

	/* The rest belongs to the functions below. */
	struct reader *reader;
	struct map *values;
	struct rows *rows;
	json_t *document;
	enum failure failure;
	struct error error;
	json_t *candidates;
	int64_t deadline;
};

/* A checked parameter's text, or its fallback, or NULL. */
const char *request_text(const struct request *request, const char *name);
/* Its number, as enum parameter_type describes; a boolean is 0 or 1. */
int64_t request_number(const struct request *request, const char *name, int64_t if_absent);
/* The path's {id} as a row id. Fails with "no such `thing`" if it is no number. */
int request_row_id(struct request *request, const char *thing, int64_t *id);

/* Fails the request and yields a negative errno. The first failure stands, whatever run returns. */
#define request_fail(request, failure, ...)                                                        \
	({                                                                                         \
		request_set_failure((request), (failure), __VA_ARGS__);                            \
		-EINVAL;                                                                           \
	})
void request_set_failure(struct request *request, enum failure failure, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Adds to the error's "candidates": what an ambiguous name could mean, or the nearest names. */
void request_add_candidate(struct request *request, const char *name);
/* Fails the request with what a naming_find function gave for that parameter. Returns `code`. */
int request_fail_naming(struct request *request, const char *parameter, int code,
			const struct error *error);
/* True once the request has failed or run out of time. For long loops outside SQL. */
bool request_stopped(struct request *request);

/* Ask when there is another row to add: false means that the page is full, and `next` is set. */
bool reply_has_room(struct request *request);
/* Adds a row whose members are the route's fields, and takes the reference. */
void reply_add_row(struct request *request, json_t *row);
/* The same, faster, from the first columns of the current row, in the order of the fields. */
void reply_add_columns(struct request *request, const struct sql *row);
/* Says where the next page starts, as up to POSITION_KEYS integers that are not negative. */
#define reply_set_position(request, ...)                                                           \
	reply_set_keys((request), (const int64_t[]){ __VA_ARGS__ },                                \
		       sizeof((int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))
void reply_set_keys(struct request *request, const int64_t *keys, size_t count);
/* Adds the page of a whole list that limit, after and order ask for. Borrows the array. */
void reply_add_page(struct request *request, const json_t *rows);
/* Sets a member of a document, or one of a list's extra_fields. Takes the reference. */
void reply_set(struct request *request, const char *name, json_t *value);
/* Sets every member of `object`, and takes the reference. */
void reply_set_all(struct request *request, json_t *object);

/* JSON values. Text that is not UTF-8 is repaired, and NULL gives null. */
json_t *value_text(const char *text);
json_t *value_id(int64_t id);
json_t *value_time(int64_t microseconds);
/* A call site's id, CALLER_TARGET_NTH. With hyphens, spreadsheets would take ids for dates. */
json_t *value_callsite(int64_t caller, int64_t target, int64_t nth);
