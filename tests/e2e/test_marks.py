"""A mark is on a call's own characters, or is not drawn. -s prints docs/accuracy.md's table."""
import pytest

from harness import dotnet, marks
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS

LINES = (PROGRAMS / "Marked" / "Program.cs").read_text().splitlines()
TARGET = 0.97


def place(context, characters, occurrence=0):
    """Line, column and end column of `characters`, on the one line that holds `context`."""
    (index,) = [index for index, line in enumerate(LINES) if context in line]
    column = len(characters.join(LINES[index].split(characters)[:occurrence + 1])) + 1
    return index + 1, column, column + len(characters)


def own_place(row):
    return row["call_line"], row["call_column"], row["call_end_column"]


def member(row):
    return row["callee"].split("(")[0].split("<TSource")[0].split(".")[-1]


@pytest.fixture(scope="module")
def daemon(module_lab):
    trace = module_lab.trace(dotnet.build("Marked"), env=dotnet.UNTIERED)
    inlinewatch("import", trace, "--db", module_lab.db)
    return module_lab.daemon("--no-attach")


def marked(daemon, method):
    return [(member(call), call["line"], call["column"], call["end_column"])
            for call in daemon.get("/v1/source", q=method)["calls"] if call["mark"] == "call"]


def test_an_indexer_is_told_from_an_array(daemon):
    assert marked(daemon, "Lookup") == [("get_Item", *place("retries", '["retries"]'))]


def test_a_repeated_name_is_marked_each_time(daemon):
    assert marked(daemon, "Chain")[1:4] == [
        ("Append", *place(".Append(1)", "Append")),
        *(("Append", *place("Append(yes", "Append", occurrence)) for occurrence in (0, 1))]


def test_a_case_pattern_is_marked_although_it_has_no_statement(daemon):
    level = place("case Settings", "Level")
    (call,) = daemon.get("/v1/source", q="Pattern")["calls"]
    (decision,) = daemon.items("/v1/decisions", caller="Program.Pattern")
    assert marked(daemon, "Pattern") == [("get_Level", *level)]
    assert own_place(decision) == level
    assert call["file"] == decision["file"] == daemon.get("/v1/source", q="Pattern")["file"]


def test_decisions_trees_and_call_sites_have_the_statement_and_the_call(daemon):
    line, column, end_column = place(".Guarded(", "Guarded")
    (decision,) = daemon.items("/v1/decisions", caller="Program.Loop")
    (node,) = daemon.get(f"/v1/compilations/{decision['compilation']}")["decisions"]
    (site,) = daemon.items("/v1/callsites", caller="Program.Loop")
    (history,) = daemon.items(f"/v1/callsites/{site['id']}/history")
    for row in (decision, node, site, history):
        assert (row["line"], row["column"]) == place("sum +=", "sum")[:2]
        assert own_place(row) == (line, column, end_column)
    assert f"at Program.cs:{line}:{column} " in daemon.cli("tree", "Program.Loop").stdout


def test_a_finding_points_at_the_call(daemon):
    line, column, end_column = place(".Guarded(", "Guarded")
    (finding,) = [row for row in daemon.items("/v1/findings") if "Guarded" in row["callee"]]
    assert (finding["line"], finding["column"]) == place("sum +=", "sum")[:2]
    assert own_place(finding) == (line, column, end_column)
    assert f"Program.cs({line},{column}): warning" in daemon.cli("findings").stdout


def test_a_change_points_at_the_call(lab):
    source = """static class Program {
        static int Half(int x) { %s }
        [System.Runtime.CompilerServices.MethodImpl(8)]
        static int Use(int x) => x + Half(x);
        static void Main() => Use(1);
    }"""
    for body in ("return x / 2;", "try { return 2 / x; } catch { return 0; }"):
        program = dotnet.build("Halved", {"Program.cs": source % body})
        inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db)
    daemon = lab.daemon("--no-attach")
    (change,) = daemon.items("/v1/changes")
    (row,) = daemon.get(f"/v1/changes/{change['id']}")["evidence"]
    line = source.splitlines()[3]
    assert (row["line"], row["column"]) == (4, line.index("x + ") + 1)
    assert own_place(row) == (4, line.index("Half") + 1, line.index("(x);") + 1)


def test_a_call_with_only_its_statement_points_at_no_characters(daemon):
    (call,) = daemon.get("/v1/source", q="Convert")["calls"]
    (decision,) = daemon.items("/v1/decisions", caller="Program.Convert")
    assert (call["mark"], call["line"]) == ("statement", place("Settings Convert", "level")[0])
    assert own_place(decision) == (None, None, None)
    text = daemon.cli("source", "Program.Convert").stdout
    assert "\n     ~ | refused  Settings.op_Implicit" in text
    assert "^" not in text


@pytest.mark.slow
def test_f_sharp_gets_only_statements(lab):
    program = dotnet.publish("FSharpCalls", language="fs")
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db)
    daemon = lab.daemon("--no-attach")
    (listed,) = [file for file in daemon.items("/v1/files", scope="own")
                 if file["file"].endswith("Program.fs")]
    file = daemon.get(f"/v1/files/{listed['id']}")
    assert file["lines"]
    assert {call["mark"] for call in file["calls"]} - {None} == {"statement"}


def check(name, outcomes, least):
    score = marks.Score(outcomes)
    print(f"| {name} | {score} |")
    assert score.wrong == []
    assert score.share >= least, "\n".join(score.unmarked)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["scriban", "polyfill", "shouldly"])
def test_real_libraries(lab, library):
    outcomes = marks.outcomes(lab, getattr(marks, library)())
    assert len(outcomes) > 3000
    check(library, outcomes, TARGET)


@pytest.mark.slow
@pytest.mark.parametrize("option", ["-optimize+", "-optimize-"])
def test_samples_of_c_sharp_14(lab, option):
    outcomes = marks.outcomes(lab, marks.samples(option))
    check(f"samples {option}", [each for each in outcomes if each.file != "Traps.cs"], TARGET)
    check(f"traps {option}", [each for each in outcomes if each.file == "Traps.cs"], 0.5)


@pytest.mark.slow
def test_visual_basic(lab):
    check("Visual Basic", marks.outcomes(lab, marks.visual_basic()), 0.5)
