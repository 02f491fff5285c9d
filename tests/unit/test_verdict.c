#include "store/verdict.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SOME_REASON 3

/* A letter for each decision: inlined, guarded or refused. A capital is exact. */
static enum placement_kind placement_of(const char *decisions)
{
	struct site_tally tally = { 0 };

	for (const char *at = decisions; *at; at++) {
		unsigned doubt = *at >= 'a' ? NODE_INFERRED : 0;
		unsigned guard = *at == 'g' || *at == 'G' ? NODE_GUARDED : 0;

		site_tally_add(&tally, *at == 'r' || *at == 'R' ? SOME_REASON : 0, doubt | guard);
	}
	return site_placement(&tally);
}

static void test_an_inferred_decision_that_only_agrees_casts_no_doubt(void **state)
{
	(void)state;
	assert_int_equal(placement_of("Ii"), PLACEMENT_EXACT);
	assert_int_equal(placement_of("Rr"), PLACEMENT_EXACT);
	assert_int_equal(placement_of("Ggi"), PLACEMENT_EXACT);
	assert_int_equal(placement_of("IRgr"), PLACEMENT_EXACT);
}

static void test_a_verdict_that_needs_an_inferred_decision_is_inferred(void **state)
{
	(void)state;
	assert_int_equal(placement_of("i"), PLACEMENT_INFERRED);
	assert_int_equal(placement_of("Ir"), PLACEMENT_INFERRED);
	assert_int_equal(placement_of("iR"), PLACEMENT_INFERRED);
	assert_int_equal(placement_of("Ig"), PLACEMENT_INFERRED);
}

static void test_without_a_decision_there_is_no_placement(void **state)
{
	(void)state;
	assert_int_equal(placement_of(""), PLACEMENT_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_inferred_decision_that_only_agrees_casts_no_doubt),
		cmocka_unit_test(test_a_verdict_that_needs_an_inferred_decision_is_inferred),
		cmocka_unit_test(test_without_a_decision_there_is_no_placement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
