/* Many small allocations with one lifetime. A zeroed arena is empty. */
#pragma once

#include "common/memory.h"

struct arena {
	struct arena_block *blocks;
	size_t size; /* bytes held, for callers that keep a budget */
};

#define AUTO_ARENA CLEANUP(arena_free)

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
void *arena_memdup(struct arena *arena, const void *bytes, size_t size) NEVER_NULL;
char *arena_strndup(struct arena *arena, const char *text, size_t length) NEVER_NULL;
/* NULL gives NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;

/* Releases every allocation, and keeps one block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
