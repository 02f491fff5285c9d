"""Clocks, memory, and figures with their spread."""
import os
import re
import resource
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from harness import dotnet
from harness.waiting import wait_for

ROUNDS = int(os.environ.get("ROUNDS", 5))
MIB = 1 << 20


@dataclass
class Row:
    measure: str
    target: str
    measured: str
    met: bool

    def __str__(self):
        met = "yes" if self.met else "**no**"
        return f"| {self.measure} | {self.target} | {self.measured} | {met} |"


def spread(values, pattern):
    """The median, then the lowest and the highest."""
    middle, low, high = (pattern.format(pick(values)) for pick in (statistics.median, min, max))
    return f"{middle} ({low} to {high})"


def ratios(above, below):
    """Round by round, so that a slow spell of the machine hits both."""
    return [a / b for a, b in zip(above, below)]


def p99(values):
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def interleave(*contenders, rounds=ROUNDS):
    """Calls each in every round, with another going first. Returns a list of results for each."""
    results = [[] for _ in contenders]
    for first in range(rounds):
        for step in range(len(contenders)):
            index = (first + step) % len(contenders)
            results[index].append(contenders[index]())
    return results


def cpu_of_reaped(action):
    """The CPU seconds of the child processes that `action` waits for."""
    def total():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    before = total()
    action()
    return total() - before


def cpu_seconds(pid):
    """Of a running process, with the children that it has waited for."""
    process_clock = ~pid << 3 | 2  # clock_getcpuclockid(3)
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return time.clock_gettime(process_clock) + children


def daemon_pids(daemon):
    """The broker and the worker, which is its oldest child."""
    children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text().split()
    return [daemon.pid, int(children[0])]


def daemon_cpu(daemon):
    return sum(cpu_seconds(pid) for pid in daemon_pids(daemon))


def memory_mib(pids, field="VmRSS"):
    """Resident memory, shared libraries included. The field VmHWM gives its peak."""
    return sum(int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
               for pid in pids) / 1024


def wait_until_recorded(daemon, pid):
    """Returns the number of events that were lost."""
    def look():
        rows = daemon.items("/v1/processes", pid=pid)
        return next((row for row in rows if row["state"] == "exited"), None)
    return wait_for(look, f"process {pid} to be recorded", 300)["lost_events"]


def build(name, **options):
    source = Path(__file__).parent / "programs" / name / "Program.cs"
    return dotnet.build(name, {source.name: source.read_text()}, **options)
