"""Programs that make code without end, and the limits on the database's size."""
import re
import sqlite3

import pytest

from harness import dotnet
from harness.churn import Churn, select
from harness.waiting import wait_for

# As docs/database.md gives them.
SHARE = 10_000
INSTANTIATIONS = 1024
RELOADS = 16
PLUGIN = "public static class Plugin { public static int Run(int x) => x + 1; }"


class Endless:
    def __init__(self, lab, daemon, env=None):
        plugin = dotnet.build("Plugin", {"Plugin.cs": PLUGIN}, library=True)
        self.child = lab.start(dotnet.build("Endless"), plugin.dll,
                               env={**dotnet.UNTIERED, **(env or {})})
        self.daemon = daemon
        self.lines = 0
        daemon.wait_for_process(self.child.pid)

    def make(self, kind, count):
        self.lines += 1
        self.child.send(f"{kind} {count}")
        self.child.expect(f"^done {self.lines}$", 300)

    def finish(self):
        self.child.finish()
        return self.daemon.wait_for_process(self.child.pid, "exited")


def limited(lab, max_size):
    config = lab.folder / "inlinewatch.conf"
    config.write_text(f"[store]\nmax_size = {max_size // 1024}KiB\n")
    return lab.daemon("--config", config)


def stored_roots(daemon, pid, pattern):
    return sum(bool(re.search(pattern, row["root"]))
               for row in daemon.items("/v1/compilations", pid=pid))


def hits(daemon):
    return {(row["limit"], row["service"]): row["hits"]
            for row in daemon.get("/v1/status")["limits"]}


def metric(daemon, limit):
    text = daemon.request("/metrics").text
    return int(re.search(rf'limit_hits_total{{limit="{limit}"}} (\d+)', text)[1])


def used_bytes(db):
    return select(db, "SELECT (page_count - freelist_count) * page_size"
                      " FROM pragma_page_count, pragma_freelist_count, pragma_page_size")[0][0]


@pytest.mark.slow
def test_every_kind_of_dynamic_code_is_counted_beyond_its_share(lab):
    # A late attach would be a likelier cause for a missing verdict.
    port = lab.folder / "port"
    daemon = lab.daemon("--diagnostic-port", port)
    program = Endless(lab, daemon, {"DOTNET_DiagnosticPorts": port})
    program.make("method", SHARE + 500)
    for kind in ("caller", "expression", "regex", "emit", "bytes", "reload"):
        program.make(kind, 50)
    program.make("instantiation", INSTANTIATIONS + 50)
    program.make("late", 1)
    row = program.finish()
    pid = row["pid"]

    assert SHARE - 100 < stored_roots(daemon, pid, r"^dynamicClass\.Made") <= SHARE
    assert stored_roots(daemon, pid, r"lambda_method|dynamicClass\.Regex|^Proxy") == 0
    assert stored_roots(daemon, pid, r"^Plugin\.Run") == 1 + RELOADS
    assert stored_roots(daemon, pid, r"^Step<") == INSTANTIATIONS
    counted = 500 + 6 * 50 - (1 + RELOADS) + 50
    assert counted <= row["counted_compilations"] < counted + 400
    assert row["counted_decisions"] >= 500
    assert row["coverage"] == "full"

    assert [site["verdict"] for site in daemon.items("/v1/callsites", caller="Program.Late")] == [
        "inlined"]
    assert "`inlinewatch run` stores all" in " ".join(
        daemon.cli("why", "Program.OnlyInDynamicCode").stdout.split())
    assert hits(daemon) == {("dynamic_code", lab.service): row["counted_compilations"]}
    assert metric(daemon, "dynamic_code") == row["counted_compilations"]
    assert f"{lab.service} reached dynamic_code" in daemon.cli("status").stdout
    assert daemon.output.count("is beyond its share") == 1


@pytest.mark.slow
def test_short_processes_use_up_one_share_between_them(lab):
    daemon = lab.daemon()
    stored = []
    for _ in range(4):
        program = Endless(lab, daemon)
        program.make("method", 4000)
        stored.append(stored_roots(daemon, program.finish()["pid"], r"^dynamicClass\.Made"))
    assert stored[:2] == [4000, 4000] and 1800 < stored[2] <= 2000 and stored[3] == 0


@pytest.mark.slow
def test_instantiations_count_although_they_repeat_those_of_an_earlier_process(lab):
    port = lab.folder / "port"
    daemon = lab.daemon("--diagnostic-port", port, env={"INLINEWATCH_DEBUG": "1"})
    first = Endless(lab, daemon, {"DOTNET_DiagnosticPorts": port})
    first.make("instantiation", INSTANTIATIONS)
    first.finish()
    second = Endless(lab, daemon, {"DOTNET_DiagnosticPorts": port})
    second.make("instantiation", INSTANTIATIONS)
    second.make("method", SHARE)
    second.make("instantiation", 50)
    assert stored_roots(daemon, second.finish()["pid"], r"^Step<") == INSTANTIATIONS
    daemon.stop()
    repeats = re.findall(r"(\d+) compilations repeated known ones", daemon.output)
    assert int(repeats[-1]) >= INSTANTIATIONS


def test_a_little_dynamic_code_is_stored_whole_and_charged_by_its_pages(lab):
    daemon = lab.daemon()
    before = used_bytes(lab.db)
    program = Endless(lab, daemon)
    program.make("method", 1000)
    row = program.finish()
    assert stored_roots(daemon, row["pid"], r"^dynamicClass\.Made") == 1000
    assert (row["counted_compilations"], hits(daemon), metric(daemon, "dynamic_code")) == (0, {}, 0)
    daemon.stop()
    [(charged,)] = select(lab.db, "SELECT stored_bytes FROM process WHERE pid = ?", row["pid"])
    assert charged == pytest.approx(used_bytes(lab.db) - before, rel=0.05)


@pytest.mark.slow
def test_one_process_adds_no_more_to_the_file_than_it_may(lab):
    left = 1 << 20
    daemon = lab.daemon()
    greedy = Churn(lab)
    daemon.wait_for_process(greedy.pid)
    daemon.stop()
    with sqlite3.connect(lab.db) as connection:
        connection.execute("UPDATE process SET stored_bytes = (256 << 20) - ?", (left,))
    connection.close()
    before = used_bytes(lab.db)

    daemon = lab.daemon()
    daemon.wait_for_process(greedy.pid)
    while not hits(daemon):
        assert greedy.compiled < SHARE
        greedy.compile(1000)
    greedy.child.finish()
    daemon.wait_for_process(greedy.pid, "exited")
    assert list(hits(daemon)) == [("process_size", lab.service)]
    assert used_bytes(lab.db) - before == pytest.approx(left, rel=0.2)


@pytest.mark.slow
def test_a_process_that_fills_the_database_stops_and_takes_nothing_from_others(lab):
    max_size = 2 << 20
    daemon = limited(lab, max_size)
    quiet = Churn(lab, env={"INLINEWATCH_SERVICE": f"{lab.service}-quiet"})
    daemon.wait_for_process(quiet.pid)
    quiet.compile(20)
    quiet.child.finish()
    daemon.wait_for_process(quiet.pid, "exited")

    noisy = Endless(lab, daemon)
    for _ in range(10):
        noisy.make("method", SHARE // 10)
        assert daemon.get("/v1/status")["database_size"] <= 1.1 * max_size
    wait_for(lambda: ("max_size_full", lab.service) in hits(daemon), "the limit")
    assert {service for _, service in hits(daemon)} == {lab.service}
    assert "Raise max_size" in daemon.wait_for_process(noisy.child.pid)["coverage_detail"]
    assert lab.db.stat().st_size <= 1.1 * max_size

    noisy.child.finish()
    wait_for(lambda: lab.db.stat().st_size < 0.85 * max_size, "the file to shrink")
    assert quiet.stored(daemon) == 20
