"""What the recorder makes of a process: its build, own code, source, mode and coverage."""
import os
import re
import shutil
import sqlite3

import pytest

from harness import dotnet
from harness.churn import DECISIONS, ROOT, Churn, select
from harness.daemon import inlinewatch
from harness.dotnet import Program
from harness.waiting import wait_for

MAIN = {"Main.cs": """
static class Program
{
    static void Main() => System.Console.WriteLine(Library.Answer(2));
}
"""}


def shop(answer):
    source = f"public static class Library {{ public static int Answer(int x) => x + {answer}; }}"
    return dotnet.build("Library", {"Library.cs": source}, library=True)


def deploy(program, folder):
    shutil.copytree(program.folder, folder, dirs_exist_ok=True)
    return Program(folder / program.dll.name, program.runtime)


def configured(lab, text):
    config = lab.folder / "inlinewatch.conf"
    config.write_text(text)
    return lab.daemon("--config", config)


def record(lab, daemon, count=5, **options):
    """Records a run of the churn program to its end, and returns its row."""
    program = Churn(lab, **options)
    daemon.wait_for_process(program.pid)
    program.compile(count)
    program.child.finish()
    return daemon.wait_for_process(program.pid, "exited")


def imported(lab, program, *options, env=None):
    inlinewatch("import", "--db", lab.db, *options, lab.trace(program, env=env))


def own_assemblies(db):
    return {name for name, in select(
        db, "SELECT name FROM module m JOIN assembly a ON a.id = m.assembly WHERE flags & 1")}


def test_a_build_changes_with_any_assembly_in_its_folder(lab):
    program = deploy(dotnet.build("Shop", MAIN, references=[shop(1).dll]), lab.folder / "app")
    imported(lab, program)
    imported(lab, deploy(program, lab.folder / "moved"))
    assert select(lab.db, "SELECT count(*), count(DISTINCT build) FROM process") == [(2, 1)]
    deploy(shop(2), program.folder)
    imported(lab, program)
    assert select(lab.db, "SELECT count(*), count(DISTINCT build) FROM process") == [(3, 2)]
    assert own_assemblies(lab.db) == {"Shop", "Library"}


def test_traces_whose_files_were_replaced_keep_their_builds_apart(lab):
    program = deploy(dotnet.build("Shop", MAIN, references=[shop(1).dll]), lab.folder / "app")
    traces = [lab.trace(program), lab.trace(program)]
    deploy(shop(2), program.folder)
    inlinewatch("import", "--db", lab.db, *traces, lab.trace(program))
    assert select(lab.db, "SELECT build FROM process ORDER BY id") == [(1,), (1,), (2,)]


def test_deps_json_decides_what_is_own_code(lab):
    program = deploy(dotnet.build("Shop", MAIN, references=[shop(1).dll]), lab.folder / "app")
    (program.folder / "Shop.deps.json").write_text("""{
        "runtimeTarget": {"name": "t"},
        "targets": {"t": {"Shop/1.0.0": {"runtime": {"Shop.dll": {}}},
                          "Library/1.0.0": {"runtime": {"Library.dll": {}}}}},
        "libraries": {"Shop/1.0.0": {"type": "project", "serviceable": false, "sha512": ""},
                      "Library/1.0.0": {"type": "package", "serviceable": false, "sha512": ""}}}""")
    imported(lab, program, env=dotnet.UNTIERED)
    assert own_assemblies(lab.db) == {"Shop"}
    assert select(lab.db, "SELECT own FROM decisions WHERE callee GLOB 'Library.*'") == [(1,)]


def test_settings_override_own_code(lab):
    record(lab, configured(lab, "[watch]\nown = System.Private.*\n"), env=dotnet.JIT_STORM)
    assert "System.Private.CoreLib" in own_assemblies(lab.db)
    assert "churn" not in own_assemblies(lab.db)


def test_keep_source_off_keeps_lines_and_no_text(lab):
    record(lab, configured(lab, "[store]\nkeep_source = no\n"))
    assert select(lab.db, "SELECT count(*) FROM source_text") == [(0,)]
    assert select(lab.db, "SELECT DISTINCT line FROM decisions WHERE root = ?", ROOT) == [(23,)]


def test_missing_source_is_looked_for_again_after_a_restart(lab):
    daemon = configured(lab, "[store]\nkeep_source = no\n")
    record(lab, daemon)
    daemon.stop()
    record(lab, lab.daemon())
    assert select(lab.db, "SELECT text NOT NULL, no_text FROM file") == [(1, None)]


@pytest.mark.slow
def test_a_single_file_program_is_one_build_live_and_imported(lab):
    program = dotnet.publish("churn", properties={
        "PublishSingleFile": "true", "SelfContained": "false", "Version": "1.2.3",
        "UseCurrentRuntimeIdentifier": "true", "EnableSingleFileAnalyzer": "false"})
    command = [program.dll.with_suffix("")]
    env = {**dotnet.UNTIERED, "DOTNET_ROOT": dotnet.sdk_root()}
    running = Churn(lab, command, env)
    daemon = lab.daemon()
    daemon.wait_for_process(running.pid)
    running.compile(3)
    running.wait_until_stored(daemon, 3)
    daemon.stop()
    imported(lab, command, "--service", lab.service, env=env)

    assert select(lab.db, "SELECT label, coverage FROM process p JOIN build b ON b.id = p.build"
                  " AND b.id = 1 ORDER BY p.id") == [("1.2.3", "partial"), ("1.2.3", "full")]
    assert own_assemblies(lab.db) == {"churn"}
    assert select(lab.db, "SELECT DISTINCT line FROM decisions WHERE root = ?", ROOT) == [(23,)]


@pytest.mark.parametrize("env, mode", [({}, "tiered"), (dotnet.UNTIERED, "untiered")])
def test_the_mode_is_read_from_the_compilations(lab, env, mode):
    imported(lab, dotnet.build("hello"), env=env)
    assert select(lab.db, "SELECT mode, coverage FROM process") == [(mode, "full")]


def test_a_call_site_is_the_same_whether_or_not_its_target_was_loaded(lab):
    program = dotnet.build("Lazy", {"Main.cs": """
        using System.Linq;
        static class Program
        {
            static int Unused(int[] numbers) => numbers.Sum();
            static void Main() { }
        }"""})
    imported(lab, program)
    assert select(lab.db, "SELECT assembly FROM call_at JOIN method_name m ON m.id = target"
                  " WHERE il_offset = 1 AND name LIKE 'System.Linq.Enumerable.Sum%'"
                  ) == [("System.Linq",)]


@pytest.mark.slow
def test_methods_that_share_a_huge_body_are_not_all_read(lab):
    steps = "".join(f"x = x * 1234567890123 + {number};" for number in range(4000))
    copies = "".join(f"static long Copy{number}(long x) => x;" for number in range(500))
    source = f"""static class Program {{
        static void Main() {{ }} static long Huge(long x) {{ {steps} return x; }} {copies} }}"""
    program = dotnet.build("Shared", {"Main.cs": source}, pdb=None).copy_to(lab.folder / "shared")
    # These MethodDef rows have 14 bytes: the body's address, and then "private static".
    image = bytearray(program.dll.read_bytes())
    rows = re.search(rb"(.{4}\0\0\x91\0.{6}){502}", image, re.DOTALL)
    _main, huge, *others = range(rows.start(), rows.end(), 14)
    for row in others:
        image[row:row + 4] = image[huge:huge + 4]
    program.dll.write_bytes(image)

    imported(lab, program)
    [(total, largest)] = select(lab.db, "SELECT sum(il_size), max(il_size) FROM body"
                                " WHERE flags & 1")
    assert 16 << 20 < total <= (16 << 20) + largest < 500 * largest


def test_the_views_agree_with_the_api(lab):
    daemon = lab.daemon()
    assert record(lab, daemon)["mode"] == "untiered"
    for view in ("decisions", "callsites"):
        served = {row["id"]: row for row in daemon.items(f"/v1/{view}")}
        columns = [row[1] for row in select(lab.db, f"PRAGMA table_info({view})")]
        rows = [dict(zip(columns, row)) for row in select(lab.db, f"SELECT * FROM {view}")]
        assert len(rows) == len(served) >= len(DECISIONS)
        for row in rows:
            row = {key: str(value) if key == "compilation" else value for key, value in row.items()}
            shared = row.keys() & served[row["id"]].keys()
            assert len(shared) >= 12
            assert {key: row[key] for key in shared} == {
                key: served[row["id"]][key] for key in shared}


def test_a_second_run_adds_no_trees_and_history_outlives_the_files(lab):
    program = deploy(dotnet.build("churn"), lab.folder / "app")
    daemon = lab.daemon()
    trees = ("SELECT count(DISTINCT tree) FROM compilation"
             " WHERE id IN (SELECT compilation FROM decisions WHERE root = ?)")
    first = record(lab, daemon, program=program)
    assert record(lab, daemon, program=program)["build"] == first["build"]
    assert select(lab.db, trees, ROOT) == [(5,)]

    shutil.rmtree(program.folder)
    method, = daemon.items("/v1/methods", q="Steps.NeverCalled")
    assert "=> Kept(value)" in daemon.request(f"/v1/methods/{method['id']}/source",
                                              format="text").text
    assert "Steps.Kept(int)" in daemon.request(f"/v1/methods/{method['id']}/il", format="text").text


def test_a_file_replaced_before_attach_is_not_read_as_the_running_one(lab):
    program = deploy(dotnet.build("churn"), lab.folder / "app")
    running = Churn(lab, program)
    os.unlink(program.dll)
    deploy(dotnet.build("churn", optimize=False), program.folder)
    daemon = lab.daemon()
    old = daemon.wait_for_process(running.pid)
    running.compile(3)
    rows = wait_for(lambda: [row for row in daemon.items("/v1/decisions", pid=running.pid)
                             if "Kept" in row["callee"]], "a decision")
    assert {(row["placement"], row["line"]) for row in rows} == {("unplaced", None)}
    wait_for(lambda: select(lab.db, "SELECT 1 FROM build_problem WHERE cause LIKE '%replaced%'"))
    assert record(lab, daemon, program=program)["build"] != old["build"]


def test_a_process_keeps_its_build_across_a_deploy_and_a_restart(lab):
    program = deploy(dotnet.build("churn"), lab.folder / "app")
    running = Churn(lab, program)
    daemon = lab.daemon()
    before = daemon.wait_for_process(running.pid)
    daemon.stop()
    deploy(shop(1), program.folder)
    after = lab.daemon().wait_for_process(running.pid)
    assert (after["id"], after["build"]) == (before["id"], before["build"])
    assert select(lab.db, "SELECT count(*) FROM build") == [(1,)]


def test_a_whole_trace_completes_the_import_of_its_beginning(lab):
    trace = lab.trace(dotnet.build("hello"), env=dotnet.JIT_STORM)
    beginning = lab.folder / "beginning.nettrace"
    beginning.write_bytes(trace.read_bytes()[:trace.stat().st_size // 3])
    at_once = lab.db.with_name("at-once.db")
    inlinewatch("import", "--db", at_once, trace)
    inlinewatch("import", "--db", lab.db, beginning, status=None)
    sql = "SELECT time, tier, native_size FROM compilation ORDER BY id"
    assert 0 < len(select(lab.db, sql)) < len(select(at_once, sql))
    for _ in range(2):
        inlinewatch("import", "--db", lab.db, trace)
        assert select(lab.db, sql) == select(at_once, sql)


def test_one_process_cannot_store_without_limit(lab):
    daemon = lab.daemon()
    greedy = Churn(lab)
    daemon.wait_for_process(greedy.pid)
    daemon.stop()
    # Really storing 256 MiB would take minutes.
    with sqlite3.connect(lab.db) as connection:
        connection.execute("UPDATE process SET stored_bytes = (256 << 20) - 20000")
    connection.close()

    daemon = lab.daemon()
    daemon.wait_for_process(greedy.pid)
    greedy.compile(300)
    wait_for(lambda: "limit" in (daemon.wait_for_process(greedy.pid)["detail"] or ""), "the limit")
    assert greedy.stored(daemon) < 300
    assert daemon.wait_for_process(greedy.pid)["lost_events"] > 0
    other = Churn(lab)
    daemon.wait_for_process(other.pid)
    other.compile(300)
    other.wait_until_stored(daemon, 300)


def test_the_daemon_prunes_by_age(lab):
    daemon = configured(lab, "[store]\nmax_age = 2s\n")
    alive = Churn(lab)
    daemon.wait_for_process(alive.pid)
    alive.compile(5)
    record(lab, daemon)
    wait_for(lambda: [row["pid"] for row in daemon.items("/v1/processes")
                      if row["build"]] == [alive.pid], "the exited process to go")
    alive.compile(5)
    alive.wait_until_stored(daemon, 10)


def test_the_latest_two_builds_can_be_compared_after_their_processes_are_pruned(lab):
    guarded = dotnet.build("Library", {"Library.cs": """
        public static class Library
        {
            public static int Answer(int x) { try { return 9 / x; } catch { return 0; } }
        }"""}, library=True)
    program = deploy(dotnet.build("Shop", MAIN, references=[shop(1).dll]), lab.folder / "app")
    for library in (shop(2), shop(1), guarded):
        deploy(library, program.folder)
        imported(lab, program, env=dotnet.UNTIERED)
    daemon = configured(lab, "[store]\nmax_age = 1s\n")
    wait_for(lambda: len(daemon.items("/v1/builds")) == 2
             and not daemon.items("/v1/compilations"), "pruning")
    assert [(row["kind"], row["callee"]) for row in daemon.items("/v1/changes")] == [
        ("regression", "Library.Answer(int)")]
    assert [row["verdict"] for row in daemon.items("/v1/callsites", callee="Answer")] == [
        "inlined", "refused"]


@pytest.mark.slow
def test_the_daemon_prunes_by_size_while_it_records(lab):
    daemon = configured(lab, "[store]\nmax_size = 1MiB\n")
    for run in range(12):
        newest = record(lab, daemon, count=1500, env={"INLINEWATCH_SERVICE": f"{lab.service}{run}"})
    wait_for(lambda: lab.db.stat().st_size <= 1 << 20, "the file to shrink")
    recorded = [row for row in daemon.items("/v1/processes") if row["build"]]
    assert recorded[-1]["id"] == newest["id"] and len(recorded) < 12
    assert select(lab.db, "SELECT count(callsite) FROM decisions WHERE root = ? AND pid = ?",
                  ROOT, newest["pid"]) == [(1500 * len(DECISIONS),)]
    assert select(lab.db, "PRAGMA integrity_check") == [("ok",)]
