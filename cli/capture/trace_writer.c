#include "cli/capture/trace_writer.h"

#include "cli/command.h"
#include "common/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#define BYTES_PER_MB 1e6

static int open_output(struct trace_writer *writer)
{
	/* A trace can hold a command line, and whatever a program logs. */
	const mode_t private = 0600;
	int fd;

	if (text_equal(writer->path, "-"))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	fd = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, private);
	writer->is_new_file = fd >= 0;
	if (fd < 0 && errno == EEXIST)
		fd = open(writer->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return fd;
}

static int note_provider(void *providers, const struct nettrace_event *event)
{
	map_ensure_text(providers, event->type->provider_name, 0, NULL);
	return 0;
}

int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct ipc_session *session, struct error *error)
{
	const struct nettrace_sink sink = { .event = note_provider, .context = &writer->providers };

	*writer = (struct trace_writer){ .path = path, .session = session };
	writer->fd = open_output(writer);
	if (writer->fd < 0)
		return error_errno(error, "cannot write %s", path);
	if (isatty(writer->fd)) {
		close_fd(&writer->fd);
		return error_set(error, -EINVAL,
				 "a trace is binary, and is not written to a terminal");
	}
	writer->reader = nettrace_reader_new(&sink);
	return 0;
}

static int empty_old_file(const struct trace_writer *writer)
{
	struct stat status;

	if (text_equal(writer->path, "-") || fstat(writer->fd, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return 0;
	return ftruncate(writer->fd, 0) < 0 ? -errno : 0;
}

static int write_bytes(struct trace_writer *writer, struct span bytes)
{
	int result = writer->written == 0 ? empty_old_file(writer) : 0;

	if (result >= 0)
		result = io_write_all(writer->fd, bytes);
	if (result < 0)
		return error_set(&writer->error, result, "cannot write %s: %s", writer->path,
				 strerror(-result));
	writer->written += bytes.size;
	return 0;
}

static int write_whole_blocks(struct trace_writer *writer)
{
	uint64_t size = nettrace_reader_counts(writer->reader).whole_bytes - writer->written;
	int result;

	if (size == 0 || !nettrace_reader_header(writer->reader))
		return 0;
	result = write_bytes(writer, span_of(writer->held.data, size));
	buffer_drop_front(&writer->held, size);
	return result;
}

int trace_writer_add(struct trace_writer *writer, struct span bytes)
{
	int decoded;
	int written;

	buffer_add(&writer->held, bytes.data, bytes.size);
	decoded = nettrace_reader_feed(writer->reader, bytes, &writer->error);
	written = write_whole_blocks(writer);
	writer->failure = written < 0 ? written : decoded;
	return writer->failure;
}

void trace_writer_show_progress(struct trace_writer *writer)
{
	progress_show(&writer->progress, 0, 0,
		      "Recording: %" PRIu64 " events, %.1f MB; Ctrl+C stops",
		      nettrace_reader_counts(writer->reader).events,
		      (double)writer->written / BYTES_PER_MB);
}

bool trace_writer_has_ended(const struct trace_writer *writer)
{
	return nettrace_reader_ended(writer->reader);
}

static bool has_events_of(const struct trace_writer *writer, const char *name)
{
	MAP_FOREACH (char, provider, &writer->providers) {
		if (strcasecmp((const char *)map_key(provider).data, name) == 0)
			return true;
	}
	return false;
}

/* The runtime accepts any name, since the program may create that provider later. */
static void name_silent_providers(const struct trace_writer *writer)
{
	for (size_t i = 0; i < writer->session->n_providers; i++) {
		const char *name = writer->session->providers[i].name;

		if (!has_events_of(writer, name))
			command_note("no event came from %s: it was idle, or its name, keywords or "
				     "level are wrong",
				     name);
	}
}

static int end_file(struct trace_writer *writer)
{
	struct nettrace_counts counts = nettrace_reader_counts(writer->reader);

	if (writer->failure == 0 && !trace_writer_has_ended(writer)) {
		command_note(
			"the process did not close its trace, so its last events may be missing");
		writer->failure = write_bytes(writer, span_of_text(NETTRACE_END_MARKER));
	}
	if (close(take_fd(&writer->fd)) < 0 && writer->failure == 0)
		writer->failure = error_errno(&writer->error, "cannot write %s", writer->path);
	if (writer->failure < 0)
		return command_error("%s", writer->error.text);

	if (counts.lost_events > 0)
		command_note("the runtime dropped %" PRIu64
			     " events; a larger --buffer-mb may help",
			     counts.lost_events);
	name_silent_providers(writer);
	command_note("wrote %" PRIu64 " events, %.1f MB, to %s", counts.events,
		     (double)writer->written / BYTES_PER_MB,
		     text_equal(writer->path, "-") ? "standard output" : writer->path);
	return EXIT_OK;
}

int trace_writer_finish(struct trace_writer *writer)
{
	int status = EXIT_ERROR;

	progress_clear(&writer->progress);
	if (writer->written > 0 || writer->failure < 0)
		status = end_file(writer);
	if (writer->written == 0 && writer->is_new_file)
		unlink(writer->path);
	close_fd(&writer->fd);
	nettrace_reader_free(writer->reader);
	buffer_free(&writer->held);
	map_free(&writer->providers);
	return status;
}
