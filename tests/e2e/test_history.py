"""The lists of decisions and call sites, on a recorded database that is then made longer."""
import contextlib
import json
import shutil
import sqlite3

import pytest

from harness import promises
from harness.churn import select
from harness.daemon import inlinewatch
from harness.packed_trees import run_script

# Enough for several batches of the walk.
REPEATS = 30
DISCARDED = 2
GUARDED = 4


@pytest.fixture
def database(tmp_path):
    return shutil.copy(promises.RELEASES / "1.0.0" / "inlinewatch.db", tmp_path)


def edit(database, script):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        run_script(connection, script)


def rows(database, route, *options):
    printed = inlinewatch(route, "--db", database, "--limit", "all", "--format", "ndjson", *options)
    return [json.loads(line) for line in printed.stdout.splitlines()]


def test_filters_agree_with_the_view_when_processes_take_turns(database):
    edit(database, f"""
        WITH RECURSIVE turn (number) AS
            (SELECT 1 UNION ALL SELECT number + 1 FROM turn WHERE number < {REPEATS})
        INSERT INTO compilation (process, time, tree, tier, flags)
        SELECT process, time, tree, tier, flags FROM turn, compilation ORDER BY number, tree % 7;
        UPDATE compilation_count SET last_compilation = (SELECT max(id) FROM compilation);""")
    sample = [row for row in rows(database, "decisions") if row["callsite"] and row["reason"]][-1]
    for names in (["pid"], ["build", "tier"], ["callsite"], ["reason", "pid"], ["root", "build"],
                  ["caller", "callee", "tier"]):
        condition = " AND ".join(f"{name} = '{sample[name]}'" for name in names)
        expected = [found for found, in select(
            database, f"SELECT id FROM decisions WHERE {condition} ORDER BY compilation, ordinal")]
        options = [f"--{name}={sample[name]}" for name in names]
        assert len(expected) > REPEATS
        for order, ids in (("asc", expected), ("desc", expected[::-1])):
            listed = rows(database, "decisions", *options, "--order", order)
            assert [row["id"] for row in listed] == ids, options


def test_an_unknown_caller_is_not_method_0(database):
    edit(database, "UPDATE node SET caller = NULL")
    assert rows(database, "decisions")
    assert rows(database, "decisions", "--caller-id", "0") == []


def test_a_discarded_inline_is_not_a_target(database):
    def targets():
        return [row["targets"] for row in rows(database, "callsites") if row["targets"]]

    before = targets()
    edit(database, f"""
        INSERT INTO node (tree, ordinal, parent, depth, caller, il_offset, callee, flags)
        SELECT tree, ordinal + 1000, parent, depth, caller, il_offset, caller, flags | {DISCARDED}
        FROM node WHERE reason IS NULL AND flags & {GUARDED}""")
    assert before and targets() == before
