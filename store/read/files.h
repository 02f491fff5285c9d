/* Source files by their name or checksum, across builds. */
#pragma once

#include "store/read/method_search.h"

/* A file as one build has it. */
struct file_version {
	int64_t file;
	int64_t build;
	int64_t service;
	const char *path;
	const char *assembly;
	bool own;
	bool running; /* a process of the build is being recorded */
	bool matches; /* it has one of the checksums that were given */
};

struct file_versions LIST_OF(struct file_version);

/*
 * Those of that name, in any letter case; without a name, those that match. Running
 * builds come first, then those that match, then the latest. `checksums` are in hex, with commas.
 */
struct file_versions find_file_versions(struct reader *reader, struct search_scope scope,
					const char *name, const char *checksums);
/* As the PDB gives it, in hex. NULL if it is not known. */
const char *file_checksum(struct reader *reader, int64_t file);
/* The same, but only of own code whose text is not stored. */
const char *missing_text_checksum(struct reader *reader, int64_t file);
const char *file_assembly(struct reader *reader, int64_t file);
bool build_is_running(struct reader *reader, int64_t build);
