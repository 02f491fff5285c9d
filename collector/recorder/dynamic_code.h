/*
 * Tells the code that a program can make without end from the code that it was deployed with.
 * docs/database.md has the rule. A zeroed one is ready.
 */
#pragma once

#include "collector/placing/placed.h"
#include "common/map.h"

struct dynamic_code {
	struct map files;     /* the hashes of the names of the files that were loaded */
	struct map modules;   /* those loaded from files, by the runtime's id */
	struct map repeats;   /* how often a method was compiled at a tier */
	bool is_beyond_share; /* its user's */
};

void dynamic_code_see_load(struct dynamic_code *code, const struct module_event *event);
void dynamic_code_see_unload(struct dynamic_code *code, const struct module_event *event);
/* Whether the module was loaded again, or is one file too many. */
bool dynamic_code_has_module(const struct dynamic_code *code, uint64_t module_id);
/* Whether it is dynamic code. Ask once for each compilation, as repeats are counted. */
bool dynamic_code_includes(struct dynamic_code *code, const struct placed_compilation *compilation);

/* A compilation that is recalled has no root to ask about, so its key is kept. 0 is not generic. */
uint64_t dynamic_code_generic_key(const struct placed_compilation *compilation);
/* Whether one more instantiation would be dynamic code. */
bool dynamic_code_is_surplus(const struct dynamic_code *code, uint64_t generic_key);
/* Counts one that is not, as dynamic_code_includes would have. */
void dynamic_code_count(struct dynamic_code *code, uint64_t generic_key);

void dynamic_code_free(struct dynamic_code *code);
