"""Each rule finds its case in tests/programs/findings, and nothing else is found."""
import json
import re

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.deploys import bulk
from harness.paths import PROGRAMS

SOURCE = ((PROGRAMS / "findings" / "Program.cs").read_text()
          .replace("/* JUST OVER */", bulk(10)).replace("/* FAR OVER */", bulk(40)))


def record(lab, **options):
    program = dotnet.build("findings", {"Program.cs": SOURCE}, **options)
    inlinewatch("import", "--db", lab.db, lab.trace(program, env=dotnet.UNTIERED))
    return lab.db


def findings(db, *options):
    return json.loads(inlinewatch("findings", "--db", db, "--format", "json", *options).stdout)


def short(name):
    return re.search(r"\.(\w+)\(", name)[1]


@pytest.fixture(scope="module")
def db(module_lab):
    return record(module_lab)


def test_every_rule_and_no_noise(db):
    reply = findings(db)
    found = {(site["rule"], short(site["caller"]), short(site["callee"])) for row in reply["items"]
             for site in row["sites"] if short(row["root"]) != "Budget"}
    assert found == {
        ("aggressive_refused", "Aggressive", "Insists"),
        ("handler", "Handler", "Catches"),
        ("handler", "HandlerAgain", "Catches"),
        ("just_too_large", "Size", "JustOver"),
        ("cached_refusal", "Cached", "Locks"),
        ("indirect_call", "Indirect", "Area"),
    }
    assert reply["ranked_by"] == "estimate"
    assert reply["items"][0]["rule"] in ("aggressive_refused", "out_of_budget")
    assert [row["site_count"] for row in reply["items"] if short(row["callee"]) == "Catches"] == [2]
    assert reply["items"][-1]["cpu_share"] is None
    for row in reply["items"]:
        assert short(row["callee"]) in SOURCE.splitlines()[row["line"] - 1]
        assert row["advice"] and row["reason"] != "noinline per IL/cached result"


def test_a_root_out_of_budget_is_one_finding_that_names_the_spenders(db):
    [row] = [row for row in findings(db)["items"] if short(row["root"]) == "Budget"]
    assert (row["rule"], row["reason"]) == ("out_of_budget", "inline exceeds budget")
    assert "the most IL went to Findings.Callees.Wrapper(int)" in row["message"]


def test_the_text_is_what_editors_link(db):
    lines = [line for line in inlinewatch("findings", "--db", db).stdout.splitlines()
             if "warning" in line]
    assert len(lines) == findings(db)["total"]
    for line in lines:
        assert re.fullmatch(r"/\S+/Program\.cs\(\d+,\d+\): warning IW00\d: \S.*", line)


def test_calls_into_a_debug_library_add_no_findings(lab):
    library = dotnet.build("Slow", {"Slow.cs": """public static class Slow {
        public static int Plain(int x) => x + 1;
        [System.Runtime.CompilerServices.MethodImpl(256)] public static int Forced(int x) => x + 1;
    }"""}, library=True, optimize=False)
    program = dotnet.build("SlowUser", references=[library.dll], sources={
        "Program.cs": "_ = Slow.Plain(1) + Slow.Plain(2) + Slow.Forced(1) + Slow.Forced(2);"})
    inlinewatch("import", "--db", lab.db, lab.trace(program, env=dotnet.UNTIERED))
    assert [(row["rule"], row["assembly"]) for row in findings(lab.db)["items"]] == [
        ("debug_build", "Slow")]


def test_a_debug_build(lab):
    rows = findings(record(lab, optimize=False))["items"]
    assert [(row["rule"], row["assembly"]) for row in rows] == [("debug_build", "findings")]
    assert inlinewatch("findings", "--db", lab.db).stdout.startswith("findings.dll: warning IW007:")


LATE_FINDING = """
using System;
using System.Runtime.CompilerServices;

static class Late
{
    static void Main()
    {
        Console.ReadLine();
        foreach (var method in typeof(Many).GetMethods())
            RuntimeHelpers.PrepareMethod(method.MethodHandle);
        First();
        Console.ReadLine();
        Second();
        Console.ReadLine();
    }

    [MethodImpl(MethodImplOptions.NoInlining)] public static int Kept(int x) => x;
    [MethodImpl(MethodImplOptions.NoInlining)] static int First() => Kept(1);
    [MethodImpl(MethodImplOptions.NoInlining)] static int Second() => Insists(1);
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Insists(int x) { try { return 9 / x; } catch { return 0; } }
}
static class Many { %s }
""" % "".join(f"public static int M{n}(int x) => {'Late.Kept(x) + ' * 50}0;" for n in range(5000))


@pytest.mark.slow
def test_a_gate_takes_no_cached_findings(lab):
    """The build is large, because only findings that were costly are reused after a change."""
    daemon = lab.daemon()
    child = lab.start(dotnet.build("Late", {"Late.cs": LATE_FINDING}), env=dotnet.UNTIERED)
    daemon.wait_for_process(child.pid)
    child.send()
    daemon.wait_for_items("/v1/decisions", root="Late.First")
    assert daemon.items("/v1/findings", rule="aggressive_refused") == []
    child.send()
    daemon.wait_for_items("/v1/decisions", root="Late.Second")
    daemon.cli("findings", "--fail-on", "aggressive_refused", "--limit", "1", status=1)
