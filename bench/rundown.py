"""What it costs a running process to have its earlier code named."""
import math
import re
import time
from pathlib import Path

from bench.measuring import MIB, Row, build, spread
from harness import dotnet
from harness.waiting import wait_for

METHODS = 50_000
# The program has no more methods left to compile.
ROUNDS = 3
WARM_SECONDS = 60
LOAD_SECONDS = 10
PAUSE_MAX_MS = 100
MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


def start_large(lab, runtime):
    folders = [dotnet.framework_folder(runtime, name) for name in (dotnet.CORE, dotnet.ASPNET)]
    return lab.start(build("ManyMethods", runtime=runtime, aspnet=True), METHODS, *folders,
                     env={"DOTNET_ReadyToRun": 0})


def code_mib(pid):
    """The JIT's executable memory."""
    pattern = r"^(\w+)-(\w+) ..x. \S+ \S+ \d+ +(?:/memfd:.*)?$"
    ranges = re.findall(pattern, Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in ranges) / MIB


def waits_during(child, action):
    """The longest wait of a thread that needs the JIT, and of one that does not."""
    done = child.output.count("waited")
    child.send()
    action()
    child.send()
    wait_for(lambda: child.output.count("waited") > done, "the waits")
    return [float(word) for word in child.output.split()[-2:]]


def choice_by_default(lab, child):
    """The longest pause that the daemon expects, and what it therefore does."""
    daemon = lab.daemon("--pid", child.pid, "--sample-hz", 19)
    outcome = daemon.expect(r"its earlier code is (.*)\n")[1]
    daemon.kill()
    if outcome == "listed":
        return PAUSE_MAX_MS, "asked by default"
    if "too busy" in outcome:
        return PAUSE_MAX_MS, "asked by default, once the host is less busy"
    if bound := re.search(r"up to (\d+) ms", outcome):
        return int(bound[1]), f"not asked by default, as it could take {bound[1]} ms"
    return math.inf, "never asked by default"


def measure_pause(lab, runtime, child):
    daemons = []

    def attach():
        daemons.append(lab.daemon("--pid", child.pid, "--rundown", "yes"))
        daemons[-1].expect("its earlier code is listed")

    def one_round():
        waits = waits_during(child, attach)
        daemons[-1].kill()
        return waits
    compiling, working = zip(*(one_round() for _ in range(ROUNDS)))
    size = code_mib(child.pid)
    bound, default = choice_by_default(lab, child)
    where = f"Rundown of {METHODS:,} methods on .NET {runtime}, {size:.0f} MiB of code"
    yield Row(f"{where}: a thread that needs the JIT",
              f"Under {PAUSE_MAX_MS} ms if asked by default, else within the daemon's bound",
              f"{spread(compiling, '{:.0f} ms')}; {default}", max(compiling) <= bound)
    yield Row(f"{where}: one that does not", f"Under {PAUSE_MAX_MS} ms",
              spread(working, "{:.0f} ms"), max(working) < PAUSE_MAX_MS)


def start_load(lab, url, seconds):
    return lab.start(["wrk", "--threads", 1, "--connections", 4, "--duration", seconds, url])


def slowest_reply_ms(load):
    assert load.finish(2 * WARM_SECONDS) == 0 and "Socket errors" not in load.output, load.output
    number, unit = re.search(r"Latency +\S+ +\S+ +([\d.]+)(\w+)", load.output).groups()
    return float(number) * MILLISECONDS[unit]


def measure_service(lab, child, url):
    unwatched = slowest_reply_ms(start_load(lab, url, LOAD_SECONDS))
    load = start_load(lab, url, LOAD_SECONDS)
    time.sleep(1)
    daemon = lab.daemon("--pid", child.pid, "--sample-hz", 99, db=lab.db.with_name("service.db"))
    watched = slowest_reply_ms(load)
    wait_for(lambda: daemon.get("/v1/hot")["samples"], "samples")
    hot = daemon.get("/v1/hot")
    unknown = sum(other["cpu_share"] for other in hot["other"] if other["kind"] == "unknown")
    named = sum(method["cpu_share"] for method in daemon.items("/v1/hot"))
    yield Row("A service that has been warm for a minute, when the daemon attaches and samples",
              f"Named samples, and no reply over {PAUSE_MAX_MS} ms",
              f"{named:.0%} in named methods and {unknown:.0%} unknown, of {hot['samples']}; "
              f"slowest reply {watched:.0f} ms, and {unwatched:.0f} ms unwatched",
              named > unknown and watched <= PAUSE_MAX_MS)


def measure(lab):
    service = lab.start(build("WarmService", aspnet=True))
    url = service.expect(r"^(http://127.0.0.1:\d+)\n")[1]
    warming = start_load(lab, url, WARM_SECONDS)
    large = {runtime: start_large(lab, runtime) for runtime in dotnet.ALL_RUNTIMES}
    slowest_reply_ms(warming)
    for child in large.values():
        assert int(child.expect(r"compiled (\d+)", 600)[1]) >= METHODS
    yield from measure_service(lab, service, url)
    service.kill()
    for runtime, child in large.items():
        yield from measure_pause(lab, runtime, child)
        child.kill()
