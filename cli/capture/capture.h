/* The database and recorder of one `import`, `run` or `analyze`. */
#pragma once

#include "cli/capture/launch.h"
#include "cli/capture/trace_file.h"
#include "cli/command.h"
#include "collector/recorder/recorder.h"
#include "store/write/cpu_totals.h"
#include "store/write/skipped.h"

#define DEFAULT_SAMPLE_HZ 499 /* a prime, so as not to keep step with the program's timers */

/* For a command's options: those that capture_open reads. */
/* clang-format off */
#define CAPTURE_COMMAND_OPTIONS \
	{ "service", "NAME", "The service's name, instead of the program's", 0, false }, \
	{ "label", "LABEL", "The build's label, instead of the program's version", 0, false }, \
	{ "own", "GLOB", "Assemblies that count as own code", 0, true }
/* clang-format on */

struct capture_options {
	struct invocation *invocation; /* without --db, the database is in memory */
	/* These three are for `analyze`, and else NULL. */
	const struct text_list *analyzed; /* as in struct process_facts */
	const struct text_list *own;	  /* the names of own assemblies, instead of --own */
	const char *service;		  /* instead of the first assembly's name; may be NULL */
	const struct text_list *folders;  /* as for local_files_of_user */
	const struct text_list *source_roots; /* instead of those, for source files; may be NULL */
	unsigned sample_hz;		      /* of launched processes; 0 is none */
	bool has_one_process;
};

struct capture;

/* What `options` points to is borrowed until capture_close. The client then reads its database. */
int capture_open(const struct capture_options *options, struct capture **opened,
		 struct error *error);
/* Also closes the client, which may be reading the database. */
void capture_close(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_close)

/* For launch_start, any number of times: records every process that it is given. */
struct launch_handler capture_handler(struct capture *capture);

/* Sets the summary even if it fails, since what comes before a fault is kept. */
int capture_import(struct capture *capture, struct trace_file *file,
		   struct recording_summary *summary, struct error *error);

/* Counts a recording that an earlier process has stored in the same database. */
void capture_add_summary(struct capture *capture, const struct recording_summary *summary);

/* Commits. Fails if anything was lost to the database. */
int capture_flush(struct capture *capture, struct error *error);

/* Commits, and stores which assemblies `analyze` has skipped in the build of that id. */
int capture_note_analyzed(struct capture *capture, const char *build,
			  struct analyzed_assemblies assemblies, struct error *error);

/* Commits, and adds CPU samples that were taken elsewhere to the build of that row id. */
int capture_add_samples(struct capture *capture, int64_t build, const struct cpu_totals *totals,
			struct error *error);

/* One for each recording that has ended, oldest first. */
const struct recording_summary *capture_summaries(const struct capture *capture, size_t *count);
