#include "store/write/skipped.h"

#include "store/write/processes.h"

int store_skipped(struct store *store, const char *build, struct analyzed_assemblies assemblies,
		  struct error *error)
{
	if (!store_begin(store))
		return error_set(error, -EIO, "cannot write to the database");

	int64_t id = store_select(store, "SELECT id FROM build WHERE hash = ?", build);

	LIST_FOREACH (assembly, assemblies) {
		store_run(store, "DELETE FROM build_problem WHERE build = ? AND path = ?", id,
			  assembly->name);
		if (assembly->skipped)
			store_run(store, "INSERT INTO build_problem VALUES (?, ?, ? || ?)", id,
				  assembly->name, PROBLEM_SKIPPED, assembly->skipped);
	}
	return store_commit(store, error);
}
