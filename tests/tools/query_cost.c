/*
 * query_cost DATABASE PATH [NAME=VALUE]...
 *
 * Runs one route, and prints as JSON what it cost: SQLite's instructions, which unlike time do not
 * depend on the machine, and the bytecode of each statement.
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

static int note_statement(unsigned event, void *programs, void *statement, void *text)
{
	(void)event;
	(void)text;
	json_object_set_new(programs, sqlite3_sql(statement), json_array());
	return 0;
}

/* Each instruction as [opcode, p1, p2, p3, p5]; see https://sqlite.org/opcode.html. */
static void add_bytecode(sqlite3 *db, const char *text, json_t *program)
{
	AUTO_FREE char *question = xasprintf("EXPLAIN %s", text);
	sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(db, question, -1, &row, NULL);
	while (sqlite3_step(row) == SQLITE_ROW) {
		json_t *instruction =
			json_pack("[siiii]", sqlite3_column_text(row, 1),
				  sqlite3_column_int(row, 2), sqlite3_column_int(row, 3),
				  sqlite3_column_int(row, 4), sqlite3_column_int(row, 6));

		json_array_append_new(program, instruction);
	}
	sqlite3_finalize(row);
}

static void measure(struct reader *reader, const struct query *query)
{
	AUTO_ANSWER struct answer answer = { 0 };
	json_t *programs = json_object();
	int64_t instructions = 0;
	const char *text;
	json_t *program;

	sqlite3_progress_handler(reader->sql.db, INSTRUCTIONS_PER_TICK, count_instructions,
				 &instructions);
	sqlite3_trace_v2(reader->sql.db, SQLITE_TRACE_STMT, note_statement, programs);
	query_run(reader, query, &answer);
	sqlite3_trace_v2(reader->sql.db, 0, NULL, NULL);
	sqlite3_progress_handler(reader->sql.db, 0, NULL, NULL);
	json_object_foreach(programs, text, program) add_bytecode(reader->sql.db, text, program);

	AUTO_JSON json_t *report = json_pack("{s:i, s:I, s:I, s:o}", "status", (int)answer.status,
					     "rows", (json_int_t)answer.row_count, "instructions",
					     (json_int_t)instructions, "programs", programs);
	json_dumpf(report, stdout, JSON_COMPACT);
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
