#include "store/retention/retention.h"
#include "tests/support/store_fixture.h"

#define NOW (1000 * DAY)

static void run_service(struct store_fixture *fixture, const char *owner, const char *service,
			int build, int64_t age, unsigned compilations, enum process_state state)
{
	static const char *const verdicts[] = { NULL, "too deep", "virtual" };
	struct fixture_process process = fixture_start(fixture, owner, service, build, NOW - age);
	const char *reasons[FIXTURE_CALLS];
	unsigned seed = (unsigned)fixture->next_pid;

	for (unsigned handle = 0; handle < compilations; handle++) {
		for (size_t i = 0; i < FIXTURE_CALLS; i++)
			reasons[i] = verdicts[rand_r(&seed) % ARRAY_LENGTH(verdicts)];
		process.time += 100 * MILLISECOND;
		fixture_compile(&process, handle, TIER_1, reasons, FIXTURE_CALLS);
	}
	fixture_end(&process, state);
}

static void run(struct store_fixture *fixture, const char *owner, int build, int64_t age,
		unsigned compilations, enum process_state state)
{
	run_service(fixture, owner, "shop", build, age, compilations, state);
}

static bool step(struct store_fixture *fixture, struct retention limits)
{
	assert_true(store_begin(fixture->store));

	bool more = store_retention_step(fixture->store, &limits, NOW);
	struct error error = { "" };

	store_commit(fixture->store, &error);
	assert_string_equal(error.text, "");
	return more;
}

static void prune(struct store_fixture *fixture, struct retention limits)
{
	for (int steps = 0; step(fixture, limits); steps++)
		assert_true(steps < 10000);
	fixture_assert_consistent(fixture);
}

static int64_t size_of(const struct store_fixture *fixture)
{
	return fixture_number(fixture, "PRAGMA page_count") * 4096;
}

static void assert_builds(const struct store_fixture *fixture, const char *hashes)
{
	assert_true(fixture_number(fixture,
				   "SELECT group_concat(hash, ' ') = '%s'"
				   " FROM (SELECT hash FROM build ORDER BY id)",
				   hashes));
}

static void age_removes_old_processes_and_keeps_two_builds(void **state)
{
	struct store_fixture *fixture = *state;

	run(fixture, "a", 1, 400 * DAY, 300, PROCESS_EXITED);
	run(fixture, "a", 2, 300 * DAY, 300, PROCESS_ATTACHED);
	run(fixture, "a", 3, 200 * DAY, 300, PROCESS_EXITED);
	run(fixture, "a", 4, 100 * DAY, 300, PROCESS_EXITED);
	run(fixture, "a", 4, 89 * DAY, 300, PROCESS_EXITED);
	prune(fixture, (struct retention){ .max_age = 90 * DAY });

	assert_builds(fixture, "a-shop-2 a-shop-3 a-shop-4");
	assert_true(fixture_number(fixture, "SELECT group_concat(pid) = '2,5'"
					    " FROM (SELECT pid FROM process ORDER BY pid)"));
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM decisions"),
			 2 * 300 * FIXTURE_CALLS);
	assert_int_equal(fixture_number(fixture, "SELECT sum(count) FROM decision_count"),
			 2 * 300 * FIXTURE_CALLS);
	assert_int_equal(
		fixture_number(fixture, "SELECT count(*) FROM callsites WHERE build = 'a-shop-3'"),
		FIXTURE_METHODS * FIXTURE_CALLS);
	assert_int_equal(fixture_number(fixture, "SELECT sum(count) FROM service_compilations"),
			 5 * 300);
	assert_int_equal(
		fixture_number(fixture, "SELECT count(*) FROM method_name WHERE name GLOB '*-1.*'"),
		0);
}

static void size_takes_from_the_largest_owner_and_gives_space_back(void **state)
{
	struct store_fixture *fixture = *state;

	for (int build = 1; build <= 4; build++)
		run(fixture, "small", build, (50 - build) * DAY, 50, PROCESS_EXITED);

	int64_t before = size_of(fixture);
	for (int build = 1; build <= 5; build++)
		run(fixture, "large", build, (10 - build) * DAY, 1500, PROCESS_EXITED);

	/* Pruning stops at 85%, which leaves room for two and a half large builds. */
	int64_t limit = (before + size_of(fixture)) / 2 * 100 / 85;
	prune(fixture, (struct retention){ .max_size = limit });
	assert_builds(fixture, "small-shop-1 small-shop-2 small-shop-3 small-shop-4 "
			       "large-shop-4 large-shop-5");
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM compilation"), 3200);
	assert_in_range(file_size(fixture->path, "") + file_size(fixture->path, "-wal"), 1, limit);
}

static void old_builds_of_a_like_owner_go_before_anyones_latest(void **state)
{
	struct store_fixture *fixture = *state;

	for (int build = 1; build <= 2; build++)
		run(fixture, "a", build, (50 - build) * DAY, 1500, PROCESS_EXITED);
	for (int build = 1; build <= 3; build++)
		run(fixture, "b", build, (10 - build) * DAY, build == 1 ? 1800 : 400,
		    PROCESS_EXITED);
	prune(fixture, (struct retention){ .max_size = size_of(fixture) });
	assert_builds(fixture, "a-shop-1 a-shop-2 b-shop-2 b-shop-3");
}

static void an_owners_largest_service_goes_before_its_older_ones(void **state)
{
	struct store_fixture *fixture = *state;

	for (int build = 1; build <= 3; build++)
		run_service(fixture, "a", "quiet", build, (50 - build) * DAY, 20, PROCESS_EXITED);
	run_service(fixture, "a", "noisy", 1, DAY, 4000, PROCESS_EXITED);
	prune(fixture, (struct retention){ .max_size = size_of(fixture) * 70 / 100 });
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM compilation"), 60);
	assert_true(fixture_number(fixture, "SELECT group_concat(service) = 'noisy' FROM limit_hit"
					    " WHERE service != ''"));
}

static bool has_room(const struct store_fixture *fixture, const char *owner)
{
	return store_has_room_for(
		fixture->store,
		fixture_number(fixture, "SELECT id FROM service WHERE owner = '%s'", owner));
}

static void a_running_service_that_fills_the_file_stops_before_others_lose(void **state)
{
	struct store_fixture *fixture = *state;

	run(fixture, "small", 1, 50 * DAY, 20, PROCESS_EXITED);
	run(fixture, "large", 1, DAY, 4000, PROCESS_ATTACHED);
	for (int i = 0; i < 20 && has_room(fixture, "large"); i++)
		prune(fixture, (struct retention){ .max_size = size_of(fixture) * 102 / 100 });
	assert_false(has_room(fixture, "large"));
	assert_true(has_room(fixture, "small"));
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM compilation"), 20);

	prune(fixture, (struct retention){ .max_size = size_of(fixture) / 2 });
	assert_builds(fixture, "large-shop-1");
	assert_false(store_has_room_for(fixture->store, INT32_MAX));
	prune(fixture, (struct retention){ .max_size = size_of(fixture) * 2 });
	assert_true(has_room(fixture, "large"));
}

static void everything_that_can_go_goes(void **state)
{
	static const char *const tables[] = {
		"service",
		"build",
		"build_assembly",
		"build_module",
		"build_tree",
		"build_site",
		"process",
		"compilation_count",
		"decision_count",
		"tree",
		"node",
		"tree_index",
		"first_refusal",
		"build_caller",
		"rare_site",
		"module",
		"assembly",
		"type",
		"method",
		"body",
		"call_list",
		"listing_block",
		"dispatched_call",
		"file",
		"source_text",
		"instantiation",
		"service_decisions",
	};
	struct store_fixture *fixture = *state;

	run(fixture, "a", 1, DAY, 500, PROCESS_EXITED);
	run(fixture, "b", 1, DAY, 500, PROCESS_EXITED);
	prune(fixture, (struct retention){ .max_size = 1000 });
	for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
		if (fixture_number(fixture, "SELECT count(*) FROM %s", tables[i]))
			fail_msg("%s has rows", tables[i]);
	}
	/* A cursor from before must still lead to whatever comes next. */
	run(fixture, "a", 1, DAY, 1, PROCESS_EXITED);
	assert_int_equal(fixture_number(fixture, "SELECT id FROM compilation"), 1001);
}

static void a_live_process_is_trimmed_last_and_says_so(void **state)
{
	struct store_fixture *fixture = *state;

	run(fixture, "a", 1, DAY, 500, PROCESS_ATTACHED);
	prune(fixture, (struct retention){ .max_size = 1000 });
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM compilation"), 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM gap"), 1);
	assert_true(fixture_number(fixture, "SELECT count(*) FROM callsites") > 0);
}

/* A build comes back after each number of steps in turn: also while it is half deleted. */
static void recording_goes_on_between_the_steps(void **state)
{
	const struct retention tiny = { .max_size = 1000 };
	struct store_fixture *fixture = *state;

	for (int steps = 0; steps < 45; steps++) {
		run(fixture, "a", 1, DAY, 10, PROCESS_EXITED);
		for (int i = 0; i < steps; i++)
			step(fixture, tiny);
		run(fixture, "a", 1, DAY, 10, PROCESS_EXITED);
		prune(fixture, (struct retention){ 0 });
		assert_int_equal(fixture_number(fixture,
						"SELECT count(callee || callsite || caller)"
						" FROM decisions WHERE pid = %d",
						(int)fixture->next_pid),
				 10 * FIXTURE_CALLS);
		while (step(fixture, tiny))
			continue;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(age_removes_old_processes_and_keeps_two_builds),
		STORE_TEST(size_takes_from_the_largest_owner_and_gives_space_back),
		STORE_TEST(old_builds_of_a_like_owner_go_before_anyones_latest),
		STORE_TEST(an_owners_largest_service_goes_before_its_older_ones),
		STORE_TEST(a_running_service_that_fills_the_file_stops_before_others_lose),
		STORE_TEST(everything_that_can_go_goes),
		STORE_TEST(a_live_process_is_trimmed_last_and_says_so),
		STORE_TEST(recording_goes_on_between_the_steps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
