"""The daemon's memory, and its CPU when nothing is compiled."""
import time

from bench.measuring import Row, build, daemon_cpu, daemon_pids, memory_mib
from harness import dotnet
from harness.child import Child
from harness.lab import INLINING_PROVIDER
from harness.scoring import QUIET
from harness.waiting import wait_for

IDLE_SECONDS = 60
SETTLE_SECONDS = 15


def wait_for_attached(daemon, count):
    def attached():
        return sum(row["state"] == "attached" for row in daemon.items("/v1/processes"))
    wait_for(lambda: attached() >= count, f"{count} attached processes", 300)


def dotnet_trace_memory(lab):
    child = lab.start(dotnet.build("hello"))
    child.expect("ready")
    output = lab.folder / "idle.nettrace"
    tool = lab.start(dotnet.tool("dotnet-trace"), "collect", "--process-id", child.pid,
                     "--providers", INLINING_PROVIDER, "--output", output)
    wait_for(output.exists, "dotnet-trace to record")
    time.sleep(2)
    memory = memory_mib([tool.pid])
    tool.kill()
    child.finish()
    return memory


def start_real_processes(lab):
    """Twenty services of two programs, with the framework compiled anew in four of them."""
    children = []
    for number in range(20):
        env = {**QUIET, "INLINEWATCH_SERVICE": f"{lab.service}-{number}",
               **(dotnet.JIT_STORM if number < 4 else {})}
        if number % 2:
            child = lab.start(build("WarmService", aspnet=True), env=env)
            child.expect("^http")
        else:
            child = lab.start(dotnet.tool("PowerShell"), "-NoProfile", "-Command",
                              "Get-Date | ConvertTo-Json; 'ready'; [Console]::ReadLine()", env=env)
            child.expect("^ready")
        children.append(child)
    return children


def measure_memory(lab):
    peer = dotnet_trace_memory(lab)
    daemon = lab.daemon()
    time.sleep(2)
    idle = memory_mib(daemon_pids(daemon))
    yield Row("Memory, idle", "Under 20 MiB, and less than dotnet-trace",
              f"{idle:.0f} MiB against {peer:.0f} MiB", idle < min(20, peer))

    children = start_real_processes(lab)
    wait_for_attached(daemon, len(children))
    time.sleep(SETTLE_SECONDS)
    loaded, peak = (memory_mib(daemon_pids(daemon), field) for field in ("VmRSS", "VmHWM"))
    yield Row("Memory, 20 real processes", "Under 100 MiB",
              f"{loaded:.0f} MiB once settled; {peak:.0f} MiB at the peak", peak < 100)
    for child in children:
        child.kill()
    daemon.stop()


def idle_share(daemon, seconds, each_second=lambda: None):
    before = daemon_cpu(daemon)
    for _ in range(seconds):
        each_second()
        time.sleep(1)
    return (daemon_cpu(daemon) - before) / seconds


def measure_idle_cpu(lab):
    lab.adopt(Child(["sh", "-c", "for i in $(seq 2000); do sleep 900 & done; echo up; wait"])
              ).expect("up")
    daemon = lab.daemon(db=lab.folder / "idle.db")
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


def measure(lab):
    yield from measure_memory(lab)
    yield from measure_idle_cpu(lab)
