#include "common/clock.h"
#include "common/memory.h"
#include "dotnet/jit/rundown_pause.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MIB ((uint64_t)1 << 20)

static void the_bound_covers_what_was_measured(void **state)
{
	static const struct {
		const char *runtime;
		uint64_t mib;
		int64_t ms;
	} measured[] = {
		{ "8.0.22", 4, 46 },   { "8.0.22", 10, 270 },  { "8.0.22", 19, 906 },
		{ "9.0.18", 16, 137 }, { "10.0.12", 16, 116 }, { "11.0.0", 16, 16 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(measured); i++)
		assert_true(rundown_pause_bound(measured[i].runtime, measured[i].mib * MIB) >=
			    2 * measured[i].ms * MILLISECOND);
}

static void only_a_runtime_without_the_lock_is_quick_when_large(void **state)
{
	static const char *const locked[] = { "9.0.18", "10.0.2", "10.0.12", "11.0.0-preview.17" };
	static const char *const unlocked[] = { "10.0.13", "10.0.100", "11.0.0" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(locked); i++)
		assert_true(rundown_pause_bound(locked[i], 16 * MIB) > 100 * MILLISECOND);
	for (size_t i = 0; i < ARRAY_LENGTH(unlocked); i++)
		assert_in_range(rundown_pause_bound(unlocked[i], 16 * MIB), 0, 100 * MILLISECOND);
}

static void what_is_not_known_has_no_bound(void **state)
{
	(void)state;
	assert_true(rundown_pause_bound("6.0.36", MIB) < 0);
	assert_true(rundown_pause_bound("7.0.20", MIB) < 0);
	assert_true(rundown_pause_bound("", MIB) < 0);
	assert_true(rundown_pause_bound("11.0.0", 0) < 0);
	assert_true(rundown_pause_bound("8.0.22", UINT64_MAX) > SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_bound_covers_what_was_measured),
		cmocka_unit_test(only_a_runtime_without_the_lock_is_quick_when_large),
		cmocka_unit_test(what_is_not_known_has_no_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
