/* The bodies of the methods that a name matched. Nothing outside store/ includes this. */
#pragma once

#include "store/read/internal.h"
#include "store/read/method_set.h"

/* Set the first member, and zero the rest. */
struct body_set {
	const struct method_set *methods; /* NULL for any */
	bool is_listed;
	struct ids bodies;
};

/* Costs a look-up for each method, and from then on spares one for each body that is tested. */
struct ids body_set_list(struct reader *reader, struct body_set *set);
bool body_set_contains(struct reader *reader, const struct body_set *set, int64_t body);
