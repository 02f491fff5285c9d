/* The route from which `inlinewatch ship` reads each process's verdicts, in commit order. */
#include "query/changes/final_code.h"
#include "query/history/export_build.h"
#include "query/sql.h"

#include <inttypes.h>
#include <xxhash.h>

/* Most compilations are tier 0 and give no rows; this bounds a page's work all the same. */
#define SCANNED_PER_ROW 10
#define ROWS_MAX 10000

struct exported_process {
	json_t *members; /* of each of its rows */
	const char *mode;
	struct code_build build;
	int64_t first_compilation;
};

struct exporter {
	struct code_reader reader;
	struct map processes;
	struct map keys;
	json_t *rows;
};

struct exported_compilation {
	int64_t id;
	int64_t time;
	int64_t tree;
	int64_t tier;
	int64_t flags;
};

static void exporter_free(struct exporter *exporter)
{
	MAP_FOREACH (struct exported_process, process, &exporter->processes)
		json_decref(process->members);
	map_free(&exporter->processes);
	map_free(&exporter->keys);
	code_reader_free(&exporter->reader);
	json_decref(exporter->rows);
}

static void read_process(struct exporter *exporter, int64_t id, struct exported_process *process)
{
	struct request *request = exporter->reader.request;
	AUTO_SQL struct sql *row =
		sql_select(request,
			   "SELECT s.name, p.identity, p.pid, coalesce(p.mode, 'tiered'), p.build, "
			   "(SELECT min(id) FROM compilation WHERE process = ?1) "
			   "FROM process p JOIN service s ON s.id = p.service WHERE p.id = ?1",
			   id);

	if (!sql_next(row))
		return;
	process->mode = arena_strdup(request->arena, sql_text(row, 3));
	process->build = code_build_read(&exporter->reader, sql_integer(row, 4));
	process->first_compilation = sql_integer(row, 5);
	process->members =
		json_pack("{s:o, s:o, s:o, s:o, s:o}", "service", sql_value(row, 0, FIELD_TEXT),
			  "build", value_text(fleet_build_id(request, process->build.id)),
			  "process", sql_value(row, 1, FIELD_TEXT), "pid",
			  sql_value(row, 2, FIELD_INTEGER), "mode", value_text(process->mode));
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return XXH3_64bits_withSeed(text ?: "", text ? strlen(text) : 0, seed);
}

static uint64_t read_method_key(struct request *request, int64_t build, int64_t method)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT t.name || '.' || m.name || m.part || iif(1 = (SELECT count(*) "
		"  FROM method o CROSS JOIN body b CROSS JOIN build_module u CROSS JOIN module x "
		"  WHERE o.name = m.name COLLATE NOCASE AND o.type = m.type AND o.part = m.part "
		"  AND b.method = o.id AND u.build = ?1 AND u.module = b.module AND x.id = b.module "
		"  AND x.flags & ?3), '', m.signature) "
		"FROM method m JOIN type t ON t.id = m.type WHERE m.id = ?2",
		build, method, MODULE_CATALOGUED);

	return hash_text(0, sql_next(row) ? sql_text(row, 0) : NULL);
}

/* The same on every host. Without overloads it leaves the signature out, which may then change. */
static uint64_t method_key(struct exporter *exporter, int64_t build, int64_t method)
{
	const int64_t id[] = { build, method };
	bool added;
	uint64_t *key = map_ensure(&exporter->keys, id, sizeof(id), sizeof(*key), &added);

	if (added)
		*key = read_method_key(exporter->reader.request, build, method);
	return *key;
}

static uint64_t root_context(struct exporter *exporter, const struct exported_process *process,
			     const struct code_tree *tree)
{
	AUTO_SQL struct sql *row = sql_select(exporter->reader.request,
					      "SELECT arguments FROM instantiation WHERE id = ?1",
					      tree->instantiation);
	uint64_t context = method_key(exporter, process->build.id, tree->root->method);

	context = hash_text(context, sql_next(row) ? sql_text(row, 0) : NULL);
	return hash_text(hash_text(context, process->mode), tree->osr ? "osr" : "");
}

static uint64_t call_context(struct exporter *exporter, int64_t build, uint64_t parent,
			     const struct code_node *node)
{
	const uint64_t site[] = {
		htole64(method_key(exporter, build, node->caller->method)),
		htole64(method_key(exporter, build, node->call->target)),
		htole64((uint64_t)node->call->nth),
	};

	return XXH3_64bits_withSeed(site, sizeof(site), parent);
}

static void set_method(struct request *request, json_t *row, const char *name, int64_t method)
{
	json_object_set_new(row, name, value_text(catalog_method_name(request, method)));
}

static void set_decision(struct exporter *exporter, const struct code_build *build,
			 const struct code_node *node, json_t *row)
{
	struct request *request = exporter->reader.request;
	struct source_position position = code_call_position(
		request, request->arena, node->caller->id, node->call->il_offset);
	struct refusal refusal =
		code_refusal(&exporter->reader, build, node->callee, node->call, node->reason);

	set_method(request, row, "caller", node->caller->method);
	set_method(request, row, "target", node->call->target);
	set_method(request, row, "callee", node->callee->method);
	json_object_set_new(row, "nth", json_integer(node->call->nth));
	json_object_set_new(row, "calls",
			    json_integer(count_calls_to(node->caller, node->call->target)));
	json_object_set_new(row, "caller_own", json_boolean(node->caller->flags & BODY_OWN));
	json_object_set_new(
		row, "callee_key",
		json_sprintf("%" PRIu64, method_key(exporter, build->id, node->callee->method)));
	json_object_set_new(row, "file", value_text(position.file));
	json_object_set_new(row, "line", value_if_known(position.line));
	json_object_set_new(row, "inlined", json_boolean(!node->reason));
	json_object_set_new(row, "guarded", json_boolean(node->flags & NODE_GUARDED));
	json_object_set_new(row, "own", json_boolean(node->flags & NODE_OWN));
	json_object_set_new(row, "reason", value_text(node->reason));
	json_object_set_new(row, "resolved_reason", value_text(reason_resolve(&refusal)));
	json_object_set_new(row, "caller_il_size", value_if_known(node->caller->il_size));
	json_object_set_new(row, "callee_il_size", value_if_known(node->callee->il_size));
	json_object_set_new(row, "callee_flags", json_integer(node->callee->flags));
	json_object_set_new(row, "call_flags", json_integer(node->call->flags));
}

static json_t *common_members(struct request *request, const struct exported_process *process,
			      const struct exported_compilation *compilation,
			      const struct code_tree *tree)
{
	json_t *members = json_copy(process->members);

	json_object_set_new(members, "compilation", value_id(compilation->id));
	json_object_set_new(members, "time", value_time(compilation->time));
	json_object_set_new(members, "osr", json_boolean(tree->osr));
	json_object_set_new(members, "replaced",
			    json_boolean(!(compilation->flags & COMPILATION_FINAL)));
	set_method(request, members, "root", tree->root->method);
	json_object_set_new(members, "root_il_size", value_if_known(tree->root->il_size));
	return members;
}

static void add_rows(struct exporter *exporter, const struct exported_process *process,
		     const struct exported_compilation *compilation)
{
	struct request *request = exporter->reader.request;
	struct code_tree tree = code_read_tree(&exporter->reader, compilation->tree);
	AUTO_FREE struct code_node *nodes = tree.nodes;
	AUTO_FREE uint64_t *contexts = xcalloc(tree.count + 1, sizeof(*contexts));
	AUTO_JSON json_t *members = NULL;

	if (tree.count == 0)
		return;
	tree.osr = compilation->tier == TIER_OSR;
	members = common_members(request, process, compilation, &tree);
	contexts[0] = root_context(exporter, process, &tree);
	for (size_t i = 0; i < tree.count; i++) {
		json_t *row;

		contexts[i + 1] = call_context(exporter, process->build.id,
					       contexts[nodes[i].parent], &nodes[i]);
		if (request->filter.own && !(nodes[i].flags & NODE_OWN))
			continue;
		row = json_copy(members);
		json_object_set_new(row, "position", json_integer((json_int_t)i + 1));
		json_object_set_new(row, "context", json_sprintf("%" PRIu64, contexts[i + 1]));
		set_decision(exporter, &process->build, &nodes[i], row);
		json_array_append_new(exporter->rows, row);
	}
}

#define COMPILATION_COLUMNS "c.id, c.time, c.tree, c.tier, c.flags"

static struct exported_compilation compilation_of(const struct sql *row)
{
	return (struct exported_compilation){ sql_integer(row, 0), sql_integer(row, 1),
					      sql_integer(row, 2), sql_integer(row, 3),
					      sql_integer(row, 4) };
}

/* Code that this compilation replaced may have been sent as final. */
static void add_replaced(struct exporter *exporter, int64_t process_id,
			 const struct exported_process *process,
			 const struct exported_compilation *newer)
{
	AUTO_SQL struct sql *rows = sql_select(
		exporter->reader.request,
		"SELECT " COMPILATION_COLUMNS " FROM tree n CROSS JOIN tree t ON t.root = n.root "
		"CROSS JOIN compilation c INDEXED BY compilation_by_tree ON c.tree = t.id "
		"WHERE n.id = ?1 AND t.instantiation IS n.instantiation AND t.inlined + t.refused > 0 "
		"AND c.id >= ?2 AND c.id < ?3 AND c.process = ?4 AND c.flags & ?5 = 0 "
		"AND c.tier IN (?6, ?7, ?8)",
		newer->tree, process->first_compilation, newer->id, process_id,
		COMPILATION_FINAL | COMPILATION_INCOMPLETE, TIER_OSR, TIER_1, TIER_OPTIMIZED);

	while (sql_next(rows)) {
		struct exported_compilation older = compilation_of(rows);

		add_rows(exporter, process, &older);
	}
}

static void add_compilation(struct exporter *exporter, int64_t process_id,
			    const struct exported_compilation *compilation)
{
	bool added;
	struct exported_process *process =
		map_ensure_id(&exporter->processes, process_id, sizeof(*process), &added);

	if (added)
		read_process(exporter, process_id, process);
	if (!process->members)
		return;
	add_rows(exporter, process, compilation);
	add_replaced(exporter, process_id, process, compilation);
}

static void set_progress(struct request *request, int64_t cursor, int64_t newest)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT id, (SELECT time FROM compilation WHERE id > ?1 ORDER BY id LIMIT 1) "
		"FROM database_identity",
		cursor);

	reply_set(request, "cursor", value_id(cursor));
	reply_set(request, "waiting", json_integer(newest > cursor ? newest - cursor : 0));
	reply_set(request, "newest", value_id(newest));
	if (!sql_next(row))
		return;
	reply_set(request, "database", sql_value(row, 0, FIELD_TEXT));
	reply_set(request, "waiting_since", sql_value(row, 1, FIELD_TIME));
}

static int export_verdicts(struct request *request)
{
	CLEANUP(exporter_free)
	struct exporter exporter = { .reader.request = request, .rows = json_array() };
	int64_t start = request_number(request, "cursor", 0);
	int64_t wanted = request_number(request, "rows", 0);
	int64_t newest =
		sql_scalar(request, "SELECT seq FROM sqlite_sequence WHERE name = 'compilation'");
	AUTO_SQL struct sql *rows =
		sql_select(request,
			   "SELECT " COMPILATION_COLUMNS
			   ", c.process FROM compilation c WHERE id > ?1 ORDER BY id",
			   start);
	int64_t cursor = start;
	int64_t scanned = 0;

	while ((int64_t)json_array_size(exporter.rows) < wanted &&
	       scanned < wanted * SCANNED_PER_ROW) {
		struct exported_compilation compilation;

		if (!sql_next(rows)) {
			cursor = newest > cursor ? newest : cursor;
			break;
		}
		compilation = compilation_of(rows);
		if (compilation.flags & COMPILATION_FINAL)
			add_compilation(&exporter, sql_integer(rows, 5), &compilation);
		cursor = compilation.id;
		scanned++;
	}
	set_progress(request, cursor, newest);
	/* Only retention leaves gaps among the ids. */
	reply_set(request, "removed", json_integer(cursor - start - scanned));
	reply_set(request, "verdicts", json_incref(exporter.rows));
	return 0;
}

static const struct field verdict_fields[] = {
	{ "service", FIELD_TEXT, .description = "The service's name, without its owner" },
	{ "build", FIELD_ID, .description = "The build's id on every host" },
	{ "process", FIELD_TEXT, .description = "The process's boot, pid and start time" },
	{ "pid", FIELD_INTEGER, .description = "Its pid" },
	{ "mode", FIELD_TEXT, .description = "Its mode", .choices = mode_names },
	{ "compilation", FIELD_ID, .description = "The compilation" },
	{ "position", FIELD_INTEGER, .description = "With process and compilation, the row's key" },
	{ "time", FIELD_TIME, .description = "When it was compiled" },
	{ "osr", FIELD_BOOLEAN, .description = "It is OSR code" },
	{ "replaced", FIELD_BOOLEAN,
	  .description = "Later code replaced it: this row cancels the one with its key" },
	{ "context", FIELD_ID,
	  .description = "A hash of the mode, the root and the chain of call sites" },
	{ "root", FIELD_TEXT, .description = "The method being compiled" },
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call" },
	{ "target", FIELD_TEXT, .description = "The method that the IL names" },
	{ "nth", FIELD_INTEGER, .description = "Which of the caller's calls to it, from 1" },
	{ "calls", FIELD_INTEGER, .description = "How many such calls the caller has" },
	{ "callee", FIELD_TEXT, .description = "The method that was inlined or refused" },
	{ "callee_key", FIELD_ID,
	  .description = "A hash of the callee that outlasts a change of signature" },
	{ "file", FIELD_TEXT, .description = "The call's source file" },
	{ "line", FIELD_INTEGER, .description = "Its line" },
	{ "inlined", FIELD_BOOLEAN, .description = "The verdict" },
	{ "guarded", FIELD_BOOLEAN, .description = "Inlined behind a check of the target" },
	{ "own", FIELD_BOOLEAN, .description = "The caller or the callee is own code" },
	{ "caller_own", FIELD_BOOLEAN, .description = "The caller is own code" },
	{ "reason", FIELD_TEXT, .description = "The runtime's reason for a refusal" },
	{ "resolved_reason", FIELD_TEXT, .description = "The same, with a cached reason resolved" },
	{ "root_il_size", FIELD_INTEGER, .description = "The root's IL bytes" },
	{ "caller_il_size", FIELD_INTEGER, .description = "The caller's IL bytes" },
	{ "callee_il_size", FIELD_INTEGER, .description = "The callee's IL bytes" },
	{ "callee_flags", FIELD_INTEGER,
	  .description = "Its attributes and handlers, for `inlinewatch fleet`" },
	{ "call_flags", FIELD_INTEGER, .description = "The kind of call, for `inlinewatch fleet`" },
	{ 0 },
};

static const struct field page_fields[] = {
	{ "database", FIELD_ID,
	  .description = "Changes when the database is replaced, which voids cursors" },
	{ "cursor", FIELD_ID, .description = "Where to go on from" },
	{ "newest", FIELD_ID, .description = "The cursor of the newest compilation" },
	{ "waiting", FIELD_INTEGER, .description = "Compilations after the cursor" },
	{ "waiting_since", FIELD_TIME, .description = "The time of the first of them" },
	{ "removed", FIELD_INTEGER,
	  .description = "Compilations that retention removed from this page" },
	{ "verdicts", FIELD_OBJECTS, .description = "Each placed decision of final code",
	  .fields = verdict_fields },
	{ 0 },
};

const struct route export_verdicts_route = {
	.path = "/v1/export/verdicts",
	.name = "export_verdicts",
	.summary = "Each process's verdicts in commit order, as `inlinewatch ship` sends them",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SCOPE,
	.parameters =
		(const struct parameter[]){
			{ "cursor", PARAMETER_INTEGER, .description = "From the page before",
			  .fallback = "0" },
			{ "rows", PARAMETER_INTEGER,
			  .description =
				  "The page ends with the compilation that brings it to this many",
			  .fallback = "100", .maximum = ROWS_MAX },
			{ 0 },
		},
	.fields = page_fields,
	.run = export_verdicts,
};
