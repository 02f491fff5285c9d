"""A database of release 1.0.0 is upgraded whole, whatever interrupts that."""
import contextlib
import hashlib
import os
import random
import shutil
import socket
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import faults, promises
from harness.child import Child
from harness.churn import Churn, select
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.paths import INLINEWATCHD
from harness.waiting import DEADLINE_SECONDS, wait_for

RELEASED = promises.RELEASES / "1.0.0" / "inlinewatch.db"
DOUBLINGS = 7
KILLS = 8
LISTINGS_COMPARED = 100
QUOTED_COMMA = '", "'
# The columns that a copy of each table changes. Copies share only their methods and reasons.
RENUMBERED = {
    "service": "id name", "build": "id service hash", "build_assembly": "build",
    "process": "id identity service build", "module": "id hash", "build_module": "build module",
    "file": "id module", "body": "id module file", "listing": "body", "token_name": "module",
    "call": "body file", "tree": "id root", "node": "tree caller callee",
    "tail_call": "tree caller callee", "compilation": "id process tree",
    "build_tree": "build tree", "build_site": "build body",
}
OLD_COLUMNS = {name: view["columns"]
               for name, view in promises.recorded(RELEASED.parent, "views").items()}


def execute(db, script):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def doubling(offset):
    for table, changed in RENUMBERED.items():
        values = [name if name not in changed.split()
                  else f"{name} + {offset}" if kind == "INTEGER"
                  else f"CAST({name} || '-{offset}' AS {kind})"
                  for name, kind in select(RELEASED, "SELECT name, type FROM pragma_table_info(?)",
                                           table)]
        yield f"INSERT INTO {table} SELECT {', '.join(values)} FROM {table};"


def digest(db, query):
    """Of the rows in any order. The upgrade corrects one name."""
    rows = (repr(row).replace("<null>.<null>(?)", "<function pointer>.Invoke(...)")
            for row in select(db, query))
    return hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()


def old_views(db):
    """Of one build in eight, as the views are slow to read whole."""
    return {name: digest(db, f'SELECT "{QUOTED_COMMA.join(columns)}" FROM {name}'
                         " WHERE build IN (SELECT hash FROM build WHERE id / 10000 % 8 = 0)")
            for name, columns in OLD_COLUMNS.items()}


def contents(db):
    """A block of listings ends with its slice, so those rows differ from one upgrade to another."""
    tables = select(db, "SELECT name FROM sqlite_schema WHERE type = 'table'"
                    " AND name != 'listing_block'")
    return {"schema": digest(db, "SELECT name, sql FROM sqlite_schema"),
            **{name: digest(db, f"SELECT * FROM {name}") for name, in tables}}


def place(db):
    """Where an unfinished upgrade stands, or None."""
    try:
        return select(db, "SELECT step, after FROM migration")[0]
    except sqlite3.OperationalError:
        return None


def is_upgraded(db):
    return select(db, "SELECT user_version = 2 AND NOT EXISTS (SELECT 1 FROM sqlite_schema"
                  " WHERE name = 'migration') FROM pragma_user_version") == [(1,)]


@dataclass
class Subject:
    old: Path
    upgraded: Path  # with no interruption


@pytest.fixture(scope="module")
def subject():
    """INLINEWATCH_TEST_FORMAT_1 may name another database to use."""
    with contextlib.closing(Lab()) as lab:
        old = lab.folder / "old.db"
        shutil.copyfile(os.environ.get("INLINEWATCH_TEST_FORMAT_1", RELEASED), old)
        if "INLINEWATCH_TEST_FORMAT_1" not in os.environ:
            copies = "".join(line for i in range(DOUBLINGS) for line in doubling(10000 << i))
            # Inferred decisions are added up, so a slice that is done twice would show.
            execute(old, "BEGIN; UPDATE node SET flags = flags | 1 WHERE ordinal % 3 = 0"
                    f" AND il_offset NOT NULL; {copies} COMMIT; PRAGMA journal_mode = WAL")
        shutil.copyfile(old, lab.db)
        assert lab.daemon("--no-attach").wait_until_serving().stop() == 0
        yield Subject(old, lab.db)


def some_listings(lab, db, old):
    methods = select(old, "SELECT y.method, b.hash FROM listing l JOIN body y ON y.id = l.body"
                     " JOIN build_module m USING (module) JOIN build b ON b.id = m.build")
    daemon = lab.daemon("--no-attach", db=db)
    found = [daemon.get(f"/v1/methods/{method}/il", build=build)
             for method, build in random.Random(1).sample(methods, LISTINGS_COMPARED)]
    assert daemon.stop() == 0
    return found


def assert_whole(lab, subject):
    assert select(lab.db, "PRAGMA integrity_check") == [("ok",)]
    assert contents(lab.db) == contents(subject.upgraded)
    assert some_listings(lab, lab.db, subject.old) == some_listings(lab, subject.upgraded,
                                                                    subject.old)


def kill_after_a_commit(lab, seconds):
    before = place(lab.db)
    daemon = lab.adopt(Child([INLINEWATCHD, "--config", "/dev/null", "--no-attach",
                              "--listen", "127.0.0.1:0", "--db", lab.db]))
    wait_for(lambda: place(lab.db) != before or is_upgraded(lab.db), "a commit")
    time.sleep(seconds)
    faults.kill_with_worker(daemon)


@pytest.mark.slow
def test_the_views_give_the_same_rows_and_no_space_is_left_over(subject):
    assert old_views(subject.upgraded) == old_views(subject.old)
    assert select(subject.upgraded, "PRAGMA freelist_count") == [(0,)]


@pytest.mark.slow
def test_kills_at_any_point_lose_nothing(lab, subject):
    chance = random.Random(17)
    kills = 0
    for _ in range(KILLS):
        if kills >= KILLS:
            break
        shutil.copyfile(subject.old, lab.db)
        places = []
        while not is_upgraded(lab.db):
            kill_after_a_commit(lab, chance.uniform(0, 0.1))
            places.append(place(lab.db))
        assert places[:-1] == sorted(set(places[:-1]))
        assert_whole(lab, subject)
        execute(lab.db, "PRAGMA wal_checkpoint(TRUNCATE)")
        kills += len(places) - 1
    assert kills


@pytest.mark.slow
def test_a_half_upgraded_file_gives_no_wrong_answer(lab, subject):
    shutil.copyfile(subject.old, lab.db)
    kill_after_a_commit(lab, 0)
    reached = place(lab.db)
    # Release 1.0.0 refuses any version above its own.
    assert reached and select(lab.db, "PRAGMA user_version") == [(2,)]
    for view in OLD_COLUMNS:
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            select(lab.db, f"SELECT * FROM {view}")

    def sites(db):
        return inlinewatch("callsites", "--db", db, "--format", "csv", "--order", "desc").stdout
    assert sites(lab.db) == sites(subject.upgraded)
    assert place(lab.db) == reached


@pytest.mark.slow
def test_a_full_disk_only_delays_it(lab, subject):
    with faults.small_disk(lab.db.parent, 64 + 2 * (subject.old.stat().st_size >> 20)) as folder:
        shutil.copyfile(subject.old, lab.db)
        kill_after_a_commit(lab, 0)
        execute(lab.db, "PRAGMA wal_checkpoint(TRUNCATE)")
        with faults.full_disk(folder):
            daemon = lab.daemon("--no-attach")
            # Room for a log of a few pages, then for more, so that each fails somewhere else.
            for freed in (64 << 10, 256 << 10):
                wait_for(lambda: "disk is full" in daemon.request("/healthz").text, "the cause")
                os.truncate(folder / "ballast", (folder / "ballast").stat().st_size - freed)
                time.sleep(1.5)
            assert place(lab.db)
        assert daemon.wait_until_serving().stop() == 0
        assert daemon.output.count("disk is full") == 1
        assert_whole(lab, subject)


def test_nobody_waits_for_an_upgrade_or_kills_it(lab):
    shutil.copyfile(RELEASED, lab.db)
    execute(lab.db, "CREATE TRIGGER endless AFTER UPDATE ON module BEGIN SELECT count(*) FROM"
            " (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n);"
            " END")
    before = contents(lab.db)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(lab.folder / "notify"))
        systemd.settimeout(DEADLINE_SECONDS)
        daemon = lab.daemon("--diagnostic-port", lab.folder / "port", env={
            "NOTIFY_SOCKET": lab.folder / "notify", "WATCHDOG_USEC": 400_000})
        for word in (b"READY=1", b"WATCHDOG=1"):
            wait_for(lambda: word in systemd.recv(1000), word)

    for path in ("/healthz", "/v1/status"):
        reply = daemon.request(path)
        assert reply.status == 503 and f"upgrading {lab.db}: step 1 of" in reply.text
    Churn(lab, env={"DOTNET_DiagnosticPorts": lab.folder / "port"}).compile(1)
    assert daemon.stop() == 0
    assert "the next start carries on" in daemon.output
    assert contents(lab.db) == before


def test_the_users_own_views_survive(lab):
    shutil.copyfile(RELEASED, lab.db)
    execute(lab.db, "CREATE VIEW mine AS SELECT id FROM callsites WHERE own ORDER BY build, id")
    before = select(lab.db, "SELECT * FROM mine")
    daemon = lab.daemon("--no-attach").wait_until_serving()
    assert f"upgraded {lab.db} from format 1 to 2" in daemon.output
    assert before and select(lab.db, "SELECT * FROM mine") == before


def test_a_file_on_a_read_only_disk_can_be_queried(lab):
    with faults.small_disk(lab.db.parent) as folder:
        shutil.copyfile(RELEASED, lab.db)
        execute(lab.db, "PRAGMA journal_mode = WAL")
        faults.make_read_only(folder)
        assert "Cart.Total" in inlinewatch("why", "--db", lab.db, "Cart.Total").stdout
