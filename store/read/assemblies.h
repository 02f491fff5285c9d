/* The files that make up a build. */
#pragma once

#include "store/read/reader.h"

struct stored_assembly {
	const char *name;
	bool own;
	/* These are NULL and 0 where they are unknown. The texts are in lower-case hex. */
	const char *module_id;
	int64_t metadata_size;
	const char *content;
};

struct stored_assemblies LIST_OF(struct stored_assembly);

/* By name. */
struct stored_assemblies build_assemblies(struct reader *reader, int64_t build);
