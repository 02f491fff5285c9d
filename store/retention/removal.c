#include "store/retention/removal.h"

#include "store/compilation_blocks.h"
#include "store/retention/history.h"
#include "store/write/calls.h"
#include "store/write/compilations.h"

#define STEP_ROWS 200
#define STEP_SMALL_ROWS 2000

struct id_batch {
	int64_t ids[STEP_ROWS];
	size_t count;
};

/* Read first and delete afterwards: changing a table under an open query is not safe. */
static struct id_batch select_batch(struct store *store, const char *sql, int64_t owner)
{
	AUTO_SQL struct sql *row = store_query(store, sql, owner, STEP_ROWS);
	struct id_batch batch = { 0 };

	while (sql_next(row))
		batch.ids[batch.count++] = sql_integer(row, 0);
	return batch;
}

static void drop_tree_if_unused(struct store *store, int64_t tree)
{
	store->pruning.removed += store_drop_unused_tree(store, tree);
}

/* The counts go with the last compilation that they cover, as they are the index on time. */
static void drop_counts(struct store *store, const struct compilation_block *block)
{
	int64_t process = block->rows[0].process;
	int64_t last_compilation = block->rows[block->count - 1].id;

	for (size_t i = 0; i < block->count; i++) {
		int64_t bucket = bucket_of(block->rows[i].time);

		if (i > 0 && bucket == bucket_of(block->rows[i - 1].time))
			continue;
		store_run(store,
			  "DELETE FROM compilation_count"
			  " WHERE bucket = ? AND process = ? AND last_compilation <= ?",
			  bucket, process, last_compilation);
		store_run(store,
			  "DELETE FROM decision_count WHERE bucket = ?1 AND process = ?2"
			  " AND tier NOT IN (SELECT tier FROM compilation_count"
			  "  WHERE bucket = ?1 AND process = ?2)",
			  bucket, process);
	}
}

/* Returns the number of compilations that it held. */
static size_t drop_oldest_block(struct store *store, int64_t process)
{
	int64_t id = store_select(store, "SELECT min(id) FROM compilation_block WHERE process = ?",
				  process);
	struct compilation_block block;

	block_load(&store->sql, id, &block);
	if (block.count == 0)
		return 0;
	drop_counts(store, &block);
	block_delete(&store->sql, &block);
	for (size_t i = 0; i < block.count; i++)
		drop_tree_if_unused(store, block.rows[i].tree);
	return block.count;
}

bool removal_trim_process(struct store *store, int64_t process)
{
	store_write_queues(store);

	size_t count = drop_oldest_block(store, process);

	if (count == 0)
		return false;
	store_run(store,
		  "UPDATE build SET revision = revision + 1"
		  " WHERE id = (SELECT build FROM process WHERE id = ?)",
		  process);
	return true;
}

void removal_drop_process(struct store *store, int64_t process)
{
	/* The build's final code outlives the process, and so must the doubt about it. */
	store_run(
		store,
		"UPDATE build SET had_gaps = 1 WHERE id = (SELECT build FROM process WHERE id = ?1"
		" AND (attached_late OR flags & ?2"
		"  OR EXISTS (SELECT 1 FROM gap WHERE process = ?1 AND cause != ?3)))",
		process, PROCESS_UNFINISHED | PROCESS_LACKS_EVENTS, gap_causes[GAP_TRIMMED]);
	store_run(store, "DELETE FROM gap WHERE process = ?", process);
	store_run(store,
		  "DELETE FROM dynamic_code"
		  " WHERE process = ?1 AND build = (SELECT build FROM process WHERE id = ?1)",
		  process);
	store_run(store, "DELETE FROM process WHERE id = ?", process);
}

void removal_drop_build(struct store *store, int64_t build)
{
	int64_t service = store_select(store, "SELECT service FROM build WHERE id = ?", build);

	if (history_keep_build(store, build))
		return;
	store_run(store, "INSERT OR IGNORE INTO removed_build VALUES (?)", build);
	store_run(store, "DELETE FROM build WHERE id = ?", build);
	store_run(store, "DELETE FROM build_label WHERE build = ?", build);
	store_run(store, "DELETE FROM dynamic_code WHERE build = ?", build);
	if (store_select(store, "SELECT 1 FROM build WHERE service = ?", service))
		return;
	history_drop_empty_service(store, service);
	store_run(store, "DELETE FROM service_compilations WHERE service = ?", service);
	store_run(store, "DELETE FROM service_decisions WHERE service = ?", service);
}

#define DELETE_SOME(table, owner, key)                                                             \
	"DELETE FROM " table " WHERE " owner " = ?1 AND (" key ") IN (SELECT " key " FROM " table  \
	" WHERE " owner " = ?1 LIMIT ?2)"

static bool delete_some(struct store *store, const char *const *statements, size_t count,
			int64_t owner)
{
	for (size_t i = 0; i < count; i++) {
		if (store_run(store, statements[i], owner, STEP_SMALL_ROWS) > 0)
			return true;
	}
	return false;
}

/* With its hash gone, a module that comes back gets a new row rather than half of this one. */
static void drop_unused_modules(struct store *store)
{
	if (store_run(store, "INSERT OR IGNORE INTO removed_module SELECT id FROM module"
			     " WHERE id NOT IN (SELECT module FROM build_module)") == 0)
		return;
	store_run(store, "UPDATE module SET hash = CAST(id AS BLOB) WHERE id IN removed_module");
	store_forget_ids(store);
}

static void continue_build(struct store *store, int64_t build)
{
	static const char *const statements[] = {
		DELETE_SOME("build_caller", "build", "caller"),
		DELETE_SOME("rare_site", "build", "kind, caller"),
		DELETE_SOME("cpu_site", "build", "bucket, caller, target, nth"),
		DELETE_SOME("cpu_method", "build", "bucket, method"),
		DELETE_SOME("cpu_call", "build", "callee, caller, stack_caller"),
		DELETE_SOME("cpu_other", "build", "bucket, kind, module"),
		DELETE_SOME("listed_method", "build", "method"),
		DELETE_SOME("build_assembly", "build", "name"),
		DELETE_SOME("build_file", "build", "content"),
		DELETE_SOME("build_problem", "build", "path"),
	};
	struct id_batch trees =
		select_batch(store, "SELECT tree FROM build_tree WHERE build = ? LIMIT ?", build);

	for (size_t i = 0; i < trees.count; i++) {
		store_run(store, "DELETE FROM build_tree WHERE build = ? AND tree = ?", build,
			  trees.ids[i]);
		drop_tree_if_unused(store, trees.ids[i]);
	}
	if (trees.count > 0 || delete_some(store, statements, ARRAY_LENGTH(statements), build))
		return;
	store_run(store, "DELETE FROM build_module WHERE build = ?", build);
	store_run(store, "DELETE FROM removed_build WHERE id = ?", build);
	drop_unused_modules(store);
}

static void continue_module(struct store *store, int64_t module)
{
	static const char *const statements[] = {
		DELETE_SOME("listing_block", "module", "last_body"),
		DELETE_SOME("file", "module", "id"),
	};
	struct id_batch bodies =
		select_batch(store, "SELECT id FROM body WHERE module = ? LIMIT ?", module);

	for (size_t i = 0; i < bodies.count; i++) {
		int64_t body = bodies.ids[i];

		calls_delete(store_connection(store), body);
		store_run(store, "DELETE FROM body WHERE id = ?", body);
		store->pruning.removed++;
	}
	if (bodies.count > 0 || delete_some(store, statements, ARRAY_LENGTH(statements), module))
		return;
	store_run(store, "DELETE FROM module WHERE id = ?", module);
	store_run(store, "DELETE FROM removed_module WHERE id = ?", module);
}

bool removal_continue(struct store *store)
{
	int64_t build = store_select(store, "SELECT min(id) FROM removed_build");
	int64_t module = store_select(store, "SELECT min(id) FROM removed_module");

	if (build)
		continue_build(store, build);
	else if (module)
		continue_module(store, module);
	return build || module;
}
