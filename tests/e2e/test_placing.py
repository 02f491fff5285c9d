"""Placing on each kind of code and of assembly. The programs' comments hold what to expect."""
import random
import re

import pytest

from harness import dotnet
from harness.child import run
from harness.paths import PROGRAMS
from harness.placed import check_expectations, import_decisions, read_decisions
from harness.waiting import wait_for

PLACED_CALLS = PROGRAMS / "PlacedCalls" / "Program.cs"
PLUGIN = """using System.Collections.Generic;
public static class Plugin {
    struct Item { public int Value; }
    static int Step(int x) => x + 1;
    public static int Run() { %s
        int x = Step(1);
        var items = new List<Item>();
        typeof(List<Item>).GetMethod("Reverse", new System.Type[0]).Invoke(items, null);
        return x;
    }
}
"""


def on_runtimes(*others):
    return [dotnet.CURRENT, *(pytest.param(runtime, marks=pytest.mark.slow) for runtime in others)]


def untiered_decisions(lab, program, *arguments, env=None):
    return import_decisions(lab, lab.trace(program, *arguments, env=env or dotnet.UNTIERED))


@pytest.mark.parametrize("runtime", on_runtimes(6, 8, 9, 11))
def test_language_constructs(lab, runtime):
    decisions = untiered_decisions(lab, dotnet.build("PlacedCalls", runtime=runtime))
    check_expectations(decisions, PLACED_CALLS)
    assert [row for row in decisions
            if row["root"].startswith("Cases.") and row["placement"] != "exact"] == []

    late = [(row["callee"], row["inlined"], row["discarded"]) for row in decisions
            if row["root"] == "Cases.KnownLate()" and row["callee"].endswith("Legs()")]
    assert late == ([("Animal.Legs()", 0, 1), ("Dog.Legs()", 1, 0)] if runtime >= 10
                    else [("Animal.Legs()", 0, 0)])

    made_at_run_time = [row for row in decisions if "lambda_method" in row["root"]]
    assert [(row["callee"], row["placement"], row["parent"]) for row in made_at_run_time] == [
        ("Helpers.Two(int)", "unplaced", None)]
    names = {row[field] or "" for row in decisions for field in ("root", "caller", "callee")}
    assert [name for name in names if re.search("0x[0-9a-f]{6}|pMT", name, re.I)] == []


@pytest.mark.parametrize("runtime", on_runtimes(8, 9, 11))
def test_guarded_calls_and_on_stack_replacement(lab, runtime):
    program = dotnet.build("Guarded", runtime=runtime)
    lab.daemon("--diagnostic-port", lab.folder / "port")
    lab.start(program, env={"DOTNET_DiagnosticPorts": lab.folder / "port"})
    wanted = "tier = 'tier1' AND root LIKE 'Program.Hot(%' OR tier = 'osr'"
    wait_for(lambda: {row["tier"] for row in read_decisions(lab.db, wanted)} == {"tier1", "osr"},
             "optimised code")
    check_expectations(read_decisions(lab.db, wanted), PROGRAMS / "Guarded" / "Program.cs")


def test_versions_of_an_assembly_in_collectible_contexts(lab):
    plugins = [dotnet.build("Plugin", {"Plugin.cs": PLUGIN % ("\n" * shift)}, library=True)
               for shift in (0, 3)]
    decisions = untiered_decisions(lab, dotnet.build("PluginHost"),
                                   *(plugin.dll for plugin in plugins * 2))
    steps = [row for row in decisions if row["callee"] == "Plugin.Step(int)"]
    assert [row["line"] for row in steps] == [6, 9, 6, 9]
    # The framework's generic code, compiled for the plugin's own struct.
    reverses = [row for row in decisions if row["root"].endswith("List<T>.Reverse()")]
    assert len({row["compilation"] for row in reverses}) >= 4
    assert {row["placement"] for row in reverses} == {"exact"}


def test_visual_basic_renames_an_implementation(lab):
    source = PROGRAMS / "BasicCalls" / "Program.vb"
    compiler = dotnet.compiler(name="vbc.dll")
    references = [f"-reference:{file}" for file in dotnet.reference_assemblies()]
    # It takes the place of another program, for the sake of that one's runtime settings.
    program = dotnet.build("PlacedCalls").copy_to(lab.folder / "app")
    run(compiler.command("-nologo", "-noconfig", "-nostdlib", "-vbruntime*", "-optimize",
                         "-debug:portable", '-define:_MYTYPE="Empty"', f"-out:{program.dll}",
                         *references, source), dotnet.BUILD_TOOL)
    decisions = untiered_decisions(lab, program)
    check_expectations(decisions, source)


@pytest.mark.slow
def test_f_sharp(lab):
    decisions = untiered_decisions(lab, dotnet.publish("FSharpCalls", language="fs"))
    check_expectations(decisions, PROGRAMS / "FSharpCalls" / "Program.fs")


SINGLE_FILE = {"PublishSingleFile": "true", "EnableSingleFileAnalyzer": "false",
               "UseCurrentRuntimeIdentifier": "true", "DebugType": "embedded"}
PACKAGINGS = {
    "bundle": {**SINGLE_FILE, "SelfContained": "false"},
    "compressed-bundle": {**SINGLE_FILE, "SelfContained": "true",
                          "EnableCompressionInSingleFile": "true"},
    "ready-to-run": {"PublishReadyToRun": "true", "UseCurrentRuntimeIdentifier": "true",
                     "SelfContained": "false"},
}


@pytest.mark.slow
@pytest.mark.parametrize("packaging", PACKAGINGS)
def test_packaged_programs(lab, packaging):
    program = dotnet.publish("PlacedCalls", properties=PACKAGINGS[packaging])
    lab.daemon("--diagnostic-port", lab.folder / "port")
    child = lab.start([program.dll.with_suffix("")], env={
        **dotnet.JIT_STORM, "DOTNET_ROOT": dotnet.sdk_root(),
        "DOTNET_DiagnosticPorts": lab.folder / "port"})
    assert child.finish() == 0, child.output
    wait_for(lambda: read_decisions(lab.db, "root LIKE '%lambda_method%'"), "the last compilation")
    check_expectations(read_decisions(lab.db), PLACED_CALLS)


def cut_short(dll):
    dll.write_bytes(dll.read_bytes()[:2000])


def replace_with_another_build(dll):
    edited = {"Program.cs": "\n\n" + PLACED_CALLS.read_text()}
    dotnet.build("PlacedCalls", edited).copy_to(dll.parent)


@pytest.mark.parametrize("spoil", [cut_short, replace_with_another_build, lambda dll: dll.unlink()],
                         ids=["cut", "replaced", "deleted"])
def test_an_unusable_assembly_leaves_its_decisions_unplaced(lab, spoil):
    program = dotnet.build("PlacedCalls").copy_to(lab.folder / "app")
    trace = lab.trace(program, env=dotnet.UNTIERED)
    spoil(program.dll)
    decisions = import_decisions(lab, trace)
    overloads = [row for row in decisions if row["root"].startswith("Cases.Overloads")]
    assert [row["placement"] for row in overloads] == ["unplaced"] * 5
    assert [row for row in decisions if row["line"] is not None] == []


def test_damage_anywhere_loses_no_decision(lab):
    program = dotnet.build("PlacedCalls").copy_to(lab.folder / "app")
    trace = lab.trace(program, env=dotnet.UNTIERED)
    sound = program.dll.read_bytes()
    count = len(import_decisions(lab, trace))
    for seed in range(8):
        chance = random.Random(seed)
        damaged = bytearray(sound)
        for _ in range(40):
            damaged[chance.randrange(512, len(damaged))] = chance.randrange(256)
        program.dll.write_bytes(damaged)
        copy = trace.with_name(f"{seed}.nettrace")
        copy.hardlink_to(trace)
        assert len(import_decisions(lab, copy)) == count
