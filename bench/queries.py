"""The routes' response times on a large history, while a JIT storm is being recorded."""
import contextlib
import sys
import threading
import time
from statistics import median

from bench import workloads
from bench.corpus import Corpus
from bench.measuring import ROUNDS, Row, daemon_pids, memory_mib, p99, spread

REQUESTS = 200
REQUESTS_FOR_MEDIAN = 30
# /metrics compares builds for a limited time in each scrape, so it needs several to be warm.
WARM_UPS = 5
# Below this, the difference between two response times is the scheduler's.
NOISE_MS = 1


@contextlib.contextmanager
def ingesting(lab):
    stop = threading.Event()

    def storms():
        while not stop.is_set():
            workloads.start(lab, "powershell").finish(600)
    thread = threading.Thread(target=storms)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def lookups(daemon):
    """A first page of every list, with each kind of filter, and every look-up."""
    row = daemon.get("/v1/decisions", service="ilspycmd-0", scope="own", inlined="false",
                     reason="too many il bytes", limit=1)["items"][0]
    method = row["caller_id"]
    lists = ("processes", "services", "builds", "methods", "compilations", "decisions",
             "callsites", "reasons", "hot", "timeseries", "status")
    yield from ((f"/v1/{name}", {}) for name in lists)
    yield from (("/v1/decisions", {name: row[name]}) for name in (
        "service", "build", "pid", "root", "caller", "callee", "reason", "compilation", "callsite"))
    yield from (("/v1/decisions", {name: value}) for name, value in (
        ("order", "desc"), ("since", "1m"), ("scope", "own"), ("tier", "tier1"),
        ("inlined", "false"), ("callee", "List<T>.Add")))
    yield from (("/v1/callsites", {name: row[name]}) for name in ("build", "caller", "callee"))
    yield from (("/v1/callsites", {"verdict": verdict}) for verdict in ("mixed", "guarded"))
    yield "/v1/callsites", {"callee": "List<T>..ctor"}
    yield "/v1/compilations", {"root": row["root"]}
    yield from (("/v1/methods", {"q": name}) for name in ("List<T>.Add", "*.Parse*", "*Syntax*"))
    yield "/v1/why", {"q": row["caller"], "service": row["service"]}
    yield from ((path, {}) for path in (
        f"/v1/methods/{method}", f"/v1/methods/{method}/il", "/metrics",
        f"/v1/compilations/{row['compilation']}", f"/v1/callsites/{row['callsite']}/history"))


def milliseconds(daemon, path, parameters):
    start = time.perf_counter()
    reply = daemon.request(path, **parameters)
    elapsed = 1000 * (time.perf_counter() - start)
    assert reply.status == 200, f"{path} {parameters}: {reply.text}"
    return elapsed


def name_of(path, parameters):
    """Short values tell like requests apart."""
    words = (f"`{name}={value}`" if len(str(value)) < 16 else name
             for name, value in parameters.items())
    return " ".join((path, *words))


def time_routes(lab, count):
    """Each request's times, and the daemon's memory after it has answered each a few times."""
    daemon = lab.daemon()
    requests = list(lookups(daemon))
    for request in requests * WARM_UPS:
        milliseconds(daemon, *request)
    memory = memory_mib(daemon_pids(daemon))
    with ingesting(lab):
        rounds = [[milliseconds(daemon, *request) for request in requests] for _ in range(count)]
    daemon.stop()
    return list(zip((name_of(*request) for request in requests), zip(*rounds))), memory


def route_rows(small, large):
    for (name, before), (_, times) in zip(small, large):
        print(f"{name}: median {median(before):.1f} then {median(times):.1f} ms, "
              f"p99 {p99(times):.1f} ms", file=sys.stderr)
    slow = [f"{name} {p99(times):.0f} ms" for name, times in large if p99(times) >= 20]
    yield Row(f"{len(large)} lists and look-ups, 10 million decisions, during ingest",
              "p99 under 20 ms",
              f"median p99 {median(p99(times) for _, times in large):.1f} ms; "
              f"over: {', '.join(slow) or 'none'}", not slow)

    growth = [(median(after) / max(median(before), NOISE_MS), name)
              for (name, before), (_, after) in zip(small, large)]
    grown = [f"{name} {ratio:.1f} times" for ratio, name in growth if ratio > 2]
    yield Row("The same, against 1 million", "At most twice the time",
              f"over: {', '.join(grown) or 'none'}", not grown)


def comparison_rows(lab):
    """ilspycmd on two runtimes. Each round starts a daemon, so that its first answer is cold."""
    paths = ("/v1/changes", "/v1/findings")
    times = []
    for _ in range(ROUNDS):
        daemon = lab.daemon("--no-attach")
        times.append([milliseconds(daemon, path, {"service": "ilspycmd-0"})
                      for path in paths for _ in range(2)])
        daemon.stop()
    columns = list(zip(*times))
    for path, first, again in zip(paths, columns[0::2], columns[1::2]):
        yield Row(f"{path}, builds of over 100,000 decisions", "Under 500 ms, then under 20 ms",
                  f"{spread(first, '{:.0f}')} ms, then {spread(again, '{:.1f}')} ms",
                  median(first) < 500 and median(again) < 20)


def first_glob_row(lab):
    """A daemon remembers what a glob matched, so each round spells it with one more star."""
    daemon = lab.daemon("--no-attach")
    times = {glob: median(milliseconds(daemon, "/v1/methods", {"q": "*" * extra + glob})
                          for extra in range(ROUNDS))
             for glob in ("*.Parse*", "*Syntax*", "*.get_*")}
    daemon.stop()
    return Row("The first request for a wide glob, 10 million decisions", "Under 20 ms",
               ", ".join(f"`{glob}` {ms:.0f} ms" for glob, ms in times.items()),
               max(times.values()) < 20)


def measure(lab):
    corpus = Corpus(lab, lab.db)
    corpus.grow_to(1_000_000)
    yield from comparison_rows(lab)
    small, small_memory = time_routes(lab, REQUESTS_FOR_MEDIAN)
    corpus.grow_to(10_000_000)
    large, large_memory = time_routes(lab, REQUESTS)
    yield from route_rows(small, large)
    yield first_glob_row(lab)
    yield Row("Memory with ten times the history", "Flat",
              f"{small_memory:.0f} to {large_memory:.0f} MiB", large_memory <= 1.5 * small_memory)
