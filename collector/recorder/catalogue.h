/*
 * Stores every method of a process's own assemblies, compiled or not, so that a question about one
 * that the JIT never saw has an answer. It works in small steps, between the process's events.
 */
#pragma once

#include "collector/recorder/method_rows.h"

/* An assembly that is larger, or comes after the total is reached, gets only what is compiled. */
#define CATALOGUE_MODULE_METHODS_MAX 10000
#define CATALOGUE_METHODS_MAX 25000

/* A zeroed one is done. */
struct catalogue {
	struct code_module **modules;
	size_t count;
	size_t capacity;
	size_t current;
	uint32_t done;	  /* methods, or documents, of the current module */
	uint32_t methods; /* of the modules that it has taken on */
	bool started;	  /* on the current module */
	bool retrying;	  /* the current module is stored, and only lacks source files */
};

void catalogue_add(struct catalogue *catalogue, struct code_module *module);
bool catalogue_is_done(const struct catalogue *catalogue);
/*
 * Needs an open transaction. `visited` holds the ids of the modules that any catalogue has been
 * through: missing source is looked for once more, not at each start of a process.
 */
void catalogue_step(struct catalogue *catalogue, struct method_rows *rows, struct map *visited);
/* After a failed commit. */
void catalogue_restart(struct catalogue *catalogue);
void catalogue_free(struct catalogue *catalogue);
