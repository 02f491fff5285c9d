#include "store/read/name_sketch.h"

#define RUN_METHODS 32
#define FILTER_ORDER 10
#define FILTER_WORDS ((1 << FILTER_ORDER) / 64)

struct method_run {
	struct id_range ids;
	uint64_t filter[FILTER_WORDS];
};

static void add_pieces(uint64_t *filter, struct span text)
{
	uint32_t piece = 0;

	for (size_t i = 0; i < text.size; i++) {
		/* This bit is all that tells an ASCII capital from its small letter. */
		piece = (piece << 8 | text.data[i] | 0x20) & 0xffffff;

		uint32_t bit = (uint32_t)(piece * UINT64_C(0x9e3779b1)) >> (32 - FILTER_ORDER);

		if (i >= 2)
			filter[bit / 64] |= UINT64_C(1) << bit % 64;
	}
}

/* Returns the first id that no whole run holds. */
static int64_t add_new_methods(struct name_sketch *sketch, struct sql_connection *sql)
{
	int64_t first = 0;

	if (sketch->count > 0)
		first = sketch->runs[sketch->count - 1].ids.last + 1;

	AUTO_SQL struct sql *rows = sql_query(
		sql, "SELECT id, name, part FROM method WHERE id >= ? ORDER BY id", first);
	struct method_run run = { .ids.first = first };
	struct span name, part;

	for (size_t count = 1; sql_peek(rows, &run.ids.last, &name, &part); count++) {
		add_pieces(run.filter, name);
		add_pieces(run.filter, part);
		if (count % RUN_METHODS == 0 && run.ids.last < INT64_MAX) {
			ARRAY_APPEND(sketch->runs, sketch->count, sketch->capacity, run);
			run = (struct method_run){ .ids.first = run.ids.last + 1 };
		}
	}
	return run.ids.first;
}

static bool covers(const uint64_t *filter, const uint64_t *wanted)
{
	for (size_t i = 0; i < FILTER_WORDS; i++) {
		if (wanted[i] & ~filter[i])
			return false;
	}
	return true;
}

static void add_range(struct arena *arena, struct id_ranges *ranges, struct id_range range)
{
	if (ranges->count > 0 && ranges->items[ranges->count - 1].last + 1 == range.first)
		ranges->items[ranges->count - 1].last = range.last;
	else
		LIST_ADD(arena, *ranges, range);
}

struct id_ranges name_sketch_search(struct name_sketch *sketch, struct sql_connection *sql,
				    const char *text)
{
	uint64_t wanted[FILTER_WORDS] = { 0 };
	struct id_ranges ranges = { 0 };
	int64_t rest = add_new_methods(sketch, sql);

	add_pieces(wanted, span_of_text(text));
	for (size_t i = 0; i < sketch->count; i++) {
		if (covers(sketch->runs[i].filter, wanted))
			add_range(&sql->arena, &ranges, sketch->runs[i].ids);
	}
	add_range(&sql->arena, &ranges, (struct id_range){ rest, INT64_MAX });
	return ranges;
}

void name_sketch_free(struct name_sketch *sketch)
{
	free(sketch->runs);
	*sketch = (struct name_sketch){ 0 };
}
