#include "common/arena.h"

#include <stdint.h>
#include <string.h>

#define BLOCK_SIZE_MIN ((size_t)1024)
#define BLOCK_SIZE_MAX ((size_t)64 * 1024)

struct arena_block {
	struct arena_block *next;
	size_t capacity;
	size_t used;
	uint64_t bytes[];
};

static struct arena_block *add_block(struct arena *arena, size_t wanted)
{
	size_t capacity = arena->size + BLOCK_SIZE_MIN;

	if (capacity > BLOCK_SIZE_MAX)
		capacity = BLOCK_SIZE_MAX;
	if (capacity < wanted)
		capacity = wanted;

	struct arena_block *block = xmalloc(sizeof(*block) + capacity);
	/* A block that its first allocation fills goes behind the one that still has room. */
	struct arena_block **link =
		capacity == wanted && arena->blocks ? &arena->blocks->next : &arena->blocks;

	*block = (struct arena_block){ .next = *link, .capacity = capacity };
	*link = block;
	arena->size += capacity;
	return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->blocks;

	size = (size + 7) & ~(size_t)7;
	if (!block || size > block->capacity - block->used)
		block = add_block(arena, size);

	char *start = (char *)block->bytes + block->used;
	block->used += size;
	return memset(start, 0, size);
}

void *arena_memdup(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return arena_strndup(arena, text, strlen(text));
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *next = block->next;

		free(block);
		block = next;
	}
}

void arena_reset(struct arena *arena)
{
	struct arena_block *kept = arena->blocks;

	if (!kept)
		return;
	free_blocks(TAKE(kept->next));
	kept->used = 0;
	arena->size = kept->capacity;
}

void arena_free(struct arena *arena)
{
	free_blocks(arena->blocks);
	*arena = (struct arena){ 0 };
}
