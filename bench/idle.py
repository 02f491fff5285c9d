"""The daemon's CPU when nothing is compiled."""
import time

from bench.footprint import SETTLE_SECONDS, wait_for_attached
from bench.measuring import Row, daemon_cpu
from harness import dotnet
from harness.child import Child

IDLE_SECONDS = 60


def idle_share(daemon, seconds, each_second=lambda: None):
    before = daemon_cpu(daemon)
    for _ in range(seconds):
        each_second()
        time.sleep(1)
    return (daemon_cpu(daemon) - before) / seconds


def measure(lab):
    lab.adopt(Child(["sh", "-c", "for i in $(seq 2000); do sleep 900 & done; echo up; wait"])
              ).expect("up")
    daemon = lab.daemon()
    program = dotnet.build("hello")
    costs = []
    for total, more in ((20, 20), (200, 180)):
        for _ in range(more):
            lab.start(program).expect("ready")
        wait_for_attached(daemon, total)
        time.sleep(2)
        costs.append(daemon_cpu(daemon))
    yield Row("Ten times the processes, 20 to 200", "At most 12 times the CPU",
              f"{costs[1] / costs[0]:.1f} times", costs[1] <= 12 * costs[0])

    time.sleep(SETTLE_SECONDS)
    quiet = idle_share(daemon, IDLE_SECONDS)
    forking = idle_share(daemon, IDLE_SECONDS // 2, lambda: Child(["true"]).finish())
    yield Row("Idle CPU, 200 attached and 2,000 other processes", "Under 0.5% of a core",
              f"{quiet:.2%}; {forking:.2%} with a new process each second", quiet < 0.005)
