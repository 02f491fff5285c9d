"""The gate of a pull request that takes a real library from one release to a later one."""
import json
import re
import time
from statistics import median

from bench.measuring import ROUNDS, Row, cpu_of_reaped, spread
from harness import dotnet, solutions
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import cached

LIBRARY, OLD, NEW = "Jint", "4.11.0", "4.16.0"
TARGET_SECONDS = 15


def solution(version):
    """It is built, and its one project refers to the library, which then counts as own code."""
    def make(folder):
        project = solutions.write_project(
            folder / "Host", "System.Console.WriteLine(new Jint.Engine().Evaluate(args[0]));",
            "<OutputType>Exe</OutputType>",
            f'<PackageReference Include="{LIBRARY}" Version="{version}"/>')
        run(["dotnet", "build", "-c", "Release",
             solutions.write_solution(folder / "Host.slnx", [project])], dotnet.BUILD_TOOL,
            seconds=900)
    return cached(f"bench-gate-{LIBRARY}-{version}", make) / "Host.slnx"


def analyze(version, db):
    """Returns the number of methods compiled."""
    report = inlinewatch("analyze", "--quiet", "--no-build", "--own", LIBRARY, "--db", db,
                         "--label", version, solution(version), env=dotnet.BUILD_TOOL).stdout
    return sum(map(int, re.findall(r"^Compiled (\d+) of", report, re.MULTILINE)))


def regressions(db, *options):
    """Those that are sure, and those that are suspected."""
    reply = inlinewatch("diff", "--db", db, "--fail-on", "regression", "--format", "json",
                        *options, status=1).stdout
    return [{(row["callee"], row["cause"]) for row in json.loads(reply)["items"]
             if row[field] == "regression"} for field in ("kind", "suspected_kind")]


def measure(lab):
    both, baseline = lab.folder / "both.db", lab.folder / "inlining.baseline"
    analyze(OLD, both)
    inlinewatch("baseline", "--db", both, "--output", baseline)
    methods = analyze(NEW, both)

    def gate(db):
        analyze(NEW, db)
        regressions(db, "--baseline", baseline)

    seconds, cpu = [], []
    for number in range(ROUNDS):
        start = time.monotonic()
        cpu.append(cpu_of_reaped(lambda: gate(lab.folder / f"{number}.db")))
        seconds.append(time.monotonic() - start)
    yield Row(f"Gate on a built solution: {LIBRARY} {OLD} to {NEW}, {methods:,} methods",
              f"Under {TARGET_SECONDS} s for 10,000 methods",
              f"{spread(seconds, '{:.1f}')} s; {median(cpu):.1f} s of CPU",
              median(seconds) < TARGET_SECONDS and methods >= 10000)

    stored, _ = regressions(both, "--from", OLD, "--to", NEW)
    found, suspected = regressions(both, "--baseline", baseline)
    yield Row("Regressions by that baseline, against two stored builds", "None missed, none added",
              f"{len(found & stored)} of {len(stored)}, and {len((stored - found) & suspected)} as "
              f"suspected; {len(found - stored)} added, and {len(suspected - stored)} as suspected",
              found <= stored <= found | suspected)
