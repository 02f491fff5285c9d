#include "cli/capture/trace_file.h"

#include "cli/capture/progress.h"
#include "common/io.h"
#include "common/text.h"
#include "dotnet/eventpipe/file_format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#define CHUNK_SIZE (256 << 10) /* stays in the processor's cache */
#define WINDOW_GZIP (MAX_WBITS + 16)
#define WINDOW_RAW (-MAX_WBITS)
#define ZIP_METHOD_AT 8
#define ZIP_NAME_SIZE_AT 26
#define ZIP_STORED 0
#define ZIP_DEFLATED 8
#define STOP_READING (-ECANCELED)

struct trace_file {
	int fd;
	char *name;
	off_t start;
	off_t size;
	int window; /* for zlib; 0 if the trace is not compressed */
};

struct unpacker {
	z_stream stream;
	bool has_members;
	bool is_at_end; /* of a member */
	trace_consumer *consume;
	void *context;
	uint8_t chunk[CHUNK_SIZE];
};

const char *trace_file_name(const char *path)
{
	return text_equal(path, "-") ? "standard input" : path;
}

void trace_file_close(struct trace_file *file)
{
	if (!file)
		return;
	close_fd(&file->fd);
	free(file->name);
	free(file);
}

static int open_temporary(struct error *error)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *path = NULL;
	int fd;

	/* /tmp is often in memory, and a trace can be large. */
	if (!folder || !*folder)
		folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	path = xasprintf("%s/inlinewatch-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return error_errno(error, "cannot keep a copy in %s", folder);
	unlink(path);
	return fd;
}

static bool may_hold_trace(int fd)
{
	uint8_t start[FILE_FORMAT_PREFIX];
	enum file_format format;

	if (io_read_at(fd, 0, start, sizeof(start)) < 0)
		return true;
	format = file_format_detect(span_of(start, sizeof(start)));
	return format == FILE_FORMAT_NETTRACE || format == FILE_FORMAT_GZIP ||
	       format == FILE_FORMAT_ZIP;
}

/* A trace is read more than once, which a pipe does not allow. */
static int replace_with_copy(struct trace_file *file, struct error *error)
{
	AUTO_CLOSE int copy = open_temporary(error);
	AUTO_FREE uint8_t *chunk = xmalloc(CHUNK_SIZE);
	struct progress progress = { 0 };
	int result = MIN(copy, 0);

	while (result >= 0 && may_hold_trace(copy)) {
		ssize_t size = TEMP_FAILURE_RETRY(read(file->fd, chunk, CHUNK_SIZE));

		if (size < 0)
			result = error_errno(error, "cannot read it");
		if (size <= 0)
			break;
		result = io_write_all(copy, span_of(chunk, (size_t)size));
		if (result < 0)
			error_format(error, "cannot keep a copy in TMPDIR: %s", strerror(-result));
		file->size += size;
		progress_show(&progress, 0, 0, "Receiving %s: %" PRId64 " MB", file->name,
			      (int64_t)file->size / 1000000);
	}
	progress_clear(&progress);
	close_fd(&file->fd);
	file->fd = take_fd(&copy);
	return result;
}

static int open_seekable(struct trace_file *file, const char *path, struct error *error)
{
	struct stat status;

	if (text_equal(path, "-"))
		file->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &status) < 0)
		return error_errno(error, "cannot open it");
	if (S_ISDIR(status.st_mode))
		return error_set(error, -EISDIR,
				 "this is a folder; name the .nettrace files in it");
	if (isatty(file->fd))
		return error_set(error, -EINVAL,
				 "this is a terminal; pipe a trace in, or name a file");
	if (!S_ISREG(status.st_mode))
		return replace_with_copy(file, error);
	file->size = status.st_size;
	return 0;
}

/* Points the file at the archive's first entry, if that can be unpacked. */
static void enter_zip(struct trace_file *file, struct span start)
{
	struct span at_method;
	uint16_t method;
	uint16_t name_size;
	uint16_t extra_size;

	if (!span_from(start, ZIP_METHOD_AT, &at_method) || !span_u16(&at_method, &method) ||
	    !span_skip(&start, ZIP_NAME_SIZE_AT) || !span_u16(&start, &name_size) ||
	    !span_u16(&start, &extra_size) || (method != ZIP_STORED && method != ZIP_DEFLATED))
		return;
	file->start = ZIP_NAME_SIZE_AT + 4 + name_size + extra_size;
	file->window = method == ZIP_DEFLATED ? WINDOW_RAW : 0;
}

static int collect_start(void *context, struct span bytes, struct error *error)
{
	struct buffer *start = context;

	(void)error;
	buffer_add(start, bytes.data, MIN(bytes.size, FILE_FORMAT_PREFIX));
	return start->size < FILE_FORMAT_PREFIX ? 0 : STOP_READING;
}

static int read_start(struct trace_file *file, struct buffer *start, struct error *error)
{
	int result;

	buffer_clear(start);
	result = trace_file_read(file, "Opening", collect_start, start, error);
	return result == STOP_READING ? 0 : result;
}

static int find_trace(struct trace_file *file, struct error *error)
{
	AUTO_BUFFER struct buffer start = { 0 };
	int result = read_start(file, &start, error);
	enum file_format outer = file_format_detect(buffer_span(&start));
	enum file_format inner;

	if (outer == FILE_FORMAT_GZIP)
		file->window = WINDOW_GZIP;
	if (outer == FILE_FORMAT_ZIP)
		enter_zip(file, buffer_span(&start));
	if (result >= 0 && (outer == FILE_FORMAT_GZIP || outer == FILE_FORMAT_ZIP))
		result = read_start(file, &start, error);
	if (result < 0)
		return result;

	inner = file_format_detect(buffer_span(&start));
	if (inner == FILE_FORMAT_NETTRACE)
		return 0;
	if (outer == FILE_FORMAT_ZIP && inner != FILE_FORMAT_ETL && inner != FILE_FORMAT_NETTRACE_6)
		inner = FILE_FORMAT_ZIP;
	return error_set(error, -ENOEXEC, "%s", file_format_advice(inner));
}

int trace_file_open(const char *path, struct trace_file **opened, struct error *error)
{
	CLEANUP(trace_file_closep) struct trace_file *file = xcalloc(1, sizeof(*file));
	int result;

	file->name = xstrdup(trace_file_name(path));
	result = open_seekable(file, path, error);
	if (result >= 0)
		result = find_trace(file, error);
	if (result < 0)
		return result;
	*opened = TAKE(file);
	return 0;
}

/* A gzip file may have several members. Whatever else follows the data is ignored. */
static bool has_more_to_unpack(struct unpacker *unpacker)
{
	const uint8_t gzip_magic = 0x1f;
	z_stream *stream = &unpacker->stream;

	if (!unpacker->is_at_end)
		return stream->avail_in > 0 || stream->avail_out == 0;
	if (stream->avail_in == 0)
		return false;
	unpacker->has_members = unpacker->has_members && *stream->next_in == gzip_magic;
	unpacker->is_at_end = !unpacker->has_members;
	return unpacker->has_members && inflateReset(stream) == Z_OK;
}

static int unpack(void *context, struct span bytes, struct error *error)
{
	struct unpacker *unpacker = context;
	z_stream *stream = &unpacker->stream;

	stream->next_in = bytes.data;
	stream->avail_in = (uInt)bytes.size;
	while (has_more_to_unpack(unpacker)) {
		struct span plain;
		int status;
		int result;

		stream->next_out = unpacker->chunk;
		stream->avail_out = CHUNK_SIZE;
		status = inflate(stream, Z_NO_FLUSH);
		plain = span_of(unpacker->chunk, CHUNK_SIZE - stream->avail_out);
		result = unpacker->consume(unpacker->context, plain, error);
		if (result < 0)
			return result;
		if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
			return error_set(error, -EBADMSG, "the compressed data is damaged: %s",
					 stream->msg ? stream->msg : zError(status));
		unpacker->is_at_end = status == Z_STREAM_END;
	}
	return 0;
}

static int read_stored(struct trace_file *file, const char *doing, trace_consumer *consume,
		       void *context, struct error *error)
{
	AUTO_FREE uint8_t *chunk = xmalloc(CHUNK_SIZE);
	struct progress progress = { 0 };
	int result = 0;

	/* Every pass sees the same bytes, even of a file that is still being written. */
	for (off_t at = file->start; result >= 0 && at < file->size;) {
		size_t size = (size_t)MIN(file->size - at, CHUNK_SIZE);

		result = io_read_at(file->fd, (uint64_t)at, chunk, size);
		if (result < 0)
			result = error_set(error, -EIO, "cannot read it: %s", strerror(-result));
		else
			result = consume(context, span_of(chunk, size), error);
		at += (off_t)size;
		progress_show(&progress, (uint64_t)at, (uint64_t)file->size, "%s %s", doing,
			      path_file_name(file->name));
	}
	progress_clear(&progress);
	return result;
}

int trace_file_read(struct trace_file *file, const char *doing, trace_consumer *consume,
		    void *context, struct error *error)
{
	AUTO_FREE struct unpacker *unpacker = NULL;
	int result;

	if (file->window == 0)
		return read_stored(file, doing, consume, context, error);

	unpacker = xcalloc(1, sizeof(*unpacker));
	unpacker->has_members = file->window == WINDOW_GZIP;
	unpacker->consume = consume;
	unpacker->context = context;
	if (inflateInit2(&unpacker->stream, file->window) != Z_OK)
		return error_set(error, -ENOMEM, "cannot start to unpack it");
	result = read_stored(file, doing, unpack, unpacker, error);
	inflateEnd(&unpacker->stream);
	return result;
}

static int feed_reader(void *reader, struct span bytes, struct error *error)
{
	return nettrace_reader_feed(reader, bytes, error);
}

int trace_file_decode(struct trace_file *file, const char *doing, struct nettrace_reader *reader,
		      struct error *error)
{
	int result = trace_file_read(file, doing, feed_reader, reader, error);

	return result < 0 ? result : nettrace_reader_finish(reader, error);
}
