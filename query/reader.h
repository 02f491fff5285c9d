/* The inside of a reader, for the files that implement query.h, sql.h and catalog.h. */
#pragma once

#include "common/map.h"
#include "query/query.h"

#include <stdatomic.h>

#define METHOD_SET_POINTER "method_set"

struct sql {
	struct request *request;
	sqlite3_stmt *statement; /* NULL if it could not be prepared */
	bool is_cached;
	bool in_use;
	bool ended;
};

struct reader {
	sqlite3 *db;
	struct map statements; /* of struct sql, by text */
	atomic_bool cancelled;

	/* These last for one request. */
	struct request *request;
	struct map method_names; /* of const char *, by id */
	struct map service_names;
};

/* Starts the request's read transaction. Always follow it with reader_end. */
void reader_begin(struct reader *reader, struct request *request);
void reader_end(struct reader *reader);
/* Fails the request with the connection's latest error. */
void reader_fail(struct reader *reader);
