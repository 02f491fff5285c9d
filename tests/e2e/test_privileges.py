"""The daemon reads nothing for a process that the process could not read itself."""
import os
import shutil
from pathlib import Path

import pytest

from harness import dotnet
from harness.waiting import wait_for
from harness.watching import (
    AS_NOBODY, NOBODY, assert_records, decisions_of, needs_namespaces, needs_root, order,
    socket_of, sockets_of, start_fake, start_watched, status_of, stopped, watched, worker_of)

PLUG_IN = """
using System.Runtime.CompilerServices;

public static class PlugIn
{
    static int Twice(int value) => value * 2;
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int Run(int value) => Twice(value);
}"""
LINE_OF_RUN = 8


def lines_of_first(daemon, child):
    assert_records(daemon, child)
    return {row["line"] for row in decisions_of(daemon, "First", child.pid)}


def line_of_first():
    source = (watched().folder.parent / "src" / "Watched.cs").read_text()
    return source[:source.index("int First(")].count("\n") + 1


def test_worker_is_confined(lab):
    daemon = lab.daemon()
    worker = worker_of(daemon.pid)
    for thread in Path(f"/proc/{worker}/task").iterdir():
        status = status_of(thread.name)
        assert {int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapAmb")} == {0}
        assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")
    assert lab.db.stat().st_mode & 0o077 == 0


@needs_root
def test_assembly_that_its_user_cannot_read(lab):
    program = watched().copy_to(lab.folder / "app")
    child = start_watched(lab, program, **AS_NOBODY)
    program.dll.chmod(0o600)
    daemon = lab.daemon()
    daemon.wait_for_process(child.pid)
    order(child, "First")
    rows = decisions_of(daemon, "First", child.pid)
    assert {(row["placement"], row["il_offset"]) for row in rows} == {("unplaced", None)}


@needs_root
def test_pdb_that_its_user_cannot_read(lab):
    program = watched().copy_to(lab.folder / "app")
    program.dll.with_suffix(".pdb").chmod(0o600)
    daemon = lab.daemon()
    assert lines_of_first(daemon, start_watched(lab, program)) == {line_of_first()}
    assert lines_of_first(daemon, start_watched(lab, program, **AS_NOBODY)) == {None}


def plug_in_with_private_pdb(lab):
    program = dotnet.build("PlugIn", {"PlugIn.cs": PLUG_IN}, library=True)
    dll = program.copy_to(lab.folder / "plug-in").dll
    dll.with_suffix(".pdb").chmod(0o600)
    return dll


def start_copy(lab, *wrapper):
    """With files that any user can read."""
    return start_watched(lab, [*wrapper, *watched().copy_to(lab.folder / "app").command()])


def placed_lines_of_run(daemon):
    rows = daemon.wait_for_items("/v1/decisions", root="PlugIn.Run")
    assert [row["placement"] for row in rows] == ["exact"]
    return [row["line"] for row in rows]


@needs_root
@pytest.mark.parametrize("user, line", [(0, LINE_OF_RUN), (NOBODY, None)])
def test_files_are_read_as_the_user_that_a_process_has_become(lab, user, line):
    plug_in = plug_in_with_private_pdb(lab)
    daemon = lab.daemon()
    child = start_copy(lab)
    # The errand that this starts as root is still there for the plug-in.
    assert_records(daemon, child)
    order(child, f"become {user}")
    order(child, f"load {plug_in}")
    assert placed_lines_of_run(daemon) == [line]
    assert "detached" not in daemon.output


@needs_root
def test_files_of_an_exited_process_are_read_as_its_last_user(lab):
    plug_in = plug_in_with_private_pdb(lab)
    daemon = lab.daemon()
    child = start_copy(lab)
    assert_records(daemon, child)
    with stopped(worker_of(daemon.pid)):
        order(child, f"become {NOBODY}")
        order(child, f"load {plug_in}")
        child.process.stdin.close()
        daemon.expect(f"process {child.pid} .* exited")
        child.finish()
    assert placed_lines_of_run(daemon) == [None]


def as_root_of_a_container(lab):
    holder = lab.start(["unshare", "-U", "sh", "-c", "echo ready; read line"])
    holder.expect("ready")
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{holder.pid}/{name}").write_text("0 200000 65536")
    return ["nsenter", "-U", "-t", holder.pid]


@needs_namespaces
@pytest.mark.parametrize("is_contained", [False, True])
def test_process_that_dropped_root_is_recorded_after_a_restart(lab, is_contained):
    plug_in = plug_in_with_private_pdb(lab)
    daemon = lab.daemon()
    child = start_copy(lab, *(as_root_of_a_container(lab) if is_contained else ()))
    before = assert_records(daemon, child)
    order(child, f"become {NOBODY}")
    assert daemon.stop() == 0
    wait_for(lambda: sockets_of(child.pid) == 1, "the session to end")

    daemon = lab.daemon()
    after = assert_records(daemon, child, "Second")
    assert (after["id"], after["service"]) == (before["id"], before["service"])
    order(child, f"load {plug_in}")
    assert placed_lines_of_run(daemon) == [None]


@needs_root
def test_link_to_another_socket_of_root_is_not_followed_as_root(lab):
    child = start_copy(lab)
    other = start_fake(lab, env={"INLINEWATCH_SERVICE": "left out"})
    order(child, f"become {NOBODY}")
    socket_of(lab, other.pid).chmod(0o600)
    socket_of(lab, child.pid).unlink()
    socket_of(lab, child.pid).symlink_to(socket_of(lab, other.pid))
    daemon = lab.daemon("--pid", child.pid)
    assert "Permission denied" in daemon.wait_for_process(child.pid, "unreachable")["detail"]
    assert "connection" not in other.output


@needs_root
def test_change_between_ordinary_users_ends_the_trace(lab):
    may_change = "+setuid,+setgid"
    daemon = lab.daemon()
    child = start_copy(lab, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                       f"--inh-caps={may_change}", f"--ambient-caps={may_change}")
    assert_records(daemon, child)
    with stopped(worker_of(daemon.pid)):
        order(child, f"become {NOBODY - 1}")
        order(child, "Second")
        daemon.expect(f"process {child.pid} .* detached: it has changed its user")


def test_fifo_in_place_of_a_pdb(lab):
    program = watched().copy_to(lab.folder / "app")
    pdb = program.dll.with_suffix(".pdb")
    pdb.unlink()
    os.mkfifo(pdb)
    assert lines_of_first(lab.daemon(), start_watched(lab, program)) == {None}


@needs_namespaces
def test_symbolic_link_out_of_the_container(lab):
    program = watched().copy_to(lab.folder / "app")
    outside = lab.folder / "outside"
    outside.mkdir()
    pdb = program.dll.with_suffix(".pdb")
    shutil.move(pdb, outside)
    pdb.symlink_to(outside / pdb.name)
    hidden = ["unshare", "-m", "sh", "-ec", f'mount -t tmpfs none {outside}; exec "$@"', "sh",
              *program.command()]
    daemon = lab.daemon()
    contained = start_watched(lab, hidden, env={"INLINEWATCH_SERVICE": f"{lab.service}-in"})
    assert lines_of_first(daemon, contained) == {None}
    assert lines_of_first(daemon, start_watched(lab, program)) == {line_of_first()}


def test_socket_that_belongs_to_another_process(lab):
    child = start_watched(lab)
    other = start_fake(lab, env={"INLINEWATCH_SERVICE": "left out"})
    socket_of(lab, other.pid).rename(socket_of(lab, child.pid))
    daemon = lab.daemon("--pid", child.pid)
    assert f"another process ({other.pid})" in daemon.wait_for_process(
        child.pid, "unreachable")["detail"]
    assert "request" not in other.output


@needs_root
def test_process_that_takes_another_users_service_name(lab):
    daemon = lab.daemon()
    genuine = start_watched(lab)
    assert_records(daemon, genuine)
    impostor = start_watched(lab, **AS_NOBODY)
    assert assert_records(daemon, impostor, "Second")["service"] == f"{lab.service}@{NOBODY}"
    rows = daemon.items("/v1/compilations", service=f"{lab.service}@0")
    assert {row["pid"] for row in rows} == {genuine.pid}


def test_source_roots_give_only_the_source_that_was_built(lab):
    text = (watched().folder.parent / "src" / "Watched.cs").read_text()
    program = dotnet.build("watched", options=["-pathmap:/=/nowhere/"], runtime=6)
    right, wrong = lab.folder / "right", lab.folder / "wrong"
    for folder, content in ((right, text), (wrong, text.replace("Opaque", "Secret"))):
        (folder / "src").mkdir(parents=True)
        (folder / "src" / "Watched.cs").write_text(content)
    config = lab.folder / "inlinewatch.conf"

    for roots, is_shown in ((wrong, False), (f"{wrong}, {right}", True)):
        config.write_text(f"[watch]\nsource_roots = {roots}\n")
        daemon = lab.daemon("--config", config, db=lab.db.with_name(f"{is_shown}.db"))
        child = start_watched(lab, program)
        assert_records(daemon, child)
        # The command would find the file in this checkout by itself.
        shown = daemon.request("/v1/source", q="Watched.First", format="text").text
        assert ("Opaque(Twice(value))" in shown, "Secret" in shown) == (is_shown, False)
        child.finish()


@needs_root
def test_root_keeps_its_database_in_a_users_closed_folder(lab):
    os.chown(lab.db.parent, NOBODY, NOBODY)
    db = lab.db.parent / "new" / "history.db"
    daemon = lab.daemon(db=db)
    assert_records(daemon, start_watched(lab))
    assert db.stat().st_uid == NOBODY
    assert daemon.stop() == 0
