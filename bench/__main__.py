"""Prints one table row for each measure. Run it through scripts/bench, on an idle machine."""
import contextlib
import os
import re
import sys
from pathlib import Path

from bench import (attach, editor, first_day, footprint, gate, history, idle, latency, migration,
                   prediction, queries, rereading, rundown, service, storm, traces, trials)
from harness import dotnet
from harness.lab import Lab

PARTS = {module.__name__.removeprefix("bench."): module.measure
         for module in (traces, storm, footprint, queries, history, migration, service, attach,
                        latency, idle, gate, editor, rundown, first_day, prediction, rereading)}
# This one takes about 55 minutes, so it runs only when it is named.
ALL_PARTS = {**PARTS, "try": trials.measure}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{os.cpu_count()} cores of {model[1] if model else os.uname().machine}, "
            f".NET {dotnet.framework_folder().name}")


def main(chosen):
    if not set(chosen) <= set(ALL_PARTS):
        sys.exit(f"choose among: {' '.join(ALL_PARTS)}")
    print(f"{machine()}\n\n| Measure | Target | Measured | Met |\n|---|---|---|---|")
    for name in chosen or PARTS:
        with contextlib.closing(Lab()) as lab:
            for row in ALL_PARTS[name](lab):
                print(row, flush=True)


main(sys.argv[1:])
