"""What watching and sampling cost a program that is warm and busy, or has default settings.

Two copies work at once on one core, so that both meet the same speed of the machine. They take
turns at being watched, because two processes of one build differ by more than 1%.
"""
import math
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from bench.added_cpu import interval, measure_added_cpu
from bench.measuring import ROUNDS, Row, build, cpu_seconds, margin
from harness.child import run

WARM_UP_SECONDS = 20
FAST_HZ = 1000
COST_MAX = 0.01


class Twins:
    def __init__(self, lab, program):
        self.lab = lab
        programs_core, *_, others_core = sorted(os.sched_getaffinity(0))
        self.elsewhere = ["taskset", "-c", others_core]
        self.children = [
            lab.start(["taskset", "-c", programs_core, *program.command()],
                      env={"DOTNET_PROCESSOR_COUNT": os.cpu_count()}) for _ in range(2)]

    def costs(self, work):
        """For each, its CPU seconds for a unit of work. `work` returns how many it has done."""
        def cost(child):
            before = cpu_seconds(child.pid)
            units = work(child)
            return (cpu_seconds(child.pid) - before) / units
        with ThreadPoolExecutor() as pool:
            return list(pool.map(cost, self.children))

    def ratio_while_watching(self, child, work, options):
        daemon = self.lab.daemon("--pid", child.pid, *options, wrapper=self.elsewhere)
        daemon.wait_for_process(child.pid)
        time.sleep(0.5)
        first, second = self.costs(work)
        daemon.stop()
        return first / second

    def added_cost(self, work, *options):
        first_watched, second_watched = (
            self.ratio_while_watching(child, work, options) for child in self.children)
        return math.sqrt(first_watched / second_watched) - 1

    def finish(self):
        for child in self.children:
            child.finish()


def cost_row(measure, costs, remark=""):
    return Row(measure, f"Under {COST_MAX:.0%} more CPU", interval(costs) + remark,
               mean(costs) + margin(costs) < COST_MAX)


def measure_warm_service(lab):
    twins = Twins(lab, build("WarmService", aspnet=True))

    def serve(child, seconds=2):
        url = child.expect(r"^(http://127.0.0.1:\d+)\n")[1]
        output = run([*twins.elsewhere, "wrk", "--threads", 1, "--connections", 16,
                      "--duration", seconds, url]).stdout
        assert "Non-2xx" not in output and "Socket errors" not in output, output
        return int(re.search(r"(\d+) requests in", output)[1])
    twins.costs(lambda child: serve(child, WARM_UP_SECONDS))
    costs = [twins.added_cost(serve) for _ in range(ROUNDS * 3)]
    twins.finish()
    yield cost_row("A request to a warm service that is watched", costs)


def measure_sampling(lab):
    twins = Twins(lab, build("Busy"))

    def compute(child):
        done = child.output.count("\n")
        child.send()
        child.expect(rf"\A(.*\n){{{done + 1}}}")
        return 1
    twins.costs(compute)
    usual, fast = ([twins.added_cost(compute, "--sample-hz", rate) for _ in range(ROUNDS)]
                   for rate in (19, FAST_HZ))
    twins.finish()
    yield cost_row("A busy program, sampled at 19 Hz", usual,
                   f"; at {FAST_HZ:,} Hz, {interval(fast)}")


def measure(lab):
    yield from measure_warm_service(lab)
    yield from measure_sampling(lab)
    for workload in ("csc", "powershell"):
        yield from measure_added_cpu(lab, workload, "tiered")
