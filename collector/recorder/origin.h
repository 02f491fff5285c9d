/* Works out which process, service and build a trace is of, and where its assemblies are. */
#pragma once

#include "collector/recorder/method_scan.h"
#include "collector/recorder/process_entry.h"

/* Fill in the fields before `survey`, and the application's arena; the pointers are borrowed. */
struct origin {
	struct process_entry *entry; /* takes what is found out */
	struct file_source *files;
	struct placer *placer;
	struct text_list *own; /* globs on the names of own assemblies */

	struct trace_survey survey; /* a trace file's; complete it before origin_identify */
	struct mapped_files mapped;
	struct application application;
	struct map problems; /* the path of an unusable assembly to the cause, until committed */
};

/* The hooks through which a placer finds files. Their context is the origin. */
struct placer_hooks origin_file_hooks(struct origin *origin);
/* Describes the process and its build. `header` is NULL for a live process. */
void origin_identify(struct origin *origin, const struct nettrace_header *header);
/* Afterwards: adds the application's own modules to the scan. */
void origin_plan_scan(struct origin *origin, struct method_scan *scan);
/* Notes a module that was loaded while we listened. */
void origin_see_module(struct origin *origin, const struct module_event *event);

/* Needs the entry written. Call origin_committed once the transaction is. */
void origin_write_problems(const struct origin *origin);
void origin_committed(struct origin *origin);
void origin_free(struct origin *origin);
