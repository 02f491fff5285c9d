"""Refusals are not in the runtime's own trees, so they are checked on generated programs."""
import pytest

from harness import dotnet
from harness.call_trees import Generator
from harness.placed import import_decisions


def reasons_by_path(decisions):
    by_ordinal = {row["ordinal"]: row for row in decisions}

    def path(row):
        assert row["placement"] != "unplaced", row
        return (*(path(by_ordinal[row["parent"]]) if row["parent"] else ()), row["line"])
    found = {path(row): row["reason"] for row in decisions}
    assert len(found) == len(decisions), "two decisions share a call"
    return found


def check(lab, seed, runtime):
    generator = Generator(seed, roots=150)
    program = dotnet.build("CallTrees", {"Program.cs": generator.source}, runtime=runtime)
    decisions = import_decisions(lab, lab.trace(program, env=dotnet.UNTIERED))
    refusals = 0
    for root in generator.roots:
        expected = generator.expected(root)
        found = reasons_by_path([row for row in decisions if row["root"] == f"Program.{root}(int)"])
        assert found.keys() == expected.keys(), root
        for path, reason in found.items():
            assert reason in (expected[path] or (None,)), (root, path)
            refusals += reason is not None
    assert refusals > 500


def test_every_call_has_its_line_and_verdict(lab):
    check(lab, 1, dotnet.CURRENT)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_further_programs_on_each_runtime(lab, runtime):
    check(lab, runtime, runtime)
