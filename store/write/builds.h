/* Finds the build that a process runs, or adds it. */
#pragma once

#include "store/write/processes.h"

/* 0 if it is not stored. */
int64_t store_find_build(struct store *store, int64_t service, const struct process_record *process,
			 const struct build_record *build);
/* Notes a process of the build, which was attached at `time`. Returns the build's id. */
int64_t store_build(struct store *store, int64_t service, const struct process_record *process,
		    const struct build_record *build, int64_t time);
