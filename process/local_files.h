/* A file source that opens files with the caller's own rights. */
#pragma once

#include "process/file_source.h"

#include <sys/types.h>

/*
 * `pid` is the live process, or 0 for a trace file. `folders` may be NULL, and is copied: they are
 * searched by file name before the path that the trace gives, and serve as source roots too.
 */
struct file_source *local_files_new(pid_t pid, const struct text_list *folders) NEVER_NULL;
void local_files_free(struct file_source *source);
DEFINE_CLEANUP(struct file_source *, local_files_free)
