/* What the files of this folder share. Nothing outside store/ includes it. */
#pragma once

#include "store/deploy_rule.h"
#include "store/flags.h"
#include "store/read/match_memo.h"
#include "store/read/name_sketch.h"
#include "store/read/reader.h"
#include "store/sql.h"

#include <stdatomic.h>

#define SOURCE_SIZE_MAX (64U << 20)

/* The rows that are read only once between reader_begin and reader_end. */
enum row_cache {
	CACHED_BUILDS,
	CACHED_SERVICE_NAMES,
	CACHED_METHODS,
	CACHED_METHOD_NAMES,
	CACHED_MODULES,
	CACHED_BODIES,
	CACHED_LISTINGS,
	CACHED_TOKEN_NAMES,
	CACHED_PATHS,
	CACHED_REASONS,
	CACHED_FIRST_REASONS,
	CACHED_INSTANTIATIONS,
	CACHED_CALL_TARGETS,
	CACHED_RECORDINGS,
	CACHED_GENERATED_FILES,
	CACHED_DEPLOYS,
	CACHED_RUN_CONDITIONS,
	CACHED_BUILD_FILES,
	CACHED_PRECOMPILED,
	ROW_CACHE_COUNT,
};

struct reader {
	struct sql_connection sql;
	atomic_bool cancelled;
	int64_t time_limit;
	int64_t deadline; /* by clock_monotonic; 0 for none */
	struct read_failure failure;
	struct map caches[ROW_CACHE_COUNT];
	const struct stored_body **recent_bodies; /* by the low bits of the id; may be NULL */
	size_t calls_read;
	bool writer_is_failing;

	/* These outlast a read. */
	struct name_sketch names;
	struct match_memo matches;
	int64_t deleted_methods; /* when those two were last used */
};

/* The macros of store/sql.h, on the reader's connection. */
#define reader_query(reader, ...) sql_query(&(reader)->sql, __VA_ARGS__)
#define reader_select(reader, ...) sql_select_number(&(reader)->sql, __VA_ARGS__)

/* The text that `statement` gives for the id ?1, or NULL. */
const char *reader_cached_text(struct reader *reader, enum row_cache cache, const char *statement,
			       int64_t id);
/* The first column of each remaining row. */
struct ids reader_collect_ids(struct reader *reader, struct sql *rows);

/* service_has_parts of process/workload.h, for SQL. */
#define HAS_PARTS(service, parts) "instr('/' || " service " || '/', '/' || " parts " || '/')"

/*
 * The one definition of final code: trees `t`, joined to each of their uses, `f`, as final code of
 * the build ?1. A tree counts once for each mode in which it is final. store/node_search.h gives
 * their decisions.
 */
#define FINAL_TREES "tree t CROSS JOIN build_tree f ON f.build = ?1 AND f.tree = t.id"
