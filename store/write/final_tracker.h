/* Which of one process's compilations are its final code, and what that adds to its build. */
#pragma once

#include "store/write/id_table.h"
#include "store/write/processes.h"
#include "store/write/site_counts.h"

struct final_tracker {
	struct store *store;
	struct process_ids ids;
	enum process_mode mode;

	struct id_table methods;       /* to the compilation, and its code */
	struct id_table used;	       /* the codes that final compilations have, as bits */
	struct id_table further_users; /* from a code to how many have it besides the first */
	struct site_counts sites;
};

struct final_candidate {
	uint64_t handle;
	const struct tree_record *record;
	int64_t tree;
	bool osr;
};

/* Fill in the first three fields, then call this to pick up what is stored already. */
void final_tracker_load(struct final_tracker *final);
void final_tracker_free(struct final_tracker *final);

/* False for OSR code of a method that has other final code. */
bool final_tracker_admits(struct final_tracker *final, const struct final_candidate *candidate);
/*
 * The compilation is stored with COMPILATION_FINAL. Takes that from the one it replaces. True if
 * its tree is new to the build.
 */
bool final_tracker_add(struct final_tracker *final, const struct final_candidate *candidate,
		       int64_t compilation);
void final_tracker_set_mode(struct final_tracker *final, enum process_mode mode);
