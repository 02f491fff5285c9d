#include "store/write/calls.h"

void calls_write(struct sql_connection *sql, int64_t body, struct call_records calls)
{
	if (calls.count == 0)
		return;

	CLEANUP(call_list_free) struct call_list list = { 0 };

	call_list_pack(calls, &list);
	if (sql_run(sql, "INSERT OR IGNORE INTO call_list VALUES (?, ?, ?, ?)",
		    SQL_VALUES(body, buffer_text(&list.offsets), buffer_text(&list.table.layout),
			       buffer_span(&list.table.bits))) == 0)
		return;
	LIST_FOREACH (call, calls) {
		if (call->flags & CALL_DISPATCHED)
			sql_run(sql, "INSERT OR IGNORE INTO dispatched_call VALUES (?, ?)",
				SQL_VALUES(call->target, body));
	}
}

void calls_delete(struct sql_connection *sql, int64_t body)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct call_records calls = call_list_read(sql, body, &arena);

	LIST_FOREACH (call, calls) {
		if (call->flags & CALL_DISPATCHED)
			sql_run(sql, "DELETE FROM dispatched_call WHERE target = ? AND body = ?",
				SQL_VALUES(call->target, body));
	}
	sql_run(sql, "DELETE FROM call_list WHERE body = ?", SQL_VALUES(body));
}
