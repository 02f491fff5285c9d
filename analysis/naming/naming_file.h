/* Finds the one source file that a path or a checksum means. */
#pragma once

#include "store/read/files.h"

/* In the order of their weight. */
enum file_match {
	FILE_MATCH_NAME,
	FILE_MATCH_PATH,
	FILE_MATCH_CHECKSUM,
};

extern const char *const file_match_names[];

struct file_argument {
	const char *path;      /* either of these two may be NULL */
	const char *checksums; /* in hex, with commas */
	struct search_scope scope;
};

struct named_file {
	enum file_match match;	       /* of the first version */
	struct file_versions versions; /* one for each build; the first is the one to show */
};

/*
 * A relative path must be the end of a recorded one. An absolute one may be that of another
 * checkout, so it means the file whose path has the longest end in common with it.
 */
int naming_find_file(struct reader *reader, const struct file_argument *argument,
		     struct named_file *file);
