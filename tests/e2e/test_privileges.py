"""The daemon reads nothing for a process that the process could not read itself."""
import os
import shutil
from pathlib import Path

from harness import dotnet
from harness.watching import (
    AS_NOBODY, NOBODY, assert_records, decisions_of, needs_namespaces, needs_root, order,
    socket_of, start_fake, start_watched, status_of, watched, worker_of)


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
        shown = daemon.cli("source", "Watched.First").stdout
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
