"""What is uncertain is shown so, and no fact comes from another call, method or service."""
import contextlib
import json
import shutil
import sqlite3

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.paths import PROGRAMS, ROOT
from harness.placed import check_expectations, read_decisions

PLUGIN = """using System.Runtime.CompilerServices;
public static class Plugin {
    %s static int Scale(int x) => x * 3;
    public static int Run(int x) => Scale(x) + 1;
}
"""
NO_INLINING = "[MethodImpl(MethodImplOptions.NoInlining)]"
CACHED = "noinline per IL/cached result"
MARKED = "Inlinee is marked as no inline"
RUNTIMES = [dotnet.CURRENT, *(pytest.param(other, marks=pytest.mark.slow) for other in (8, 9, 11))]


def record(lab, program, *arguments, env=None, service="doubts"):
    trace = lab.trace(program, *arguments, env=env)
    inlinewatch("import", trace, "--db", lab.db, "--service", service)


def ask(db, *arguments):
    return json.loads(inlinewatch(*arguments, "--db", db, "--format", "json").stdout)


def calls_in(db, method, *options):
    [found] = ask(db, "why", method, *options)["methods"]
    return found["calls"]


def verdicts(db, method):
    return [(call["callee"], call["verdict"], call["placement"]) for call in calls_in(db, method)]


@pytest.fixture(scope="module", params=RUNTIMES)
def db(request):
    with contextlib.closing(Lab()) as lab:
        record(lab, dotnet.build("Doubts", runtime=request.param))
        yield lab.db


def test_types_settle_which_of_two_like_calls_is_guarded(db):
    check_expectations(read_decisions(db, "final"), PROGRAMS / "Doubts" / "Program.cs")


@pytest.mark.parametrize("method", ["Pairs.Alike", "Pairs.AlikeDelegates"])
def test_where_nothing_settles_it_both_calls_say_so(db, method):
    calls = calls_in(db, method)
    assert sorted(call["verdict"] for call in calls) == ["guarded", "refused"]
    for rows in (calls, ask(db, "source", method)["calls"],
                 ask(db, "callsites", "--caller", method)["items"]):
        assert [row["placement"] for row in rows] == ["inferred"] * 2
    for command in ("why", "source", "il", "tree"):
        body, legend = inlinewatch(command, method, "--db", db).stdout.split("Legend")
        marked = " ".join(line for line in body.splitlines() if "(inferred)" in line)
        assert "guarded" in marked and "refused" in marked and "(inferred)" in legend, command


def test_the_table_of_decisions_shows_doubt_and_what_is_not_in_the_code(db):
    def endings(caller, callee):
        names = ("--caller", caller, "--callee", callee)
        lines = inlinewatch("decisions", *names, "--db", db).stdout.splitlines()
        assert lines[0].split()[-2:] == ["PLACEMENT", "DISCARDED"]
        return {tuple(line.split()[-2:]) for line in lines[1:]}
    assert endings("Loops.One", "Loops.Before") == {("exact", "yes")}
    assert endings("Loops.Two", "Loops.Early") == {("inferred", "no")}


def test_an_exact_call_has_no_mark_of_doubt(db):
    assert "inferred" not in inlinewatch("why", "Pairs.ByInterface", "--db", db).stdout


def test_osr_code_speaks_only_for_the_calls_that_it_reaches(db):
    assert verdicts(db, "Loops.One") == [
        ("Loops.Before(int)", "tier0", "exact"), ("Loops.Caught(int)", "tier0", "exact"),
        ("Loops.Inside(int)", "inlined", "exact"), ("Loops.After(int)", "inlined", "exact")]
    assert verdicts(db, "Loops.Before") == [
        ("Loops.Nested(int)", None, None), ("Loops.Caught(int)", None, None)]
    assert verdicts(db, "Loops.WithinTry") == [
        ("Loops.Early(int)", "tier0", "exact"), ("Loops.Inside(int)", "inlined", "exact"),
        ("Loops.After(int)", "inlined", "exact")]
    assert "Only the caller's loops" in inlinewatch("why", "Loops.One", "--db", db).stdout


def test_the_first_of_two_loops_may_not_be_in_the_osr_code(db):
    assert [placement for *_, placement in verdicts(db, "Loops.Two")] == [
        "inferred", "inferred", "exact", "exact"]


def test_no_finding_rests_on_doubt_or_on_unreached_code(db):
    found = [row["callsite"] for row in ask(db, "findings")["items"]
             if row["callee"] == "Loops.Caught(int)"]
    assert found == [calls_in(db, "Loops.Two")[3]["callsite"]]


@pytest.mark.parametrize("rule, status, words", [
    ("inlined Pairs.Alike -> Book.Price", 3, "inferred"),
    ("refused Pairs.Alike -> IPriced.Price", 3, "inferred"),
    ("inlined Loops.Two -> Loops.Early", 3, "inferred"),
    ("inlined Loops.One -> Loops.Before", 3, "optimised"),
    ("inlined Loops.Two -> Loops.Caught", 1, "refused"),
    ("inlined Pairs.ByInterface -> Book.Price", 0, "ok"),
])
def test_no_rule_holds_or_fails_by_doubt(db, rule, status, words):
    assert words in inlinewatch("check", "--db", db, "-", input=rule, status=status).stdout


@pytest.fixture(scope="module", params=RUNTIMES)
def guesses(request):
    bulk = "".join(f"x = x * {factor} + x / 3;" for factor in range(1000, 1100))
    sources = {
        "Program.cs": (PROGRAMS / "Guesses" / "Program.cs").read_text().replace("/* BULK */", bulk),
        "Optimised.cs": (PROGRAMS / "Doubts" / "Optimised.cs").read_text()}
    with contextlib.closing(Lab()) as lab:
        record(lab, dotnet.build("Guesses", sources, runtime=request.param))
        yield lab.db


@pytest.mark.parametrize("caller, reason", [
    ("KeptByInterface", CACHED), ("KeptByClass", CACHED), ("KeptByDelegate", CACHED),
    ("LockedByClass", "is synchronized"), ("LargeByInterface", "too many il bytes"),
    ("LargeByClass", "too many il bytes")])
def test_a_refused_guess_takes_no_fact_from_the_method_in_the_il(guesses, caller, reason):
    [call] = calls_in(guesses, caller)
    assert (call["real_reason"], call["callee_il_size"], call["remedy"]) == (reason, None, None)
    assert "without naming it" in call["advice"]
    [decision] = ask(guesses, "decisions", "--caller", caller)["items"]
    assert (decision["real_reason"], decision["callee_il_size"]) == (reason, None)


def test_only_a_named_target_gets_an_edit(guesses):
    call = calls_in(guesses, "Proven")[-1]
    assert (call["real_reason"], call["edit_method"]) == (MARKED, "Kept.Do(int)")
    assert [row for row in ask(guesses, "findings")["items"] if "Calls." in row["caller"]] == []


def test_a_function_pointer_has_a_readable_name(db):
    name = "<function pointer>.Invoke(...)"
    assert verdicts(db, "Pointers.Apply") == [(name, "refused", "exact")]
    callers = [row["caller"] for row in ask(db, "callsites", "--callee", name)["items"]]
    assert "Pointers.Apply(delegate*<int, int>)" in callers
    assert read_decisions(db, "callee LIKE '%<null>%'") == []


@pytest.fixture(scope="module")
def explained(module_lab):
    record(module_lab, dotnet.build("Explained", runtime=8), env=dotnet.UNTIERED)
    return module_lab.daemon("--no-attach")


def test_every_list_gives_a_site_the_same_real_reason(explained):
    sites = {row["id"]: row for row in explained.items("/v1/callsites", scope="own")
             if row["reason"]}
    behind_cached = {row["real_reason"] for row in sites.values() if "cached" in row["reason"]}
    assert {"has exception handling", MARKED} <= behind_cached

    rows = explained.items("/v1/findings")
    assert rows
    for site in sites.values():
        names = {"caller": site["caller"], "callee": site["callee"]}
        rows += explained.items("/v1/check", **names)
        rows += explained.get(f"/v1/methods/{site['caller_id']}")["calls"]
        rows += explained.get(f"/v1/methods/{site['callee_id']}")["callers"]
        rows += [{**row, "callsite": row["id"]}
                 for row in explained.items(f"/v1/callsites/{site['id']}/history")]
    assert {(row["callsite"], row["real_reason"]) for row in rows if row["callsite"] in sites} == {
        (key, site["real_reason"]) for key, site in sites.items()}


def test_sites_are_found_by_their_real_reason(explained):
    reason = "has exception handling"
    wanted = [row for row in explained.items("/v1/callsites") if row["real_reason"] == reason]
    assert len({row["reason"] for row in wanted}) == 2
    assert explained.items("/v1/callsites", real_reason=reason, limit=1) == wanted


def view_rows(db):
    with contextlib.closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return sorted(connection.execute("SELECT id, placement, real_reason FROM callsites"))


def assert_view_agrees(path):
    sites = ask(path, "callsites", "--limit", "all")["items"]
    assert view_rows(path) == sorted(
        (row["id"], row["placement"], row["real_reason"]) for row in sites)


def test_the_view_agrees_with_the_route(db, explained):
    assert_view_agrees(db)
    assert_view_agrees(explained.db)


def test_the_view_agrees_on_refused_guesses(guesses):
    assert_view_agrees(guesses)


def test_a_database_of_format_1_gets_its_doubts_and_names(lab):
    shutil.copy(ROOT / "tests" / "releases" / "1.0.0" / "inlinewatch.db", lab.db)
    with contextlib.closing(sqlite3.connect(lab.db)) as connection, connection:
        connection.execute(
            "UPDATE node SET flags = flags & ~1 | (il_offset % 2) WHERE il_offset NOT NULL")
    sites = ask(lab.db, "callsites", "--limit", "all")["items"]
    assert {(row["il_offset"] % 2, row["placement"]) for row in sites} == {
        (0, "exact"), (1, "inferred")}
    assert ask(lab.db, "methods", "<function pointer>.Invoke(...)")["items"]


def plugin(attribute, assembly="Plugin"):
    return dotnet.build("Plugin", {"Plugin.cs": PLUGIN % attribute}, library=True,
                        assembly=assembly).dll


@pytest.mark.parametrize("assembly", ["Plugin", "OtherPlugin"])
def test_a_plugin_from_memory_takes_no_fact_from_a_namesake(lab, assembly):
    record(lab, dotnet.build("Namesakes"), plugin(""), f"bytes:{plugin(NO_INLINING, assembly)}",
           env=dotnet.UNTIERED)
    rows = read_decisions(lab.db, "callee = 'Plugin.Scale(int)' ORDER BY compilation")
    assert [(row["inlined"], row["callee_il_size"]) for row in rows] == [(1, 4), (0, None)]
    text = " ".join(inlinewatch("why", "Plugin.Run", "--db", lab.db).stdout.split())
    assert "refused" in text and "not marked NoInlining" not in text


@pytest.mark.parametrize("attributes", [(NO_INLINING, ""), ("", NO_INLINING)],
                         ids=["first", "last"])
def test_two_versions_in_one_build_give_the_reason_of_the_one_that_was_refused(lab, attributes):
    record(lab, dotnet.build("Namesakes"), *map(plugin, attributes), env=dotnet.UNTIERED)
    [call] = calls_in(lab.db, "Plugin.Run")
    assert (call["verdict"], call["real_reason"]) == ("mixed", MARKED)
    result = inlinewatch("check", "--db", lab.db, "-", input="inlined Plugin.Run -> Plugin.Scale",
                         status=1)
    assert f"is mixed: {MARKED}" in " ".join(result.stdout.split())


def test_an_undecided_call_has_no_size_if_its_callee_has_several(lab):
    other = dotnet.build("Plugin", {"Plugin.cs": PLUGIN.replace("x * 3", "x * x + 3") % ""},
                         library=True)
    record(lab, dotnet.build("Namesakes"), plugin(""), other.dll)
    [call] = calls_in(lab.db, "Plugin.Run")
    assert (call["verdict"], call["callee_il_size"]) == (None, None)


def test_a_service_is_not_given_the_methods_of_another(lab):
    host = dotnet.build("Namesakes")
    record(lab, host, f"bytes:{plugin('')}", env=dotnet.UNTIERED, service="optimised")
    record(lab, host, plugin(""), env=dotnet.UNTIERED, service="file")
    record(lab, host, service="none")

    def found(*options):
        return [(method["service"], method["assembly"])
                for method in ask(lab.db, "why", "Plugin.Run", *options)["methods"]]
    assert found("--service", "file") == [("file", "Plugin")]
    assert found("--service", "optimised") == [("optimised", None)]
    assert set(found()) == {("file", "Plugin"), ("optimised", None)}
    absent = inlinewatch("why", "Plugin.Run", "--service", "none", "--db", lab.db, status=3)
    assert "no recorded method" in absent.stderr


def test_a_method_without_a_file_or_final_code_belongs_to_the_service_that_ran_it(lab):
    host = dotnet.build("Namesakes")
    record(lab, host, f"bytes:{plugin('')}", service="ran")
    record(lab, host, service="later")
    assert [row["service"] for row in ask(lab.db, "why", "Plugin.Run")["methods"]] == ["ran"]
