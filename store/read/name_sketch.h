/*
 * Spares a search for part of a name the reading of every method. Each run of methods has a Bloom
 * filter of the three-letter pieces of their names and parts, without regard to case. A method's
 * row never changes and its id is not used again, so a reader keeps this between its reads, at 4.5
 * bytes a method, and adds the new methods each time. Nothing outside store/ includes this.
 */
#pragma once

#include "common/list.h"
#include "store/sql.h"

/* A zeroed one is empty. */
struct name_sketch {
	struct method_run *runs;
	size_t count;
	size_t capacity;
};

struct id_range {
	int64_t first;
	int64_t last;
};

struct id_ranges LIST_OF(struct id_range);

/* Ranges that hold every method whose name or part contains the text. */
struct id_ranges name_sketch_search(struct name_sketch *sketch, struct sql_connection *sql,
				    const char *text);
void name_sketch_free(struct name_sketch *sketch);
