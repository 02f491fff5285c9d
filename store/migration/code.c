#include "store/migration/code.h"

#include "store/listing.h"
#include "store/write/calls.h"
#include "store/write/listings.h"

static void pack_calls(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_SQL struct sql *rows = sql_query(
		sql,
		"SELECT body, il_offset, target, nth, flags, file, line, col, end_line, end_col"
		" FROM call WHERE body > ?1 AND body <= ?2 ORDER BY body, il_offset",
		after, last);
	AUTO_ARENA struct arena arena = { 0 };
	struct call_records calls = { 0 };
	struct call_record call;
	int64_t caller = 0;
	int64_t body;

	while (sql_read(rows, &body, &call.il_offset, &call.target, &call.nth, &call.flags,
			&call.source.file, &call.source.line, &call.source.column,
			&call.source.end_line, &call.source.end_column)) {
		if (body != caller) {
			calls_write(sql, caller, calls);
			calls = (struct call_records){ 0 };
			arena_reset(&arena);
			caller = body;
		}
		LIST_ADD(&arena, calls, call);
	}
	calls_write(sql, caller, calls);
}

void migrate_calls(struct sql_connection *sql, int64_t after, int64_t last)
{
	pack_calls(sql, after, last);
	sql_run(sql, "DELETE FROM call WHERE body > ?1 AND body <= ?2", SQL_VALUES(after, last));
}

struct repacking {
	struct sql_connection *sql;
	int64_t module;
	struct listing_block block;
};

static void copy_name(uint32_t token, void *context)
{
	struct repacking *repacking = context;

	if (!listing_block_wants_name(&repacking->block, token))
		return;

	AUTO_SQL struct sql *row = sql_query(
		repacking->sql, "SELECT name FROM token_name WHERE module = ?1 AND token = ?2",
		repacking->module, token);
	const char *name;

	if (sql_peek(row, &name))
		listing_block_add_name(&repacking->block, token, name);
}

static void repack_listing(struct repacking *repacking, int64_t body)
{
	AUTO_SQL struct sql *row =
		sql_query(repacking->sql, "SELECT packed FROM listing WHERE body = ?1", body);
	struct span packed;

	if (!sql_read(row, &packed))
		return;
	listing_visit_tokens(packed, copy_name, repacking);
	listing_block_add(&repacking->block, body, packed);
}

static void pack_listings(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_SQL struct sql *rows =
		sql_query(sql,
			  "SELECT y.module, y.id FROM listing l CROSS JOIN body y ON y.id = l.body"
			  " WHERE l.body > ?1 AND l.body <= ?2 ORDER BY y.module, y.id",
			  after, last);
	struct repacking repacking = { .sql = sql };
	int64_t module;
	int64_t body;

	while (sql_read(rows, &module, &body)) {
		if (module != repacking.module || listing_block_is_full(&repacking.block))
			listing_block_write(sql, repacking.module, &repacking.block);
		repacking.module = module;
		repack_listing(&repacking, body);
	}
	listing_block_write(sql, repacking.module, &repacking.block);
}

void migrate_listings(struct sql_connection *sql, int64_t after, int64_t last)
{
	pack_listings(sql, after, last);
	sql_run(sql, "DELETE FROM listing WHERE body > ?1 AND body <= ?2", SQL_VALUES(after, last));
}

void replace_code_tables(struct sql_connection *sql, int64_t after, int64_t last)
{
	AUTO_FREE char *call_at = call_at_view_sql();
	AUTO_FREE char *script = xasprintf(
		"DROP TABLE call; DROP TABLE listing; DROP TABLE token_name; %s", call_at);

	(void)after;
	(void)last;
	sql_run_script(sql, script, SQL_VALUES());
}
