/* What a live process may make the recorder store, and what is noted when it stores less. */
#include "collector/recorder/recorder.h"
#include "dotnet/eventpipe/runtime_events.h"
#include "store/write/transaction.h"
#include "tests/support/nettrace_builder.h"
#include "tests/support/store_fixture.h"

#define TICKS_A_SECOND 1000000000
#define UNUSED_EVENT_ID 999

/* A process with no files, whose every compilation has one refusal. */
struct subject {
	struct file_source files;
	struct recorder *recorder;
	struct recording *recording;
	struct buffer stream; /* all of it, as blocks are aligned from its start */
	uint32_t sequence;
};

static int open_nothing(struct file_source *source, const struct file_request *request,
			struct error *error)
{
	(void)source;
	return error_set(error, -ENOENT, "there is no %s", request->path);
}

static int list_nothing(struct file_source *source, const char *folder, struct text_list *names,
			struct error *error)
{
	(void)source;
	(void)names;
	return error_set(error, -ENOENT, "there is no %s", folder);
}

static void start(struct subject *subject, struct store *store)
{
	static const uint32_t ids[] = { EVENT_ID_JIT_STARTED, EVENT_ID_INLINING_FAILED,
					EVENT_ID_METHOD_LOAD, UNUSED_EVENT_ID };
	const struct process_facts facts = {
		.identity = "live", .pid = BUILT_PID, .started = BUILT_START_US, .owner = "0"
	};

	*subject = (struct subject){
		.files = { .open = open_nothing, .list_assemblies = list_nothing },
		.recorder = recorder_new(store, &(struct recorder_options){ 0 }),
	};
	subject->recording = recording_start(subject->recorder, &facts, &subject->files);
	build_header(&subject->stream, TICKS_A_SECOND);
	for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
		build_type(&subject->stream, ids[i], RUNTIME_PROVIDER_NAME, ids[i], "",
			   span_of_text(""));
	assert_int_equal(recording_feed(subject->recording, buffer_span(&subject->stream), NULL),
			 0);
	assert_int_equal(recorder_flush(subject->recorder, NULL), 0);
}

static void finish(struct subject *subject, enum recording_end end)
{
	recording_finish(subject->recording, end, NULL, NULL);
	recorder_free(subject->recorder);
	buffer_free(&subject->stream);
}

/* Every number is 1, and every method has the same name. */
static void begin_payload(struct buffer *payload, int longs, int words, int names)
{
	buffer_clear(payload);
	while (longs-- > 0)
		buffer_add_u64(payload, 1);
	while (words-- > 0)
		buffer_add_u32(payload, 1);
	while (names-- > 0) {
		build_text(payload, "Shop.Cart");
		build_text(payload, "Total");
		build_text(payload, "void  ()");
	}
}

static void feed_block(struct subject *subject, const struct built_event *event)
{
	size_t fed = subject->stream.size;

	build_events(&subject->stream, event, 1, false);
	struct span block = buffer_span(&subject->stream);
	span_skip(&block, fed);
	assert_int_equal(recording_feed(subject->recording, block, NULL), 0);
}

static void feed_event(struct subject *subject, uint32_t id, const struct buffer *payload)
{
	const struct built_event event = {
		.type_id = id,
		.sequence = ++subject->sequence,
		.thread = 1,
		.ticks = BUILT_START_TICKS,
		.payload = buffer_span(payload),
	};

	feed_block(subject, &event);
}

static void compile(struct subject *subject, const char *reason)
{
	AUTO_BUFFER struct buffer payload = { 0 };

	begin_payload(&payload, 2, 2, 1);
	feed_event(subject, EVENT_ID_JIT_STARTED, &payload);
	begin_payload(&payload, 0, 0, 3);
	buffer_add_u32(&payload, 0);
	build_text(&payload, reason);
	feed_event(subject, EVENT_ID_INLINING_FAILED, &payload);
	begin_payload(&payload, 3, 3, 1);
	feed_event(subject, EVENT_ID_METHOD_LOAD, &payload);
}

static void a_process_may_invent_only_so_many_reasons(void **state)
{
	struct store_fixture *fixture = *state;
	struct subject subject;

	start(&subject, fixture->store);
	for (int i = 0; i < 300; i++) {
		AUTO_FREE char *reason = xasprintf("invented %d", i);

		compile(&subject, reason);
	}
	finish(&subject, RECORDING_EXITED);

	int64_t stored = fixture_number(fixture, "SELECT count(*) FROM compilation");
	assert_in_range(stored, 256, 257);
	assert_int_equal(
		fixture_number(fixture, "SELECT count(*) FROM reason WHERE text LIKE 'invented%%'"),
		stored);
	assert_int_equal(fixture_number(fixture, "SELECT lost_events FROM process"),
			 3 * (300 - stored));
	assert_int_equal(
		fixture_number(fixture, "SELECT count(*) FROM gap WHERE cause LIKE '%%limit%%'"),
		1);
}

static void a_reason_that_was_rolled_back_does_not_count(void **state)
{
	struct store_fixture *fixture = *state;
	struct subject subject;

	start(&subject, fixture->store);
	for (int i = 0; i < 300; i++) {
		store_retry_now(fixture->store);
		assert_true(store_begin(fixture->store));
		compile(&subject, "invented");
		store_run(fixture->store, "SELECT * FROM no_such_table");
		recorder_flush(subject.recorder, NULL);
	}
	store_retry_now(fixture->store);
	int64_t before = fixture_number(fixture, "SELECT count(*) FROM compilation");
	compile(&subject, "invented");
	finish(&subject, RECORDING_EXITED);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM compilation"), before + 1);
}

/* One that the recorder has no use for. */
static void feed_bare_event(struct subject *subject, struct built_event event, uint64_t seconds)
{
	event.type_id = UNUSED_EVENT_ID;
	event.ticks = BUILT_START_TICKS + seconds * TICKS_A_SECOND;
	feed_block(subject, &event);
}

/* After an event that is not marked as sorted, older ones of other threads may be yet to come. */
static void the_gap_after_a_cut_starts_at_the_last_sorted_event(void **state)
{
	struct store_fixture *fixture = *state;
	struct subject subject;

	start(&subject, fixture->store);
	compile(&subject, "invented");
	feed_bare_event(&subject,
			(struct built_event){ .thread = 2, .sequence = 1, .sorted = true }, 5);
	feed_bare_event(&subject, (struct built_event){ .thread = 2, .sequence = 2 }, 9);
	finish(&subject, RECORDING_DETACHED);
	assert_int_equal(fixture_number(fixture, "SELECT started FROM gap"),
			 BUILT_START_US + 5 * SECOND);
}

static void the_gap_of_an_overflow_starts_at_that_threads_last_event(void **state)
{
	struct store_fixture *fixture = *state;
	struct subject subject;

	start(&subject, fixture->store);
	feed_bare_event(&subject,
			(struct built_event){ .thread = 2, .sequence = 1, .sorted = true }, 3);
	feed_bare_event(&subject,
			(struct built_event){ .thread = 3, .sequence = 1, .sorted = true }, 7);
	feed_bare_event(&subject,
			(struct built_event){ .thread = 2, .sequence = 9, .sorted = true }, 8);
	finish(&subject, RECORDING_EXITED);
	assert_int_equal(
		fixture_number(fixture, "SELECT started FROM gap WHERE cause LIKE '%%dropped%%'"),
		BUILT_START_US + 3 * SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_process_may_invent_only_so_many_reasons),
		STORE_TEST(a_reason_that_was_rolled_back_does_not_count),
		STORE_TEST(the_gap_after_a_cut_starts_at_the_last_sorted_event),
		STORE_TEST(the_gap_of_an_overflow_starts_at_that_threads_last_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
