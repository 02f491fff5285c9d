"""How soon a compilation is visible, and whether dashboards disturb recording."""
import concurrent.futures
import threading
import time
from datetime import datetime
from statistics import median

from bench import workloads
from bench.measuring import Row, build, p99, wait_until_recorded
from harness import dotnet

COMPILATIONS = 300
DASHBOARDS = 50
PANELS = ["/v1/status", "/v1/timeseries?by=reason&since=15m", "/v1/findings?limit=10",
          "/v1/decisions?order=desc", "/v1/reasons", "/v1/processes", "/metrics"]


def measure_visibility(lab):
    daemon = lab.daemon()
    child = lab.start(build("Trickle"), COMPILATIONS, 200, env=dotnet.UNTIERED)
    daemon.wait_for_process(child.pid)
    child.send()
    delays, position = [], {}
    while len(delays) < COMPILATIONS:
        page = daemon.get("/v1/compilations", **position)
        seen = time.time()
        delays += [1000 * (seen - datetime.fromisoformat(row["time"][:-1] + "+00:00").timestamp())
                   for row in page["items"] if row["root"].startswith("Step<")]
        position = {"after": page["cursor"]}
        time.sleep(0.005)
    child.finish()
    daemon.stop()
    yield Row("From compilation to visible in the API", "p99 under 500 ms",
              f"p99 {p99(delays):.0f} ms, median {median(delays):.0f} ms", p99(delays) < 500)


def poll(daemon, stop):
    """Refreshes every panel each second. Returns each reply's status."""
    statuses = []
    while not stop.wait(1):
        statuses += [daemon.request(path).status for path in PANELS]
    return statuses


def measure_dashboards(lab):
    daemon = lab.daemon(db=lab.folder / "dashboards.db")
    stop = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(DASHBOARDS) as pool:
        pollers = [pool.submit(poll, daemon, stop) for _ in range(DASHBOARDS)]
        try:
            child = workloads.start(lab, "csc")
            child.finish(600)
            lost = wait_until_recorded(daemon, child.pid)
        finally:
            stop.set()
    statuses = [status for poller in pollers for status in poller.result()]
    errors = sum(status != 200 for status in statuses)
    yield Row(f"{DASHBOARDS} dashboards polling during a JIT storm", "No error, no event lost",
              f"{errors} errors in {len(statuses):,} requests; {lost} events lost",
              not errors and not lost)


def measure(lab):
    yield from measure_visibility(lab)
    yield from measure_dashboards(lab)
