"""Every fault of a busy host, at random and on top of each other.

INLINEWATCH_SOAK_SECONDS sets the length, and INLINEWATCH_SOAK_SEED repeats a run's faults.
A run goes on until it has had every fault, however short it is set.
"""
import collections
import os
import random
import re
import time

import pytest

from harness import faults
from harness.churn import select
from harness.soak import Host, audit, now
from harness.watching import needs_namespaces

SECONDS = int(os.environ.get("INLINEWATCH_SOAK_SECONDS", 20 * 60))
SEED = int(os.environ.get("INLINEWATCH_SOAK_SEED", random.randrange(1_000_000)))
DELAY_SECONDS_MAX = 5
CRASHES_MAX = 3


def dealt(chance, steps):
    """Each of them once, and then again in another order."""
    while True:
        yield from chance.sample(steps, len(steps))


def rounds(chance):
    """Yields the troubles that last through a round, and the events that happen in it."""
    troubles, events = dealt(chance, Host.TROUBLES), dealt(chance, Host.EVENTS)
    while True:
        yield ({next(troubles) for _ in range(chance.randint(1, 2))},
               [next(events) for _ in range(chance.randint(1, 3))])


def play_round(host, troubles, events):
    print(now(), *sorted(step.__name__ for step in troubles), "|",
          *(step.__name__ for step in events))
    with host.suffering(troubles):
        for event in events:
            time.sleep(host.chance.uniform(0, 2))
            event(host)
        time.sleep(host.chance.uniform(0, 3))
    host.end_round()


def soak(host):
    """Returns how often each fault was played."""
    played = collections.Counter()
    end = time.monotonic() + SECONDS
    host.await_recovery()
    for troubles, events in rounds(host.chance):
        play_round(host, troubles, events)
        played.update(step.__name__ for step in [*troubles, *events])
        if time.monotonic() > end and len(played) == len(Host.TROUBLES + Host.EVENTS):
            break
    host.finish()
    return played


def longest_delays(host):
    delays = [service.delays() for service in host.history]
    delays += [{"exit": seconds} for seconds in host.visitors_exits]
    return {kind: round(max(delay.get(kind, 0) for delay in delays), 2) for kind in delays[0]}


def counted_gaps(daemon):
    found = re.findall(r'^inlinewatch_gaps_total{cause="(.*)"} ([1-9]\d*)$',
                       daemon.request("/metrics").text, re.MULTILINE)
    return {cause: int(count) for cause, count in found}


def crashes_by_culprit(host):
    """The most that each process caused in one run of the daemon."""
    most = collections.Counter()
    for daemon in host.daemons:
        blamed = re.findall(r"process (\d+) .* suspected", daemon.output)
        deaths = re.findall("the worker (?:died: (?!Killed)|exited)", daemon.output)
        assert len(deaths) <= len(blamed), f"the worker crashed by itself:\n{daemon.output}"
        most |= collections.Counter(map(int, blamed))
    return most


@needs_namespaces
@faults.needs_fuse
@pytest.mark.slow
def test_no_program_waits_and_no_loss_is_silent(lab, capsys):
    def tell(name, figures):
        with capsys.disabled():
            print(f"{name}: {figures}", flush=True)

    tell("seed", SEED)
    with faults.small_disk(lab.db.parent, megabytes=128 + SECONDS // 3):
        host = Host(lab, random.Random(SEED))
        tell("faults", dict(sorted(soak(host).items())))
        tell("programs", len(host.history) + len(host.visitors_exits))
        delays = longest_delays(host)
        tell("longest delays in seconds", delays)
        crashes = crashes_by_culprit(host)
        tell("most crashes before setting aside", max(crashes.values()))

        reader = lab.daemon("--no-attach")
        fates = sum((audit(reader, service) for service in host.history), collections.Counter())
        tell("compilations", dict(fates))
        gaps = counted_gaps(reader)
        tell("gaps", gaps)
        integrity = select(lab.db, "PRAGMA integrity_check")
        tell("integrity_check", integrity[0][0])
        gap_causes = {cause for cause, in select(lab.db, "SELECT DISTINCT cause FROM gap")}
        hung_files = select(lab.db, "SELECT 1 FROM module WHERE no_lines LIKE '%not answer%'")

    assert fates["silently lost"] == 0 and fates["stored"] > 0
    assert max(delays.values()) <= DELAY_SECONDS_MAX
    assert integrity == [("ok",)]
    assert gap_causes <= set(gaps)
    assert set(crashes) == host.culprits and max(crashes.values()) <= CRASHES_MAX
    assert hung_files
