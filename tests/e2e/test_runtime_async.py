""".NET 11: async methods without state machines, and the calls and refusals that its JIT adds."""
import json
import os
import re
import shutil

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.paths import CACHE, PROGRAMS
from harness.placed import check_expectations, read_decisions
from harness.waiting import wait_for

SOURCE = PROGRAMS / "Awaits" / "Program.cs"
STEP = "Pump.Step(int, ISource)"
THUNK = "dynamicClass.AsyncThunk()"
AWAITS_INLINED = {"DOTNET_JitAsyncInlining": "1"}


def build(name="Awaits", **options):
    return dotnet.build(name, runtime=11, options=[dotnet.RUNTIME_ASYNC], **options)


def analyze(program, *arguments, env=None):
    return inlinewatch("analyze", program.dll, *arguments,
                       env={"DOTNET_ROOT": dotnet.runtime_root(11), **(env or {})}).stdout


def ask(db, *arguments):
    return json.loads(inlinewatch(*arguments, "--db", db, "--format", "json").stdout)


def record(lab, program, label="only"):
    inlinewatch("import", lab.trace(program, env=dotnet.UNTIERED), "--db", lab.db, "--label", label)


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def member(name):
    return name.split("(")[0].split("<")[0].split(".")[-1]


@pytest.fixture(scope="module")
def db(module_lab):
    record(module_lab, build())
    return module_lab.db


def test_each_call_has_its_line_and_verdict(db):
    check_expectations(read_decisions(db), SOURCE)
    # Reflection's stubs are made at run time.
    assert read_decisions(db, "placement = 'unplaced' AND root NOT LIKE '%InvokeStub%'") == []


def test_calls_around_an_await_keep_their_statement(db):
    (method,) = ask(db, "why", "Pump.Nested")["methods"]
    lines = [(member(call["callee"]), call["line"]) for call in method["calls"]
             if call["callee"].startswith("Pump.")]
    assert lines == [(name, line_of("Settle(await")) for name in ("Far", "Far", "Twice", "Settle")]


@pytest.mark.parametrize("name", ["Step", "Far", "Leaf", "Forwards", "Same"])
def test_both_forms_are_one_method(db, name):
    (method,) = ask(db, "why", f"Pump.{name}")["methods"]
    assert method["no_data"] is None
    assert [row["id"] for row in ask(db, "methods", f"Pump.{name}")["items"]] == [method["id"]]
    names = {row[field] for row in read_decisions(db) for field in ("root", "caller", "callee")}
    assert {each for each in names if each and f"Pump.{name}" in each} == {method["name"]}


def test_thunks_and_added_calls_are_not_own_code(db):
    in_thunks = read_decisions(db, f"root = '{THUNK}'")
    assert "Pump.Leaf(int)" in {row["callee"] for row in in_thunks}
    added = read_decisions(db, "callsite IS NULL AND placement <> 'unplaced'")
    assert {"CaptureContexts", "RestoreContexts", "TransparentAwait", "StelemRef"} <= {
        member(row["callee"]) for row in added}
    assert not any(row["own"] for row in in_thunks + added)
    sites = ask(db, "callsites", "--scope", "own", "--limit", "all")["items"]
    assert not [site for site in sites if "Contexts" in site["callee"] or site["caller"] == THUNK]


def test_added_calls_are_shown_as_such(db):
    (method,) = ask(db, "why", "Pump.Leaf")["methods"]
    assert [(member(call["callee"]), call["jit_added"]) for call in method["calls"]] == [
        ("Twice", False)]
    assert [(member(call["callee"]), call["verdict"]) for call in method["jit_added"]] == [
        ("CaptureContexts", "inlined"), ("RestoreContexts", "inlined")]
    assert [call["caller"] for call in method["callers"] if call["jit_added"]] == [THUNK]
    assert method["unplaced"] == []
    decisions = ask(db, "decisions", "--caller", "Pump.Leaf")["items"]
    assert {(member(row["callee"]), row["jit_added"], row["il_offset"]) for row in decisions} == {
        ("CaptureContexts", True, None), ("Twice", False, 1), ("RestoreContexts", True, None)}
    for command in ("why", "tree"):
        text = inlinewatch(command, "Pump.Leaf", "--db", db).stdout
        assert re.findall(r"(\w+Contexts|Twice)\(.*added by the JIT", text) == [
            "CaptureContexts", "RestoreContexts"]


def test_samples_reach_awaited_calls_and_pass_through_thunks(lab):
    daemon = lab.daemon("--sample-hz", 499)
    child = lab.start(build(), "busy", env=dotnet.UNTIERED)
    daemon.wait_for_process(child.pid)
    child.send()
    wait_for(lambda: daemon.get("/v1/hot")["samples"] >= 600, "samples", seconds=120)

    far = daemon.get("/v1/hot")["items"][0]
    assert far["name"] == "Pump.Far(int)"
    shares = {member(call["caller"]): call["cpu_samples"] / far["cpu_samples"]
              for call in far["called_from"]}
    # Nested has two of the five calls. Blocks does not await.
    assert shares == pytest.approx({"Nested": 0.4, "Waits": 0.2, "Forwards": 0.2, "Blocks": 0.2},
                                   abs=0.1)


def test_analyze_lists_the_code_of_the_method_and_not_of_its_thunk():
    report = analyze(build(), "--asm", "Pump.Step")
    assert "^^^^ inlined" in report and "Compiled 1 of 1 methods" in report
    assert report.count("; Assembly listing for method") == 1
    (call,) = [line for line in report.splitlines() if "Pump:Waits" in line]
    assert f"; refused: has await, 14 IL bytes (Program.cs:{line_of('await Waits')})" in call


@pytest.mark.parametrize("env, root, reason, words", [
    ({}, "Plain", "has await", "only if it has none"),
    ({}, "Weighed", "unprofitable inline", "only if it has none"),
    ({}, "Suspends", "has async suspend", "suspends its caller"),
    ({}, "NotAwaited", "has exception handling", "through a thunk"),
    (AWAITS_INLINED, "CalleeTries", "has await inside try region", "await in a try block"),
    (AWAITS_INLINED, "CallerTries", "within try region, has await", "take async off the callee"),
    (AWAITS_INLINED, "NotAsync", "has await, root method is not async", "can suspend"),
])
def test_each_new_refusal_is_explained(lab, env, root, reason, words):
    analyze(build("AwaitRefusals"), "--only", f"Roots.{root}", "--db", lab.db, env=env)
    call = ask(lab.db, "why", f"Roots.{root}")["methods"][0]["calls"][0]
    assert (call["verdict"], call["reason"]) == ("refused", reason)
    assert words in call["advice"]


def test_a_method_and_its_thunk_are_refused_apart(lab):
    analyze(build("AwaitRefusals"), "--db", lab.db)
    reasons = {member(call["caller"]): call["real_reason"]
               for call in ask(lab.db, "why", "Callees.Waits")["methods"][0]["callers"]}
    assert [reasons[root] for root in ("Plain", "Again", "NotAwaited", "NotAwaitedAgain")] == [
        "has await", "has await", "has exception handling", "has exception handling"]
    callers = {member(site["caller"]) for row in ask(lab.db, "findings")["items"]
               for site in row["sites"]}
    assert "Plain" in callers and not {"NotAwaited", "NotAwaitedAgain"} & callers

    (call,) = [call for call in ask(lab.db, "why", "Callees.Leaf")["methods"][0]["callers"]
               if "Forgotten" in call["caller"]]
    assert "through a thunk" in call["advice"] and not call["actionable"]


@pytest.fixture(scope="module")
def upgrade(module_lab):
    """The program on .NET 10, then with runtime async, and then also with a regression."""
    database = module_lab.db.with_name("upgrade.db")
    for label, program in (("ten", dotnet.build("Awaits")), ("eleven", build()),
                           ("grown", build(defines=["GROWN"]))):
        inlinewatch("import", module_lab.trace(program, env=dotnet.UNTIERED), "--db", database,
                    "--label", label)
    return database


@pytest.mark.parametrize("old, new", [("ten", "eleven"), ("eleven", "ten")])
def test_turning_runtime_async_on_or_off_is_only_drift(upgrade, old, new):
    reply = ask(upgrade, "diff", "--from", old, "--to", new)
    assert reply["warm"] and reply["sites_compared"] >= SOURCE.read_text().count("// expect:")
    assert {(row["kind"], row["cause"]) for row in reply["items"]
            if row["callee"].startswith("Pump.")} == {
        ("drift", "callee has runtime async in only one build")}


@pytest.mark.parametrize("old, new, kind", [
    ("ten", "grown", "regression"), ("grown", "ten", "improvement")])
def test_a_change_within_an_async_method_is_seen_across_the_upgrade(upgrade, old, new, kind):
    changes = ask(upgrade, "diff", "--from", old, "--to", new, "--kind", kind)["items"]
    assert [(row["callee"], row["caller"].split("(")[0]) for row in changes
            if row["callee"].startswith("Pump.")] == [("Pump.Settle(int)", "Pump.Nested")]


def test_a_name_means_no_state_machine_of_an_older_build(upgrade):
    assert [(method["name"], method["label"]) for method
            in ask(upgrade, "why", "Pump.Step")["methods"]] == [(STEP, "grown")]
    for command in ("source", "il"):
        assert ask(upgrade, command, "Pump.Step")["label"] == "grown"
        assert ask(upgrade, command, "Pump.Step", "--build", "ten")["name"] == f"{STEP}.MoveNext()"
    assert ask(upgrade, "tree", "Pump.Step")["root"] == STEP


ENDS_IN_A_LOOP = """using System.Threading.Tasks;
static class Program
{
    static async Task Main()
    {
        for (int i = 0; i < 300_000; i++)
            if (i % 100_000 == 0)
                await Task.Yield();
        System.Console.WriteLine(1);
    }
}
"""


def test_code_compiled_just_before_the_exit_is_placed(lab):
    """Its thread's events may come after those that unload the core library."""
    program = build("EndsInALoop", sources={"Program.cs": ENDS_IN_A_LOOP})
    for _ in range(5):
        inlinewatch("run", "--db", lab.db, "--", *program.command())
    rows = [row for row in read_decisions(lab.db) if "RestoreContexts" in row["callee"]]
    assert {row["placement"] for row in rows if row["root"].startswith("Program.")} == {"exact"}


def test_a_refused_tail_call_is_explained(db):
    text = "Caller is async method and call is not a tail await"
    assert f"refused Pump.Audit(int)  {text}" in inlinewatch("tree", STEP, "--db", db).stdout
    (row,) = [row for row in ask(db, "reasons", "--limit", "all")["items"] if row["reason"] == text]
    assert "tail call" in row["meaning"]


def test_a_newer_runtime_is_recorded_and_called_untested(lab, db):
    """.NET 11 under the next version's name, which a trace takes from its folder."""
    root = CACHE / lab.service
    shutil.copytree(dotnet.runtime_root(11), root, copy_function=os.link)
    try:
        (root / "shared" / dotnet.CORE / dotnet.OTHER_RUNTIMES[11]).rename(
            root / "shared" / dotnet.CORE / "12.0.0")
        trace = lab.trace([root / "dotnet", *build().command()[1:]], env=dotnet.UNTIERED)
        inlinewatch("import", trace, "--db", lab.db)
    finally:
        shutil.rmtree(root)
    check_expectations(read_decisions(lab.db), SOURCE)
    for command in (["ps"], ["why", "Pump.Step"]):
        assert ".NET 12 is untested" in inlinewatch(*command, "--db", lab.db).stdout
        assert "untested" not in inlinewatch(*command, "--db", db).stdout
