"""The image, the chart and the sidecar of docs/kubernetes.md, on a real API server and podman."""
import contextlib
import copy
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
import yaml

from harness import clickhouse, manual, shop
from harness.child import run
from harness.kubernetes import NODE, Cluster, Pod, needs_kubernetes
from harness.paths import INLINEWATCH, INLINEWATCHD, ROOT
from harness.podman import ADDRESS, APP_USER, BASE, Machine, needs_podman
from harness.real_node import needs_kubelet, start_node
from harness.waiting import wait_for
from harness.watching import children_of, status_of

CHART = ROOT / "deploy" / "helm" / "inlinewatch"
SIDECAR = ROOT / "deploy" / "sidecar.yaml"
VERSION = re.search(r"AC_INIT\(\[inlinewatch\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]
REGISTRY = "localhost"
IMAGE = f"{REGISTRY}/inlinewatch:{VERSION}"
NAME = "inlinewatch"  # of the release, its namespace and the daemon's container
REFUSAL = r"refused +Shop\.Tax\.On\(Money, int\).*has exception handling"


def on_a_cluster(test):
    return pytest.mark.slow(needs_podman(needs_kubernetes(test)))


def example(part):
    text, = (each.text for each in manual.examples()
             if each.page == "kubernetes.md" and part in each.text)
    return text


def test_the_chart_fits_the_product():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == VERSION
    assert f"image: inlinewatch:{VERSION}\n" in SIDECAR.read_text()
    assert f"inlinewatch:{VERSION}" in example("podman build")
    unit = (ROOT / "systemd" / "inlinewatch.service.in").read_text()
    needed = re.findall(r"CAP_(\w+)", re.search("^CapabilityBoundingSet=.*", unit, re.M)[0])
    template = (CHART / "templates" / "daemonset.yaml").read_text()
    assert re.findall(r"^ +- ([A-Z_]+)$", template, re.M) == [*needed, "PERFMON"]


@pytest.fixture(scope="module")
def cluster(module_lab):
    """With the chart installed as the manual says."""
    with Machine(module_lab) as machine:
        cluster = Cluster(machine)
        machine.add_product(IMAGE)
        machine.add_shop(shop.NEW)
        cluster.add_namespace("prod", "restricted")
        machine.run("bash", "-ec", example("helm install"), env={"REGISTRY": REGISTRY})
        yield cluster


def upgrade(cluster, values, **options):
    """The values replace those of any earlier test."""
    values = {"image": {"repository": f"{REGISTRY}/inlinewatch"}, **values}
    return cluster.machine.run("helm", "upgrade", NAME, CHART, "-n", NAME, "-f", "-",
                               input=yaml.safe_dump(values), **options)


def daemon_template(cluster):
    return cluster.get(NAME, "daemonset", NAME)["spec"]["template"]


@pytest.fixture(scope="module")
def default_template(cluster):
    upgrade(cluster, {})
    return daemon_template(cluster)


@pytest.fixture
def template(default_template):
    return copy.deepcopy(default_template)


@contextlib.contextmanager
def daemon_pod(cluster, template, keeps_history=False):
    if not keeps_history:
        shutil.rmtree(cluster.machine.folder / "lib" / "inlinewatch-helm", ignore_errors=True)
    with Pod(cluster, cluster.schedule(NAME, template, "inlinewatch-")) as pod:
        wait_for(lambda: pod.probe("readinessProbe"), "the daemon to be ready")
        yield pod


def shop_pod(cluster, version=shop.NEW):
    """The example's pod without the sidecar."""
    template = yaml.safe_load(SIDECAR.read_text())["spec"]["template"]
    del template["spec"]["shareProcessNamespace"], template["spec"]["containers"][0]
    template["spec"]["containers"][0]["image"] = f"shop:{version}"
    return Pod(cluster, cluster.schedule("prod", template, "shop-7d4b9c8f6d-"))


@pytest.fixture(scope="class")
def running_shop(cluster):
    with shop_pod(cluster) as pod:
        wait_for(lambda: "pricing carts" in pod.log("shop"), "the shop's start")
        yield pod


def ask(pod, *arguments):
    reply = pod.exec(NAME, "inlinewatch", *arguments, "--format=json", status=None)
    return json.loads(reply.stdout) if reply.returncode == 0 else {}


def processes(pod):
    return ask(pod, "ps")["items"]


def wait_for_refusal(pod, *options):
    def look():
        text = pod.exec(NAME, "inlinewatch", "why", "Cart.Total", *options, status=None).stdout
        return re.search(REFUSAL, text) and text
    return wait_for(look, "the answer to why")


def broker_of(cluster):
    """Its pid outside the machine."""
    def descendants(pid):
        with contextlib.suppress(OSError):
            for child in children_of(pid):
                yield child
                yield from descendants(child)
    return next(pid for pid in descendants(cluster.machine.init)
                if status_of(pid)["Name"] == "inlinewatchd")


@on_a_cluster
def test_the_daemonset_answers_why_and_keeps_its_history(cluster, template):
    with daemon_pod(cluster, template) as daemon, shop_pod(cluster) as app:
        assert daemon.probe("livenessProbe")
        assert "Cart.cs:" in wait_for_refusal(daemon)
        process, = processes(daemon)
        assert (process["state"], process["uid"]) == ("attached", APP_USER)
        assert [process[key] for key in ("service", "namespace", "pod", "node")] == [
            "prod/shop/Shop", "prod", app.name, NODE]

        status = ["curl", "-qsf", "--noproxy", "*", f"{ADDRESS}:8185/v1/status"]
        assert cluster.machine.run(*status, status=None).returncode == 22
        cluster.machine.run(*status, "--oauth2-bearer", cluster.secret(NAME, NAME)["token"])
    with daemon_pod(cluster, template, keeps_history=True) as successor:
        wait_for_refusal(successor)


@on_a_cluster
def test_pod_security_admits_the_daemon_only_where_it_is_privileged(cluster, template):
    cluster.add_namespace("baseline", "baseline")
    with pytest.raises(AssertionError, match="violates PodSecurity.*hostPID"):
        cluster.schedule("baseline", template, "inlinewatch-")


def without_capability(template, name):
    template["spec"]["containers"][0]["securityContext"]["capabilities"]["add"].remove(name)
    return template


@on_a_cluster
@pytest.mark.usefixtures("running_shop")
class TestEachRightIsNeeded:
    def test_with_all_of_them(self, cluster, template):
        with daemon_pod(cluster, template) as daemon:
            process, = wait_for(lambda: processes(daemon), "the process")
            assert (process["state"], process["namespace"]) == ("attached", "prod")

    def test_host_pid(self, cluster, template):
        del template["spec"]["hostPID"]
        with daemon_pod(cluster, template) as daemon:
            assert len(status_of(broker_of(cluster))["NSpid"].split()) == 3
            assert processes(daemon) == []

    @pytest.mark.parametrize("name", ["SETUID", "SETGID", "SYS_PTRACE", "DAC_READ_SEARCH"])
    def test_capability(self, cluster, template, name):
        with daemon_pod(cluster, without_capability(template, name)) as daemon:
            process, = wait_for(lambda: processes(daemon), "the process")
            assert process["state"] == "unreachable"
            assert process["missing_capabilities"] == [f"CAP_{name}"]

    @pytest.mark.parametrize("may_kill", [True, False])
    def test_kill(self, cluster, template, running_shop, may_kill):
        """A stopped program keeps an errand waiting, long enough to stop that too."""
        def errands():
            with contextlib.suppress(OSError):
                return [pid for pid in children_of(broker)
                        if status_of(pid)["Uid"].split()[0] == str(APP_USER)]

        if not may_kill:
            without_capability(template, "KILL")
        cluster.machine.podman("kill", "--signal=STOP", running_shop.container("shop"))
        try:
            with daemon_pod(cluster, template):
                broker = broker_of(cluster)
                stopped, *_ = wait_for(errands, "an errand")
                os.kill(stopped, signal.SIGSTOP)
                wait_for(lambda: set(errands() or ()) - {stopped}, "the next attempt")
                assert Path(f"/proc/{stopped}").exists() != may_kill
        finally:
            cluster.machine.podman("kill", "--signal=CONT", running_shop.container("shop"))

    def test_pod_logs(self, cluster):
        upgrade(cluster, {"podLogsDir": "", "database": {"volume": "emptyDir"}})
        template = daemon_template(cluster)
        assert "hostPath" not in json.dumps(template)
        with daemon_pod(cluster, template) as daemon:
            process, = wait_for(lambda: processes(daemon), "the process")
            assert (process["state"], process["namespace"]) == ("attached", None)


@on_a_cluster
def test_values_become_settings_and_an_upgrade_keeps_the_token(cluster):
    token = cluster.secret(NAME, NAME)["token"]
    upgrade(cluster, {
        "listenHost": "[::]", "acceptedRules": "refused Cart.Total -> Tax.On\n",
        "settings": {"include": ["prod/*", "a: b"], "max_size": 5000000000, "keep_source": False}})
    assert cluster.secret(NAME, NAME)["token"] == token and len(token) == 40
    template = daemon_template(cluster)
    with daemon_pod(cluster, template) as daemon:
        arguments = template["spec"]["containers"][0]["args"]
        settings = daemon.exec(NAME, INLINEWATCHD.name, *arguments, "--check-config").stdout
    assert {'include = prod/*, "a: b"', "max_size = 5000000000", "keep_source = no",
            "listen = [::]:8185", "accept_file = /etc/inlinewatch/accepted/rules",
            } <= set(settings.splitlines())


@pytest.mark.slow
@needs_kubernetes
@pytest.mark.parametrize("value", [
    "shiping.scope=own", "shipping.clickhouse=clickhouse:8123", "database.volume=nfs",
    "shipping.clickhouse=http://user:secret@clickhouse", "settings.db=/x", "podLogsDir=logs",
    r"settings.include=a\,b", "settings.max_age={1d,2d}"])
def test_the_schema_refuses_a_mistake(value):
    assert "schema" in run(["helm", "template", CHART, "--set", value], status=1).stderr


@pytest.mark.slow
@needs_kubernetes
def test_a_value_stays_text_in_the_arguments():
    """To a kubelet, $(NAME) in an argument is a variable, and $$ is one dollar sign."""
    text, escaped = '$(INLINEWATCH_TOKEN) $$ "a": b', '$$(INLINEWATCH_TOKEN) $$$$ "a": b'
    values = {"settings": {"include": [text], "own": text}, "token": {"existingSecret": "own"},
              "shipping": {"clickhouse": f"http://a/{text}", "database": text}}
    rendered = run(["helm", "template", CHART, "-f", "-"], input=yaml.safe_dump(values)).stdout
    daemon, shipper = yaml.safe_load(rendered)["spec"]["template"]["spec"]["containers"]
    assert {f"--include={escaped}", f"--own={escaped}"} <= set(daemon["args"])
    assert {f"--clickhouse=http://a/{escaped}", f"--database={escaped}"} <= set(shipper["args"])


@pytest.mark.slow
@needs_kubernetes
def test_the_monitor_finds_the_pods_and_the_token_of_ones_own():
    values = ["--set=podMonitor.enabled=true,podMonitor.labels.release=a,token.existingSecret=own"]
    run(["helm", "lint", "--strict", CHART, *values])
    daemons, monitor = yaml.safe_load_all(run(["helm", "template", CHART, *values]).stdout)
    pod = daemons["spec"]["template"]
    endpoint, = monitor["spec"]["podMetricsEndpoints"]
    assert monitor["metadata"]["labels"]["release"] == "a"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert pod["metadata"]["labels"][monitor["spec"]["jobLabel"]] == "inlinewatch"
    assert endpoint["port"] == pod["spec"]["containers"][0]["ports"][0]["name"]
    assert endpoint["authorization"]["credentials"] == {"name": "own", "key": "token"}
    assert pod["spec"]["volumes"][1]["secret"]["secretName"] == "own"


@on_a_cluster
def test_prometheus_discovers_the_pod(lab, cluster, template):
    prometheus = Path(shutil.which("kube-apiserver")).with_name("prometheus")
    if not prometheus.exists():
        pytest.skip("needs conda-forge's Prometheus, as Debian's has no discovery of pods")
    machine = cluster.machine
    (lab.folder / "inlinewatch.token").write_text(cluster.secret(NAME, NAME)["token"])
    config = yaml.safe_load(example("scrape_configs").replace("/etc/prometheus", str(lab.folder)))
    config["global"] = {"scrape_interval": "1s"}
    config["scrape_configs"][0]["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(cluster.config)
    (lab.folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def series():
        reply = machine.run("curl", "-qs", "--noproxy", "*",
                            "127.0.0.1:9090/api/v1/query?query=inlinewatch_recording",
                            status=None).stdout
        return reply.startswith("{") and json.loads(reply)["data"]["result"]

    with daemon_pod(cluster, template) as daemon:
        cluster.kubectl("patch", "-n", NAME, "pod", daemon.name, "--subresource=status", "-p",
                        json.dumps({"status": {"podIP": ADDRESS, "podIPs": [{"ip": ADDRESS}]}}))
        server = machine.start(prometheus, f"--config.file={lab.folder}/prometheus.yml",
                               f"--storage.tsdb.path={lab.folder}/data",
                               "--web.listen-address=127.0.0.1:9090")
        try:
            server.expect("ready to receive")
            found, = wait_for(series, "a scrape", 180)
        finally:
            server.kill()
    assert (found["metric"]["job"], found["metric"]["instance"]) == ("inlinewatch", NODE)


@on_a_cluster
@pytest.mark.skipif(not clickhouse.SERVER, reason="needs clickhouse-server")
def test_shipping_lets_the_fleet_name_a_regression(lab, cluster):
    machine = cluster.machine
    machine.add_shop(shop.OLD)
    server = clickhouse.Server(lab, lab.folder / "clickhouse", 8123, 9000, [9000])
    server.start(machine.wrapper)
    server.wait_until_ready()
    machine.run("clickhouse-client", "--host=127.0.0.1", "--multiquery",
                input=(ROOT / "fleet" / "schema.sql").read_text())
    upgrade(cluster, {"shipping": {"intervalSeconds": 1}})
    machine.run("bash", "-ec", example("shipping.clickhouse"), env={
        "CLICKHOUSE_URL": server.url,
        "USER_AND_PASSWORD": f"{clickhouse.USER}:{clickhouse.PASSWORD}"})

    def changes():
        reply = machine.run(INLINEWATCH, "fleet", "changes", "--clickhouse", server.url,
                            "--service=prod/shop/Shop", "--format=json", status=None)
        return reply.returncode == 0 and json.loads(reply.stdout)["items"]

    with daemon_pod(cluster, daemon_template(cluster)) as daemon:
        with shop_pod(cluster, shop.OLD):
            wait_for(lambda: ask(daemon, "decisions", "--callee=Tax.On").get("items"), "the record")
        with shop_pod(cluster, shop.NEW):
            found = wait_for(changes, "the regression")
    assert [(each["kind"], each["callee"], each["nodes"]) for each in found] == [
        ("regression", "Shop.Tax.On(Money, int)", [NODE])]
    assert machine.run("clickhouse-client", "--host=127.0.0.1", "--query",
                       "SELECT DISTINCT host FROM inlinewatch.verdicts").stdout == f"{NODE}\n"


@on_a_cluster
def test_the_sidecar_is_restricted_and_answers_why(cluster):
    cluster.kubectl("apply", "-n", "prod", "--warnings-as-errors", "-f", SIDECAR)
    template = cluster.get("prod", "deployment", "shop")["spec"]["template"]
    with Pod(cluster, cluster.schedule("prod", template, "shop-7d4b9c8f6d-")) as pod:
        assert "Cart.cs:" in wait_for_refusal(pod)
        process, = processes(pod)
        assert [process[key] for key in ("state", "service", "pod", "node")] == [
            "attached", "prod/shop/Shop", pod.name, NODE]


def build_image(lab):
    """Without optimising, which would take minutes. Only this machine reaches the network."""
    archive = lab.folder / "image.tar"
    options = f"--pull=never --network=host --build-arg BASE={BASE} --build-arg CFLAGS=-O0"
    with Machine(lab, is_online=True) as builder:
        builder.run("bash", "-ec", f"{example('podman build').splitlines()[0]} {options}",
                    env={"REGISTRY": REGISTRY}, seconds=3600)
        builder.podman("save", "-o", archive, IMAGE)
    return archive


@on_a_cluster
@needs_kubelet
def test_from_the_containerfile_to_an_answer_on_a_real_node(lab):
    archive = build_image(lab)
    assert archive.stat().st_size < 50 << 20
    with Machine(lab) as machine:
        def shell(script, **options):
            return machine.run("bash", "-ec", script, env={"REGISTRY": REGISTRY}, **options).stdout

        cluster = Cluster(machine)
        machine.podman("load", "-i", archive)
        machine.add_shop(shop.NEW)
        start_node(cluster, [IMAGE, f"{REGISTRY}/shop:{shop.NEW}"])
        shell(example("helm install") + " --set settings.sample_hz=19")
        cluster.kubectl("rollout", "status", "-n", NAME, f"daemonset/{NAME}")

        cluster.add_namespace("prod", "restricted")
        cluster.kubectl("apply", "-n", "prod", "-f", "-",
                        input=SIDECAR.read_text().replace("image: ", f"image: {REGISTRY}/"))
        cluster.kubectl("rollout", "status", "-n", "prod", "deployment/shop")
        for script in (example("kubectl exec"),
                       "kubectl exec -n prod deploy/shop -c inlinewatch -- inlinewatch why Tax.On"):
            wait_for(lambda: "has exception handling" in shell(script, status=None), script)

        machine.start("kubectl", "port-forward", "-n", NAME, f"daemonset/{NAME}",
                      "8185").expect("Forwarding")
        assert "total = discount.Apply(total);" in shell(f"{INLINEWATCH} source Cart.Total")

        def is_sampling():
            reply = shell(f"kubectl exec -n {NAME} ds/{NAME} -- inlinewatch status", status=None)
            return re.search(r"cpu_sampling (on|off)", reply) and "cpu_sampling on" in reply

        assert is_sampling()
        # Whatever the kernel allows, containerd's seccomp profile asks for this capability.
        daemons = cluster.get(NAME, "daemonset", NAME)
        without_capability(daemons["spec"]["template"], "PERFMON")
        cluster.kubectl("replace", "-f", "-", input=json.dumps(daemons))
        wait_for(lambda: is_sampling() is False, "sampling to be refused", 180)
