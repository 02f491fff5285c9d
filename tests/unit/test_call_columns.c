#include "analysis/explain/method_lines.h"
#include "common/buffer.h"
#include "common/text.h"
#include "dotnet/source/basic_columns.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

/* "$x" loads the variable x, "$" an array's element, and any other word calls that member. */
static struct step step_of(const char *word)
{
	static const uint8_t load_variable[] = { IL_LDLOC_0 };
	static const uint8_t load_element[] = { IL_LDELEM_I4 };
	static const uint8_t call[] = { IL_NEWOBJ, 1, 0, 0, 6 };
	struct step step = { 0 };

	if (*word == '$') {
		il_decode(span_of(word[1] ? load_variable : load_element, 1), 0, &step.code);
		step.operand = word + 1;
		return step;
	}
	il_decode(span_of(call, sizeof(call)), 0, &step.code);
	step.call = (struct written_call){ word, "Money", "int",
					   .is_delegate = text_equal(word, "Invoke") };
	step.call.parameter_count = text_equal(word, ".ctor") || text_equal(word, "get_Item") ||
				    text_equal(word, "get_Chars");
	if (text_equal(word, "set_Item"))
		step.call.parameter_count = 2;
	return step;
}

static struct extent whole(const struct source_text *text)
{
	struct position end = { (int64_t)text->line_count, 1 };

	for (const char *byte = source_text_line(text, end.line); *byte; byte++)
		end.column += columns_of_byte(*byte);
	return (struct extent){ { 1, 1 }, end };
}

/* `words` are in the order of the IL. A call shows as LINE:COLUMN-END, or as ? when unsure. */
static void expect_by(__typeof__(call_columns_find) *find, const char *source, const char *words,
		      const char *expected)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer found = { 0 };
	struct source_text text = source_text_split(span_of_text(source), &arena);
	struct written_statement statement = { .extent = whole(&text) };

	for (char *rest = arena_strdup(&arena, words); rest;)
		LIST_ADD(&arena, statement.steps, step_of(strsep(&rest, " ")));
	find(&text, &statement);
	LIST_FOREACH (step, statement.steps) {
		struct extent at = step->found;

		if (!step->call.member)
			continue;
		buffer_add_text(&found, found.size > 0 ? " " : "");
		if (at.start.line == 0)
			buffer_add_char(&found, '?');
		else
			buffer_printf(&found, "%" PRId64 ":%" PRId64 "-%" PRId64, at.start.line,
				      at.start.column, at.end.column);
	}
	assert_string_equal(buffer_text(&found), expected);
}

static void expect(const char *source, const char *words, const char *expected)
{
	expect_by(call_columns_find, source, words, expected);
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
	expect("c ? F(1) : F(2)", "F F", "1:12-13 1:5-6");
	expect("a + (b + c)", "op_Addition op_Addition", "1:8-9 1:3-4");
}

static void calls_without_their_name(void **state)
{
	(void)state;
	expect("new Shop.Money(Money(1))", "Money .ctor", "1:16-21 1:1-15");
	expect("m = new(1)", ".ctor", "1:5-8");
	expect("a + b + c", "op_Addition op_Addition", "1:3-4 1:7-8");
	expect("if (F(next(1)))", "Invoke F", "1:7-11 1:5-6");
	expect("(int)m >> 1", "op_Explicit op_RightShift", "1:1-6 1:8-10");
}

static void comments_and_literals_hide_nothing(void **state)
{
	(void)state;
	expect("x/* F()*/=F(\"F(\\\"\", '\"' // F()\n)", "F", "1:11-12");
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
	expect("F(1) + F(2)", "F", "?");
	expect("array[0] + list[1]", "get_Item", "?");
	expect("c ? await F() : await F()", "F F", "? ?");
	expect("F(text[1..], Limits.Length)", "get_Length", "?");
	expect("x is 1 or { X: 1 } && X > 0", "get_X get_X", "? ?");
	expect("F(1\n#if A\n, G()\n#endif\n)", "G F", "? ?");
	expect("F((((\"", "F", "?");
	expect("F(x) y z", "F", "?");
}

static void other_instructions_settle_doubt(void **state)
{
	(void)state;
	expect("array[0] + list[1]", "$ get_Item", "1:16-19");
	expect("list[0] + array[1]", "get_Item $", "1:5-8");
	expect("a == null || b == c", "$a $b $c op_Equality", "1:16-18");
	expect("a?.X ?? b.X", "$a get_X $b get_X", "1:4-5 1:11-12");
	expect("a?.X ?? b.X", "$a $b get_X get_X", "1:11-12 1:4-5");
}

static void a_lambda_keeps_its_own_calls(void **state)
{
	(void)state;
	expect("F(x => F(x))", "F", "1:1-2");
	expect("from x in F() where F(x) select x", "F", "1:11-12");
}

static void visual_basic_needs_a_name_that_is_alone(void **state)
{
	(void)state;
	expect_by(basic_columns_find, "x = f(New Money(\"a\").G)", ".ctor get_G F",
		  "1:11-16 1:22-23 1:5-6");
	expect_by(basic_columns_find, "F(1) + F(2)", "F F", "? ?");
	expect_by(basic_columns_find, "G(\"F\", Function() H())", "F H G", "? ? 1:1-2");
	expect_by(basic_columns_find, "list(Item)", "get_Item", "?");
}

/* A statement that is nested too deeply, or has too many calls, is left alone. */
static void size_has_limits(void **state)
{
	AUTO_BUFFER struct buffer deep = { 0 };
	AUTO_BUFFER struct buffer wide = { 0 };
	AUTO_BUFFER struct buffer words = { 0 };
	AUTO_BUFFER struct buffer unsure = { 0 };

	(void)state;
	for (int i = 0; i < 9000; i++)
		buffer_add_char(&deep, '(');
	buffer_add_text(&deep, "F()");
	for (int i = 0; i < 9000; i++)
		buffer_add_char(&deep, ')');
	expect(buffer_text(&deep), "F", "?");
	for (int i = 0; i < 3000; i++) {
		buffer_add_text(&wide, i > 0 ? "+F()" : "F()");
		buffer_add_text(&words, i > 0 ? " F" : "F");
		buffer_add_text(&unsure, i > 0 ? " ?" : "?");
	}
	expect(buffer_text(&wide), buffer_text(&words), buffer_text(&unsure));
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_follow_the_order_of_evaluation),
		cmocka_unit_test(calls_without_their_name),
		cmocka_unit_test(comments_and_literals_hide_nothing),
		cmocka_unit_test(doubt_gives_no_position),
		cmocka_unit_test(other_instructions_settle_doubt),
		cmocka_unit_test(visual_basic_needs_a_name_that_is_alone),
		cmocka_unit_test(size_has_limits),
		cmocka_unit_test(a_lambda_keeps_its_own_calls),
		cmocka_unit_test(a_method_is_shown_from_attribute_to_brace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
