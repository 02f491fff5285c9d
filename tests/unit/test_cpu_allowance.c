#include "common/io.h"
#include "common/system.h"
#include "process/cpu_allowance.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

/* It holds two root folders, "ours" and "its". */
static char *top;

static int make_top(void **state)
{
	(void)state;
	return io_make_temporary_folder(&top, NULL);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static int remove_top(void **state)
{
	AUTO_FREE char *path = TAKE(top);

	(void)state;
	return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Without a text it makes a FIFO. */
static void put(const char *root, const char *cgroup, const char *name, const char *text)
{
	AUTO_FREE char *folder = xasprintf("%s/%s/sys/fs/cgroup%s", top, root, cgroup);
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);

	assert_int_equal(make_folders(folder, NULL), 0);
	if (text)
		assert_int_equal(io_replace_file(path, span_of_text(text), 0600, NULL), 0);
	else
		assert_int_equal(mkfifo(path, 0600), 0);
}

static int open_root(const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", top, name);

	return open(path, O_PATH | O_CLOEXEC);
}

static double quota(const char *cgroups)
{
	AUTO_CLOSE int ours = open_root("ours");
	AUTO_CLOSE int its = open_root("its");

	return process_cpu_quota(cgroups, ours, its);
}

static void the_tightest_quota_above_it_counts(void **state)
{
	(void)state;
	put("ours", "/a", "cpu.max", "50000 100000\n");
	put("ours", "/a/b", "cpu.max", "200000 100000\n");
	put("ours", "/a/b/c:d", "cpu.max", "max 100000\n");
	put("ours", "/free", "cpu.max", "max 100000\n");
	assert_float_equal(quota("0::/a/b/c:d\n"), 0.5, 0);
	assert_true(isinf(quota("0::/free\n")));
}

static void version_1_has_its_own_hierarchy(void **state)
{
	(void)state;
	put("ours", "/cpu", "cpu.cfs_quota_us", "-1\n");
	put("ours", "/cpu", "cpu.cfs_period_us", "100000\n");
	put("ours", "/cpu/a", "cpu.cfs_quota_us", "150000\n");
	put("ours", "/cpu/a", "cpu.cfs_period_us", "100000\n");
	assert_float_equal(quota("3:memory:/b\n2:cpuacct,cpu:/a\n0::/\n"), 1.5, 0);
	assert_true(isinf(quota("3:cpuset:/a\n2:cpu:/\n")));
}

static void from_another_container_it_is_read_in_its_own_root(void **state)
{
	(void)state;
	put("ours", "", "cpu.max", "10000 100000\n");
	put("its", "", "cpu.max", "200000 100000\n");
	assert_float_equal(quota("0::/../../pod/shop\n"), 2, 0);
}

static void what_is_no_setting_is_passed_over(void **state)
{
	(void)state;
	put("its", "", "cpu.max", NULL);
	put("ours", "/a", "cpu.max", "5 0\n");
	assert_true(isinf(quota("0::/a\nnonsense\n:\n")));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_top, remove_top)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_tightest_quota_above_it_counts),
		TEST(version_1_has_its_own_hierarchy),
		TEST(from_another_container_it_is_read_in_its_own_root),
		TEST(what_is_no_setting_is_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
