"""The CPU that being traced adds to a program.

A virtual machine's speed wanders by a third from one second to the next. Copies of a program that
take turns on one core all meet the same speed, so the ratio of their CPU times is steady.
"""
import itertools
import os
from statistics import mean

from bench import workloads
from bench.measuring import ROUNDS, Row, cpu_to_finish, margin, wait_until_recorded
from harness import dotnet
from harness.lab import INLINING_PROVIDER
from harness.waiting import wait_for

RESOLUTION = 0.02
ROUNDS_MAX = 2 * ROUNDS


class Race:
    def __init__(self, lab, workload, mode):
        self.lab = lab
        self.workload = workload
        self.mode = mode
        self.programs_core, *_, self.collectors_core = sorted(os.sched_getaffinity(0))
        self.paths = (lab.folder / f"race-{workload}{number}" for number in itertools.count())
        self.port = next(self.paths)
        self.daemon = lab.daemon("--diagnostic-port", self.port, db=next(self.paths),
                                 wrapper=["taskset", "-c", self.collectors_core])

    def start_dotnet_trace(self, port):
        tool = self.lab.start(
            ["taskset", "-c", self.collectors_core, *dotnet.tool("dotnet-trace").command()],
            "collect", "--diagnostic-port", port, "--providers", INLINING_PROVIDER,
            "--output", port.with_suffix(".nettrace"), env={"INLINEWATCH_SERVICE": "collector"})
        wait_for(port.exists, "dotnet-trace to listen")
        return tool

    def start_program(self, env):
        folder = next(self.paths)
        folder.mkdir()
        # With one processor, the runtime would wait ten times as long before it optimises.
        return workloads.start(self.lab, self.workload, self.mode,
                               {"DOTNET_PROCESSOR_COUNT": os.cpu_count(), **env}, folder,
                               wrapper=["taskset", "-c", self.programs_core])

    def run_round(self):
        """The shares added by inlinewatch and by dotnet-trace."""
        port = next(self.paths)
        tool = self.start_dotnet_trace(port)
        children = [self.start_program(env) for env in (
            {"INLINEWATCH_SERVICE": "unwatched"}, {"DOTNET_DiagnosticPorts": self.port},
            {"INLINEWATCH_SERVICE": "unwatched", "DOTNET_DiagnosticPorts": port})]
        alone, watched, traced = map(cpu_to_finish, children)
        tool.kill()
        port.with_suffix(".nettrace").unlink()
        assert wait_until_recorded(self.daemon, children[1].pid) == 0
        return watched / alone - 1, traced / alone - 1


def interval(values):
    return f"{mean(values):+.1%} ± {100 * margin(values):.1f}"


def measure_added_cpu(lab, workload, mode):
    race = Race(lab, workload, mode)
    rounds = [race.run_round() for _ in range(ROUNDS)]
    while len(rounds) < ROUNDS_MAX and margin([ours for ours, _ in rounds]) > RESOLUTION:
        rounds.append(race.run_round())
    race.daemon.stop()
    ours, theirs = zip(*rounds)
    lead = [other - own for own, other in rounds]
    yield Row(f"CPU added to the target: {workloads.title(workload, mode)}",
              "Resolved to 2 points, and less than under dotnet-trace",
              f"{interval(ours)} against {interval(theirs)}, in {len(rounds)} rounds",
              margin(ours) <= RESOLUTION and mean(lead) > margin(lead))
