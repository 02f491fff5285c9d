/* The files that a process was started from: what identifies its build, and what is own code. */
#pragma once

#include "collector/recorder/trace_survey.h"
#include "common/arena.h"
#include "dotnet/assembly/deps.h"
#include "process/mapped_files.h"
#include "store/write/processes.h"

#define APPLICATION_ASSEMBLIES_MAX 8192

/* With only its arena set, it is unknown. */
struct application {
	struct arena *arena;	/* borrowed */
	const char *entry_name; /* Shop */
	const char *entry_path; /* the entry assembly, or its bundle */
	const char *folder;
	bool bundled;
	bool self_contained;
	bool files_found; /* the files are there, and are those that the process runs */
	bool has_deps;
	struct text_list projects; /* for the owner to free */

	struct build_assemblies assemblies; /* named as their files, less .dll */
	const char *denied;		    /* as in struct build_record */
	/* The first file that the process may run and we could not open, and why; or NULL. */
	const char *unread_path;
	const char *unread_cause;
};

/*
 * `program` is a .dll or an executable. `mapped` and `survey` say what the process has really
 * loaded; either may be empty. What cannot be read stays unknown.
 */
void application_read(struct application *application, const char *program,
		      struct file_source *files, const struct mapped_files *mapped,
		      const struct trace_survey *survey);

/* Afterwards: adds assemblies that need not be in the application's folder. */
void application_add_files(struct application *application, const struct text_list *paths,
			   struct file_source *files);

/* `globs` overrides the application's own idea, unless it is empty. */
bool application_owns(const struct application *application, const struct text_list *globs,
		      const char *assembly, const char *path);

/* Of a live process: false if what could be read does not tell which build it runs. */
bool application_is_identified(const struct application *application);
const char *application_build_hash(const struct application *application,
				   const struct process_record *process, bool is_identified);
/* Unlike `build_hash`, it changes when an assembly is rewritten. */
const char *application_content_hash(const struct application *application, const char *build_hash);
/* Unlike `content_hash`, it differs between a run and an analysis of the same code. */
const char *application_twin_hash(const struct application *application,
				  const struct build_record *build);
