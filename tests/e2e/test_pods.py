"""Real .NET processes in the surroundings that a kubelet gives them."""
import json

import pytest

from harness.churn import select
from harness.daemon import inlinewatch
from harness.kubelet import NEW, OLD, UNNAMED, Node, needs_cgroups
from harness.waiting import wait_for
from harness.watching import NOBODY, assert_records, start_watched, watched


def feature(daemon, name):
    def look():
        return next((row for row in daemon.get("/v1/status")["features"] if row["name"] == name),
                    None)
    return wait_for(look, f"the feature {name}")


def start_pod(node, namespace, pod, container="shop", env=None, wrapper=()):
    command = node.container(namespace, pod, container, [*wrapper, *watched().command()])
    child = start_watched(node.lab, command, env={**UNNAMED, **(env or {})})
    return assert_records(node.daemon, child)


@pytest.fixture(scope="module")
def node(module_lab):
    with Node(module_lab, "node-1") as made:
        yield made


@pytest.fixture(scope="module")
def prod(module_lab):
    return f"{module_lab.service}-prod"


@pytest.fixture(scope="module")
def dev(module_lab):
    return f"{module_lab.service}-dev"


@pytest.fixture(scope="module")
def pods(node, prod, dev):
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    claims = {"INLINEWATCH_SERVICE": f"{prod}/shop/watched", "INLINEWATCH_NAMESPACE": prod,
              "INLINEWATCH_POD": "shop-0", "HOSTNAME": "shop-0"}
    return {
        "first": start_pod(node, prod, f"{OLD}-x2k9p"),
        "replica": start_pod(node, prod, f"{NEW}-qq7zt", wrapper=as_nobody),
        "neighbour": start_pod(node, prod, f"{OLD}-x2k9p", "mailer"),
        "namesake": start_pod(node, dev, f"{OLD}-x2k9p"),
        "claimant": start_pod(node, dev, "other", env=claims),
    }


@needs_cgroups
def test_a_workload_is_one_service_in_its_own_namespace(node, pods, prod, dev):
    assert {role: (row["service"], row["namespace"], row["pod"]) for role, row in pods.items()} == {
        "first": (f"{prod}/shop/watched", prod, f"{OLD}-x2k9p"),
        "replica": (f"{prod}/shop/watched", prod, f"{NEW}-qq7zt"),
        "neighbour": (f"{prod}/shop/mailer/watched", prod, f"{OLD}-x2k9p"),
        "namesake": (f"{dev}/shop/watched", dev, f"{OLD}-x2k9p"),
        "claimant": (f"{dev}/{prod}/shop/watched", dev, "other"),
    }
    assert {row["node"] for row in pods.values()} == {"node-1"}
    assert (pods["first"]["uid"], pods["replica"]["uid"]) == (0, NOBODY)
    assert pods["first"]["build"] == pods["replica"]["build"] != pods["namesake"]["build"]
    assert len(node.daemon.items("/v1/services")) == 4
    assert feature(node.daemon, "pod_names")["enabled"]


@needs_cgroups
@pytest.mark.parametrize("route", ["processes", "decisions", "compilations"])
def test_filters(node, pods, prod, dev, route):
    def roles(**filters):
        pids = {row["pid"] for row in node.daemon.items(f"/v1/{route}", **filters)}
        return {role for role, row in pods.items() if row["pid"] in pids}
    assert roles(namespace=dev) == {"namesake", "claimant"}
    assert roles(pod=f"{OLD}-x2k9p") == {"first", "neighbour", "namesake"}
    assert roles(namespace=prod, pod=f"{OLD}-x2k9p") == {"first", "neighbour"}
    assert roles(node="node-1") == set(pods)
    assert roles(node="node-2") == roles(namespace=dev, pid=pods["first"]["pid"]) == set()
    assert roles(service="mailer") == {"neighbour"}


@needs_cgroups
def test_filters_on_summaries(node, pods, prod, dev):
    daemon = node.daemon
    assert [row["name"] for row in daemon.items("/v1/services", pod="other")] == [
        pods["claimant"]["service"]]
    assert {row["id"] for row in daemon.items("/v1/builds", namespace=prod)} == {
        pods["first"]["build"], pods["neighbour"]["build"]}
    for route in ("callsites", "methods"):
        assert daemon.items(f"/v1/{route}", namespace=dev)
        assert not daemon.items(f"/v1/{route}", namespace="absent")

    def refusals(**filters):
        return sum(row["count"] for row in daemon.items("/v1/reasons", **filters))
    assert refusals(namespace=dev) > refusals(namespace="absent") == 0


@needs_cgroups
def test_short_names_ps_and_sql(node, pods, prod, dev):
    daemon = node.daemon
    [service] = daemon.items("/v1/services", service=f"{prod}/shop/watched")
    assert service["owner"] == f"namespace:{prod}"
    refusal = daemon.request("/v1/services", service="shop")
    assert refusal.status == 400 and f"{dev}/shop/watched" in refusal.text
    assert "inlined" in daemon.cli("why", "Watched.Twice", "--service", f"{dev}/shop").stdout

    heading, row = daemon.cli("ps", "--pod", "other").stdout.splitlines()[:2]
    assert heading.split()[:3] == ["PID", "SERVICE", "POD"] and row.split()[2] == "other"
    local = inlinewatch("ps", "--local", "--format", "json", "--pid", pods["neighbour"]["pid"],
                        "--namespace", prod, "--service", "mailer",
                        env={"INLINEWATCH_POD_LOGS": node.logs})
    assert [row["pod"] for row in json.loads(local.stdout)["items"]] == [f"{OLD}-x2k9p"]
    assert select(daemon.db, "SELECT DISTINCT namespace, node FROM decisions WHERE pod = 'other'"
                  ) == [(dev, "node-1")]


@needs_cgroups
def test_a_pod_that_the_kubelet_does_not_name_is_unknown(lab):
    with Node(lab, "node-1") as node:
        child = start_watched(lab, node.container("prod", "shop-0", "shop", watched().command()))
        daemon = lab.daemon(env={"INLINEWATCH_POD_LOGS": lab.folder / "absent",
                                 "INLINEWATCH_NAMESPACE": "monitoring"})
        row = daemon.wait_for_process(child.pid)
        assert (row["service"], row["namespace"], row["pod"]) == (lab.service, None, None)
        assert "mount the node's /var/log/pods" in feature(daemon, "pod_names")["detail"]
        assert "pods are not named: cannot list" in daemon.output


def test_a_sidecar_is_told_its_pod(lab):
    place = {"INLINEWATCH_NAMESPACE": "prod", "INLINEWATCH_POD": "db-12", "INLINEWATCH_NODE": "n1"}
    daemon = lab.daemon(env=place)
    child = start_watched(lab, env={**UNNAMED, "OTEL_SERVICE_NAME": lab.service})
    row = assert_records(daemon, child)
    assert (row["service"], row["namespace"], row["pod"], row["node"]) == (
        f"prod/db/{lab.service}", "prod", "db-12", "n1")


@pytest.mark.parametrize("value", ["$(POD_NAMESPACE)", "prod/shop", "prod\n", "p" * 64])
def test_a_setting_that_is_no_name_is_refused(lab, value):
    daemon = lab.daemon(env={"INLINEWATCH_NAMESPACE": value, "INLINEWATCH_POD": "db-0"})
    assert feature(daemon, "pod_names")["detail"].startswith("INLINEWATCH_NAMESPACE is")
    assert "pods are not named" in daemon.output
