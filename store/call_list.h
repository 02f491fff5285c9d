/* The calls of one body, as a row of the table call_list. */
#pragma once

#include "common/list.h"
#include "store/flags.h"
#include "store/packed.h"
#include "store/sql.h"

#define CALL_LIST_COLUMNS "offsets, layout, bits"
#define CALL_OFFSET_LIMIT (1U << 20)
/* Such a call's decisions may name another method than the IL does. */
#define CALL_DISPATCHED (CALL_VIRTUAL | CALL_DELEGATE | CALL_CONSTRAINED)

/* All 0 where there is none. */
struct source_range {
	int64_t file;
	uint32_t line;
	uint32_t column;
	uint32_t end_line;
	uint32_t end_column;
};

struct call_record {
	uint32_t il_offset; /* below CALL_OFFSET_LIMIT */
	int64_t target;
	uint32_t nth;
	uint32_t flags;
	struct source_range source; /* its file is 0 when it is the body's */
};

struct call_records LIST_OF(struct call_record);

/* The columns of the packed table. They are stored, so their order never changes. */
enum call_column {
	CALL_COLUMN_TARGET,
	CALL_COLUMN_EARLIER, /* nth - 1, which is 0 throughout most bodies */
	CALL_COLUMN_FLAGS,   /* the low CALL_FLAG_BITS of them */
	CALL_COLUMN_HIGH_FLAGS,
	CALL_COLUMN_LINE,
	CALL_COLUMN_COLUMN,
	CALL_COLUMN_END_COLUMN,
	CALL_COLUMN_MORE_LINES,
	CALL_COLUMN_FILE,
};

#define CALL_FLAG_BITS 16

/* A zeroed one is empty. */
struct call_list {
	struct buffer offsets; /* a character for each call, so that SQL finds its row with instr */
	struct packed_output table;
};

/* Replaces what `list` held. */
void call_list_pack(struct call_records calls, struct call_list *list);
void call_list_free(struct call_list *list);
/* Empty if the three parts do not fit each other. */
struct call_records call_list_unpack(struct span offsets, struct span layout, struct span bits,
				     struct arena *arena);
/* Steps to the next of the rows, whose first columns are CALL_LIST_COLUMNS. */
bool call_list_next(struct sql_connection *sql, struct sql *rows, struct arena *arena,
		    struct call_records *calls);
/* Empty if the body has no row. */
struct call_records call_list_read(struct sql_connection *sql, int64_t body, struct arena *arena);
/* NULL if no call is there. */
const struct call_record *call_list_find(struct call_records calls, int64_t il_offset);

/*
 * Defines the view call_at (body, il_offset, target, nth, file, line, col). It has a row only for a
 * query that gives `il_offset =`, and not on the right of a LEFT JOIN. The caller frees the text.
 */
char *call_at_view_sql(void) NEVER_NULL;
