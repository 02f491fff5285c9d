"""Ways to run an example of the manual. Each gives a function of a Reader and the example."""
import json
import re
import shutil

import pytest
import yaml

from harness import clickhouse, shop
from harness.child import run
from harness.paths import INLINEWATCH, INLINEWATCHD, ROOT
from harness.waiting import wait_for

BUILD_ID = re.compile(r"\b[0-9a-f]{12,16}\b")


class Reader:
    """Someone on the shop's host, in a folder that has the files which the examples name."""

    def __init__(self, lab, host, folder):
        self.lab, self.host, self.folder = lab, host, folder

    def path(self, name):
        return self.host.path(f"{self.folder}/{name}")

    def _local(self, script):
        """Puts this host's values in place of those that a reader would have to change."""
        for printed, actual in {
            "/var/lib/inlinewatch/inlinewatch.db": shop.DATABASE, "/var/backups": self.folder,
            "/run/inlinewatch/port": shop.PORT, "--pid 4242": f"--pid {self.host.service_pid}",
            "--duration 1m": "--duration 1s", "runtime/8.0.15": shop.framework_folder(),
        }.items():
            script = script.replace(printed, actual)
        return re.sub(r"^(\$|sudo) ", "", script, flags=re.MULTILINE)

    def run(self, script, status=0):
        """Standard output and error together. It stops at the first command that fails."""
        return self.host.run(f"exec 2>&1\n{self._local(script)}", self.folder, status=status).stdout

    def start(self, script):
        return self.lab.adopt(self.host.start(self._local(script), self.folder))


def assert_in_order(patterns, output):
    position = 0
    for pattern in patterns:
        match = re.compile(pattern, re.MULTILINE).search(output, position)
        assert match, f"no {pattern!r} after offset {position} of:\n{output}"
        position = match.end()


def shell(*patterns, status=0, before="", after="", within="{}"):
    """`within` makes a command of a fragment. The patterns must match the output, in order."""
    def check(reader, text):
        script = "\n".join((before, within.replace("{}", text), after))
        assert_in_order(patterns, reader.run(script, status))
    return check


def transcript(reader, text):
    """A command, then lines that must each start a line of its output, whatever the build ids."""
    command, *shown = text.splitlines()
    assert_in_order([f"^{re.escape(BUILD_ID.sub('ID', line))}" for line in shown if line],
                    BUILD_ID.sub("ID", reader.run(command)))


def follower(pattern):
    """A command that runs until it is stopped, and prints what a new process compiles."""
    def check(reader, text):
        child = reader.start(text)

        def printed():
            assert child.process.poll() is None, child.output
            reader.run(shop.service_command(shop.NEW))
            return re.search(pattern, child.output)
        wait_for(printed, f"{pattern!r} from {text}")
    return check


def daemon(before="", then=""):
    """Starts a daemon on a host that has none. After `then`, it must know the shop."""
    def check(reader, text):
        reader.run(before)
        host = shop.Host(reader.lab)
        shutil.copytree(reader.path("."), host.path("/srv/work"))
        address = host.start(text, "/srv/work").expect(r"listening on (\S+:\d+)\D")[1]
        host.start(then, "/srv/work")
        wait_for(lambda: json.loads(host.run(f"curl -sS {address}/v1/services").stdout)["items"],
                 "a service")
    return check


def sql(*patterns):
    return shell(*patterns, within=f"sqlite3 -bail -readonly {shop.DATABASE} <<'END'\n{{}}\nEND")


def rules(status, *patterns):
    return shell(*patterns, status=status, within="inlinewatch check - <<'END'\n{}\nEND")


def settings(*lines):
    """`lines` are what --check-config must make of them."""
    def check(reader, text):
        reader.path("inlinewatch.conf").write_text(text)
        reader.path("token").write_text("0123456789abcdef0123456789abcdef\n")
        reader.path("token").chmod(0o600)
        meaning = run([INLINEWATCHD, "--check-config", "--config", reader.path("inlinewatch.conf")])
        assert set(lines) <= set(meaning.stdout.splitlines())
    return check


def prometheus(job=""):
    """The example is a whole configuration, or more lines of `job`."""
    def check(reader, text):
        if not shutil.which("promtool"):
            pytest.skip("needs Prometheus")
        config = yaml.safe_load(text.replace("/usr/share/inlinewatch", str(ROOT))
                                .replace("/etc/prometheus", str(reader.path("."))))
        if job:
            config = {"scrape_configs": [{"job_name": job, **config}]}
        reader.path("inlinewatch.token").write_text("secret\n")
        reader.path("prometheus.yml").write_text(yaml.safe_dump(config))
        run(["promtool", "check", "config", reader.path("prometheus.yml")])
        for target in config["scrape_configs"][0].get("static_configs", [{}])[0].get("targets", []):
            assert "inlinewatch_decisions_total" in reader.run(f"curl -fsS {target}/metrics")
    return check


def fleet_schema(reader, text):
    if not (clickhouse.SERVER and shutil.which("clickhouse-client")):
        pytest.skip("needs clickhouse-server and clickhouse-client")
    http_port, tcp_port = clickhouse.free_ports(2)
    server = clickhouse.Server(reader.lab, reader.lab.folder / "clickhouse", http_port, tcp_port,
                               [tcp_port])
    server.start()
    server.wait_until_ready()
    command = text.replace("/usr/share/inlinewatch", str(ROOT))
    run(["sh", "-c", f"{command} --host 127.0.0.1 --port {tcp_port}"], cwd=reader.path("."))
    assert ["verdicts"] in server.rows("SHOW TABLES FROM inlinewatch")


def fleet_sql(then, expected):
    """Runs it in a ClickHouse to which the shop was shipped, and then the query `then`, if any."""
    def check(reader, text):
        if not clickhouse.SERVER:
            pytest.skip("needs clickhouse-server")
        server, = clickhouse.start_cluster(reader.lab, 1)
        run([INLINEWATCH, "ship", "--once", "--host", "web1", "--db",
             reader.host.path(shop.DATABASE), "--clickhouse", server.url, "--state",
             reader.path("ship.json")])
        month = server.execute("SELECT partition FROM system.parts WHERE table = 'verdicts'")
        output = server.execute(re.sub(r"(?<=PARTITION )\d+", month.split()[0], text))
        assert_in_order([expected], server.execute(then) if then else output)
    return check
