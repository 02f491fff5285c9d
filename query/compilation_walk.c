#include "query/compilation_walk.h"

#include "common/map.h"
#include "store/flags.h"

#include <sys/param.h>

#define READ_BEFORE_NARROWING 200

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

	struct sql *scan; /* all compilations in a row, or the top lane's until another's come */
	size_t read_count;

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
	COLUMN_TREE_PASSES,
};

int64_t newest_compilation_id(struct request *request)
{
	return sql_scalar(request, "SELECT seq FROM sqlite_sequence WHERE name = 'compilation'");
}

/* ?1 to ?2 are ids, and ?3 is the reason. */
static const char *compose_scan(const struct compilation_walk *walk, const char *condition)
{
	const struct walk_hints *hints = &walk->hints;
	const char *text = arena_printf(
		&walk->request->arena,
		"SELECT c.id, c.process, c.time, c.tier, c.flags, c.tree,"
		" EXISTS (SELECT 1 FROM tree t WHERE t.id = c.tree AND (%s)%s)"
		" FROM compilation c WHERE c.id BETWEEN ?1 AND ?2%s",
		hints->tree_condition ? hints->tree_condition : "1",
		hints->reason ? " AND t.refused > 0 AND EXISTS"
				" (SELECT 1 FROM node WHERE tree = t.id AND reason = ?3)"
			      : "",
		condition);

	return page_ordered(walk->request, text, "c.id");
}

static void start_scan(struct compilation_walk *walk)
{
	walk->scan = sql_select(walk->request, compose_scan(walk, ""), walk->ids.first,
				walk->ids.last, walk->reason_id);
}

/* -1 if it has never been given. */
static int64_t find_reason(struct request *request, const char *text)
{
	AUTO_SQL struct sql *row = sql_select(request, "SELECT id FROM reason WHERE text = ?1");

	sql_bind_text(row, 1, text);
	return sql_next(row) ? sql_integer(row, 0) : -1;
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
	walk->reason_id = hints->reason ? find_reason(request, hints->reason) : 0;
	if (walk->reason_id >= 0 && !method_set_is_empty(hints->roots) &&
	    !method_set_is_empty(hints->callers) && !method_set_is_empty(hints->callees))
		start_scan(walk);
	return walk;
}

void compilation_walk_free(struct compilation_walk *walk)
{
	sql_releasep(&walk->scan);
	map_free(&walk->process_passes);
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

static bool visit(struct compilation_walk *walk, const struct sql *row,
		  struct visited_compilation *visited)
{
	const struct filter *filter = &walk->request->filter;
	int64_t time = sql_integer(row, COLUMN_TIME);
	int64_t tier = sql_integer(row, COLUMN_TIER);
	bool is_final = sql_integer(row, COLUMN_FLAGS) & COMPILATION_FINAL;

	visited->id = sql_integer(row, COLUMN_ID);
	visited->tree = sql_integer(row, COLUMN_TREE);
	if (walk->descending)
		walk->ids.last = visited->id - 1;
	else
		walk->ids.first = visited->id + 1;

	if (tier < 0 || tier > TIER_1_INSTRUMENTED)
		tier = TIER_UNKNOWN;
	return sql_integer(row, COLUMN_TREE_PASSES) && time >= filter->since &&
	       time < filter->until && (walk->tiers & (1 << tier)) &&
	       (walk->final < 0 || walk->final == is_final) &&
	       process_passes(walk, sql_integer(row, COLUMN_PROCESS));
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
				walk->reason_id, walk->lanes[0].key);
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

/* Takes the statement, whose rows are distinct values of `column`. */
static void start_merge(struct compilation_walk *walk, const char *column, struct sql *keys)
{
	const char *text = arena_printf(
		&walk->request->arena,
		"SELECT id FROM compilation WHERE %s = ?1 AND id BETWEEN ?2 AND ?3", column);

	walk->seek_statement = page_ordered(walk->request, text, "id");
	walk->lane_statement =
		compose_scan(walk, arena_printf(&walk->request->arena, " AND c.%s = ?4", column));
	while (sql_next(keys)) {
		struct lane lane = { .key = sql_integer(keys, 0) };

		lane.next_id = seek(walk, lane.key);
		if (lane.next_id)
			ARRAY_APPEND(walk->lanes, walk->lane_count, walk->lane_capacity, lane);
	}
	sql_release(keys);
	for (size_t i = walk->lane_count / 2; i-- > 0;)
		sift_down(walk, i);
	scan_top_lane(walk);
}

#define BODIES_IN_SET "(SELECT b.id FROM json_each(?1) j CROSS JOIN body b ON b.method = j.value)"

/* The trees that hold the most selective of the methods asked for; NULL if none was asked for. */
static struct sql *select_trees(struct compilation_walk *walk)
{
	const struct {
		const struct method_set *methods;
		const char *text;
	} ways[] = {
		{ walk->hints.roots, "SELECT id FROM tree WHERE root IN " BODIES_IN_SET },
		{ walk->hints.callers,
		  "SELECT DISTINCT tree FROM node WHERE caller IN " BODIES_IN_SET },
		{ walk->hints.callees,
		  "SELECT DISTINCT tree FROM node WHERE callee IN " BODIES_IN_SET },
	};
	size_t best = 0;

	for (size_t i = 1; i < ARRAY_LENGTH(ways); i++) {
		if (ways[i].methods &&
		    (!ways[best].methods || ways[i].methods->count < ways[best].methods->count))
			best = i;
	}
	if (!ways[best].methods)
		return NULL;

	struct sql *trees = sql_select(walk->request, ways[best].text);
	sql_bind_set_as_json(trees, 1, ways[best].methods);
	return trees;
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

	struct sql *trees = select_trees(walk);
	if (trees)
		start_merge(walk, "tree", trees);
	else if (by_counts)
		start_merge(walk, "process", select_counted_processes(walk));
	else if (filters_processes(filter))
		start_merge(walk, "process", select_processes(walk));
	else
		start_scan(walk);
}

bool compilation_walk_next(struct compilation_walk *walk, struct visited_compilation *visited)
{
	while (walk->scan) {
		if (walk->read_count++ == READ_BEFORE_NARROWING)
			narrow(walk);
		else if (!sql_next(walk->scan))
			end_scan(walk);
		else if (visit(walk, walk->scan, visited))
			return true;
	}
	return false;
}
