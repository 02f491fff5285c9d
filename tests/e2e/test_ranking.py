"""Findings are edits, in the order of what their calls cost."""
import contextlib
import json
import sqlite3

import pytest

from harness import dotnet, promises
from harness.daemon import inlinewatch

# Crunch has most of the samples, in a loop. Tiny is nearly all call, and is called far more often.
SOURCE = """using System.Runtime.CompilerServices;
static class P {
    static long Crunch(long[] a) { long s = 1, t = 2, u = 3;
        for (int i = 0; i < a.Length; i++) {
            s = s * 31 + a[i] + i; t ^= s >> 3; u += t * 7 + (s & 255); if (u < 0) u = -u;
            t += u % 1021; s ^= t << 2; s += u >> 5; t -= s & 63; u ^= a[i] * 17 + 5;
            s += t / 9 + u / 11; t += s % 13 + u % 19; }
        return s + t + u; }
    static long Tiny(long x) { try { return checked(x * 3); } catch { return 0; } }
    static int Parse(string s) { try { return int.Parse(s); } catch { return 1; } }
    [MethodImpl(MethodImplOptions.NoInlining)] static int Configure(string s) => Parse(s) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Rare(long x) => Tiny(x) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Request(long[] a) { long s = Crunch(a);
        for (int i = 0; i < 20000; i++) s += Tiny(i);
        return s; }
    static void Main(string[] args) {
        var a = new long[30000];
        var end = System.TimeSpan.FromMilliseconds(Configure(args[0]) + Rare(0));
        do for (int i = 0; i < 20; i++) Request(a);
        while (System.Environment.CpuUsage.UserTime < end);
    }
}"""
MILLISECONDS = 700


def record(lab, db, milliseconds, hz=999, name="Ranked", env=dotnet.UNTIERED):
    program = dotnet.build(name, {"P.cs": SOURCE}, mapped="/_/src")
    inlinewatch("run", "--db", db, "--sample-hz", hz, "--", *program.command(milliseconds),
                env=lab.environment({**env, "INLINEWATCH_SERVICE": name}))
    return db


def findings(db, *options):
    return json.loads(inlinewatch("findings", "--db", db, "--format", "json", *options).stdout)


def callees(reply):
    return [row["callee"].partition("(")[0] for row in reply["items"]]


@pytest.fixture(scope="module")
def db(module_lab):
    return record(module_lab, module_lab.db, MILLISECONDS)


def test_the_costly_call_comes_before_the_costly_callee(db):
    reply = findings(db)
    assert callees(reply) == ["P.Tiny", "P.Crunch"]
    tiny, crunch = reply["items"]
    assert crunch["cpu_samples"] > 2 * tiny["cpu_samples"]
    assert crunch["call_share"] < 0.02 < tiny["call_share"]


def test_one_edit_is_one_finding_in_every_format(db):
    tiny = findings(db)["items"][0]
    assert [site["caller"] for site in tiny["sites"]] == ["P.Request(long[])", "P.Rare(long)"]
    assert tiny["site_count"] == 2
    assert (tiny["edit_method"], tiny["edit_line"]) == ("P.Tiny(long)", 9)
    assert tiny["sites"][0].items() <= tiny.items() and tiny["line"] == 14

    text, markdown, sarif = (inlinewatch("findings", "--db", db, "--format", name).stdout
                             for name in ("text", "markdown", "sarif"))
    assert text.count(": warning IW") == 2 and "Called in P.Rare(long) at /_/src/P.cs(12," in text
    assert "Another call: `src/P.cs:12`" in markdown
    first, _ = json.loads(sarif)["runs"][0]["results"]
    assert [place["physicalLocation"]["region"]["startLine"]
            for place in first["locations"] + first["relatedLocations"]] == [14, 9, 12]
    for output in (text, markdown, sarif):
        assert f"calling costs about {100 * tiny['call_share']:.1f}%" in output
    for output in (text, markdown):
        assert f"{findings(db)['sampling'][0]['samples']} CPU samples" in output


def test_code_that_ran_once_is_left_out_and_counted(db):
    assert findings(db)["cold_omitted"] == 1
    assert "1 more finding, which --cold lists" in inlinewatch("findings", "--db", db).stdout
    reply = findings(db, "--cold")
    assert callees(reply)[2:] == ["P.Parse"] and reply["cold_omitted"] == 0
    assert [row["cold"] for row in reply["items"]] == [False, False, True]


def test_samples_are_turned_into_seconds(db):
    [sampling] = findings(db)["sampling"]
    assert sampling["cpu_seconds"] == pytest.approx(sampling["samples"] / 999, rel=0.001)
    assert sampling["startup_dominates"] is False


@pytest.mark.slow
def test_services_are_compared_by_seconds(lab):
    """The busier service has fewer samples, and much the same shares."""
    record(lab, lab.db, 600, name="Idle")
    record(lab, lab.db, 4000, hz=97, name="Busy")
    tiny = [row for row in findings(lab.db)["items"] if row["callee"] == "P.Tiny(long)"]
    assert [row["assembly"] for row in tiny] == ["Busy", "Idle"]
    assert tiny[0]["call_seconds"] > 2 * tiny[1]["call_seconds"]


def test_a_short_run_keeps_the_names_of_its_libraries(lab):
    inlinewatch("run", "--db", lab.db, "--sample-hz", 999, "--", *dotnet.build("hello").command(),
                env=lab.environment())
    hot = json.loads(inlinewatch("top", "--db", lab.db, "--format", "json").stdout)
    assert "libcoreclr.so" in {other["module"] for other in hot["other"]}


def test_start_up_is_unknown_if_unnamed_samples_could_decide(lab, db):
    with contextlib.closing(sqlite3.connect(db)) as source, \
            contextlib.closing(sqlite3.connect(lab.db, isolation_level=None)) as copy:
        source.backup(copy)
        copy.execute("REPLACE INTO cpu_other SELECT id, 0, 'unknown', '', samples FROM build")
        copy.execute("UPDATE build SET samples = 2 * samples, timed_samples = 2 * samples")
    assert findings(lab.db)["sampling"][0]["startup_dominates"] is None


def test_a_run_that_is_mostly_start_up_says_so(lab):
    record(lab, lab.db, 0, env={"DOTNET_ReadyToRun": "0"})
    assert findings(lab.db)["sampling"][0]["startup_dominates"]
    assert "Start-up dominates" in inlinewatch("findings", "--db", lab.db).stdout


def test_the_seconds_of_older_samples_are_unknown():
    old = promises.RELEASES / "1.0.0" / "inlinewatch.db"
    reply = findings(old)
    assert reply["sampling"][0]["cpu_seconds"] is None
    assert reply["items"][0]["call_seconds"] is None and reply["items"][0]["call_share"] > 0
    assert "unknown" in reply["sampling"][0]["summary"]
