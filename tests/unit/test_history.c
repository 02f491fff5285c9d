/* What is said of a call's past is true, before and after retention has removed its builds. */
#include "analysis/changes/stretch.h"
#include "analysis/refusal.h"
#include "store/retention/history.h"
#include "store/write/deploys.h"
#include "tests/support/made_up_service.h"
#include "tests/support/store_fixture.h"

#include <inttypes.h>

#define FIRST_DAY (1000 * DAY)

static struct process_ids run_day(struct store *store, const char *service, int day, int build,
				  const char *word)
{
	const struct made_up_caller caller = { 0, { word[0] } };
	int64_t started = FIRST_DAY + day * DAY;
	const struct made_up_run run = {
		service,
		build,
		started,
		started + DAY - MINUTE,
		.mode = word[1] == 'A' ? MODE_ANALYZE : MODE_TIERED,
		.lost_events = word[1] == '!',
		.callers = &caller,
		.caller_count = 1,
	};

	return run_made_up_service(store, &run);
}

/* Each stretch as "refused shop-2", with the doubt about its start in brackets. */
static void assert_history(struct store_fixture *fixture, int64_t service, const char *expected)
{
	const struct site_key site = made_up_site(fixture->store, 0, 0);
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_BUFFER struct buffer text = { 0 };

	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	reader_begin(reader, 0);

	struct stretches stretches = site_stretches(reader, service, &site);
	LIST_FOREACH (stretch, stretches) {
		buffer_printf(&text, "%s%s %s%s", text.size ? ", " : "",
			      verdict_names[stretch->verdict], strchr(stretch->first.hash, '-') + 1,
			      stretch->first.rollback ? " again" : "");
		if (stretch->doubt != START_IS_KNOWN)
			buffer_printf(&text, " (%s)", start_doubts[stretch->doubt]);
		if (stretch->silent_deploys > 0)
			buffer_printf(&text, " but %" PRId64, stretch->silent_deploys);
		if (stretch->reason && strcmp(stretch->reason, MADE_UP_REASON) != 0)
			buffer_printf(&text, ": %s", stretch->reason);
	}
	assert_int_equal(reader_end(reader, NULL), 0);
	assert_string_equal(buffer_text(&text), expected);
}

static void remove_old_builds(struct store_fixture *fixture, const char *service, int day)
{
	for (int i = 0; i < 2; i++)
		run_day(fixture->store, service, day + i, 100 + day + i, ".");
	prune_fully(fixture->store, (struct retention){ .max_age = DAY }, FIRST_DAY + 9000 * DAY);
	assert_int_equal(fixture_number(fixture,
					"SELECT count(*) FROM build WHERE hash GLOB '%s-*'",
					service),
			 2);
}

static void each_story_is_told_alike_with_and_without_its_builds(void **state)
{
	/* A deploy a day: the build, its outcome, and ! for lost events or A for analyze. */
	static const char *const stories[][2] = {
		{ "1i 2i 3r 4r ", "inlined 1 (no_record), refused 3" },
		{ "1i 2r 1i ", "inlined 1 (no_record), refused 2, inlined 1 again" },
		{ "1r 2i 1r 3r ", "refused 1 (no_record), inlined 2, refused 1 again" },
		{ "1i 2. 3r ", "inlined 1 (no_record), refused 3 (no_verdict)" },
		{ "1. 2r 3. 4r ", "refused 2 (no_verdict) but 1" },
		{ "1i 2R 3r ", "inlined 1 (no_record), refused 3 (inferred)" },
		{ "1I 2r ", "inlined 1 (inferred), refused 2 (inferred)" },
		{ "1iA2r ", "inlined 1 (no_record), refused 2 (mode)" },
		{ "1i!2m ", "inlined 1 (no_record), mixed 2 (gap)" },
		{ "1m 2i!", "mixed 1 (no_record), inlined 2 (gap)" },
		{ "1g 2i!", "guarded 1 (no_record), inlined 2 (gap)" },
		{ "1i 2r!3m!", "inlined 1 (no_record), refused 2, mixed 3 (gap)" },
		{ "1i!2r 3g ", "inlined 1 (no_record), refused 2, guarded 3" },
		{ "1i 2u 3r ", "inlined 1 (no_record), refused 2: unprofitable inline" },
		{ "1i 2c ", "inlined 1 (no_record), refused 2: " REASON_NO_INLINING_TEXT },
		/* The second run of build 2 optimises what the first did not. */
		{ "1i 2. 2r 3r ", "inlined 1 (no_record), refused 2" },
	};
	struct store_fixture *fixture = *state;

	store_resolve_reasons_with(fixture->store, site_real_reason);
	for (size_t i = 0; i < ARRAY_LENGTH(stories); i++) {
		AUTO_FREE char *service = xasprintf("s%zu", i);
		struct process_ids ids = { 0 };
		int day = 0;

		for (const char *word = stories[i][0]; *word; word += 3)
			ids = run_day(fixture->store, service, day++, word[0] - '0', word + 1);
		assert_history(fixture, ids.service, stories[i][1]);
		remove_old_builds(fixture, service, day);
		assert_history(fixture, ids.service, stories[i][1]);
	}
	fixture_assert_consistent(fixture);
}

static void a_kept_build_that_runs_again_is_kept_anew(void **state)
{
	struct store_fixture *fixture = *state;
	int64_t service = run_day(fixture->store, "shop", 0, 1, "i").service;

	run_day(fixture->store, "shop", 1, 2, "i");
	run_day(fixture->store, "shop", 2, 3, "i");
	prune_fully(fixture->store, (struct retention){ 0 }, FIRST_DAY + 3 * DAY);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM kept_build"), 2);

	/* An old replica, beside build 3. */
	const struct made_up_run replica = { "shop",
					     1,
					     FIRST_DAY + 2 * DAY + HOUR,
					     FIRST_DAY + 2 * DAY + 2 * HOUR,
					     .callers = &(struct made_up_caller){ 0, "r" },
					     .caller_count = 1 };
	run_made_up_service(fixture->store, &replica);
	assert_history(fixture, service, "mixed 1 (no_record), inlined 2");
	remove_old_builds(fixture, "shop", 3);
	assert_history(fixture, service, "mixed 1 (no_record), inlined 2");
}

static void forgotten_deploys_end_what_is_known(void **state)
{
	struct store_fixture *fixture = *state;
	int64_t service = 0;

	for (int day = 0; day < SERVICE_DEPLOYS_MAX + 4; day++)
		service = run_day(fixture->store, "shop", day, 1 + day % 2, "r").service;
	assert_history(fixture, service, "refused 1 (no_record), refused 1 again (no_record)");
}

static void the_largest_history_loses_its_oldest_builds(void **state)
{
	struct store_fixture *fixture = *state;
	const struct retention limits = { .max_age = DAY, .max_size = 1000000 };
	int64_t small = run_day(fixture->store, "small", 0, 1, "i").service;
	int64_t large = 0;

	run_day(fixture->store, "small", 1, 2, "r");
	remove_old_builds(fixture, "small", 2);
	for (int day = 0; day < 500; day++) {
		large = run_day(fixture->store, "large", day, day, day < 490 ? "i" : "r").service;
		prune_fully(fixture->store, limits, FIRST_DAY + day * DAY);
	}
	assert_in_range(fixture_number(fixture, "SELECT sum(history_bytes) FROM service"), 80000,
			100000);
	assert_history(fixture, small, "inlined 1 (no_record), refused 2");

	int64_t oldest =
		500 - fixture_number(fixture,
				     "SELECT count(*) FROM deploy WHERE service = %" PRId64, large);
	AUTO_FREE char *rest = xasprintf("inlined %" PRId64 " (no_record), refused 490", oldest);
	assert_in_range(oldest, 50, 200);
	assert_history(fixture, large, rest);
}

#define BUILDS 40

static void builds_may_be_kept_in_any_order(void **state)
{
	(void)state;
	for (unsigned round = 0; round < 200; round++) {
		AUTO_ARENA struct arena arena = { 0 };
		struct state_changes changes = { 0 };
		struct site_state given[BUILDS];
		bool is_kept[BUILDS] = { 0 };
		unsigned seed = round;

		for (int step = 0; step < 2 * BUILDS; step++) {
			AUTO_BUFFER struct buffer packed = { 0 };
			int build = 1 + rand_r(&seed) % (BUILDS - 1);
			struct ids kept = { 0 };
			int next = 0;

			is_kept[build] = rand_r(&seed) % 8 != 0;
			given[build] = (struct site_state){ rand_r(&seed) % 3 - 1, .reason = round,
							    .like_calls = 1 + rand_r(&seed) % 2 };
			for (int i = 1; i < BUILDS; i++) {
				if (is_kept[i])
					LIST_ADD(&arena, kept, i);
				if (is_kept[i] && i > build && !next)
					next = i;
			}
			if (is_kept[build])
				set_state_in_build(&arena, &changes, build, next, given[build]);
			else
				changes = state_changes_of(&arena, changes, kept);
			state_changes_pack(changes, &packed);
			changes = state_changes_unpack(&arena, buffer_span(&packed));
			LIST_FOREACH (id, kept) {
				struct site_state found = state_in_build(changes, *id);

				assert_int_equal(found.verdict, given[*id].verdict);
				assert_true(found.verdict == VERDICT_NONE ||
					    found.like_calls == given[*id].like_calls);
				assert_int_equal(found.reason,
						 found.verdict == VERDICT_NONE ? 0 : round);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(each_story_is_told_alike_with_and_without_its_builds),
		STORE_TEST(a_kept_build_that_runs_again_is_kept_anew),
		STORE_TEST(forgotten_deploys_end_what_is_known),
		STORE_TEST(the_largest_history_loses_its_oldest_builds),
		cmocka_unit_test(builds_may_be_kept_in_any_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
