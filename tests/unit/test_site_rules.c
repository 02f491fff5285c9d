#include "analysis/site_rules.h"
#include "common/utf.h"

#include <setjmp.h>

#include <cmocka.h>

static void expect_the_two_rules(struct span content, unsigned second_line)
{
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	struct error error;

	assert_int_equal(site_rules_parse("rules", content, &rules, &error), 0);
	assert_int_equal(rules.count, 2);
	assert_true(rules.items[0].inlined);
	assert_string_equal(rules.items[0].caller, "Cart.Total(int, bool)");
	assert_string_equal(rules.items[0].callee, "List<T>.Add");
	assert_false(rules.items[1].inlined);
	assert_string_equal(rules.items[1].callee, "Größe");
	assert_int_equal(rules.items[1].line, second_line);
}

#define PLAIN "inlined Cart.Total(int, bool) -> List<T>.Add\nrefused A.B -> Größe\n"

static void test_every_spelling_reads_the_same(void **state)
{
	static const struct {
		const char *text;
		unsigned second_line;
	} spellings[] = {
		{ PLAIN, 2 },
		{ "\xef\xbb\xbf" PLAIN, 2 },
		{ "inlined Cart.Total(int, bool)->List<T>.Add\r\n\r\nrefused A.B->Größe", 3 },
		{ "inlined Cart.Total(int, bool) -> List<T>.Add\rrefused A.B -> Größe\r\x1a", 2 },
		{ "# why\n \tInlined\t Cart.Total(int, bool)  ->  List<T>.Add\t# a -> b\n"
		  "REFUSED\u00a0A.B \u2192 Größe\u200b \n#",
		  3 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++)
		expect_the_two_rules(span_of_text(spellings[i].text), spellings[i].second_line);
}

static void test_utf16_in_both_byte_orders(void **state)
{
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	buffer_add_as_utf16(&text, "\ufeff" PLAIN);
	expect_the_two_rules(buffer_span(&text), 2);
	for (size_t i = 0; i < text.size; i += 2) {
		char low = text.data[i];

		text.data[i] = text.data[i + 1];
		text.data[i + 1] = low;
	}
	expect_the_two_rules(buffer_span(&text), 2);
}

static void test_a_mistake_names_its_line(void **state)
{
	static const char *const mistakes[][2] = {
		{ "inline A -> B", "starts with `inline`" },
		{ "A -> B", "starts with `A`" },
		{ "inlined", "there is no `->`" },
		{ "inlined A B", "there is no `->`" },
		{ "inlined A -> B -> C", "more than one" },
		{ "inlined -> B", "the caller is missing" },
		{ "refused A -> # B", "the callee is missing" },
		{ "refused A -> Gr\xf6\xdf", "not UTF-8" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++) {
		AUTO_SITE_RULES struct site_rules rules = { 0 };
		AUTO_FREE char *text = xasprintf(PLAIN "\r\n%s\n", mistakes[i][0]);
		struct error error;

		assert_int_equal(site_rules_parse("rules", span_of_text(text), &rules, &error),
				 -EINVAL);
		assert_memory_equal(error.text, "rules:4: ", strlen("rules:4: "));
		assert_non_null(strstr(error.text, mistakes[i][1]));
	}
}

static void test_a_rule_matches_only_its_verdict_and_methods(void **state)
{
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	const char *total = "Shop.Cart.Total(int, bool)";
	const char *add = "System.Collections.Generic.List<T>.Add(T)";

	(void)state;
	assert_int_equal(site_rules_parse("rules", span_of_text(PLAIN), &rules, NULL), 0);
	assert_ptr_equal(site_rules_match(&rules, true, total, add), &rules.items[0]);
	assert_null(site_rules_match(&rules, false, total, add));
	assert_null(site_rules_match(&rules, true, "Shop.Cart.Total(int)", add));
	assert_null(site_rules_match(&rules, true, total, "Shop.Cart.Add(T)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_spelling_reads_the_same),
		cmocka_unit_test(test_utf16_in_both_byte_orders),
		cmocka_unit_test(test_a_mistake_names_its_line),
		cmocka_unit_test(test_a_rule_matches_only_its_verdict_and_methods),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
