/* Decodes every runtime event of a trace, names included, and prints totals. For benchmarks. */
#include "common/io.h"
#include "dotnet/eventpipe/runtime_events.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define CHUNK_SIZE (256 << 10)

struct totals {
	uint64_t inlined;
	uint64_t refused;
	uint64_t compilations;
	uint64_t malformed;
	uint64_t name_units;
};

static size_t count_units(const struct event_method_name *name)
{
	return (name->type.size + name->name.size + name->signature.size) / 2;
}

static int count_event(void *context, const struct nettrace_event *event)
{
	struct totals *totals = context;
	struct runtime_event decoded;

	if (!runtime_event_decode(event, &decoded)) {
		totals->malformed++;
	} else if (decoded.kind == RUNTIME_EVENT_INLINING) {
		const struct inlining_event *inlining = &decoded.inlining;

		totals->inlined += inlining->succeeded;
		totals->refused += !inlining->succeeded;
		totals->name_units += count_units(&inlining->root) +
				      count_units(&inlining->inliner) +
				      count_units(&inlining->inlinee) + inlining->reason.size / 2;
	} else if (decoded.kind == RUNTIME_EVENT_JIT_STARTED) {
		totals->compilations++;
	}
	return 0;
}

static int read_trace(const char *path, struct nettrace_reader *reader, struct error *error)
{
	static uint8_t chunk[CHUNK_SIZE];
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return error_errno(error, "cannot open it");
	while ((size = read(fd, chunk, sizeof(chunk))) > 0) {
		int result = nettrace_reader_feed(reader, span_of(chunk, (size_t)size), error);

		if (result < 0)
			return result;
	}
	if (size < 0)
		return error_errno(error, "cannot read it");
	return nettrace_reader_finish(reader, error);
}

int main(int argc, char **argv)
{
	struct totals totals = { 0 };
	const struct nettrace_sink sink = { .event = count_event, .context = &totals };
	CLEANUP(nettrace_reader_freep) struct nettrace_reader *reader = nettrace_reader_new(&sink);
	struct nettrace_counts counts;
	struct error error;

	if (argc != 2) {
		fprintf(stderr, "usage: decode_trace FILE\n");
		return 2;
	}
	if (read_trace(argv[1], reader, &error) < 0) {
		fprintf(stderr, "%s: %s\n", argv[1], error.text);
		return 3;
	}
	counts = nettrace_reader_counts(reader);
	printf("{\"events\": %" PRIu64 ", \"lost\": %" PRIu64 ", \"malformed\": %" PRIu64
	       ", \"compilations\": %" PRIu64 ", \"inlined\": %" PRIu64 ", \"refused\": %" PRIu64
	       ", \"name_units\": %" PRIu64 "}\n",
	       counts.events, counts.lost_events, totals.malformed, totals.compilations,
	       totals.inlined, totals.refused, totals.name_units);
	return 0;
}
