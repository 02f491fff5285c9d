#include "common/arena.h"
#include "common/clock.h"
#include "common/compress.h"
#include "common/error.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/quantity.h"
#include "common/text.h"
#include "common/utf.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(literal) span_of((literal), sizeof(literal) - 1)
#define REPLACEMENT "\xef\xbf\xbd"

static void span_refuses_reads_past_its_end(void **state)
{
	struct span span = BYTES("\x01\x02\x03");
	struct span slice;
	uint32_t wide;
	uint16_t narrow = 0;

	(void)state;
	assert_false(span_u32(&span, &wide));
	assert_false(span_slice(span, 2, SIZE_MAX, &slice));
	assert_false(span_slice(span, 4, 0, &slice));
	assert_true(span_u16(&span, &narrow));
	assert_int_equal(narrow, 0x0201);
	assert_int_equal(span.size, 1);
}

static void varints_are_leb128(void **state)
{
	AUTO_BUFFER struct buffer written = { 0 };
	struct span cut = BYTES("\xe5\x8e");
	struct span whole = BYTES("\xe5\x8e\x26");
	uint64_t value = 0;

	(void)state;
	buffer_add_varint(&written, 624485);
	assert_true(span_equal(buffer_span(&written), whole));
	assert_false(span_varint(&cut, &value));
	assert_true(span_varint(&whole, &value));
	assert_int_equal(value, 624485);
}

static void utf16_terminator_is_found_at_every_position(void **state)
{
	(void)state;
	for (size_t length = 0; length < 20; length++) {
		AUTO_FREE uint8_t *bytes = xcalloc(length + 1, 2);
		struct span whole = span_of(bytes, length * 2 + 2);
		struct span cut = span_of(bytes, length * 2 + 1);
		struct span units = { 0 };

		/* Neighbouring zero bytes that belong to different units. */
		for (size_t i = 0; i < length; i++)
			bytes[i * 2 + i % 2] = 0x80;
		assert_false(span_utf16z(&cut, &units));
		assert_true(span_utf16z(&whole, &units));
		assert_int_equal(units.size, length * 2);
		assert_int_equal(whole.size, 0);
	}
}

static void utf16_becomes_valid_utf8(void **state)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer units = { 0 };

	(void)state;
	buffer_add_utf16(&text, BYTES("A\0\xe9\0\x2d\x4e\x3d\xd8\x00\xde\x3d\xd8Z\0\x00\xdc"));
	assert_string_equal(text.data, "Aé中😀" REPLACEMENT "Z" REPLACEMENT);
	assert_int_equal(buffer_add_as_utf16(&units, "é😀"), 3);
	assert_true(span_equal(buffer_span(&units), BYTES("\xe9\0\x3d\xd8\x00\xde")));
}

static void utf16_leaves_ascii_at_every_position(void **state)
{
	static const char ascii[] = "abcdefghijkl";
	static const struct {
		uint16_t unit;
		const char *text;
	} others[] = { { 0, REPLACEMENT }, { 0x80, "\xc2\x80" }, { 0x141, "Ł" }, { 0x7f, "\x7f" } };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
		for (int at = 0; ascii[at]; at++) {
			AUTO_FREE char *expected =
				xasprintf("%.*s%s%s", at, ascii, others[i].text, ascii + at + 1);
			AUTO_BUFFER struct buffer units = { 0 };
			AUTO_BUFFER struct buffer text = { 0 };

			for (int j = 0; ascii[j]; j++)
				buffer_add_u16(&units,
					       j == at ? others[i].unit : (uint8_t)ascii[j]);
			buffer_add_utf16(&text, buffer_span(&units));
			assert_string_equal(text.data, expected);
		}
	}
}

static void malformed_utf8_is_recognised(void **state)
{
	static const char *const malformed[] = { "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80",
						 "\xe4\xb8", "\x80" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(malformed); i++)
		assert_false(utf8_is_valid(span_of_text(malformed[i])));
	assert_true(utf8_is_valid(span_of_text("Aé中😀")));
}

static void printable_text_cannot_steer_a_terminal(void **state)
{
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	buffer_add_printable(&text, BYTES("中\x1b[2J\n\xc2\x9b\xe2\x80\xa8"));
	assert_string_equal(text.data, "中\\x1b[2J\\x0a\\x9b\\u2028");
}

static void long_errors_are_cut_between_characters(void **state)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct error error;

	(void)state;
	for (int i = 0; i < 1000; i++)
		buffer_add_text(&text, "中");
	assert_int_equal(error_set(&error, -EBADMSG, "%s", text.data), -EBADMSG);
	error_prefix(&error, "line %d", 7);
	assert_true(text_starts_with(error.text, "line 7: 中"));
	assert_true(utf8_is_valid(span_of_text(error.text)));
}

static void map_agrees_with_an_array(void **state)
{
	AUTO_MAP struct map map = { 0 };
	int expected[500] = { 0 };
	unsigned seed = 1;

	(void)state;
	for (int step = 1; step < 20000; step++) {
		uint64_t key = (uint64_t)rand_r(&seed) % ARRAY_LENGTH(expected);
		int *value = map_ensure_id(&map, key, sizeof(*value), NULL);

		assert_int_equal(*value, expected[key]);
		*value = expected[key] = step % 3 ? step : 0;
		if (!*value)
			map_remove(&map, value);
	}
	MAP_FOREACH (int, value, &map)
		map_remove(&map, value);
	assert_int_equal(map_count(&map), 0);
}

static void arena_allocations_do_not_overlap(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };
	char *small = arena_strdup(&arena, "kept");

	(void)state;
	for (size_t size = 1; size < 300000; size *= 3)
		memset(arena_alloc(&arena, size), 'x', size);
	assert_string_equal(small, "kept");
	arena_reset(&arena);
	assert_int_equal(*(uint64_t *)arena_alloc(&arena, 8), 0);
}

static void decompression_is_bounded(void **state)
{
	AUTO_FREE void *zeros = xcalloc(1, 1000000);
	AUTO_BUFFER struct buffer packed = { 0 };
	AUTO_BUFFER struct buffer plain = { 0 };

	(void)state;
	compress_bytes(COMPRESSION_GZIP, span_of(zeros, 1000000), &packed);
	struct span whole = buffer_span(&packed);
	struct span cut = span_of(whole.data, whole.size - 1);

	assert_int_equal(decompress_bytes(COMPRESSION_GZIP, whole, 1000000, &plain), 0);
	assert_int_equal(plain.size, 1000000);
	assert_int_equal(decompress_bytes(COMPRESSION_GZIP, whole, 999999, &plain), -EFBIG);
	assert_int_equal(decompress_bytes(COMPRESSION_GZIP, cut, 1000000, &plain), -EBADMSG);
}

static void known_values(void **state)
{
	AUTO_BUFFER struct buffer hex = { 0 };
	uint8_t digest[SHA256_SIZE];
	char time[RFC3339_SIZE];
	uint64_t number;

	(void)state;
	hash_sha256(BYTES("abc"), digest);
	buffer_add_hex(&hex, span_of(digest, 8));
	assert_string_equal(hex.data, "ba7816bf8f01cfea"); /* FIPS 180-2, B.1 */
	clock_format(1000000000 * SECOND + 123456, time);
	assert_string_equal(time, "2001-09-09T01:46:40.123Z");
	assert_false(text_to_u64("18446744073709551616", UINT64_MAX, &number));
	assert_false(text_to_u64("-1", UINT64_MAX, &number));
}

/* FIPS 180-2, A.1 and B.1. */
static void digests_are_cut_to_the_size_asked(void **state)
{
	struct span sha1 = BYTES("\xa9\x99\x3e\x36\x47\x06\x81\x6a\xba\x3e"
				 "\x25\x71\x78\x50\xc2\x6c\x9c\xd0\xd8\x9d");
	struct hasher hasher = hash_begin();
	uint8_t digest[SHA256_SIZE] = { 0 };

	(void)state;
	hash_add(&hasher, "a", 1);
	hash_add(&hasher, "bc", 2);
	hash_finish(&hasher, digest, 4);
	assert_memory_equal(digest, "\xba\x78\x16\xbf\0\0\0\0", 8);
	assert_true(hash_matches(BYTES("abc"), sha1));
	assert_false(hash_matches(BYTES("abd"), sha1));
}

static void every_encoding_of_a_file_gives_one_text(void **state)
{
	const struct span files[] = {
		BYTES("a\xc3\xa9"),
		BYTES("\xef\xbb\xbf\x61\xc3\xa9"),
		BYTES("\xff\xfe\x61\0\xe9\0"),
		BYTES("\xfe\xff\0a\0\xe9"),
	};
	AUTO_BUFFER struct buffer room = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
		assert_true(span_equal(utf8_of_file(files[i], &room), files[0]));
	assert_int_equal(utf8_of_file(BYTES("\xfe\xff"), &room).size, 0);
}

static void durations_take_only_the_forms_asked_for(void **state)
{
	static const struct {
		const char *text;
		unsigned forms;
		int64_t microseconds; /* -1 if refused */
	} cases[] = {
		{ "1h30m", 0, 5400000000 },
		{ "0.1s", 0, 100000 },
		{ "250ms", 0, 250000 },
		{ "90", DURATION_SECONDS, 90000000 },
		{ "90", DURATION_SPACED, -1 },
		{ "2 Days", DURATION_SPACED, 172800000000 },
		{ "2 d", DURATION_SECONDS, -1 },
		{ "1:00:00:01", DURATION_CLOCK, 86401000000 },
		{ "1:00", DURATION_SECONDS, -1 },
		{ "1::00", DURATION_CLOCK, -1 },
		{ "0:0:0:0:1", DURATION_CLOCK, -1 },
		{ "3M", 0, -1 },
		{ "1.2.3s", 0, -1 },
		{ "", DURATION_SECONDS, -1 },
		{ "9999999999999w", 0, -1 },
	};
	int64_t parsed;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		if (!parse_duration(cases[i].text, cases[i].forms, &parsed))
			parsed = -1;
		if (parsed != cases[i].microseconds)
			fail_msg("misread: %s", cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(span_refuses_reads_past_its_end),
		cmocka_unit_test(varints_are_leb128),
		cmocka_unit_test(utf16_terminator_is_found_at_every_position),
		cmocka_unit_test(utf16_becomes_valid_utf8),
		cmocka_unit_test(utf16_leaves_ascii_at_every_position),
		cmocka_unit_test(malformed_utf8_is_recognised),
		cmocka_unit_test(printable_text_cannot_steer_a_terminal),
		cmocka_unit_test(long_errors_are_cut_between_characters),
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(arena_allocations_do_not_overlap),
		cmocka_unit_test(decompression_is_bounded),
		cmocka_unit_test(known_values),
		cmocka_unit_test(every_encoding_of_a_file_gives_one_text),
		cmocka_unit_test(durations_take_only_the_forms_asked_for),
		cmocka_unit_test(digests_are_cut_to_the_size_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
