/*
 * Stores every method of a process's own assemblies, compiled or not, so that a question about one
 * that the JIT never saw has an answer. It works in small steps, between the process's events.
 */
#pragma once

#include "collector/recorder/method_rows.h"

/* An assembly that is larger, or comes after the total is reached, gets only what is compiled. */
#define SCAN_MODULE_METHODS_MAX 10000
#define SCAN_METHODS_MAX 25000
/* Methods may share a huge body, which takes long to read and next to no room to store. */
#define SCAN_IL_MAX (16U << 20)

/* A zeroed one is done. */
struct method_scan {
	struct code_module **modules;
	size_t count;
	size_t capacity;
	size_t current;
	uint32_t done;	  /* methods, or documents, of the current module */
	uint32_t methods; /* of the modules that it has taken on */
	uint64_t il_size; /* of the methods that it has been through */
	uint32_t restarts;
	bool is_unlimited;
	bool started;  /* on the current module */
	bool retrying; /* the current module is stored, and only lacks source files */
};

void method_scan_add(struct method_scan *scan, struct code_module *module);
bool method_scan_is_done(const struct method_scan *scan);
/*
 * Needs an open transaction. `visited` holds the ids of the modules that any scan has been
 * through: missing source is looked for once more, not at each start of a process.
 */
void method_scan_step(struct method_scan *scan, struct method_rows *rows, struct map *visited);
/* After a failed commit, which may come while a step waits for a file. */
void method_scan_restart(struct method_scan *scan);
void method_scan_free(struct method_scan *scan);
