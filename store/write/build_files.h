/* Where a build's assemblies lie, and what is known of their precompiled code. */
#pragma once

#include "common/span.h"
#include "store/write/store.h"

struct build_file_record {
	int64_t build;
	struct span content; /* the assembly's hash */
	const char *assembly;
	const char *path;
	const char *entry; /* within a bundle, or NULL */
	int64_t size;
	uint32_t flags; /* BUILD_FILE_* */
};

/* The last process to tell has the say on the path. Flags add up. */
void store_build_file(struct store *store, const struct build_file_record *file);
/* These take a file that is stored. `packed` is from precompiled_pack. */
void store_build_file_flags(struct store *store, int64_t build, struct span content,
			    uint32_t flags);
bool store_has_precompiled(struct store *store, int64_t build, struct span content);
void store_precompiled(struct store *store, int64_t build, struct span content, struct span packed);
