/* Following a recorded file's lines through edits, and the outline that this rests on. */
#include "cli/lsp/follow.h"
#include "common/buffer.h"

#include <setjmp.h>

#include <cmocka.h>

#define LINES 40
#define ROUNDS 3000

static struct outlined_text outlined(const char *source, struct arena *arena)
{
	struct outlined_text text = { .source = source_text_split(span_of_text(source), arena) };

	text.outline = outline_of(&text.source, arena);
	return text;
}

static void outline_names_each_kind_of_member(void **state)
{
	static const struct {
		const char *code;
		const char *name;
		enum declaration_kind kind;
	} lines[] = {
		{ "namespace A.B;", "A.B", DECLARES_NAMESPACE },
		{ "[X(typeof(Y))] public sealed record class R<T>(int X) : Base(X) where T : class {",
		  "R", DECLARES_TYPE },
		{ "public static (int, int) Pair<U>(U u) where U : struct { return (1, 2); }",
		  "Pair", DECLARES_METHOD },
		{ "Dictionary<(int, int), T> Map { get; } = new() { };", "Map",
		  DECLARES_OTHER_MEMBER },
		{ "Func<int> field = () => { return 1; };", "field", DECLARES_OTHER_MEMBER },
		{ "int I.Explicit() => x switch { _ => $\"{F('}')}\".Length };", "Explicit",
		  DECLARES_METHOD },
		{ "public static R<T> operator <(R<T> a, R<T> b) => a;", "operator",
		  DECLARES_OTHER_MEMBER },
		{ "R() : this(1) { }", "R", DECLARES_METHOD },
		{ "extension(string s) {", "", DECLARES_TYPE },
		{ "public int Size() => 1;", "Size", DECLARES_METHOD },
		{ "} }", "", DECLARES_TYPE },
		{ "interface After { }", "After", DECLARES_TYPE },
	};
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer source = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
		buffer_printf(&source, "%s\n", lines[i].code);

	struct outline outline = outlined(source.data, &arena).outline;
	assert_true(outline.is_balanced);
	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
		assert_string_equal(outline.lines[i].owner->name, lines[i].name);
		assert_int_equal(outline.lines[i].owner->kind, lines[i].kind);
	}
	assert_string_equal(outline.lines[ARRAY_LENGTH(lines) - 1].owner->parent->name, "A.B");
}

static void methods_may_change_places(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct outlined_text old =
		outlined("class C {\nvoid A() {\nF();\n}\nvoid B() {\nF();\n}\n}", &arena);
	struct outlined_text new =
		outlined("class C {\nvoid B() {\nF();\n}\nvoid A() {\nF();\n}\n}", &arena);
	struct followed_lines lines = follow_lines(&old, &new, &arena);

	(void)state;
	assert_int_equal(followed_line(&lines, 3), 6);
	assert_int_equal(followed_line(&lines, 6), 3);
}

/* Where the third line went. */
static int64_t follow_third(const char *before, const char *after)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct outlined_text old = outlined(before, &arena);
	struct outlined_text new = outlined(after, &arena);
	struct followed_lines lines = follow_lines(&old, &new, &arena);

	return followed_line(&lines, 3);
}

static void a_line_stays_in_its_own_overload(void **state)
{
	const char *two = "class C {\nvoid A(int x) {\nF(x);\n}\nvoid A(long x) {\nG(x);\n}\n}";
	const char *generic = "class C {\nvoid A() {\nF();\n}\n}\nclass C<T> {\nvoid A() {\n}\n}";

	(void)state;
	assert_int_equal(follow_third(two, "class C {\nvoid A(long x) {\nF(x);\n}\n}"), 0);
	assert_int_equal(
		follow_third(
			two,
			"class C {\nvoid A(long x) {\nF(x);\n}\n[X]\nvoid A(int x) {\nF(x);\n}\n}"),
		7);
	assert_int_equal(follow_third(generic, "class C<T> {\nvoid A() {\nF();\n}\n}"), 0);
	assert_int_equal(follow_third(generic, "\nsealed class C : I {\nvoid A() {\nF();\n}\n}"),
			 4);
}

/* The brackets do not match, so nothing tells where a member ends. */
static void a_line_does_not_pass_a_header_unseen(void **state)
{
	const char *before = "class C {\nvoid A() {\nF();\nG();\n} void B() {\n}";

	(void)state;
	assert_int_equal(follow_third(before, "class C {\nvoid A() {\n} void B() {\nF();\nG();\n}"),
			 0);
	assert_int_equal(
		follow_third(before, "class C {\nvoid A() {\nH(\nF();\nG();\n} void B() {"), 4);
}

static void a_statement_must_stay_whole(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct outlined_text old = outlined("F(a,\nb,\nc);", &arena);
	const char *const broken[] = { "F(a,\nd,\nc);", "F(a,\nc);", "F(a,\nb,\nb2,\nc);" };
	const struct extent statement = { { 1, 1 }, { 3, 4 } };
	struct outlined_text new = outlined("\n F(a,\nb,\n  c);", &arena);
	struct followed_lines lines = follow_lines(&old, &new, &arena);
	struct extent moved;

	(void)state;
	assert_true(follow_extent(&lines, statement, &moved));
	assert_true(extent_equal(moved, (struct extent){ { 2, 2 }, { 4, 6 } }));
	for (size_t i = 0; i < ARRAY_LENGTH(broken); i++) {
		new = outlined(broken[i], &arena);
		lines = follow_lines(&old, &new, &arena);
		assert_false(follow_extent(&lines, statement, &moved));
	}
}

/* The test knows where each line went. Few texts make many lines alike. */
static void check_random_edit(unsigned *seed, bool inserts, size_t *found, size_t *kept)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer old = { 0 };
	AUTO_BUFFER struct buffer new = { 0 };
	int texts = 2 + rand_r(seed) % 60;
	int64_t truth[LINES] = { 0 };
	int64_t count = 0;

	for (int i = 0; i < LINES; i++) {
		bool edits = rand_r(seed) % 10 == 0;
		int text = rand_r(seed) % texts;

		buffer_printf(&old, "F%d();\n", text);
		if (edits && inserts)
			buffer_printf(&new, "F%d();\n", rand_r(seed) % texts);
		count += edits && inserts;
		if (edits && !inserts)
			continue;
		buffer_printf(&new, "F%d();\n", text);
		truth[i] = ++count;
	}

	struct outlined_text before = outlined(old.data, &arena);
	struct outlined_text after = outlined(buffer_text(&new), &arena);
	struct followed_lines lines = follow_lines(&before, &after, &arena);
	for (int i = 0; i < LINES; i++) {
		int64_t line = followed_line(&lines, i + 1);

		assert_true(line == 0 || line == truth[i]);
		*found += line > 0;
		*kept += truth[i] > 0;
	}
}

static void no_line_is_mistaken_for_a_like_one(void **state)
{
	unsigned seed = 20;
	size_t found = 0;
	size_t kept = 0;

	(void)state;
	for (int round = 0; round < ROUNDS; round++)
		check_random_edit(&seed, round % 2, &found, &kept);
	assert_true(found > kept * 9 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(outline_names_each_kind_of_member),
		cmocka_unit_test(methods_may_change_places),
		cmocka_unit_test(a_line_stays_in_its_own_overload),
		cmocka_unit_test(a_line_does_not_pass_a_header_unseen),
		cmocka_unit_test(a_statement_must_stay_whole),
		cmocka_unit_test(no_line_is_mistaken_for_a_like_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
