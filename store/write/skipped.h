/* The assemblies of a build that `analyze` could not judge. They are among its problems. */
#pragma once

#include "common/list.h"
#include "store/write/store.h"

struct analyzed_assembly {
	const char *name;
	const char *skipped; /* why; NULL undoes what an earlier analysis stored */
};

struct analyzed_assemblies LIST_OF(struct analyzed_assembly);

/* In a transaction of its own. `build` is the id that users see. */
int store_skipped(struct store *store, const char *build, struct analyzed_assemblies assemblies,
		  struct error *error);
