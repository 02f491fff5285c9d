"""What a run of a large program costs: the daemon's CPU, the target's, and the database's size."""
import contextlib
import itertools
import sqlite3
from dataclasses import dataclass
from statistics import median

from bench import workloads
from bench.measuring import (MIB, Row, cpu_of_reaped, daemon_cpu, interleave, ratios, spread,
                             wait_until_recorded)
from harness import dotnet
from harness.lab import INLINING_PROVIDER
from harness.waiting import wait_for


@dataclass
class Run:
    target_cpu: float
    daemon_cpu: float
    lost: int
    growth: int


def database_size(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT page_count * page_size FROM pragma_page_count, "
                          "pragma_page_size").fetchone()[0]


def cpu_to_finish(child):
    seconds = cpu_of_reaped(lambda: child.finish(600))
    assert child.process.returncode == 0, child.output
    return seconds


class Storms:
    def __init__(self, lab, workload, mode):
        self.lab = lab
        self.start = lambda env=None: workloads.start(lab, workload, mode, env)
        self.files = (lab.folder / f"{workload}-{mode}{number}" for number in itertools.count())

    def unwatched(self):
        return cpu_to_finish(self.start())

    def watched(self, daemon):
        cpu, size = daemon_cpu(daemon), database_size(daemon.db)
        child = self.start()
        target_cpu = cpu_to_finish(child)
        lost = wait_until_recorded(daemon, child.pid)
        return Run(target_cpu, daemon_cpu(daemon) - cpu, lost, database_size(daemon.db) - size)

    def new_then_known(self):
        daemon = self.lab.daemon(db=next(self.files))
        runs = self.watched(daemon), self.watched(daemon)
        daemon.stop()
        return runs

    def under_dotnet_trace(self):
        port = next(self.files)
        output = port.with_suffix(".nettrace")
        tool = self.lab.start(dotnet.tool("dotnet-trace"), "collect", "--diagnostic-port", port,
                              "--providers", INLINING_PROVIDER, "--output", output)
        wait_for(port.exists, "dotnet-trace to listen")
        seconds = cpu_to_finish(self.start({"DOTNET_DiagnosticPorts": port}))
        tool.kill()
        output.unlink()
        return seconds


def daemon_rows(name, runs, build, limit):
    shares = [run.daemon_cpu / run.target_cpu for run in runs]
    lost = sum(run.lost for run in runs)
    yield Row(f"Daemon CPU: {name}, {build} build", f"At most {limit:.0%} of the target's, no loss",
              f"{spread(shares, '{:.1%}')}; {lost} events lost",
              median(shares) <= limit and not lost)


def size_rows(workload, new, known):
    first = median(run.growth for run in new)
    share = first / workloads.trace(workload).stat().st_size
    further = [run.growth / first for run in known]
    yield Row(f"Database, first run: {workload}", "At most 15% of the trace",
              f"{share:.1%}; {first / MIB:.1f} MiB", share <= 0.15)
    yield Row(f"Database, a further run: {workload}", "At most 15% of the first",
              spread(further, "{:.1%}"), median(further) <= 0.15)


def measure_workload(lab, workload, mode):
    storms = Storms(lab, workload, mode)
    alone, pairs, traced = interleave(storms.unwatched, storms.new_then_known,
                                      storms.under_dotnet_trace)
    new, known = zip(*pairs)
    name = f"{workload}, {'JIT storm' if mode == 'untiered' else 'default settings'}"
    yield from daemon_rows(name, new, "new", 0.2)
    yield from daemon_rows(name, known, "known", 0.1)

    ours = [ratio - 1 for ratio in ratios([run.target_cpu for run in known], alone)]
    theirs = [ratio - 1 for ratio in ratios(traced, alone)]
    yield Row(f"CPU added to the target: {name}", "Less than under dotnet-trace",
              f"{spread(ours, '{:+.0%}')} against {spread(theirs, '{:+.0%}')}",
              median(ours) < median(theirs))
    if mode == "untiered":
        yield from size_rows(workload, new, known)


def measure(lab):
    for workload in ("csc", "powershell"):
        for mode in ("untiered", "tiered"):
            yield from measure_workload(lab, workload, mode)
