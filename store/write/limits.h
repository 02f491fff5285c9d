/* Keeps count of the share that dynamic code has used, and of the limits that were reached. */
#pragma once

#include "store/write/processes.h"

struct dynamic_amount {
	int64_t compilations;
	int64_t decisions;
};

/* Whether both the process and its build may store more dynamic code. */
bool store_has_dynamic_share(struct store *store, const struct process_ids *ids);
/* Takes one compilation from the process's share, and from the build's if its tree was new. */
void store_use_dynamic_share(struct store *store, const struct process_ids *ids, int64_t decisions,
			     bool is_new_tree);
/* For what was beyond the share. */
void store_count_dynamic(struct store *store, const struct process_ids *ids,
			 struct dynamic_amount counted);

/* Adds to what `status` shows, and logs it at most once an hour. */
void store_limit_hit(struct store *store, enum limit limit, int64_t service, int64_t hits);
