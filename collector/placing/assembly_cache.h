/*
 * The assemblies of all processes, one copy for each content. It and the placers that use it
 * belong to one thread.
 */
#pragma once

#include "common/memory.h"

#include <stdint.h>

struct assembly_cache;

struct assembly_cache *assembly_cache_new(void) NEVER_NULL;
/* Free its placers first. */
void assembly_cache_free(struct assembly_cache *cache);
DEFINE_CLEANUP(struct assembly_cache *, assembly_cache_free)

/*
 * Releases the memory of each assembly that no placer has used since its last placer_trim. The file
 * stays open while a process has it loaded, so it can be read again after a deploy has replaced it.
 */
void assembly_cache_trim(struct assembly_cache *cache);
/* Only for those that no placer has used since then, by clock_monotonic. */
void assembly_cache_drop_unused(struct assembly_cache *cache, int64_t since);
size_t assembly_cache_memory(const struct assembly_cache *cache);
