#include "store/compilation_blocks.h"

#include "store/ids.h"

#include <sys/param.h>

/* In microseconds, on either side of a block's first row. It keeps the column of times narrow. */
#define TIME_SPREAD_MAX (INT64_C(1) << 32)

enum block_column {
	BLOCK_TREE,
	BLOCK_TIME, /* after the block's */
	BLOCK_TIER,
	BLOCK_FLAGS,
	BLOCK_NATIVE_SIZE,
	BLOCK_DURATION, /* plus 1 */
	BLOCK_IL_SIZE,
};

_Static_assert(BLOCK_TREE == 0, "open_block_tree is out of step");

bool open_block_read(struct sql_connection *sql, struct sql *rows, struct open_block *block)
{
	struct span layout, bits;
	uint64_t count;

	block->rows.count = 0;
	if (!sql_peek(rows, &block->id, &block->process, &block->time, &count, &layout, &bits))
		return false;
	if (count > 0 && count <= BLOCK_ROWS_MAX && packed_open(&block->rows, layout, bits, count))
		return true;
	sql_report_damage(sql);
	return false;
}

struct compilation_row open_block_row(const struct open_block *block, size_t index)
{
	const struct packed *rows = &block->rows;

	return (struct compilation_row){
		.id = (int64_t)((uint64_t)block->id + index),
		.process = block->process,
		.time = (int64_t)((uint64_t)block->time + packed_get(rows, index, BLOCK_TIME)),
		.tree = open_block_tree(block, index),
		.tier = packed_get(rows, index, BLOCK_TIER) % (TIER_1_INSTRUMENTED + 1),
		.flags = (unsigned)packed_get(rows, index, BLOCK_FLAGS),
		.il_size = (int64_t)packed_get(rows, index, BLOCK_IL_SIZE),
		.native_size = (int64_t)packed_get(rows, index, BLOCK_NATIVE_SIZE),
		.duration = (int64_t)packed_get(rows, index, BLOCK_DURATION) - 1,
	};
}

bool compilation_from(struct sql_connection *sql, int64_t id, struct compilation_row *row)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql,
		"SELECT " BLOCK_COLUMNS " FROM compilation_block WHERE id + count > ?1"
		" AND id >= ifnull((SELECT max(id) FROM compilation_block WHERE id <= ?1), 0)"
		" ORDER BY id",
		id);
	struct open_block block;

	if (!open_block_read(sql, rows, &block))
		return false;
	*row = open_block_row(&block, id > block.id ? (size_t)(id - block.id) : 0);
	return true;
}

void block_load(struct sql_connection *sql, int64_t id, struct compilation_block *block)
{
	AUTO_SQL struct sql *row = sql_query(
		sql,
		"SELECT " BLOCK_COLUMNS " FROM compilation_block WHERE id <= ? ORDER BY id DESC",
		id);
	struct open_block stored;

	open_block_read(sql, row, &stored);
	block->count = block->indexed = stored.rows.count;
	for (size_t i = 0; i < block->count; i++)
		block->rows[i] = open_block_row(&stored, i);
}

bool block_append(struct compilation_block *block, const struct compilation_row *row)
{
	const struct compilation_row *first = block->rows;

	if (block->count > 0 && (block->count == BLOCK_ROWS_MAX || row->process != first->process ||
				 row->id != first->id + (int64_t)block->count ||
				 llabs(row->time - first->time) > TIME_SPREAD_MAX))
		return false;
	block->rows[block->count++] = *row;
	return true;
}

static bool may_have_decisions(enum tier tier)
{
	return tier != TIER_0 && tier != TIER_0_INSTRUMENTED;
}

/* Runs the statement with each distinct key of the rows from `first` on, and the block's id. */
static void run_on_keys(struct sql_connection *sql, const char *statement,
			const struct compilation_block *block, size_t first)
{
	int64_t room[2 * BLOCK_ROWS_MAX];
	struct ids keys = { room, 0 };

	for (size_t i = first; i < block->count; i++) {
		const struct compilation_row *row = &block->rows[i];

		room[keys.count++] = row->tree / TREES_PER_KEY;
		if (may_have_decisions(row->tier) && !(row->flags & COMPILATION_FINAL))
			room[keys.count++] = -row->tree;
	}
	ids_sort_unique(&keys);
	for (size_t i = 0; i < keys.count; i++)
		sql_run(sql, statement, SQL_VALUES(room[i], block->rows[0].id));
}

static struct packed_row columns_of(const struct compilation_row *row, int64_t earliest)
{
	return (struct packed_row){ {
		[BLOCK_TREE] = (uint64_t)row->tree,
		[BLOCK_TIME] = (uint64_t)(row->time - earliest),
		[BLOCK_TIER] = row->tier,
		[BLOCK_FLAGS] = row->flags,
		[BLOCK_NATIVE_SIZE] = (uint64_t)row->native_size,
		[BLOCK_DURATION] = (uint64_t)(row->duration + 1),
		[BLOCK_IL_SIZE] = (uint64_t)row->il_size,
	} };
}

void block_save(struct sql_connection *sql, struct compilation_block *block)
{
	AUTO_PACKED_OUTPUT struct packed_output packed = { 0 };
	struct packed_row rows[BLOCK_ROWS_MAX];
	int64_t earliest = INT64_MAX;

	if (block->count == 0)
		return;
	for (size_t i = 0; i < block->count; i++)
		earliest = MIN(earliest, block->rows[i].time);
	for (size_t i = 0; i < block->count; i++)
		rows[i] = columns_of(&block->rows[i], earliest);
	packed_write(rows, block->count, &packed);
	sql_run(sql, "REPLACE INTO compilation_block VALUES (?, ?, ?, ?, ?, ?)",
		SQL_VALUES(block->rows[0].id, block->rows[0].process, earliest, block->count,
			   buffer_text(&packed.layout), buffer_span(&packed.bits)));
	run_on_keys(sql, "INSERT OR IGNORE INTO compilation_index VALUES (?, ?)", block,
		    block->indexed);
	block->indexed = block->count;
}

void block_delete(struct sql_connection *sql, const struct compilation_block *block)
{
	if (block->count == 0)
		return;
	run_on_keys(sql, "DELETE FROM compilation_index WHERE key = ? AND block = ?", block, 0);
	sql_run_script(sql,
		       "DELETE FROM compilation_block WHERE id = ?1;"
		       "DELETE FROM deciding_id WHERE id BETWEEN ?1 AND ?2;"
		       "DELETE FROM osr_handle WHERE compilation BETWEEN ?1 AND ?2",
		       SQL_VALUES(block->rows[0].id, block->rows[block->count - 1].id));
}

static char *view_columns_sql(const char *row)
{
	static const struct packed_view_column columns[] = {
		{ BLOCK_TIME, "k.time + ", " AS time" },
		{ BLOCK_TREE, "", " AS tree" },
		{ BLOCK_TIER, "", " AS tier" },
		{ BLOCK_FLAGS, "", " AS flags" },
		{ BLOCK_IL_SIZE, "nullif(", ", 0) AS il_size" },
		{ BLOCK_NATIVE_SIZE, "nullif(", ", 0) AS native_size" },
		{ BLOCK_DURATION, "nullif(", ", 0) - 1 AS duration_us" },
	};

	return packed_columns_sql("k.layout", "k.rows", row, columns, ARRAY_LENGTH(columns));
}

char *compilation_views_sql(void)
{
	AUTO_FREE char *by_position = view_columns_sql("n.key");
	AUTO_FREE char *by_id = view_columns_sql("d.id - k.id");
	AUTO_FREE char *rows = packed_rows_sql("k.count");

	/*
	 * The range leads from a block to its ids, and the subquery from an id to its block. Unless
	 * it is told that the range is narrow, SQLite reads all ids to find those of one service.
	 */
	return xasprintf(
		"CREATE VIEW compilation AS SELECT k.id + n.key AS id, k.process AS process%s"
		"\nFROM compilation_block k JOIN %s n;"
		"CREATE VIEW deciding_compilation AS SELECT d.id AS id, k.process AS process%s"
		"\nFROM deciding_id d JOIN compilation_block k"
		" ON likelihood(d.id >= +k.id, 0.02) AND likelihood(d.id < k.id + k.count, 0.02)"
		" AND k.id = (SELECT max(id) FROM compilation_block WHERE id <= d.id)",
		by_position, rows, by_id);
}
