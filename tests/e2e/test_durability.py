"""Nothing that was shown is lost, and what could not be stored is counted."""
import collections
import contextlib
import random
import signal
import sqlite3
import time

import pytest

from harness import faults
from harness.child import run
from harness.churn import DECISIONS, ROOT, Churn, select
from harness.paths import INLINEWATCHD
from harness.waiting import DEADLINE_SECONDS, wait_for

# Each pair must give the same rows: the counters and the trees are written apart.
INVARIANTS = [
    ("SELECT sum(compilations), sum(inlined + refused) FROM build HAVING sum(compilations)",
     "SELECT count(*), (SELECT count(*) FROM decisions) FROM compilation HAVING count(*)"),
    ("SELECT total(count) FROM decision_count", "SELECT count(*) FROM decisions"),
    ("SELECT id, inlined + refused FROM tree ORDER BY id",
     "SELECT id, (SELECT count(*) FROM node WHERE tree = t.id) FROM tree t ORDER BY id"),
]


def assert_sound(db):
    assert select(db, "PRAGMA integrity_check") == [("ok",)]
    for left, right in INVARIANTS:
        assert select(db, left) == select(db, right)
    trees = collections.defaultdict(list)
    for compilation, callee, inlined in select(
            db, "SELECT compilation, callee, inlined FROM decisions"
            " WHERE root = ? AND complete ORDER BY callsite", ROOT):
        trees[compilation].append((callee, bool(inlined)))
    assert all(sorted(tree) == sorted(DECISIONS) for tree in trees.values())


def poll_for(daemon, seconds, cursor, shown):
    """Follows the decisions as a dashboard would, and returns the new cursor."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        page = daemon.get("/v1/decisions", limit=1000, **({"after": cursor} if cursor else {}))
        for row in page["items"]:
            assert row["id"] not in shown
            shown[row["id"]] = (row["time"], row["callee"], row["reason"])
        cursor = page["cursor"]
    return cursor


@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.slow)])
def test_kill_9_loses_nothing_that_was_shown(lab, kills):
    chance = random.Random(kills)
    program = Churn(lab)
    daemon = lab.daemon()
    process = daemon.wait_for_process(program.pid)
    program.child.send("forever")
    wait_for(lambda: program.stored(daemon), "the first compilation")
    shown = {}
    cursor = poll_for(daemon, 0.1, None, shown)

    for _ in range(kills):
        cursor = poll_for(daemon, chance.uniform(0, 0.6), cursor, shown)
        faults.kill_with_worker(daemon)
        assert select(lab.db, "PRAGMA integrity_check") == [("ok",)]
        daemon = lab.daemon()

    newest = select(lab.db, "SELECT max(id) FROM compilation")
    wait_for(lambda: select(lab.db, "SELECT max(id) FROM compilation") > newest, "more rows")
    assert program.child.process.poll() is None
    rows = daemon.items("/v1/processes", pid=program.pid)
    assert [(row["id"], row["state"], row["coverage"]) for row in rows] == [
        (process["id"], "attached", "partial")]
    assert select(lab.db, "SELECT count(*) > 0, sum(ended IS NULL) FROM gap") == [(1, 0)]

    faults.kill_with_worker(daemon)
    assert_sound(lab.db)
    kept = {row[0]: row[1:] for row in select(
        lab.db, "SELECT id, time, callee, reason FROM decisions")}
    assert shown and shown == {key: kept.get(key) for key in shown}


def test_a_process_that_ends_while_the_daemon_is_down_shows_as_exited(lab):
    program = Churn(lab)
    daemon = lab.daemon()
    daemon.wait_for_process(program.pid)
    faults.kill_with_worker(daemon)
    program.child.finish()
    assert lab.daemon().wait_for_process(program.pid, "exited")["coverage"] == "partial"


def assert_rides_out(daemon, program, db, outage, cause):
    daemon.wait_for_process(program.pid)
    program.compile(20)
    program.wait_until_stored(daemon, 20)

    def status():
        return daemon.get("/v1/status")

    def settled():
        return program.stored(daemon) + status()["losses"]["unstored_events"] // 5

    with outage:
        def lose_some():
            program.compile(100)
            return status()["losses"]["unstored_events"]
        wait_for(lose_some, "a loss")
        wait_for(lambda: cause in (status()["recording_problem"] or ""), "the cause")
        # Each lost compilation counts as its start, its three decisions and its end.
        wait_for(lambda: settled() >= program.compiled, "every compilation to be accounted for")
        before = program.stored(daemon)
        assert before >= 20

    wait_for(lambda: status()["losses"]["events"] == status()["losses"]["unstored_events"]
             and not status()["recording_problem"], "the loss to be stored")
    program.compile(20)
    wait_for(lambda: program.stored(daemon) >= before + 20, "recording to resume")
    process = daemon.wait_for_process(program.pid)
    assert process["lost_events"] >= 5 * (program.compiled - program.stored(daemon)) > 0
    assert ("the database could not be written",) in select(db, "SELECT cause FROM gap")
    assert_sound(db)


def test_a_locked_database(lab):
    assert_rides_out(lab.daemon(), Churn(lab), lab.db, faults.locked(lab.db), "locked")


@pytest.fixture
def small_disk(lab):
    with faults.small_disk(lab.db.parent) as folder:
        yield folder


def test_a_full_disk(lab, small_disk):
    assert_rides_out(lab.daemon(), Churn(lab), lab.db, faults.failing_writes(lab.db),
                     "disk is full")


@pytest.mark.parametrize("is_new", [False, True])
def test_a_disk_that_is_full_at_the_start(lab, small_disk, is_new):
    if not is_new:
        assert lab.daemon("--no-attach").stop() == 0
    port = lab.folder / "port"
    with faults.full_disk(small_disk):
        assert lab.daemon().stop() == 0
        daemon = lab.daemon("--diagnostic-port", port)
        for path in ("/healthz", "/metrics", "/v1/status"):
            reply = daemon.request(path)
            assert reply.status == 503 and "the disk is full" in reply.text
        assert "the disk is full" in daemon.cli("status", status=3).stderr
        daemon.signal(signal.SIGHUP)
        daemon.expect("reloaded")
        suspended = Churn(lab, env={"DOTNET_DiagnosticPorts": port})

    daemon.expect(f"process {suspended.pid} .* attached")
    daemon.wait_for_process(suspended.pid)
    suspended.compile(5)
    suspended.wait_until_stored(daemon, 5)
    assert daemon.output.count("the disk is full") == 1


def damage(db):
    with open(db, "r+b") as file:
        file.seek(20 * 4096)
        file.write(b"\xff" * 4096)


def execute(sql):
    def change(db):
        with contextlib.closing(sqlite3.connect(db)) as connection:
            connection.executescript(sql)
    return change


@pytest.mark.parametrize("spoil, words", [
    (damage, "is corrupt"),
    (lambda db: db.write_text("name,size\n" * 100), "not an inlinewatch database"),
    (execute("PRAGMA application_id = 0; PRAGMA user_version = 0"), "another application"),
    (execute("PRAGMA user_version = 99"), "newer"),
])
def test_an_unfit_database_is_refused_by_name_and_left_untouched(lab, spoil, words):
    assert lab.daemon("--no-attach").stop() == 0
    spoil(lab.db)
    before = lab.db.read_bytes()
    refusal = serve(lab.db)
    assert str(lab.db) in refusal and words in refusal
    assert lab.db.read_bytes() == before


def serve(db):
    return run([INLINEWATCHD, "--config", "/dev/null", "--no-attach", "--listen", "127.0.0.1:0",
                "--db", db], status=3, seconds=DEADLINE_SECONDS).stderr


def test_a_second_daemon_is_refused_under_any_name_of_the_file(lab):
    first = lab.daemon("--no-attach")
    link = lab.folder / "link.db"
    link.symlink_to(lab.db)
    assert "one writer at a time" in serve(lab.db)
    assert "one writer at a time" in serve(link)
    assert first.request("/healthz").status == 200


def test_a_backup_taken_under_load_can_be_served(lab):
    program = Churn(lab)
    daemon = lab.daemon()
    daemon.wait_for_process(program.pid)
    program.child.send("forever")
    shown = wait_for(lambda: program.stored(daemon), "a compilation")
    backup = lab.db.with_name("backup.db")
    select(lab.db, "VACUUM INTO ?", str(backup))
    assert_sound(backup)
    assert program.stored(lab.daemon("--no-attach", db=backup)) >= shown


def test_serving_a_database_prunes_nothing(lab):
    program = Churn(lab)
    daemon = lab.daemon()
    daemon.wait_for_process(program.pid)
    program.compile(20)
    program.child.finish()
    daemon.wait_for_process(program.pid, "exited")
    assert daemon.stop() == 0
    execute("UPDATE process SET last_seen = 1; UPDATE build SET last_seen = 1")(lab.db)
    before = select(lab.db, "SELECT * FROM decisions")
    config = lab.folder / "inlinewatch.conf"
    config.write_text("[store]\nmax_age = 1d\n")

    # Pruning would begin as soon as the daemon has started.
    assert lab.daemon("--no-attach", "--config", config).stop() == 0
    assert before and select(lab.db, "SELECT * FROM decisions") == before
    assert lab.daemon("--config", config).stop() == 0
    assert select(lab.db, "SELECT * FROM decisions") != before
