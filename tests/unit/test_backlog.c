#include "daemon/worker/backlog.h"

#include <errno.h>
#include <setjmp.h>

#include <cmocka.h>

#define CHUNK (100 << 10)

static void add(struct backlog *backlog, uint64_t lane, uint32_t number, size_t size)
{
	struct message message = { .type = number, .id = lane };

	buffer_reserve(&message.payload, size);
	backlog_add(backlog, &message);
}

static void expect_next(struct backlog *backlog, uint64_t lane, uint32_t number)
{
	AUTO_MESSAGE struct message message = { 0 };

	assert_int_equal(backlog_take(backlog, &message), 0);
	assert_int_equal(message.id, lane);
	assert_int_equal(message.type, number);
}

static void test_lanes_take_turns_in_order(void **state)
{
	struct backlog *backlog = backlog_new();
	struct message message = { 0 };

	(void)state;
	for (uint32_t number = 1; number <= 3; number++)
		add(backlog, 7, number, 1);
	add(backlog, 8, 1, 1);
	expect_next(backlog, 7, 1);
	expect_next(backlog, 8, 1);
	expect_next(backlog, 7, 2);
	expect_next(backlog, 7, 3);
	assert_int_equal(backlog_take(backlog, &message), -EAGAIN);

	add(backlog, 7, 4, 1);
	backlog_close(backlog);
	expect_next(backlog, 7, 4);
	assert_int_equal(backlog_take(backlog, &message), -EPIPE);
	assert_int_equal(backlog_measure(backlog).bytes, 0);
	backlog_free(backlog);
}

static void test_noisy_lanes_leave_room_for_a_quiet_one(void **state)
{
	struct backlog *backlog = backlog_new();

	(void)state;
	for (uint64_t lane = 1; lane <= 10; lane++)
		while (backlog_has_room(backlog, lane))
			add(backlog, lane, 1, CHUNK);
	assert_in_range(backlog_measure(backlog).bytes, 32 << 20, 35 << 20);
	assert_true(backlog_has_room(backlog, 11));
	backlog_free(backlog);
}

static void fill_chunk(struct buffer *payload, uint32_t number)
{
	while (payload->size < CHUNK)
		buffer_printf(payload, "event %zu of chunk %u;", payload->size % 7, number);
}

static void test_a_long_backlog_gives_back_the_same_bytes(void **state)
{
	struct backlog *backlog = backlog_new();
	uint32_t count = 0;

	(void)state;
	for (; backlog_has_room(backlog, 1); count++) {
		struct message message = { .id = 1 };

		fill_chunk(&message.payload, count);
		backlog_add(backlog, &message);
	}
	assert_true(count * CHUNK > 8 << 20);
	for (uint32_t number = 0; number < count; number++) {
		AUTO_MESSAGE struct message message = { 0 };
		AUTO_BUFFER struct buffer expected = { 0 };

		fill_chunk(&expected, number);
		assert_int_equal(backlog_take(backlog, &message), 0);
		assert_true(span_equal(buffer_span(&message.payload), buffer_span(&expected)));
	}
	assert_int_equal(backlog_measure(backlog).bytes, 0);
	backlog_free(backlog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_lanes_take_turns_in_order),
		cmocka_unit_test(test_a_long_backlog_gives_back_the_same_bytes),
		cmocka_unit_test(test_noisy_lanes_leave_room_for_a_quiet_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
