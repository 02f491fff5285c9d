/* Writes a stream to a .nettrace file that is whole however the stream ends. */
#pragma once

#include "cli/capture/progress.h"
#include "common/buffer.h"
#include "common/map.h"
#include "dotnet/eventpipe/ipc.h"
#include "dotnet/eventpipe/nettrace.h"

struct trace_writer {
	const char *path;
	const struct ipc_session *session;
	int fd;
	bool is_new_file;
	struct nettrace_reader *reader;
	struct buffer held;   /* the start of a block */
	struct map providers; /* those that have sent an event, by name */
	uint64_t written;
	struct progress progress;
	int failure;
	struct error error; /* of `failure` */
};

/*
 * "-" is standard output. An existing file stays as it is until a trace arrives. Borrows `path` and
 * `session`, and the writer must not move.
 */
int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct ipc_session *session, struct error *error);
/* A failure is kept for trace_writer_finish to report. */
int trace_writer_add(struct trace_writer *writer, struct span bytes);
void trace_writer_show_progress(struct trace_writer *writer);

bool trace_writer_has_ended(const struct trace_writer *writer);

/* Ends the file, says what it holds, and frees the writer. Returns an exit status, which is an
 * error, without a message, if no trace came. */
int trace_writer_finish(struct trace_writer *writer);
