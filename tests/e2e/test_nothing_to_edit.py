"""No advice asks for an edit to generated code, or for one that has been made."""
import json
import re

import pytest

from harness import dotnet
from harness.daemon import inlinewatch


def build(pdb="portable"):
    pack = dotnet.reference_assemblies()[0].parents[2]
    generator = pack / "analyzers/dotnet/cs/System.Text.RegularExpressions.Generator.dll"
    return dotnet.build("NothingToEdit", pdb=pdb, options=[f"-analyzer:{generator}"])


def analyze(lab, program):
    inlinewatch("analyze", program.dll, "--db", lab.db, "--quiet")
    return lab.db


def ask(db, *command):
    return json.loads(inlinewatch(*command, "--db", db, "--format", "json").stdout)


def calls(db, method, callee):
    return [call for subject in ask(db, "why", method)["methods"]
            for call in subject["calls"] + subject["unplaced"] if callee in call["callee"]]


def edits(db):
    """By finding, the caller and the method to edit, without their parameters."""
    return {tuple(re.sub(r"\(.*?\)", "", name) for name in (site["caller"], row["edit_method"]))
            for row in ask(db, "findings")["items"] for site in row["sites"]}


@pytest.fixture(scope="module")
def db(module_lab):
    return analyze(module_lab, build())


WRITTEN = {
    ("Callers.Written", "Tools.Written"),
    ("Callers.InLambda.lambda1", "Callers.InLambda.lambda1"),
    ("Callers.InAsync.MoveNext", "Callers.InAsync.MoveNext"),
    ("Followed.AfterCheck", "Followed.Slow"),
}


def test_findings_are_only_about_what_people_wrote(db):
    assert edits(db) == WRITTEN


@pytest.mark.slow
def test_attributes_tell_generated_code_without_a_pdb(lab):
    # Only a PDB has the names of files, and shows which calls the compiler added.
    assert edits(analyze(lab, build(pdb=None))) == WRITTEN | {
        ("Callers.Named", "ByName.Catches"), ("Callers.Headed", "ByHeader.Catches"),
        ("Callers.Disposes", "Callers.Disposes")}


@pytest.mark.parametrize("caller, callee", [
    ("Line.ToString", "PrintMembers"), ("Callers.Marked", "Marked"), ("Callers.Named", "Catches"),
    ("Callers.Headed", "Catches"), ("Tools.MarkedCaller", "Area"), ("Callers.Disposes", "Dispose"),
    ("Callers.CleansUp", "Finally")])
def test_why_says_that_the_code_is_generated(db, caller, callee):
    call = calls(db, caller, callee)[0]
    assert (call["verdict"], call["remedy"], call["edit_method"], call["actionable"]) == (
        "refused", None, None, False)
    assert "A compiler or a generator wrote" in call["advice"]


def test_the_source_generator_wrote_refused_calls(db):
    refused = [row for row in ask(db, "callsites", "--verdict", "refused")["items"]
               if "RegularExpressions.Generated" in row["caller"]]
    assert refused and all(row["file"].endswith(".g.cs") for row in refused if row["file"])


@pytest.mark.parametrize("caller, callee, words", [
    ("Callers.Library", "Replace", "a library's method"),
    ("Program.Recursive", "Recursive", "calls itself")])
def test_no_attribute_is_advised_where_it_cannot_go_or_help(db, caller, callee, words):
    call = calls(db, caller, callee)[0]
    assert call["refused_count"] and call["remedy"] is None
    assert words in call["advice"]


def test_a_handler_that_has_been_moved_is_left_alone(db):
    (call,) = calls(db, "Followed.Tax", "Slow")
    assert "If that is its common path, nothing is left to do" in call["advice"]
    (call,) = calls(db, "Followed.AfterCheck", "Slow")
    assert "nothing is left to do" not in call["advice"]


def test_a_dynamic_method_is_never_inlined(lab):
    inlinewatch("import", lab.trace(build()), "--db", lab.db)
    (call,) = calls(lab.db, "Formula", "Square")
    assert "is a dynamic method" in call["advice"] and "NoInlining" not in call["advice"]
    assert not [row for row in ask(lab.db, "findings", "--scope", "all")["items"]
                if "Square" in row["callee"]]


@pytest.mark.slow
@pytest.mark.parametrize("name, compile_it", [("BasicToEdit", dotnet.build_basic),
                                              ("FSharpToEdit", dotnet.build_fsharp)])
def test_other_compilers(lab, name, compile_it):
    program = compile_it(name)
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db)
    analyze(lab, program)
    refused = [row["callee"] for row in
               ask(lab.db, "decisions", "--scope", "all", "--limit", "10000")["items"]
               if row["reason"]]
    assert any(callee.endswith(".MoveNext()") and "Later" in callee for callee in refused)
    assert {edited for _, edited in edits(lab.db)} == {"Sums.Careful"}
