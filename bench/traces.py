"""Decoding and importing a trace, against TraceEvent."""
import itertools
import json
import time
from statistics import median

from bench import workloads
from bench.measuring import MIB, Row, build, cpu_of_reaped, interleave, ratios, spread
from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH, TOOLS


def measure_trace(lab, workload):
    trace = workloads.trace(workload)
    peer = build("ReadNames", references=dotnet.trace_event_references())
    totals = json.loads(run([TOOLS / "decode_trace", trace]).stdout)
    decisions = totals["inlined"] + totals["refused"]
    databases = (lab.folder / f"{workload}{number}.db" for number in itertools.count())

    def trace_event():
        output = run(peer.command(trace), {"DOTNET_gcConcurrent": 0}).stdout
        cpu, wall, *counted = output.split()
        assert [int(number) for number in counted] == [decisions, totals["name_units"]]
        return float(cpu), float(wall)

    def whole_import():
        start = time.perf_counter()
        cpu = cpu_of_reaped(lambda: inlinewatch("import", trace, "--db", next(databases)))
        return cpu, time.perf_counter() - start

    theirs, decoding, importing = interleave(
        trace_event, lambda: cpu_of_reaped(lambda: run([TOOLS / "decode_trace", trace])),
        whole_import)
    (their_cpu, their_wall), (cpu, wall) = zip(*theirs), zip(*importing)
    subject = f"{workload}, {trace.stat().st_size / MIB:.0f} MiB, {decisions:,} decisions"
    faster = ratios(their_cpu, decoding)
    yield Row(f"Decoding with names: {subject}", "5 times TraceEvent's speed",
              f"{spread(faster, '{:.1f}')} times; {median(decoding):.3f} s against "
              f"{median(their_cpu):.2f} s", median(faster) >= 5)
    for clock, ours, peers, limit in (("wall time", wall, their_wall, 1.5),
                                      ("CPU", cpu, their_cpu, 2)):
        slower = ratios(ours, peers)
        yield Row(f"Whole import, in {clock}: {workload}",
                  f"At most {limit} times TraceEvent's decoding",
                  f"{spread(slower, '{:.1f}')} times; {median(ours):.2f} s",
                  median(slower) <= limit)


def import_cost(trace, db):
    """CPU seconds, and peak memory in MiB."""
    report = run(["/usr/bin/time", "-f", "%U %S %M", INLINEWATCH, "import", trace, "--db", db])
    user, system, memory = map(float, report.stderr.splitlines()[-1].split())
    return user + system, memory / 1024


def measure_growth(lab):
    small, large = (lab.trace(build("Trickle"), count, 0,
                              env={**dotnet.UNTIERED, **workloads.LARGE_BUFFER})
                    for count in (8000, 80000))
    databases = (lab.folder / f"growth{number}.db" for number in itertools.count())
    costs = interleave(lambda: import_cost(small, next(databases)),
                       lambda: import_cost(large, next(databases)))
    (small_times, small_memory), (large_times, large_memory) = (zip(*cost) for cost in costs)
    slower = ratios(large_times, small_times)
    yield Row("Ten times the trace, 8,000 to 80,000 distinct compilations",
              "At most 12 times the time; memory flat",
              f"{spread(slower, '{:.1f}')} times; {median(small_memory):.0f} to "
              f"{median(large_memory):.0f} MiB",
              median(slower) <= 12 and median(large_memory) <= 1.5 * median(small_memory))


def measure(lab):
    yield from measure_growth(lab)
    for workload in ("csc", "powershell"):
        yield from measure_trace(lab, workload)
