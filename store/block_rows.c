#include "store/block_rows.h"

enum {
	COLUMN_BLOCK,
	COLUMN_TREE,
	COLUMN_ID,
	COLUMN_TIME,
	COLUMN_TIER,
	COLUMN_FLAGS
};

struct block_table {
	sqlite3_vtab base;
	struct sql_connection *sql;
};

struct block_cursor {
	sqlite3_vtab_cursor base;
	int64_t block;
	struct compilation_row rows[BLOCK_ROWS_MAX];
	size_t count;
	size_t index;
};

static int connect_table(sqlite3 *connection, void *sql, int count, const char *const *arguments,
			 sqlite3_vtab **connected, char **message)
{
	struct block_table *table = xcalloc(1, sizeof(*table));

	(void)count;
	(void)arguments;
	(void)message;
	table->sql = sql;
	*connected = &table->base;
	sqlite3_vtab_config(connection, SQLITE_VTAB_DIRECTONLY);
	return sqlite3_declare_vtab(connection,
				    "CREATE TABLE x (block, tree, id, time, tier, flags)");
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* Makes the value that the column must equal an argument of start_scan. */
static bool take_constraint(sqlite3_index_info *plan, int column, int argument)
{
	for (int i = 0; i < plan->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];

		if (constraint->usable && constraint->iColumn == column &&
		    constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) {
			plan->aConstraintUsage[i].argvIndex = argument;
			return true;
		}
	}
	return false;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
	(void)table;
	if (!take_constraint(plan, COLUMN_BLOCK, 1))
		return SQLITE_CONSTRAINT;
	plan->estimatedRows = take_constraint(plan, COLUMN_TREE, 2) ? 1 : BLOCK_ROWS_MAX;
	plan->estimatedCost = (double)plan->estimatedRows;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
	struct block_cursor *cursor = xmalloc(sizeof(*cursor));

	(void)table;
	cursor->count = cursor->index = 0;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

/* A failure halts the connection, and with it the statement that asked. */
static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
		      sqlite3_value **arguments)
{
	struct block_cursor *cursor = (struct block_cursor *)base;
	struct sql_connection *sql = ((struct block_table *)base->pVtab)->sql;
	int64_t tree = count > 1 ? sqlite3_value_int64(arguments[1]) : 0;
	struct open_block block;

	(void)plan;
	(void)plan_text;
	cursor->block = sqlite3_value_int64(arguments[0]);
	cursor->count = cursor->index = 0;

	AUTO_SQL struct sql *row = sql_query(
		sql, "SELECT " BLOCK_COLUMNS " FROM compilation_block WHERE id = ?", cursor->block);

	open_block_read(sql, row, &block);
	for (size_t i = 0; i < block.rows.count; i++) {
		if (!tree || open_block_tree(&block, i) == tree)
			cursor->rows[cursor->count++] = open_block_row(&block, i);
	}
	return sql->halted ? SQLITE_ABORT : SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
	((struct block_cursor *)cursor)->index++;
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct block_cursor *cursor = (struct block_cursor *)base;

	return cursor->index >= cursor->count;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct block_cursor *cursor = (struct block_cursor *)base;
	const struct compilation_row *row = &cursor->rows[cursor->index];
	const int64_t columns[] = {
		[COLUMN_BLOCK] = cursor->block, [COLUMN_TREE] = row->tree,
		[COLUMN_ID] = row->id,		[COLUMN_TIME] = row->time,
		[COLUMN_TIER] = row->tier,	[COLUMN_FLAGS] = row->flags,
	};

	sqlite3_result_int64(context, columns[column]);
	return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
	const struct block_cursor *cursor = (struct block_cursor *)base;

	*id = cursor->rows[cursor->index].id;
	return SQLITE_OK;
}

void block_rows_define(struct sql_connection *sql)
{
	/* With no xCreate, the table exists by its module's name, and only on this connection. */
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xDisconnect = disconnect_table,
		.xBestIndex = plan_scan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_scan,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = read_column,
		.xRowid = read_row_id,
	};

	sqlite3_create_module(sql->db, "block_rows", &module, sql);
}
