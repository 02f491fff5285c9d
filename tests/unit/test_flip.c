#include "analysis/changes/change.h"
#include "common/memory.h"
#include "store/flags.h"

#include <setjmp.h>

#include <cmocka.h>

#define UNPROFITABLE "unprofitable inline"
#define TOO_LARGE "too many il bytes"
#define BUDGET "inline exceeds budget"
#define INDIRECT "target not direct"

static struct flip tiered(int64_t inlined_size, int64_t refused_size, const char *reason)
{
	return (struct flip){
		.inlined.callee_il_size = inlined_size,
		.refused.callee_il_size = refused_size,
		.reason = reason,
		.runtime = "10.0.0",
		.profiled = true,
		.unanimous = true,
	};
}

static void expect(struct flip flip, bool explained, enum change_cause cause)
{
	struct blame blame = flip_blame(&flip);

	assert_int_equal(blame.explained, explained);
	assert_int_equal(blame.cause, cause);
}

static void test_traffic_alone_explains_nothing(void **state)
{
	static const char *const reasons[] = {
		UNPROFITABLE,
		TOO_LARGE,
		BUDGET,
		INDIRECT,
		"noinline per IL/cached result",
		"a reason of some later runtime",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(reasons); i++) {
		struct flip flip = tiered(200, 200, reasons[i]);

		flip.caller_changed = true;
		expect(flip, false, CAUSE_PROFILE);
	}
}

static void test_growth_must_be_enough_to_matter(void **state)
{
	struct flip untiered = tiered(60, 62, UNPROFITABLE);

	(void)state;
	expect(tiered(120, 130, TOO_LARGE), true, CAUSE_SIZE);
	expect(tiered(300, 400, TOO_LARGE), false, CAUSE_PROFILE);
	expect(tiered(60, 62, UNPROFITABLE), false, CAUSE_PROFILE);
	expect(tiered(60, 90, UNPROFITABLE), true, CAUSE_SIZE);
	expect(tiered(60, 900, INDIRECT), false, CAUSE_PROFILE);
	untiered.profiled = false;
	expect(untiered, true, CAUSE_SIZE);
}

static void test_a_catch_outweighs_disagreement_and_growth_does_not(void **state)
{
	struct flip flip = tiered(10, 2000, TOO_LARGE);

	(void)state;
	flip.unanimous = false;
	expect(flip, false, CAUSE_DISAGREEMENT);
	flip.refused.callee_flags = BODY_HAS_CATCH;
	expect(flip, true, CAUSE_CATCH);
	assert_true(flip_blame(&flip).certain);
}

static void test_from_dotnet_10_a_filter_is_a_cost_and_no_obstacle(void **state)
{
	const unsigned filter = BODY_HAS_CATCH | BODY_ONLY_FILTERS;
	struct flip flip = tiered(10, 40, UNPROFITABLE);

	(void)state;
	flip.refused.callee_flags = filter;
	expect(flip, true, CAUSE_CATCH);
	assert_false(flip_blame(&flip).certain);
	assert_false(flip_is_new_refusal(UNPROFITABLE, &flip.refused));

	flip.inlined.callee_flags = filter;
	flip.refused.callee_flags = BODY_HAS_CATCH | BODY_PLAIN_CATCH;
	expect(flip, true, CAUSE_CATCH);
	assert_true(flip_blame(&flip).certain);
}

static void test_causes_outside_the_callees_body(void **state)
{
	struct flip budget = tiered(40, 40, BUDGET);
	struct flip unsealed = tiered(4, 4, INDIRECT);
	struct flip demoted = tiered(200, 200, TOO_LARGE);
	struct flip handler = tiered(4, 4, "within catch region");

	(void)state;
	budget.root_changed = true;
	expect(budget, true, CAUSE_ROOT);
	unsealed.refused.call_flags = CALL_VIRTUAL;
	expect(unsealed, true, CAUSE_VIRTUAL);
	unsealed.guarded = true;
	expect(unsealed, false, CAUSE_GUARDED_TARGET);
	demoted.inlined.callee_flags = BODY_AGGRESSIVE_INLINING;
	expect(demoted, true, CAUSE_AGGRESSIVE_INLINING);
	expect(handler, true, CAUSE_FIXED_REASON);
	handler.code_identical = true;
	expect(handler, false, CAUSE_PROFILE);
}

static void test_the_runtime_is_blamed_only_for_what_no_edit_explains(void **state)
{
	struct flip flip = tiered(40, 40, UNPROFITABLE);

	(void)state;
	flip.other_runtime = "9.0.0";
	expect(flip, false, CAUSE_PROFILE);
	flip.profiled = false;
	expect(flip, true, CAUSE_RUNTIME);
	flip.refused.callee_il_size = 80;
	expect(flip, true, CAUSE_SIZE);
	flip.in_framework.callee = true;
	expect(flip, true, CAUSE_RUNTIME);
}

static void test_a_guess_that_is_refused_has_not_changed(void **state)
{
	struct flip flip = tiered(40, 40, UNPROFITABLE);

	(void)state;
	flip.guarded = true;
	expect(flip, false, CAUSE_GUARDED_TARGET);
	flip.same_guess = true;
	expect(flip, false, CAUSE_PROFILE);
}

static void test_new_refusals_leave_out_what_is_meant(void **state)
{
	const struct flip_side plain = { .callee_il_size = 500 };
	const struct flip_side catches = { .callee_flags = BODY_HAS_CATCH };
	const struct flip_side deliberate = { .callee_flags = BODY_HAS_CATCH | BODY_NO_INLINING };
	const struct flip_side throws = { .call_flags = CALL_LEADS_TO_THROW };

	(void)state;
	assert_true(flip_is_new_refusal(TOO_LARGE, &plain));
	assert_true(flip_is_new_refusal(UNPROFITABLE, &catches));
	assert_false(flip_is_new_refusal(UNPROFITABLE, &plain));
	assert_false(flip_is_new_refusal(BUDGET, &plain));
	assert_false(flip_is_new_refusal(INDIRECT, &catches));
	assert_false(flip_is_new_refusal(TOO_LARGE, &deliberate));
	assert_false(flip_is_new_refusal(TOO_LARGE, &throws));
}

static void test_the_edges_of_warmth_are_included(void **state)
{
	(void)state;
	for (int64_t n = 1; n <= 1000; n++) {
		struct overlap overlap = { .sites = { 5 * n, 10 * n }, .compared = 4 * n };

		assert_true(overlap_is_warm(&overlap, WARM_SHARE));
		assert_true(overlap_has_baseline(&overlap, WARM_SHARE));
		overlap.compared--;
		assert_false(overlap_is_warm(&overlap, WARM_SHARE));
		assert_false(overlap_has_baseline(&overlap, WARM_SHARE));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_runtime_is_blamed_only_for_what_no_edit_explains),
		cmocka_unit_test(test_a_guess_that_is_refused_has_not_changed),
		cmocka_unit_test(test_the_edges_of_warmth_are_included),
		cmocka_unit_test(test_traffic_alone_explains_nothing),
		cmocka_unit_test(test_growth_must_be_enough_to_matter),
		cmocka_unit_test(test_a_catch_outweighs_disagreement_and_growth_does_not),
		cmocka_unit_test(test_from_dotnet_10_a_filter_is_a_cost_and_no_obstacle),
		cmocka_unit_test(test_causes_outside_the_callees_body),
		cmocka_unit_test(test_new_refusals_leave_out_what_is_meant),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
