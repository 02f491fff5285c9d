"""What watching and sampling cost a program that is warm and busy, or has default settings."""
import re
import time
from statistics import median, quantiles

from bench.added_cpu import measure_added_cpu
from bench.measuring import ROUNDS, Row, build, interleave, ratios
from harness.child import run

WARM_UP_SECONDS = 20
FAST_HZ = 1000


def requests_per_second(url, seconds=1):
    output = run(["wrk", "--threads", 1, "--connections", 16, "--duration", seconds, url]).stdout
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def while_watched(lab, child, action, *options):
    """One process serves every contender: two processes of one build differ by more than 1%."""
    daemon = lab.daemon(*options)
    daemon.wait_for_process(child.pid)
    time.sleep(0.3)
    result = action()
    daemon.stop()
    return result


def loss(watched, unwatched):
    """The median loss, and the same in words with its quartiles."""
    losses = [1 - ratio for ratio in ratios(watched, unwatched)]
    low, middle, high = quantiles(losses, n=4)
    return middle, f"{middle:.2%} slower (quartiles {low:.2%} and {high:.2%})"


def measure_throughput(lab):
    child = lab.start(build("WarmService", aspnet=True))
    url = child.expect(r"^(http://127.0.0.1:\d+)\n")[1]
    requests_per_second(url, WARM_UP_SECONDS)

    def alone():
        time.sleep(0.3)
        return requests_per_second(url)
    unwatched, watched = interleave(
        alone, lambda: while_watched(lab, child, lambda: requests_per_second(url)),
        rounds=ROUNDS * 6)
    child.finish()
    middle, words = loss(watched, unwatched)
    yield Row(f"Throughput of a warm service, {median(unwatched):,.0f} requests a second",
              "Within 1% of unwatched", words, middle <= 0.01)


def measure_sampling(lab):
    child = lab.start(build("Busy"))

    def work():
        done = child.output.count("\n")
        child.send()
        child.expect(rf"\A(.*\n){{{done + 1}}}")
        return 1 / float(child.output.split()[-1])
    work()
    unwatched, sampled, fast = interleave(
        work, lambda: while_watched(lab, child, work, "--sample-hz", 19),
        lambda: while_watched(lab, child, work, "--sample-hz", FAST_HZ), rounds=ROUNDS * 3)
    middle, words = loss(sampled, unwatched)
    yield Row("A busy program, sampled at 19 Hz", "Under 1%",
              f"{words}; at {FAST_HZ:,} Hz, {loss(fast, unwatched)[0]:.2%}", middle < 0.01)


def measure(lab):
    yield from measure_throughput(lab)
    yield from measure_sampling(lab)
    for workload in ("csc", "powershell"):
        yield from measure_added_cpu(lab, workload, "tiered")
