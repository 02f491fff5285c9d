"""The shipper's unit, under a real systemd, set up as docs/fleet.md says."""
import re
import shutil
from pathlib import Path

import pytest

from harness import clickhouse
from harness.child import run
from harness.container import Container, needs_container
from harness.paths import INLINEWATCH, INLINEWATCHD, ROOT
from harness.waiting import wait_for

UNITS = ROOT / "systemd"
CREDENTIALS = "/etc/inlinewatch/clickhouse.credentials"


def unit_text(name, folder):
    text = (UNITS / f"{name}.service.in").read_text().replace("@sysconfdir@", "/etc")
    return re.sub("@s?bindir@", str(folder), text)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit_is_valid_and_hardened(lab):
    unit = lab.folder / "inlinewatch-ship.service"
    unit.write_text(unit_text("inlinewatch-ship", INLINEWATCH.parent))
    checked = run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit])
    assert checked.stderr == ""
    report = run(["systemd-analyze", "security", "--offline=true", unit]).stdout
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) <= 2


class Machine(Container):
    def network(self):
        return ["nsenter", "-t", self._init, "-n"]

    def install(self):
        for program in (INLINEWATCH, INLINEWATCHD):
            self.write(f"/opt/inlinewatch/{program.name}", program.read_bytes(), 0o755)
            for library in re.findall(r"=> (/\S+)", run(["ldd", program]).stdout):
                if self.run("test", "-e", library, status=None).returncode:
                    self.write(library, Path(library).read_bytes())
        for name in ("inlinewatch", "inlinewatch-ship"):
            self.write(f"/etc/systemd/system/{name}.service", unit_text(name, "/opt/inlinewatch"))
        self.write("/usr/lib/sysusers.d/inlinewatch.conf",
                   (UNITS / "sysusers" / "inlinewatch.conf").read_text())
        self.run("systemd-sysusers")

    def journal(self):
        return self.run("journalctl", "-u", "inlinewatch-ship", "-o", "verbose").stdout


class ServerInside(clickhouse.Server):
    """Listens on the loopback of a machine, whose network is its own."""

    def __init__(self, lab, machine):
        super().__init__(lab, lab.folder / "clickhouse", 8123, 9000, [9000])
        self.machine = machine
        self.start(machine.network())
        self.wait_until_ready()

    def execute(self, statement):
        return self.machine.run("curl", "-sS", "--fail-with-body", "--data-binary", "@-", self.url,
                                input=statement).stdout


@pytest.mark.slow
@needs_container
@pytest.mark.skipif(not clickhouse.SERVER, reason="clickhouse-server is not installed")
def test_the_unit_reads_the_daemon_and_keeps_its_credential_secret(lab):
    with Machine(lab) as machine:
        server = ServerInside(lab, machine)
        server.load("schema.sql")
        machine.install()
        machine.write("/etc/inlinewatch/ship.env",
                      f"INLINEWATCH_CLICKHOUSE={server.url}\nSHIP_OPTIONS=--host web1\n")
        machine.run("systemctl", "start", "inlinewatch", "inlinewatch-ship")
        wait_for(lambda: server.rows("SELECT host FROM inlinewatch.shippers") == [["web1"]],
                 "a report as the default user")

        machine.write(CREDENTIALS, "shipper:not-the-password\n", 0o600)
        machine.run("systemctl", "restart", "inlinewatch-ship")
        wait_for(lambda: "Wrong password for user shipper" in machine.journal(), "the refusal")
        assert "not-the-password" not in machine.journal()

        machine.write(CREDENTIALS,
                      f"{clickhouse.USER}:{clickhouse.PASSWORD}\n", 0o600)
        machine.run("systemctl", "restart", "inlinewatch-ship")
        status = ("systemctl", "show", "--value", "-p", "StatusText", "inlinewatch-ship")
        wait_for(lambda: machine.run(*status).stdout.startswith("shipping; lag 0 s"), "the status")
        server.child.kill()
