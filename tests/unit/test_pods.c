#include "common/buffer.h"
#include "process/workload.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "0f3a77c1-5b2e-4d10-9a6c-e4b8d2f01a39"
#define SLICE_UID "0f3a77c1_5b2e_4d10_9a6c_e4b8d2f01a39"
#define OTHER_UID "11111111-2222-3333-4444-555555555555"
#define STATIC_UID "9b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e"

static void test_uid_in_cgroups(void **state)
{
	const char *const cases[][2] = {
		/* containerd and CRI-O, each under the drivers cgroupfs and systemd. */
		{ "0::/kubepods/burstable/pod" UID "/" ID "\n", UID },
		{ "0::/kubepods.slice/kubepods-pod" SLICE_UID ".slice/cri-containerd-" ID
		  ".scope\n",
		  UID },
		{ "0::/kubepods/besteffort/pod" UID "/crio-" ID "\n", UID },
		{ "0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" SLICE_UID
		  ".slice/crio-" ID ".scope/container\n",
		  UID },
		/* A kubelet with the one driver, and containerd with the other. */
		{ "0::/system.slice/containerd.service/kubepods-burstable-pod" SLICE_UID
		  ".slice:cri-containerd:" ID "\n",
		  UID },
		/* As another pod sees it, from its own cgroup namespace. */
		{ "0::/../../pod" UID "/" ID "\n", UID },
		{ "5:cpu:/\n4:memory:/kubepods/pod" STATIC_UID "/" ID "\n0::/\n", STATIC_UID },
		{ "0::/kubepods/pod" UID "/" ID "/pod" OTHER_UID "\n", UID },
		{ "0::/user.slice/user-1000.slice/user@1000.service/pod" UID "/" ID "\n", "" },
		{ "0::/machine.slice/libpod-" ID ".scope\n", "" },
		{ "0::/kubepods/pod" UID "0/" ID "\n", "" },
		{ "0::/system.slice/podman.service\n", "" },
		{ "", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char uid[POD_UID_SIZE] = "";

		assert_int_equal(pod_uid_in_cgroups(cases[i][0], uid), *cases[i][1] != '\0');
		assert_string_equal(uid, cases[i][1]);
	}
}

static void test_log_name(void **state)
{
	const char *const others[] = { UID,
				       "prod_shop-0_" OTHER_UID,
				       "_shop-0_" UID,
				       "prod__" UID,
				       "pr@d_shop-0_" UID,
				       "prod_a_b_" UID,
				       ID "_shop-0_" UID,
				       ".." };
	struct pod pod = { .node = "n1" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
		assert_false(pod_read_log_name(others[i], UID, &pod));
		assert_string_equal(pod.namespace, "");
	}
	assert_true(pod_read_log_name("kube-system_dns.v2-0_" UID, UID, &pod));
	assert_string_equal(pod.namespace, "kube-system");
	assert_string_equal(pod.name, "dns.v2-0");
	assert_string_equal(pod.node, "n1");
}

static void test_container_in_mounts(void **state)
{
	const char *const cases[][2] = {
		{ "1 0 0:50 / / rw - overlay overlay rw\n"
		  "7 1 8:1 /var/lib/kubelet/pods/" UID
		  "/etc-hosts /etc/hosts rw - ext4 /dev/sda1 rw\n"
		  "8 1 8:1 /var/lib/docker/containers/" ID
		  "/hostname /etc/hostname rw - ext4 a rw\n"
		  "9 1 8:1 /var/lib/kubelet/pods/" UID
		  "/containers/web-api/5f0c2a91 /dev/termination-log rw - ext4 a rw\n",
		  "web-api" },
		/* The kubelet's folder is a file system of its own. */
		{ "9 1 8:2 /" STATIC_UID "/containers/app/5f0c2a91 /dev/end rw - xfs b rw\n",
		  "app" },
		{ "9 1 8:1 / /pods/" UID "/containers/app/5f0c2a91 rw - ext4 a rw\n", "" },
		{ "9 1 8:1 /pods/" UID "/containers/", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char container[POD_LABEL_SIZE] = "";

		pod_container_in_mounts(cases[i][0], container);
		assert_string_equal(container, cases[i][1]);
	}
}

static void test_workload_of_each_controller(void **state)
{
	const char *const cases[][3] = {
		{ "coredns-5d78c9869d-vl9xk", NULL, "coredns" },
		{ "shop-api-v2-f9fd979d6-2xq7w", NULL, "shop-api-v2" },
		{ "kube-proxy-8zb4n", NULL, "kube-proxy" },
		{ "agent-2-8zb4n", NULL, "agent-2" },
		{ "render-2-8zb4n", "2", "render" },
		{ "report-29034720-h5t2m", NULL, "report" },
		{ "report-29034720-11-h5t2m", "11", "report" },
		{ "resize-h5t2m-8zb4n", NULL, "resize" },
		{ "resize-h5t2m-3-8zb4n", "3", "resize" },
		{ "api-https-5d78c9869d-vl9xk", NULL, "api-https" },
		{ "api-2024-5d78c9869d-vl9xk", NULL, "api-2024" },
		{ "api-20240101-5d78c9869d-vl9xk", NULL, "api-20240101" },
		/* A CronJob with the longest name allowed, of which five digits are left. */
		{ "nightly-report-of-the-orders-that-were-never-shipped-29034h5t2m", NULL,
		  "nightly-report-of-the-orders-that-were-never-shipped" },
		{ "db-0", NULL, "db" },
		{ "shard-3-12", NULL, "shard-3" },
		{ "shop-admin", NULL, "shop-admin" },
		{ "debug", NULL, "debug" },
		{ "-0", NULL, "-0" },
		{ "", NULL, "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		AUTO_FREE char *name = workload_name(cases[i][0], cases[i][1]);

		assert_string_equal(name, cases[i][2]);
	}
}

/* As the Deployment controller and the API server name a pod. */
static char *pod_of_deployment(const char *deployment, uint32_t hash, uint32_t chance)
{
	static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
	const size_t letter_count = strlen(letters);
	AUTO_FREE char *digits = xasprintf("%" PRIu32, hash);
	char random[6] = "";

	for (char *digit = digits; *digit; digit++)
		*digit = letters[(size_t)*digit % letter_count];
	for (size_t i = 0; i < sizeof(random) - 1; i++, chance /= letter_count)
		random[i] = letters[chance % letter_count];
	AUTO_FREE char *prefix = xasprintf("%s-%s-", deployment, digits);
	return xasprintf("%.58s%s", prefix, random);
}

static void test_a_deployment_of_any_length_keeps_its_name(void **state)
{
	static const char longest[] =
		"release-name-of-a-chart-with-a-long-name-and-a-component-in-it";
	uint32_t seed = 22;

	(void)state;
	for (size_t length = 1; length < sizeof(longest); length++) {
		AUTO_FREE char *deployment = xstrndup(longest, length);
		AUTO_FREE char *expected = xstrndup(longest, length < 58 ? length : 58);

		for (int round = 0; round < 200 && longest[length - 1] != '-'; round++) {
			seed = seed * 1664525 + 1013904223;
			AUTO_FREE char *pod =
				pod_of_deployment(deployment, (seed >> round % 12) | 1 << 17, seed);
			AUTO_FREE char *name = workload_name(pod, NULL);

			assert_string_equal(name, expected);
		}
	}
}

static void test_service(void **state)
{
	const struct {
		const char *pod;
		struct workload_hints hints;
		const char *service;
	} cases[] = {
		{ "shop-0", { .container = "shop", .program = "Shop.Api" }, "prod/shop/Shop.Api" },
		{ "shop-0",
		  { .container = "mail", .program = "Shop.Api" },
		  "prod/shop/mail/Shop.Api" },
		{ "shop-0", { .container = "shop", .program = "shop" }, "prod/shop" },
		{ "prod-0", { .container = "", .program = "Shop" }, "prod/prod/Shop" },
		{ "", { .container = "", .program = "Shop" }, "prod/Shop" },
		{ "shop-0",
		  { .container = "mail", .program = "Shop", .chosen_name = "till" },
		  "prod/till" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct pod pod = { .namespace = "prod" };

		snprintf(pod.name, sizeof(pod.name), "%s", cases[i].pod);
		AUTO_FREE char *service = workload_service(&pod, &cases[i].hints);
		assert_string_equal(service, cases[i].service);
	}
	assert_true(service_has_parts("prod/shop/Shop", "prod/shop"));
	assert_true(service_has_parts("prod/shop/Shop", "Shop"));
	assert_false(service_has_parts("prod/shop/Shop", "sho"));
	assert_false(service_has_parts("prod/shop/Shop", "prod/Shop"));
}

static void test_a_static_pod_is_one_service_on_all_nodes(void **state)
{
	const char *const cases[][4] = {
		{ "agent-node-1", STATIC_UID, "node-1", "prod/agent/App" },
		{ "agent-ip-10-0-1-23.ec2.internal", STATIC_UID, "ip-10-0-1-23.ec2.internal",
		  "prod/agent/App" },
		{ "agent-2-gke-pool-x2k9p", STATIC_UID, "gke-pool-x2k9p", "prod/agent-2/App" },
		{ "agent-node-1", STATIC_UID, "", "prod/agent-node-1/App" },
		/* A StatefulSet's pod, whose name happens to end in its node's. */
		{ "shop-worker-1", UID, "worker-1", "prod/shop-worker/App" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		AUTO_FREE char *entry = xasprintf("prod_%s_%s", cases[i][0], cases[i][1]);
		const struct workload_hints hints = { .program = "App" };
		struct pod pod = { 0 };

		snprintf(pod.node, sizeof(pod.node), "%s", cases[i][2]);
		assert_true(pod_read_log_name(entry, cases[i][1], &pod));
		AUTO_FREE char *service = workload_service(&pod, &hints);
		assert_string_equal(service, cases[i][3]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_uid_in_cgroups),
		cmocka_unit_test(test_log_name),
		cmocka_unit_test(test_container_in_mounts),
		cmocka_unit_test(test_workload_of_each_controller),
		cmocka_unit_test(test_a_deployment_of_any_length_keeps_its_name),
		cmocka_unit_test(test_service),
		cmocka_unit_test(test_a_static_pod_is_one_service_on_all_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
