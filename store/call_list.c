#include "store/call_list.h"

#include "common/utf.h"

/* An offset's character is one above it, to avoid NUL, and passes over the surrogates. */
#define FIRST_SURROGATE 0xd800
#define SURROGATES 0x800

static uint32_t character_of(uint32_t offset)
{
	return offset + 1 + (offset + 1 >= FIRST_SURROGATE ? SURROGATES : 0);
}

static uint32_t offset_of(uint32_t character)
{
	return character - 1 - (character >= FIRST_SURROGATE ? SURROGATES : 0);
}

static struct packed_row row_of(const struct call_record *call)
{
	return (struct packed_row){ {
		[CALL_COLUMN_TARGET] = (uint64_t)call->target,
		[CALL_COLUMN_EARLIER] = call->nth - 1,
		[CALL_COLUMN_FLAGS] = call->flags % (1U << CALL_FLAG_BITS),
		[CALL_COLUMN_HIGH_FLAGS] = call->flags >> CALL_FLAG_BITS,
		[CALL_COLUMN_LINE] = call->source.line,
		[CALL_COLUMN_COLUMN] = call->source.column,
		[CALL_COLUMN_END_COLUMN] = call->source.end_column,
		[CALL_COLUMN_MORE_LINES] = call->source.end_line - call->source.line,
		[CALL_COLUMN_FILE] = (uint64_t)call->source.file,
	} };
}

static struct source_range range_in(const struct packed *table, size_t row)
{
	uint32_t line = (uint32_t)packed_get(table, row, CALL_COLUMN_LINE);

	if (line == 0)
		return (struct source_range){ 0 };
	return (struct source_range){
		.file = (int64_t)packed_get(table, row, CALL_COLUMN_FILE),
		.line = line,
		.column = (uint32_t)packed_get(table, row, CALL_COLUMN_COLUMN),
		.end_line = line + (uint32_t)packed_get(table, row, CALL_COLUMN_MORE_LINES),
		.end_column = (uint32_t)packed_get(table, row, CALL_COLUMN_END_COLUMN),
	};
}

static struct call_record call_in(const struct packed *table, size_t row, uint32_t offset)
{
	uint64_t high_flags = packed_get(table, row, CALL_COLUMN_HIGH_FLAGS) << CALL_FLAG_BITS;

	return (struct call_record){
		.il_offset = offset,
		.target = (int64_t)packed_get(table, row, CALL_COLUMN_TARGET),
		.nth = (uint32_t)packed_get(table, row, CALL_COLUMN_EARLIER) + 1,
		.flags = (uint32_t)(high_flags | packed_get(table, row, CALL_COLUMN_FLAGS)),
		.source = range_in(table, row),
	};
}

void call_list_pack(struct call_records calls, struct call_list *list)
{
	AUTO_FREE struct packed_row *rows = xmalloc(calls.count * sizeof(*rows));

	buffer_clear(&list->offsets);
	for (size_t i = 0; i < calls.count; i++) {
		buffer_add_character(&list->offsets, character_of(calls.items[i].il_offset));
		rows[i] = row_of(&calls.items[i]);
	}
	packed_write(rows, calls.count, &list->table);
}

void call_list_free(struct call_list *list)
{
	buffer_free(&list->offsets);
	packed_output_free(&list->table);
}

struct call_records call_list_unpack(struct span offsets, struct span layout, struct span bits,
				     struct arena *arena)
{
	struct call_records calls = { 0 };
	struct packed table;
	uint32_t character;

	for (struct span rest = offsets; utf8_next(&rest, &character);)
		calls.count++;
	if (!packed_open(&table, layout, bits, calls.count))
		return (struct call_records){ 0 };
	calls.items = arena_alloc(arena, calls.count * sizeof(*calls.items));
	for (size_t i = 0; utf8_next(&offsets, &character); i++)
		calls.items[i] = call_in(&table, i, offset_of(character));
	return calls;
}

bool call_list_next(struct sql_connection *sql, struct sql *rows, struct arena *arena,
		    struct call_records *calls)
{
	struct span offsets;
	struct span layout;
	struct span bits;

	if (!sql_read(rows, &offsets, &layout, &bits))
		return false;
	*calls = call_list_unpack(offsets, layout, bits, arena);
	if (calls->count == 0)
		sql_report_damage(sql);
	return calls->count > 0;
}

struct call_records call_list_read(struct sql_connection *sql, int64_t body, struct arena *arena)
{
	AUTO_SQL struct sql *row =
		sql_query(sql, "SELECT " CALL_LIST_COLUMNS " FROM call_list WHERE body = ?1", body);
	struct call_records calls = { 0 };

	call_list_next(sql, row, arena, &calls);
	return calls;
}

static int compare_offset(const void *offset, const void *call)
{
	return COMPARE(*(const int64_t *)offset, ((const struct call_record *)call)->il_offset);
}

const struct call_record *call_list_find(struct call_records calls, int64_t il_offset)
{
	if (calls.count == 0)
		return NULL;
	return bsearch(&il_offset, calls.items, calls.count, sizeof(*calls.items), compare_offset);
}

static char *column_sql(enum call_column column)
{
	return packed_get_sql("l.layout", "l.bits", "place.value - 1", column);
}

/* A view takes no argument, but json_each has its own as the column `json`. */
char *call_at_view_sql(void)
{
	AUTO_FREE char *target = column_sql(CALL_COLUMN_TARGET);
	AUTO_FREE char *earlier = column_sql(CALL_COLUMN_EARLIER);
	AUTO_FREE char *file = column_sql(CALL_COLUMN_FILE);
	AUTO_FREE char *line = column_sql(CALL_COLUMN_LINE);
	AUTO_FREE char *column = column_sql(CALL_COLUMN_COLUMN);

	return xasprintf(
		"CREATE VIEW call_at AS SELECT l.body AS body, asked.json AS il_offset,\n"
		"%s AS target,\n"
		"%s + 1 AS nth,\n"
		"nullif(%s, 0) AS file,\n"
		"nullif(%s, 0) AS line,\n"
		"nullif(%s, 0) AS col\n"
		"FROM call_list l CROSS JOIN json_each asked CROSS JOIN json_each(nullif("
		"instr(l.offsets, char(asked.value + 1 + iif(asked.value + 1 >= %d, %d, 0))),"
		" 0)) place",
		target, earlier, file, line, column, FIRST_SURROGATE, SURROGATES);
}
