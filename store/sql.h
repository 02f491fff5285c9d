/*
 * SQL statements, for the writer and for readers. They are cached by their text, and may be nested.
 * The first error halts the connection: from then on statements do nothing and give no rows, so a
 * caller checks once, at the end.
 *
 *	AUTO_SQL struct sql *rows = sql_query(connection, "SELECT id, name FROM type");
 *
 *	while (sql_read(rows, &id, &name))
 *		...
 */
#pragma once

#include "common/arena.h"
#include "common/map.h"

#include <sqlite3.h>

struct sql_connection {
	sqlite3 *db;
	bool halted;
	void (*on_error)(void *owner); /* told while SQLite still has the message */
	void *owner;
	struct arena arena; /* holds the texts that sql_read gives */
	struct map statements;
};

void sql_forget_statements(struct sql_connection *connection);
void sql_close(struct sql_connection *connection);

/* Halts the connection as SQLite's own finding of corruption would, for a row that is unsound. */
void sql_report_damage(struct sql_connection *connection);

/* A parameter. Integers, texts and spans become one by themselves, and stay borrowed. */
struct sql_value {
	int type; /* SQLITE_INTEGER and so on */
	int64_t number;
	const void *bytes; /* a blob has `number` of them; a null may carry a pointer */
};

struct sql_values {
	const struct sql_value *items;
	size_t count;
};

static inline struct sql_value sql_int_if(bool known, int64_t number)
{
	return (struct sql_value){ .type = known ? SQLITE_INTEGER : SQLITE_NULL, .number = number };
}

/* 0 is null. */
static inline struct sql_value sql_id(int64_t id)
{
	return sql_int_if(id != 0, id);
}

/* For a function that we define in SQL, which gets it back from sql_pointer_of. */
static inline struct sql_value sql_pointer(const void *pointer)
{
	return (struct sql_value){ .type = SQLITE_NULL, .bytes = pointer };
}

const void *sql_pointer_of(sqlite3_value *argument);

/* In these, the arguments that follow the text are bound to ?1, ?2 and so on. */
#define sql_query(connection, text, ...) sql_start(connection, text, SQL_VALUES(__VA_ARGS__))
/* The first column of the first row; 0 if there is none, or it is null. */
#define sql_select_number(connection, text, ...)                                                   \
	sql_first_number(connection, text, SQL_VALUES(__VA_ARGS__))
/* Returns the number of rows changed. */
int64_t sql_run(struct sql_connection *connection, const char *text, struct sql_values values);

/* For any number of statements, which are not cached. Each gets the same values. */
void sql_run_script(struct sql_connection *connection, const char *script,
		    struct sql_values values);

struct sql;

void sql_release(struct sql *sql);
DEFINE_CLEANUP(struct sql *, sql_release)
#define AUTO_SQL CLEANUP(sql_releasep)

/*
 * Steps to the next row, and stores its first columns where the arguments point. A null gives 0,
 * NULL or NAN. Texts are copied into the connection's arena.
 */
#define sql_read(sql, ...) sql_read_row(sql, true, SQL_TARGETS(__VA_ARGS__))
/* The same, but texts last only until the next row, as spans always do. */
#define sql_peek(sql, ...) sql_read_row(sql, false, SQL_TARGETS(__VA_ARGS__))

/* Or step, and take columns one by one. They count from 0. */
bool sql_next(struct sql *sql);
int64_t sql_integer(const struct sql *sql, int column);
const char *sql_text(const struct sql *sql, int column);

/* The rest serves the macros above. */

enum sql_target_type {
	SQL_TO_END,
	SQL_TO_INT64,
	SQL_TO_INT32,
	SQL_TO_BOOL,
	SQL_TO_DOUBLE,
	SQL_TO_TEXT,
	SQL_TO_SPAN,
};

struct sql_target {
	enum sql_target_type type;
	void *address;
};

struct sql *sql_start(struct sql_connection *connection, const char *text,
		      struct sql_values values) NEVER_NULL;
int64_t sql_first_number(struct sql_connection *connection, const char *text,
			 struct sql_values values);
bool sql_read_row(struct sql *sql, bool copy_texts, const struct sql_target *targets);

static inline struct sql_value sql_from_integer(int64_t number)
{
	return sql_int_if(true, number);
}

static inline struct sql_value sql_from_text(const char *text)
{
	return (struct sql_value){ .type = text ? SQLITE_TEXT : SQLITE_NULL, .bytes = text };
}

static inline struct sql_value sql_from_span(struct span bytes)
{
	return (struct sql_value){ SQLITE_BLOB, (int64_t)bytes.size,
				   bytes.size ? (const void *)bytes.data : "" };
}

static inline struct sql_value sql_from_value(struct sql_value value)
{
	return value;
}

/* clang-format off */
#define SQL_VALUE(x) _Generic((x), \
	char *: sql_from_text, const char *: sql_from_text, struct span: sql_from_span, \
	struct sql_value: sql_from_value, default: sql_from_integer)(x)
#define SQL_TARGET(x) { _Generic(*(x), \
	int64_t: SQL_TO_INT64, uint64_t: SQL_TO_INT64, int: SQL_TO_INT32, unsigned: SQL_TO_INT32, \
	bool: SQL_TO_BOOL, double: SQL_TO_DOUBLE, const char *: SQL_TO_TEXT, \
	struct span: SQL_TO_SPAN), (x) }
#define SQL_ONE(x) 1

#define SQL_VALUES(...) ((struct sql_values){ \
	(const struct sql_value[]){ SQL_EACH(SQL_VALUE, __VA_ARGS__) { 0 } }, \
	sizeof((char[]){ SQL_EACH(SQL_ONE, __VA_ARGS__) 0 }) - 1 })
#define SQL_TARGETS(...) (const struct sql_target[]){ SQL_EACH(SQL_TARGET, __VA_ARGS__) { 0 } }

/* "apply(argument)," for each of up to 40 arguments. Each rescan takes one more step. */
#define SQL_EACH(apply, ...) __VA_OPT__(SQL_RESCAN_40(SQL_STEP(apply, __VA_ARGS__)))
#define SQL_STEP(apply, first, ...) apply(first), __VA_OPT__(SQL_STEP_LATER SQL_NOW (apply, __VA_ARGS__))
#define SQL_STEP_LATER() SQL_STEP
#define SQL_NOW ()
#define SQL_RESCAN_40(...) SQL_RESCAN_13(SQL_RESCAN_13(SQL_RESCAN_13(__VA_ARGS__)))
#define SQL_RESCAN_13(...) SQL_RESCAN_4(SQL_RESCAN_4(SQL_RESCAN_4(__VA_ARGS__)))
#define SQL_RESCAN_4(...) SQL_RESCAN(SQL_RESCAN(SQL_RESCAN(__VA_ARGS__)))
#define SQL_RESCAN(...) __VA_ARGS__
/* clang-format on */
