"""Runs tests/tools/simulate_deploys.c, and checks the history against what it was given."""
import itertools
import json

from harness.child import run
from harness.paths import TOOLS

VERDICTS = {"i": "inlined", "r": "refused", "u": "refused", "c": "refused", "g": "guarded",
            "m": "mixed"}


def expected_stretches(given):
    """The verdict, its first and last day, and whether it surely began on the first."""
    decided = [day for day, letter in enumerate(given) if letter != "."]
    for verdict, group in itertools.groupby(decided, lambda day: VERDICTS[given[day].lower()]):
        days = list(group)
        first = next((day for day in days if given[day].islower()), days[0])
        is_sure = first == days[0] > 0 and given[first].islower() and given[first - 1].islower()
        yield [verdict, first, days[-1], is_sure]


def simulate(db, deploys, sites):
    """Returns how many stretches were checked."""
    output = run([TOOLS / "simulate_deploys", db, deploys, sites], seconds=3600).stdout
    watched = [json.loads(line) for line in output.splitlines()]
    for site in watched:
        assert len(site["given"]) == deploys
        assert site["stretches"] == list(expected_stretches(site["given"])), site
    return sum(len(site["stretches"]) for site in watched)
