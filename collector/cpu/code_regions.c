#include "collector/cpu/code_regions.h"

#include "common/text.h"
#include "common/utf.h"

#include <inttypes.h>
#include <stdio.h>

#define DELETED_MARK " (deleted)"

static const char *module_name(struct arena *names, const char *path)
{
	AUTO_FREE char *name = text_of_utf8(span_of_text(path_file_name(path)));
	size_t mark = text_ends_with(name, DELETED_MARK) ? strlen(DELETED_MARK) : 0;

	/* The runtime keeps compiled code in a memfd, to map it twice. */
	if (!*path || text_starts_with(path, "/memfd:"))
		return NULL;
	return arena_strndup(names, name, strlen(name) - mark);
}

void code_regions_parse(struct code_regions *regions, char *maps)
{
	regions->count = 0;
	arena_reset(&regions->names);
	for (char *line; (line = strsep(&maps, "\n"));) {
		struct code_region region;
		char rights[5] = "";
		int path_at = 0;

		/* proc(5): addresses, rights, offset, device, inode, path. */
		sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %*s %n", &region.start,
		       &region.end, rights, &path_at);
		if (path_at == 0 || rights[2] != 'x')
			continue;
		region.module = module_name(&regions->names, line + path_at);
		ARRAY_APPEND(regions->items, regions->count, regions->capacity, region);
	}
}

static int compare_with_region(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct code_region *region = item;

	return (address >= region->end) - (address < region->start);
}

const struct code_region *code_regions_find(const struct code_regions *regions, uint64_t address)
{
	if (regions->count == 0)
		return NULL;
	return bsearch(&address, regions->items, regions->count, sizeof(*regions->items),
		       compare_with_region);
}

uint64_t code_regions_jit_bytes(const struct code_regions *regions)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < regions->count; i++) {
		if (!regions->items[i].module)
			bytes += regions->items[i].end - regions->items[i].start;
	}
	return bytes;
}

void code_regions_free(struct code_regions *regions)
{
	free(regions->items);
	arena_free(&regions->names);
	*regions = (struct code_regions){ 0 };
}
