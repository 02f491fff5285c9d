/* The input is a .nettrace file. It is read in pieces, decoded, and converted to every format. */
#include "collector/timeline/timeline.h"

#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_in_pieces(struct nettrace_reader *reader, struct span input, size_t piece_size)
{
	struct span piece;

	while (input.size > 0 && span_take(&input, MIN(piece_size, input.size), &piece)) {
		AUTO_FREE void *copy = xmemdup(piece.data, piece.size);

		if (nettrace_reader_feed(reader, span_of(copy, piece.size), NULL) < 0)
			return;
	}
	nettrace_reader_finish(reader, NULL);
}

static int decode_event(void *context, const struct nettrace_event *event)
{
	struct runtime_event decoded;

	(void)context;
	runtime_event_decode(event, &decoded);
	return 0;
}

static void write_all_formats(struct timeline *timeline)
{
	FILE *output = fopen("/dev/null", "we");

	if (!output)
		abort();
	timeline_pair(timeline);
	timeline_nest(timeline);
	timeline_write_speedscope(timeline, "fuzz", output);
	timeline_write_chromium(timeline, "fuzz", output);
	timeline_write_table(timeline, "fuzz", output);
	fclose(output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	const struct nettrace_sink converting = timeline_sink(&timeline, NULL);
	const struct nettrace_sink decoding = { .event = decode_event };
	CLEANUP(nettrace_reader_freep)
	struct nettrace_reader *whole = nettrace_reader_new(&converting);
	CLEANUP(nettrace_reader_freep)
	struct nettrace_reader *pieces = nettrace_reader_new(&decoding);

	read_in_pieces(whole, span_of(data, size), size);
	read_in_pieces(pieces, span_of(data, size), 1 + size % 251);
	if (nettrace_reader_counts(whole).events != nettrace_reader_counts(pieces).events)
		abort();
	write_all_formats(&timeline);
	return 0;
}
