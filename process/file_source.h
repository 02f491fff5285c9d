/*
 * How the recorder sees one process's files. The daemon asks its broker; the command line opens
 * them itself. Paths are the process's own, and come from untrusted input.
 */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

/* Of the lines of /proc/PID/maps that name files. */
#define MAPS_SIZE_MAX (16 << 20)

enum file_kind {
	FILE_ASSEMBLY, /* a PE file, or an executable that may be a single-file bundle */
	FILE_PDB,
	FILE_DEPS_JSON, /* NAME.deps.json, beside the entry assembly */
	FILE_SOURCE,	/* at the path that a PDB records, or under a source root */
};

struct file_request {
	enum file_kind kind;
	const char *path;
	struct span checksum; /* FILE_SOURCE only: SHA-256 or SHA-1, told apart by size */
};

/* Embed it in a larger struct. Each function fails with a negative errno and the cause. */
struct file_source {
	/* Returns a descriptor of a regular file, for the caller to close. */
	int (*open)(struct file_source *source, const struct file_request *request,
		    struct error *error);
	/* Adds the names, without the folder, of its entries that end in ".dll". */
	int (*list_assemblies)(struct file_source *source, const char *folder,
			       struct text_list *names, struct error *error);
	/*
	 * Appends the lines of /proc/PID/maps; those without a path may be left out. NULL when
	 * there is no live process.
	 */
	int (*read_maps)(struct file_source *source, struct buffer *maps, struct error *error);
};
