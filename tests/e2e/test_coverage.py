"""Why code has no verdict, how much was judged, and what `check` makes of a gap."""
import json
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH
from harness.waiting import wait_for

RUNTIME_PROVIDER = "Microsoft-Windows-DotNETRuntime"
# In the program's source: one in each of Wrapped, Early, Late and Outer, two in Unused, thirteen
# in Obey and three in Main.
SITES = 22
TIERING_OFF = "DOTNET_TieredCompilation=0"


def program():
    return dotnet.build("gaps")


def words(result):
    return " ".join((result.stdout + result.stderr).split())


def ask(db, *arguments):
    return json.loads(inlinewatch(*arguments, "--db", db, "--format", "json").stdout)


def why(db, method):
    return ask(db, "why", f"Gaps.{method}")["methods"][0]


def coverage(db):
    [row] = ask(db, "coverage")["items"]
    return row


def check(db, caller, status):
    rule = f"inlined {caller} -> Gaps.Twice"
    return words(inlinewatch("check", "-", "--db", db, input=rule, status=status))


def record(lab, *arguments, env=dotnet.UNTIERED, target=None):
    command = (target or program()).command(*arguments)
    return words(inlinewatch("run", "--db", lab.db, "--sample-hz", "0", "--", *command,
                             env=lab.environment(env)))


def start_recording(lab, *arguments):
    """Returns `inlinewatch run`, once Early's verdict is stored."""
    child = lab.start([INLINEWATCH, "run", "--db", lab.db, "--", *program().command(*arguments)],
                      env=dotnet.UNTIERED)
    child.expect("did early")
    wait_for(lambda: inlinewatch("check", "-", "--db", lab.db, status=None,
                                 input="inlined Early -> Twice").returncode == 0, "Early's verdict")
    return child


def assert_all_agree(db, method, cause):
    """Returns the explanation that they share."""
    detail = why(db, method)["no_data_detail"]
    for command in ("source", "il"):
        reply = ask(db, command, f"Gaps.{method}")
        assert (reply["no_data"], reply["no_data_detail"]) == (cause, detail)
    assert detail in words(inlinewatch("tree", f"Gaps.{method}", "--db", db, status=None))
    assert detail in check(db, f"Gaps.{method}", 3)
    return detail


def edit(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def test_a_whole_recording_counts_what_did_not_run(lab):
    report = record(lab, "early", "outer")
    row = coverage(lab.db)
    assert (row["sites"], row["judged_sites"], row["methods"], row["judged_methods"]) == (
        SITES, SITES - 3, 7, 5)
    assert row["unjudged"] == [{"cause": "never_seen", "methods": 2, "sites": 3}]
    assert (row["gap"], row["hidden_methods"], row["all_known"]) == (None, 0, True)
    assert f"Judged {SITES - 3} of {SITES} call sites" in report and TIERING_OFF not in report
    assert "has not run" in assert_all_agree(lab.db, "Late", "never_seen")
    check(lab.db, "Wrapped", 0)
    assert "inlined into others" in words(
        inlinewatch("tree", "Wrapped", "--db", lab.db, status=3))


def test_no_findings_says_that_the_code_was_cold(lab):
    report = record(lab, "early", env={})
    for text in (report, words(inlinewatch("findings", "--db", lab.db))):
        assert f"No findings. Judged 0 of {SITES} call sites" in text
        assert "still at tier 0" in text and TIERING_OFF in text
    assert TIERING_OFF in assert_all_agree(lab.db, "Early", "tier0")


@pytest.mark.slow
def test_a_setting_that_stops_optimisation_is_named(lab):
    assert "DOTNET_JITMinOpts" in record(lab, "early", env={"DOTNET_JITMinOpts": 1})
    assert "DOTNET_JITMinOpts" in assert_all_agree(lab.db, "Early", "not_optimized")


@pytest.mark.slow
def test_precompiled_code_gets_the_remedy_that_is_not_in_force(lab):
    precompiled = dotnet.publish("gaps", properties={
        "PublishReadyToRun": "true", "UseCurrentRuntimeIdentifier": "true",
        "SelfContained": "false"})
    report = record(lab, "early", target=precompiled, env={"DOTNET_TieredCompilation": 0})
    for text in (report, assert_all_agree(lab.db, "Early", "precompiled")):
        assert "DOTNET_ReadyToRun=0" in text
        assert TIERING_OFF not in text and "30 calls" not in text

    lab.db = lab.db.with_name("followed.db")
    record(lab, "early", target=precompiled,
           env={"DOTNET_TieredCompilation": 0, "DOTNET_ReadyToRun": 0})
    check(lab.db, "Early", 0)
    assert why(lab.db, "Late")["no_data"] == "never_seen"


def test_a_late_attach_is_blamed_by_every_command(lab):
    child = lab.start(program(), "early", env=dotnet.UNTIERED)
    child.expect("did early")
    daemon = lab.daemon()
    daemon.wait_for_process(child.pid)
    child.send("late")
    child.send("outer")
    assert child.finish() == 0
    process = daemon.wait_for_process(child.pid, "exited")

    story = "was already running when we attached"
    assert story in assert_all_agree(lab.db, "Early", "before_attach")
    assert process["coverage"] == "partial" and story in process["coverage_detail"]
    assert story in words(daemon.cli("ps", "--all")) and story in words(daemon.cli("findings"))
    # Late has its own final code. Wrapped is only seen inlined, and may have some too.
    check(lab.db, "Late", 0)
    assert story in check(lab.db, "Wrapped", 3)
    assert story in check(lab.db, "NeverHeardOf", 3)

    daemon.stop()
    record(lab, "early", "outer")
    check(lab.db, "Early", 0)
    check(lab.db, "Wrapped", 0)
    assert "Restart" not in why(lab.db, "Unused")["no_data_detail"]


@pytest.mark.slow
def test_a_killed_program_is_not_said_to_have_left_code_unrun(lab):
    child = start_recording(lab, "early")
    child.send("die")
    assert child.finish() == 128 + signal.SIGKILL
    [process] = ask(lab.db, "ps")["items"]
    assert process["coverage"] == "partial" and "killed" in process["coverage_detail"]
    assert "has not run" not in assert_all_agree(lab.db, "Late", "killed")
    assert coverage(lab.db)["gap"] == "killed"
    check(lab.db, "Early", 0)


@pytest.mark.slow
def test_a_recording_whose_command_died_is_unfinished(lab):
    child = start_recording(lab, "early")
    child.stop(signal.SIGKILL)
    child.finish()
    assert "unfinished" in assert_all_agree(lab.db, "Late", "cut_short")


@pytest.mark.parametrize("keywords, missing", [("0x18", "0x1000"), ("0x8", "0x10")])
def test_a_trace_that_lacks_a_keyword_gives_no_verdicts(lab, keywords, missing):
    trace = lab.trace(program(), "early", env=dotnet.UNTIERED,
                      providers=f"{RUNTIME_PROVIDER}:{keywords}:5")
    assert TIERING_OFF not in words(inlinewatch("import", "--db", lab.db, trace))
    detail = assert_all_agree(lab.db, "Early", "missing_keyword")
    assert f"keyword {missing}" in detail and f"{RUNTIME_PROVIDER}:0x1018:5" in detail
    assert coverage(lab.db)["judged_sites"] == 0
    assert ask(lab.db, "ps")["items"][0]["coverage"] == "partial"


def test_a_trace_without_modules_names_that_keyword(lab):
    trace = lab.trace(program(), "early", providers=f"{RUNTIME_PROVIDER}:0x1010:5",
                      env={**dotnet.UNTIERED, "DOTNET_EventPipeRundown": 0})
    assert "keyword 0x8" in words(inlinewatch("import", "--db", lab.db, trace))
    assert "keyword 0x8" in words(inlinewatch("findings", "--db", lab.db))
    assert "keyword 0x8" in check(lab.db, "Gaps.Late", 3)
    check(lab.db, "Gaps.Early", 0)


@pytest.mark.slow
def test_events_that_the_runtime_dropped_are_named(lab):
    """Compiling the framework too overflows a small buffer that is written only at the end."""
    trace = lab.trace(program(), "early", "early", "late", env={
        **dotnet.UNTIERED, "DOTNET_ReadyToRun": 0, "DOTNET_EventPipeCircularMB": 1,
        "DOTNET_EventPipeOutputStreaming": 0})
    inlinewatch("import", "--db", lab.db, trace)
    assert "larger buffer" in assert_all_agree(lab.db, "Late", "lost_events")


@pytest.mark.parametrize("milliseconds, hidden_methods", [(50, 0), (150, 4)])
def test_a_gap_before_any_tiering_hides_nothing(lab, milliseconds, hidden_methods):
    """Main, Obey and Early are then seen at tier 0. The other four methods are never seen."""
    record(lab, "early", env={})
    edit(lab.db, f"""UPDATE process SET attached_late = 1, coverage = 'partial',
                     started = attached - {milliseconds} * 1000""")
    assert coverage(lab.db)["hidden_methods"] == hidden_methods
    assert why(lab.db, "Early")["no_data"] == "tier0"
    assert why(lab.db, "Late")["no_data"] == "before_attach"


def test_a_gap_counts_if_a_method_that_it_hides_could_inline_the_caller(lab):
    record(lab, target=dotnet.build("Inliners"))
    check(lab.db, "Gaps.Direct", 0)
    edit(lab.db, "UPDATE process SET attached_late = 1, coverage = 'partial'")
    for caller in ("Gaps.Direct", "Gaps.Deep", "Gaps.D*"):
        assert "Gaps.Unseen(int) may have inlined" in check(lab.db, caller, 3)
    assert "Any method may have inlined" in check(lab.db, "Overridable", 3)
    for caller in ("Alone", "Catching", "Shielded", "Recursive"):
        check(lab.db, caller, 0)


def test_a_gap_outlives_the_process_that_retention_removes(lab):
    record(lab, "early", "outer")
    edit(lab.db, "UPDATE process SET attached_late = 1, coverage = 'partial', last_seen = 1")
    daemon = lab.daemon()
    wait_for(lambda: not daemon.items("/v1/processes", service=lab.service), "it to expire")
    assert "recorded only in part" in check(lab.db, "Wrapped", 3)
    assert why(lab.db, "Late")["no_data"] == "expired"
    check(lab.db, "Early", 0)


def test_importing_the_whole_file_closes_the_gap_of_a_cut_one(lab):
    whole_trace = lab.trace(program(), "early", "outer", env=dotnet.UNTIERED)
    cut = lab.folder / "cut.nettrace"
    cut.write_bytes(whole_trace.read_bytes()[:-1])
    inlinewatch("import", "--db", lab.db, cut)
    assert "Import the whole file" in assert_all_agree(lab.db, "Unused", "cut_short")
    assert "cut short" in check(lab.db, "Wrapped", 3)
    check(lab.db, "Early", 0)

    inlinewatch("import", "--db", lab.db, whole_trace)
    assert ask(lab.db, "ps")["items"][0]["coverage"] == "full"
    check(lab.db, "Wrapped", 0)


def test_unreadable_files_are_named(lab):
    folder = shutil.copytree(program().folder, lab.folder / "gone")
    trace = lab.trace(dotnet.Program(folder / "gaps.dll"), "early", env=dotnet.UNTIERED)
    shutil.rmtree(folder)
    inlinewatch("import", "--db", lab.db, trace)
    row = coverage(lab.db)
    assert (row["cause"], row["all_known"]) == ("files_unreadable", False)
    assert f"{folder}/gaps.dll" in row["detail"] and "--assemblies" in row["detail"]
    assert row["detail"] in words(inlinewatch("findings", "--db", lab.db))
    assert row["detail"] in check(lab.db, "Gaps.Late", 3)
    assert row["detail"] in check(lab.db, "Gaps.Early", 3)


@pytest.mark.slow
def test_check_names_a_database_that_could_not_be_written(lab):
    daemon = lab.daemon()
    child = lab.start(program(), env=dotnet.UNTIERED)
    daemon.wait_for_process(child.pid)
    child.send("early")
    daemon.wait_for_items("/v1/decisions", root="Gaps.Early")

    def late_is_said_to_be_lost():
        result = daemon.cli("check", "-", input="inlined Late -> Twice", status=3)
        return "the database could not be written" in words(result)

    lock = sqlite3.connect(lab.db, isolation_level=None, timeout=60)
    lock.execute("BEGIN IMMEDIATE")
    child.send("late")
    wait_for(late_is_said_to_be_lost, "the loss to be named while it cannot be stored")
    lock.close()
    assert child.finish() == 0
    daemon.wait_for_process(child.pid, "exited")
    assert late_is_said_to_be_lost()
    daemon.cli("check", "-", input="inlined Early -> Twice")


def test_analyze_says_how_much_it_judged(lab):
    report = words(inlinewatch("analyze", "--db", lab.db, "--only", "Gaps.Early", program().dll))
    assert f"Judged 1 of {SITES} call sites" in report
    assert "--only" in assert_all_agree(lab.db, "Late", "not_analyzed")
