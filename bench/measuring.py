"""Clocks, memory, and figures with their spread."""
import math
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
# Student's t for 95%, by degrees of freedom. The last serves for more, and errs on the wide side.
T_95 = [math.inf, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26]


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


def margin(values):
    """Half the width of the mean's 95% confidence interval."""
    if len(values) < 2:
        return math.inf
    t = T_95[min(len(values), len(T_95)) - 1]
    return t * statistics.stdev(values) / math.sqrt(len(values))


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


def cpu_to_finish(child):
    seconds = cpu_of_reaped(lambda: child.finish(600))
    assert child.process.returncode == 0, child.output
    return seconds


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
