#include "daemon/protocol.h"
#include "process/identify.h"

#include <setjmp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cmocka.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define ARGUMENTS(text) span_of(text, sizeof(text))
#define DYNAMIC_UID 62000

static const char *or_none(const char *text)
{
	return text ? text : "none";
}

static void test_assembly_argument(void **state)
{
	const struct {
		struct span arguments;
		const char *assembly;
	} cases[] = {
		{ ARGUMENTS("dotnet\0Shop.dll\0Plugin.dll"), "Shop.dll" },
		{ ARGUMENTS("dotnet\0/opt/My Shop/SHOP.DLL"), "/opt/My Shop/SHOP.DLL" },
		{ ARGUMENTS("dotnet\0exec\0--depsfile\0a.json\0--runtimeconfig\0b.dll\0Shop.exe"),
		  "Shop.exe" },
		{ ARGUMENTS("dotnet\0-d\0--roll-forward\0Major\0Shop.dll"), "Shop.dll" },
		{ ARGUMENTS("dotnet\0test\0Tests.dll"), "none" },
		{ ARGUMENTS("dotnet\0--depsfile"), "none" },
		{ ARGUMENTS("Shop.dll"), "none" },
		{ { 0 }, "none" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_string_equal(or_none(identify_assembly_argument(cases[i].arguments)),
				    cases[i].assembly);
}

static void test_cgroup(void **state)
{
	const struct {
		const char *cgroups;
		uid_t uid;
		const char *unit, *container, *owner;
	} cases[] = {
		{ "0::/system.slice/shop.service\n", 33, "shop.service", "none", "none" },
		{ "0::/system.slice/shop.service\n", DYNAMIC_UID, "shop.service", "none",
		  "shop.service" },
		{ "0::/system.slice/mine.service/yours.service\n", DYNAMIC_UID, "mine.service",
		  "none", "mine.service" },
		{ "0::/user.slice/user-62000.slice/user@62000.service/app.slice/shop.service\n",
		  DYNAMIC_UID, "shop.service", "none", "none" },
		{ "0::/system.slice/docker-" ID ".scope\n", 0, "docker-" ID ".scope", ID, "none" },
		{ "0::/kubepods/burstable/pod0f3a-77/" ID "\n", 0, "none", ID, "none" },
		{ "4:memory:/other\n1:name=systemd:/docker/" ID "\n0::/\n", 0, "none", ID, "none" },
		{ "1:name=systemd:/\n0::/system.slice/a.service\n", 0, "a.service", "none",
		  "none" },
		{ "1:name=systemd:/docker/" ID "\n0::/system.slice/containerd.service\n", 0, "none",
		  ID, "none" },
		{ "1:name=systemd:/system.slice/docker-" ID
		  ".scope\n0::/system.slice/containerd.service\n",
		  DYNAMIC_UID, "docker-" ID ".scope", ID, "none" },
		{ "4:memory:/docker/" ID "\n0::/\n", 0, "none", ID, "none" },
		{ "0::/" ID "0\n", 0, "none", "none", "none" },
		{ "", 0, "none", "none", "none" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		AUTO_PROCESS_FACTS struct process_facts facts = { 0 };

		identify_cgroup(cases[i].cgroups, cases[i].uid, &facts);
		assert_string_equal(or_none(facts.unit), cases[i].unit);
		assert_string_equal(or_none(facts.container), cases[i].container);
		assert_string_equal(or_none(facts.owner), cases[i].owner);
	}
}

static void test_process_that_has_gone(void **state)
{
	AUTO_PROCESS_VIEW struct process_view view;

	(void)state;
	assert_int_equal(process_view_find(&view, INT32_MAX), -ESRCH);
	assert_int_equal(process_view_find(&view, getpid()), 0);
	view.start++;
	assert_int_equal(process_view_open(&view), -ESRCH);
	view.pid = INT32_MAX;
	assert_int_equal(process_view_open(&view), -ESRCH);
	assert_false(procfs_is_dotnet(INT32_MAX));
}

static void test_name_that_imitates_other_fields(void **state)
{
	AUTO_PROCFS_STATUS struct procfs_status status = { 0 };
	uint64_t before, after;

	(void)state;
	assert_int_equal(procfs_read_start(getpid(), &before), 0);
	assert_int_equal(prctl(PR_SET_NAME, ") 1\nUid:\t7\t7"), 0);
	assert_int_equal(procfs_read_start(getpid(), &after), 0);
	assert_int_equal(procfs_read_status(getpid(), &status), 0);
	assert_int_equal(after, before);
	assert_int_equal(status.parent, getppid());
	assert_int_equal(status.credentials.uid, geteuid());
}

static void test_an_errand_has_no_say_in_the_owner(void **state)
{
	AUTO_PROCESS_FACTS struct process_facts known = { .identity = xstrdup("boot:7:9"),
							  .pid = 7,
							  .owner = xstrdup("1000") };
	const struct process_facts told = {
		.identity = "boot:7:9", .pid = 7, .service = "shop", .owner = "0"
	};
	AUTO_BUFFER struct buffer payload = { 0 };

	(void)state;
	process_facts_encode(&told, &payload);
	process_facts_amend(buffer_span(&payload), &known);
	assert_string_equal(known.service, "shop");
	assert_string_equal(known.owner, "1000");
}

static void test_an_errand_has_no_say_in_the_namespace(void **state)
{
	AUTO_PROCESS_FACTS struct process_facts known = { .identity = xstrdup("boot:7:9"),
							  .namespace = xstrdup("dev") };
	struct process_facts told = { .identity = "boot:7:9",
				      .namespace = "prod",
				      .pod = "shop-0" };
	const char *const services[][2] = { { "prod/shop", "none" },
					    { "develop/shop", "none" },
					    { "dev/shop", "dev/shop" } };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(services); i++) {
		AUTO_BUFFER struct buffer payload = { 0 };

		told.service = services[i][0];
		process_facts_encode(&told, &payload);
		process_facts_amend(buffer_span(&payload), &known);
		assert_string_equal(or_none(known.service), services[i][1]);
		assert_string_equal(known.namespace, "dev");
		assert_null(known.pod);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_assembly_argument),
		cmocka_unit_test(test_cgroup),
		cmocka_unit_test(test_process_that_has_gone),
		cmocka_unit_test(test_name_that_imitates_other_fields),
		cmocka_unit_test(test_an_errand_has_no_say_in_the_owner),
		cmocka_unit_test(test_an_errand_has_no_say_in_the_namespace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
