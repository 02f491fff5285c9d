/* Edits to one file, as `git apply` and `patch -p1` take them. */
#pragma once

#include "cli/try/attribute.h"
#include "common/buffer.h"

/* The file's text as the edits count it: less its byte order mark. */
struct source_text diff_source_text(struct span content, struct arena *arena);
/* -ENOTSUP if git would not see the same lines as the compiler, as in UTF-16. */
int diff_add_file(struct buffer *diff, const char *path, struct span content, struct edits edits,
		  struct error *error);
