/* Which of one process's compilations are its final code, and what that adds to its build. */
#pragma once

#include "common/map.h"
#include "store/processes.h"

struct final_code {
	struct store *store;
	struct process_ids ids;
	enum process_mode mode;
	struct map methods; /* by the runtime's method id and the root */
	struct map trees;   /* how many of the final compilations have each tree */
};

struct final_candidate {
	uint64_t handle;
	int64_t root;
	int64_t tree;
	bool osr;
};

/* Fill in the first three fields, then call this to pick up what is stored already. */
void final_code_load(struct final_code *code);
void final_code_free(struct final_code *code);

/* False for OSR code of a method that has other final code. */
bool final_code_admits(const struct final_code *code, const struct final_candidate *candidate);
/* The compilation is stored with COMPILATION_FINAL. Takes that from the one it replaces. */
void final_code_add(struct final_code *code, const struct final_candidate *candidate,
		    int64_t compilation);
void final_code_set_mode(struct final_code *code, enum process_mode mode);
