/* The database and recorder of one `import`, `run` or `analyze`, and the report that ends it. */
#pragma once

#include "cli/client.h"
#include "cli/launch.h"

struct capture_options {
	const char *db;	     /* NULL: in memory; see capture_connect */
	const char *service; /* these two override what the process says; both may be NULL */
	const char *label;
	const char *analyzed;	     /* for `analyze`: the assembly's absolute path; else NULL */
	const struct text_list *own; /* as in recorder_options */
	const struct text_list *folders; /* as for local_files_new */
};

struct capture;

/* What `options` points to is borrowed until capture_close. */
int capture_open(const struct capture_options *options, struct capture **capture,
		 struct error *error);
/* Call client_close first, if the client has read the database. */
void capture_close(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_close)

/* For launch_start, any number of times: records every process that it is given. */
struct launch_handler *capture_handler(struct capture *capture);

/* Commits. Fails if anything was lost to the database. */
int capture_flush(struct capture *capture, struct error *error);

/* One for each recording that has ended, oldest first. */
const struct recording_summary *capture_summaries(const struct capture *capture, size_t *count);

/* Makes the client read this capture's database, in memory or not. */
void capture_connect(struct capture *capture, struct client *client);
