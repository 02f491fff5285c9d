#include "query/history/compilation_walk.h"

#include "common/map.h"
#include "query/history/candidate_trees.h"
#include "query/stored_codes.h"

#include <sys/param.h>

#define READ_BEFORE_NARROWING 200
#define READ_BEFORE_NARROWING_BY_FEW_METHODS 20
/* Passing over this many compilations takes about as long as one seek. */
#define READS_PER_SEEK 16
#define FEW_TREES 200

const struct field polling_fields[] = {
	{ "cursor", FIELD_TEXT,
	  .description =
		  "Pass it as after, in ascending order, to get what has been stored since." },
	{ 0 },
};

/* The compilations of one process or one tree, as an index yields them. */
struct lane {
	int64_t key;
	int64_t next_id;
};

struct compilation_walk {
	struct request *request;
	struct walk_hints hints;
	struct id_range ids; /* those not yet visited */
	bool descending;
	int64_t tiers;		   /* a bit for each tier that passes */
	int64_t final;		   /* 0, 1, or -1 for either */
	struct map process_passes; /* of bool, by process */

	int64_t reason_id;
	const char *tree_statement; /* NULL if every tree passes */
	struct map tree_passes;	    /* of bool, by tree */
	bool has_candidates;
	struct map candidates; /* no other tree can match */

	struct sql *scan; /* all compilations in a row, or the top lane's until another's come */
	size_t read_count;
	size_t narrow_at; /* values of read_count */
	size_t merge_trees_at;

	/* While merging. */
	const char *seek_statement;
	const char *lane_statement;
	struct lane *lanes; /* a heap, with the next compilation on top */
	size_t lane_count;
	size_t lane_capacity;
};

enum {
	COLUMN_ID,
	COLUMN_PROCESS,
	COLUMN_TIME,
	COLUMN_TIER,
	COLUMN_FLAGS,
	COLUMN_TREE,
};

int64_t newest_compilation_id(struct request *request)
{
	return sql_scalar(request, "SELECT seq FROM sqlite_sequence WHERE name = 'compilation'");
}

/* ?1 to ?2 are ids. */
static const char *compose_scan(const struct compilation_walk *walk, const char *condition)
{
	const char *text = arena_printf(walk->request->arena,
					"SELECT id, process, time, tier, flags, tree"
					" FROM compilation WHERE id BETWEEN ?1 AND ?2%s",
					condition);

	return page_ordered(walk->request, text, "id");
}

static void start_scan(struct compilation_walk *walk)
{
	walk->scan =
		sql_select(walk->request, compose_scan(walk, ""), walk->ids.first, walk->ids.last);
}

/* ?1 is the tree, and ?2 the reason. */
static const char *compose_tree_test(const struct compilation_walk *walk)
{
	const char *condition = walk->hints.tree_condition;
	const char *has_reason = "";

	if (!condition && !walk->hints.reason)
		return NULL;
	if (walk->reason_id > COMMON_REASONS)
		has_reason = " AND EXISTS (SELECT 1 FROM node WHERE tree = t.id AND reason = ?2"
			     " AND " SQL_REASON_IS_RARE ")";
	else if (walk->hints.reason)
		has_reason = " AND t.refused > 0"
			     " AND EXISTS (SELECT 1 FROM node WHERE tree = t.id AND reason = ?2)";
	return arena_printf(walk->request->arena, "SELECT 1 FROM tree t WHERE t.id = ?1 AND (%s)%s",
			    condition ? condition : "1", has_reason);
}

struct compilation_walk *compilation_walk_new(struct request *request, struct id_range ids,
					      const struct walk_hints *hints)
{
	struct compilation_walk *walk = xcalloc(1, sizeof(*walk));

	walk->request = request;
	walk->hints = *hints;
	walk->ids = ids;
	walk->descending = request->page.descending;
	walk->tiers = request_number(request, "tier", -1);
	walk->final = request_number(request, "final", -1);
	walk->reason_id = hints->reason ? find_reason_id(request, hints->reason) : 0;
	walk->tree_statement = compose_tree_test(walk);
	walk->narrow_at = hints_name_few_methods(hints) ? READ_BEFORE_NARROWING_BY_FEW_METHODS
							: READ_BEFORE_NARROWING;
	walk->merge_trees_at = SIZE_MAX;
	if (walk->reason_id >= 0 && !method_set_is_empty(hints->roots) &&
	    !method_set_is_empty(hints->callers) && !method_set_is_empty(hints->callees))
		start_scan(walk);
	return walk;
}

void compilation_walk_free(struct compilation_walk *walk)
{
	sql_releasep(&walk->scan);
	map_free(&walk->process_passes);
	map_free(&walk->tree_passes);
	map_free(&walk->candidates);
	free(walk->lanes);
	free(walk);
}

static bool filters_processes(const struct filter *filter)
{
	return filter->service || filter->build || filter->pid;
}

static bool process_passes(struct compilation_walk *walk, int64_t process)
{
	const struct filter *filter = &walk->request->filter;
	bool added;

	if (!filters_processes(filter))
		return true;

	bool *passes =
		map_ensure_id(&walk->process_passes, (uint64_t)process, sizeof(bool), &added);
	if (added)
		*passes = sql_scalar(walk->request,
				     "SELECT 1 FROM process WHERE id = ?1 AND ?2 IN (0, service)"
				     " AND ?3 IN (0, build) AND ?4 IN (0, pid)",
				     process, filter->service, filter->build, filter->pid);
	return *passes;
}

static bool tree_passes(struct compilation_walk *walk, int64_t tree)
{
	bool added;

	if (!walk->tree_statement)
		return true;

	bool *passes = map_ensure_id(&walk->tree_passes, (uint64_t)tree, sizeof(bool), &added);
	if (added)
		*passes = sql_scalar(walk->request, walk->tree_statement, tree, walk->reason_id);
	return *passes;
}

static bool compilation_passes(struct compilation_walk *walk, const struct sql *row)
{
	const struct filter *filter = &walk->request->filter;
	int64_t time = sql_integer(row, COLUMN_TIME);
	int64_t tier = sql_integer(row, COLUMN_TIER);
	bool is_final = sql_integer(row, COLUMN_FLAGS) & COMPILATION_FINAL;

	if (tier < 0 || tier > TIER_1_INSTRUMENTED)
		tier = TIER_UNKNOWN;
	return time >= filter->since && time < filter->until && (walk->tiers & (1 << tier)) &&
	       (walk->final < 0 || walk->final == is_final) &&
	       process_passes(walk, sql_integer(row, COLUMN_PROCESS));
}

static bool visit(struct compilation_walk *walk, const struct sql *row,
		  struct visited_compilation *visited)
{
	visited->id = sql_integer(row, COLUMN_ID);
	visited->tree = sql_integer(row, COLUMN_TREE);
	if (walk->descending)
		walk->ids.last = visited->id - 1;
	else
		walk->ids.first = visited->id + 1;

	if (walk->has_candidates && !map_find_id(&walk->candidates, (uint64_t)visited->tree))
		return false;
	return compilation_passes(walk, row) && tree_passes(walk, visited->tree);
}

static bool comes_before(const struct compilation_walk *walk, size_t a, size_t b)
{
	return (walk->lanes[a].next_id < walk->lanes[b].next_id) != walk->descending;
}

static void sift_down(struct compilation_walk *walk, size_t at)
{
	for (size_t child = 2 * at + 1; child < walk->lane_count; child = 2 * at + 1) {
		if (child + 1 < walk->lane_count && comes_before(walk, child + 1, child))
			child++;
		if (!comes_before(walk, child, at))
			return;

		struct lane parent = walk->lanes[at];
		walk->lanes[at] = walk->lanes[child];
		walk->lanes[child] = parent;
		at = child;
	}
}

/* The lane's first compilation among those not yet visited, or 0. */
static int64_t seek(struct compilation_walk *walk, int64_t key)
{
	return sql_scalar(walk->request, walk->seek_statement, key, walk->ids.first,
			  walk->ids.last);
}

/* Reads the top lane up to the point where another lane has a compilation. */
static void scan_top_lane(struct compilation_walk *walk)
{
	struct id_range ids = walk->ids;

	if (walk->lane_count == 0)
		return;
	for (size_t child = 1; child <= 2 && child < walk->lane_count; child++) {
		if (walk->descending)
			ids.first = MAX(ids.first, walk->lanes[child].next_id);
		else
			ids.last = MIN(ids.last, walk->lanes[child].next_id);
	}
	walk->scan = sql_select(walk->request, walk->lane_statement, ids.first, ids.last,
				walk->lanes[0].key);
}

static void end_scan(struct compilation_walk *walk)
{
	sql_release(TAKE(walk->scan));
	if (walk->lane_count == 0)
		return;

	struct lane *top = &walk->lanes[0];
	top->next_id = seek(walk, top->key);
	if (!top->next_id)
		*top = walk->lanes[--walk->lane_count];
	sift_down(walk, 0);
	scan_top_lane(walk);
}

/* Drops any scan or merge in progress. Each lane is to be one value of `column`. */
static void prepare_merge(struct compilation_walk *walk, const char *column)
{
	const char *text = arena_printf(
		walk->request->arena,
		"SELECT id FROM compilation WHERE %s = ?1 AND id BETWEEN ?2 AND ?3", column);

	sql_releasep(&walk->scan);
	walk->scan = NULL;
	walk->lane_count = 0;
	walk->seek_statement = page_ordered(walk->request, text, "id");
	walk->lane_statement =
		compose_scan(walk, arena_printf(walk->request->arena, " AND %s = ?3", column));
}

static void add_lane(struct compilation_walk *walk, int64_t key)
{
	struct lane lane = { key, seek(walk, key) };

	if (lane.next_id)
		ARRAY_APPEND(walk->lanes, walk->lane_count, walk->lane_capacity, lane);
}

static void start_merge(struct compilation_walk *walk)
{
	for (size_t i = walk->lane_count / 2; i-- > 0;)
		sift_down(walk, i);
	scan_top_lane(walk);
}

/* Takes the statement, whose rows are distinct processes. */
static void merge_processes(struct compilation_walk *walk, struct sql *processes)
{
	prepare_merge(walk, "process");
	while (sql_next(processes))
		add_lane(walk, sql_integer(processes, 0));
	sql_release(processes);
	start_merge(walk);
}

static void merge_trees(struct compilation_walk *walk)
{
	prepare_merge(walk, "tree");
	MAP_FOREACH (int64_t, tree, &walk->candidates)
		add_lane(walk, *tree);
	start_merge(walk);
}

/*
 * The processes that can hold a match, each with the range of ids in which it can, from the counts
 * that are kept by time, process, tier and reason.
 */
static struct sql *select_counted_processes(struct compilation_walk *walk)
{
	const struct filter *filter = &walk->request->filter;
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text, "SELECT process, min(first_compilation), max(last_compilation)"
			       " FROM compilation_count c WHERE bucket BETWEEN ?1 AND ?2"
			       " AND (?3 = -1 OR ?3 & (1 << tier))");
	if (filters_processes(filter))
		buffer_add_text(&text, " AND +process IN (SELECT id FROM process WHERE ?4 IN"
				       " (0, service) AND ?5 IN (0, build) AND ?6 IN (0, pid))");
	if (walk->hints.reason)
		buffer_add_text(&text,
				" AND EXISTS (SELECT 1 FROM decision_count WHERE bucket = c.bucket"
				" AND process = c.process AND tier = c.tier"
				" AND reason = ?7)");
	buffer_add_text(&text, " GROUP BY process");

	return sql_select(walk->request, text.data,
			  filter->since / SECOND / BUCKET_SECONDS * BUCKET_SECONDS,
			  filter->until / SECOND, walk->tiers, filter->service, filter->build,
			  filter->pid, walk->reason_id);
}

static void narrow_ids(struct compilation_walk *walk)
{
	AUTO_SQL struct sql *processes = select_counted_processes(walk);
	struct id_range counted = { INT64_MAX, 0 };

	while (sql_next(processes)) {
		counted.first = MIN(counted.first, sql_integer(processes, 1));
		counted.last = MAX(counted.last, sql_integer(processes, 2));
	}
	walk->ids.first = MAX(walk->ids.first, counted.first);
	walk->ids.last = MIN(walk->ids.last, counted.last);
}

static struct sql *select_processes(struct compilation_walk *walk)
{
	const struct filter *filter = &walk->request->filter;

	if (filter->pid)
		return sql_select(walk->request, "SELECT id FROM process WHERE pid = ?1",
				  filter->pid);
	if (filter->build)
		return sql_select(walk->request, "SELECT id FROM process WHERE build = ?1",
				  filter->build);
	return sql_select(walk->request, "SELECT id FROM process WHERE service = ?1",
			  filter->service);
}

static void narrow(struct compilation_walk *walk)
{
	const struct filter *filter = &walk->request->filter;
	bool by_counts = walk->tiers != -1 || walk->hints.reason;

	sql_release(TAKE(walk->scan));
	if (by_counts || filter->since > 0 || filter->until < INT64_MAX)
		narrow_ids(walk);
	if (walk->ids.first > walk->ids.last)
		return;

	walk->has_candidates = candidate_trees_find(walk->request, &walk->hints, walk->reason_id,
						    &walk->candidates);
	size_t tree_count = map_count(&walk->candidates);
	if (walk->has_candidates && tree_count <= FEW_TREES) {
		merge_trees(walk);
		return;
	}
	if (walk->has_candidates)
		walk->merge_trees_at = walk->read_count + READS_PER_SEEK * tree_count;
	if (by_counts)
		merge_processes(walk, select_counted_processes(walk));
	else if (filters_processes(filter))
		merge_processes(walk, select_processes(walk));
	else
		start_scan(walk);
}

bool compilation_walk_next(struct compilation_walk *walk, struct visited_compilation *visited)
{
	while (walk->scan) {
		size_t step = walk->read_count++;

		if (step == walk->narrow_at)
			narrow(walk);
		else if (step == walk->merge_trees_at)
			merge_trees(walk);
		else if (!sql_next(walk->scan))
			end_scan(walk);
		else if (visit(walk, walk->scan, visited))
			return true;
	}
	return false;
}
