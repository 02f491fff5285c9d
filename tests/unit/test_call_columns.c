#include "analysis/explain/method_lines.h"
#include "common/buffer.h"
#include "dotnet/source/call_columns.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define MEMBERS_MAX 8

/* `members` are in the order of the IL. A call shows as LINE:COLUMN-END, or as ? when unsure. */
static void expect_in(const char *source, struct extent nested, const char *members,
		      const char *expected)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer found = { 0 };
	struct source_text text = source_text_split(span_of_text(source), &arena);
	struct written_call calls[MEMBERS_MAX];
	struct written_statement statement = { { { 1, 1 }, { 99, 1 } }, calls, 0, &nested, 1 };
	char *rest = arena_strdup(&arena, members);

	while (rest) {
		const char *member = strsep(&rest, " ");

		calls[statement.call_count++] =
			(struct written_call){ member, "Money",
					       .is_delegate = strcmp(member, "Invoke") == 0 };
	}
	call_columns_find(&text, &statement);
	for (size_t i = 0; i < statement.call_count; i++) {
		struct extent at = calls[i].found;

		buffer_add_text(&found, i > 0 ? " " : "");
		if (at.start.line == 0)
			buffer_add_char(&found, '?');
		else
			buffer_printf(&found, "%" PRId64 ":%" PRId64 "-%" PRId64, at.start.line,
				      at.start.column, at.end.column);
	}
	assert_string_equal(buffer_text(&found), expected);
}

static void expect(const char *source, const char *members, const char *expected)
{
	expect_in(source, (struct extent){ 0 }, members, expected);
}

static void calls_follow_the_order_of_evaluation(void **state)
{
	(void)state;
	expect("F(1) + F(2)", "F F", "1:1-2 1:8-9");
	expect("F(F(1))", "F F", "1:3-4 1:1-2");
	expect("a.F<List<int>>()\r\n  .F(G())", "F G F", "1:3-4 2:6-7 2:4-5");
	expect("a.X = b.X = c.X", "get_X set_X set_X", "1:15-16 1:9-10 1:3-4");
	expect("a.X += 1", "get_X set_X", "1:3-4 1:3-4");
	expect("a[b[0]] = c[1]", "get_Item get_Item set_Item", "1:4-7 1:12-15 1:2-8");
}

static void calls_without_their_name(void **state)
{
	(void)state;
	expect("new Shop.Money(Money(1))", "Money .ctor", "1:16-21 1:1-15");
	expect("m = new(1)", ".ctor", "1:5-8");
	expect("a + b + c", "op_Addition op_Addition", "1:3-4 1:7-8");
	expect("if (F(next(1)))", "Invoke F", "1:7-11 1:5-6");
}

static void comments_and_literals_hide_nothing(void **state)
{
	(void)state;
	expect("/* F() */ F(\"F(\\\"\", '\"') // F()", "F", "1:11-12");
	expect("@\"\"\"F()\\\" + F()", "F", "1:13-14");
	expect("$\"{{F()}} {F():F(x)} F()\"", "F", "1:12-13");
	expect("$$\"\"\"{F()} \"{{F()}}\" \"\"\"", "F", "1:15-16");
	expect("\"\xf0\x9f\x98\x80\xc3\xa9\" + F()", "F", "1:9-10");
	expect("F(nameof(X), X)", "get_X F", "1:14-15 1:1-2");
	expect("1 +\xe2\x80\xa8@F()", "F", "2:1-3");
}

static void doubt_gives_no_position(void **state)
{
	(void)state;
	expect("c ? F(1) : F(2)", "F F", "? ?");
	expect("F(1) + F(2)", "F", "?");
	expect("a + (b + c)", "op_Addition op_Addition", "? ?");
	expect("array[0] + list[1]", "get_Item", "?");
	expect("text[^1] + array.Length", "get_Length get_Chars", "? 1:5-9");
	expect("F(text[1..], array.Length)", "get_Length", "?");
	expect("array[0] > 0 && list is [1]", "get_Count get_Item", "? ?");
	expect("F((((\"", "G", "?");
}

static void a_lambda_keeps_its_own_calls(void **state)
{
	(void)state;
	expect_in("F(x => F(x))", (struct extent){ { 1, 8 }, { 1, 12 } }, "F", "1:1-2");
}

static void a_method_is_shown_from_attribute_to_brace(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct source_text text = source_text_split(
		span_of_text(
			"class C {\n[Pure] int Other() => Run(1);\n[Pure]\nint Run(\n int x)\n{\n"
			" return \"}\".Length;\n}\n}\n"),
		&arena);
	struct line_range range = method_lines(&text, (struct line_range){ 7, 7 }, "C.Run(int)");

	(void)state;
	assert_int_equal(range.first, 3);
	assert_int_equal(range.last, 8);
}

/* Any text, with any extent, ends in positions that lie within it. */
static void random_text_is_safe(void **state)
{
	static const char *const pieces[] = { "F",  "(",   ")",	    "[",      "]",    "{",     "}",
					      "\"", "$",   "@",	    "'",      "\\",   "\n",    "/*",
					      "//", ":",   "+",	    "=",      "<",    ">",     ".",
					      " ",  "new", "Money", "nameof", "\xe2", "\"\"\"" };
	static const char *const members[] = { "F",	   "get_F",    "set_F",	      ".ctor",
					       "get_Item", "set_Item", "op_Addition", "Invoke" };
	unsigned seed = 1;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		AUTO_ARENA struct arena arena = { 0 };
		AUTO_BUFFER struct buffer source = { 0 };
		const char *member = members[rand_r(&seed) % ARRAY_LENGTH(members)];
		struct written_call call = { member, "Money", .is_delegate = *member == 'I' };
		struct extent extent = { { 1, 1 + rand_r(&seed) % 3 },
					 { 1 + rand_r(&seed) % 4, 50 } };
		struct source_text text;

		for (int i = rand_r(&seed) % 24; i > 0; i--)
			buffer_add_text(&source, pieces[rand_r(&seed) % ARRAY_LENGTH(pieces)]);
		text = source_text_split(buffer_span(&source), &arena);
		call_columns_find(&text,
				  &(struct written_statement){ extent, &call, .call_count = 1 });
		assert_true(call.found.end.line <= (int64_t)text.line_count);
		assert_true(method_lines(&text, (struct line_range){ 1, 1 }, "C.F()").first <= 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_follow_the_order_of_evaluation),
		cmocka_unit_test(calls_without_their_name),
		cmocka_unit_test(comments_and_literals_hide_nothing),
		cmocka_unit_test(doubt_gives_no_position),
		cmocka_unit_test(a_lambda_keeps_its_own_calls),
		cmocka_unit_test(a_method_is_shown_from_attribute_to_brace),
		cmocka_unit_test(random_text_is_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
