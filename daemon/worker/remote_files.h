/* A watched process's files, opened by an errand with that process's rights. */
#pragma once

#include "process/file_source.h"

struct remote_files {
	struct file_source source;
	uint64_t session;
	/* In place of await_readable, so that the owner can do other work meanwhile. */
	int (*await_answer)(struct remote_files *files, int channel, int64_t timeout);
	int errand; /* its channel, or -1 */
	int64_t hung_until;
	int64_t hung_pause;
	/* What was mapped when the stream began, which may be well before we get to it. */
	struct buffer first_maps;
	bool is_starting; /* read_maps gives first_maps while this is set, and after the exit */
};

/* Set await_answer afterwards. */
void remote_files_init(struct remote_files *files, uint64_t session);
/* Also tells the broker that it can let go of the process's root. */
void remote_files_release(struct remote_files *files);
