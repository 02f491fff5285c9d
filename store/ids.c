#include "store/ids.h"

#include "common/buffer.h"

#include <inttypes.h>

int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static bool is_rising(struct ids ids)
{
	for (size_t i = 1; i < ids.count; i++) {
		if (ids.items[i - 1] >= ids.items[i])
			return false;
	}
	return true;
}

void ids_sort_unique(struct ids *ids)
{
	size_t kept = 0;

	if (is_rising(*ids))
		return;
	LIST_SORT(*ids, compare_ids);
	for (size_t i = 0; i < ids->count; i++) {
		if (kept == 0 || ids->items[kept - 1] != ids->items[i])
			ids->items[kept++] = ids->items[i];
	}
	ids->count = kept;
}

bool ids_contain(struct ids sorted, int64_t id)
{
	return sorted.count > 0 &&
	       bsearch(&id, sorted.items, sorted.count, sizeof(id), compare_ids);
}

const char *ids_json(struct arena *arena, struct ids ids)
{
	AUTO_BUFFER struct buffer items = { 0 };

	for (size_t i = 0; i < ids.count; i++)
		buffer_printf(&items, "%s%" PRId64, i > 0 ? "," : "", ids.items[i]);
	return arena_printf(arena, "[%s]", buffer_text(&items));
}
