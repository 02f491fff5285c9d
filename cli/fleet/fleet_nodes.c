#include "cli/fleet/fleet_nodes.h"

#include <inttypes.h>
#include <sys/param.h>

/* A server takes 256 KiB of query by default. */
#define KEYS_IN_QUERY_MAX 5000

static void add_node(struct arena *arena, struct texts *nodes, const char *node)
{
	size_t place = 0;

	while (place < nodes->count && strcmp(nodes->items[place], node) < 0)
		place++;
	if (place == NODES_NAMED_MAX ||
	    (place < nodes->count && text_equal(nodes->items[place], node)))
		return;
	if (nodes->count < NODES_NAMED_MAX)
		LIST_ADD(arena, *nodes, NULL);
	for (size_t i = nodes->count - 1; i > place; i--)
		nodes->items[i] = nodes->items[i - 1];
	nodes->items[place] = arena_strdup(arena, node);
}

/* Fills `by_verdict` with an array of nodes for each "KEY INLINED". */
static int select_nodes(struct fleet *fleet, const char *build, const char *key_column,
			struct witnesses witnesses, json_t *by_verdict)
{
	AUTO_BUFFER struct buffer keys = { 0 };
	AUTO_JSON json_t *rows = NULL;

	LIST_FOREACH (witness, witnesses)
		buffer_printf(&keys, "%s%" PRIu64, keys.size ? "," : "", witness->key);
	if (fleet_select(
		    fleet, &rows,
		    "SELECT concat(toString(%s), ' ', toString(inlined)) AS verdict, "
		    "arraySlice(arraySort(groupUniqArray(%s)), 1, %d) AS nodes "
		    "FROM verdicts FINAL WHERE %s AND build = %s AND %s IN (%s) GROUP BY verdict",
		    key_column, fleet_node(fleet), NODES_NAMED_MAX, fleet_condition(fleet),
		    fleet_text(fleet, build), key_column, buffer_text(&keys)))
		return EXIT_ERROR;
	JSON_FOREACH (row, rows)
		json_object_set(by_verdict, member_text(row, "verdict", ""),
				json_object_get(row, "nodes"));
	return EXIT_OK;
}

int fleet_find_nodes(struct fleet *fleet, const char *build, const char *key_column,
		     struct witnesses witnesses, struct texts *nodes)
{
	for (size_t first = 0; first < witnesses.count; first += KEYS_IN_QUERY_MAX) {
		const struct witnesses batch = { witnesses.items + first,
						 MIN(witnesses.count - first, KEYS_IN_QUERY_MAX) };
		AUTO_JSON json_t *by_verdict = json_object();

		if (select_nodes(fleet, build, key_column, batch, by_verdict) != EXIT_OK)
			return EXIT_ERROR;
		LIST_FOREACH (witness, batch) {
			AUTO_FREE char *verdict =
				xasprintf("%" PRIu64 " %d", witness->key, witness->inlined);

			JSON_FOREACH (node, json_object_get(by_verdict, verdict))
				add_node(&fleet->arena, &nodes[witness->change],
					 json_string_value(node) ?: "");
		}
	}
	return EXIT_OK;
}
