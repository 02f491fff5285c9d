/* The database and recorder of one `import`, `run` or `analyze`. */
#pragma once

#include "cli/capture/launch.h"
#include "cli/capture/trace_file.h"
#include "cli/client.h"
#include "collector/recorder/recorder.h"

/* For a command's options: those that give `service`, `label` and `own`. */
/* clang-format off */
#define CAPTURE_COMMAND_OPTIONS \
	{ "service", "NAME", "The service's name, instead of the program's", 0, false }, \
	{ "label", "LABEL", "The build's label, instead of the program's version", 0, false }, \
	{ "own", "GLOB", "Assemblies that count as own code", 0, true }
/* clang-format on */

struct capture_options {
	const char *db;	     /* NULL: in memory; see capture_connect */
	const char *service; /* these two override what the process says; both may be NULL */
	const char *label;
	const char *analyzed;	     /* for `analyze`: the assembly's absolute path; else NULL */
	const struct text_list *own; /* as in recorder_options */
	const struct text_list *folders; /* as for local_files_of_user */
	unsigned sample_hz;		 /* of launched processes; 0 is none */
};

struct capture;

/* What `options` points to is borrowed until capture_close. */
int capture_open(const struct capture_options *options, struct capture **opened,
		 struct error *error);
/* Call client_close first, if the client has read the database. */
void capture_close(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_close)

/* For launch_start, any number of times: records every process that it is given. */
struct launch_handler capture_handler(struct capture *capture);

/* Sets the summary even if it fails, since what comes before a fault is kept. */
int capture_import(struct capture *capture, struct trace_file *file,
		   struct recording_summary *summary, struct error *error);

/* Commits. Fails if anything was lost to the database. */
int capture_flush(struct capture *capture, struct error *error);

/* One for each recording that has ended, oldest first. */
const struct recording_summary *capture_summaries(const struct capture *capture, size_t *count);

/* Makes the client read this capture's database, in memory or not. */
void capture_connect(struct capture *capture, struct client *client);
