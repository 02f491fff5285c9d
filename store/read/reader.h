/*
 * A read-only connection, for one thread at a time. Between reader_begin and reader_end it sees one
 * state of the database, and all that the functions of this folder return stays valid.
 *
 * The first failure stands, and later reads find nothing, so callers need not check each one.
 * Before keeping a result beyond reader_end, ask reader_stopped.
 */
#pragma once

#include "common/error.h"
#include "common/list.h"

struct reader;
struct sql_connection;

/* A NULL path is the temporary database of store_open. */
int reader_open(const char *path, struct reader **reader, struct error *error);
/* From any thread: the present read and all later ones fail soon. */
void reader_cancel(struct reader *reader);
void reader_close(struct reader *reader);
DEFINE_CLEANUP(struct reader *, reader_close)

/*
 * Reads within the writer's open transaction, which a failure spoils. It needs no reader_begin, and
 * lacks the SQL functions of the searches.
 */
struct reader *reader_borrow(struct sql_connection *lender) NEVER_NULL;
void reader_give_back(struct reader *reader);

/* `time_limit` is in microseconds, or 0 for none. */
void reader_begin(struct reader *reader, int64_t time_limit);
/* Fails if the read did. `error` may be NULL. */
int reader_end(struct reader *reader, struct error *error);
/* For whatever else should last until reader_end. */
struct arena *reader_arena(struct reader *reader) NEVER_NULL;

enum failure {
	FAILURE_NONE,
	FAILURE_BAD_PARAMETER, /* the message names it */
	FAILURE_AMBIGUOUS,
	FAILURE_NOT_FOUND,
	FAILURE_TIMEOUT,
	FAILURE_UNAVAILABLE,
	FAILURE_INTERNAL,
};

struct read_failure {
	enum failure kind;
	struct error error;
	struct texts candidates; /* what an ambiguous name could mean, or the nearest names */
};

/* Fails the read, and yields a negative errno. */
#define reader_fail(reader, failure, ...)                                                          \
	(reader_set_failure((reader), (failure), __VA_ARGS__), -EINVAL)
void reader_set_failure(struct reader *reader, enum failure failure, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Adds a copy of the name to the candidates, which hold at most 50. */
void reader_offer(struct reader *reader, const char *name);
const struct read_failure *reader_failure(const struct reader *reader) NEVER_NULL;
/* True once the read has failed or run out of time. For long loops outside SQL. */
bool reader_stopped(struct reader *reader);
