#include "store/read/method_set.h"

bool method_set_contains(const struct method_set *set, int64_t method)
{
	return ids_contain((struct ids){ set->ids, set->count }, method);
}

const char *method_set_text(struct arena *arena, const struct method_set *set)
{
	return set ? ids_json(arena, (struct ids){ set->ids, set->count }) : NULL;
}
