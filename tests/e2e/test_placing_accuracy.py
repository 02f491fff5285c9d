"""Our trees against the runtime's own. Run with -s for the figures of docs/accuracy.md."""
import pytest

from harness import dotnet, scoring

RUNS = [(workload, runtime, mode) for workload in ("csc", "ilspycmd", "aspnet")
        for runtime in (9, 10) for mode in ("untiered", "tiered")]
RUNS += [("powershell", 10, "untiered"), ("fsc", 10, "untiered"), ("vbc", 9, "untiered"),
         ("ilspycmd", 8, "untiered")]


def check_targets(counts, runtime):
    """An unplaced decision counts as wrong. Only .NET 10's trees have no usable IL offsets."""
    right, exact_right = ("parent_right", "exact_parent_right") if runtime == 10 else (
        "offset_right", "exact_offset_right")
    assert counts["trees_of_other_size"] == 0
    assert counts["parent_right"] >= 0.998 * counts["successes"]
    assert counts[right] >= 0.995 * counts["successes"]
    assert counts[exact_right] >= 0.9995 * counts["exact"]
    assert counts["exact"] >= 0.99 * counts["successes"]
    assert counts["refusals_unplaced"] <= 0.002 * counts["refusals"]


@pytest.mark.parametrize("runtime", [9, 10])
def test_the_framework_behind_a_small_program(lab, runtime):
    program = dotnet.build("PlacedCalls", runtime=runtime)
    trace = lab.trace(program, providers=scoring.TREE_PROVIDERS,
                      env={**scoring.WITH_TREES, **dotnet.JIT_STORM})
    counts = scoring.score(trace)
    assert counts["successes"] > 3000
    check_targets(counts, runtime)
    assert counts["guarded"] == 0, "without a profile the JIT guesses no targets"
    assert scoring.score(trace, "--late")["parent_right"] >= 0.998 * counts["successes"]


def table_row(name, counts, runtime):
    def percent(part, whole):
        return f"{100 * counts[part] / counts[whole]:.3f}"
    offsets = runtime != 10
    cells = [name, f"{counts['successes']:,}", percent("parent_right", "successes"),
             percent("offset_right", "successes") if offsets else "", percent("exact", "successes"),
             percent("exact_offset_right" if offsets else "exact_parent_right", "exact"),
             f"{counts['refusals']:,}", str(counts["refusals_unplaced"])]
    return "| " + " | ".join(cells) + " |"


@pytest.mark.slow
@pytest.mark.parametrize("workload, runtime, mode", RUNS)
def test_large_programs(workload, runtime, mode):
    counts = scoring.score(scoring.record(workload, runtime, mode))
    print("\n" + table_row(f"{workload}, .NET {runtime}, {mode}", counts, runtime))
    assert counts["successes"] > (40000 if mode == "untiered" else 200)
    check_targets(counts, runtime)


@pytest.mark.slow
def test_next_to_nothing_is_guarded_when_the_jit_may_not_guess():
    guessing = scoring.score(scoring.record("ilspycmd", 10, "tiered"))
    not_guessing = scoring.score(scoring.record("ilspycmd", 10, "unguarded"))
    assert guessing["guarded"] > 100
    assert not_guessing["guarded"] <= 0.02 * guessing["guarded"]
