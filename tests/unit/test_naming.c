#include "analysis/naming/naming.h"
#include "analysis/naming/naming_find.h"
#include "common/buffer.h"
#include "common/text.h"
#include "store/database.h"

#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include "store/migration/migration.h"
#include <cmocka.h>

/* A method's id is its index plus one. */
static const struct named_method methods[] = {
	/* 1 */ { "Shop", "Shop.Cart", "Total", "(int)", "", "/src/Cart.cs", 10, 14, NULL },
	/* 2 */
	{ "Shop", "Shop.Cart", "Total", "(int, List<string>)", "", "/src/Cart.cs", 20, 20, NULL },
	/* 3 */
	{ "Shop", "Shop.Cart", "Total", "(int)", ".lambda1(Item)", "/src/Cart.cs", 12, 12, NULL },
	/* 4 */
	{ "Shop", "Shop.Cart", "Total", "(int)", ".Helper(int)", "/src/Cart.cs", 13, 13, NULL },
	/* 5 */ { "Shop", "Shop.Cart", "get_Count", "()", "", NULL, 0, 0, NULL },
	/* 6 */ { "Shop", "Shop.Cart", "set_Count", "(int)", "", NULL, 0, 0, NULL },
	/* 7 */ { "Shop", "Shop.Cart", "LoadAsync", "(int)", "", NULL, 0, 0, NULL },
	/* 8 */
	{ "Shop", "Shop.Cart", "LoadAsync", "(int)", ".MoveNext()", "/src/Cart.cs", 30, 35, NULL },
	/* 9 */ { "Lib", "System.Collections.Generic.List<T>", "Add", "(T)", "", NULL, 0, 0, NULL },
	/* 10 */ { "Shop", "Shop.Outer.Inner", "Run", "()", "", NULL, 0, 0, NULL },
	/* 11 */ { "Shop", "Shop.Outer.Inner", ".ctor", "(int)", "", NULL, 0, 0, NULL },
	/* 12 */ { "Shop", "Shop.Cart", "Map", "<T>(ref T, int[])", "", NULL, 0, 0, NULL },
	/* 13 */ { "Shop", "Shop.Money", "op_Explicit", "(Money)~int", "", NULL, 0, 0, NULL },
	/* 14 */ { "Shop", "Shop.Money", "op_Explicit", "(Money)~long", "", NULL, 0, 0, NULL },
	/* 15 */ { "Shop", "Shop.Money", "op_Addition", "(Money, Money)", "", NULL, 0, 0, NULL },
	/* 16 */ { "Shop", "Shop.Cart", "System.IDisposable.Dispose", "()", "", NULL, 0, 0, NULL },
	/* 17 */ { "Shop", "Shop.Money", "parse", "(string)", "", NULL, 0, 0, NULL },
	/* 18 */ { "Shop", "Shop.Money", "Parse", "(byte*, int?)", "", NULL, 0, 0, NULL },
	/* 19 */ { "Shop", "Program", "<Main>$", "(string[])", "", NULL, 0, 0, NULL },
	/* 20 */ { "Other", "Program", "<Main>$", "(string[])", "", NULL, 0, 0, NULL },
	/* 21 */ { "Shop", "Shop.a>b", "c d(", "()", "", NULL, 0, 0, NULL },
	/* 22 */ { "Shop", "Shop.Cart", "get_Item", "(int)", "", NULL, 0, 0, NULL },
	/* 23 */ { "Shop", "商店.車", "合計", "((int, string), int[,])", "", NULL, 0, 0, NULL },
	/* 24 */ { "Shop", "Shop.Cart.<>c", ".cctor", "()", "", NULL, 0, 0, NULL },
};

static char path[] = "/tmp/test_naming.XXXXXX";

static void execute(sqlite3 *db, const char *format, ...)
{
	va_list arguments;
	char *sql;

	va_start(arguments, format);
	sql = sqlite3_vmprintf(format, arguments);
	va_end(arguments);
	if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
		fail_msg("%s", sqlite3_errmsg(db));
	sqlite3_free(sql);
}

/* Each assembly has one module, of one build of its own service. Lib is not own code. */
static int open_database(void **state)
{
	sqlite3 *db;

	assert_int_equal(close(mkstemp(path)), 0);
	assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
	assert_int_equal(migrate(db, path, 0, NULL, NULL), 0);
	execute(db, "BEGIN");
	execute(db,
		"INSERT INTO assembly VALUES (1, 'Shop'), (2, 'Other'), (3, 'Lib');"
		"INSERT INTO module (id, hash, assembly, flags) SELECT id, randomblob(8), id, 0 "
		" FROM assembly;"
		"INSERT INTO build (id, service, hash, first_seen, last_seen, last_started) "
		" SELECT id, id, name, 0, 0, 0 FROM assembly;"
		"INSERT INTO build_module (build, module) SELECT id, id FROM assembly;"
		"INSERT INTO file (id, module, path) VALUES (1, 1, '/src/Cart.cs')");
	for (int i = 0; i < (int)ARRAY_LENGTH(methods); i++) {
		const struct named_method *m = &methods[i];

		execute(db,
			"INSERT INTO type (assembly, name) SELECT id, %Q FROM assembly a "
			"WHERE name = %Q AND NOT EXISTS "
			" (SELECT 1 FROM type WHERE name = %Q AND assembly = a.id)",
			m->type, m->assembly, m->type);
		execute(db,
			"INSERT INTO method (id, type, name, signature, part, signature_hash) "
			"SELECT %d, t.id, %Q, %Q, %Q, 0 FROM type t, assembly a "
			"WHERE a.id = t.assembly AND t.name = %Q AND a.name = %Q",
			i + 1, m->name, m->signature, m->part, m->type, m->assembly);
		execute(db,
			"INSERT INTO body (method, module, flags, file, line, end_line) "
			"SELECT %d, id, id < 3, %s, %d, %d FROM assembly WHERE name = %Q",
			i + 1, m->file ? "1" : "NULL", m->line, m->end_line, m->assembly);
	}
	execute(db, "COMMIT");
	assert_int_equal(sqlite3_close(db), SQLITE_OK);
	return reader_open(path, (struct reader **)state, NULL);
}

static int close_database(void **state)
{
	reader_close(*state);
	return unlink(path);
}

static void expect(struct reader *reader, const char *text, const char *ids)
{
	const struct method_argument name = { .parameter = "q", .text = text };
	struct method_set found;

	reader_begin(reader, 0);
	if (naming_find(reader, &name, &found) < 0)
		fail_msg("%s: %s", text, reader_failure(reader)->error.text);

	const char *json = method_set_text(reader_arena(reader), &found);
	if (!text_equal(json, ids))
		fail_msg("%s gave %s, not %s", text, json, ids);
	assert_int_equal(reader_end(reader, NULL), 0);
}

static int64_t find_one(struct reader *reader, const char *text, int64_t service,
			enum naming_preference preference)
{
	const struct method_argument name = { "q", text, { .service = service } };
	int64_t id = 0;

	reader_begin(reader, 0);
	assert_int_equal(naming_find_one(reader, &name, preference, &id), 0);
	assert_int_equal(reader_end(reader, NULL), 0);
	return id;
}

/* `first` is the first candidate, or NULL for none. */
static struct error failure_of(struct reader *reader, const char *text, enum failure kind,
			       const char *first)
{
	const struct method_argument name = { .parameter = "q", .text = text };
	const struct read_failure *failure = reader_failure(reader);
	struct error error;
	int64_t id;

	reader_begin(reader, 0);
	assert_true(naming_find_one(reader, &name, NAMING_PREFER_OWNER, &id) < 0);
	assert_int_equal(failure->kind, kind);
	assert_true(
		text_equal(failure->candidates.count ? failure->candidates.items[0] : NULL, first));
	assert_true(reader_end(reader, &error) < 0);
	return error;
}

static void suffixes_and_separators(void **state)
{
	expect(*state, "Total", "[1,2,3,4]");
	expect(*state, " Cart.Total\r\n", "[1,2,3,4]");
	expect(*state, "Shop.Cart::Total", "[1,2,3,4]");
	expect(*state, "Shop.Cart:Total", "[1,2,3,4]");
	expect(*state, "art.Total", "[]");
	expect(*state, "Shop.Total", "[]");
	expect(*state, "Outer.Inner.Run", "[10]");
	expect(*state, "Outer+Inner.Run", "[10]");
	expect(*state, "Outer Inner.Run", "[10]");
	expect(*state, "Outer/Inner::Run", "[10]");
	expect(*state, "車.合計", "[23]");
	expect(*state, "Outer.Inner", "[10,11]");
}

static void overloads(void **state)
{
	expect(*state, "Cart.Total(int)", "[1,3,4]");
	expect(*state, "Cart.Total(Int32)", "[1,3,4]");
	expect(*state, "Cart.Total(System.Int32,System.Collections.Generic.List<String>)", "[2]");
	expect(*state, "public static int Total(int count, List<string?>? names = null)", "[2]");
	expect(*state, "Cart.Total(int, List<int>)", "[]");
	expect(*state, "Cart.Total()", "[]");
	expect(*state, "Parse(Byte*, Nullable<int>)", "[18]");
	expect(*state, "Parse(byte*, int)", "[]");
	expect(*state, "Map(T, int[])", "[12]");
	expect(*state, "Map(ref T, int)", "[]");
	expect(*state, "合計(ValueTuple`2 pair, Int32[,] grid)", "[23]");
	expect(*state, "op_Explicit(Money)", "[13,14]");
	expect(*state, "op_Explicit(Money)~Int64", "[14]");
}

static void generics(void **state)
{
	expect(*state, "List<T>.Add", "[9]");
	expect(*state, "List`1.Add", "[9]");
	expect(*state, "List.Add", "[9]");
	expect(*state, "List<int>.Add(int)", "[9]");
	expect(*state, "List`2.Add", "[]");
	expect(*state, "List`1[System.__Canon]:Add(System.__Canon):this (Tier1)", "[9]");
}

static void stack_frames(void **state)
{
	expect(*state, "   at Shop.Cart.Total(Int32 n, List`1 names) in /src/Cart.cs:line 12",
	       "[2]");
	expect(*state, "at Shop.Cart.Map[T](T& value, Int32[] rest)", "[12]");
	expect(*state, "at Shop.Cart.<>c.<Total>b__3_0(Item item)", "[3]");
	expect(*state, "at Shop.Cart.<>c__DisplayClass3_0.<Total>b__0(Item item)", "[3]");
	expect(*state, "at Shop.Cart.<Total>g__Helper|3_1(Int32 x, <>c__DisplayClass3_0&)", "[4]");
	expect(*state, "at Shop.Cart.<LoadAsync>d__4.MoveNext()", "[8]");
	expect(*state, "at Shop.Cart.LoadAsync(Int32 id)+MoveNext()", "[8]");
	expect(*state, "at Shop.Outer.Inner..ctor(Int32 size)", "[11]");
	expect(*state, "at Program.<Main>$(String[] args) in C:\\src\\Program.cs:line 3",
	       "[19,20]");
	expect(*state, "Other.dll!Program.<Main>$(string[] args) Line 3", "[20]");
}

static void source_names(void **state)
{
	expect(*state, "Cart.Count", "[5,6]");
	expect(*state, "Cart.get_Count", "[5]");
	expect(*state, "Cart.LoadAsync", "[7,8]");
	expect(*state, "Total.lambda1", "[3]");
	expect(*state, "Helper", "[4]");
	expect(*state, "Cart.Helper", "[4]");
	expect(*state, "Cart.Dispose", "[16]");
	expect(*state, "IDisposable.Dispose()", "[16]");
	expect(*state, "Inner.Inner(int)", "[11]");
	expect(*state, "Inner..ctor", "[11]");
	expect(*state, "Money.operator +", "[15]");
	expect(*state, "Cart.this[int]", "[22]");
	expect(*state, "Shop!Main", "[19]");
	expect(*state, "Cart.<>c..cctor", "[24]");
}

static void source_lines(void **state)
{
	expect(*state, "Cart.cs:11", "[1]");
	expect(*state, "Cart.cs:12", "[3]");
	expect(*state, "./src/cart.cs:13:5", "[4]");
	expect(*state, "src\\Cart.cs(32,9)", "[8]");
	expect(*state, "/home/me/src/Cart.cs:line 20", "[]");
	expect(*state, "Cart.cs:28", "[8]");
	expect(*state, "art.cs:11", "[]");
	expect(*state, "Cart.cs:99999999999999999999", "[]");
}

static void globs(void **state)
{
	expect(*state, "Shop.Money.*", "[13,14,15,17,18]");
	expect(*state, "Money.op_*(Money, Money)", "[15]");
	expect(*state, "*.Parse*", "[18]");
	expect(*state, "*.Count", "[5,6]");
	expect(*state, "*.Load?sync", "[7,8]");
	expect(*state, "System.*", "[9]");
	expect(*state, "車.合?", "[23]");
	expect(*state, "Shop.a*", "[21]");
	expect(*state, "Other!*", "[20]");
}

static void case_matters_only_between_two(void **state)
{
	expect(*state, "cart.total(INT32, list<string>)", "[2]");
	expect(*state, "Money.parse", "[17]");
	expect(*state, "Money.Parse", "[18]");
	expect(*state, "Money.PARSE", "[17,18]");
}

static void printed_names_come_back(void **state)
{
	for (size_t i = 0; i < ARRAY_LENGTH(methods); i++) {
		const struct named_method *m = &methods[i];
		AUTO_FREE char *name = xasprintf("%s!%s.%s%s%s", m->assembly, m->type, m->name,
						 m->signature, m->part);
		AUTO_FREE char *ids = xasprintf("[%zu]", i + 1);

		expect(*state, name, ids);
	}
	expect(*state, "Shop.Cart.Total(int)", "[1]");
}

static void one_method(void **state)
{
	struct error error;

	assert_int_equal(find_one(*state, "Total(int)", 0, NAMING_PREFER_OWNER), 1);
	assert_int_equal(find_one(*state, "LoadAsync", 0, NAMING_PREFER_STATE_MACHINE), 8);
	assert_int_equal(find_one(*state, "Main", 2, NAMING_PREFER_OWNER), 20);

	error = failure_of(*state, "Total", FAILURE_AMBIGUOUS, "Shop.Cart.Total(int)");
	assert_string_equal(error.text, "\"Total\" matches 2 methods: Shop.Cart.Total(int); "
					"Shop.Cart.Total(int, List<string>)");
	error = failure_of(*state, "Main", FAILURE_AMBIGUOUS, "Shop!Program.<Main>$(string[])");
	assert_non_null(strstr(error.text, "Other!Program.<Main>$(string[])"));
	error = failure_of(*state, "Cart.Totla", FAILURE_NOT_FOUND, "Shop.Cart.Total(int)");
	assert_non_null(strstr(error.text, "The nearest: Shop.Cart.Total(int)"));
}

static void malformed_names_are_refused(void **state)
{
	const char *const texts[] = { "", " ", "...", "Total(int", "List<T.Add", "a)b" };
	AUTO_BUFFER struct buffer deep = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		failure_of(*state, texts[i], FAILURE_BAD_PARAMETER, NULL);
	for (int i = 0; i < 100; i++)
		buffer_add_text(&deep, "a.");
	error = failure_of(*state, deep.data, FAILURE_BAD_PARAMETER, NULL);
	assert_non_null(strstr(error.text, "q: a method name has at most"));
}

static void matches_without_a_database(void **state)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;

	(void)state;
	assert_int_equal(method_pattern_parse("Cart.Total(Int32)", &pattern, NULL), 0);
	assert_true(method_pattern_rank_name(pattern, "Shop.Cart.Total(int).lambda1(Item)") > 0);
	assert_int_equal(method_pattern_rank_name(pattern, "Shop.Cart.Total(long)"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(suffixes_and_separators),
		cmocka_unit_test(overloads),
		cmocka_unit_test(generics),
		cmocka_unit_test(stack_frames),
		cmocka_unit_test(source_names),
		cmocka_unit_test(source_lines),
		cmocka_unit_test(globs),
		cmocka_unit_test(case_matters_only_between_two),
		cmocka_unit_test(printed_names_come_back),
		cmocka_unit_test(one_method),
		cmocka_unit_test(malformed_names_are_refused),
		cmocka_unit_test(matches_without_a_database),
	};

	return cmocka_run_group_tests(tests, open_database, close_database);
}
