"""A process whose files hang or cannot be opened harms its own record, and no other."""
import contextlib
import sqlite3

import pytest

from harness import faults
from harness.churn import Churn, select
from harness.waiting import wait_for
from harness.watching import (
    children_of, decisions_of, needs_namespaces, order, start_watched, stopped, watched)

pytestmark = [needs_namespaces, faults.needs_fuse, pytest.mark.slow]

GAVE_UP = "does not answer"


def has_given_up(db):
    """Whether any row tells of a file that was waited for in vain."""
    with contextlib.closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return any(GAVE_UP in line for line in connection.iterdump())


def start_with_hung_source(lab, name):
    hung = start_watched(lab, ["unshare", "-m", *watched().command()])
    faults.mount_dead(lab, hung.pid, watched().folder.parent / "src")
    return hung


def await_hung_errand(daemon):
    wait_for(lambda: any(faults.waits_for_dead_mount(pid) for pid in children_of(daemon.pid)),
             "an errand to hang")


@pytest.mark.parametrize("start", [faults.start_with_hung_file, start_with_hung_source])
def test_others_are_recorded_while_a_file_is_waited_for(lab, start):
    daemon = lab.daemon()
    other = Churn(lab)
    daemon.wait_for_process(other.pid)
    other.compile(1)
    other.wait_until_stored(daemon, 1)
    with stopped(daemon.pid):
        hung = start(lab, "app")
    await_hung_errand(daemon)

    other.compile(5)
    other.wait_until_stored(daemon, 6)
    assert not has_given_up(lab.db)

    order(hung, "First")
    assert [row["il_offset"] for row in decisions_of(daemon, "First", hung.pid)] == [6, 1]
    assert has_given_up(lab.db)
    assert select(lab.db, "SELECT * FROM gap") == []


def stored_code(db):
    """Each method of the watched program, with its source file's name and its calls."""
    return select(db, "SELECT y.token, y.flags, y.line, f.path,"
                  " (SELECT length(offsets) FROM call_list WHERE body = y.id) FROM body y"
                  " JOIN module o ON o.id = y.module JOIN assembly a ON a.id = o.assembly"
                  " LEFT JOIN file f ON f.id = y.file WHERE a.name = 'watched' ORDER BY 1")


def test_a_rollback_during_the_wait_leaves_no_row_missing(lab):
    undisturbed = lab.daemon(db=lab.folder / "undisturbed.db")
    child = start_watched(lab)
    undisturbed.wait_for_process(child.pid)
    child.finish()
    assert undisturbed.stop() == 0

    with faults.small_disk(lab.db.parent):
        daemon = lab.daemon()
        other = Churn(lab)
        daemon.wait_for_process(other.pid)
        with faults.failing_writes(lab.db):
            with stopped(daemon.pid):
                hung = start_with_hung_source(lab, "app")
            await_hung_errand(daemon)
            other.compile(5)
            daemon.expect("the disk is full")
        daemon.wait_for_process(hung.pid)
        hung.finish()
        daemon.wait_for_process(hung.pid, "exited")
        assert stored_code(lab.db) == stored_code(undisturbed.db) != []
