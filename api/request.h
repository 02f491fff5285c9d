/*
 * What a route's run function works with. It asks store/read/ or analysis/ for structs, and hands
 * them to the functions below, which write them as the route's fields say.
 */
#pragma once

#include "api/environment.h"
#include "api/route.h"
#include "common/buffer.h"
#include "common/map.h"
#include "store/read/builds.h"
#include "store/read/filter.h"

struct request {
	const struct route *route;
	const char *id; /* the path's {id} */
	struct reader *reader;
	struct arena *arena; /* the reader's */
	struct filter filter;
	struct page page;
	const struct query_environment *environment; /* never NULL */
	struct buffer *body;			     /* for ROUTE_RAW */

	/* The rest belongs to the functions below. */
	struct map values;
	struct rows *rows;
	json_t *document;
};

/* A checked parameter's text, or its fallback, or NULL. */
const char *request_text(const struct request *request, const char *name);
/* Its number, as enum parameter_type describes; a boolean is 0 or 1. */
int64_t request_number(const struct request *request, const char *name, int64_t if_absent);
/* The path's {id} as a row id. Fails with "no such `thing`" if it is no number. */
int request_row_id(struct request *request, const char *thing, int64_t *id);

/* Fails the request and yields a negative errno. The first failure stands, whatever run returns. */
#define request_fail(request, ...) reader_fail((request)->reader, __VA_ARGS__)

/* Writes a document, or what a list has beside its rows, from the struct of its fields. */
void reply_describe(struct request *request, const void *document);
/* Writes a document in the brief form of fields.h, which is several times as fast. */
void reply_describe_briefly(struct request *request, const void *document);

/* Whether a list can take another row. Ask only if there is one: false sets `next`. */
bool reply_has_room(struct request *request);
/* Adds a row to a list. False if the page is full; then `next` is set, and the row is left out. */
bool reply_add(struct request *request, const void *row);
/* After reply_add: the next page starts after these keys, up to POSITION_KEYS and not negative. */
#define reply_set_position(request, ...)                                                           \
	reply_set_keys((request), (const int64_t[]){ __VA_ARGS__ },                                \
		       sizeof((int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))
void reply_set_keys(struct request *request, const int64_t *keys, size_t count);
/* Both of the above, for a row and its keys. */
#define reply_add_at(request, row, ...)                                                            \
	(reply_add((request), (row)) ? reply_set_position((request), __VA_ARGS__) : (void)0)
/* The list's `next`, or NULL if it has had room for every row so far. */
const char *reply_next(struct request *request);

/*
 * For a list of `count` rows that is known whole: gives the index of each row that limit, after and
 * order ask for. The caller adds that row before it asks again.
 */
bool reply_next_index(struct request *request, size_t count, size_t *index);
/* The same for a LIST_OF rows. */
#define reply_add_list(request, list)                                                              \
	for (size_t list_index; reply_next_index((request), (list).count, &list_index);)           \
	reply_add((request), &(list).items[list_index])
