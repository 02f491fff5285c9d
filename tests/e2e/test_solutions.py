"""`inlinewatch analyze` on more than one assembly, and what a gate makes of those it skips."""
import json
import re

import pytest

from harness import dotnet, solutions
from harness.child import run
from harness.daemon import inlinewatch


def analyze(*arguments, **options):
    return inlinewatch("analyze", "--quiet", *arguments, env=dotnet.BUILD_TOOL, **options)


def compiled(result):
    return re.findall(r"^Compiled \d+ of \d+ methods of (\S+)", result.stdout, re.M)


def gate(db, status):
    return inlinewatch("diff", "--db", db, "--fail-on", "regression", status=status)


def regressions(result):
    return re.findall(r"^regression: (.*?)  ", result.stdout, re.M)


@pytest.fixture
def db(tmp_path):
    """Has the first version."""
    analyze(solutions.published(tmp_path / "old").dll, "--db", tmp_path / "ci.db")
    return tmp_path / "ci.db"


def test_a_regression_in_a_referenced_project_fails_the_gate(tmp_path, db):
    result = analyze(solutions.published(tmp_path / "new", "NEW").folder, "--db", db)
    assert compiled(result) == ["App", "Lib"]
    assert len(inlinewatch("builds", "--db", db, "--format", "ndjson").stdout.splitlines()) == 2
    assert regressions(gate(db, status=1)) == [solutions.REGRESSED]


def test_a_gate_does_not_pass_over_a_debug_build(tmp_path, db):
    result = analyze(solutions.published(tmp_path / "new", optimize=False).dll, "--db", db)
    assert "Skipped the assembly Lib: it is a Debug build" in result.stdout
    assert re.search("skipped Lib: it is a Debug build.*-c Release", gate(db, status=3).stderr)
    refusal = inlinewatch("baseline", "--db", db, "--output", tmp_path / "baseline", status=3)
    assert "Debug build" in refusal.stderr and not (tmp_path / "baseline").exists()


@pytest.mark.slow
def test_a_debug_build_that_was_run_is_named_too(tmp_path):
    db = tmp_path / "run.db"
    for name, optimize in (("old", True), ("new", False)):
        app = solutions.published(tmp_path / name, optimize=optimize)
        inlinewatch("run", "--db", db, "--", *app.command(), env=dotnet.UNTIERED)
    assert "Not comparable: Lib is a Debug build" in gate(db, status=3).stdout


@pytest.mark.slow
@pytest.mark.parametrize("damage, cause", [
    (lambda library: library.unlink(), "No such file"),
    (lambda library: library.write_text("version https://git-lfs"), "not a .NET assembly"),
    (lambda library: solutions.library("BROKEN").copy_to(library.parent), "no licence"),
])
def test_a_skipped_assembly_is_listed_and_stops_every_gate(tmp_path, db, damage, cause):
    app = solutions.published(tmp_path / "new")
    damage(app.folder / "Lib.dll")
    assert re.search(f"^Skipped the assembly Lib: .*{cause}", analyze(app.dll, "--db", db).stdout,
                     re.M)
    assert re.search(f"skipped Lib: .*{cause}", gate(db, status=3).stderr)
    inlinewatch("check", "--db", db, "-", input="inlined * -> Object..ctor", status=3)

    assert "Left out Lib" in analyze(app.dll, "--db", db, "--exclude", "l*").stdout
    coverage = json.loads(inlinewatch("coverage", "--db", db, "--format", "json").stdout)
    assert coverage["items"][0]["gap"] is None


@pytest.mark.slow
def test_the_operands_and_options_choose_the_assemblies(tmp_path):
    app = solutions.published(tmp_path / "app")
    other = dotnet.build("hello")
    assert compiled(analyze(other.dll, app.dll, app.folder)) == ["hello", "App", "Lib"]
    assert compiled(analyze(app.dll, "--own", "App")) == ["App"]
    assert compiled(analyze(app.dll, "--only", "Pricer.Total")) == ["Lib"]
    assert "has the same name" in analyze(solutions.library().dll,
                                          solutions.library("NEW").dll).stdout
    assert "nothing to analyze" in analyze(app.dll, "--exclude", "*", status=3).stderr

    app.dll.with_suffix(".deps.json").unlink()
    (app.folder / "Native.dll").write_bytes(b"\x7fELF")
    assert compiled(analyze(app.dll)) == ["App"]
    assert compiled(analyze(app.dll, "--own", "h*", "--assemblies", other.folder)) == [
        "App", "hello"]
    result = analyze(app.folder)
    assert compiled(result) == ["App", "Lib"] and "Left out Native" in result.stdout


@pytest.mark.slow
def test_a_folder_leaves_out_what_refers_to_a_test_framework(tmp_path):
    xunit = dotnet.build("xunit.core", {"Fact.cs": "public class Fact : System.Attribute {}"},
                         library=True)
    tests = dotnet.build("Checks", {"Checks.cs": "class Checks { [Fact] void One() {} }"},
                         library=True, references=[xunit.dll]).copy_to(tmp_path)
    solutions.library().copy_to(tmp_path)
    result = analyze(tmp_path, "--exclude", "xunit*")
    assert compiled(result) == ["Lib"] and "Left out Checks: it is a test project" in result.stdout
    assert compiled(analyze(tests.dll)) == ["Checks"]


@pytest.mark.slow
def test_msbuild_says_what_a_solution_builds(tmp_path):
    folder = tmp_path / "a shop, 100%"
    projects = [
        *solutions.write_shop(folder),
        solutions.write_project(
            folder / "tools" / "Report", "class Report { string Text() => ToString(); }",
            f"<AssemblyName>Shop.Report</AssemblyName>"
            f"<TargetFrameworks>net{dotnet.CURRENT}.0;</TargetFrameworks>"),
        solutions.write_project(folder / "Tests", "class Tests {}",
                                "<IsTestProject>true</IsTestProject>"),
    ]
    solutions.write_solution(folder / "Shop.slnx", projects)
    db = tmp_path / "ci.db"
    result = analyze(folder, "--db", db)
    assert compiled(result) == ["App", "Lib", "Shop.Report"]
    assert "Left out Tests: it is a test project" in result.stdout
    assert inlinewatch("services", "--db", db).stdout.splitlines()[1].startswith("Shop ")

    run(["dotnet", "new", "sln", "--format", "sln", "--name", "Old"], dotnet.BUILD_TOOL, cwd=folder)
    run(["dotnet", "sln", "Old.sln", "add", *projects[1:3]], dotnet.BUILD_TOOL, cwd=folder)
    assert "has both Old.sln and Shop.slnx" in analyze(folder, status=3).stderr
    (folder / "Lib" / "bin" / "Release" / f"net{dotnet.CURRENT}.0" / "Lib.dll").unlink()
    result = analyze(folder / "Old.sln", "--no-build")
    assert compiled(result) == ["Shop.Report"]
    assert re.search("^Skipped the assembly Lib: .*No such file", result.stdout, re.M)
