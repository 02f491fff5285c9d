/*
 * query_cost DATABASE PATH [NAME=VALUE]...
 *
 * Runs one route, and prints as JSON what it cost: SQLite's instructions, which unlike time do not
 * depend on the machine, and the plan of each statement.
 */
#include "api/query.h"
#include "store/read/internal.h"

#include <stdio.h>

#define INSTRUCTIONS_PER_TICK 4

static int count_instructions(void *count)
{
	*(int64_t *)count += INSTRUCTIONS_PER_TICK;
	return 0;
}

static int note_statement(unsigned event, void *plans, void *statement, void *text)
{
	(void)event;
	(void)text;
	json_object_set_new(plans, sqlite3_sql(statement), json_array());
	return 0;
}

static void explain(sqlite3 *db, json_t *plans)
{
	const char *text;
	json_t *steps;

	json_object_foreach(plans, text, steps)
	{
		AUTO_FREE char *question = xasprintf("EXPLAIN QUERY PLAN %s", text);
		sqlite3_stmt *plan = NULL;

		sqlite3_prepare_v2(db, question, -1, &plan, NULL);
		while (sqlite3_step(plan) == SQLITE_ROW)
			json_array_append_new(
				steps, value_text((const char *)sqlite3_column_text(plan, 3)));
		sqlite3_finalize(plan);
	}
}

static void measure(struct reader *reader, const struct query *query)
{
	AUTO_ANSWER struct answer answer = { 0 };
	json_t *plans = json_object();
	int64_t instructions = 0;

	sqlite3_progress_handler(reader->sql.db, INSTRUCTIONS_PER_TICK, count_instructions,
				 &instructions);
	sqlite3_trace_v2(reader->sql.db, SQLITE_TRACE_STMT, note_statement, plans);
	query_run(reader, query, &answer);
	sqlite3_trace_v2(reader->sql.db, 0, NULL, NULL);
	sqlite3_progress_handler(reader->sql.db, 0, NULL, NULL);
	explain(reader->sql.db, plans);

	AUTO_JSON json_t *report = json_pack("{s:i, s:I, s:I, s:o}", "status", (int)answer.status,
					     "rows", (json_int_t)answer.row_count, "instructions",
					     (json_int_t)instructions, "plans", plans);
	json_dumpf(report, stdout, JSON_INDENT(1));
}

int main(int argc, char **argv)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_FREE char *id = NULL;
	struct error error = { "usage: query_cost DATABASE PATH [NAME=VALUE]..." };
	const struct route *route = argc >= 3 ? route_at(argv[2], &id) : NULL;

	if (!route || reader_open(argv[1], &reader, &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		return 2;
	}
	for (int i = 3; i < argc; i++) {
		char *value = argv[i];
		const char *name = strsep(&value, "=");

		arguments_add(&arguments, name, value ? value : "");
	}
	measure(reader, &(struct query){ .route = route, .id = id, .arguments = &arguments });
	return 0;
}
