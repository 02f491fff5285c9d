#include "store/write/build_files.h"

#include "store/write/internal.h"

#define OF_FILE " WHERE build = ?1 AND content = ?2"

/* A file of another size has the same IL, and was precompiled anew. */
void store_build_file(struct store *store, const struct build_file_record *file)
{
	store_run(store,
		  "INSERT INTO build_file (build, content, assembly, path, entry, size, flags)"
		  " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE"
		  " SET path = ?4, entry = ?5, size = ?6, flags = flags | ?7,"
		  "  precompiled = iif(size = ?6, precompiled, NULL)"
		  " WHERE (path, entry, size, flags) IS NOT (?4, ?5, ?6, flags | ?7)",
		  file->build, file->content, file->assembly, file->path, file->entry, file->size,
		  file->flags);
}

void store_build_file_flags(struct store *store, int64_t build, struct span content, uint32_t flags)
{
	store_run(store, "UPDATE build_file SET flags = flags | ?3" OF_FILE " AND ~flags & ?3",
		  build, content, flags);
}

bool store_has_precompiled(struct store *store, int64_t build, struct span content)
{
	return store_select(store, "SELECT length(precompiled) FROM build_file" OF_FILE, build,
			    content);
}

void store_precompiled(struct store *store, int64_t build, struct span content, struct span packed)
{
	store_run(store, "UPDATE build_file SET precompiled = ?3" OF_FILE, build, content, packed);
}
