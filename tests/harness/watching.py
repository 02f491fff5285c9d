"""Helpers for tests of how the daemon treats processes, built on tests/programs/watched."""
import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from harness import dotnet
from harness.waiting import wait_for

NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def _can_unshare():
    return subprocess.run(["unshare", "-mpf", "true"], capture_output=True).returncode == 0


needs_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root, to act as other users")
needs_namespaces = pytest.mark.skipif(not _can_unshare(), reason="needs root, for namespaces")


def watched(runtime=dotnet.CURRENT):
    """One build, for the oldest runtime, serves them all."""
    return dotnet.Program(dotnet.build("watched", runtime=6).dll, runtime)


def start_watched(lab, command=None, **options):
    child = lab.start(command or watched(), **options)
    child.expect("^ready")
    return child


def order(child, line):
    """Sends a line to the watched program, and waits until it has obeyed."""
    done = len(re.findall("^done ", child.output, re.MULTILINE))
    child.send(line)
    child.expect(f"^done {done + 1}$")


def decisions_of(daemon, method, pid):
    rows = daemon.wait_for_items("/v1/decisions", root=f"Watched.{method}", pid=pid)
    return sorted(rows, key=lambda row: row["callee"])


def assert_placed(daemon, method, pid):
    """The offsets are known only if the daemon could read the process's assembly."""
    rows = decisions_of(daemon, method, pid)
    assert [(row["callee"], row["inlined"], row["il_offset"]) for row in rows] == [
        ("Watched.Opaque(int)", False, 6), ("Watched.Twice(int)", True, 1)]


def assert_records(daemon, child, method="First", pid=None):
    """Waits until the process is attached, has it compile a method, and returns its row."""
    pid = pid or child.pid
    daemon.wait_for_process(pid)
    order(child, method)
    assert_placed(daemon, method, pid)
    return daemon.wait_for_process(pid)


def children_of(pid):
    found = []
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        found += [int(word) for word in file.read_text().split()]
    return found


def only_child_of(pid):
    return wait_for(lambda: children_of(pid), f"a child of {pid}")[0]


def worker_of(broker_pid):
    def look():
        for pid in children_of(broker_pid):
            with contextlib.suppress(OSError):
                if b"--worker" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    return pid
    return wait_for(look, "the worker")


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def resident_kib(pid):
    return int(status_of(pid)["VmRSS"].split()[0])


def start_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19])


def descriptors_of(pid):
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def sockets_of(pid):
    """A runtime has one to listen on, and one more for each trace session."""
    return sum(target.startswith("socket:") for target in descriptors_of(pid))


@contextlib.contextmanager
def stopped(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def slowed(pid, pause=0.5, run=0.001):
    """Lets the process run for only a moment after each pause, as a starved one would."""
    handle = os.pidfd_open(pid)
    over = threading.Event()

    def throttle():
        with contextlib.suppress(ProcessLookupError):
            while not over.is_set():
                signal.pidfd_send_signal(handle, signal.SIGSTOP)
                over.wait(pause)
                signal.pidfd_send_signal(handle, signal.SIGCONT)
                time.sleep(run)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        os.close(handle)


def reload(daemon, config, text, outcome="reloaded the settings"):
    before = daemon.output.count(outcome)
    config.write_text(text)
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: daemon.output.count(outcome) > before, repr(outcome))


def start_fake(lab, behaviour="good", **options):
    script = Path(__file__).with_name("fake_runtime.py")
    return start_watched(lab, [sys.executable, script, behaviour], **options)


def requests_to(fake):
    return re.findall("^request (.*)", fake.output, re.MULTILINE)


def socket_of(lab, pid):
    return lab.temporary / f"dotnet-diagnostic-{pid}-{start_ticks(pid)}-socket"


def configured_daemon(lab, text, *options):
    """Returns a daemon and its configuration file."""
    config = lab.folder / "inlinewatch.conf"
    config.write_text(text)
    return lab.daemon("--config", config, *options), config
