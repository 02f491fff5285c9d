/* Finds the method that a compilation is of, and with it which file a module id stands for. */
#pragma once

#include "collector/placing/reported.h"

struct root_query {
	struct reported_method *name;
	uint64_t module_id; /* 0 if neither the start nor the end was seen */
	uint32_t token;
	uint32_t il_size; /* 0 if the start was missed */
};

/* `differs` tells that the JIT saw other IL than the file's: the runtime's or a profiler's. */
struct method *find_root(struct domain *domain, const struct root_query *query,
			 bool *differs) NEVER_NULL;
/* False for a method that was made at run time. */
bool root_has_assembly(struct domain *domain, const struct root_query *query);
