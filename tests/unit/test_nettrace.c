#include "dotnet/eventpipe/runtime_events.h"
#include "tests/support/nettrace_builder.h"

#include <inttypes.h>
#include <setjmp.h>
#include <sys/param.h>

#include <cmocka.h>

#define GIGAHERTZ 1000000000
#define NO_FIELDS span_of("", 0)

/* What a reader delivered, a line each. */
struct outcome {
	struct buffer log;
	struct error error;
	int result;
};

static void outcome_free(struct outcome *outcome)
{
	buffer_free(&outcome->log);
}

static void log_line(struct buffer *log, uint32_t id, const struct built_event *event)
{
	buffer_printf(log, "%" PRIu32 " %" PRIu64 " %" PRIu64 " %d %d %.*s\n", id, event->thread,
		      event->ticks, event->activity, event->related_activity,
		      (int)event->payload.size,
		      event->payload.size ? (char *)event->payload.data : "");
}

static int log_event(void *log, const struct nettrace_event *event)
{
	const struct built_event seen = {
		.thread = event->thread,
		.ticks = event->ticks,
		.activity = event->activity[0],
		.related_activity = event->related_activity[0],
		.payload = event->payload,
	};

	log_line(log, event->type->id, &seen);
	return 0;
}

static int log_loss(void *log, uint64_t thread, uint32_t count)
{
	buffer_printf(log, "%" PRIu64 " lost %" PRIu32 ";", thread, count);
	return 0;
}

/* Each piece has an allocation of its own, so that a read past it is caught. */
static struct outcome read_with(struct nettrace_sink sink, struct span stream, size_t piece_size)
{
	struct outcome outcome = { 0 };
	struct nettrace_reader *reader;
	struct span piece;

	sink.context = &outcome.log;
	reader = nettrace_reader_new(&sink);
	while (outcome.result == 0 && stream.size > 0 &&
	       span_take(&stream, MIN(piece_size, stream.size), &piece)) {
		AUTO_FREE void *copy = xmemdup(piece.data, piece.size);

		outcome.result =
			nettrace_reader_feed(reader, span_of(copy, piece.size), &outcome.error);
	}
	if (outcome.result == 0)
		outcome.result = nettrace_reader_finish(reader, &outcome.error);
	nettrace_reader_free(reader);
	return outcome;
}

static struct outcome read_stream(struct span stream, size_t piece_size)
{
	return read_with((struct nettrace_sink){ .event = log_event, .loss = log_loss }, stream,
			 piece_size);
}

static void build_start(struct buffer *stream)
{
	build_header(stream, GIGAHERTZ);
	build_type(stream, 1, "One", 101, "", NO_FIELDS);
	build_type(stream, 2, "Two", 102, "", NO_FIELDS);
}

static void build_random_stream(unsigned seed, struct buffer *stream, struct buffer *expected)
{
	uint32_t sequences[3] = { 0 };

	build_start(stream);
	for (int block = 0; block < 4; block++) {
		struct built_event events[6] = { 0 };
		size_t count = (size_t)rand_r(&seed) % (ARRAY_LENGTH(events) + 1);

		for (size_t i = 0; i < count; i++) {
			size_t thread = (size_t)rand_r(&seed) % ARRAY_LENGTH(sequences);

			events[i].type_id = 1 + (uint32_t)rand_r(&seed) % 2;
			events[i].sequence = ++sequences[thread];
			events[i].thread = (uint64_t)(thread + 1) << 33;
			events[i].ticks = (uint64_t)rand_r(&seed) << (seed % 33);
			events[i].activity = (uint8_t)(rand_r(&seed) % 2);
			events[i].related_activity = (uint8_t)(rand_r(&seed) % 2);
			events[i].payload = span_of("payload", (size_t)rand_r(&seed) % 8);
			log_line(expected, 100 + events[i].type_id, &events[i]);
		}
		build_events(stream, events, count, rand_r(&seed) % 3 != 0);
		build_block(stream, "StackBlock", span_of("12345678", 8));
	}
	build_end(stream);
}

static void pieces_of_any_size_give_the_same_events(void **state)
{
	(void)state;
	for (unsigned seed = 1; seed <= 40; seed++) {
		AUTO_BUFFER struct buffer stream = { 0 };
		AUTO_BUFFER struct buffer expected = { 0 };

		build_random_stream(seed, &stream, &expected);
		buffer_add_text(&stream, "after the end");
		for (size_t size = 1; size < 2 * stream.size; size += 1 + size / 3) {
			CLEANUP(outcome_free)
			struct outcome got = read_stream(buffer_span(&stream), size);

			assert_int_equal(got.result, 0);
			assert_string_equal(buffer_text(&got.log), buffer_text(&expected));
		}
	}
}

static void a_cut_at_any_byte_keeps_each_whole_event(void **state)
{
	(void)state;
	for (unsigned seed = 1; seed <= 5; seed++) {
		AUTO_BUFFER struct buffer stream = { 0 };
		AUTO_BUFFER struct buffer expected = { 0 };
		size_t kept = 0;

		build_random_stream(seed, &stream, &expected);
		for (size_t size = 1; size < stream.size; size++) {
			CLEANUP(outcome_free)
			struct outcome got = read_stream(span_of(stream.data, size), 97);
			const char *added = buffer_text(&got.log) + MIN(kept, got.log.size);

			assert_int_equal(got.result, -ENODATA);
			assert_true(
				span_starts_with(buffer_span(&expected), buffer_span(&got.log)));
			/* One more byte completes one more event at most, and takes none away. */
			assert_true(got.log.size >= kept);
			assert_ptr_equal(strchr(added, '\n'), strrchr(added, '\n'));
			kept = got.log.size;
		}
		assert_int_equal(kept, expected.size);
	}
}

static void damage_at_any_byte_is_survived(void **state)
{
	AUTO_BUFFER struct buffer stream = { 0 };
	AUTO_BUFFER struct buffer expected = { 0 };
	size_t refused = 0;

	(void)state;
	build_random_stream(7, &stream, &expected);
	for (size_t at = 0; at < stream.size; at++) {
		stream.data[at] ^= (char)0xff;
		CLEANUP(outcome_free) struct outcome got = read_stream(buffer_span(&stream), 4096);
		stream.data[at] ^= (char)0xff;

		assert_true(got.result == 0 || got.error.text[0] != '\0');
		refused += got.result == -EBADMSG && strstr(got.error.text, "damaged at byte");
	}
	assert_true(refused > 100);
}

static void add_numbered(struct buffer *stream, uint64_t thread, uint32_t sequence)
{
	build_events(stream,
		     &(struct built_event){ .type_id = 1, .sequence = sequence, .thread = thread },
		     1, true);
}

static void losses_are_counted_once(void **state)
{
	AUTO_BUFFER struct buffer stream = { 0 };

	(void)state;
	build_start(&stream);
	add_numbered(&stream, 1, 1);
	add_numbered(&stream, 2, 3); /* its first two */
	add_numbered(&stream, 1, 6); /* a gap */
	build_sequence_point(&stream, 1, 9);
	add_numbered(&stream, 1, 10);
	add_numbered(&stream, 2, 4);
	build_sequence_point(&stream, 1, 8); /* only a lower bound */
	add_numbered(&stream, 1, 11);
	add_numbered(&stream, 1, 1); /* the id is reused */
	add_numbered(&stream, 2, 2); /* likewise, and the first is lost */
	build_sequence_point(&stream, 3, 5);
	build_end(&stream);

	CLEANUP(outcome_free)
	struct outcome got =
		read_with((struct nettrace_sink){ .loss = log_loss }, buffer_span(&stream), 50);
	assert_string_equal(buffer_text(&got.log), "2 lost 2;1 lost 4;1 lost 3;2 lost 1;3 lost 5;");
}

static void sequence_numbers_wrap_around(void **state)
{
	AUTO_BUFFER struct buffer stream = { 0 };

	(void)state;
	build_start(&stream);
	add_numbered(&stream, 1, UINT32_MAX);
	add_numbered(&stream, 1, 0);
	add_numbered(&stream, 1, 2);
	build_end(&stream);

	CLEANUP(outcome_free)
	struct outcome got =
		read_with((struct nettrace_sink){ .loss = log_loss }, buffer_span(&stream), 50);
	assert_string_equal(buffer_text(&got.log), "1 lost 1;");
}

static void a_stream_may_pass_4_gib(void **state)
{
	const size_t filler_size = 8 << 20;
	AUTO_FREE char *filler = xcalloc(1, filler_size);
	AUTO_BUFFER struct buffer stream = { 0 };
	CLEANUP(nettrace_reader_freep)
	struct nettrace_reader *reader = nettrace_reader_new(&(struct nettrace_sink){ 0 });
	size_t start;

	(void)state;
	build_start(&stream);
	build_block(&stream, "StackBlock", span_of(filler, 4));
	assert_int_equal(nettrace_reader_feed(reader, buffer_span(&stream), NULL), 0);

	/* It starts and ends at the same alignment, so it can be repeated. */
	start = stream.size;
	build_block(&stream, "StackBlock", span_of(filler, filler_size));
	for (int i = 0; i < 600; i++)
		assert_int_equal(
			nettrace_reader_feed(
				reader, span_of(stream.data + start, stream.size - start), NULL),
			0);

	start = stream.size;
	add_numbered(&stream, 1, 1);
	build_end(&stream);
	assert_int_equal(nettrace_reader_feed(
				 reader, span_of(stream.data + start, stream.size - start), NULL),
			 0);
	assert_true(nettrace_reader_ended(reader));
	assert_int_equal(nettrace_reader_counts(reader).events, 1);
	assert_true(nettrace_reader_counts(reader).whole_bytes > UINT32_MAX);
}

static void times_follow_the_header(void **state)
{
	AUTO_BUFFER struct buffer stream = { 0 };
	CLEANUP(nettrace_reader_freep)
	struct nettrace_reader *reader = nettrace_reader_new(&(struct nettrace_sink){ 0 });
	const struct nettrace_header *header;

	(void)state;
	assert_null(nettrace_reader_header(reader));
	build_header(&stream, 10000000);
	assert_int_equal(nettrace_reader_feed(reader, buffer_span(&stream), NULL), 0);
	header = nettrace_reader_header(reader);
	assert_int_equal(header->pid, BUILT_PID);
	assert_int_equal(nettrace_time_us(header, BUILT_START_TICKS + 25000000),
			 BUILT_START_US + 2500000);
	assert_int_equal(nettrace_elapsed_ns(header, 5, 2), -300);
	assert_int_equal(nettrace_elapsed_ns(header, 0, UINT64_MAX), INT64_MAX / 2);
}

static void other_formats_are_named(void **state)
{
	static const char etl[80] = { [2] = 1, [72] = 2, [74] = 2, [75] = (char)0xc0 };
	static const struct {
		const char *start;
		size_t size;
		const char *named;
	} cases[] = {
		{ "Nettrace\0\0\0\0\6\0\0\0\0\0\0\0", 20, "version 6" },
		{ "\x14\0\0\0!FastSerialization.1\x05\x05\x01", 27, "netperf" },
		{ "\x14\0\0\0!FastSerialization.1\x05\x05\x01\0\0\0\0\0\0\0\0\0\0\0\0GCHeapDump",
		  49, "gcdump" },
		{ etl, sizeof(etl), "ETL" },
		{ "hello", 5, "not a nettrace" },
		{ "", 0, "empty" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CLEANUP(outcome_free)
		struct outcome got = read_stream(span_of(cases[i].start, cases[i].size), 4096);

		assert_int_equal(got.result, -ENOEXEC);
		assert_non_null(strstr(got.error.text, cases[i].named));
	}
}

static void assert_text(struct span units, const char *expected)
{
	AUTO_BUFFER struct buffer wanted = { 0 };

	build_text(&wanted, expected);
	assert_true(span_equal(units, span_of(wanted.data, wanted.size - 2)));
}

static void a_refusal_is_decoded_and_a_short_one_is_not(void **state)
{
	static const char *const names[] = { "R",     "r", "void  ()",	    "",
					     "",      "",  "N.T`1[\u4e2d]", "\U0001F600",
					     "!0  ()" };
	const struct event_type type = { .provider = PROVIDER_RUNTIME, .id = 192 };
	AUTO_BUFFER struct buffer payload = { 0 };
	struct nettrace_event event = { .type = &type };
	struct runtime_event decoded;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		build_text(&payload, names[i]);
	buffer_add_u32(&payload, 1);
	build_text(&payload, "too many il bytes");

	for (size_t size = 1; size < payload.size; size++) {
		AUTO_FREE void *cut = xmemdup(payload.data, size);

		event.payload = span_of(cut, size);
		assert_false(runtime_event_decode(&event, &decoded));
	}
	buffer_add_text(&payload, "a later version's fields");
	event.payload = buffer_span(&payload);
	assert_true(runtime_event_decode(&event, &decoded));
	assert_int_equal(decoded.kind, RUNTIME_EVENT_INLINING);
	assert_true(!decoded.inlining.succeeded && decoded.inlining.fail_always);
	assert_int_equal(decoded.inlining.inliner.whole.size, 6);
	assert_text(decoded.inlining.inlinee.type, names[6]);
	assert_text(decoded.inlining.inlinee.name, names[7]);
	assert_text(decoded.inlining.reason, "too many il bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_of_any_size_give_the_same_events),
		cmocka_unit_test(a_cut_at_any_byte_keeps_each_whole_event),
		cmocka_unit_test(damage_at_any_byte_is_survived),
		cmocka_unit_test(losses_are_counted_once),
		cmocka_unit_test(sequence_numbers_wrap_around),
		cmocka_unit_test(a_stream_may_pass_4_gib),
		cmocka_unit_test(times_follow_the_header),
		cmocka_unit_test(other_formats_are_named),
		cmocka_unit_test(a_refusal_is_decoded_and_a_short_one_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
