#include "query/history/candidate_trees.h"

#include "query/stored_codes.h"

#define FEW_METHODS 100
/* With more own methods than this, own code is common enough to be met by reading on. */
#define OWN_BODIES_MAX 2000

#define BODIES_IN_SET "(SELECT b.id FROM json_each(?1) j CROSS JOIN body b ON b.method = j.value)"

/* ?1, ?2 and ?3 are the service, build and pid. */
#define OWN_BODIES                                                                                 \
	"SELECT id FROM body WHERE module IN (SELECT o.id FROM build b"                            \
	" CROSS JOIN module o ON o.flags & " SQL_MODULE_OWN                                        \
	" CROSS JOIN build_module u ON u.build = b.id AND u.module = o.id"                         \
	" WHERE ?1 IN (0, b.service) AND ?2 IN (0, b.id)"                                          \
	" AND (?3 = 0 OR b.id IN (SELECT build FROM process WHERE pid = ?3)))"

struct method_search {
	const struct method_set *methods;
	const char *text;
};

/* Its `methods` is NULL if none was asked for. */
static struct method_search narrowest_method_search(const struct walk_hints *hints)
{
	const struct method_search searches[] = {
		{ hints->roots, "SELECT id FROM tree WHERE root IN " BODIES_IN_SET },
		{ hints->callers, "SELECT tree FROM node WHERE caller IN " BODIES_IN_SET },
		{ hints->callees, "SELECT tree FROM node WHERE callee IN " BODIES_IN_SET },
	};
	struct method_search best = searches[0];

	for (size_t i = 1; i < ARRAY_LENGTH(searches); i++) {
		const struct method_set *methods = searches[i].methods;

		if (methods && (!best.methods || methods->count < best.methods->count))
			best = searches[i];
	}
	return best;
}

bool hints_name_few_methods(const struct walk_hints *hints)
{
	const struct method_set *methods = narrowest_method_search(hints).methods;

	return methods && methods->count <= FEW_METHODS;
}

static struct sql *select_by_methods(struct request *request, const struct walk_hints *hints)
{
	struct method_search search = narrowest_method_search(hints);

	if (!search.methods)
		return NULL;

	struct sql *rows = sql_select(request, search.text);
	sql_bind_set_as_json(rows, 1, search.methods);
	return rows;
}

static struct sql *select_by_own_code(struct request *request)
{
	const struct filter *filter = &request->filter;

	if (sql_scalar(request, OWN_BODIES " LIMIT 1 OFFSET ?4", filter->service, filter->build,
		       filter->pid, OWN_BODIES_MAX))
		return NULL;
	return sql_select(request,
			  "WITH own_body AS (" OWN_BODIES ")"
			  " SELECT id FROM tree WHERE root IN own_body"
			  " UNION ALL SELECT tree FROM node WHERE caller IN own_body"
			  " UNION ALL SELECT tree FROM node WHERE callee IN own_body",
			  filter->service, filter->build, filter->pid);
}

static struct sql *select_trees(struct request *request, const struct walk_hints *hints,
				int64_t reason)
{
	struct sql *rows = NULL;

	if (hints_name_few_methods(hints))
		return select_by_methods(request, hints);
	if (reason > COMMON_REASONS)
		return sql_select(request,
				  "SELECT tree FROM node WHERE reason = ?1 AND " SQL_REASON_IS_RARE,
				  reason);
	if (request->filter.own)
		rows = select_by_own_code(request);
	return rows ? rows : select_by_methods(request, hints);
}

bool candidate_trees_find(struct request *request, const struct walk_hints *hints, int64_t reason,
			  struct map *trees)
{
	AUTO_SQL struct sql *rows = select_trees(request, hints, reason);
	int64_t previous = 0;

	if (!rows)
		return false;
	while (sql_next(rows)) {
		int64_t tree = sql_integer(rows, 0);

		if (tree != previous)
			*(int64_t *)map_ensure_id(trees, (uint64_t)tree, sizeof(tree), NULL) = tree;
		previous = tree;
	}
	return true;
}
