/* The timeline of deploys, from made-up processes whose times are in seconds. */
#include "tests/support/store_fixture.h"

#define EPOCH (1000 * DAY)

static void note(struct fixture_process *process, enum process_state state, int64_t seconds)
{
	const struct process_status status = { .state = state, .seen = EPOCH + seconds * SECOND };

	assert_true(store_begin(process->store));
	store_process_status(process->store, &process->ids, &status);
	assert_int_equal(store_commit(process->store, NULL), 0);
}

static struct fixture_process start(struct store_fixture *fixture, int build, int64_t seconds)
{
	struct fixture_process process =
		fixture_start(fixture, "a", "shop", build, EPOCH + seconds * SECOND);

	fixture_end(&process, PROCESS_ATTACHED);
	return process;
}

static void stop(struct fixture_process process, int64_t seconds)
{
	note(&process, PROCESS_EXITED, seconds);
}

/* `digits` has one for each deploy: the number of its build. */
static void assert_timeline(const struct store_fixture *fixture, int64_t digits)
{
	assert_int_equal(
		fixture_number(fixture,
			       "SELECT group_concat(substr(hash, -1), '') FROM (SELECT hash"
			       " FROM deploy d JOIN build b ON b.id = d.build ORDER BY time)"),
		digits);
	assert_int_equal(
		fixture_number(fixture, "SELECT substr(hash, -1) FROM build ORDER BY recency DESC"),
		digits % 10);
}

static void an_old_replica_may_restart_again_and_again(void **state)
{
	struct fixture_process old = start(*state, 1, 0);

	start(*state, 2, 1000);
	for (int64_t time = 1010; time < 3000; time += 400) {
		stop(old, time);
		old = start(*state, 1, time + 1);
		assert_timeline(*state, 12);
	}
}

static void a_rolling_rollback_counts_when_the_new_build_is_gone(void **state)
{
	stop(start(*state, 1, 0), 1000);

	struct fixture_process new = start(*state, 2, 990);

	start(*state, 1, 2000);
	assert_timeline(*state, 12);
	stop(new, 2030);
	assert_timeline(*state, 121);
	assert_int_equal(fixture_number(*state, "SELECT sum(rollback) FROM deploy"), 1);
}

static void a_withdrawn_canary_counts_once_it_stays_away(void **state)
{
	struct fixture_process old = start(*state, 1, 0);

	stop(start(*state, 2, 1000), 1100);
	note(&old, PROCESS_ATTACHED, 1160);
	assert_timeline(*state, 12);
	note(&old, PROCESS_ATTACHED, 1460);
	assert_timeline(*state, 121);
}

static void a_restart_of_the_only_new_replica_is_no_rollback(void **state)
{
	struct fixture_process old = start(*state, 1, 0);
	struct fixture_process new = start(*state, 2, 1000);

	stop(old, 1010);
	start(*state, 1, 1011);
	stop(new, 1100);
	start(*state, 2, 1105);
	assert_timeline(*state, 12);
}

static void a_shutdown_in_a_rollout_is_no_rollback(void **state)
{
	struct fixture_process old = start(*state, 1, 0);
	struct fixture_process new = start(*state, 2, 1000);

	stop(old, 1010);
	old = start(*state, 1, 1011);
	stop(new, 1100);
	stop(old, 1101);
	assert_timeline(*state, 12);
}

static void the_order_in_which_processes_are_found_again_does_not_matter(void **state)
{
	struct store_fixture *fixture = *state;
	struct fixture_process old = start(fixture, 1, 0);
	struct fixture_process new = start(fixture, 2, 1000);

	note(&old, PROCESS_ATTACHED, 2000);
	note(&new, PROCESS_ATTACHED, 2000);
	assert_true(store_begin(fixture->store));
	store_forget_live_processes(fixture->store);
	note(&old, PROCESS_ATTACHED, 9000);
	note(&new, PROCESS_ATTACHED, 9001);
	assert_timeline(fixture, 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(an_old_replica_may_restart_again_and_again),
		STORE_TEST(a_rolling_rollback_counts_when_the_new_build_is_gone),
		STORE_TEST(a_withdrawn_canary_counts_once_it_stays_away),
		STORE_TEST(a_restart_of_the_only_new_replica_is_no_rollback),
		STORE_TEST(a_shutdown_in_a_rollout_is_no_rollback),
		STORE_TEST(the_order_in_which_processes_are_found_again_does_not_matter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
