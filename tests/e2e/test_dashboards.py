"""/metrics through a real Prometheus, and the dashboard and alert rules that are shipped."""
import collections
import http.client
import json
import re
import shutil
import socket
import time
import urllib.parse

import pytest
import yaml

from harness import verdicts
from harness.child import run
from harness.paths import ROOT
from harness.waiting import DEADLINE_SECONDS, wait_for

DASHBOARD = json.loads((ROOT / "dashboards" / "grafana.json").read_text())
ALERTS = ROOT / "dashboards" / "alerts.yml"

pytestmark = [pytest.mark.slow,
              pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")]


@pytest.fixture(scope="module")
def daemon(module_lab):
    daemon = module_lab.daemon()
    daemon.service = module_lab.service
    verdicts.record(module_lab, daemon, 1)
    verdicts.record(module_lab, daemon, 1, {"INLINEWATCH_SERVICE": daemon.service + ' "a\\b"'})
    verdicts.record(module_lab, daemon, 2)
    # One stays attached, and compiles nothing more.
    verdicts.start(module_lab, daemon, 2)
    return daemon


class Prometheus:
    def __init__(self, lab, daemon):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (lab.folder / "prometheus.yml").write_text(yaml.safe_dump({
            "global": {"scrape_interval": "1s"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "inlinewatch",
                                "static_configs": [{"targets": [f"127.0.0.1:{daemon.port}"]}]}],
        }))
        lab.start(["prometheus", f"--config.file={lab.folder}/prometheus.yml",
                   f"--storage.tsdb.path={lab.folder}/series",
                   f"--web.listen-address=127.0.0.1:{self.port}"]).expect("ready to receive")
        wait_for(lambda: self.query("rate(inlinewatch_recording[1m])"), "two scrapes")

    def get(self, path, **parameters):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE_SECONDS)
        try:
            connection.request("GET", f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
            reply = json.load(connection.getresponse())
        finally:
            connection.close()
        assert reply["status"] == "success", reply
        return reply["data"]

    def query(self, expression, *labels):
        """The values, by the given labels' values."""
        return {tuple(series["metric"].get(label) for label in labels): float(series["value"][1])
                for series in self.get("query", query=expression)["result"]}


@pytest.fixture(scope="module")
def prometheus(module_lab, daemon):
    return Prometheus(module_lab, daemon)


def test_promtool_accepts_the_metrics_and_the_rules(daemon):
    reply = daemon.request("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert "Shop." not in reply.text
    run(["promtool", "check", "metrics"], input=reply.text)
    run(["promtool", "check", "rules", ALERTS])
    for name in re.findall(r"inlinewatch_\w+", ALERTS.read_text()):
        assert re.search(rf"^{name}\b", reply.text, re.MULTILINE), name


def test_prometheus_has_the_right_counts(daemon, prometheus):
    decisions = collections.Counter(
        (row["service"], "inlined" if row["inlined"] else "refused", row["reason"])
        for row in daemon.items("/v1/decisions"))
    assert prometheus.query("inlinewatch_decisions_total", "service", "verdict", "reason") \
        == decisions
    assert decisions[daemon.service, "refused", "within catch region"] >= 3

    compilations = daemon.items("/v1/compilations")
    assert prometheus.query("inlinewatch_compilations_total", "service", "tier") \
        == collections.Counter((row["service"], row["tier"]) for row in compilations)
    assert prometheus.query("sum(inlinewatch_jit_seconds_total)")[()] == pytest.approx(
        sum(row["duration_us"] or 0 for row in compilations) / 1e6)
    assert prometheus.query("inlinewatch_processes", "state")["attached", ] == 1
    # Money.Round gained NoInlining. The other service has one build, so nothing is known of it.
    assert prometheus.query("inlinewatch_regressions", "service") == {(daemon.service,): 1}


def test_only_the_regression_would_raise_an_alert(prometheus):
    [group] = yaml.safe_load(ALERTS.read_text())["groups"]
    assert [rule["alert"] for rule in group["rules"] if prometheus.query(rule["expr"])] == [
        "InliningRegression"]


def fill_in(text, service):
    """As Grafana does."""
    now = int(time.time() * 1000)
    for variable, value in {
        "${service:percentencode}": urllib.parse.quote(service), "$service": service,
        "${__from}": now - 3600_000, "${__to}": now, "${__interval_ms}": 2000,
        "$__rate_interval": "1m",
    }.items():
        text = text.replace(variable, str(value))
    assert "$" not in text
    return text


def test_each_query_of_the_dashboard_has_data(daemon, prometheus):
    targets = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
    targets += [annotation["target"] for annotation in DASHBOARD["annotations"]["list"]]
    for target in targets:
        if "expr" in target:
            assert prometheus.query(fill_in(target["expr"], daemon.service)), target["expr"]
            continue
        rows = daemon.get(fill_in(target["url"], daemon.service))[target["root_selector"]]
        assert rows, target["url"]
        for column in target["columns"]:
            kind = (int, float) if column["type"] == "number" else str
            value = rows[0][column["selector"]]
            assert value is None or isinstance(value, kind), column

    [variable] = [item for item in DASHBOARD["templating"]["list"] if item["type"] == "query"]
    series, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
    assert daemon.service in prometheus.get(f"label/{label}/values", **{"match[]": series})


def test_no_panel_fails_for_a_service_with_one_build(daemon):
    targets = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
    urls = [target["url"] for target in targets if "url" in target]
    assert any(url.startswith("/v1/changes") for url in urls)
    for url in urls:
        assert daemon.request(fill_in(url, daemon.service + ' "a\\b"')).status == 200, url


def test_tables_fix_the_order_of_their_columns():
    """The data source would sort them by name."""
    tables = [panel for panel in DASHBOARD["panels"] if panel["type"] == "table"]
    assert tables
    for table in tables:
        [organize] = table["transformations"]
        order = organize["options"]["indexByName"]
        assert organize["id"] == "organize" and sorted(order, key=order.get) == [
            column["text"] for column in table["targets"][0]["columns"]]
