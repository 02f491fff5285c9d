"""Changes that no edit made: those of the runtime, and of the JIT's guesses."""
import pytest

from harness import dotnet
from harness.waiting import wait_for


@pytest.fixture
def daemon(lab):
    """Programs wait at its port, since a late attach would leave a gap that stops a gate."""
    return lab.daemon("--diagnostic-port", lab.folder / "port")


def record_hot(lab, daemon, program, shape):
    child = lab.start(program, env={"DOTNET_TC_BackgroundWorkerTimeoutMs": 0,
                                    "DOTNET_DiagnosticPorts": lab.folder / "port"})
    daemon.wait_for_process(child.pid)

    def is_optimized():
        child.send(shape)
        rows = daemon.items("/v1/compilations", pid=child.pid, tier="tier1")
        return any(row["root"] == "Guessed.Measure(IShape)" for row in rows)
    wait_for(is_optimized, "tier 1 code")
    child.finish()
    daemon.wait_for_process(child.pid, "exited")


def test_a_changed_guess_names_both_targets(lab, daemon):
    record_hot(lab, daemon, dotnet.build("guessed"), "square")
    record_hot(lab, daemon, dotnet.build("guessed", defines=["V2"]), "circle")
    [change] = daemon.items("/v1/changes")
    [evidence] = daemon.get(f"/v1/changes/{change['id']}")["evidence"]
    assert (change["kind"], change["cause"]) == ("drift", "guarded target changed")
    for row in (change, evidence):
        assert (row["target_before"], row["target_after"]) == ("Square.Area()", "Circle.Area()")
    text = daemon.cli("diff").stdout
    assert "guarded target changed (Square.Area() -> Circle.Area())" in text
    assert "  guarded target" in text.partition("Legend")[2]


@pytest.mark.slow
def test_a_finally_that_only_the_new_runtime_inlines_is_the_runtimes_doing(lab, daemon):
    dll = dotnet.build("guessed", runtime=9).dll
    for runtime in (9, 10):
        record_hot(lab, daemon, dotnet.Program(dll, runtime), "tidy")
    for names, kind in (({}, "improvement"), ({"from_": "latest", "to": "previous"}, "regression")):
        [change] = daemon.items("/v1/changes", **names)
        assert (change["kind"], change["callee"], change["cause"]) == (
            kind, "Tidy.Area()", "runtime changed")


@pytest.mark.slow
def test_an_upgrade_folds_drift_away_unless_it_is_asked_for(lab, daemon):
    dll = dotnet.build("guessed", runtime=9).dll
    for runtime, shape in ((9, "square"), (10, "circle")):
        record_hot(lab, daemon, dotnet.Program(dll, runtime), shape)
    assert [change["kind"] for change in daemon.items("/v1/changes")] == ["drift"]
    for name in ("text", "markdown"):
        folded = daemon.cli("diff", "--format", name, "--fail-on", "regression").stdout
        assert "Drift is not listed (1)" in folded and "Circle.Area()" not in folded
        assert "Circle.Area()" in daemon.cli("diff", "--format", name, "--kind", "drift").stdout
