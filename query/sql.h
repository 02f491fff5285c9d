/* What the routes that still hold SQL need of the reader. */
#pragma once

#include "api/query.h"
#include "store/read/internal.h"
#include "store/read/method_set.h"

#include <inttypes.h>

#define CALLSITE_ID_FORMAT "%" PRId64 "_%" PRId64 "_%" PRId64
#define sql_select(request, ...) reader_query((request)->reader, __VA_ARGS__)
#define sql_scalar(request, ...) reader_select((request)->reader, __VA_ARGS__)
#define request_stopped(request) reader_stopped((request)->reader)
#define request_add_candidate(request, name) reader_offer((request)->reader, name)
#define request_set_failure(request, ...) reader_set_failure((request)->reader, __VA_ARGS__)
#define catalog_method_name(request, id) method_name((request)->reader, id)
#define catalog_service_name(request, id) service_name((request)->reader, id)
#define catalog_find_service(request, ...) find_service((request)->reader, __VA_ARGS__)
#define catalog_find_build(request, ...) find_build((request)->reader, __VA_ARGS__)
#define catalog_build_service(request, id) (stored_build((request)->reader, id)->service)
#define catalog_database_size(request)                                                             \
	(sql_scalar(request, "PRAGMA page_count") * sql_scalar(request, "PRAGMA page_size"))

void sql_bind_text(struct sql *sql, int number, const char *text);
void sql_bind_set(struct sql *sql, int number, const struct method_set *set);
bool sql_is_null(const struct sql *sql, int column);
double sql_number(const struct sql *sql, int column);
struct span sql_blob(const struct sql *sql, int column);
json_t *sql_value(const struct sql *sql, int column, enum field_type type);
json_t *sql_object(const struct sql *sql, const struct field *fields);
json_t *sql_objects(struct sql *sql, const struct field *fields);
void reply_add_row(struct request *request, json_t *row);
void reply_add_columns(struct request *request, const struct sql *row);
void reply_add_page(struct request *request, const json_t *rows);
void reply_set(struct request *request, const char *name, json_t *value);
void reply_set_all(struct request *request, json_t *object);
json_t *value_id(int64_t id);
json_t *value_time(int64_t microseconds);
json_t *value_callsite(int64_t caller, int64_t target, int64_t nth);
int query_call(struct reader *reader, const struct query_environment *environment,
	       int (*function)(struct request *request, void *context), void *context,
	       struct error *error);
