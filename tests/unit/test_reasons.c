#include "analysis/advice/advice.h"
#include "store/flags.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static void expect_advice(struct refusal refusal, const char *words)
{
	AUTO_BUFFER struct buffer advice = { 0 };

	reason_advise(&refusal, &advice);
	if (!strstr(buffer_text(&advice), words))
		fail_msg("\"%s\" lacks \"%s\"", buffer_text(&advice), words);
}

static void every_reason_is_listed_once_with_advice(void **state)
{
	(void)state;
	for (size_t i = 0; i < reason_catalogue_size; i++) {
		const struct reason_entry *entry = &reason_catalogue[i];

		assert_ptr_equal(reason_lookup(entry->text), entry);
		if (!(entry->flags & REASON_CACHED))
			expect_advice((struct refusal){ .reason = entry->text }, entry->advice);
	}
}

static void a_cached_verdict_is_told_from_the_attribute(void **state)
{
	struct refusal refusal = { .reason = REASON_CACHED_TEXT, .callee_il_size = 200 };

	(void)state;
	assert_string_equal(reason_resolve(&refusal), REASON_CACHED_TEXT);
	expect_advice(refusal, "was not recorded");

	refusal.callee_flags = BODY_HAS_FINALLY;
	refusal.runtime = "10.0.0";
	assert_string_equal(reason_resolve(&refusal), REASON_CACHED_TEXT);
	refusal.runtime = "9.0.4";
	assert_string_equal(reason_resolve(&refusal), "has exception handling");
	expect_advice(refusal, ".NET 10 can");

	refusal.first_reason = "too many il bytes";
	expect_advice(refusal, "the first refusal was \"too many il bytes\"");

	refusal.callee_flags = BODY_NO_INLINING;
	assert_string_equal(reason_resolve(&refusal), REASON_NO_INLINING_TEXT);
	assert_false(reason_is_actionable(&refusal));
}

static void there_are_two_size_limits(void **state)
{
	struct refusal refusal = { "too many il bytes", .runtime = "8.0.1", .callee_il_size = 212 };

	(void)state;
	expect_advice(refusal, "212 IL bytes, 84 over the limit of 128");
	expect_advice(refusal, "probably cold");
	assert_true(reason_depends_on_profile(&refusal));

	refusal.callee_il_size = 24;
	expect_advice(refusal, "ends in a throw the limit is 8");

	refusal.callee_il_size = 1025;
	expect_advice(refusal, "over both limits");
	assert_false(reason_depends_on_profile(&refusal));
}

static void advice_knows_the_call(void **state)
{
	(void)state;
	expect_advice((struct refusal){ "has no body", .call_flags = CALL_DELEGATE }, "delegate");
	expect_advice((struct refusal){ "too many il bytes", .callee_il_size = 200 }, "library's");
	expect_advice((struct refusal){ "too many il bytes", .callee_il_size = 200,
					.callee_flags = BODY_OWN },
		      "rare paths");
	expect_advice((struct refusal){ "unprofitable inline", .callee_flags = BODY_HAS_CATCH },
		      "has a catch block");
	expect_advice((struct refusal){ "unprofitable inline", .call_flags = CALL_LEADS_TO_THROW },
		      "path that throws");
	expect_advice(
		(struct refusal){ "inline exceeds budget", .runtime = "9", .root_il_size = 20 },
		"roughly 540 bytes");
}

static void advice_does_not_offer_what_cannot_work(void **state)
{
	struct refusal refusal = { "unprofitable inline", .callee_il_size = 25,
				   .callee_flags = BODY_OWN | BODY_HAS_LOCALLOC };

	(void)state;
	expect_advice(refusal, "stackalloc");

	refusal.reason = "has exception handling";
	refusal.callee_flags = BODY_OWN | BODY_HAS_CATCH;
	assert_true(reason_is_actionable(&refusal));
	refusal.resumes_async = true;
	expect_advice(refusal, "async method");
	assert_false(reason_is_actionable(&refusal));
}

static void an_unknown_reason_stays_as_it_came(void **state)
{
	const struct refusal refusal = { .reason = "something new" };

	(void)state;
	assert_string_equal(reason_resolve(&refusal), "something new");
	assert_true(reason_depends_on_profile(&refusal));
	expect_advice(refusal, "does not know");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_reason_is_listed_once_with_advice),
		cmocka_unit_test(a_cached_verdict_is_told_from_the_attribute),
		cmocka_unit_test(there_are_two_size_limits),
		cmocka_unit_test(advice_knows_the_call),
		cmocka_unit_test(advice_does_not_offer_what_cannot_work),
		cmocka_unit_test(an_unknown_reason_stays_as_it_came),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
