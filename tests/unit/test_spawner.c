/* Errands that hang use up nothing that another process or user needs. */
#include "common/clock.h"
#include "daemon/broker/spawner.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>

#include <cmocka.h>

#define ALICE 1
#define BOB 2

static int open_spawner(void **state)
{
	static char *const no_secret;
	struct spawner *spawner = xcalloc(1, sizeof(*spawner));

	spawner->secret = &no_secret;
	*state = spawner;
	return sd_event_new(&spawner->event) < 0;
}

static int close_spawner(void **state)
{
	struct spawner *spawner = *state;

	spawner_free(spawner);
	while (wait(NULL) > 0)
		continue;
	sd_event_unref(spawner->event);
	free(spawner);
	return 0;
}

/* The child is never reaped, so for the spawner it is stuck. */
static int start(struct spawner *spawner, uid_t user, pid_t process, bool is_urgent)
{
	const struct errand_plan plan = {
		.user = user, .process = process, .is_urgent = is_urgent, .time_limit = MINUTE
	};
	int r = errand_fork(spawner, &plan, NULL);

	if (r > 0)
		_exit(EXIT_SUCCESS);
	return r;
}

static void hung_files_keep_nobody_from_being_attached(void **state)
{
	for (pid_t process = 1; process <= 512; process++)
		assert_int_equal(start(*state, ALICE, process, true), 0);
	assert_int_equal(start(*state, ALICE, 1000, true), -EAGAIN);

	assert_int_equal(start(*state, ALICE, 1000, false), 0);
	assert_int_equal(start(*state, BOB, 1001, false), 0);
	assert_int_equal(start(*state, BOB, 1001, true), 0);
}

static void hung_attaches_make_room_for_the_next(void **state)
{
	for (pid_t process = 1; process <= 64; process++)
		assert_int_equal(start(*state, ALICE, process, false), 0);
	usleep(500 * MILLISECOND);
	assert_int_equal(start(*state, ALICE, 1000, false), 0);
}

static void one_process_cannot_use_up_its_users_share(void **state)
{
	for (int attempt = 0; attempt < 8; attempt++)
		assert_int_equal(start(*state, ALICE, 1, false), 0);
	assert_int_equal(start(*state, ALICE, 1, false), -EBUSY);
	assert_int_equal(start(*state, ALICE, 2, false), 0);
}

#define SPAWNER_TEST(test) cmocka_unit_test_setup_teardown(test, open_spawner, close_spawner)

int main(void)
{
	const struct CMUnitTest tests[] = {
		SPAWNER_TEST(hung_files_keep_nobody_from_being_attached),
		SPAWNER_TEST(hung_attaches_make_room_for_the_next),
		SPAWNER_TEST(one_process_cannot_use_up_its_users_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
