"""`inlinewatch analyze`, and `--asm`."""
import json
import os
import pty
import re
import shutil
import sqlite3
import subprocess

import pytest

from harness import dotnet
from harness.child import Child, environment, run
from harness.daemon import inlinewatch
from harness.paths import BUILD, INLINEWATCH, PROGRAMS, ROOT
from harness.waiting import wait_for

SOURCE = (PROGRAMS / "Analyzed" / "Analyzed.cs").read_text().splitlines()
IMPOSSIBLE = "Shop.Generic.Impossible<T>(T)"


@pytest.fixture(scope="module", autouse=True)
def helper():
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])


def analyzed(runtime=dotnet.CURRENT, **options):
    defines = ["GENERIC_MATH"] if runtime > 6 else []
    return dotnet.build("Analyzed", runtime=runtime, defines=defines, **options)


def analyze(*arguments, **options):
    return inlinewatch("analyze", *arguments, **options)


def line_of(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


def totals(report):
    return tuple(map(int, re.search(r"^Compiled (\d+) of (\d+) methods", report, re.M).groups()))


def skipped(report):
    return dict(re.findall(r"^Skipped (.*?\)): (.*)$", report, re.M))


def verdicts(*arguments, **options):
    rows = json.loads(analyze(*arguments, "--format", "json", **options).stdout)["items"]
    return {(row["caller"], row["callee"]): row["verdict"] for row in rows}


def below(report, code):
    """The verdicts printed under a line of source."""
    return re.search(re.escape(code) + r".*\n((?: +\|.*\n)*)", report).group(1)


def test_the_source_shows_each_verdict_and_nothing_but_initialisers_runs():
    result = analyze(analyzed().dll)
    assert "inlined" in below(result.stdout, "int sum = Parts.Small(price);")
    assert re.search("refused.*no ?inline", below(result.stdout, "sum += Parts.Never(sum);"))
    assert re.search(r"exception handling.*\d+ B|\d+ B.*exception handling",
                     below(result.stdout, "return sum + Parts.Catches(count);"))
    assert list(skipped(result.stdout)) == [IMPOSSIBLE]
    assert "meets its constraints" in skipped(result.stdout)[IMPOSSIBLE]
    assert "Module initialisers" in result.stdout and "profile data" in result.stdout
    assert "\x1b" not in result.stdout
    assert re.findall("^RAN .*", result.stdout + result.stderr, re.M) == ["RAN module initialiser"]


def test_a_terminal_gets_green_and_red():
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as output:
        subprocess.run([INLINEWATCH, "analyze", analyzed().dll, "--only", "Cart.Total(int)"],
                       stdout=output, env=environment({"NO_COLOR": None}), check=True)
        text = terminal.read(65536).decode()
    assert re.search(r"\x1b\[32m[^\x1b]*Small", text)
    assert re.search(r"\x1b\[31m[^\x1b]*Never", text)


@pytest.mark.parametrize("runtime", [
    dotnet.CURRENT,
    *(pytest.param(other, marks=pytest.mark.slow) for other in dotnet.OTHER_RUNTIMES),
])
def test_every_kind_of_method_is_compiled_on_the_runtime_targeted(runtime):
    env = {"DOTNET_ROOT": dotnet.runtime_root(runtime)}
    report = analyze(analyzed(runtime).dll, "--quiet", env=env).stdout
    assert f"on .NET {runtime}." in report
    assert list(skipped(report)) == [IMPOSSIBLE]

    found = verdicts(analyzed(runtime).dll, env=env)
    for caller in ["..ctor(int)", ".get_Count()", ".Overridable()", ".Prices().MoveNext()"]:
        assert found[f"Shop.Cart{caller}", "Shop.Parts.Small(int)"] == "inlined"
    for caller in [".set_Count(int)", ".Pricer(int).lambda1(int)", ".LoadAsync().MoveNext()"]:
        assert found[f"Shop.Cart{caller}", "Shop.Parts.Never(int)"] == "refused"


@pytest.mark.parametrize("name, count", [
    ("Parts", 3),
    ("cart.total", 2),
    ("Cart.Total(long)", 1),
    ("Shop.Cart.LoadAsync()", 3),
    ("Cart.Count", 2),
    (f"Analyzed.cs:{line_of('sum += Parts.Never')}", 1),
    ("Shop.Generic.S*", 2),
])
def test_only_takes_every_form_of_name(name, count):
    assert totals(analyze(analyzed().dll, "--only", name).stdout) == (count, count)


def test_only_chooses_type_arguments(tmp_path):
    db = tmp_path / "analysis.db"
    report = analyze(analyzed().dll, "--db", db, "--only", "Box<List<Cart>>.Holds",
                     "--only", "Generic.Order<decimal>").stdout
    assert totals(report) == (2, 2)
    rows = json.loads(inlinewatch("decisions", "--db", db, "--format", "json", "--scope", "own",
                                  "--limit", "1000").stdout)["items"]
    assert {row["root_instantiation"] for row in rows if "Holds" in row["root"]} == {"__Canon"}
    assert "System.Decimal.CompareTo(decimal)" in {row["callee"] for row in rows}
    assert not any("Inlinewatch" in row["root"] for row in rows)
    with sqlite3.connect(db) as connection:
        assert connection.execute("SELECT mode FROM process").fetchall() == [("analyze",)]


@pytest.mark.parametrize("name, cause", [
    ("Generic.Order<Cart>", "do not meet its constraints"),
    ("Generic.Order<Nonesuch>", "no type is named Nonesuch"),
])
def test_wrong_type_arguments_are_named(name, cause):
    assert cause in analyze(analyzed().dll, "--only", name, status=3).stdout


@pytest.fixture
def saboteur(tmp_path):
    libraries = [
        dotnet.build(name, {"Library.cs": f"namespace {name}; public static class Library "
                                          "{ public static int Get() => 1; }"}, library=True).dll
        for name in ("Crash", "Hang")]
    program = dotnet.build("Saboteur", references=libraries, library=True).copy_to(tmp_path / "app")
    (tmp_path / "elsewhere").mkdir()
    for library in libraries:
        shutil.move(program.folder / library.name, tmp_path / "elsewhere")
    return program


def test_a_crash_or_a_hang_costs_one_method(saboteur):
    report = analyze(saboteur.dll, "--timeout", "5", env={"SABOTAGE": "compilation"}).stdout
    assert skipped(report) == {"Saboteur.Crashes()": "the helper crashed (Killed)",
                               "Saboteur.Hangs()": "the helper hung for 5 s"}
    for name in ("Before", "Between", "After"):
        assert "inlined" in below(report, f"static int {name}(")
    compiled, selected = totals(report)
    assert compiled == selected - 2


def test_a_missing_dependency_is_named_and_can_be_supplied(saboteur):
    causes = skipped(analyze(saboteur.dll).stdout)
    assert causes["Saboteur.Hangs()"] == "the dependency Hang was not found"
    found = verdicts(saboteur.dll, "--assemblies", saboteur.folder.parent / "elsewhere")
    assert found["Saboteur.Hangs()", "Hang.Library.Get()"] == "inlined"


def test_a_failing_module_initialiser_is_named(saboteur):
    assert "no configuration" in analyze(saboteur.dll, env={"SABOTAGE": "start"}, status=3).stderr


def test_an_interrupt_ends_the_helper_and_leaves_no_files(lab, saboteur):
    child = lab.adopt(Child([INLINEWATCH, "analyze", saboteur.dll, "--only", "Hangs"],
                            lab.environment({"SABOTAGE": "compilation"})))
    wait_for(lambda: list(lab.temporary.glob("dotnet-diagnostic-*")), "the helper")
    assert child.stop() == 3
    assert "interrupted" in child.output
    assert list(lab.temporary.glob("inlinewatch*")) == []


def test_the_assembly_stays_own_code_beside_those_named():
    report = analyze(analyzed().dll, "--own", "Shop.*", "--only", "Cart.Total(int)").stdout
    assert "inlined" in below(report, "int sum = Parts.Small(price);")


def test_a_debug_build_is_warned_of():
    assert "is a Debug build" in analyze(analyzed(optimize=False).dll, "--quiet").stderr


def test_without_a_pdb_the_calls_are_listed():
    report = analyze(analyzed(pdb=None).dll).stdout
    assert re.search(r"refused +Shop.Parts.Never\(int\)", report)
    assert "Shop.Cart.LoadAsync().MoveNext()" in report


def test_precompiled_code_is_compiled_again():
    report = analyze(dotnet.framework_folder() / "System.Private.CoreLib.dll",
                     "--only", "System.Version.CompareTo").stdout
    assert totals(report) == (2, 2)


def test_a_library_gets_aspnet_core_from_its_references(tmp_path):
    text = ("public static class Web { public static bool IsGet(string verb) => "
            "Microsoft.AspNetCore.Http.HttpMethods.IsGet(verb); }")
    library = dotnet.build("WebLibrary", {"Web.cs": text}, aspnet=True, library=True)
    assert totals(analyze(shutil.copy(library.dll, tmp_path)).stdout) == (1, 1)


@pytest.mark.parametrize("arguments, status, message", [
    (["/nonexistent/App.dll"], 3, "No such file"),
    ([__file__], 3, "not a .NET assembly"),
    ([PROGRAMS / "Analyzed"], 3, "has no project"),
    (["All.sln"], 3, "All.sln: cannot open it"),
    ([dotnet.reference_assemblies()[0]], 3, "reference assembly"),
    (["{dll}", "--only", "Nonesuch"], 3, "no method with IL"),
    (["{dll}", "--only", "Cart.Total(int"], 2, "brackets"),
    (["{dll}", "--asm", "Shop.*"], 3, '"Shop.*" matches'),
    (["{dll}", "--timeout", "0"], 2, "--timeout takes"),
])
def test_a_mistake_is_named(arguments, status, message):
    arguments = [analyzed().dll if word == "{dll}" else word for word in arguments]
    assert message in analyze(*arguments, status=status).stderr


def test_what_is_missing_is_named(tmp_path):
    program = analyzed().copy_to(tmp_path)
    config = program.dll.with_suffix(".runtimeconfig.json")
    config.write_text(config.read_text().replace(f'"{dotnet.CURRENT}.0.0"', '"99.0.0"'))
    assert "needs the runtime of .NET 99" in analyze(program.dll, status=3).stderr

    alone = run([shutil.copy(INLINEWATCH, tmp_path), "analyze", program.dll], status=3)
    # Where inlinewatch is installed, the copy finds that helper.
    assert re.search("built only where a .NET SDK is installed|.NET 99", alone.stderr)


def test_a_misspelt_method_gets_the_nearest_names():
    message = analyze(analyzed().dll, "--only", "Cart.Totla", status=3).stderr
    assert message.endswith("The nearest: Shop.Cart.Total(int); Shop.Cart.Total(long)\n")
    assert "nearest" not in analyze(analyzed().dll, "--only", "Xyzzy", status=3).stderr


def test_a_newer_runtime_stands_in_and_is_named(tmp_path):
    program = analyzed(6).copy_to(tmp_path)
    config = program.dll.with_suffix(".runtimeconfig.json")
    config.write_text(config.read_text().replace('"6.0.0"', '"5.0.0"'))
    notes = analyze(program.dll, "-q", "--only", "Parts").stderr
    assert re.search(r"targets .NET 5, which is not installed: .* those of .NET \d", notes)


def test_an_assembly_for_net_framework_gets_a_warning():
    program = dotnet.build("Old", {"Old.cs": """
        [assembly: System.Runtime.Versioning.TargetFramework(".NETFramework,Version=v4.8")]
        public class Old { }"""}, library=True)
    assert "targets .NET Framework" in analyze(program.dll).stderr


def test_without_aspnet_only_the_methods_that_need_it_are_skipped(tmp_path):
    program = dotnet.build("Web", {"Web.cs": """public static class Web {
        public static int Plain(int x) => x + 1;
        public static object Empty() => new Microsoft.AspNetCore.Http.DefaultHttpContext(); }"""},
                           aspnet=True, library=True)
    shutil.copy(dotnet.host(), tmp_path)
    (tmp_path / "shared").mkdir()
    for folder in ("host", f"shared/{dotnet.CORE}"):
        (tmp_path / folder).symlink_to(dotnet.sdk_root() / folder)

    result = analyze(program.dll, env={"DOTNET_ROOT": tmp_path})
    assert f"ASP.NET Core {dotnet.CURRENT} is not installed" in result.stderr
    assert totals(result.stdout) == (1, 2)
    assert "Microsoft.AspNetCore.Http" in skipped(result.stdout)["Web.Empty()"]


def test_a_native_aot_program_is_named(tmp_path):
    """It has the section that marks one; test_run.py has a real one, which is slow to build."""
    source = '__attribute__((section("__managedcode"))) int main(void) { return 0; }'
    (tmp_path / "native.c").write_text(source)
    run(["cc", "-o", "native", "native.c"], cwd=tmp_path)
    assert "Native AOT" in analyze(tmp_path / "native", status=3).stderr


def listings(text):
    return re.findall(r"^; Assembly listing for method (.*)$", text, re.M)


def assert_marks_the_refusals_of_total(text):
    marked = [line for line in text.splitlines() if "; refused: " in line]
    assert len(marked) == 2
    line = line_of("sum += Parts.Never")
    assert re.search(rf"Never.*marked as no inline.*Analyzed.cs:{line}\)", marked[0])
    assert re.search(r"Catches.*refused: .*\d+ IL bytes", marked[1])


@pytest.mark.parametrize("runtime", [dotnet.CURRENT, pytest.param(8, marks=pytest.mark.slow)])
def test_asm_prints_one_overload_with_its_refusals(runtime):
    text = analyze(analyzed(runtime).dll, "-q", "--asm", "cart.total(int)",
                   env={"DOTNET_ROOT": dotnet.runtime_root(runtime)}).stdout
    assert listings(text) == ["Shop.Cart:Total(int):int:this (FullOpts)"]
    assert_marks_the_refusals_of_total(text)


@pytest.mark.parametrize("name, listed", [
    ("Cart.LoadAsync", r"<LoadAsync>d__\d+:MoveNext"),
    ("Cart.Pricer.lambda1", r"<Pricer>b__0"),
    ("Cart..ctor", r"Cart:\.ctor\(int\)"),
    ("Generic.Order<long>", r"Order\[long\]"),
    (f"Analyzed.cs:{line_of('virtual int Overridable')}", "Overridable"),
])
def test_asm_finds_generated_and_generic_code(name, listed):
    found = listings(analyze(analyzed().dll, "-q", "--asm", name).stdout)
    assert len(found) == 1 and re.search(listed, found[0])


@pytest.mark.parametrize("name, listed", [
    ("Hidden.Secret", r"__Hidden:Secret"),
    *(pytest.param(*case, marks=pytest.mark.slow) for case in [
        ("hidden.*", r"__Hidden:Secret"),
        ("AnonymousType.get_Size", r"f__AnonymousType.*:get_Size"),
        ("Cart.GetEnumerator", r"-GetEnumerator>d__\d+:MoveNext"),
        ("GetEnumerator.Finally1", r"m__Finally1"),
        ("Twice.Pick#2", r"g__Pick\|\d+_1"),
        ("Identity.lambdas..cctor", r"<>c__\d+.*:\.cctor"),
    ])])
def test_asm_takes_the_names_that_why_takes(name, listed):
    found = listings(analyze(dotnet.build("Constructs").dll, "-q", "--asm", name).stdout)
    assert len(found) == 1 and re.search(listed, found[0])


@pytest.mark.slow
def test_asm_lists_the_members_of_types_within_a_generic_type():
    program = dotnet.build("Nested", {"Bag.cs": """public class Bag<T> {
        public struct Cursor { public bool Step(int x) => x > 1; }
        public class Pair<U> { public class Deep { public int Size(int x) => x; } }
        public System.Collections.Generic.IEnumerable<int> Walk() { yield return 1; }
        public System.Func<int> Later(int x) => () => x;
    }"""}, library=True)
    for name, listed in (("Cursor.Step", "Bag`1+Cursor["), ("Deep.Size", "Bag`1+Pair`1+Deep["),
                         ("Walk.MoveNext", "Bag`1+<Walk>d__"), ("Later.lambda1", "Bag`1+<>c__")):
        found = listings(analyze(program.dll, "-q", "--asm", name).stdout)
        assert found and all(each.startswith(listed) for each in found), name


def test_asm_lists_each_overload_that_has_code(lab):
    found = listings(analyze(analyzed().dll, "-q", "--asm", "Cart.Total").stdout)
    assert sorted(name.partition(")")[0] for name in found) == [
        "Shop.Cart:Total(int", "Shop.Cart:Total(long"]
    result = inlinewatch("run", "--asm", "cart.total", "--report", "-", "--",
                         *analyzed().command("1"), env=lab.environment(dotnet.UNTIERED))
    assert listings(result.stdout) == ["Shop.Cart:Total(int):int:this (FullOpts)"]
    assert "Cart.Total(long) has no native code" in result.stderr


def test_run_prints_the_final_code(lab):
    result = inlinewatch("run", "--asm", "Cart.Total(int)", "--report", "-", "--",
                         *analyzed().command("1500"),
                         env=lab.environment({"DOTNET_TC_BackgroundWorkerTimeoutMs": "ffff"}))
    assert listings(result.stdout) == ["Shop.Cart:Total(int):int:this (Tier1)"]
    assert_marks_the_refusals_of_total(result.stdout)
    assert list(lab.temporary.glob("inlinewatch*")) == []


def test_run_says_when_the_code_is_not_final(lab):
    command = ["--", *analyzed().command("1")]
    result = inlinewatch("run", "--asm", "Cart.Total(int)", *command, env=lab.environment())
    assert "never optimised" in result.stderr and "(Tier0)" in result.stderr
    result = inlinewatch("run", "--asm", "Cart.Total(long)", *command, env=lab.environment(),
                         status=None)
    assert "has no native code" in result.stderr


@pytest.mark.slow
def test_a_library_project_is_built_in_release_and_finds_its_packages(tmp_path):
    (tmp_path / "Codec.cs").write_text(
        "public static class Codec { public static string Write(object value) => "
        "Newtonsoft.Json.JsonConvert.SerializeObject(value); }")
    (tmp_path / "Codec.csproj").write_text(
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><NuGetAudit>false</NuGetAudit>'
        f'<TargetFrameworks>net{dotnet.CURRENT}.0</TargetFrameworks></PropertyGroup><ItemGroup>'
        '<PackageReference Include="Newtonsoft.Json" Version="13.0.1"/></ItemGroup></Project>')
    result = analyze(tmp_path, env=dotnet.BUILD_TOOL)
    assert totals(result.stdout) == (1, 1)
    assert "inlined" in below(result.stdout, "SerializeObject(value)")
    assert not list(tmp_path.rglob("Newtonsoft.Json.dll"))

    (tmp_path / "Codec.cs").write_text("class Broken {")
    errors = analyze(os.path.relpath(tmp_path / "Codec.csproj"), env=dotnet.BUILD_TOOL, status=3)
    assert "error CS1513" in errors.stderr and "`dotnet build` failed" in errors.stderr


@pytest.mark.slow
def test_nearly_all_of_a_real_library_is_compiled():
    library = dotnet.tool("ilspycmd").folder / "ICSharpCode.Decompiler.dll"
    reference = run(dotnet.build("MetadataDump").command(library), dotnet.BUILD_TOOL).stdout
    compiled, selected = totals(analyze(library, "--quiet", seconds=900).stdout)
    assert selected == reference.count("\n il ") > 10_000
    assert compiled >= 0.98 * selected
