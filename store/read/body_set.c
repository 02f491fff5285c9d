#include "store/read/body_set.h"

#include "store/read/code.h"

struct ids body_set_list(struct reader *reader, struct body_set *set)
{
	for (size_t i = 0; !set->is_listed && i < set->methods->count; i++) {
		AUTO_SQL struct sql *rows = reader_query(
			reader, "SELECT id FROM body WHERE method = ?1", set->methods->ids[i]);

		while (sql_next(rows))
			LIST_ADD(reader_arena(reader), set->bodies, sql_integer(rows, 0));
	}
	set->is_listed = true;
	ids_sort_unique(&set->bodies);
	return set->bodies;
}

bool body_set_contains(struct reader *reader, const struct body_set *set, int64_t body)
{
	if (!set->methods)
		return true;
	if (set->is_listed)
		return ids_contain(set->bodies, body);
	return method_set_contains(set->methods, stored_body(reader, body)->method);
}
