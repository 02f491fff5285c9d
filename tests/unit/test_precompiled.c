/* The sections of ReadyToRun images, on bytes written out by their format. */
#include "dotnet/assembly/native_format.h"
#include "store/precompiled_row.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(literal) span_of((literal), sizeof(literal) - 1)
#define NUMBERS(...) BYTES_OF(((const uint8_t[]){ __VA_ARGS__ }))
#define BYTES_OF(array) span_of(array, sizeof(array))
#define ROWS 20

static void numbers_have_one_to_five_bytes(void **state)
{
	struct span plain =
		BYTES("\x00\xfe\x01\x02\x03\x00\x02\x07\x00\x00\x02\x0f\xff\xff\xff\xff");
	struct span with_sign = BYTES("\x7e\x80\xfe\xfd\xfe\x0f\x00\x00\x00\x80");
	const uint32_t unsigned_values[] = { 0, 127, 128, 1 << 14, 1 << 21, UINT32_MAX };
	const int32_t signed_values[] = { 63, -64, -1, -65, INT32_MIN };
	struct span cut = BYTES("\x03\x00");
	struct span too_long = BYTES("\x1f\x00\x00\x00\x00\x00");
	uint32_t number = 0;
	int32_t distance = 0;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(unsigned_values); i++) {
		assert_true(native_unsigned(&plain, &number));
		assert_int_equal(number, unsigned_values[i]);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(signed_values); i++) {
		assert_true(native_signed(&with_sign, &distance));
		assert_int_equal(distance, signed_values[i]);
	}
	assert_false(native_unsigned(&plain, &number));
	assert_false(native_unsigned(&cut, &number));
	assert_false(native_unsigned(&too_long, &number));
}

static void a_sparse_array_has_only_its_elements(void **state)
{
	/*
	 * 20 elements in two blocks. The first has two children: leaves for 5 and for 9. The second
	 * goes left four times, to 16.
	 */
	struct span array = BYTES("\xa0\x02\x07"
				  "\x1e\x28\x00\x48\x00"
				  "\x02\x02\x02\x02\x00");
	bool has = false;

	(void)state;
	for (uint32_t index = 0; index < 40; index++) {
		assert_true(native_array_has(array, index, &has));
		assert_int_equal(has, index == 5 || index == 9 || index == 16);
	}
	array.size--;
	assert_false(native_array_has(array, 16, &has));
}

/* A table of one bucket, whose `entries` all lead to one sequence of numbers below 128. */
static void make_table(struct buffer *table, uint8_t entries, struct span numbers)
{
	const uint8_t start[] = { 0, 2, (uint8_t)(2 + 2 * entries) };

	buffer_clear(table);
	buffer_add(table, start, sizeof(start));
	for (unsigned left = entries; left > 0; left--) {
		buffer_add_char(table, 0);
		buffer_add_char(table, (char)(2 * (2 * left - 1)));
	}
	buffer_add_char(table, (char)(2 * numbers.size));
	for (size_t i = 0; i < numbers.size; i++)
		buffer_add_char(table, (char)(2 * numbers.data[i]));
}

/* `expected` is "root:callee " for each, or "damaged". */
static void expect_inlines(enum inlining_format format, uint8_t entries, struct span numbers,
			   const char *expected)
{
	AUTO_BUFFER struct buffer table = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct precompiled_inlines inlines;

	make_table(&table, entries, numbers);
	if (precompiled_parse_inlines(buffer_span(&table), format, ROWS, &arena, &inlines) < 0) {
		assert_string_equal("damaged", expected);
		return;
	}
	LIST_FOREACH (item, inlines)
		buffer_printf(&text, "%u:%u ", item->root, item->callee);
	assert_string_equal(buffer_text(&text), expected);
}

static void each_format_gives_roots_as_steps(void **state)
{
	(void)state;
	expect_inlines(INLINING_OF_NET_6, 1, NUMBERS(7 << 1, 3 << 1, 2 << 1), "3:7 5:7 ");
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS(7 << 2, 3, 2), "3:7 5:7 ");
	expect_inlines(INLINING_OF_MODULES, 1, NUMBERS(7 << 2, 0, 3 << 1, 2 << 1), "3:7 5:7 ");
	expect_inlines(INLINING_OF_ONE_MODULE, 2, NUMBERS(7 << 2, 3), "3:7 ");
}

static void no_row_of_another_assembly_is_taken_for_ours(void **state)
{
	(void)state;
	/* The callee is in module 2. So is the first root, and the second is ours. */
	expect_inlines(INLINING_OF_MODULES, 1, NUMBERS(30 << 2, 2, 3 << 1, 2 << 1 | 1, 0), "5:0 ");
	expect_inlines(INLINING_OF_NET_6, 1, NUMBERS(30 << 1 | 1, 2, 3 << 1 | 1, 2, 2 << 1),
		       "5:0 ");
	/* An imported callee; and two imported roots before ours. */
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS(4 << 2 | 1, 3), "3:0 ");
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS(7 << 2 | 2, 2, 8, 9, 3), "3:7 ");
}

static void a_table_that_makes_no_sense_gives_nothing(void **state)
{
	(void)state;
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS((ROWS + 1) << 2, 3), "damaged");
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS(7 << 2, ROWS, 1), "damaged");
	expect_inlines(INLINING_OF_ONE_MODULE, 1, NUMBERS(7 << 2, 0), "damaged");
	expect_inlines(INLINING_OF_MODULES, 1, NUMBERS(7 << 2, 0, 3 << 1 | 1), "damaged");
	/* Many entries that share one long value. */
	expect_inlines(INLINING_OF_ONE_MODULE, 30, NUMBERS(7 << 2, 1, 1, 1, 1, 1, 1, 1), "damaged");
}

static void a_stored_row_reads_back(void **state)
{
	struct precompiled_inline inlines[] = { { 1, 0 }, { 1, 3 }, { 3, 2 } };
	const struct precompiled_code code = {
		.methods = NUMBERS(NATIVE_CODE_WHOLE, NATIVE_CODE_NONE, NATIVE_CODE_BY_FORM),
		.inlines = { inlines, ARRAY_LENGTH(inlines) },
	};
	AUTO_BUFFER struct buffer packed = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct precompiled_code read;

	(void)state;
	precompiled_pack(&code, &packed);
	assert_true(precompiled_unpack(buffer_span(&packed), &arena, &read));
	assert_int_equal(precompiled_method(&read, 1), NATIVE_CODE_WHOLE);
	assert_int_equal(precompiled_method(&read, 2), NATIVE_CODE_NONE);
	assert_int_equal(read.inlines.count, ARRAY_LENGTH(inlines));
	assert_memory_equal(read.inlines.items, inlines, sizeof(inlines));
	assert_false(precompiled_unpack(span_of(packed.data, packed.size - 1), &arena, &read));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_have_one_to_five_bytes),
		cmocka_unit_test(a_sparse_array_has_only_its_elements),
		cmocka_unit_test(each_format_gives_roots_as_steps),
		cmocka_unit_test(no_row_of_another_assembly_is_taken_for_ours),
		cmocka_unit_test(a_table_that_makes_no_sense_gives_nothing),
		cmocka_unit_test(a_stored_row_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
