/* Compilations: the list, and one with its tree. */
#include "common/map.h"
#include "query/history/compilation_walk.h"
#include "query/history/decision_sql.h"
#include "query/history/tree_text.h"
#include "query/real_reason.h"

/* Deeper than the JIT goes, and shallow enough for every JSON parser. */
#define NESTING_MAX 60
#define NO_PARENT (-1)

/* clang-format off */
#define COMPILATION_FIELDS \
	{ "id", FIELD_ID, .in_table = true, .description = "The compilation." }, \
	{ "time", FIELD_TIME, .in_table = true, .description = "When it was compiled." }, \
	{ "pid", FIELD_INTEGER, .in_table = true, .description = "As the host sees it." }, \
	{ "service", FIELD_TEXT, .description = "The service's name." }, \
	{ "build", FIELD_ID, .description = "The build." }, \
	{ "tier", FIELD_TEXT, .in_table = true, .choices = tier_names, \
	  .description = "How it was compiled." }, \
	{ "il_size", FIELD_INTEGER, .description = "Bytes of IL in the root." }, \
	{ "native_size", FIELD_INTEGER, .in_table = true, .description = "Bytes of code made." }, \
	{ "duration_us", FIELD_INTEGER, .description = "Microseconds that the JIT took." }, \
	{ "inlined_count", FIELD_INTEGER, .in_table = true, .description = "Calls inlined." }, \
	{ "refused_count", FIELD_INTEGER, .in_table = true, .description = "Calls refused." }, \
	{ "complete", FIELD_BOOLEAN, .description = "False if some of its events were lost." }, \
	{ "final", FIELD_BOOLEAN, .description = "Whether it is its process's final code." }, \
	{ "root", FIELD_TEXT, .in_table = true, .description = "The method compiled." }, \
	{ "root_id", FIELD_ID, .description = "That method." }, \
	{ "root_instantiation", FIELD_TEXT, .description = "The root's type arguments." }
/* clang-format on */

static const struct field list_fields[] = { COMPILATION_FIELDS, { 0 } };

#define TREE_COLUMN ((int)ARRAY_LENGTH(list_fields) - 1)
#define BUILD_COLUMN (TREE_COLUMN + 1)

#define TOUCHES_OWN_CODE "t.own > 0 OR (SELECT flags FROM body WHERE id = t.root) & " SQL_BODY_OWN

/* ?2 is the roots that it may have. */
static const char select_compilation[] =
	"SELECT c.id, c.time, p.pid, service_name(p.service), b.hash, tier_name(c.tier),"
	" coalesce(c.il_size, root.il_size), c.native_size, c.duration_us, t.inlined, t.refused,"
	" NOT c.flags & " SQL_COMPILATION_INCOMPLETE ", c.flags & " SQL_COMPILATION_FINAL ","
	" method_name(root.method), root.method,"
	" (SELECT arguments FROM instantiation WHERE id = t.instantiation), c.tree, b.id"
	" FROM compilation c CROSS JOIN tree t ON t.id = c.tree"
	" CROSS JOIN body root ON root.id = t.root"
	" CROSS JOIN process p ON p.id = c.process CROSS JOIN build b ON b.id = p.build"
	" WHERE c.id = ?1 AND in_set(?2, root.method)";

static int list_compilations(struct request *request)
{
	struct walk_hints hints = { .tree_condition =
					    request->filter.own ? TOUCHES_OWN_CODE : NULL };
	struct visited_compilation compilation;
	int64_t last_added = 0;
	bool has_room = true;

	if (request_methods(request, "root", &hints.roots) < 0)
		return -EINVAL;

	AUTO_WALK struct compilation_walk *walk =
		compilation_walk_new(request, page_ids(request), &hints);
	while (has_room && compilation_walk_next(walk, &compilation)) {
		AUTO_SQL struct sql *row = sql_select(request, select_compilation, compilation.id);

		sql_bind_set(row, 2, hints.roots);
		if (!sql_next(row))
			continue;
		has_room = reply_has_room(request);
		if (has_room) {
			reply_add_columns(request, row);
			last_added = compilation.id;
		}
	}
	reply_set_position(request, last_added);
	reply_set(request, "cursor",
		  value_id(has_room || request->page.descending ? newest_compilation_id(request)
								: last_added));
	return 0;
}

static const struct parameter parameters[] = {
	{ .name = "root",
	  .type = PARAMETER_METHOD,
	  .description = "Only compilations of this method." },
	{ .name = "root_id", .type = PARAMETER_INTEGER, .description = "The same, by its id." },
	TIER_PARAMETER,
	FINAL_PARAMETER,
	WAIT_PARAMETER,
	{ 0 },
};

const struct route compilations_route = {
	.path = "/v1/compilations",
	.name = "compilations",
	.summary = "Every run of the JIT, in the order stored",
	.description = "With scope=own, those whose root or any decision is own code.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = list_fields,
	.extra_fields = polling_fields,
	.run = list_compilations,
};

static const struct field node_fields[] = {
	{ "ordinal", FIELD_INTEGER, .description = "1, 2, 3... in the order reported." },
	{ "parent", FIELD_INTEGER, .description = "0 for the root; null if unplaced." },
	{ "depth", FIELD_INTEGER, .description = "1 for a call in the root." },
	DECISION_FIELDS,
	REAL_REASON_FIELD,
	{ "children", FIELD_OBJECTS, .fields = node_fields,
	  .description = "The decisions on calls in the callee." },
	{ 0 },
};

/* read_nodes selects the callee's body in the place of real_reason. */
#define CALLEE_BODY_COLUMN ((int)ARRAY_LENGTH(node_fields) - 3)

static const char *const tail_call_kinds[] = { "optimized", "loop", "helper", NULL };

static const struct field tail_call_fields[] = {
	{ "caller", FIELD_TEXT, .description = "The method that makes the call." },
	{ "callee", FIELD_TEXT, .description = "Null for an indirect call." },
	{ "prefixed", FIELD_BOOLEAN, .description = "Whether the IL asks for a tail call." },
	{ "kind", FIELD_TEXT, .description = "Null if refused.", .choices = tail_call_kinds },
	{ "reason", FIELD_TEXT, .description = "The runtime's text; null for a success." },
	{ 0 },
};

static const struct field document_fields[] = {
	COMPILATION_FIELDS,
	{ "decisions", FIELD_OBJECTS, .fields = node_fields,
	  .description = "The decisions on calls in the root." },
	{ "unplaced", FIELD_OBJECTS, .fields = node_fields,
	  .description = "The decisions whose parent is unknown." },
	{ "tail_calls", FIELD_OBJECTS, .fields = tail_call_fields,
	  .description = "The JIT's decisions on tail calls." },
	{ 0 },
};

/* A node among its siblings. A parent may come after its children: see `discarded`. */
struct tree_node {
	json_t *decision; /* a reference */
	bool is_attached;
	struct tree_node *first_child;
	struct tree_node *next_sibling;
};

static void attach(struct tree_node *node, int depth, json_t *siblings)
{
	if (node->is_attached || depth > NESTING_MAX)
		return;

	json_t *children = json_array();
	node->is_attached = true;
	json_object_set_new(node->decision, "children", children);
	json_array_append(siblings, node->decision);
	for (struct tree_node *child = node->first_child; child; child = child->next_sibling)
		attach(child, depth + 1, children);
}

static struct tree_node *node_at(struct map *nodes, int64_t ordinal)
{
	return map_ensure_id(nodes, (uint64_t)ordinal, sizeof(struct tree_node), NULL);
}

/* Reads backward, since each node goes to the front of its siblings. */
static void read_nodes(struct request *request, int64_t build, int64_t tree, struct map *nodes)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT n.ordinal, n.parent, n.depth, " DECISION_COLUMNS ", n.callee"
		" FROM node n" DECISION_JOINS " WHERE n.tree = ?1 ORDER BY n.ordinal DESC",
		tree);

	while (sql_next(rows)) {
		struct tree_node *node = node_at(nodes, sql_integer(rows, 0));
		struct tree_node *parent =
			node_at(nodes, sql_is_null(rows, 1) ? NO_PARENT : sql_integer(rows, 1));

		node->decision = sql_object(rows, node_fields);
		add_real_reason(request, build, sql_integer(rows, CALLEE_BODY_COLUMN),
				node->decision);
		node->next_sibling = parent->first_child;
		parent->first_child = node;
	}
}

static json_t *attach_children_of(struct map *nodes, int64_t parent)
{
	json_t *array = json_array();

	for (struct tree_node *node = node_at(nodes, parent)->first_child; node;
	     node = node->next_sibling)
		attach(node, 1, array);
	return array;
}

static void add_tree(struct request *request, int64_t build, int64_t tree)
{
	AUTO_MAP struct map nodes = { 0 };

	read_nodes(request, build, tree, &nodes);

	json_t *placed = attach_children_of(&nodes, 0);
	json_t *unplaced = attach_children_of(&nodes, NO_PARENT);
	/* What is nested too deeply is still shown, with its parent's ordinal. */
	MAP_FOREACH (struct tree_node, node, &nodes) {
		if (node->decision)
			attach(node, 1, unplaced);
	}
	MAP_FOREACH (struct tree_node, node, &nodes)
		json_decref(node->decision);
	reply_set(request, "decisions", placed);
	reply_set(request, "unplaced", unplaced);
}

static json_t *list_tail_calls(struct request *request, int64_t tree)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT method_name((SELECT method FROM body WHERE id = t.caller)),"
		" method_name((SELECT method FROM body WHERE id = t.callee)), t.prefixed,"
		" CASE t.kind WHEN 0 THEN 'optimized' WHEN 1 THEN 'loop' WHEN 2 THEN 'helper' END,"
		" (SELECT text FROM reason WHERE id = t.reason)"
		" FROM tail_call t WHERE t.tree = ?1 ORDER BY t.ordinal",
		tree);

	return sql_objects(rows, tail_call_fields);
}

static int show_compilation(struct request *request)
{
	int64_t id;

	if (request_row_id(request, "compilation", &id) < 0)
		return -EINVAL;

	AUTO_SQL struct sql *row = sql_select(request, select_compilation, id);
	if (!sql_next(row))
		return request_fail(request, FAILURE_NOT_FOUND, "no such compilation: %" PRId64,
				    id);

	int64_t tree = sql_integer(row, TREE_COLUMN);
	reply_set_all(request, sql_object(row, list_fields));
	add_tree(request, sql_integer(row, BUILD_COLUMN), tree);
	reply_set(request, "tail_calls", list_tail_calls(request, tree));
	return 0;
}

const struct route compilation_route = {
	.path = "/v1/compilations/{id}",
	.name = "compilation",
	.summary = "One compilation, with its inline tree and tail calls",
	.kind = ROUTE_DOCUMENT,
	.fields = document_fields,
	.run = show_compilation,
	.print_text = print_compilation_tree,
};
