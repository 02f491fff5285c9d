"""`inlinewatch try` on real libraries: its false verdicts, what it finds, and where that ranks.

It is long, so these variables cut it into pieces: TRY_WORKLOADS names some, with commas;
TRY_NOOPS counts the empty changes on each, and TRY_NOOP_BUDGET is that of one; TRY_BUDGET is that
of --auto, and 0 skips it; and TRY_CHECK_BUDGET is for measuring its recommendation again.
"""
import json
import os
import sys
from dataclasses import dataclass, field

from bench import libraries
from bench.measuring import Row
from harness.daemon import inlinewatch

WORKLOADS = os.environ.get("TRY_WORKLOADS", "").replace(",", " ").split() or libraries.ASSEMBLIES
NOOPS = int(os.environ.get("TRY_NOOPS", 5))
BUDGET = os.environ.get("TRY_BUDGET", "3m")
CHECK_BUDGET = os.environ.get("TRY_CHECK_BUDGET", "20s")
NOOP_BUDGET = os.environ.get("TRY_NOOP_BUDGET", "20s")
LEAST_GAINS = {"inflater": 0.08, "inflater-binary": 0.08, "inflater-base64": 0.08}
TOP_RANKS = 5
FALSE_VERDICTS_MAX = 1 / 20
SECONDS_MAX = 3600


def on_workload(workload, command, *options):
    return inlinewatch(command, "--own", libraries.ASSEMBLIES[workload], *options, "--",
                       *libraries.command(workload), seconds=SECONDS_MAX).stdout


def trial(workload, *options):
    """The best item, or None."""
    items = json.loads(on_workload(workload, "try", "--format", "json", *options))["items"]
    return items[0] if items else None


def change_of(item):
    if item["low"] is None:
        return item["verdict"]
    return (f"{item['change']:+.1%} ({item['low']:+.1%} to {item['high']:+.1%}) in "
            f"{item['runs']} runs, {item['verdict']}")


def short(method):
    return ".".join(method.partition("(")[0].split(".")[-2:])


@dataclass
class Tally:
    """For the rows that sum up all workloads."""
    searches: int = 0
    rechecks: list = field(default_factory=list)  # whether each recommendation held
    ranks: list = field(default_factory=list)  # of each recommended method
    empty_verdicts: list = field(default_factory=list)


def count_false(verdicts):
    return sum(verdict in ("faster", "slower") for verdict in verdicts)


def is_top(rank):
    return rank is not None and rank <= TOP_RANKS


def empty_changes(workload, tally):
    verdicts = [trial(workload, "--env", "NOTHING=1", "--budget", NOOP_BUDGET)["verdict"]
                for _ in range(NOOPS)]
    tally.empty_verdicts += verdicts
    yield Row(f"A change that does nothing: {workload}", "Counted below",
              f"{count_false(verdicts)} of {NOOPS} false, "
              f"{verdicts.count('inconclusive')} inconclusive", True)


def ranks(lab, workload, methods):
    """In a recording of its own, as a user would make it. None for a method in no finding."""
    db = lab.folder / f"{workload}.db"
    on_workload(workload, "run", "--db", db)
    reply = inlinewatch("findings", "--db", db, "--limit", "all", "--format", "json").stdout
    findings = json.loads(reply)["items"]
    return [next((rank for rank, row in enumerate(findings, 1)
                  if method in (row["edit_method"], row["callee"])), None) for method in methods]


def search(lab, workload, tally):
    best = trial(workload, "--auto", "--budget", BUDGET)
    tally.searches += 1
    methods = best["methods"] if best and best["verdict"] == "faster" else []
    least = LEAST_GAINS.get(workload)
    found = f"{', '.join(map(short, best['methods']))}: {change_of(best)}" if best else "Nothing"
    yield Row(f"try --auto --budget {BUDGET}: {workload}",
              f"At least {least:.0%}" if least else "None",
              found if methods or not best else f"Nothing; the best was {found}",
              not least or bool(methods) and best["change"] <= -least)
    if not methods:
        return
    fresh = trial(workload, "--budget", CHECK_BUDGET,
                  *(word for method in methods for word in ("--inline", method)))
    holds = fresh["change"] is not None and fresh["verdict"] != "slower"
    tally.rechecks.append(holds)
    yield Row(f"The same, measured afresh: {workload}", "Not slower", change_of(fresh), holds)
    places = ranks(lab, workload, methods)
    tally.ranks += places
    yield Row(f"Their ranks among the findings: {workload}", f"In the top {TOP_RANKS}",
              ", ".join(str(place or "none") for place in places), all(map(is_top, places)))


def totals(tally):
    if tally.empty_verdicts:
        wrong, tries = count_false(tally.empty_verdicts), len(tally.empty_verdicts)
        yield Row("A change that does nothing is called faster or slower", "At most 1 in 20",
                  f"{wrong} of {tries}", wrong <= tries * FALSE_VERDICTS_MAX)
    if tally.searches:
        yield Row("Recommendations that make a workload slower", "None",
                  f"{tally.rechecks.count(False)} of {len(tally.rechecks)}, "
                  f"in {tally.searches} workloads", all(tally.rechecks))
        yield Row(f"Recommended methods among the top {TOP_RANKS} findings", "All",
                  f"{sum(map(is_top, tally.ranks))} of {len(tally.ranks)}",
                  bool(tally.ranks) and all(map(is_top, tally.ranks)))


def measure(lab):
    if not set(WORKLOADS) <= set(libraries.ASSEMBLIES):
        sys.exit(f"TRY_WORKLOADS takes some of: {' '.join(libraries.ASSEMBLIES)}")
    tally = Tally()
    for workload in WORKLOADS:
        if BUDGET != "0":
            yield from search(lab, workload, tally)
        if NOOPS > 0:
            yield from empty_changes(workload, tally)
    yield from totals(tally)
