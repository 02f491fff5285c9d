/* The assemblies that a live process has mapped: all we learn of those loaded before attach. */
#pragma once

#include "common/map.h"
#include "process/file_source.h"

#define CORE_LIBRARY "System.Private.CoreLib"

struct mapped_file {
	const char *path;
	uint64_t inode;
	bool deleted; /* its path now leads to another file, or to none */
};

/* A zeroed one is empty. */
struct mapped_files {
	struct map files; /* struct mapped_file, by path; libcoreclr.so is among them */
};

/* Replaces the list, or leaves it as it was if the maps cannot be read. */
bool mapped_files_read(struct mapped_files *mapped, struct file_source *source);
void mapped_files_free(struct mapped_files *mapped);

/* By the file's name, without its folder. NULL if there is none. */
const struct mapped_file *mapped_files_named(const struct mapped_files *mapped, const char *name);
