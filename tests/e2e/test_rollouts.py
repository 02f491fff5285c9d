"""A rolling update across nodes, as each node and the fleet see it."""
import json

import pytest

from harness import clickhouse, deploys, dotnet
from harness.daemon import inlinewatch
from harness.kubelet import NEW, OLD, UNNAMED, Node, needs_cgroups


@pytest.fixture(scope="module")
def prod(module_lab):
    return f"{module_lab.service}-prod"


@pytest.fixture(scope="module")
def dev(module_lab):
    return f"{module_lab.service}-dev"


def start_version(node, namespace, pod, version):
    command = node.container(namespace, pod, "shop", deploys.build(version).command())
    child = deploys.start_attached(node.lab, node.daemon, command, {
        **UNNAMED, **dotnet.UNTIERED, "INLINEWATCH_BUILD": f"v{version}"})
    child.send("all")
    return node, child


def stop_pod(started):
    node, child = started
    assert child.finish() == 0, child.output
    node.daemon.wait_for_process(child.pid, "exited")


@pytest.fixture(scope="module")
def rollout(module_lab, prod, dev):
    """Three replicas are replaced one by one, and one old pod restarts meanwhile."""
    with Node(module_lab, "node-a") as a, Node(module_lab, "node-b") as b:
        stop_pod(start_version(b, dev, f"{NEW}-ddddd", 2))
        old = [start_version(node, prod, f"{OLD}-{suffix}", 1)
               for node, suffix in ((a, "bbbbb"), (a, "ccccc"), (b, "ddddd"))]
        new = [start_version(a, prod, f"{NEW}-fffff", 2)]
        stop_pod(old[0])
        stop_pod(old[1])
        restarted = start_version(a, prod, f"{OLD}-ccccc", 1)
        new.append(start_version(b, prod, f"{NEW}-ggggg", 2))
        stop_pod(restarted)
        new.append(start_version(b, prod, f"{NEW}-hhhhh", 2))
        stop_pod(old[2])
        for started in new:
            stop_pod(started)
        yield a, b


@pytest.mark.slow
@needs_cgroups
def test_a_rolling_update_is_one_deploy_on_each_node(rollout, prod):
    for node in rollout:
        timeline = node.daemon.items("/v1/deploys", service=f"{prod}/shop")
        assert [(row["label"], row["rollback"]) for row in timeline] == [
            ("v1", False), ("v2", False)]


@pytest.fixture(params=["debian", "current"])
def server(request, lab):
    if not clickhouse.SERVER:
        pytest.skip("needs clickhouse-server")
    if request.param == "debian":
        return clickhouse.start_cluster(lab, shards=1)[0]
    return clickhouse.start_current_engine(lab)


def ask(server, *arguments, status=0):
    return inlinewatch(*arguments, "--clickhouse", server.url, env={"no_proxy": "*"}, status=status)


def ship(lab, server, nodes, state):
    for node in nodes:
        ask(server, "ship", "--once", "--url", node.daemon.url, "--host", f"host-of-{node.name}",
            "--state", lab.folder / f"{node.name}.{state}")


def fleet(server, *arguments):
    return json.loads(ask(server, "fleet", *arguments, "--format", "json").stdout)


def nodes_by_edit(reply):
    return [(row["kind"], row["callee"], row["nodes"])
            for row in sorted(reply["items"], key=lambda row: (row["kind"], row["callee"]))
            if row["kind"] != "drift"]


def each_edit_on(*nodes):
    return [(kind, callee, list(nodes)) for kind, callee, _ in sorted(deploys.EDITS)]


@pytest.mark.slow
@needs_cgroups
def test_the_fleet_names_a_regression_once_with_its_nodes(lab, rollout, server, prod, dev):
    ship(lab, server, rollout, "state")
    reply = fleet(server, "changes", "--namespace", prod)
    assert (reply["service"], reply["from_label"], reply["to_label"]) == (
        f"{prod}/shop/deploy", "v1", "v2")
    assert nodes_by_edit(reply) == each_edit_on("node-a", "node-b")
    assert nodes_by_edit(fleet(server, "changes", "--service", f"{prod}/shop", "--node", "node-b")
                         ) == each_edit_on("node-b")
    assert "on nodes node-a, node-b\n" in ask(server, "fleet", "changes", "--service", prod).stdout
    assert f"{dev}/shop/deploy" in ask(server, "fleet", "changes", "--service", "shop",
                                       status=2).stderr
    assert "no previous build" in ask(server, "fleet", "changes", "--namespace", dev,
                                      status=3).stderr

    assert server.rows("SELECT DISTINCT pod, node FROM inlinewatch.verdicts "
                       f"WHERE namespace = '{dev}'") == [[f"{NEW}-ddddd", "node-b"]]
    of_pod = fleet(server, "reasons", "--pod", f"{NEW}-ddddd")["items"]
    assert of_pod and of_pod == fleet(server, "reasons", "--namespace", dev)["items"]


@pytest.fixture(scope="module")
def newcomer(module_lab, rollout, prod):
    """A node that gets its first pod after the rollout."""
    with Node(module_lab, "node-c") as made:
        stop_pod(start_version(made, prod, f"{NEW}-jjjjj", 2))
        yield made


@pytest.mark.slow
@needs_cgroups
def test_a_node_that_lacks_a_build_gives_no_answer(lab, rollout, newcomer, server, prod):
    """Pods move between nodes in a rollout. With no old verdicts, every refusal would be new."""
    ship(lab, server, [*rollout, newcomer], "state")
    assert nodes_by_edit(fleet(server, "changes", "--namespace", prod)) == each_edit_on(
        "node-a", "node-b", "node-c")
    assert fleet(server, "reasons", "--node", "node-c")["items"]
    for query, option, name in [("changes", "--node", "node-c"), ("changes", "--node", "typo"),
                                ("unstable", "--pod", "typo"), ("reasons", "--node", "typo")]:
        refusal = ask(server, "fleet", query, "--namespace", prod, option, name, status=3)
        assert f'{option}: "{name}" has shipped no such verdicts' in refusal.stderr


@pytest.mark.slow
@needs_cgroups
def test_a_server_without_the_columns_serves_and_is_upgraded(lab, rollout, server, prod):
    server.execute("ALTER TABLE inlinewatch.verdicts "
                   "DROP COLUMN namespace, DROP COLUMN pod, DROP COLUMN node")
    ship(lab, server, rollout, "before")
    assert nodes_by_edit(fleet(server, "changes", "--namespace", prod)) == each_edit_on(
        "host-of-node-a", "host-of-node-b")
    assert fleet(server, "unstable", "--namespace", prod)["items"] == []
    assert "no columns for pods" in ask(server, "fleet", "reasons", "--pod", "p", status=3).stderr

    server.execute("ALTER TABLE inlinewatch.verdicts ADD COLUMN namespace String, "
                   "ADD COLUMN pod String, ADD COLUMN node String")
    ship(lab, server, rollout, "after")
    assert nodes_by_edit(fleet(server, "changes", "--namespace", prod)) == each_edit_on(
        "node-a", "node-b")
