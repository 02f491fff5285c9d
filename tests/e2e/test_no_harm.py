"""Whatever happens to the daemon or to another process, a watched program goes on."""
import os
import signal
import socket
import sqlite3
import struct
from contextlib import ExitStack, closing

import pytest

from harness import dotnet
from harness.child import run
from harness.fake_runtime import MAGIC, text
from harness.faults import needs_fuse, start_with_hung_file
from harness.waiting import DEADLINE_SECONDS, wait_for
from harness.watching import (
    assert_placed, assert_records, children_of, configured_daemon, decisions_of, descriptors_of,
    needs_namespaces, order, reload, requests_to, resident_kib, socket_of, sockets_of,
    slowed, start_fake, start_watched, stopped, watched, worker_of)

# Far more events than a socket holds.
FLOOD = "compile 300"
EXIT_SECONDS_MAX = 5


def gap_causes(lab):
    with closing(sqlite3.connect(f"file:{lab.db}?mode=ro", uri=True)) as db:
        return [cause for cause, in db.execute("SELECT cause FROM gap")]


def wait_for_log(daemon, text, count):
    wait_for(lambda: daemon.output.count(text) >= count, f"{count} times {text!r}")


def test_stopped_worker_holds_no_program_and_recovers(lab):
    daemon = lab.daemon()
    leaving = [start_watched(lab, watched(runtime)) for runtime in (6, 10)]
    staying = start_watched(lab)
    for child in (*leaving, staying):
        daemon.wait_for_process(child.pid)

    with stopped(worker_of(daemon.pid)):
        for child in (*leaving, staying):
            order(child, FLOOD)
        for child in leaving:
            child.process.stdin.close()
        assert [child.process.wait(10) for child in leaving] == [0, 0]
        daemon.expect(f"process {staying.pid} .* detached: .* stalled")

    wait_for_log(daemon, f"{staying.pid} ({lab.service}) attached", 2)
    assert assert_records(daemon, staying)["coverage"] == "partial"
    assert "it was not being recorded" in gap_causes(lab)
    daemon.wait_for_process(leaving[0].pid, "exited")


@pytest.mark.slow
def test_slow_worker_holds_no_exit(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    assert_records(daemon, child)
    # It is never silent for long, and would take a minute to read all of this.
    with slowed(worker_of(daemon.pid), pause=2):
        order(child, "compile 1500")
        assert child.finish(EXIT_SECONDS_MAX) == 0
    row = daemon.wait_for_process(child.pid, "exited")
    assert (row["coverage"], gap_causes(lab)) == ("partial", ["it was not being recorded"])
    assert "cut off" in row["detail"]


def test_short_pause_of_the_worker_cuts_nothing(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    with stopped(worker_of(daemon.pid)):
        order(child, "compile 30")
    assert_records(daemon, child)
    assert gap_causes(lab) == []


def test_program_compiles_while_the_whole_daemon_is_stopped(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    with stopped(daemon.pid, worker_of(daemon.pid)):
        order(child, FLOOD)
        order(child, "First")
    assert_placed(daemon, "First", child.pid)


@pytest.mark.slow
def test_events_beyond_the_programs_buffer_are_counted(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    with stopped(daemon.pid, worker_of(daemon.pid)):
        order(child, "compile 3000")

    # A loss shows with the thread's next event that fits.
    def has_lost_events():
        order(child, "compile 1")
        return daemon.wait_for_process(child.pid)["lost_events"]
    wait_for(has_lost_events, "the loss to be counted")
    assert assert_records(daemon, child)["coverage"] == "partial"


def test_events_too_large_for_the_runtime_to_send(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    order(child, "named 10000")
    order(child, "named 40000")
    assert_records(daemon, child)
    assert "detached" not in daemon.output


def test_killed_daemon_leaves_no_trace_and_the_row_continues(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    before = assert_records(daemon, child)
    worker = worker_of(daemon.pid)
    with stopped(worker):
        order(child, FLOOD)
        daemon.stop(signal.SIGKILL)
        wait_for(lambda: sockets_of(child.pid) == 1, "the runtime to end the session")
    order(child, "Second")

    after = assert_records(lab.daemon(), child, "Third")
    assert (after["id"], after["coverage"]) == (before["id"], "partial")
    assert gap_causes(lab)
    assert child.finish(10) == 0


def test_killed_worker_is_replaced(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    off = start_watched(lab, env={"DOTNET_EnableDiagnostics": 0})
    before = assert_records(daemon, child)
    daemon.wait_for_process(off.pid, "unreachable")

    os.kill(worker_of(daemon.pid), signal.SIGKILL)
    wait_for_log(daemon, ") attached", 2)
    assert assert_records(daemon, child, "Second")["id"] == before["id"]
    assert sockets_of(child.pid) == 2
    daemon.wait_for_process(off.pid, "unreachable")


def test_stopped_and_flooding_programs_delay_no_other(lab):
    frozen, flooding = start_watched(lab), start_watched(lab)
    order(flooding, "flood")
    with stopped(frozen.pid):
        daemon = lab.daemon()
        daemon.wait_for_process(flooding.pid)
        assert_records(daemon, start_watched(lab))
        flooding.kill()
        assert "stopped or hung" in daemon.wait_for_process(frozen.pid, "unreachable")["detail"]
    assert_records(daemon, frozen)
    assert sockets_of(frozen.pid) == 2


@needs_namespaces
@needs_fuse
@pytest.mark.slow
def test_stopping_waits_for_what_is_queued(lab):
    # The recording of each waits 4 s, which the stop must sit out.
    programs = [start_with_hung_file(lab, f"app{number}") for number in range(3)]
    daemon = lab.daemon()
    wait_for_log(daemon, ") attached", len(programs))
    for program in programs:
        order(program, "First")
    assert daemon.stop(seconds=40) == 0
    served = lab.daemon("--no-attach")
    assert all(decisions_of(served, "First", program.pid) for program in programs)


@needs_namespaces
@needs_fuse
@pytest.mark.slow
def test_dead_mount_hangs_nothing_else(lab):
    hung = start_with_hung_file(lab, "app")
    daemon = lab.daemon()
    daemon.wait_for_process(hung.pid)
    order(hung, "First")
    assert_records(daemon, start_watched(lab))
    assert {row["line"] for row in decisions_of(daemon, "First", hung.pid)} == {None}
    assert daemon.stop(seconds=30) == 0


def test_stop_comes_on_a_new_connection_while_draining(lab):
    fake = start_fake(lab)
    daemon = lab.daemon()
    daemon.wait_for_process(fake.pid)
    assert daemon.stop(seconds=10) == 0
    assert requests_to(fake) == ["info", "collect5", "stop"]
    assert fake.output.count("connection") == 3 and "drained" in fake.output


def test_shutdown_does_not_wait_for_a_stopped_program(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    daemon.wait_for_process(child.pid)
    with stopped(child.pid):
        assert daemon.stop(seconds=10) == 0
    order(child, "First")
    wait_for(lambda: sockets_of(child.pid) == 1, "the session to end")


def test_misbehaving_runtimes(lab):
    fakes = {behaviour: start_fake(lab, behaviour)
             for behaviour in ("old", "refuses", "bad-reply", "bad-stream")}
    excluded = start_fake(lab, env={"INLINEWATCH_SERVICE": f"{lab.service}-not"})
    daemon = lab.daemon("--exclude", "*-not")

    daemon.wait_for_process(fakes["old"].pid)
    for behaviour, cause in (("refuses", "0x8badf00d"), ("bad-reply", "not a .NET runtime"),
                             ("bad-stream", "cannot be read")):
        assert cause in daemon.wait_for_process(fakes[behaviour].pid, "unreachable")["detail"]
    assert_records(daemon, start_watched(lab))
    uptime = daemon.get("/v1/status")["uptime_seconds"] + 1

    assert requests_to(fakes["old"]) == ["info", "collect5", "collect4", "collect2"]
    # The delay starts at a second and doubles.
    for behaviour in ("refuses", "bad-reply", "bad-stream"):
        assert 2 ** (requests_to(fakes[behaviour]).count("info") - 2) <= uptime
    assert "connection" not in excluded.output


def test_exit_right_after_a_broken_stream_leaves_a_gap(lab):
    fake = start_fake(lab, "bad-end")
    daemon = lab.daemon()
    daemon.wait_for_process(fake.pid)
    with stopped(worker_of(daemon.pid)):
        fake.finish()
        daemon.expect(f"process {fake.pid} .* exited")
    row = daemon.wait_for_process(fake.pid, "exited")
    assert (row["coverage"], gap_causes(lab)) == ("partial", ["it was not being recorded"])
    assert "could not be read" in row["detail"]


def test_a_killed_program_keeps_its_rows_and_is_marked(lab):
    daemon = lab.daemon()
    killed, leaving = start_watched(lab), start_watched(lab)
    for child in (killed, leaving):
        assert_records(daemon, child)
    killed.kill()
    leaving.finish()
    assert "abruptly" in daemon.wait_for_process(killed.pid, "exited")["detail"]
    assert daemon.wait_for_process(leaving.pid, "exited")["detail"] is None
    assert_placed(daemon, "First", killed.pid)


def test_a_session_that_has_ended_is_not_stopped(lab):
    """Its id may be another tool's by now."""
    fake = start_fake(lab, "hangs-up")
    daemon = lab.daemon()
    daemon.wait_for_process(fake.pid)
    assert daemon.stop() == 0
    assert set(requests_to(fake)) == {"info", "collect5"}


def start_silent_session(path):
    """CollectTracing2 with a buffer of 1 MB, for a provider that does not exist."""
    payload = struct.pack("<II?IQI", 1, 1, False, 1, 1, 4) + text("Silent") + struct.pack("<I", 0)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(DEADLINE_SECONDS)
    connection.connect(str(path))
    connection.sendall(MAGIC + struct.pack("<HBBH", 20 + len(payload), 2, 3, 0) + payload)
    assert connection.recv(20)[16:18] == b"\xff\0"
    return connection


def test_a_runtime_with_no_session_to_spare(lab):
    child = start_watched(lab)
    with ExitStack() as sessions:
        for _ in range(64):
            sessions.enter_context(start_silent_session(socket_of(lab, child.pid)))
        daemon = lab.daemon()
        assert "64 trace sessions" in daemon.wait_for_process(child.pid, "unreachable")["detail"]
        order(child, "First")


PLUG_IN = """
public static class PlugIn
{
    static int Twice(int value) => value * 2;
    public static int Each(int value) => Twice(value);
    public static int Last(int value) => Twice(value);
}"""
HOST = """
using System;
using System.Runtime.Loader;

Console.WriteLine("ready");
string path = Console.ReadLine();
for (int left = 300; left >= 0; left--)
    new AssemblyLoadContext(null).LoadFromAssemblyPath(string.Format(path, left))
        .GetType("PlugIn").GetMethod(left > 0 ? "Each" : "Last")
        .Invoke(null, new object[] { 1 });
Console.ReadLine();
"""


def test_plug_ins_cannot_take_every_descriptor(lab):
    plug_in = dotnet.build("PlugIn", {"PlugIn.cs": PLUG_IN}, library=True)
    for number in range(301):
        plug_in.copy_to(lab.folder / f"copy{number}")
    host = start_watched(lab, dotnet.build("Host", {"Host.cs": HOST}), env=dotnet.UNTIERED)
    daemon = lab.daemon()
    daemon.wait_for_process(host.pid)
    host.send(str(lab.folder / "copy{0}" / "PlugIn.dll"))
    rows = daemon.wait_for_items("/v1/decisions", caller="PlugIn.Last")
    assert [row["line"] for row in rows] == [6]
    held = descriptors_of(worker_of(daemon.pid))
    assert 200 < sum(path.endswith(".pdb") for path in held) <= 256


def cycle(daemon, config, children):
    attached = daemon.output.count(") attached")
    detached = daemon.output.count(") detached")
    reload(daemon, config, "[watch]\nexclude = *\n")
    wait_for_log(daemon, ") detached", detached + len(children))
    wait_for(lambda: all(sockets_of(child.pid) == 1 for child in children), "the sessions to end")
    reload(daemon, config, "")
    wait_for_log(daemon, ") attached", attached + len(children))


@pytest.mark.parametrize("cycles", [5, pytest.param(200, marks=pytest.mark.slow)])
def test_attach_and_detach_cycles_leave_nothing_behind(lab, cycles):
    children = [start_watched(lab, watched(runtime)) for runtime in (6, 10)]
    daemon, config = configured_daemon(lab, "")
    for child in children:
        assert_records(daemon, child)
    pids = [daemon.pid, worker_of(daemon.pid), *(child.pid for child in children)]
    for _ in range(cycles // 10):
        cycle(daemon, config, children)
    descriptors = [len(descriptors_of(pid)) for pid in pids]
    memory = [resident_kib(pid) for pid in pids]

    for _ in range(cycles):
        cycle(daemon, config, children)

    wait_for(lambda: all(len(descriptors_of(pid)) <= count
                         for pid, count in zip(pids, descriptors)), "descriptors to be closed")
    wait_for(lambda: children_of(daemon.pid) == [pids[1]], "errands to end")
    growth = [resident_kib(pid) - before for pid, before in zip(pids, memory)]
    print("growth in KiB of the broker, the worker and the programs:", growth)
    assert growth[0] < 256 and max(growth) < 4096
    for child in children:
        assert_records(daemon, child, "Second")
    assert len(daemon.items("/v1/processes", service=lab.service)) == len(children)


@pytest.mark.slow
def test_attaching_as_the_socket_appears(lab):
    daemon = lab.daemon()
    for runtime in dotnet.ALL_RUNTIMES * 25:
        child = start_watched(lab, watched(runtime))
        daemon.wait_for_process(child.pid)
        order(child, "First")
        assert child.finish() == 0
        assert_placed(daemon, "First", child.pid)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", [6, 10])
def test_short_lived_threads(lab, runtime):
    daemon = lab.daemon()
    child = start_watched(lab, watched(runtime), env={"DOTNET_GCgen0size": "100000"})
    daemon.wait_for_process(child.pid)
    order(child, "threads 500")
    before = resident_kib(child.pid)
    order(child, "threads 1000")
    assert_records(daemon, child)
    print("growth in KiB:", resident_kib(child.pid) - before)
    # Less than one trace buffer of 100 kB kept for each thread, by far.
    assert resident_kib(child.pid) - before < 20 << 10


@pytest.mark.slow
def test_stream_longer_than_4_gib(lab):
    fake = start_fake(lab, "endless")
    daemon = lab.daemon()
    fake.expect("wrote 4 GiB", seconds=300)
    wait_for(lambda: daemon.get("/v1/status")["queued_bytes"] == 0, "the backlog to empty")
    daemon.wait_for_process(fake.pid)
    assert requests_to(fake) == ["info", "collect5"]
    assert resident_kib(worker_of(daemon.pid)) < 100 << 10


@pytest.mark.slow
def test_other_tools_work_beside_us(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    assert_records(daemon, child)
    env = {"TMPDIR": lab.temporary}
    trace, counters = lab.folder / "other.nettrace", lab.folder / "counters.csv"
    common = ("collect", "-p", child.pid, "--duration", "00:00:00:03")

    run(dotnet.tool("dotnet-trace").command(*common, "-o", trace), env)
    run(dotnet.tool("dotnet-counters").command(*common, "-o", counters), env)

    assert "Watched".encode("utf-16-le") in trace.read_bytes()
    assert "System.Runtime" in counters.read_text()
    assert_records(daemon, child, "Second")
    assert daemon.output.count(") attached") == 1


@pytest.mark.slow
def test_worker_that_stays_stopped_is_replaced(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    assert_records(daemon, child)
    with stopped(worker_of(daemon.pid)):
        wait_for_log(daemon, ") attached", 2)
    assert_records(daemon, child, "Second")
