/* Where a process has executable memory, and from which files. */
#pragma once

#include "common/arena.h"

#include <stdint.h>

struct code_region {
	uint64_t start;
	uint64_t end;
	const char *module; /* a file's name; NULL for the JIT's own memory */
};

/* A zeroed list is empty. */
struct code_regions {
	struct code_region *items;
	size_t count;
	size_t capacity;
	struct arena names;
};

/* Replaces the list with what the text of /proc/PID/maps gives, and overwrites that text. */
void code_regions_parse(struct code_regions *regions, char *maps);
const struct code_region *code_regions_find(const struct code_regions *regions, uint64_t address);
/* The size of the JIT's own memory, which holds its code and the runtime's stubs. */
uint64_t code_regions_jit_bytes(const struct code_regions *regions);
void code_regions_free(struct code_regions *regions);
