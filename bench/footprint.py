"""The daemon's memory."""
import time

from bench.measuring import Row, build, daemon_pids, memory_mib
from harness import dotnet
from harness.lab import INLINING_PROVIDER
from harness.scoring import QUIET
from harness.waiting import wait_for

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


def measure(lab):
    peer = dotnet_trace_memory(lab)
    daemon = lab.daemon()
    time.sleep(2)
    idle = memory_mib(daemon_pids(daemon))
    yield Row("Memory, idle", "Under 20 MiB, and less than dotnet-trace",
              f"{idle:.0f} MiB against {peer:.0f} MiB", idle < min(20, peer))

    children = start_real_processes(lab)
    wait_for_attached(daemon, len(children))
    time.sleep(SETTLE_SECONDS)
    loaded = memory_mib(daemon_pids(daemon))
    peak = memory_mib(daemon_pids(daemon)[1:], "VmHWM")
    yield Row("Memory, 20 real processes", "The worker's peak at most 80 MiB",
              f"{peak:.0f} MiB; the whole daemon settles at {loaded:.0f} MiB", peak <= 80)
    for child in children:
        child.kill()
    daemon.stop()
