#include "store/read/compilation_walk.h"

#include "common/buffer.h"
#include "store/tree_index.h"

#define FIRST_BATCH_BLOCKS 16
/* Looking into a block takes about as long as finding the trees of this many methods. */
#define METHODS_PER_BLOCK 128
/* A filter on own code needs no look at the nodes of most trees, so fewer bodies pay. */
#define OWN_BODIES_PER_BLOCK 32
/* Reading a block takes about as long as finding the blocks of this many trees. */
#define TREES_PER_BLOCK 2

#define FILTERED_PROCESSES                                                                         \
	"SELECT id FROM process WHERE id IN " NAMED_PROCESSES                                      \
	" OR :processes IS NULL AND service = :service AND :build IN (0, build)"

/* Counts are kept by time, process, tier and reason, each with the range of ids that it covers. */
static void find_processes_and_ids(struct walk *walk)
{
	static const char statement[] =
		"SELECT json_group_array(DISTINCT process), min(first_compilation),"
		" max(last_compilation) FROM compilation_count c WHERE bucket BETWEEN :from AND :to"
		" AND :tiers & (1 << tier)"
		" AND (:service = 0 AND :processes IS NULL OR +process IN (" FILTERED_PROCESSES "))"
		" AND (:reason = 0 OR EXISTS (SELECT 1 FROM decision_count WHERE bucket = c.bucket"
		"  AND process = c.process AND tier = c.tier AND reason = :reason))";
	const struct filter *filter = walk->scan.filter;
	const struct history_search *search = walk->search;
	const char *processes;
	int64_t first, last;

	if (search->tiers == -1 && !search->reason && !filter->since &&
	    filter->until == INT64_MAX) {
		if (filter->service || filter->processes)
			walk->processes.statement = FILTERED_PROCESSES;
		return;
	}

	AUTO_SQL struct sql *row =
		scan_query(&walk->scan, statement, bucket_of(filter->since),
			   bucket_of(filter->until), search->tiers, search->reason);
	if (!sql_read(row, &processes, &first, &last))
		return;
	walk->processes = (struct candidates){ "SELECT value FROM json_each(:key)",
					       sql_from_text(processes) };
	scan_restrict(&walk->scan, first, last);
}

/* With AS_CALLER, AS_INLINED and AS_REFUSED. */
#define AS_ROOT (1U << 8)

static void offer_trees(struct walk *walk, struct ids trees)
{
	ids_sort_unique(&trees);
	if (!walk->knows_trees || trees.count < walk->trees.count)
		walk->trees = trees;
	walk->knows_trees = true;
}

static void offer_trees_of(struct walk *walk, struct ids bodies, unsigned roles)
{
	struct reader *reader = walk->scan.reader;
	struct ids trees = { 0 };

	LIST_FOREACH (body, bodies) {
		AUTO_SQL struct sql *rooted =
			reader_query(reader, "SELECT id FROM tree WHERE root = ?1", *body);

		while (roles & AS_ROOT && sql_next(rooted))
			LIST_ADD(reader_arena(reader), trees, sql_integer(rooted, 0));
		if (roles != AS_ROOT)
			tree_index_find(&reader->sql, *body, roles, reader_arena(reader), &trees);
	}
	offer_trees(walk, trees);
}

static void try_methods(struct walk *walk, struct body_set *set, unsigned roles)
{
	if (set->methods && !set->is_listed &&
	    set->methods->count <= walk->scan.limit * METHODS_PER_BLOCK)
		offer_trees_of(walk, body_set_list(walk->scan.reader, set), roles);
}

static void try_own_bodies(struct walk *walk)
{
	size_t most = walk->scan.limit * OWN_BODIES_PER_BLOCK;
	AUTO_SQL struct sql *rows = scan_query(
		&walk->scan, "SELECT id FROM body WHERE module IN " OWN_MODULES " LIMIT :most",
		most + 1);
	struct ids bodies = reader_collect_ids(walk->scan.reader, rows);

	if (bodies.count <= most)
		offer_trees_of(walk, bodies, AS_ROOT | AS_CALLER | AS_CALLEE);
}

static unsigned callee_roles(const struct history_search *search)
{
	if (search->reason || search->inlined == 0)
		return AS_REFUSED;
	return search->inlined == 1 ? AS_INLINED : AS_CALLEE;
}

static void begin(struct walk *walk)
{
	const struct history_search *search = walk->search;
	struct reader *reader = walk->scan.reader;
	struct ids trees = { 0 };

	walk->roots.methods = search->roots;
	walk->callers.methods = search->callers;
	walk->callees.methods = search->callees;
	if (search->reason > COMMON_REASONS) {
		tree_index_find(&reader->sql, rare_reason_key(search->reason), AS_REFUSED,
				reader_arena(reader), &trees);
		offer_trees(walk, trees);
	}
}

static void find_trees(struct walk *walk, bool is_first_batch)
{
	try_methods(walk, &walk->roots, AS_ROOT);
	try_methods(walk, &walk->callers, AS_CALLER);
	try_methods(walk, &walk->callees, callee_roles(walk->search));
	if (walk->scan.filter->own && !walk->knows_trees && !is_first_batch)
		try_own_bodies(walk);
}

/* Given a limit, SQLite leaves each process's blocks at the first that misses the batch. */
static struct sql *select_batch(struct walk *walk, const char *condition, struct sql_value key)
{
	AUTO_FREE char *text = xasprintf(
		"SELECT " BLOCK_COLUMNS ", iif(time < :until AND " PROCESS_PASSES ", 1, 0)"
		" FROM compilation_block %s AND id + count > :first ORDER BY id ASC LIMIT :limit",
		condition);

	return scan_query(&walk->scan, text, key);
}

#define IN_RANGE(id) id " BETWEEN :first - 128 AND :last"
_Static_assert(BLOCK_ROWS_MAX == 128 && TREES_PER_KEY == 8, "the SQL is out of step");

static struct sql *select_by_trees(struct walk *walk)
{
	return select_batch(walk,
			    "WHERE id IN (SELECT block FROM compilation_index WHERE " IN_RANGE(
				    "block") " AND key IN (SELECT value / 8 FROM json_each(:key)))",
			    sql_from_text(ids_json(reader_arena(walk->scan.reader), walk->trees)));
}

static struct sql *select_by_processes(struct walk *walk)
{
	if (!walk->processes.statement)
		return select_batch(walk, "WHERE " IN_RANGE("id"), sql_id(0));

	AUTO_FREE char *condition = xasprintf(
		"INDEXED BY compilation_block_by_process WHERE process IN (%s) AND " IN_RANGE("id"),
		walk->processes.statement);

	return select_batch(walk, condition, walk->processes.key);
}

static void start_batch(struct walk *walk)
{
	size_t number = walk->batch_count++;

	sql_releasep(&walk->batch);
	walk->blocks_left = walk->scan.limit = (size_t)FIRST_BATCH_BLOCKS << number;
	if (number == 0)
		begin(walk);
	if (number == 1)
		find_processes_and_ids(walk);
	find_trees(walk, number == 0);

	bool has_few_trees =
		walk->knows_trees && walk->trees.count <= walk->scan.limit * TREES_PER_BLOCK;

	walk->batch = has_few_trees && number % 2 == 1 ? select_by_trees(walk)
						       : select_by_processes(walk);
}

static bool tree_passes(struct walk *walk)
{
	static const char statement[] =
		"SELECT 1 FROM tree t CROSS JOIN body ON body.id = t.root WHERE t.id = ?1"
		" AND (NOT ?2 OR t.own > 0 OR " IS_OWN ") AND in_set(?3, method)";
	bool own = walk->scan.filter->own;
	bool added;

	if (!own && !walk->search->roots)
		return true;

	bool *passes = map_ensure_id(&walk->tree_passes, walk->row.tree, sizeof(*passes), &added);
	if (added)
		*passes = reader_select(walk->scan.reader, statement, walk->row.tree, own,
					sql_pointer(walk->search->roots));
	return *passes;
}

static bool next_block(struct walk *walk)
{
	const int passes_column = 6;
	struct scan *scan = &walk->scan;
	struct open_block *block = &walk->block;
	int64_t last = block->id + (int64_t)block->rows.count - 1;

	if (block->rows.count > 0)
		scan_pass(scan, scan->descending ? block->id : last);
	if (walk->blocks_left == 0)
		start_batch(walk);
	if (!open_block_read(&scan->reader->sql, walk->batch, block))
		return false;
	walk->blocks_left--;
	walk->rows_left = sql_integer(walk->batch, passes_column) ? block->rows.count : 0;
	return true;
}

static bool row_passes(const struct walk *walk)
{
	const struct compilation_row *row = &walk->row;
	const struct history_search *search = walk->search;
	const struct scan *scan = &walk->scan;

	return row->id >= scan->first && row->id <= scan->last &&
	       row->time >= scan->filter->since && row->time < scan->filter->until &&
	       search->tiers & 1 << row->tier &&
	       (search->final == NO_VALUE ||
		search->final == ((row->flags & COMPILATION_FINAL) != 0));
}

bool walk_next(struct walk *walk)
{
	const struct open_block *block = &walk->block;

	while (walk->rows_left > 0 || next_block(walk)) {
		if (walk->rows_left == 0)
			continue;

		size_t left = walk->rows_left--;
		size_t index = walk->scan.descending ? left - 1 : block->rows.count - left;

		if (walk->knows_trees && !ids_contain(walk->trees, open_block_tree(block, index)))
			continue;
		walk->row = open_block_row(block, index);
		if (row_passes(walk) && tree_passes(walk))
			return true;
	}
	return false;
}

void walk_end(struct walk *walk)
{
	sql_releasep(&walk->batch);
	map_free(&walk->tree_passes);
}
