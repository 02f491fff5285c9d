"""Proves each remedy on the real JIT: a call is refused, gets that advice, and is then inlined.

A case is a class in tests/programs/Remedies, or in RemedyFor*, with a method named Callee.
"""
import functools
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.filler import filled_sources
from harness.lab import Lab
from harness.paths import ROOT

ALL = (8, 9, 10, 11)
OLD = (8, 9)
NEW = (10, 11)
RUNTIMES = [pytest.param(runtime, marks=() if runtime == 10 else pytest.mark.slow)
            for runtime in ALL]
UNPROFITABLE = "unprofitable inline"
HANDLER = "has exception handling"
BUDGET = "inline exceeds budget"
POINTER = "target not direct managed"
ADVICE_FIELDS = ("remedy", "edit_method", "edit_file", "edit_line", "edit_column")


@dataclass(frozen=True)
class Proof:
    case: str
    reason: str
    remedy: str
    edited: str | None = "Callee"
    runtimes: tuple = ALL  # those that refuse the call for this reason


CODE_PROOFS = [
    Proof("Unprofitable", UNPROFITABLE, "force_inlining"),
    Proof("Branchy", "too many basic blocks", "force_inlining"),
    Proof("DeepStack", "maxstack too big", "force_inlining"),
    Proof("ReadsStaticStruct", "ldsfld of value class", "force_inlining"),
    Proof("EagerlyOptimised", UNPROFITABLE, "force_inlining"),
    Proof("FinallyForced", UNPROFITABLE, "force_inlining", runtimes=NEW),
    Proof("FilterForced", UNPROFITABLE, "force_inlining", runtimes=NEW),
    Proof("Large", "too many il bytes", "split_rare_paths"),
    Proof("LargeWithoutRarePaths", "too many il bytes", "split_rare_paths"),
    Proof("Catches", HANDLER, "move_handler"),
    Proof("FinallyMoved", HANDLER, "move_handler", runtimes=OLD),
    Proof("FilterMoved", HANDLER, "move_handler", runtimes=OLD),
    Proof("FilterRethrows", HANDLER, "move_handler", runtimes=OLD),
    Proof("FilterRethrows", "unsupported opcode", "move_handler", runtimes=NEW),
    Proof("Locks", "is synchronized", "lock_in_caller"),
    Proof("Forbidden", "Inlinee is marked as no inline", "allow_inlining"),
    Proof("Unoptimised", "noinline per IL/cached result", "allow_inlining", runtimes=NEW),
    Proof("LargeBuffer", "localloc size too large", "pass_buffer"),
    Proof("BufferInLoop", "localloc size too large", "pass_buffer"),
    Proof("VariableBuffer", "localloc size unknown", "pass_buffer"),
    Proof("WeighedBuffer", UNPROFITABLE, "pass_buffer"),
    Proof("ManyArguments", "too many arguments", "group_arguments"),
    Proof("ManyLocals", "too many locals", "spread_locals"),
    Proof("Virtual", "target not direct", "use_sealed_type", "Run"),
    Proof("Interface", "target not direct", "use_sealed_type", "Run"),
    Proof("GenericVirtual", POINTER, "make_non_virtual", "Run"),
    Proof("Delegate", "has no body", "call_by_name", "Run"),
    Proof("DelegateParameter", "has no body", "call_by_name", "Caller"),
    Proof("FunctionPointer", POINTER, "call_by_name", "Run"),
    Proof("ClassArgument", "target not direct", "unshare_generic", "Caller"),
    Proof("StaticAbstract", POINTER, "unshare_generic", "Caller"),
    Proof("ExactTypeNeeded", "ldfld needs helper", "unshare_generic", "Caller", OLD),
    Proof("ExactArrayNeeded", "runtime dictionary lookup", "unshare_generic", "Caller", (8,)),
    Proof("OneUnforcedLink", BUDGET, "force_chain", "Link"),
    Proof("TwoUnforcedLinks", BUDGET, "force_chain", "Outer"),
    Proof("SpentBeforeTheCall", BUDGET, "force_inlining"),
    Proof("SpentBeforeTheChain", BUDGET, "make_caller_root", "Caller"),
    Proof("SpentBeforeAnUnforcedChain", BUDGET, "make_caller_root", "Caller"),
    Proof("LargerThanTheBudget", BUDGET, "make_caller_root", "Caller"),
    Proof("Deep", "too deep", "make_caller_root", "Caller"),
    Proof("CrowdedAbove", "too many locals", "make_caller_root", "Caller"),
    Proof("Crowded", "too many locals", "split_root", "Run"),
]
AWAIT_PROOFS = [
    Proof("Awaits", "has await", "split_await", runtimes=(11,)),
    Proof("Weighed", UNPROFITABLE, "split_await", runtimes=(11,)),
]
AWAIT_IN_TRY_PROOFS = [
    Proof("AwaitsInTry", "has await inside try region", "split_await", runtimes=(11,)),
    Proof("CalledInTry", "within try region, has await", "split_await", runtimes=(11,)),
]
DEBUG_PROOF = Proof("CallsLibrary", "Inlinee is debuggable", "build_release", None)
SWITCH_PROOF = Proof("CallsLibrary", "noinline per JitNoinline", "unset_no_inline", None,
                     (9, 10, 11))
TAIL_PROOFS = [
    Proof("TailCalls.Run", "explicit tail prefix in callee", "disable_tail_calls", None),
    Proof("TailCalls.Last", "explicit tail prefix", "disable_tail_calls", None),
]
PROOFS = [*CODE_PROOFS, *AWAIT_PROOFS, *AWAIT_IN_TRY_PROOFS, DEBUG_PROOF, SWITCH_PROOF,
          *TAIL_PROOFS]


class Trial:
    """A program as it is before the remedy and after it, on one runtime."""

    def __init__(self, lab, runtime, before, after, env=None, env_before=None):
        self.runtime = runtime
        for label, program, more in (("after", after, {}), ("before", before, env_before or {})):
            trace = lab.trace(dotnet.Program(program.dll, runtime),
                              env={**dotnet.UNTIERED, **(env or {}), **more})
            inlinewatch("import", trace, "--db", lab.db, "--label", label,
                        "--service", label if env_before else "cases")
        self.daemon = lab.daemon("--no-attach")

    @functools.cache
    def _all_calls(self, build):
        return [call for file in self.daemon.items("/v1/files", build=build)
                for call in self.daemon.get(f"/v1/files/{file['id']}", build=build)["calls"]]

    def calls(self, build, case):
        """As `source` has them: to Callee, or through a delegate or a function pointer."""
        return [call for call in self._all_calls(build)
                if re.match(rf"{case}\b", call["caller"]) and call["verdict"]
                and re.search(r"\.(Callee|Invoke)\b", call["callee"])]

    def refused_call(self, proof):
        calls = [call for call in self.calls("before", proof.case) if call["refused_count"]]
        assert calls, f"{proof.case} is not refused"
        return calls[-1]

    def prove(self, proof):
        call = self.refused_call(proof)
        assert (call["real_reason"], call["remedy"]) == (proof.reason, proof.remedy), proof
        if proof.edited:
            assert re.match(rf"{proof.case}\.{proof.edited}\b", call["edit_method"]), proof
            lines = Path(call["edit_file"]).read_text().splitlines()
            assert lines[call["edit_line"] - 1].endswith("// edit"), proof
        else:
            assert call["edit_method"] is None
        assert {call["verdict"] for call in self.calls("after", proof.case)} == {"inlined"}, proof


@pytest.fixture(scope="module", params=RUNTIMES)
def trial(request):
    lab = Lab()
    sources = filled_sources("Remedies")
    before, after = (dotnet.build("Remedies", sources, runtime=8, defines=symbols)
                     for symbols in ((), ("AFTER",)))
    yield Trial(lab, request.param, before, after)
    lab.close()


def proofs_on(trial):
    return [proof for proof in CODE_PROOFS if trial.runtime in proof.runtimes]


def case_of(row):
    return row["caller"].split(".")[0]


def advice_of(row):
    return [row[name] for name in ADVICE_FIELDS]


def test_every_remedy_has_a_proof(lab):
    daemon = lab.daemon("--no-attach")
    schemas = daemon.get("/openapi.json")["components"]["schemas"]
    remedies = {name for schema in schemas.values()
                for name in schema.get("properties", {}).get("remedy", {}).get("enum", []) if name}
    assert remedies == {proof.remedy for proof in PROOFS}
    manual = (ROOT / "docs" / "remedies.md").read_text()
    assert remedies == set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))
    advised = {(row["reason"], remedy) for row in daemon.items("/v1/reasons")
               for remedy in row["remedies"]}
    assert advised and advised <= {(proof.reason, proof.remedy) for proof in PROOFS}


def test_a_remedy_is_proved_on_every_runtime_that_can_need_it():
    runtimes = {proof.remedy: set() for proof in PROOFS}
    for proof in PROOFS:
        runtimes[proof.remedy].update(proof.runtimes)
    # Runtime async and DOTNET_JitNoInline came later.
    assert {remedy: sorted(on) for remedy, on in runtimes.items() if on != set(ALL)} == {
        "split_await": [11], "unset_no_inline": [9, 10, 11]}


def test_each_edit_gets_its_call_inlined(trial):
    for proof in proofs_on(trial):
        trial.prove(proof)


def test_why_findings_and_diff_give_the_advice_of_source(trial):
    calls = {case_of(call): call for call in map(trial.refused_call, proofs_on(trial))}
    for call in calls.values():
        method = trial.daemon.get(f"/v1/methods/{call['caller_id']}", build="before")
        assert advice_of(call) in [advice_of(row) for row in method["calls"]]

    findings = trial.daemon.items("/v1/findings", build="before")
    changes = trial.daemon.items("/v1/changes", from_="after", to="before", kind="regression")
    for rows, least in ((findings, 15), (changes, 8)):
        rows = [row for row in rows
                if ".Callee" in row["callee"] and row["caller"] and case_of(row) in calls]
        assert len(rows) >= least
        for row in rows:
            assert advice_of(row) == advice_of(calls[case_of(row)]), row


def test_no_finding_remains_once_the_advice_is_followed(trial):
    cases = {proof.case for proof in proofs_on(trial)}
    assert not [row["message"] for row in trial.daemon.items("/v1/findings", build="after")
                if case_of(row) in cases and re.search(r"\.(Callee|Rare)\b", row["callee"])]


def test_an_improvement_has_no_advice(trial):
    changes = trial.daemon.items("/v1/changes", from_="before", to="after", kind="improvement")
    assert changes and {(row["advice"], row["remedy"]) for row in changes} == {(None, None)}


def test_the_advice_knows_the_runtime_and_the_call(trial):
    def advice(case):
        return [call for call in trial.calls("before", case) if call["refused_count"]][-1]["advice"]

    assert (f".NET {trial.runtime} cannot inline that" in advice("FilterForced")) == (
        trial.runtime in OLD)
    assert "at any size" in advice("Catches") and "at any size" not in advice("FilterForced")
    assert advice("Catches").endswith("Mark the callee AggressiveInlining.")
    assert "All reference types share" in advice("StaticAbstract")
    assert "from TwoUnforcedLinks.Outer(int), TwoUnforcedLinks.Inner(int)." in advice(
        "TwoUnforcedLinks")
    (finding,) = [row for row in trial.daemon.items("/v1/findings", build="before")
                  if (row["root"], row["rule"]) == ("OneUnforcedLink.Run(int)", "out_of_budget")]
    assert "went to OneUnforcedLink.Link(int)" in finding["message"]
    assert "Earlier" not in finding["message"]


@pytest.mark.parametrize("command", [
    ("why", "Catches.Run", "--build", "before"), ("source", "Catches.Run", "--build", "before"),
    ("findings", "--build", "before"), ("diff", "--from", "after", "--to", "before")],
    ids=lambda command: command[0])
def test_the_text_says_where_to_edit(trial, command):
    call = trial.refused_call(Proof("Catches", HANDLER, "move_handler"))
    text = trial.daemon.cli(*command).stdout
    assert (f"Edit Catches.Callee(int) at {call['edit_file']}:{call['edit_line']} [move_handler]"
            in text)
    assert "move the try block into a NoInlining method" in " ".join(text.split())
    assert re.search(r"^Legend$.*^  Edit ", text, re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("env, proofs", [({}, AWAIT_PROOFS),
                                         ({"DOTNET_JitAsyncInlining": 1}, AWAIT_IN_TRY_PROOFS)])
def test_splitting_off_the_awaits(lab, env, proofs):
    before, after = (dotnet.build("RemedyForAwait", runtime=11, defines=symbols,
                                  options=[dotnet.RUNTIME_ASYNC]) for symbols in ((), ("AFTER",)))
    trial = Trial(lab, 11, before, after, env)
    for proof in proofs:
        trial.prove(proof)


def calling_library(optimize):
    library = dotnet.build("RemedyForDebug", runtime=8, assembly="Library", defines=["LIBRARY"],
                           library=True, optimize=optimize)
    return dotnet.build("RemedyForDebug", runtime=8, references=[library.dll])


@pytest.mark.slow
@pytest.mark.parametrize("runtime", DEBUG_PROOF.runtimes)
def test_building_for_release(lab, runtime):
    trial = Trial(lab, runtime, calling_library(optimize=False), calling_library(optimize=True))
    trial.prove(DEBUG_PROOF)
    assert {row["remedy"] for row in trial.daemon.items("/v1/findings", build="before")} == {
        "build_release"}
    assert not trial.daemon.items("/v1/findings", build="after")


@pytest.mark.slow
@pytest.mark.parametrize("runtime", SWITCH_PROOF.runtimes)
def test_removing_the_switch(lab, runtime):
    program = calling_library(optimize=True)
    Trial(lab, runtime, program, program, env_before={"DOTNET_JitNoInline": 1}).prove(SWITCH_PROOF)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ALL)
def test_building_without_tail_calls(lab, runtime):
    before, after = (dotnet.build_fsharp("RemedyForTailCalls", runtime=8, options=[option])
                     for option in ("--tailcalls+", "--tailcalls-"))
    trial = Trial(lab, runtime, before, after)
    for proof in TAIL_PROOFS:
        trial.prove(proof)
