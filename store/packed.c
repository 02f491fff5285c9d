#include "store/packed.h"

#include "common/utf.h"

#include <sys/param.h>

/* A number of PACKED_BITS_MAX bits lies within this many bytes, at whichever bit it starts. */
#define NUMBER_BYTES_MAX 7

static unsigned width_of(uint64_t number)
{
	return number ? MIN(64 - __builtin_clzll(number), PACKED_BITS_MAX) : 0;
}

/* Returns the number of columns, without the empty ones at the end. */
static size_t measure(const struct packed_row *rows, size_t count, unsigned *widths)
{
	struct packed_row all = { { count > 0 } };
	size_t used = 0;

	for (size_t row = 0; row < count; row++) {
		for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++)
			all.columns[column] |= rows[row].columns[column];
	}
	for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++) {
		widths[column] = width_of(all.columns[column]);
		if (widths[column])
			used = column + 1;
	}
	return used;
}

void packed_write(const struct packed_row *rows, size_t count, struct packed_output *output)
{
	unsigned widths[PACKED_COLUMNS_MAX];
	size_t used = measure(rows, count, widths);
	size_t row_bits = 0;

	buffer_clear(&output->layout);
	buffer_clear(&output->bits);
	for (size_t column = 0; column < used; column++) {
		row_bits += widths[column];
		buffer_add_character(&output->layout, (uint32_t)row_bits + 1);
	}

	size_t size = howmany(count * row_bits, 8);
	char *at = buffer_reserve(&output->bits, size + sizeof(uint64_t));
	uint64_t word = 0;
	unsigned filled = 0;

	for (size_t row = 0; row < count; row++) {
		for (size_t column = 0; column < used; column++) {
			word |= (rows[row].columns[column] & ((UINT64_C(1) << widths[column]) - 1))
				<< filled;
			filled += widths[column];
			memcpy(at, &(uint64_t){ htole64(word) }, sizeof(word));
			at += filled / 8;
			word >>= filled / 8 * 8;
			filled %= 8;
		}
	}
	buffer_advance(&output->bits, size);
}

void packed_output_free(struct packed_output *output)
{
	buffer_free(&output->layout);
	buffer_free(&output->bits);
}

bool packed_open(struct packed *table, struct span layout, struct span bits, uint64_t count)
{
	uint32_t end = 0;

	*table = (struct packed){ .bits = bits };
	for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++) {
		uint32_t character = end + 1;

		if (layout.size > 0)
			utf8_next(&layout, &character);
		if (character <= end || character - 1 - end > PACKED_BITS_MAX)
			return false;
		end = character - 1;
		table->starts[column + 1] = (uint16_t)end;
	}
	if (layout.size > 0 || count > bits.size * 8 || howmany(count * end, 8) != bits.size)
		return false;
	table->count = count;
	return true;
}

char *packed_rows_sql(const char *count)
{
	return xasprintf(
		"json_each('[' || substr(replace(hex(zeroblob(%s)), '00', ',0'), 2) || ']')",
		count);
}

/*
 * SQL cannot turn a byte into a number, but it can find it in a blob of the bytes from 1 up. That
 * is slow, so each byte is read only if the number reaches it.
 */
static void add_bytes_sql(struct buffer *sql)
{
	buffer_add_text(sql, "instr(bytes, substr(part, 1, 1))");
	for (int i = 1; i < NUMBER_BYTES_MAX; i++)
		buffer_printf(sql, " | iif(reach > %d, (instr(bytes, substr(part, %d, 1)) << %d)",
			      8 * i, i + 1, 8 * i);
	for (int i = 1; i < NUMBER_BYTES_MAX; i++)
		buffer_add_text(sql, ", 0)");
}

char *packed_get_sql(const char *layout, const char *bits, const char *row, size_t column)
{
	AUTO_FREE char *start =
		column ? xasprintf("unicode(substr(%s, %zu))", layout, column) : xstrdup("1");
	struct buffer sql = { 0 };

	buffer_add_text(&sql, "ifnull((SELECT (");
	add_bytes_sql(&sql);
	/* SQLite evaluates a query with no FROM once, where it would repeat a view's expression. */
	buffer_printf(
		&sql,
		") >> (bit & 7) & ((1 << width) - 1) FROM (SELECT bit, width,"
		" (bit & 7) + width AS reach,"
		" substr(%s, bit / 8 + 1, %d) AS part, (SELECT bytes FROM byte_values) AS bytes"
		" FROM (SELECT (%s) * (unicode(substr(%s, -1)) - 1) + %s - 1 AS bit,"
		" unicode(substr(%s, %zu)) - %s AS width) WHERE width > 0 LIMIT 1)), 0)",
		bits, NUMBER_BYTES_MAX, row, layout, start, layout, column + 1, start);
	return buffer_take(&sql);
}

char *packed_columns_sql(const char *layout, const char *bits, const char *row,
			 const struct packed_view_column *columns, size_t count)
{
	struct buffer sql = { 0 };

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *number = packed_get_sql(layout, bits, row, columns[i].column);

		buffer_printf(&sql, ",\n%s%s%s", columns[i].before, number, columns[i].after);
	}
	return buffer_take(&sql);
}
