"""Each kind of loss lies in a stored gap, and moves a counter that the shipped alert watches."""
import os
import re
import shutil
import signal
import time

import pytest
import yaml

from harness import faults
from harness.child import run
from harness.churn import Churn, select
from harness.paths import ROOT
from harness.waiting import wait_for
from harness.watching import order, start_fake, start_watched, stopped, worker_of

ALERTS = ROOT / "dashboards" / "alerts.yml"
[ALERT] = [rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
           if rule["alert"] == "InlinewatchLosingEvents"]
DROPPED_BYTES = "inlinewatch_dropped_bytes_total"


def gaps_of(cause):
    return f'inlinewatch_gaps_total{{cause="{cause}"}}'


def watched_series(daemon):
    """The values of the series that the alert names."""
    names = "|".join(re.findall(r"inlinewatch_\w+", ALERT["expr"]))
    found = re.findall(rf"^((?:{names})(?:{{.*}})?) (\S+)$", daemon.request("/metrics").text, re.M)
    return {series: float(value) for series, value in found}


def now():
    return time.time_ns() // 1000


def assert_reported(daemon, cause, first, last, count=1):
    """Waits for the counter, and for a gap that holds the times from `first` to `last`."""
    wait_for(lambda: watched_series(daemon)[gaps_of(cause)] >= count, f"a count of {cause!r}")
    gaps = select(daemon.db, "SELECT started, ended FROM gap WHERE cause = ?", cause)
    assert any(started <= first and (ended or last) >= last for started, ended in gaps), gaps


@pytest.fixture
def daemon(lab):
    return lab.daemon()


@pytest.fixture
def program(lab, daemon):
    """It is recorded, and has lost nothing."""
    program = Churn(lab)
    daemon.wait_for_process(program.pid)
    program.compile(3)
    program.wait_until_stored(daemon, 3)
    assert set(watched_series(daemon).values()) == {0}
    return program


def timed(action, *arguments):
    first = now()
    action(*arguments)
    return first, now()


def test_a_killed_program_counts_and_one_that_exits_does_not(lab, daemon, program):
    leaving = start_watched(lab)
    daemon.wait_for_process(leaving.pid)
    leaving.finish()
    daemon.wait_for_process(leaving.pid, "exited")
    assert set(watched_series(daemon).values()) == {0}

    with stopped(worker_of(daemon.pid)):
        first, last = timed(program.compile, 2000)
        program.child.kill()
    row = daemon.wait_for_process(program.pid, "exited")
    assert row["coverage"] == "partial" and program.stored(daemon) < program.compiled
    [(newest,)] = select(lab.db, "SELECT max(time) FROM compilation")
    assert_reported(daemon, row["gaps"][0]["cause"], max(first, newest), last)


def test_each_death_of_the_worker_counts(daemon, program):
    for death in (1, 2):
        worker = worker_of(daemon.pid)
        with stopped(worker):
            times = timed(program.compile, 5)
            os.kill(worker, signal.SIGKILL)
        wait_for(lambda: daemon.output.count(") attached") > death, "another attach")
        daemon.wait_for_process(program.pid)
        # A counter in the worker's memory would stand at 1 both times.
        assert_reported(daemon, "the daemon stopped abruptly", *times, count=death)
        wait_for(lambda: not select(daemon.db, "SELECT * FROM gap WHERE ended IS NULL"), "its end")


def test_a_program_that_a_dying_worker_had_not_yet_stored(lab, daemon):
    worker = worker_of(daemon.pid)
    with stopped(worker):
        program = Churn(lab)
        daemon.expect(f"process {program.pid} .* attached")
        times = timed(program.compile, 1)
        program.child.kill()
        daemon.expect(f"process {program.pid} .* exited")
        os.kill(worker, signal.SIGKILL)
    assert "worker died" in daemon.wait_for_process(program.pid, "exited")["detail"]
    assert_reported(daemon, "the daemon stopped abruptly", *times)


@pytest.mark.slow
def test_a_cut_stream(daemon, program):
    with stopped(worker_of(daemon.pid)):
        program.compile(2000)
        times = timed(program.compile, 5)
        daemon.expect("detached")
    assert_reported(daemon, "it was not being recorded", *times)


@pytest.mark.slow
def test_a_failed_write_counts_before_and_after_it_can_be_stored(daemon, program):
    with faults.locked(daemon.db):
        times = timed(program.compile, 5)
        # Each is a start, three decisions and an end.
        wait_for(lambda: watched_series(daemon)["inlinewatch_unstored_events_total"] >= 25, "loss")
    wait_for(lambda: watched_series(daemon)[gaps_of("the database could not be written")], "a gap")
    [(started, ended)] = select(daemon.db, "SELECT started, ended FROM gap")
    assert started <= times[1] and ended >= times[0] - 1000


@pytest.mark.slow
def test_an_overflow(lab, daemon):
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    with stopped(daemon.pid, worker_of(daemon.pid)):
        order(child, "compile 3000")
        times = timed(order, child, "First")

    # A loss shows with the thread's next event that fits.
    def is_counted():
        order(child, "compile 1")
        return watched_series(daemon)[gaps_of("the runtime dropped events")]
    wait_for(is_counted, "the loss to be counted")
    assert_reported(daemon, "the runtime dropped events", *times)


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["program", "worker"])
def test_an_overflow_that_the_runtime_never_tells_of(lab, daemon, victim):
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    order(child, "threads 1")
    with stopped(daemon.pid, worker_of(daemon.pid)):
        order(child, "compile 3000")
        first, last = timed(order, child, "First")

    # The thread that lost events has no further one, and the stream will get no end.
    def has_caught_up():
        order(child, "threads 1")
        return select(lab.db, "SELECT 1 FROM process WHERE pid = ? AND last_seen > ?",
                      child.pid, last + 1_000_000)
    wait_for(has_caught_up, "the events of other threads")
    os.kill(child.pid if victim == "program" else worker_of(daemon.pid), signal.SIGKILL)
    wait_for(lambda: select(lab.db, "SELECT 1 FROM gap"), "a gap")
    assert select(lab.db, "SELECT 1 FROM gap WHERE started <= ?", first)


def test_dropped_bytes_are_those_that_could_not_be_decoded(lab, daemon):
    fake = start_fake(lab, "bad-end")
    daemon.wait_for_process(fake.pid)
    fake.finish()
    wait_for(lambda: watched_series(daemon)[DROPPED_BYTES], "dropped bytes")
    assert watched_series(daemon)[DROPPED_BYTES] == len(b"this is no block" * 9)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")
def test_each_watched_counter_fires_the_alert(lab, daemon):
    def case(moving):
        return {"interval": "1m",
                "input_series": [{"series": name, "values": "0 0 1" if name == moving else "0 0 0"}
                                 for name in series],
                "promql_expr_test": [{
                    "expr": f"count({ALERT['expr']})", "eval_time": "2m",
                    "exp_samples": [{"labels": "{}", "value": 1}] if moving else []}]}

    series = list(watched_series(daemon))
    assert gaps_of("it ended abruptly") in series
    cases = lab.folder / "cases.yml"
    cases.write_text(yaml.safe_dump({"tests": [case(name) for name in (None, *series)]}))
    run(["promtool", "test", "rules", cases])
