"""A first page must not cost more as history grows: no full scans, by plan and by instructions."""
import collections
import contextlib
import json
import re
import sqlite3

import pytest

from harness import dotnet, verdicts
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import TOOLS

EARLIER_BUILDS = 5
# Whatever grows with the code compiled, and the aliases by which the statements know it.
LARGE = {"compilation", "c", "node", "n", "tree", "t", "body", "call", "method", "m", "build_site",
         "build_tree", "decision_count", "compilation_count"}
# It holds only the explicit implementations of interfaces, which a name is matched against.
SMALL_INDEX = "INDEX method_explicit"
TWICE = "Shop.Money.Twice"
ROUND = "Shop.Money.Round"

# {name} stands for a member of the newest decision on Money.Round, the far end of the history.
REQUESTS = [
    "decisions", "decisions order=desc", "decisions inlined=false", "decisions pid={pid}",
    "decisions service={service}", "decisions build={build}",
    # Time is indexed by 10 s, and on a fast machine most of this history falls in one such period.
    "decisions since={time} build={build}", "decisions since=2100-01-01",
    "decisions after={id}", "decisions compilation={compilation}",
    "decisions callsite={callsite} build={build}", "decisions root_id={root_id} build={build}",
    f"decisions callee={ROUND} build={{build}}", "decisions caller=Cart.Later",
    "decisions tier=osr", "decisions reason=unheard-of", "decisions scope=own build={build}",
    "compilations", "compilations order=desc", "compilations build={build}",
    "compilations root=Cart.Later", "compilations tier=osr", "compilations/{compilation}",
    "callsites", "callsites order=desc", "callsites build={build}", "callsites verdict=refused",
    f"callsites callee={TWICE} build={{build}}", "callsites caller=Cart.Total build={build}",
    "callsites/{callsite}/history build={build}", "methods", f"methods q={TWICE}",
    "compilations scope=own service={service}",
    "callsites verdict=guarded", "callsites callee=Stream.Flush",
    "timeseries since={time} step=10s build={build}",
]
# These grow with the number of builds or processes, which is small beside their decisions.
SMALL_GROWTH_INSTRUCTIONS = 20_000


def copy_database(source, destination):
    with contextlib.closing(sqlite3.connect(f"file:{source}?mode=ro", uri=True)) as reading, \
            contextlib.closing(sqlite3.connect(destination)) as writing:
        reading.backup(writing)
    return destination


@pytest.fixture(scope="module")
def histories(module_lab):
    """A short history, and one that is several times longer, each with its newest decision."""
    lab = module_lab
    daemon = lab.daemon()

    def record_storm(number):
        verdicts.record(lab, daemon, 1, {
            **dotnet.JIT_STORM, "INLINEWATCH_SERVICE": f"{lab.service}-{number}"})

    def snapshot(name):
        verdicts.record(lab, daemon, 2, {"INLINEWATCH_SERVICE": f"{lab.service}-{name}"})
        newest = daemon.get("/v1/decisions", callee=ROUND, order="desc", limit=1)["items"][0]
        return copy_database(lab.db, lab.folder / f"{name}.db"), newest

    record_storm(0)
    short = snapshot("short")
    for number in range(EARLIER_BUILDS):
        record_storm(1 + number)
    return short, snapshot("long")


def cost(history, request_text):
    database, newest = history
    path, *parameters = request_text.format(**newest).split()
    report = json.loads(run([TOOLS / "query_cost", database, f"/v1/{path}", *parameters]).stdout)
    assert report["status"] == 200
    return report


@pytest.mark.parametrize("request_text", REQUESTS)
def test_cost_does_not_grow_with_history(histories, request_text):
    short, long = (cost(history, request_text) for history in histories)
    assert long["instructions"] <= 2 * short["instructions"] + SMALL_GROWTH_INSTRUCTIONS
    for statement, steps in long["plans"].items():
        for step in (step for step in steps if not step.endswith(SMALL_INDEX)):
            scanned = re.match(r"SCAN (\w+)|SEARCH (\w+) USING AUTOMATIC", step)
            assert not (scanned and set(scanned.groups()) & LARGE), f"{step} in {statement}"


def every_row(database, route, *options):
    printed = inlinewatch(route, "--db", database, "--limit", "all", "--format", "ndjson", *options)
    return [json.loads(line) for line in printed.stdout.splitlines()]


def test_a_narrowed_walk_gives_what_reading_everything_does(histories):
    database, _ = histories[1]
    rows = every_row(database, "decisions")
    callees = collections.Counter(row["callee_id"] for row in rows).most_common()
    reasons = collections.Counter(row["reason"] for row in rows if row["reason"]).most_common()
    cases = [("callee_id", callees[0][0]), ("callee_id", callees[-1][0]),
             ("reason", reasons[0][0]), ("reason", reasons[-1][0]), ("own", True)]
    for field, value in cases:
        options = ("--scope", "own") if field == "own" else ("--" + field.replace("_", "-"), value)
        expected = [row for row in rows if row[field] == value]
        assert expected
        assert every_row(database, "decisions", *options) == expected
        assert every_row(database, "decisions", *options, "--order", "desc") == expected[::-1]
