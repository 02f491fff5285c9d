"""What it costs to know of precompiled code, and to read a library again for a request."""
import sqlite3
import time
from contextlib import closing

from bench import workloads
from bench.measuring import Row, spread, wait_until_recorded

REQUESTS = 20
# In the core library, which is the largest.
METHOD = "String.IsNullOrWhiteSpace"


def milliseconds(daemon, path, name):
    start = time.perf_counter()
    reply = daemon.get(path, q=name)
    assert reply.get("instructions") or reply["methods"]
    return 1000 * (time.perf_counter() - start)


def measure(lab):
    daemon = lab.daemon()
    child = workloads.start(lab, "csc", "tiered")
    assert child.finish(600) == 0
    wait_until_recorded(daemon, child.pid)
    times = [milliseconds(daemon, "/v1/il", METHOD) for _ in range(REQUESTS)]
    yield Row("/v1/il of a method of the core library", "Under 100 ms",
              spread(times, "{:.0f} ms"), max(times) < 100)

    daemon.stop()
    with closing(sqlite3.connect(lab.db)) as connection:
        [(whole, files)] = connection.execute(
            "SELECT sum(pgsize), sum(pgsize * (name LIKE '%build_file%')) FROM dbstat")
    yield Row("Files and precompiled inlines in the database: csc, default settings",
              "None", f"{files / whole:.1%}; {files >> 10} KiB", True)
