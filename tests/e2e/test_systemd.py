"""The shipped unit, under a real systemd."""
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import dotnet, manual
from harness.child import run
from harness.container import Container, needs_container
from harness.paths import BUILD, INLINEWATCH, INLINEWATCHD, ROOT
from harness.waiting import wait_for
from harness.watching import watched

UNITS = ROOT / "systemd"
DROP_INS = "/etc/systemd/system/inlinewatch.service.d"
CONFIG = "/etc/inlinewatch/test.conf"
SHOP = """[Service]
ExecStart=/opt/dotnet/dotnet exec --roll-forward Major /opt/shop/{dll}
Environment=INLINEWATCH_SERVICE=%N {environment}
DynamicUser=yes
PrivateTmp=yes
StandardInput=file:/run/%N.input
"""

needs_analyze = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def unit_text(program):
    text = (UNITS / "inlinewatch.service.in").read_text()
    return text.replace("@sbindir@/inlinewatchd", program)


@needs_analyze
def test_unit_is_valid_and_hardened(lab):
    unit = lab.folder / "inlinewatch.service"
    unit.write_text(unit_text(str(INLINEWATCHD)))
    assert not run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit]).stderr
    report = run(["systemd-analyze", "security", "--offline=true", unit]).stdout
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) <= 2.5


class Host:
    def __init__(self, container):
        self.container = container
        self.run = container.run

    def add_program(self, program, folder):
        self.container.write(f"{folder}/{program.name}", program.read_bytes(), 0o755)
        for library in re.findall(r"=> (/\S+)", run(["ldd", program]).stdout):
            if self.run("test", "-e", library, status=None).returncode:
                self.container.write(library, Path(library).read_bytes())

    def install(self):
        write = self.container.write
        self.add_program(INLINEWATCHD, "/opt/inlinewatch")
        write("/etc/systemd/system/inlinewatch.service",
              unit_text(f"/opt/inlinewatch/inlinewatchd --config {CONFIG}"))
        write(f"{DROP_INS}/quick.conf", "[Service]\nWatchdogSec=4\nLimitCORE=0\n")
        write(CONFIG, "")
        write("/usr/lib/sysusers.d/inlinewatch.conf",
              (UNITS / "sysusers" / "inlinewatch.conf").read_text())
        self.run("systemd-sysusers")

    def start_service(self, name, environment="", dll="watched.dll"):
        self.container.write(f"/etc/systemd/system/{name}.service",
                             SHOP.format(environment=environment, dll=dll))
        self.run("mkfifo", f"/run/{name}.input")
        # A writer that stays, so that the program's input does not end.
        self.run("systemd-run", "sh", "-c", f"exec sleep infinity 3<>/run/{name}.input")
        self.run("systemctl", "start", name)

    def property(self, name):
        return self.run("systemctl", "show", "--value", "-p", name, "inlinewatch").stdout.strip()

    def get(self, path, user="root"):
        command = ("runuser", "-u", user, "--", "curl", "-s", f"http://127.0.0.1:8185{path}")
        return json.loads(self.run(*command, status=None).stdout or "{}")

    def wait_for_process(self, service, state="attached"):
        def look():
            rows = self.get("/v1/processes").get("items", [])
            return [row for row in rows if (row["service"], row["state"]) == (service, state)]
        return wait_for(look, f"{service} to be {state}")[0]

    def assert_placed(self, service, method):
        path = f"/v1/decisions?service={service}&root=Watched.{method}"
        rows = wait_for(lambda: self.get(path).get("items"), path)
        assert {(row["callee"], row["il_offset"]) for row in rows} == {
            ("Watched.Twice(int)", 1), ("Watched.Opaque(int)", 6)}

    def assert_records(self, service, method):
        row = self.wait_for_process(service)
        self.run("sh", "-c", f"echo {method} >/run/{service}.input")
        self.assert_placed(service, method)
        return row

    def journal(self, *matches):
        return self.run("journalctl", "-o", "cat", *matches).stdout

    def features(self):
        return {feature["name"]: feature for feature in self.get("/v1/status")["features"]}


@pytest.fixture
def host(lab):
    binds = [f"{dotnet.sdk_root()}:/opt/dotnet", f"{watched().folder}:/opt/shop"]
    with Container(lab, binds=binds) as container:
        host = Host(container)
        host.install()
        try:
            host.run("systemctl", "enable", "--now", "inlinewatch")
            yield host
        finally:
            print(host.journal("-u", "inlinewatch", "-u", "shop", "-u", "early"))


@pytest.mark.slow
@needs_container
def test_life_of_the_service(host):
    host.start_service("shop")
    row = host.assert_records("shop", "First")
    assert row["unit"] == "shop.service"
    assert [item["owner"] for item in host.get("/v1/services")["items"]] == ["shop.service"]
    assert "attached" in host.journal("INLINEWATCH_SERVICE=shop", f"INLINEWATCH_PID={row['pid']}")

    main = host.property("MainPID")
    host.container.write(CONFIG, "[watch]\nbogus = 1\n")
    assert host.run("systemctl", "reload", "inlinewatch", status=None).returncode != 0
    host.container.write(CONFIG, "[watch]\ndiagnostic_port = /run/inlinewatch/port\n")
    host.run("systemctl", "reload", "inlinewatch")
    wait_for(lambda: "reloaded" in host.journal("-u", "inlinewatch"), "the reload")
    host.start_service("early", "DOTNET_DiagnosticPorts=/run/inlinewatch/port")
    host.assert_placed("early", "AtStart")
    assert host.property("MainPID") == main and "detached" not in host.journal("-u", "inlinewatch")

    host.run("systemctl", "restart", "inlinewatch")
    assert host.assert_records("shop", "Second")["id"] == row["id"]

    # Left alone for longer than the watchdog allows, it stays; stopped, it is replaced.
    wait_for(lambda: host.get("/v1/status")["uptime_seconds"] > 6, "the watchdog's period")
    assert host.property("NRestarts") == "0"
    host.run("kill", "-STOP", host.property("MainPID"))
    wait_for(lambda: host.property("NRestarts") == "1" and host.property("SubState") == "running",
             "the watchdog's restart")
    assert host.assert_records("shop", "Third")["id"] == row["id"]

    host.run("systemctl", "stop", "inlinewatch")
    assert (host.property("Result"), host.property("ExecMainStatus")) == ("success", "0")
    assert host.run("pgrep", "inlinewatchd", status=1).stdout == ""
    host.run("systemctl", "is-active", "shop", "early")


@pytest.mark.slow
@needs_container
def test_privileges_under_the_unit(host):
    worker = host.run("pgrep", "-f", "inlinewatchd --worker").stdout.strip()
    assert "CapEff:\t0000000000000000" in host.run("cat", f"/proc/{worker}/status").stdout
    assert host.run("stat", "-c", "%U %a", "/var/lib/inlinewatch").stdout == "inlinewatch 700\n"

    host.run("useradd", "-G", "inlinewatch", "member")
    host.run("useradd", "stranger")
    assert "version" in host.get("/v1/status", "member")
    assert "error" in host.get("/v1/status", "stranger")

    host.container.write(f"{DROP_INS}/sampling.conf", (UNITS / "sampling.conf").read_text())
    host.container.write(CONFIG, "[watch]\nsample_hz = 19\n")
    host.run("systemctl", "daemon-reload")
    host.run("systemctl", "restart", "inlinewatch")
    host.start_service("shop")
    host.assert_records("shop", "First")
    assert host.features()["cpu_sampling"]["enabled"]


def readme_example(part):
    example, = (example for example in manual.examples()
                if example.page == "README.md" and part in example.text)
    return example.text.replace("sudo ", "")


@pytest.mark.slow
@needs_container
def test_the_first_day(lab):
    """The README's way to a ranked, explained refusal, in a service that is never restarted."""
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])
    binds = [f"{dotnet.sdk_root()}:/opt/dotnet", f"{dotnet.build('Warm').folder}:/opt/shop",
             f"{BUILD / 'helper'}:/usr/local/bin/helper"]
    with Container(lab, binds=binds) as container:
        host = Host(container)
        host.start_service("shop", dll="Warm.dll")
        wait_for(lambda: "warm" in host.journal("-u", "shop").split(), "a warm service")
        service = host.run("systemctl", "show", "-p", "MainPID", "shop").stdout

        host.install()
        host.add_program(INLINEWATCH, "/usr/local/bin")
        container.write("/etc/systemd/system/inlinewatch.service",
                        unit_text("/opt/inlinewatch/inlinewatchd"))
        container.write("/usr/local/share/inlinewatch/sampling.conf",
                        (UNITS / "sampling.conf").read_text())
        host.run("systemctl", "daemon-reload")
        host.run("systemctl", "enable", "--now", "inlinewatch")
        host.wait_for_process("shop")

        # Left to itself, the daemon asks for no rundown while the machine is crowded.
        container.write("/usr/local/etc/inlinewatch/inlinewatch.conf", "[watch]\nrundown = yes\n")
        host.run("sh", "-ec", readme_example("sample_hz"))
        try:
            wait_for(lambda: host.get("/v1/basis").get("samples", 0) >= 20, "samples", seconds=90)
        finally:
            print(host.journal("-u", "inlinewatch"))
        commands = readme_example("--predict").replace("Tax.On", "Prices.Checked")
        output = " ".join(host.run("sh", "-ec", commands).stdout.split())
        assert re.match(
            r"\S+Program\.cs\(\d+,\d+\): warning IW004: Warm\.Prices\.Checked\(long\) cannot be "
            r"inlined into Warm\.Till\.Sum\(IRate\) because of its catch block "
            r"\[calling costs about .* \[move_handler\] .* are predicted: .* "
            r"refused in Warm\.Till\.Sum\(IRate\) .* has exception handling \S+ of CPU",
            output), output

        assert host.run("systemctl", "show", "-p", "MainPID", "shop").stdout == service
        assert [item["name"] for item in host.get("/v1/services")["items"]] == ["shop"]
        assert not host.get("/v1/decisions?root=Till.Sum")["items"]
