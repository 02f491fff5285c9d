/* Times, encodings, tables and deadlines. */
#include "api/encode.h"
#include "api/parameters.h"
#include "api/printer.h"
#include "api/query.h"
#include "api/time_text.h"
#include "common/clock.h"
#include "common/utf.h"
#include "store/read/internal.h"
#include "store/write/store.h"

#include <setjmp.h>

#include <cmocka.h>

/* date -ud 2026-03-01T09:30:00Z +%s */
#define MORNING (1772357400 * SECOND)
#define RANDOM_ROUNDS 20000

static void times_are_read_in_every_form(void **state)
{
	static const struct {
		const char *text;
		int64_t time;
	} cases[] = {
		{ "2026-03-01T09:30:00Z", MORNING },
		{ "2026-03-01t09:30:00.1234567z", MORNING + 123456 },
		{ "2026-03-01T11:00:00+01:30", MORNING },
		{ "2026-03-01T11:00:00 01:30", MORNING },
		{ "2026-03-01 04:30:00-0500", MORNING },
		{ "2026-03-01T09:30", MORNING },
		{ "2026-03-01", MORNING - 9 * HOUR - 30 * MINUTE },
		{ "1772357400", MORNING },
		{ "1772357400.5", MORNING + 500 * MILLISECOND },
		{ "1772357400123", MORNING + 123 * MILLISECOND },
		{ "15m", MORNING - 15 * MINUTE },
		{ "now-1h30m", MORNING - 90 * MINUTE },
		{ "1.5d", MORNING - 36 * HOUR },
		{ "now", MORNING },
		{ "9999w", 0 },
		{ "1900-01-01", 0 },
	};
	static const char *const refused[] = {
		"",
		"2026-02-29",
		"2026-13-01",
		"2026-03-01T24:00",
		"15 m",
		"2026-03-01T09:30+",
		"01/02/2026",
		"99999999999999999999",
		"1.",
		"1h30",
		"9999999999999w",
		"2026-03-01T09:30:00Zx",
	};
	int64_t time;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		if (!parse_time(cases[i].text, MORNING, &time) || time != cases[i].time)
			fail_msg("misread: %s", cases[i].text);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(refused); i++) {
		if (parse_time(refused[i], MORNING, &time))
			fail_msg("accepted: %s", refused[i]);
	}
}

static void fill_randomly(char *text, size_t size, const char *alphabet, unsigned *seed)
{
	size_t length = (size_t)rand_r(seed) % size;

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[(size_t)rand_r(seed) % strlen(alphabet)];
	text[length] = '\0';
}

static void no_text_gives_a_negative_time_or_key(void **state)
{
	unsigned seed = 1;
	char text[32];
	int64_t numbers[POSITION_KEYS];

	(void)state;
	for (int round = 0; round < RANDOM_ROUNDS; round++) {
		fill_randomly(text, sizeof(text), round % 2 ? "0123456789999_" : "0199.smhdw-",
			      &seed);
		if (parse_time(text, MORNING, numbers))
			assert_true(numbers[0] >= 0);
		for (size_t i = parse_keys(text, numbers, POSITION_KEYS); i-- > 0;)
			assert_in_range(numbers[i], 0, INT64_MAX - 1);
	}
}

static void any_bytes_become_a_json_string(void **state)
{
	unsigned seed = 2;
	char text[12];

	(void)state;
	for (int round = 0; round < RANDOM_ROUNDS; round++) {
		AUTO_BUFFER struct buffer encoded = { 0 };

		fill_randomly(text, sizeof(text), "a\"\\\n\033\x7f\xc2\x9b\xe5\x90\x88\xed\xa0\xff",
			      &seed);
		encode_json_text(&encoded, text);

		AUTO_JSON json_t *decoded = json_loads(encoded.data, JSON_DECODE_ANY, NULL);
		assert_true(json_is_string(decoded));
		assert_null(strchr(encoded.data, '\033'));
		if (utf8_is_valid(span_of_text(text)))
			assert_string_equal(json_string_value(decoded), text);
	}
}

static void no_csv_cell_is_a_formula(void **state)
{
	static const char *const cases[][2] = {
		{ "Shop.Cart.Total(int)", "Shop.Cart.Total(int)" },
		{ "Add(int, int)", "\"Add(int, int)\"" },
		{ "say \"hi\"\n", "\"say \"\"hi\"\"\n\"" },
		{ "=1+1", "'=1+1" },
		{ "+1", "'+1" },
		{ "-1", "'-1" },
		{ " @SUM(A1)", "' @SUM(A1)" },
		{ "\t=1", "\"'\t=1\"" },
		{ "a;=1", "\"a;=1\"" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		AUTO_BUFFER struct buffer cell = { 0 };

		encode_csv_text(&cell, cases[i][0]);
		assert_string_equal(cell.data, cases[i][1]);
	}
}

static void tables_align_wide_characters_and_escape_controls(void **state)
{
	static const struct field fields[] = {
		{ .name = "name", .type = FIELD_TEXT },
		{ .name = "size", .type = FIELD_INTEGER },
		{ 0 },
	};
	AUTO_JSON json_t *rows =
		json_pack("[{s:s, s:i}, {s:s}]", "name", "合計", "size", 7, "name", "a\033b");
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	print_table(&(struct printer){ .output = &text }, fields, rows);
	assert_string_equal(text.data, "NAME    SIZE\n"
				       "合計       7\n"
				       "a\\x1bb     -\n");
}

static int count_for_ever(struct reader *reader, int64_t time_limit, struct error *error)
{
	reader_begin(reader, time_limit);
	reader_select(reader, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
			      " SELECT count(*) FROM n");
	reader_set_failure(reader, FAILURE_NOT_FOUND, "nothing was found");
	return reader_end(reader, error);
}

static void a_query_ends_at_its_deadline_and_the_next_one_runs(void **state)
{
	const struct query status = { .route = route_named("status") };
	CLEANUP(store_closep) struct store *store = NULL;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_ANSWER struct answer answer = { 0 };
	struct error error;

	(void)state;
	assert_int_equal(store_open(NULL, &store, &error), 0);
	assert_int_equal(reader_open(NULL, &reader, &error), 0);
	assert_true(count_for_ever(reader, 20 * MILLISECOND, &error) < 0);
	assert_non_null(strstr(error.text, "ran past the limit"));
	query_run(reader, &status, &answer);
	assert_int_equal(answer.status, 200);

	reader_cancel(reader);
	assert_true(count_for_ever(reader, 0, &error) < 0);
	assert_string_equal(error.text, "the daemon is stopping");
}

static void every_route_answers_on_an_empty_database(void **state)
{
	CLEANUP(store_closep) struct store *store = NULL;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_ANSWER struct answer answer = { 0 };

	(void)state;
	assert_int_equal(store_open(NULL, &store, NULL), 0);
	assert_int_equal(reader_open(NULL, &reader, NULL), 0);
	for (const struct route *const *route = route_table; *route; route++) {
		query_run(reader, &(struct query){ .route = *route, .id = "1" }, &answer);
		if (answer.status >= 500)
			fail_msg("%s: %s", (*route)->path, answer.body.data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_read_in_every_form),
		cmocka_unit_test(no_text_gives_a_negative_time_or_key),
		cmocka_unit_test(any_bytes_become_a_json_string),
		cmocka_unit_test(no_csv_cell_is_a_formula),
		cmocka_unit_test(tables_align_wide_characters_and_escape_controls),
		cmocka_unit_test(a_query_ends_at_its_deadline_and_the_next_one_runs),
		cmocka_unit_test(every_route_answers_on_an_empty_database),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
