#include "collector/timeline/timeline.h"
#include "tests/support/nettrace_builder.h"

#include <inttypes.h>
#include <setjmp.h>

#include <cmocka.h>

enum {
	START = 1,
	STOP,
	KEYED_START,
	KEYED_STOP,
	OPEN,
	CLOSE,
	NOTE
};

struct mark {
	uint32_t type;
	uint64_t thread;
	uint64_t time;
	uint8_t key;
	uint8_t activity;
	uint8_t related;
};

static void build_types(struct buffer *stream)
{
	const struct span one_byte_field = span_of("\1\0\0\0\6\0\0\0k\0\0\0", 12);

	build_type(stream, START, "P", 1, "WorkStart", span_of("", 0));
	build_type(stream, STOP, "P", 2, "WorkStop", span_of("", 0));
	build_type(stream, KEYED_START, "P", 3, "JobStart", one_byte_field);
	build_type(stream, KEYED_STOP, "P", 4, "JobStop", one_byte_field);
	build_type(stream, OPEN, "P", 5, "Open", span_of("\0\0\0\0\1\0\0\0\1\1", 10));
	build_type(stream, CLOSE, "P", 6, "Close", span_of("\0\0\0\0\1\0\0\0\1\2", 10));
	build_type(stream, NOTE, "P", 7, "Note", span_of("", 0));
}

static void build_timeline(const struct mark *marks, size_t count, struct timeline *timeline)
{
	const struct nettrace_sink sink = timeline_sink(timeline, NULL);
	CLEANUP(nettrace_reader_freep) struct nettrace_reader *reader = nettrace_reader_new(&sink);
	AUTO_BUFFER struct buffer stream = { 0 };

	build_header(&stream, 1000000000);
	build_types(&stream);
	for (const struct mark *mark = marks; mark < marks + count; mark++) {
		const struct built_event event = {
			.type_id = mark->type,
			.sequence = 1,
			.thread = mark->thread,
			.ticks = BUILT_START_TICKS + mark->time,
			.activity = mark->activity,
			.related_activity = mark->related,
			.payload = span_of(&mark->key,
					   mark->type == KEYED_START || mark->type == KEYED_STOP),
		};

		build_events(&stream, &event, 1, true);
	}
	assert_int_equal(nettrace_reader_feed(reader, buffer_span(&stream), NULL), 0);
	assert_int_equal(timeline->undecoded, 0);
	timeline_pair(timeline);
	timeline_nest(timeline);
}

/* Each span as "NAME START-END KIND PARENT", where the kind is one letter. */
static void assert_spans(const struct mark *marks, size_t count, const char *expected)
{
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	build_timeline(marks, count, &timeline);
	for (size_t i = 0; i < timeline.n_spans; i++) {
		const struct timeline_span *span = timeline.spans[i];

		buffer_printf(&text, "%s %" PRId64 "-%" PRId64 " %c %zu;", span->name->text,
			      span->start, span->end, "aftngj[]?i"[span->kind],
			      span -> parent ? span -> parent -> id : 0);
	}
	assert_string_equal(buffer_text(&text), expected);
}

static void recursion_nests_on_each_thread(void **state)
{
	static const struct mark marks[] = {
		{ START, 2, .time = 15 }, { STOP, 2, .time = 35 }, { START, 1, .time = 10 },
		{ START, 1, .time = 20 }, { NOTE, 1, .time = 25 }, { STOP, 1, .time = 30 },
		{ STOP, 1, .time = 40 },
	};

	(void)state;
	assert_spans(marks, ARRAY_LENGTH(marks),
		     "Work 10-40 t 0;Work 15-35 t 0;Work 20-30 t 1;Note 25-25 i 3;");
}

static void activities_outweigh_threads(void **state)
{
	static const struct mark marks[] = {
		{ START, 1, 10, .activity = 1 },
		{ START, 1, 20, .activity = 2 },
		{ START, 2, 30, .activity = 3, .related = 1 },
		{ STOP, 2, 40, .activity = 2 },
		{ STOP, 1, 50, .activity = 3 },
		{ STOP, 1, 60, .activity = 1 },
	};

	(void)state;
	assert_spans(marks, ARRAY_LENGTH(marks), "Work 10-60 a 0;Work 20-40 a 0;Work 30-50 a 1;");
}

static void an_activity_that_is_only_carried_along_decides_no_pair(void **state)
{
	static const struct mark marks[] = {
		{ START, 1, 10, .activity = 1 },	  { KEYED_START, 2, 20, 1, .activity = 1 },
		{ KEYED_START, 3, 30, 2, .activity = 1 }, { KEYED_STOP, 3, 40, 1, .activity = 1 },
		{ KEYED_STOP, 2, 50, 2, .activity = 1 },  { STOP, 2, 60, .activity = 1 },
	};

	(void)state;
	assert_spans(marks, ARRAY_LENGTH(marks), "Work 10-60 a 0;Job 20-40 f 1;Job 30-50 f 1;");
}

static void a_first_field_ties_events_and_keeps_others_apart(void **state)
{
	static const struct mark marks[] = {
		{ KEYED_START, 1, 10, .key = 1 }, { KEYED_START, 1, 20, .key = 2 },
		{ KEYED_STOP, 2, 25, .key = 9 },  { KEYED_STOP, 1, 30, .key = 1 },
		{ KEYED_STOP, 2, 40, .key = 2 },  { KEYED_START, 1, 50, .key = 3 },
	};

	(void)state;
	assert_spans(marks, ARRAY_LENGTH(marks),
		     "Job 10-30 f 0;Job 20-40 f 0;Job 25-25 ] 0;Job 50-50 [ 0;");
}

static void a_choice_without_evidence_is_called_a_guess(void **state)
{
	static const struct mark marks[] = {
		{ OPEN, 1, .time = 10 },
		{ OPEN, 2, .time = 20 },
		{ CLOSE, 3, .time = 30 },
		{ CLOSE, 3, .time = 40 },
	};

	(void)state;
	assert_spans(marks, ARRAY_LENGTH(marks), "Open 10-40 n 0;Open 20-30 g 0;");
}

/* Returns how many events the lane accounts for. */
static size_t check_lane(const struct lane *lane)
{
	const struct timeline_span *open = NULL;
	int64_t now = 0;
	size_t events = 0;

	for (const struct timeline_span *span = lane->first; span; span = span->next_in_lane) {
		for (; open && open != span->under; open = open->under) {
			assert_true(open->end >= now);
			now = open->end;
		}
		assert_ptr_equal(open, span->under);
		assert_true(span->start >= now && (!open || span->end <= open->end));
		now = span->start;
		open = span;
		events += span_has_duration(span) ? 2 : 1;
	}
	return events;
}

static void any_events_give_strict_lanes_and_none_is_dropped(void **state)
{
	(void)state;
	for (unsigned seed = 1; seed <= 200; seed++) {
		CLEANUP(timeline_free) struct timeline timeline = { 0 };
		struct mark marks[80];
		unsigned random = seed;
		size_t events = 0;

		for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
			marks[i].type = 1 + (uint32_t)rand_r(&random) % NOTE;
			marks[i].thread = 1 + (uint64_t)rand_r(&random) % 3;
			marks[i].time = (uint64_t)rand_r(&random) % 60;
			marks[i].key = (uint8_t)(rand_r(&random) % 3);
			marks[i].activity = (uint8_t)((unsigned)rand_r(&random) % (1 + seed % 4));
			marks[i].related = (uint8_t)((unsigned)rand_r(&random) % (1 + seed % 4));
		}
		build_timeline(marks, ARRAY_LENGTH(marks), &timeline);
		for (size_t i = 0; i < timeline.lanes.count; i++)
			events += check_lane(timeline.lanes.items[i]);
		assert_int_equal(events, ARRAY_LENGTH(marks));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_nests_on_each_thread),
		cmocka_unit_test(activities_outweigh_threads),
		cmocka_unit_test(an_activity_that_is_only_carried_along_decides_no_pair),
		cmocka_unit_test(a_first_field_ties_events_and_keeps_others_apart),
		cmocka_unit_test(a_choice_without_evidence_is_called_a_guess),
		cmocka_unit_test(any_events_give_strict_lanes_and_none_is_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
