#include "store/final_code.h"

#define CACHED_REASON "noinline per IL/cached result"

struct method_key {
	uint64_t handle; /* the runtime reuses it once a method is collected */
	int64_t root;
};

struct final_method {
	int64_t compilation;
	struct tree_key {
		int64_t tree;
		int64_t osr;
	} code;
};

static int64_t cached_reason(struct store *store)
{
	return store_select(store, "SELECT id FROM reason WHERE text = '" CACHED_REASON "'");
}

_Static_assert(NODE_DISCARDED == 2 && NODE_GUARDED == 4 && NODE_OWN == 8, "the SQL names them");

/* Adds the tree's decisions to the build's sites, or with a sign of -1 takes them away. */
static void count_sites(const struct final_code *code, int64_t tree, int sign)
{
	store_run(code->store,
		  "INSERT OR FAIL INTO build_site"
		  " SELECT ?1, b.method, c.target, c.nth, n.caller, n.il_offset,"
		  "  ?3 * (n.reason IS NULL), ?3 * (n.reason IS NULL AND n.flags & 4),"
		  "  ?3 * (n.reason NOT NULL), n.reason, n.flags & 8 <> 0"
		  " FROM node n"
		  " CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset"
		  " CROSS JOIN body b ON b.id = n.caller"
		  " WHERE n.tree = ?2 AND NOT n.flags & 2"
		  " ON CONFLICT DO UPDATE SET inlined = inlined + excluded.inlined,"
		  "  guarded = guarded + excluded.guarded, refused = refused + excluded.refused,"
		  "  own = own | excluded.own,"
		  "  reason = iif(reason IS NULL OR reason = ?4,"
		  "   coalesce(excluded.reason, reason), reason)",
		  sql_int(code->ids.build), sql_int(tree), sql_int(sign),
		  sql_int(cached_reason(code->store)));
}

#define SITES_OF_TREE                                                                              \
	" build = ?1 AND (caller, target, nth) IN (SELECT b.method, c.target, c.nth FROM node n"   \
	" CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset"                    \
	" CROSS JOIN body b ON b.id = n.caller WHERE n.tree = ?2"

static void uncount_sites(const struct final_code *code, int64_t tree)
{
	struct sql_value build = sql_int(code->ids.build);

	count_sites(code, tree, -1);
	store_run(code->store,
		  "DELETE FROM build_site WHERE" SITES_OF_TREE ") AND inlined + refused <= 0",
		  build, sql_int(tree));
	/* The tree may have been the only one to give a site its reason. */
	store_run(code->store,
		  "UPDATE build_site SET reason = iif(refused = 0, NULL, coalesce("
		  " (SELECT other.reason FROM node other"
		  "  CROSS JOIN build_tree t ON t.build = ?1 AND t.tree = other.tree"
		  "  WHERE other.caller = build_site.body"
		  "   AND other.il_offset = build_site.il_offset"
		  "   AND other.reason <> ?3 AND NOT other.flags & 2), nullif(?3, 0), reason))"
		  " WHERE" SITES_OF_TREE " AND n.reason NOT NULL)",
		  build, sql_int(tree), sql_int(cached_reason(code->store)));
}

#define BUILD_TREE_KEY " build = ?1 AND tree = ?2 AND mode = ?3 AND osr = ?4"
#define BUILD_TREE_VALUES(code, key)                                                               \
	SQL_VALUES(sql_int((code)->ids.build), sql_int((key)->tree), sql_int((code)->mode),        \
		   sql_int((key)->osr))

static void join_build(const struct final_code *code, const struct tree_key *key)
{
	struct sql_values row = BUILD_TREE_VALUES(code, key);

	if (store_run_with(code->store,
			   "UPDATE OR FAIL build_tree SET processes = processes + 1"
			   " WHERE" BUILD_TREE_KEY,
			   row) > 0)
		return;
	store_insert_with(code->store, "INSERT INTO build_tree VALUES (?, ?, ?, ?, 1)", row);
	count_sites(code, key->tree, 1);
}

static void leave_build(const struct final_code *code, const struct tree_key *key)
{
	struct sql_values row = BUILD_TREE_VALUES(code, key);

	store_run_with(code->store,
		       "UPDATE build_tree SET processes = processes - 1 WHERE" BUILD_TREE_KEY, row);
	if (store_run_with(code->store,
			   "DELETE FROM build_tree WHERE processes <= 0 AND" BUILD_TREE_KEY,
			   row) > 0)
		uncount_sites(code, key->tree);
}

static int64_t *tree_users(struct final_code *code, const struct tree_key *key)
{
	return map_ensure(&code->trees, key, sizeof(*key), sizeof(int64_t), NULL);
}

static struct final_method *method_of(struct final_code *code, uint64_t handle, int64_t root)
{
	const struct method_key key = { handle, root };

	return map_ensure(&code->methods, &key, sizeof(key), sizeof(struct final_method), NULL);
}

void final_code_load(struct final_code *code)
{
	sqlite3_stmt *row = store_query(
		code->store,
		"SELECT c.id, c.tree, c.tier, c.handle, t.root FROM compilation c"
		" CROSS JOIN tree t ON t.id = c.tree WHERE c.process = ? AND c.flags & ?",
		sql_int(code->ids.process), sql_int(COMPILATION_FINAL));

	while (store_next(code->store, row)) {
		const struct final_method method = {
			sqlite3_column_int64(row, 0),
			{ sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2) == TIER_OSR },
		};

		(*tree_users(code, &method.code))++;
		if (method.code.osr)
			*method_of(code, (uint64_t)sqlite3_column_int64(row, 3),
				   sqlite3_column_int64(row, 4)) = method;
	}
}

void final_code_free(struct final_code *code)
{
	map_free(&code->methods);
	map_free(&code->trees);
}

bool final_code_admits(const struct final_code *code, const struct final_candidate *candidate)
{
	if (!candidate->osr)
		return true;

	const struct method_key key = { candidate->handle, candidate->root };
	const struct final_method *method = map_find(&code->methods, &key, sizeof(key));
	return !method || method->code.osr;
}

static void retire(struct final_code *code, const struct final_method *method)
{
	int64_t *users = tree_users(code, &method->code);

	store_run(code->store,
		  "UPDATE compilation SET flags = flags & ~?, handle = NULL WHERE id = ?",
		  sql_int(COMPILATION_FINAL), sql_int(method->compilation));
	if (--*users > 0)
		return;
	map_remove(&code->trees, users);
	leave_build(code, &method->code);
}

void final_code_add(struct final_code *code, const struct final_candidate *candidate,
		    int64_t compilation)
{
	const struct final_method added = { compilation, { candidate->tree, candidate->osr } };
	struct final_method *method = method_of(code, candidate->handle, candidate->root);

	if ((*tree_users(code, &added.code))++ == 0)
		join_build(code, &added.code);
	if (method->compilation)
		retire(code, method);
	*method = added;
}

void final_code_set_mode(struct final_code *code, enum process_mode mode)
{
	const struct final_code before = *code;

	if (mode == code->mode)
		return;
	code->mode = mode;
	MAP_FOREACH (int64_t, users, &code->trees) {
		struct tree_key key;

		memcpy(&key, map_key(users).data, sizeof(key));
		join_build(code, &key);
		leave_build(&before, &key);
	}
}
