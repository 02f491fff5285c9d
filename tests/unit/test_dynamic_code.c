#include "collector/recorder/dynamic_code.h"
#include "common/buffer.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define AUTO_CODE CLEANUP(dynamic_code_free)

static void load(struct dynamic_code *code, uint64_t id, const char *path)
{
	AUTO_BUFFER struct buffer utf16 = { 0 };

	for (const char *at = path; *at; at++)
		buffer_add(&utf16, (const char[]){ *at, 0 }, 2);
	dynamic_code_see_load(
		code, &(struct module_event){ .module_id = id, .path = buffer_span(&utf16) });
}

static bool is_dynamic(struct dynamic_code *code, uint64_t module, struct code_method root)
{
	return dynamic_code_includes(
		code, &(struct placed_compilation){ .root = &root, .module_id = module });
}

static void a_file_that_cannot_be_read_is_no_dynamic_code(void **state)
{
	const struct code_method unread = { METHOD_REPORTED, .type_text = "Cart",
					    .name_text = "Total" };
	const struct code_method made = { METHOD_REPORTED, .type_text = DYNAMIC_TYPE,
					  .name_text = "f" };
	AUTO_CODE struct dynamic_code code = { 0 };

	(void)state;
	load(&code, 1, "/app/Shop.dll");
	load(&code, 2, "FromBytes");
	assert_false(is_dynamic(&code, 1, unread));
	assert_true(is_dynamic(&code, 1, made));
	assert_true(is_dynamic(&code, 2, unread));
	/* The runtime uses an id again. */
	load(&code, 1, "FromBytes");
	assert_true(is_dynamic(&code, 1, unread));
}

static void files_without_end_are_dynamic_code_but_the_framework_is_not(void **state)
{
	struct code_module module = { .path = "/tmp/script.dll" };
	const struct code_method root = { METHOD_DEFINED, 0x06000001, .module = &module };
	AUTO_CODE struct dynamic_code code = { 0 };

	(void)state;
	for (unsigned id = 1; id <= 20000; id++) {
		AUTO_FREE char *path = xasprintf("/tmp/script%u.dll", id);

		load(&code, id, path);
		assert_int_equal(is_dynamic(&code, id, root), id > 2048);
	}
	load(&code, 30000, "/usr/lib/dotnet/shared/Microsoft.NETCore.App/9.0.0/System.Linq.dll");
	assert_false(is_dynamic(&code, 30000, root));
}

static void each_tier_of_a_generic_method_has_its_own_instantiations(void **state)
{
	struct code_module module = { .path = "/app/Shop.dll" };
	struct code_method root = { METHOD_DEFINED, 0x06000001, .module = &module };
	struct placed_compilation compilation = { &root, "int", .tier = JIT_TIER_0 };
	AUTO_CODE struct dynamic_code code = { 0 };

	(void)state;
	for (int count = 1; count <= 1100; count++)
		assert_int_equal(dynamic_code_includes(&code, &compilation), count > 1024);
	compilation.tier = JIT_TIER_1;
	assert_false(dynamic_code_includes(&code, &compilation));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_cannot_be_read_is_no_dynamic_code),
		cmocka_unit_test(files_without_end_are_dynamic_code_but_the_framework_is_not),
		cmocka_unit_test(each_tier_of_a_generic_method_has_its_own_instantiations),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
