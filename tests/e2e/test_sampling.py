"""CPU samples: by method, by call site, and what happens without them."""
import os

import pytest

from harness import dotnet
from harness.paths import TOOLS
from harness.waiting import wait_for

FAST = ("--sample-hz", 499)
COLD_CALLS = 199


def sampling_feature(daemon):
    features = daemon.get("/v1/status")["features"]
    return next(feature for feature in features if "sampling" in feature["name"])


def start_busy(lab, daemon, program, *arguments, env=None):
    child = lab.start(program, *arguments, env=env)
    daemon.wait_for_process(child.pid)
    child.send()
    return child


def hot_after(daemon, samples):
    def look():
        hot = daemon.get("/v1/hot")
        return hot["samples"] >= samples and hot
    return wait_for(look, f"{samples} samples", seconds=120)


def sites_by(daemon, field, **filters):
    sites = {}
    for site in daemon.items("/v1/callsites", **filters):
        sites.setdefault(site[field], []).append(site)
    return sites


def test_two_callers_split_a_frameless_callee(lab):
    daemon = lab.daemon(*FAST)
    child = start_busy(lab, daemon, dotnet.build("split"), "split", env=dotnet.UNTIERED)
    hot_after(daemon, 1200)
    child.finish()
    daemon.wait_for_process(child.pid, "exited")

    hot = daemon.get("/v1/hot")
    leaf = hot["items"][0]
    assert leaf["name"] == "Work.Leaf(long)"
    assert leaf["cpu_share"] == pytest.approx(leaf["cpu_samples"] / hot["samples"])
    callers = {call["caller"]: call["cpu_samples"] for call in leaf["called_from"]}
    assert sum(callers.values()) >= 600
    assert callers["Work.Eighty(long)"] / leaf["cpu_samples"] == pytest.approx(0.8, abs=0.05)
    assert callers["Work.Twenty(long)"] / leaf["cpu_samples"] == pytest.approx(0.2, abs=0.05)

    site, = daemon.items("/v1/callsites", caller="Work.Eighty")
    assert site["cpu_samples"] == callers["Work.Eighty(long)"]
    assert daemon.items("/v1/methods", q="Work.Leaf")[0]["cpu_samples"] == leaf["cpu_samples"]
    assert daemon.get("/v1/hot", since="1h")["items"][0] == leaf
    assert daemon.get("/v1/hot", until="2001-01-01") == {
        "items": [], "next": None, "samples": 0, "other": []}
    assert daemon.items("/v1/hot", limit=1) == hot["items"]
    assert "from Work.Eighty(long): Inlinee is marked as no inline" in daemon.cli("top").stdout
    assert "Inlinee is marked as no inline" in daemon.cli("tree", "Work.Eighty").stdout


def test_virtual_delegate_and_repeated_calls(lab):
    daemon = lab.daemon(*FAST)
    start_busy(lab, daemon, dotnet.build("split"), "indirect", env=dotnet.UNTIERED)
    hot_after(daemon, 500)

    sites = sites_by(daemon, "callee", caller="Work.Indirect")
    for callee in ("IMixer.Mix(long)", "System.Func<T, TResult>.Invoke(T)"):
        site, = sites[callee]
        assert 0.1 < site["cpu_share"] < 0.4
        assert site["cpu_shared_by"] == 1
    first, second = sites["Work.Twin(long)"]
    assert first["cpu_samples"] == second["cpu_samples"] > 0
    assert first["cpu_shared_by"] == 2
    shared = [line for line in daemon.cli("top").stdout.splitlines() if "2 calls share" in line]
    assert not any("is inlined" in line for line in shared)
    assert sum(" from Work.Indirect" in line for line in shared) == 1


def test_a_tail_call_is_charged_and_not_a_delegate_of_its_caller(lab):
    daemon = lab.daemon(*FAST)
    start_busy(lab, daemon, dotnet.build("split"), "jump", env=dotnet.UNTIERED)
    large = hot_after(daemon, 300)["items"][0]

    assert large["name"] == "Work.Large(long)"
    call, = large["called_from"]
    assert call["caller"] == "Forwarder.Forward(long)"
    assert call["cpu_samples"] > 0.9 * large["cpu_samples"]
    delegate, = daemon.items("/v1/callsites", caller="Work.Jumping", callee="Invoke")
    assert delegate["cpu_share"] < 0.05


def test_code_that_was_not_compiled_before_our_eyes_is_counted(lab):
    never_recompiled = dotnet.UNTIERED
    daemon = lab.daemon(*FAST)
    start_busy(lab, daemon, dotnet.build("split"), "framework", env=never_recompiled)
    hot = hot_after(daemon, 300)

    kinds = {other["module"]: other["kind"] for other in hot["other"]}
    assert kinds["System.Private.CoreLib.dll"] == "precompiled"
    assert "native" in {kind for module, kind in kinds.items() if module and ".so" in module}


def test_code_compiled_before_attach_is_unknown_without_a_rundown(lab):
    child = lab.start(dotnet.build("split"), "split", env=dotnet.UNTIERED)
    child.expect("ready")
    child.send()
    wait_for(lambda: cpu_seconds(child.pid) > 1, "the program to be busy")
    hot = hot_after(lab.daemon(*FAST, "--rundown", "no"), 200)

    assert hot["other"][0]["kind"] == "unknown"
    assert hot["other"][0]["cpu_share"] > 0.9


def cpu_seconds(pid):
    with open(f"/proc/{pid}/stat") as stat:
        user_ticks = stat.read().rpartition(")")[2].split()[11]
    return int(user_ticks) / os.sysconf("SC_CLK_TCK")


def test_a_child_process_is_not_sampled(lab):
    parent = dotnet.build("Parent", {"Program.cs": """
        System.Console.ReadLine();
        var loop = "i=0; while [ $i -lt 1500000 ]; do i=$((i+1)); done";
        System.Diagnostics.Process.Start("/bin/sh", ["-c", loop]).WaitForExit();
        System.Console.WriteLine(System.Environment.CpuUsage.TotalTime.TotalSeconds);"""})
    daemon = lab.daemon(*FAST)
    child = start_busy(lab, daemon, parent)
    assert child.finish(120) == 0
    daemon.wait_for_process(child.pid, "exited")

    assert 0 < daemon.get("/v1/hot")["samples"] <= float(child.output) * 499 + 20


def service_with_one_hot_call():
    """200 calls that a catch block keeps from being inlined, and the line of the hot one."""
    helper = "static int Step{}(int x) {{ try {{ return 9999 / x + x; }} catch {{ return 1; }} }}"
    cold = [f"x = Step{number}(x);" for number in range(1, COLD_CALLS + 1)]
    lines = [
        "static class Service {",
        *(helper.format(number) for number in range(COLD_CALLS + 1)),
        "static int Handle(int x) {", *cold[:100],
        "for (int i = 0; i < 20000; i++)", "x = Step0(x);",
        *cold[100:], "return x; }",
        "static void Main() { System.Console.ReadLine(); for (int x = 1;;) x = Handle(x); }}",
    ]
    program = dotnet.build("Service", {"Service.cs": "\n".join(lines)})
    return program, lines.index("x = Step0(x);") + 1


@pytest.mark.parametrize("attempt", [1, *(pytest.param(number, marks=pytest.mark.slow)
                                          for number in range(2, 11))])
def test_the_hot_call_is_the_first_finding(lab, attempt):
    program, line = service_with_one_hot_call()
    daemon = lab.daemon("--sample-hz", 19)
    start_busy(lab, daemon, program)
    daemon.wait_for_items("/v1/compilations", root="Service.Handle", tier="tier1")
    hot_after(daemon, daemon.get("/v1/hot")["samples"] + 40)

    findings = daemon.items("/v1/findings")
    assert len(findings) >= COLD_CALLS + 1
    assert (findings[0]["callee"], findings[0]["line"]) == ("Service.Step0(int)", line)
    assert findings[0]["cpu_share"] > 0.2


def assert_works_without_samples(lab, daemon):
    start_busy(lab, daemon, dotnet.build("split"), "split", env=dotnet.UNTIERED)
    site, = daemon.wait_for_items("/v1/callsites", caller="Work.Eighty")
    assert (site["verdict"], site["cpu_share"]) == ("refused", None)
    assert daemon.get("/v1/hot")["items"] == []
    assert "cpu" not in daemon.get("/v1/findings")["ranked_by"]
    assert "sample_hz" in daemon.cli("top").stdout
    assert not sampling_feature(daemon)["enabled"]


def test_sampling_is_off_by_default(lab):
    daemon = lab.daemon()
    assert_works_without_samples(lab, daemon)
    assert "sample_hz" in sampling_feature(daemon)["detail"]


def test_a_kernel_that_refuses_is_named(lab):
    daemon = lab.daemon(*FAST, wrapper=[TOOLS / "without_perf_events"])
    assert_works_without_samples(lab, daemon)
    assert "perf_event_paranoid" in sampling_feature(daemon)["detail"]
