"""Our trees against the runtime's own. Run with -s for the figures of docs/accuracy.md."""
import functools
import re

import pytest

from harness import dotnet, scoring
from harness.paths import ROOT

RUNS = [(workload, runtime, mode) for workload in ("csc", "ilspycmd", "aspnet")
        for runtime in (9, 10) for mode in ("untiered", "tiered")]
RUNS += [(workload, 11, mode) for workload in ("csc", "aspnet") for mode in ("untiered", "tiered")]
RUNS += [("aspnet", 11, "awaits-inlined"), ("powershell", 10, "untiered"), ("fsc", 10, "untiered"),
         ("vbc", 9, "untiered"), ("ilspycmd", 8, "untiered")]


def claimed(words):
    """The percentage that the README gives before these words, as a share."""
    readme = " ".join((ROOT / "README.md").read_text().split())
    return float(re.search(rf"([\d.]+)% {words}", readme)[1]) / 100


def has_offsets(runtime):
    return runtime < 10


def check_targets(counts, runtime):
    """An unplaced decision counts as wrong."""
    right = "offset_right" if has_offsets(runtime) else "parent_right"
    assert counts["trees_of_other_size"] == 0
    assert counts[right] >= claimed("in any one run") * counts["successes"]
    assert counts[f"exact_{right}"] >= 0.9995 * counts["exact"]
    assert counts["exact"] >= 0.99 * counts["successes"]
    assert counts["unplaced"] + counts["refusals_unplaced"] <= claimed("of its decisions") * (
        counts["successes"] + counts["refusals"])


@functools.cache
def score(*run):
    return scoring.score(scoring.record(*run))


@pytest.mark.parametrize("runtime", [9, 10, 11])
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
    offsets = has_offsets(runtime)
    cells = [name, f"{counts['successes']:,}", percent("parent_right", "successes"),
             percent("offset_right", "successes") if offsets else "", percent("exact", "successes"),
             percent("exact_offset_right" if offsets else "exact_parent_right", "exact"),
             f"{counts['refusals']:,}", str(counts["refusals_unplaced"])]
    return "| " + " | ".join(cells) + " |"


@pytest.mark.slow
@pytest.mark.parametrize("workload, runtime, mode", RUNS)
def test_large_programs(workload, runtime, mode):
    counts = score(workload, runtime, mode)
    print("\n" + table_row(f"{workload}, .NET {runtime}, {mode}", counts, runtime))
    assert counts["successes"] > (40000 if mode == "untiered" else 200)
    check_targets(counts, runtime)


@pytest.mark.slow
@pytest.mark.parametrize("right, runs, programs, words", [
    ("parent_right", RUNS, 6, "of inlined calls get the right parent"),
    ("offset_right", [run for run in RUNS if has_offsets(run[1])], 4, "get the right one"),
], ids=["parents", "offsets"])
def test_all_runs_together(right, runs, programs, words):
    share = sum(score(*run)[right] for run in runs) / sum(score(*run)["successes"] for run in runs)
    print(f"\n{right}: {100 * share:.4f}%")
    assert len({workload for workload, *_ in runs}) == programs
    assert share >= claimed(words)


@pytest.mark.slow
def test_next_to_nothing_is_guarded_when_the_jit_may_not_guess():
    guessing = score("ilspycmd", 10, "tiered")
    not_guessing = score("ilspycmd", 10, "unguarded")
    assert guessing["guarded"] > 100
    assert not_guessing["guarded"] <= 0.02 * guessing["guarded"]
