/* The search for a program's assemblies, symbols and source, with the caller's own rights. */
#pragma once

#include "process/file_source.h"
#include "process/view.h"

/* Borrows what it points to. */
struct local_files {
	struct file_source source;
	pid_t pid;
	const struct process_view *view; /* NULL if paths mean to us what they did to the program */
	const struct text_list *assembly_folders;
	const struct text_list *source_roots;
};

/*
 * For the user's own program. `pid` is the live process, or 0 for a trace file. `folders` may be
 * NULL: they are searched by file name before the path that the trace gives. They serve as source
 * roots too, and so does the working directory.
 */
struct local_files local_files_of_user(pid_t pid, const struct text_list *folders);

/* For anyone's process: no path or link leads out of its root, or out of a source root. */
struct local_files local_files_in_view(const struct process_view *view,
				       const struct text_list *source_roots);
