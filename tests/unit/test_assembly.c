/* The parsers that need no compiled assembly, on bytes written out from the specifications. */
#include "dotnet/assembly/deps.h"
#include "dotnet/names/method_name.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(literal) span_of((literal), sizeof(literal) - 1)

/* A fat header; try { nop; leave.s } finally { endfinally }; ret; then a small handler table. */
#define FAT_BODY                                                                                   \
	"\x1b\x30\x02\x00\x05\x00\x00\x00\x07\x00\x00\x11"                                         \
	"\x00\xde\x01\xdc\x2a\x00\x00\x00"                                                         \
	"\x01\x10\x00\x00\x02\x00\x00\x00\x03\x03\x00\x01\x00\x00\x00\x00"

/* instance int32[] <1>(!!0&, class 01000012<string>, int32[0...,]) */
#define METHOD_SIGNATURE                                                                           \
	"\x30\x01\x03\x1d\x08\x10\x1e\x00\x15\x12\x49\x01\x0e\x14\x08\x02\x00\x01\x00"

/* The examples of ECMA-335 II.23.2. */
static bool decodes_to_its_end(struct span code)
{
	struct il_instruction instruction;
	uint32_t at = 0;

	while (il_decode(code, at, &instruction))
		at = instruction.next;
	return at == code.size;
}

static void compressed_integers_read_as_in_the_specification(void **state)
{
	struct span plain =
		BYTES("\x03\x7f\x80\x80\xae\x57\xbf\xff\xc0\x00\x40\x00\xdf\xff\xff\xff");
	struct span rotated = BYTES("\x06\x7b\x80\x80\x01\xc0\x00\x40\x00\x80\x01\xdf\xff\xff\xfe"
				    "\xc0\x00\x00\x01");
	const uint32_t unsigned_values[] = { 3, 0x7f, 0x80, 0x2e57, 0x3fff, 0x4000, 0x1fffffff };
	const int32_t signed_values[] = { 3, -3, 64, -64, 8192, -8192, 268435455, -268435456 };
	uint32_t number = 0;
	int32_t difference = 0;

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(unsigned_values); i++) {
		assert_true(blob_unsigned(&plain, &number));
		assert_int_equal(number, unsigned_values[i]);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(signed_values); i++) {
		assert_true(blob_signed(&rotated, &difference));
		assert_int_equal(difference, signed_values[i]);
	}
	plain = BYTES("\xc0\x00\x40");
	assert_false(blob_unsigned(&plain, &number));
}

static void a_body_cut_anywhere_asks_for_more(void **state)
{
	struct span whole = BYTES(FAT_BODY);
	struct il_body body;

	(void)state;
	for (size_t size = 0; size < whole.size; size++) {
		AUTO_FREE uint8_t *cut = xmemdup(whole.data, size);

		assert_int_equal(il_parse_body(span_of(cut, size), &body), -EAGAIN);
		assert_in_range(body.size, size + 1, whole.size);
	}
	assert_int_equal(il_parse_body(whole, &body), 0);
	assert_int_equal(body.code.size, 5);
	assert_int_equal(body.locals, 0x11000007);
	assert_int_equal(body.n_handlers, 1);
	assert_int_equal(il_body_handler(&body, 0).kind, HANDLER_FINALLY);
	assert_int_equal(il_body_handler(&body, 0).handler_offset, 3);
}

static void nothing_may_point_outside_the_code(void **state)
{
	char long_handler[] = FAT_BODY;
	struct il_body body;

	(void)state;
	long_handler[31] = 3;
	assert_int_equal(il_parse_body(BYTES(long_handler), &body), -EBADMSG);
	assert_true(decodes_to_its_end(BYTES("\x2b\xfe")));
	assert_false(decodes_to_its_end(BYTES("\x2b\xfd")));
	assert_false(decodes_to_its_end(BYTES("\x2b\x00")));
	assert_true(decodes_to_its_end(BYTES("\x45\x01\x00\x00\x00\x00\x00\x00\x00\x2a")));
	assert_false(decodes_to_its_end(BYTES("\x45\x01\x00\x00\x00\x01\x00\x00\x00\x2a")));
	assert_false(decodes_to_its_end(BYTES("\x45\xff\xff\xff\xff\x2a")));
	assert_false(decodes_to_its_end(BYTES("\x24")));
}

static void a_signature_cut_anywhere_is_refused(void **state)
{
	struct span whole = BYTES(METHOD_SIGNATURE);
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_method method;

	(void)state;
	for (size_t size = 0; size < whole.size; size++) {
		AUTO_FREE uint8_t *cut = xmemdup(whole.data, size);

		assert_false(signature_parse_method(span_of(cut, size), &arena, &method));
	}
	assert_true(signature_parse_method(whole, &arena, &method));
	assert_true(method.has_this);
	assert_int_equal(method.params.count, 3);
	assert_int_equal(method.params.types[1].element->token, 0x01000012);
	assert_int_equal(method.params.types[2].number, 2);
}

static void a_signature_cannot_choose_our_depth_or_memory(void **state)
{
	uint8_t deep[10000];
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_type type;
	struct sig_list list;

	(void)state;
	memset(deep, ELEMENT_SZARRAY, sizeof(deep));
	deep[sizeof(deep) - 1] = ELEMENT_I4;
	assert_false(signature_parse_type(span_of(deep, sizeof(deep)), &arena, &type));
	assert_false(signature_parse_list(BYTES("\x07\xdf\xff\xff\xff\x08"), &arena, &list));
	assert_in_range(arena.size, 0, 1 << 20);
}

static void assert_event_name(const char *type, const char *signature, const char *expected)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct method_name name;

	method_name_of_event(type, "Run", signature, &arena, &name);
	method_name_print(&name, &text);
	assert_string_equal(buffer_text(&text), expected);
}

static void event_text_becomes_csharp(void **state)
{
	(void)state;
	assert_event_name("dynamicClass", "void  ()", "dynamicClass.Run()");
	assert_event_name("N.Outer`1+In`2[System.Int32,System.__Canon,N.A]",
			  "instance !0  (!1&,!!0[])", "N.Outer<T0>.In<T1, T2>.Run(ref T1, M0[])");
	assert_event_name("System.Int32[,]", "void  (int,unsigned int,unsigned int8*,wchar,bool)",
			  "System.Int32[,].Run(nint, nuint, byte*, char, bool)");
	assert_event_name("A", "void  (class System.String,value class System.Span`1<class N.B>)",
			  "A.Run(string, Span<B>)");
	assert_event_name("A",
			  "void  (required_modifier N.In int32&,fnptr void(int64,float64),int16)",
			  "A.Run(ref int, delegate*<long, double, void>, short)");
	assert_event_name("<null>", "<null>", "<null>.Run(?)");
}

static void an_address_is_no_part_of_a_name(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct method_name first;
	struct method_name second;

	(void)state;
	method_name_of_event("A", "B", "pMT: 0x7f01  (pMT: 0x7fa7,pMT: 0x7fa8<wchar>)", &arena,
			     &first);
	method_name_of_event("A", "B", "pMT: 0x7e02  (pMT: 0x7eb1,pMT: 0x7eb2<wchar>)", &arena,
			     &second);
	assert_string_equal(first.signature, "(?, ?<char>)");
	assert_int_equal(first.signature_hash, second.signature_hash);
}

static void type_arguments_come_from_the_type(void **state)
{
	AUTO_ARENA struct arena arena = { 0 };

	(void)state;
	assert_string_equal(
		method_name_event_arguments(
			"N.Map`2+<Get>d__3[N.Pair`2[System.Int32[],N.A+B],System.__Canon]", &arena),
		"Pair<int[], A.B>, __Canon");
	assert_null(method_name_event_arguments("N.Plain", &arena));
	assert_null(method_name_event_arguments("System.Int32[,]", &arena));
}

static void projects_are_known_by_their_files(void **state)
{
	struct image file = image_of_bytes(BYTES(
		"\xef\xbb\xbf{\"targets\": {\"net\": {"
		" \"Shop/1.0\": {\"runtime\": {\"Shop.Web.dll\": {}}},"
		" \"Json/2.0\": {\"runtime\": {\"lib/net8.0/Json.dll\": {}}}, \"Odd/1\": 7}},\r\n"
		"\"libraries\": {\"Shop/1.0\": {\"type\": \"project\"},"
		" \"Json/2.0\": {\"type\": \"package\"}, \"Odd/1\": {\"type\": \"project\"}}}"));
	struct error error;
	struct text_list deps = { 0 };

	(void)state;
	assert_int_equal(deps_read(&file, &deps, &error), 0);
	assert_int_equal(deps.count, 1);
	assert_true(deps_is_project(&deps, "shop.web"));
	assert_false(deps_is_project(&deps, "Json"));
	text_list_free(&deps);

	file.size--;
	assert_int_equal(deps_read(&file, &deps, &error), -EBADMSG);
	assert_string_equal(error.text, "invalid JSON on line 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_integers_read_as_in_the_specification),
		cmocka_unit_test(a_body_cut_anywhere_asks_for_more),
		cmocka_unit_test(nothing_may_point_outside_the_code),
		cmocka_unit_test(a_signature_cut_anywhere_is_refused),
		cmocka_unit_test(a_signature_cannot_choose_our_depth_or_memory),
		cmocka_unit_test(event_text_becomes_csharp),
		cmocka_unit_test(an_address_is_no_part_of_a_name),
		cmocka_unit_test(type_arguments_come_from_the_type),
		cmocka_unit_test(projects_are_known_by_their_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
