#include "store/read/recording.h"

#include "common/text.h"
#include "store/block_rows.h"
#include "store/ids.h"
#include "store/node_search.h"
#include "store/read/builds.h"
#include "store/read/scan.h"

struct recorded_process {
	int64_t id;
	int64_t pid;
	unsigned flags;
	int64_t started;
	int64_t attached;
	bool is_late;
	bool is_live;
	bool is_partial;
	const char *mode;
	int64_t compilations;
};

#define SELECT_PROCESSES                                                                           \
	"SELECT id, pid, flags, started, attached, attached_late, state = 'attached',"             \
	" coverage = 'partial', mode, compilations FROM process"

static bool read_process(struct sql *rows, struct recorded_process *process)
{
	return sql_peek(rows, &process->id, &process->pid, &process->flags, &process->started,
			&process->attached, &process->is_late, &process->is_live,
			&process->is_partial, &process->mode, &process->compilations);
}

static enum gap_kind kind_of(const char *cause)
{
	for (size_t kind = 0; kind < STORED_GAP_KINDS; kind++) {
		if (text_equal(cause, gap_causes[kind]))
			return kind;
	}
	return GAP_DETACHED;
}

static void add_gap(struct reader *reader, const struct recorded_process *process,
		    enum gap_kind kind, int64_t ended, struct recording_gaps *gaps)
{
	struct recording_gap gap = { kind,
				     process->id,
				     process->pid,
				     process->flags,
				     .started = process->started,
				     .ended = ended };

	if (kind == GAP_LATE)
		gap.uses_tier0 = reader_select(reader,
					       "SELECT 1 FROM " BLOCKS_AND_ROWS
					       " WHERE k.process = ?1 AND c.tier = ?2",
					       process->id, TIER_0);
	LIST_ADD(reader_arena(reader), *gaps, gap);
}

static void add_stored_gaps(struct reader *reader, const struct recorded_process *process,
			    struct recording_gaps *gaps)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT cause, max(coalesce(ended, ?2)) FROM gap WHERE process = ?1 GROUP BY cause"
		" ORDER BY min(started)",
		process->id, INT64_MAX);
	const char *cause;
	int64_t ended;

	while (sql_peek(rows, &cause, &ended)) {
		enum gap_kind kind = kind_of(cause);

		/* A file shows when a loss was noticed only as closely as its events lie. */
		if (kind == GAP_KILLED || process->flags & PROCESS_IMPORTED)
			ended = INT64_MAX;
		add_gap(reader, process, kind, ended, gaps);
	}
}

static void add_gaps(struct reader *reader, const struct recorded_process *process,
		     struct recording_gaps *gaps)
{
	if (process->flags & PROCESS_LACKS_JIT_EVENTS)
		add_gap(reader, process, GAP_NO_JIT_EVENTS, INT64_MAX, gaps);
	else if (process->flags & PROCESS_LACKS_INLINING_EVENTS)
		add_gap(reader, process, GAP_NO_INLINING_EVENTS, INT64_MAX, gaps);
	else if (process->flags & PROCESS_LACKS_MODULE_EVENTS)
		add_gap(reader, process, GAP_NO_MODULE_EVENTS, process->attached, gaps);
	/* Without modules, a trace cannot show that it began in time. */
	if (process->is_late && !(process->flags & PROCESS_LACKS_MODULE_EVENTS))
		add_gap(reader, process, GAP_LATE, process->attached, gaps);
	if (process->is_partial)
		add_stored_gaps(reader, process, gaps);
	if (process->flags & PROCESS_UNFINISHED)
		add_gap(reader, process, GAP_UNFINISHED, INT64_MAX, gaps);
	if (process->is_live && reader->writer_is_failing)
		add_gap(reader, process, GAP_DATABASE, INT64_MAX, gaps);
}

void reader_note_failing_writer(struct reader *reader)
{
	reader->writer_is_failing = true;
}

struct recording_gaps process_gaps(struct reader *reader, int64_t id)
{
	AUTO_SQL struct sql *row =
		reader_query(reader, SELECT_PROCESSES " WHERE id = ?1 AND build NOT NULL", id);
	struct recorded_process process;
	struct recording_gaps gaps = { 0 };

	if (read_process(row, &process))
		add_gaps(reader, &process, &gaps);
	return gaps;
}

static void read_processes(struct reader *reader, int64_t build, struct build_recording *recording)
{
	AUTO_SQL struct sql *rows =
		reader_query(reader, SELECT_PROCESSES " WHERE build = ?1 ORDER BY id DESC", build);
	struct recorded_process process;
	int64_t compilations = 0;

	while (read_process(rows, &process)) {
		recording->processes++;
		recording->seen_from_start += !process.is_late;
		recording->imported += (process.flags & PROCESS_IMPORTED) != 0;
		recording->analyzed += text_equal(process.mode, mode_names[MODE_ANALYZE]);
		recording->flags |= process.flags;
		recording->untiered += process.flags & PROCESS_TIERING_OFF ||
				       text_equal(process.mode, mode_names[MODE_UNTIERED]);
		recording->may_run_precompiled += !(process.flags & PROCESS_READY_TO_RUN_OFF);
		compilations += process.compilations;
		/* `analyze` checks what was stored, and compiles again what a crash lost. */
		if (!text_equal(process.mode, mode_names[MODE_ANALYZE]) ||
		    process.flags & PROCESS_UNFINISHED)
			add_gaps(reader, &process, &recording->gaps);
	}
	recording->has_expired = compilations < stored_build(reader, build)->compilations;
	LIST_FOREACH (gap, recording->gaps)
		recording->has_expired |= gap->kind == GAP_TRIMMED;
}

const struct build_recording *build_recording(struct reader *reader, int64_t build)
{
	struct arena *arena = reader_arena(reader);
	bool added;
	struct build_recording *recording = map_ensure_id(&reader->caches[CACHED_RECORDINGS], build,
							  sizeof(*recording), &added);

	if (!added)
		return recording;

	AUTO_SQL struct sql *problems = reader_query(
		reader, "SELECT path, cause FROM build_problem WHERE build = ?1", build);
	struct unread_file file;

	while (sql_read(problems, &file.path, &file.cause))
		LIST_ADD(arena, recording->unread, file);
	read_processes(reader, build, recording);
	recording->has_counted = reader_select(
		reader,
		"SELECT counted_compilations FROM dynamic_code WHERE build = ?1 AND process = 0",
		build);
	if (reader_select(reader, "SELECT had_gaps FROM build WHERE id = ?1", build))
		LIST_ADD(arena, recording->gaps,
			 (struct recording_gap){ GAP_FORGOTTEN, .ended = INT64_MAX });
	return recording;
}

struct sightings body_sightings(struct reader *reader, int64_t build, int64_t body)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT p.id, c.tier, c.flags & ?3, t.instantiation NOT NULL, max(c.time)"
		" FROM tree t" JOIN_COMPILATIONS_OF("t.id") " WHERE t.root = ?1 AND p.build = ?2"
							    " GROUP BY 1, 2, 3, 4 ORDER BY 1",
		body, build, COMPILATION_INCOMPLETE);
	struct sightings sightings = { 0 };
	struct sighting row;

	while (sql_read(rows, &row.process, &row.tier, &row.is_incomplete, &row.is_generic,
			&row.time))
		LIST_ADD(reader_arena(reader), sightings, row);
	return sightings;
}

enum root_code body_root_code(struct reader *reader, int64_t build, int64_t body)
{
	return reader_select(
		reader, "SELECT max(iif(f.osr, ?3, ?4)) FROM " FINAL_TREES " WHERE t.root = ?2",
		build, body, ROOT_HAS_OSR, ROOT_HAS_WHOLE);
}

bool is_inlined_in_whole_process(struct reader *reader, int64_t build, int64_t body)
{
	static const char statement[] = "SELECT 1 FROM tree t" JOIN_COMPILATIONS_OF(
		"t.id") " WHERE t.id = ?2 AND c.flags & ?3 AND p.build = ?1 AND p.coverage = 'full'"
			" AND NOT p.flags & ?4";
	AUTO_NODE_SEARCH struct node_search search =
		node_search_of(&reader->sql, body, AS_INLINED, build);

	while (node_search_next(&search)) {
		if (reader_select(reader, statement, build, search.tree.id, COMPILATION_FINAL,
				  PROCESS_UNFINISHED))
			return true;
	}
	return false;
}

struct ids incomplete_roots_with(struct reader *reader, int64_t build, int64_t body)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct ids trees = { 0 };

	tree_index_find(&reader->sql, body, AS_INLINED, &arena, &trees);

	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT DISTINCT t.root FROM json_each(?2) j" JOIN_NON_FINAL_COMPILATIONS_OF(
			"j.value") " CROSS JOIN tree t ON t.id = c.tree"
				   " WHERE c.flags & ?3 AND p.build = ?1",
		build, ids_json(&arena, trees), COMPILATION_INCOMPLETE);

	return reader_collect_ids(reader, rows);
}

#define FROM_OWN_BODIES                                                                            \
	" FROM build_module m CROSS JOIN module o ON o.id = m.module"                              \
	" CROSS JOIN body y ON y.module = o.id WHERE m.build = ?1 AND o." IS_OWN

struct ids own_bodies(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows = reader_query(reader, "SELECT y.id" FROM_OWN_BODIES, build);

	return reader_collect_ids(reader, rows);
}

struct calling_bodies own_calling_bodies(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT y.id, (SELECT length(offsets) FROM call_list WHERE body = y.id)" FROM_OWN_BODIES,
		build);
	struct calling_bodies bodies = { 0 };
	struct calling_body row;

	while (sql_read(rows, &row.body, &row.calls)) {
		if (row.calls > 0)
			LIST_ADD(reader_arena(reader), bodies, row);
	}
	return bodies;
}
