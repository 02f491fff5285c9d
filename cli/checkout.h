/* Looks on this machine for a source file that has the checksum of a recorded one. */
#pragma once

#include "cli/review/repository.h"

/* Starts zeroed, but for the repository, which is open. */
struct checkout {
	struct repository repository;
	bool is_listed;
	struct map paths; /* struct texts, by the file's name in lower case */
};

#define AUTO_CHECKOUT CLEANUP(checkout_free)

struct local_file {
	const char *path;     /* NULL if none matches */
	const char *namesake; /* one that has the name and does not match; may be NULL */
};

/* `content` gets that of the file that matches. `first_guess` is a path, or NULL. */
struct local_file checkout_find(struct checkout *checkout, const char *recorded_path,
				const char *checksum, const char *first_guess,
				struct buffer *content);
/* Reads only regular files, of a size that source can have. */
bool read_local_source(const char *path, struct buffer *content);
void checkout_free(struct checkout *checkout);
