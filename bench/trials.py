"""`inlinewatch try` on real libraries: its false verdicts, what it finds, and where that ranks.

It is long, so these variables cut it into pieces: TRY_WORKLOADS names some, with commas;
TRY_NOOPS counts the empty changes on each; TRY_BUDGET is that of --auto, and 0 skips it; and
TRY_CHECK_BUDGET is that of every other experiment.
"""
import json
import os
import sys

from bench import libraries
from bench.measuring import Row
from harness.daemon import inlinewatch

WORKLOADS = os.environ.get("TRY_WORKLOADS", "").replace(",", " ").split() or libraries.ASSEMBLIES
NOOPS = int(os.environ.get("TRY_NOOPS", 5))
BUDGET = os.environ.get("TRY_BUDGET", "3m")
CHECK_BUDGET = os.environ.get("TRY_CHECK_BUDGET", "20s")
LEAST_GAINS = {"inflater": 0.08, "inflater-binary": 0.08}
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


def false_verdicts():
    wrong = 0
    for workload in WORKLOADS:
        verdicts = [trial(workload, "--env", "NOTHING=1", "--budget", CHECK_BUDGET)["verdict"]
                    for _ in range(NOOPS)]
        count = sum(verdict in ("faster", "slower") for verdict in verdicts)
        wrong += count
        yield Row(f"A change that does nothing: {workload}", "Counted below",
                  f"{count} of {NOOPS} false, {verdicts.count('inconclusive')} inconclusive", True)
    tries = NOOPS * len(WORKLOADS)
    yield Row("A change that does nothing is called faster or slower", "At most 1 in 20",
              f"{wrong} of {tries}", wrong <= tries * FALSE_VERDICTS_MAX)


def ranks(lab, workload, methods):
    """In a recording of its own, as a user would make it. None for a method in no finding."""
    db = lab.folder / f"{workload}.db"
    on_workload(workload, "run", "--db", db)
    reply = inlinewatch("findings", "--db", db, "--limit", "all", "--format", "json").stdout
    findings = json.loads(reply)["items"]
    return [next((rank for rank, row in enumerate(findings, 1)
                  if method in (row["edit_method"], row["callee"])), None) for method in methods]


def search(lab, workload):
    best = trial(workload, "--auto", "--budget", BUDGET)
    methods = best["methods"] if best and best["verdict"] == "faster" else []
    least = LEAST_GAINS.get(workload)
    found = f"{', '.join(map(short, methods))}: {change_of(best)}" if methods else "Nothing"
    yield Row(f"try --auto --budget {BUDGET}: {workload}",
              f"At least {least:.0%}" if least else "None", found,
              not least or bool(methods) and best["change"] <= -least)
    if not methods:
        return
    fresh = trial(workload, "--budget", CHECK_BUDGET,
                  *(word for method in methods for word in ("--inline", method)))
    yield Row(f"The same, measured afresh: {workload}", "Not slower", change_of(fresh),
              fresh["change"] is not None and fresh["verdict"] != "slower")
    places = ranks(lab, workload, methods)
    yield Row(f"Their ranks among the findings: {workload}", f"In the top {TOP_RANKS}",
              ", ".join(str(place or "none") for place in places),
              all(place and place <= TOP_RANKS for place in places))


def measure(lab):
    if not set(WORKLOADS) <= set(libraries.ASSEMBLIES):
        sys.exit(f"TRY_WORKLOADS takes some of: {' '.join(libraries.ASSEMBLIES)}")
    if BUDGET != "0":
        for workload in WORKLOADS:
            yield from search(lab, workload)
    if NOOPS > 0:
        yield from false_verdicts()
