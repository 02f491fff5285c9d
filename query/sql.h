/*
 * Reading the database within a request. Statements are cached by their text. An SQL error or the
 * deadline fails the request and makes sql_next return false, so callers check nothing; before
 * keeping a result beyond the request, ask request_stopped.
 *
 * These functions are defined in SQL, beside SQLite's own:
 *	method_name(method id)   service_name(service id)   tier_name(tier)
 *	callsite_id(caller method, target method, nth)
 */
#pragma once

#include "query/request.h"

struct method_set;

#define AUTO_SQL CLEANUP(sql_releasep)

#define SQL_INTEGERS(...)                                                                          \
	(const int64_t[]){ 0, ##__VA_ARGS__ } + 1,                                                 \
		sizeof((int64_t[]){ 0, ##__VA_ARGS__ }) / sizeof(int64_t) - 1

/* Binds its further arguments, all integers, to ?1, ?2... May be nested and recursive. */
#define sql_select(request, text, ...) sql_prepare((request), (text), SQL_INTEGERS(__VA_ARGS__))
/* The first column of the first row; 0 if there is none, or it is null. */
#define sql_scalar(request, text, ...)                                                             \
	sql_first_integer((request), (text), SQL_INTEGERS(__VA_ARGS__))

struct sql *sql_prepare(struct request *request, const char *text, const int64_t *values,
			size_t count) NEVER_NULL;
int64_t sql_first_integer(struct request *request, const char *text, const int64_t *values,
			  size_t count);
/* Binds a copy to ?number. NULL binds null. */
void sql_bind_text(struct sql *sql, int number, const char *text);
/* For in_set(?number, method), which is true of every method if `set` is NULL. Borrows it. */
void sql_bind_set(struct sql *sql, int number, const struct method_set *set);
void sql_release(struct sql *sql);
DEFINE_CLEANUP(struct sql *, sql_release)

bool sql_next(struct sql *sql);

/* Columns count from 0. Texts and blobs last until the next row; a null text is NULL. */
bool sql_is_null(const struct sql *sql, int column);
int64_t sql_integer(const struct sql *sql, int column);
double sql_number(const struct sql *sql, int column);
const char *sql_text(const struct sql *sql, int column);
struct span sql_blob(const struct sql *sql, int column);
/* A new JSON value; null for a null. */
json_t *sql_value(const struct sql *sql, int column, enum field_type type);
/* A new object: the Nth column gives the Nth field, until either runs out. */
json_t *sql_object(const struct sql *sql, const struct field *fields);
/* A new array with such an object for each remaining row. */
json_t *sql_objects(struct sql *sql, const struct field *fields);
