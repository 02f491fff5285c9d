/* The cache's side towards the module table. */
#pragma once

#include "collector/placing/assembly_cache.h"
#include "dotnet/assembly/assembly.h"
#include "dotnet/assembly/bundle.h"

/* One version of one file, or of one entry of a bundle. */
struct assembly_file;

/* Takes the descriptor. `entry` is NULL unless the file is a bundle. Release the result. */
int assembly_file_hold(struct assembly_cache *cache, int fd, const struct bundle_file *entry,
		       struct assembly_file **ret, struct error *error);
void assembly_file_release(struct assembly_cache *cache, struct assembly_file *file);

/*
 * Keeps the assembly in memory until assembly_file_unpin. Fails with -EBADF if it must be read
 * again and the descriptor was not kept.
 */
int assembly_file_pin(struct assembly_cache *cache, struct assembly_file *file,
		      struct assembly **ret, struct error *error);
void assembly_file_unpin(struct assembly_cache *cache, const struct assembly *assembly);
