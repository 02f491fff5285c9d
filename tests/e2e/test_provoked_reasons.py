"""Each reason in the catalogue is provoked in a real runtime, or is accounted for."""
import functools
import json
import re

import pytest

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS, ROOT
from harness.placed import read_decisions

ACCURACY = (ROOT / "docs" / "accuracy.md").read_text()
ALL = (8, 9, 10, 11)
RUNTIMES = [pytest.param(runtime, marks=() if runtime == dotnet.CURRENT else pytest.mark.slow)
            for runtime in ALL]
UNOPTIMISED = """public static class Unoptimised
{
    public static int Small(int x) => x + 1;
    public static int Calls(int x) => Small(x);
}"""

# Each row is a reason, the root that provokes it, and the runtimes in which it does.
PLAIN = [
    ("too many il bytes", "Written.TooManyBytes", ALL),
    ("too many basic blocks", "Written.TooManyBlocks", ALL),
    ("unprofitable inline", "Written.Unprofitable", ALL),
    ("has exception handling", "Written.Handler", ALL),
    ("noinline per IL/cached result", "Written.Marked", ALL),
    ("does not return", "Written.DoesNotReturn", ALL),
    ("no return opcode", "Written.NoReturnOpcode", ALL),
    ("is synchronized", "Written.IsSynchronized", ALL),
    ("localloc size too large", "Written.LocallocLarge", ALL),
    ("localloc size too large", "Written.LocallocInLoop", ALL),
    ("localloc size unknown", "Written.LocallocUnknown", ALL),
    ("has no body", "Written.Delegate", ALL),
    ("target not direct", "Written.Interface", ALL),
    ("target not direct managed", "Written.Pointer", ALL),
    ("generic virtual", "Written.GenericVirtual", (8, 9)),
    ("target not direct managed", "Written.GenericVirtual", (10, 11)),
    ("cannot get method info", "Written.ArrayAccessor", ALL),
    ("cannot get method info", "Written.Native", (8, 9)),
    ("has unmanaged calling convention", "Written.Native", (10, 11)),
    ("is array method", "Written.ArrayMethod", ALL),
    ("uses stack crawl mark", "Written.CrawlMark", ALL),
    ("Inlinee requires a security object (or contains StackCrawlMark)", "Written.SecurityObject",
     ALL),
    ("Inlinee is debuggable", "Written.Debuggable", ALL),
    ("has null pointer for ldelem", "Written.NullArray", ALL),
    ("this pointer argument is null", "Written.NullThis", ALL),
    ("ldsfld of value class", "Written.StaticStruct", ALL),
    ("argument is mkrefany", "Written.MakeRef", (8,)),
    ("compilation error", "Written.Varargs", ALL),
    ("recursive", "Written.Recursive", ALL),
    ("implicit recursive tail call", "Written.RecursiveTail", ALL),
    ("within catch region", "Written.InCatch", ALL),
    ("within filter region", "Written.InFilter", ALL),
    ("PInvoke call site with EH", "Written.NativeInTry", ALL),
    ("ldfld needs helper", "Shared<T>.LoadRoot", (8, 9)),
    ("stfld needs helper", "Shared<T>.StoreRoot", ALL),
    ("runtime dictionary lookup", "Shared<T>.LookupRoot", (8,)),
    ("complex handle access", "Shared<T>.DispatchRoot", (8,)),
    ("can't class init", "Shared<T>.InitRoot", ALL),
    ("too many arguments", "Emitted.Arguments", ALL),
    ("too many locals", "Emitted.Locals", ALL),
    ("maxstack too big", "Emitted.Stack", ALL),
    ("too deep", "Emitted.Depth", ALL),
    ("inline exceeds budget", "Emitted.Budget", ALL),
    ("explicit tail prefix in callee", "Emitted.TailInCallee", ALL),
    ("explicit tail prefix", "Emitted.Tail", ALL),
    ("unsupported opcode", "Emitted.Jump", ALL),
    ("has leave", "Emitted.Leave", (8, 9)),
    ("has endfinally", "Emitted.Endfinally", (8, 9)),
    ("has endfilter", "Emitted.Endfilter", (8, 9)),
    ("invalid argument number", "Emitted.NoSuchArgument", ALL),
    ("invalid local number", "Emitted.NoSuchLocal", ALL),
    ("compilation error", "Emitted.Underflow", ALL),
    ("compilation error", "Emitted.NoSuchToken", ALL),
    ("ldvirtfn on non-virtual", "Emitted.VirtualAddress", ALL),
    ("argument can't bash to int", "Emitted.ReferenceForInteger", ALL),
    ("argument can't bash to ref", "Emitted.IntegerForThis", ALL),
    ("argument types incompatible", "Emitted.ObjectForReference", ALL),
    ("return type mismatch", "Emitted.WrongResult", ALL),
    ("Inlinee is MethodImpl'd by another method within the same type", "Emitted.Replaced",
     (10, 11)),
    ("Inlinee and root method have different wrapped exception behavior", "Emitted.Wrapping",
     (10, 11)),
    ("uses NextCallReturnAddress intrinsic", "dynamicClass.InvokeStub_Program.Reflected", ALL),
    ("noinline per IL/cached result", "dynamicClass.Outer", ALL),
]
INLINING_OFF = [("noinline per JitNoinline", "Written.Unprofitable", (9, 10, 11))]
# A released JIT ignores these.
CHECKED_SETTINGS = {"DOTNET_JitNoInlineRange": "0-ffffffff", "DOTNET_JitInlineLimit": "1",
                    "DOTNET_JitInlinePolicyReplay": "1", "DOTNET_JitInlinePolicyRandom": "1"}
PROFILED = [
    ("Profiler disabled inlining locally", "Profiled.CallsVetoed", ALL),
    ("ReJIT methods cannot be inlined.", "Profiled.CallsRewritten", ALL),
    ("ReJIT request disabled inlining from caller", "Profiled.IsRewritten", ALL),
]
ALL_FORBIDDEN = [
    ("Profiler disabled inlining globally", "dynamicClass.Outer", (8, 9)),
    ("Inlining is disabled in the compiled method's module by a profiler", "dynamicClass.Outer",
     (10, 11)),
]
# test_runtime_async.py provokes these on .NET 11.
AWAITS = [
    "has await", "has async suspend", "has await inside try region", "within try region, has await",
    "has await, root method is not async", "Caller is async method and call is not a tail await",
]
THUNK_REASON = "uses AsyncCallContinuation intrinsic"
RARE_REASON = "rarely called, has gc struct"


@functools.cache
def program(runtime):
    library = dotnet.build("Unoptimised", {"Unoptimised.cs": UNOPTIMISED}, runtime=min(ALL),
                           library=True, optimize=False)
    built = dotnet.build("Provoked", runtime=min(ALL), references=[library.dll])
    return dotnet.Program(built.dll, runtime)


def record(lab, command, env=None):
    """(reason, root) for each decision. An inline has no reason."""
    db = lab.folder / f"{len(list(lab.folder.glob('*.db')))}.db"
    inlinewatch("run", "--db", db, "--sample-hz", "0", "--", *command,
                env=lab.environment({**dotnet.UNTIERED, **(env or {})}))
    return {(row["reason"], row["root"].partition("(")[0]) for row in read_decisions(db)}


def assert_provoked(found, rows, runtime):
    """A row also says where its reason is no longer given, or not yet."""
    assert [(reason, root) for reason, root, runtimes in rows
            if ((reason, root) in found) != (runtime in runtimes)] == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_program_provokes_its_reasons(lab, runtime):
    found = record(lab, program(runtime).command())
    assert_provoked(found, PLAIN, runtime)

    # These meet the description of a reason that is never given.
    assert {reason for reason, root in found if root == "Written.PinnedInTry"} == {None}
    assert not any(root == "Unoptimised.Calls" for _, root in found)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ALL)
def test_a_setting_and_a_profiler_provoke_theirs(lab, runtime):
    found = record(lab, program(runtime).command(), {"DOTNET_JitNoInline": "1"})
    assert_provoked(found, INLINING_OFF, runtime)
    assert_provoked(record(lab, program(runtime).command(), CHECKED_SETTINGS), PLAIN, runtime)

    profiler = lab.folder / "profiler.so"
    run(["cc", "-shared", "-fPIC", "-o", profiler, PROGRAMS / "Provoked" / "profiler.c"])
    command = program(runtime).command(profiler)
    env = {"CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH": profiler,
           "CORECLR_PROFILER": "{00000000-0000-0000-0000-000000000001}"}
    assert_provoked(record(lab, command, env), PROFILED, runtime)
    found = record(lab, command, {**env, "PROFILER_FORBIDS_ALL": "1"})
    assert_provoked(found, ALL_FORBIDDEN, runtime)


@pytest.mark.slow
def test_a_thunk_provokes_its_reason(lab):
    source = "using System.Threading.Tasks; await Task.Run(Leaf); static async Task Leaf() { }"
    thunked = dotnet.build("Thunked", {"Program.cs": source}, runtime=11,
                           options=[dotnet.RUNTIME_ASYNC])
    assert THUNK_REASON in {reason for reason, _ in record(lab, thunked.command())}


@pytest.mark.slow
def test_a_profile_provokes_its_reason(lab):
    """Later runtimes give it too, but only at tier 1, which no program can count on reaching."""
    found = record(lab, program(8).command(), {"DOTNET_TieredCompilation": "1"})
    assert (RARE_REASON, "Written.RareStruct") in found


def accounted_for():
    """By cause: the reasons in the table of docs/accuracy.md."""
    section = ACCURACY.partition("## Reasons")[2].partition("\n## ")[0]
    rows = (line.split("|") for line in section.splitlines() if line.startswith("|"))
    return {row[1].strip(): re.findall(r"`([^`]+)`", row[2]) for row in rows}


def test_the_docs_account_for_every_other_reason(lab):
    record(lab, dotnet.build("hello").command())
    reply = inlinewatch("reasons", "--db", lab.folder / "0.db", "--limit", "all",
                        "--format", "json")
    catalogue = [row["reason"] for row in json.loads(reply.stdout)["items"]]
    provoked = {row[0] for row in (*PLAIN, *INLINING_OFF, *PROFILED, *ALL_FORBIDDEN)}
    provoked |= {*AWAITS, THUNK_REASON, RARE_REASON}
    others = [reason for reasons in accounted_for().values() for reason in reasons]
    assert sorted([*provoked, *others]) == sorted(catalogue)
    assert f"{len(provoked)} of the {len(catalogue)} reasons" in ACCURACY


@pytest.mark.slow
@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_only_dotnet_6_has_the_texts_of_its_own_reasons(runtime):
    code = b"".join((dotnet.framework_folder(runtime) / name).read_bytes()
                    for name in ("libclrjit.so", "libcoreclr.so"))
    reasons = accounted_for()["Only .NET 6 has the text"]
    assert {reason.encode() in code for reason in reasons} == {runtime == 6}
