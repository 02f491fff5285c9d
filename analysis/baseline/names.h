/* The names of a stored build's methods and call sites, as a baseline has them. */
#pragma once

#include "analysis/baseline/baseline.h"

/* Starts zeroed but for the reader, and the arena that gets the names. Free its map. */
struct baseline_names {
	struct reader *reader;
	struct arena *arena;
	struct map by_method; /* of const char * */
};

const char *baseline_method_name(struct baseline_names *names, int64_t method);
/* From now on, the method goes by that name. */
void baseline_rename_method(struct baseline_names *names, int64_t method, const char *name);
struct baseline_site baseline_site_key(struct baseline_names *names,
				       const struct stored_body *caller,
				       const struct stored_call *call);
/* Adds a bool under each name: whether every method of the assembly is known. */
void baseline_list_own_assemblies(struct reader *reader, int64_t build, struct map *names);
