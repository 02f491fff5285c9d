"""Every fault of a busy host, at random and on top of each other.

INLINEWATCH_SOAK_SECONDS sets the length, and INLINEWATCH_SOAK_SEED repeats a run's faults.
"""
import collections
import os
import random
import time

import pytest

from harness import faults
from harness.churn import select
from harness.soak import Host, audit, now
from harness.watching import needs_namespaces

SECONDS = int(os.environ.get("INLINEWATCH_SOAK_SECONDS", 20 * 60))
SEED = int(os.environ.get("INLINEWATCH_SOAK_SEED", random.randrange(1_000_000)))
DELAY_SECONDS_MAX = 5


def play_round(host, chance):
    troubles = chance.sample(Host.TROUBLES, chance.randint(1, 2))
    events = chance.choices(Host.EVENTS, k=chance.randint(1, 3))
    print(now(), *(step.__name__ for step in troubles + events))
    with host.suffering(troubles):
        for event in events:
            time.sleep(chance.uniform(0, 2))
            event(host)
        time.sleep(chance.uniform(0, 3))
    host.await_recovery()
    host.end_visits()


def soak(lab):
    chance = random.Random(SEED)
    host = Host(lab, chance)
    host.await_recovery()
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        play_round(host, chance)
    for service in host.running.values():
        service.finish()
        host.daemon.wait_for_process(service.pid, "exited")
    assert host.daemon.stop() == 0
    return host


@needs_namespaces
@faults.needs_fuse
@pytest.mark.slow
def test_no_program_waits_and_no_loss_is_silent(lab):
    print(f"INLINEWATCH_SOAK_SEED={SEED}")
    with faults.small_disk(lab.db.parent, megabytes=64 + SECONDS // 6):
        host = soak(lab)
        fates = sum((audit(lab.db, service) for service in host.history), collections.Counter())
        assert select(lab.db, "PRAGMA integrity_check") == [("ok",)]

    delay = max(service.longest_delay() for service in host.history)
    print(f"{len(host.history)} programs, delayed by {delay:.1f} s at most:", dict(fates))
    assert fates["silently lost"] == 0
    assert fates["stored"] > 0
    assert delay <= DELAY_SECONDS_MAX
    log = "".join(daemon.output for daemon in host.daemons)
    for name in host.running:
        assert f"-{name}) suspected" not in log
        assert f"-{name}) unreachable: it is set aside" not in log
