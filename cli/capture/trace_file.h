/* A trace as users have it: a file or a pipe, plain, in gzip, or first in a zip archive. */
#pragma once

#include "dotnet/eventpipe/nettrace.h"

struct trace_file;

/* "-" is standard input. Fails with what the file is, if it is no trace that can be read. Errors
 * leave the file's name to the caller. */
int trace_file_open(const char *path, struct trace_file **opened, struct error *error);
void trace_file_close(struct trace_file *file);
DEFINE_CLEANUP(struct trace_file *, trace_file_close)

/* For messages. */
const char *trace_file_name(const char *path);

typedef int trace_consumer(void *context, struct span bytes, struct error *error);

/* Passes the whole trace on, from its start, each time. `doing` heads the progress line. A cut
 * archive ends like a cut file, without an error. */
int trace_file_read(struct trace_file *file, const char *doing, trace_consumer *consume,
		    void *context, struct error *error);

/* The same into a reader, which it finishes: -ENODATA if the trace was cut. */
int trace_file_decode(struct trace_file *file, const char *doing, struct nettrace_reader *reader,
		      struct error *error);
