"""Proves each lesson of docs/guidelines.md on the real JIT."""
import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.waiting import wait_for

RUNTIMES = [8, pytest.param(9, marks=pytest.mark.slow), 10,
            pytest.param(11, marks=pytest.mark.slow)]


def lessons(runtime):
    return dotnet.Program(dotnet.build("Guidelines", runtime=8).dll, runtime)


class Verdicts:
    def __init__(self, daemon, runtime):
        self.daemon = daemon
        self.runtime = runtime

    def calls(self, method):
        """The calls to the program's own methods."""
        reply = self.daemon.request("/v1/why", q=f"Guidelines!{method}")
        calls = reply.json()["methods"][0]["calls"] if reply.status == 200 else []
        return [call for call in calls if not call["callee"].startswith("System.")]

    def __call__(self, method):
        """The reason for each call, or its verdict where it has none."""
        return [call["reason"] or call["verdict"] for call in self.calls(method)]


@pytest.fixture(scope="module", params=RUNTIMES)
def cold(request):
    """Every method optimised at its first call, without a profile."""
    lab = Lab()
    inlinewatch("import", lab.trace(lessons(request.param), env=dotnet.UNTIERED), "--db", lab.db)
    yield Verdicts(lab.daemon("--no-attach"), request.param)
    lab.close()


@pytest.fixture(scope="module")
def hot(cold):
    """Default tiering, once the two hot methods have their final code."""
    lab = Lab()
    verdicts = Verdicts(lab.daemon(), cold.runtime)
    program = lab.start(lessons(cold.runtime), "hot")
    verdicts.daemon.wait_for_process(program.pid)
    program.send()
    wait_for(lambda: all(any(verdicts(name)) for name in ("TwoLimits.Run", "Guarded.Run")),
             "final code")
    program.finish()
    yield verdicts
    lab.close()


def test_1_a_throw_does_not_prevent_inlining(cold):
    assert cold("Throwing.Run") == ["inlined", "does not return"]


def test_2_foreach_hides_a_finally(cold):
    over_list = "inlined" if cold.runtime >= 10 else "has exception handling"
    assert cold("HiddenFinally.Run") == [over_list, "inlined"]


def test_3_aggressive_inlining_does_not_get_past_a_catch(cold):
    assert cold("Catching.Run") == ["has exception handling"]


def test_4_noinline_may_be_a_cached_verdict(cold):
    (call,) = cold.calls("Cached.Run")
    assert (call["reason"], call["real_reason"]) == (
        "noinline per IL/cached result", "has exception handling")


def test_5_there_are_two_size_limits(cold, hot):
    (call,) = cold.calls("TwoLimits.Run")
    assert (call["callee_il_size"], call["reason"]) == (146, "too many il bytes")
    assert hot("TwoLimits.Run") == ["inlined"]


def test_6_the_verdict_belongs_to_the_call(cold):
    assert cold("PerCall.Run") == ["unprofitable inline", "inlined"]


def test_7_an_inlined_interface_call_is_a_guess(cold, hot):
    assert cold("Guarded.Run") == ["target not direct", "inlined"]
    assert hot("Guarded.Run") == ["guarded", "inlined"]


def test_8_only_structs_specialise_generic_code(cold):
    decisions = cold.daemon.items("/v1/decisions", caller="Generic.Run")
    assert [(row["callee"], row["reason"]) for row in decisions] == [
        ("ValueStep.Next(int)", None), ("IStep.Next(int)", "target not direct")]


def test_9_aggressive_inlining_can_exhaust_the_budget(cold):
    reasons = [row["reason"] for row in
               cold.daemon.items("/v1/decisions", root="Budget.Run", callee="Budget.A")]
    assert (len(reasons), reasons[0], reasons[-1]) == (32, None, "inline exceeds budget")


def test_10_a_stackalloc_over_32_bytes_prevents_inlining(cold):
    assert cold("StackAllocation.Run") == ["inlined", "localloc size too large"]
