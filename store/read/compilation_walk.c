#include "store/read/compilation_walk.h"

#include "common/buffer.h"

#define FIRST_BATCH 200
/* Looking into one compilation takes about as long as passing over this many index entries. */
#define ENTRIES_PER_ROW 16

#define FILTERED_PROCESSES                                                                         \
	"SELECT id FROM process WHERE pid = :pid"                                                  \
	" OR :pid = 0 AND service = :service AND :build IN (0, build)"

/* Counts are kept by time, process, tier and reason, each with the range of ids that it covers. */
static void find_processes_and_ids(struct walk *walk)
{
	static const char statement[] =
		"SELECT json_group_array(DISTINCT process), min(first_compilation),"
		" max(last_compilation) FROM compilation_count c WHERE bucket BETWEEN :from AND :to"
		" AND :tiers & (1 << tier)"
		" AND (:service = 0 AND :pid = 0 OR +process IN (" FILTERED_PROCESSES "))"
		" AND (:reason = 0 OR EXISTS (SELECT 1 FROM decision_count WHERE bucket = c.bucket"
		"  AND process = c.process AND tier = c.tier AND reason = :reason))";
	const struct filter *filter = walk->scan.filter;
	const struct history_search *search = walk->search;
	const char *processes;
	int64_t first, last;

	if (search->tiers == -1 && !search->reason && !filter->since &&
	    filter->until == INT64_MAX) {
		if (filter->service || filter->pid)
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

#define NAMED_BODIES                                                                               \
	"WITH y AS (SELECT body.id FROM json_each(:key) CROSS JOIN body ON method = value) "
#define OWN_BODY_IDS "SELECT id FROM body WHERE module IN " OWN_MODULES
#define OWN_BODIES "WITH y AS NOT MATERIALIZED (" OWN_BODY_IDS ") "
#define AS_ROOT "SELECT t.id FROM y CROSS JOIN tree t ON t.root = y.id"
#define AS_CALLER "SELECT n.tree FROM y CROSS JOIN node n ON n.caller = y.id"
#define AS_CALLEE "SELECT n.tree FROM y CROSS JOIN node n ON n.callee = y.id"

/* Takes the statement for the walk's trees if it has fewer rows than `*fewest`. */
static void try_trees(struct walk *walk, size_t *fewest, const char *statement,
		      struct sql_value key)
{
	AUTO_FREE char *counting =
		xasprintf("SELECT :key, count(*) FROM (%s LIMIT :most)", statement);
	AUTO_SQL struct sql *row = scan_query(&walk->scan, counting, key, *fewest);

	if (sql_next(row) && (size_t)sql_integer(row, 1) < *fewest) {
		*fewest = (size_t)sql_integer(row, 1);
		walk->trees = (struct candidates){ statement, key };
	}
}

static void try_methods(struct walk *walk, size_t *fewest, const char *statement,
			const struct method_set *methods)
{
	if (methods && methods->count < *fewest)
		try_trees(walk, fewest, statement,
			  sql_from_text(method_set_text(reader_arena(walk->scan.reader), methods)));
}

/* Most own methods may be in no tree, and each costs three look-ups to tell. */
static bool has_few_own_bodies(struct walk *walk, size_t most)
{
	AUTO_SQL struct sql *beyond =
		scan_query(&walk->scan, OWN_BODY_IDS " LIMIT 1 OFFSET :most", most);

	return !sql_next(beyond);
}

static void find_trees(struct walk *walk)
{
	const struct history_search *search = walk->search;
	size_t fewest = walk->scan.limit * ENTRIES_PER_ROW;

	try_methods(walk, &fewest, NAMED_BODIES AS_ROOT, search->roots);
	try_methods(walk, &fewest, NAMED_BODIES AS_CALLER, search->callers);
	try_methods(walk, &fewest, NAMED_BODIES AS_CALLEE, search->callees);
	if (search->reason > COMMON_REASONS)
		try_trees(walk, &fewest,
			  "SELECT tree FROM node WHERE reason = :key AND " REASON_IS_RARE,
			  sql_id(search->reason));
	if (walk->scan.filter->own && !walk->trees.statement && has_few_own_bodies(walk, fewest))
		try_trees(walk, &fewest,
			  OWN_BODIES AS_ROOT " UNION ALL " AS_CALLER " UNION ALL " AS_CALLEE,
			  sql_id(0));
}

/* Given a limit, SQLite leaves each candidate's compilations at the first that misses the batch. */
static struct sql *select_batch(struct walk *walk, const char *column, struct candidates candidates)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text,
			"SELECT id, tree, iif(time >= :since AND time < :until"
			" AND :tiers & (1 << tier) AND :final IN (-1, flags & :final_flag != 0)"
			" AND " PROCESS_PASSES ", 1, 0) FROM compilation");
	if (candidates.statement)
		buffer_printf(&text, " INDEXED BY compilation_by_%s WHERE %s IN (%s) AND", column,
			      column, candidates.statement);
	else
		buffer_add_text(&text, " WHERE");
	buffer_add_text(&text, " id BETWEEN :first AND :last ORDER BY id ASC LIMIT :limit");
	return scan_query(&walk->scan, buffer_text(&text), walk->search->tiers, walk->search->final,
			  COMPILATION_FINAL, candidates.key);
}

static void start_batch(struct walk *walk)
{
	size_t number = walk->batch_count++;

	sql_releasep(&walk->batch);
	walk->rows_left = walk->scan.limit = (size_t)FIRST_BATCH << number;
	if (number == 1)
		find_processes_and_ids(walk);
	if (number > 0 && !walk->trees.statement)
		find_trees(walk);
	if (walk->trees.statement && number % 2 == 1)
		walk->batch = select_batch(walk, "tree", walk->trees);
	else
		walk->batch = select_batch(walk, "process", walk->processes);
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

	bool *passes = map_ensure_id(&walk->tree_passes, walk->tree, sizeof(*passes), &added);
	if (added)
		*passes = reader_select(walk->scan.reader, statement, walk->tree, own,
					sql_pointer(walk->search->roots));
	return *passes;
}

bool walk_next(struct walk *walk)
{
	bool passes;

	do {
		if (walk->rows_left == 0)
			start_batch(walk);
		if (!sql_read(walk->batch, &walk->id, &walk->tree, &passes))
			return false;
		walk->rows_left--;
		scan_pass(&walk->scan, walk->id);
	} while (!passes || !tree_passes(walk));
	return true;
}

void walk_end(struct walk *walk)
{
	sql_releasep(&walk->batch);
	map_free(&walk->tree_passes);
}
