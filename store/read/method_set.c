#include "store/read/method_set.h"

#include "common/buffer.h"

#include <inttypes.h>

int compare_ids(const void *a, const void *b)
{
	int64_t left = *(const int64_t *)a;
	int64_t right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

bool method_set_contains(const struct method_set *set, int64_t method)
{
	return set->count > 0 &&
	       bsearch(&method, set->ids, set->count, sizeof(method), compare_ids);
}

const char *method_set_text(struct arena *arena, const struct method_set *set)
{
	AUTO_BUFFER struct buffer items = { 0 };

	if (!set)
		return NULL;
	for (size_t i = 0; i < set->count; i++)
		buffer_printf(&items, "%s%" PRId64, i > 0 ? "," : "", set->ids[i]);
	return arena_printf(arena, "[%s]", buffer_text(&items));
}
