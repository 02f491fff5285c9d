"""Deploys two versions of a service, and asks what changed."""
import csv
import io
import json
import re
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest

from harness import deploys, dotnet
from harness.daemon import Daemon, inlinewatch
from harness.deploys import edited_copy, regression_metric
from harness.packed_trees import run_script
from harness.waiting import wait_for

# .NET 10 may find a callee unprofitable before it sees the catch.
CATCH_REASONS = ("has exception handling", "unprofitable inline")
ACCEPT_ALL = """\
refused Work.* -> GainsCatch   # on purpose
refused Price -> GainsParameter
refused Price -> Grows
"""


@pytest.fixture(scope="module")
def daemon(module_lab):
    """Has recorded version 1, whose files were then deleted, and version 2."""
    watcher = module_lab.daemon()
    old = deploys.build(1).copy_to(module_lab.folder / "app")
    deploys.record(module_lab, watcher, old, "v1")
    shutil.rmtree(old.folder)
    deploys.record(module_lab, watcher, deploys.build(2).copy_to(old.folder), "v2")
    return watcher


def change_of(daemon, name):
    [change] = [row for row in daemon.items("/v1/changes") if f".{name}(" in row["callee"]]
    return change


def test_each_edit_is_one_row(daemon):
    reply = daemon.get("/v1/changes")
    assert deploys.edits(reply["items"]) == deploys.EDITS
    assert [row["kind"] for row in reply["items"]] == [
        "regression", "regression", "regression", "new_refusal", "improvement"]
    assert (reply["from_label"], reply["to_label"], reply["warm"]) == ("v1", "v2", True)
    assert (reply["warning"], reply["ranked_by"]) == (None, "sites")


def test_a_change_points_at_its_callee_and_gives_both_sides(daemon):
    change = change_of(daemon, "GainsCatch")
    lines = deploys.source(2).splitlines()
    declared = lines.index("    public static int GainsCatch(int x)") + 1
    assert change["callee_file"].endswith("Program.cs")
    assert declared <= change["callee_line"] <= declared + 2
    # Only the first refusal has this reason; the runtime gives the others as cached.
    assert change["reason_before"] is None and change["reason_after"] in CATCH_REASONS
    assert change["il_size_before"] < change["il_size_after"]
    assert (change["sites"], change["roots"], change["nested_inlines"]) == (3, 2, 6)
    assert (change["processes_before"], change["processes_after"]) == (1, 1)
    assert change["cpu_share"] is None

    evidence = daemon.get(f"/v1/changes/{change['id']}")["evidence"]
    assert sorted(row["caller"] for row in evidence) == [
        "Deploy.Work.Price(int)", "Deploy.Work.Tax(int)", "Deploy.Work.Tax(int)"]
    for row in evidence:
        assert "GainsCatch" in lines[row["line"] - 1]
        assert (row["verdict_before"], row["verdict_after"]) == ("inlined", "refused")
        assert row["reason_after"] in CATCH_REASONS
    assert "Deploy.Work.Tax(int)" in daemon.cli("diff", change["id"]).stdout


def test_a_rollback_reverses_the_changes(daemon):
    assert deploys.edits(daemon.items("/v1/changes", from_="v2", to="v1")) == {
        ("improvement", "Deploy.Helpers.GainsCatch(int)", "callee lost its catch handler"),
        ("improvement", "Deploy.Helpers.GainsParameter(int)", "callee lost its catch handler"),
        ("improvement", "Deploy.Helpers.Grows(int)", "callee shrank"),
        ("regression", "Deploy.Helpers.Shrinks(int)", "callee grew"),
    }


def test_filters_pages_and_mistakes(daemon):
    everything = daemon.items("/v1/changes")
    assert daemon.items("/v1/changes", limit=2) == everything
    assert daemon.items("/v1/changes", order="desc") == everything[::-1]
    assert daemon.items("/v1/changes", kind="improvement,new_refusal") == everything[3:]
    assert deploys.EDITS <= deploys.edits(daemon.items("/v1/changes", scope="all"))
    assert daemon.items("/v1/changes", from_="v2", to="v2") == []
    assert daemon.items("/v1/changes", to="v1") == []
    assert daemon.request("/v1/changes", from_="v3").status == 404
    for wrong in ("1", "_", everything[0]["id"] + "0"):
        assert daemon.request(f"/v1/changes/{wrong}").status == 404


def test_exported_verdicts_have_their_keys_in_the_documented_order(daemon):
    page = daemon.get("/v1/export/verdicts")
    text = daemon.request("/v1/export/verdicts?format=text").text
    assert list(page)[:3] == ["database", "cursor", "newest"]
    [heading] = [line for line in text.splitlines() if "CALLEE_KEY" in line.upper()]
    # A table leaves the origin out where every row was observed.
    assert list(page["verdicts"][0]) == [*heading.lower().split(), "origin"]


def test_diff_prints_every_format(daemon):
    text = daemon.cli("diff").stdout
    assert text == inlinewatch("diff", "--db", daemon.db).stdout
    assert "regression: Deploy.Helpers.Grows(int)" in text
    assert "inlined -> refused (too many il bytes)" in text
    rows = csv.DictReader(io.StringIO(daemon.cli("diff", "--format", "csv").stdout))
    assert deploys.edits(rows) == deploys.EDITS
    lines = daemon.cli("diff", "--format", "ndjson").stdout.splitlines()
    assert deploys.edits(map(json.loads, lines)) == deploys.EDITS


def test_the_gate_fails_until_every_site_is_accepted(daemon, tmp_path):
    rules = tmp_path / "accepted"
    gate = ("diff", "--fail-on", "regression", "--accept", rules)
    daemon.cli("diff", "--fail-on", "regression", "--kind", "drift", status=1)
    rules.write_text(ACCEPT_ALL.replace("Work.*", "Work.Price"))
    assert "1 change of kind regression" in daemon.cli(*gate, status=1).stderr
    rules.write_text(ACCEPT_ALL)
    assert daemon.cli(*gate).stdout.count("regression (accepted)") == 3
    daemon.cli("diff", "--fail-on", "regression,new_refusal", "--accept", rules, status=1)
    daemon.cli("diff", "--fail-on", "drift", status=2)


def test_regressions_raise_the_metric_and_one_journal_entry(daemon):
    assert regression_metric(daemon) == ["3"]
    daemon.expect(r"has an inlining regression: Deploy\.Helpers\.G")
    assert daemon.output.count("has an inlining regression") == 1


def test_accepted_regressions_are_silent(daemon, lab):
    (lab.folder / "accepted").write_text(ACCEPT_ALL, encoding="utf-16")
    config = lab.folder / "inlinewatch.conf"
    config.write_text(f"[changes]\naccept_file = {lab.folder}/accepted\n")
    quiet = lab.daemon("--config", config)
    for version in (1, 2):
        deploys.record(lab, quiet, deploys.build(version), f"v{version}")
    assert regression_metric(quiet) == ["0"]
    assert [row["accepted"] for row in quiet.items("/v1/changes", kind="regression")] == [True] * 3
    quiet.cli("diff", "--fail-on", "regression")
    assert "has an inlining regression" not in quiet.output


def test_a_cold_build_passes_no_gate_and_raises_no_alert(lab):
    watcher = lab.daemon()
    deploys.record(lab, watcher, deploys.build(1), "v1")
    deploys.record(lab, watcher, deploys.build(2), "v2", command="tax")
    reply = watcher.get("/v1/changes", kind="regression")
    assert not reply["warm"] and "Not warm" in reply["warning"] and reply["items"]
    assert regression_metric(watcher) == []
    assert "not warm" in watcher.cli("diff", "--fail-on", "improvement", status=3).stderr
    watcher.cli("diff", "--fail-on", "regression", "--min-compared", "5%", status=1)
    # As the baseline, the cold build shares all that it has, and still proves nothing.
    backwards = ("diff", "--from", "v2", "--to", "v1", "--fail-on", "regression")
    assert "the old build optimised only" in watcher.cli(*backwards, status=3).stderr
    assert "has an inlining regression" not in watcher.output


def test_a_changed_runtime_is_stated_once(lab):
    watcher = lab.daemon()
    for runtime in (8, 9):
        program = deploys.build(1, runtime=8)
        deploys.record(lab, watcher, dotnet.Program(program.dll, runtime), f"net{runtime}")
    text = watcher.cli("diff", "--fail-on", "regression,new_refusal").stdout
    assert len(re.findall(r"runtime changed from 8\.\S+ to 9\.", text)) == 1


def test_tiered_code_shows_the_same_edits_and_is_not_compared_with_untiered(lab):
    watcher = lab.daemon()
    roots = ("Price", "Tax", "Lambdas", "Renumbered")
    for version in (1, 2):
        child = lab.start(deploys.build(version), env={"INLINEWATCH_BUILD": f"v{version}"})
        watcher.wait_for_process(child.pid)

        def is_warm():
            child.send("all")
            rows = watcher.items("/v1/compilations", pid=child.pid, tier="tier1")
            return all(any(row["root"] == f"Deploy.Work.{name}(int)" for row in rows)
                       for name in roots)
        wait_for(is_warm, "tier 1 code")
        child.finish()
        watcher.wait_for_process(child.pid, "exited")
    kinds = "regression,new_refusal,improvement"
    assert deploys.edits(watcher.items("/v1/changes", kind=kinds)) == deploys.EDITS

    other = {"INLINEWATCH_SERVICE": f"{lab.service}-untiered"}
    deploys.record(lab, watcher, deploys.build(2), "untiered", env=other)
    reply = watcher.get("/v1/changes", from_="v1", to="untiered")
    assert (reply["items"], reply["warm"]) == ([], False)
    assert "Not comparable" in reply["warning"]


@pytest.mark.parametrize("rule, status, words", [
    ("inlined Price -> Helpers.Steady", 0, "ok"),
    ("refused Work.* -> GainsCatch", 0, "ok"),
    ("inlined GainsCatch -> Clamp(int)", 0, "ok"),
    ("refused LoadAsync -> AlwaysCatches", 0, "ok"),
    ("inlined Tax -> GainsCatch", 1, "when compiling Deploy.Work.Tax(int)"),
    ("refused Price -> Shrinks", 1, "is inlined"),
    ("inlined Renumbered -> Steady", 1, "within catch region"),
    ("inlined Tax -> Steady", 1, "matches nothing"),
    ("inlined Prise -> Steady", 1, "Price"),
    ("inlined NeverRuns -> Twice", 3, "has not been optimised yet"),
    ("inlined Price Steady", 2, "rules:2: there is no `->`"),
    ("# nothing", 2, "has no rules"),
])
def test_check(daemon, tmp_path, rule, status, words):
    (tmp_path / "rules").write_text(f"\ufeff# the hot path\r\n\t{rule}  \r\n\r\n")
    result = daemon.cli("check", tmp_path / "rules", status=status)
    assert words in " ".join((result.stdout + result.stderr).split())


def test_check_takes_another_build(daemon):
    rule = "inlined Tax -> GainsCatch\n"
    result = daemon.cli("check", "-", "--build", "previous", "--format", "json", input=rule)
    assert [row["result"] for row in json.loads(result.stdout)["items"]] == ["ok"]


def test_a_root_that_runs_out_of_budget_is_one_change(lab):
    watcher = lab.daemon()
    helpers = "".join(f"[MethodImpl(256)] static int H{i}(int x) {{ {deploys.bulk(30)} return x; }}"
                      for i in range(6))
    for label, padding in (("large", deploys.bulk(100)), ("small", "")):
        source = f"""using System; using System.Runtime.CompilerServices;
            static class P {{
                static int Zero = 0;
                {helpers}
                [MethodImpl(256)] static int All(int x) => H0(H1(H2(H3(H4(H5(x))))));
                static int Wrapper(int x) => All(x);
                [MethodImpl(8)] static int Root(int x) {{ {padding} return Wrapper(x); }}
                static void Main() => Root(Console.ReadLine().Length);
            }}"""
        deploys.record(lab, watcher, dotnet.build("budget", {"P.cs": source}), label)
    [change] = watcher.items("/v1/changes")
    assert (change["kind"], change["cause"], change["root"], change["reason_after"]) == (
        "regression", "root changed", "P.Root(int)", "inline exceeds budget")
    assert change["callees"] == change["sites"] > 1
    watcher.cli("diff", "--fail-on", "regression", "--accept", "-", input="refused All -> H*")


def test_a_cold_baseline_gives_the_metric_no_value(lab):
    watcher = lab.daemon()
    deploys.record(lab, watcher, deploys.build(2), "cold", command="tax")
    deploys.record(lab, watcher, deploys.build(1), "warm")
    watcher.cli("diff", "--fail-on", "regression", status=3)
    assert regression_metric(watcher) == []


def test_check_does_not_pass_on_the_part_of_a_glob_that_it_can_read(lab):
    watcher = lab.daemon()
    library = """using System.Runtime.CompilerServices;
        public static class Library {
            static int Twice(int x) => 2 * x;
            [MethodImpl(8)] public static int UseOften(int x) => Twice(x);
            [MethodImpl(8)] public static int UseNever(int x) => Twice(x);
            static void Main() {
                int length = System.Console.ReadLine().Length;
                System.Console.WriteLine(length > 99 ? UseNever(length) : UseOften(length));
            }
        }"""
    deploys.record(lab, watcher, dotnet.build("library", {"Library.cs": library}), "v1")
    # The IL of a method outside own code is stored only once the JIT has made decisions in it.
    never = "SELECT b.id FROM body b JOIN method m ON m.id = b.method WHERE m.name = 'UseNever'"
    db = edited_copy(watcher.db, lab.folder, f"""
        DELETE FROM call_list WHERE body IN ({never});
        UPDATE body SET flags = flags & ~3 WHERE id IN ({never})""")
    check = ("check", "-", "--db", db)
    inlinewatch(*check, input="inlined Library.UseOften -> Library.Twice")
    result = inlinewatch(*check, input="inlined Library.Use* -> Library.Twice", status=3)
    assert "Library.UseNever(int) has no" in " ".join(result.stdout.split())


def test_check_knows_that_the_framework_names_no_own_method(daemon):
    daemon.cli("check", "-", input="refused * -> GainsCatch")


@pytest.mark.parametrize("caller, reason, status", [
    ("caller", "3", 3),
    ("NULL", "3", 3),
    ("caller", "NULL", 0),  # one more inline breaks no `inlined` rule
    ("callee", "3", 0),  # in another caller
])
def test_check_does_not_pass_over_an_unplaced_decision(daemon, tmp_path, caller, reason, status):
    db = edited_copy(daemon.db, tmp_path, f"""
        INSERT INTO node (tree, ordinal, caller, callee, reason, flags)
        SELECT tree, ordinal + 10000, {caller}, callee, {reason}, flags FROM node
        WHERE callee IN (SELECT b.id FROM body b JOIN method m ON m.id = b.method
                         WHERE m.name = 'Steady')""")
    result = inlinewatch("check", "-", "--db", db, input="inlined Price -> Steady", status=status)
    assert ("could not be placed" in " ".join(result.stdout.split())) == (status == 3)


@pytest.fixture
def crowded(lab):
    """Has recorded a callee that gained a catch, and is called from 30,000 sites."""
    watcher = lab.daemon()
    roots = "".join(f"[MethodImpl(8)] static void R{i}() {{ {'H(); ' * 100} }}" for i in range(300))
    calls = "".join(f"R{i}();" for i in range(300))
    for label, body in (("v1", "n++;"), ("v2", "try { n /= n; } catch { n = 1; }")):
        source = f"""using System.Runtime.CompilerServices;
            static class P {{
                static int n = 1;
                static void H() {{ {body} }}
                {roots}
                static void Main() {{ System.Console.ReadLine(); {calls} }}
            }}"""
        deploys.record(lab, watcher, dotnet.build("crowded", {"P.cs": source}), label)
    return watcher


def test_the_gate_accepts_no_change_on_part_of_its_evidence(crowded):
    [change] = crowded.items("/v1/changes", kind="regression")
    listed = {row["caller"] for row in crowded.get(f"/v1/changes/{change['id']}")["evidence"]}
    assert change["sites"] == 30000 and len(listed) < 300
    gate = ("diff", "--fail-on", "regression", "--accept", "-")
    rules = "".join(f"refused {caller} -> P.H\n" for caller in listed)
    assert "too many call sites" in crowded.cli(*gate, input=rules, status=3).stderr
    crowded.cli(*gate, input="refused Main -> P.H", status=1)


def test_the_gate_takes_no_comparison_from_before_the_last_write(crowded, lab):
    """The builds are large, because only a costly comparison is reused after a write."""
    refusals = """WHERE callee IN (SELECT b.id FROM body b JOIN method m ON m.id = b.method
                                   WHERE m.name = 'H' AND b.flags & 64)"""
    db = edited_copy(crowded.db, lab.folder, f"UPDATE node SET reason = NULL {refusals}")
    with ExitStack() as stack:
        server = Daemon(db, "--no-attach")
        stack.callback(server.kill)
        writer = stack.enter_context(closing(sqlite3.connect(db, timeout=30)))
        server.cli("diff", "--fail-on", "regression")
        run_script(writer, f"""UPDATE node SET reason = 3 {refusals};
                               UPDATE build SET refused = refused + 1""")
        server.cli("diff", "--fail-on", "regression", status=1)


@pytest.mark.parametrize("second_call, lines", [
    ("for (int i = 0; i < x % 9; i++) Zero += Big(i);", [6]),
    ("Zero += Big(x);", [5, 6]),
])
def test_shared_samples_make_a_hot_refusal_of_the_call_in_a_loop(lab, second_call, lines):
    watcher = lab.daemon()
    source = f"""static class P {{
        static int Zero = 0;
        static int Big(int x) {{ {deploys.bulk(120)} return x; }}
        [System.Runtime.CompilerServices.MethodImpl(8)] static void Run(int length) {{
            int x = Big(length);
            {second_call}
        }}
        static void Main() => Run(System.Console.ReadLine().Length); }}"""
    deploys.record(lab, watcher, dotnet.build("shared", {"P.cs": source}), "v1")
    db = edited_copy(watcher.db, lab.folder, """
        UPDATE build SET samples = 100;
        DELETE FROM cpu_site;
        INSERT INTO cpu_site (build, bucket, caller, target, nth, samples, shared_by)
        SELECT build, 0, caller, target, nth, 90, 2 FROM build_site
        WHERE target IN (SELECT id FROM method WHERE name = 'Big')""")
    result = inlinewatch("findings", "--db", db, "--rule", "hot_refusal", "--format", "json")
    assert sorted(site["line"] for site in json.loads(result.stdout)["items"][0]["sites"]) == lines
