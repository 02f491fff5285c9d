/*
 * A small table of unsigned numbers in one blob, which both C and plain SQL can read at any cell.
 *
 * Each column is as wide, in bits, as its largest number needs; the first has at least one bit. The
 * rows follow each other with no padding, least significant bit first. The layout is a text whose
 * Nth character is one more than the bit at which the Nth column ends. It leaves out the empty
 * columns at the end, so its last character gives the width of a row.
 */
#pragma once

#include "common/buffer.h"

#include <endian.h>

#define PACKED_COLUMNS_MAX 12
/* Row ids count up from 1, so they stay far below this. */
#define PACKED_BITS_MAX 48

struct packed_row {
	uint64_t columns[PACKED_COLUMNS_MAX];
};

/* A zeroed one is empty. */
struct packed_output {
	struct buffer layout;
	struct buffer bits;
};

/* Replaces what `output` held. */
void packed_write(const struct packed_row *rows, size_t count, struct packed_output *output);
void packed_output_free(struct packed_output *output);
#define AUTO_PACKED_OUTPUT CLEANUP(packed_output_free)

/* A zeroed one has no rows. */
struct packed {
	struct span bits;
	size_t count;
	uint16_t starts[PACKED_COLUMNS_MAX + 1]; /* the last is the width of a row */
};

/* Borrows `bits`. False, with no rows, unless the three parts fit each other. */
bool packed_open(struct packed *table, struct span layout, struct span bits, uint64_t count);

/* `row` is below the table's count. */
static inline uint64_t packed_get(const struct packed *table, size_t row, size_t column)
{
	size_t bit = row * table->starts[PACKED_COLUMNS_MAX] + table->starts[column];
	unsigned width = table->starts[column + 1] - table->starts[column];
	size_t left = table->bits.size - bit / 8;
	uint64_t word = 0;

	if (left >= sizeof(word))
		memcpy(&word, table->bits.data + bit / 8, sizeof(word));
	else
		memcpy(&word, table->bits.data + bit / 8, left);
	return le64toh(word) >> bit % 8 & ((UINT64_C(1) << width) - 1);
}

/* Plain SQL for views. The arguments are SQL too, and the caller frees the result. */

/* A table whose column `key` counts from 0 to `count` - 1. */
char *packed_rows_sql(const char *count) NEVER_NULL;
/* The same as packed_get. It needs the table `byte_values`. */
char *packed_get_sql(const char *layout, const char *bits, const char *row,
		     size_t column) NEVER_NULL;

struct packed_view_column {
	size_t column;
	const char *before; /* the SQL on either side of its number */
	const char *after;
};

/* Columns for a view, each after a comma. */
char *packed_columns_sql(const char *layout, const char *bits, const char *row,
			 const struct packed_view_column *columns, size_t count) NEVER_NULL;
