"""Faults of the host for a daemon to live through. Each touches only what the test has made."""
import contextlib
import errno
import os
import select
import signal
import sqlite3
from pathlib import Path

import pytest

from harness.child import run
from harness.waiting import DEADLINE_SECONDS
from harness.watching import start_watched, status_of, watched

needs_fuse = pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="needs FUSE")


def kill_with_worker(daemon):
    children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text().split()
    handles = []
    for pid in children:
        with contextlib.suppress(ProcessLookupError):
            handles.append(os.pidfd_open(int(pid)))
    daemon.kill()
    for handle in handles:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
        assert select.select([handle], [], [], DEADLINE_SECONDS)[0]
        os.close(handle)


@contextlib.contextmanager
def small_disk(folder, megabytes=16):
    """Mounts a file system of that size on the folder."""
    if run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "none", folder],
           status=None).returncode != 0:
        pytest.skip("needs the right to mount a small file system")
    try:
        yield folder
    finally:
        run(["umount", "--lazy", folder])


def make_read_only(folder):
    """Of a small_disk."""
    assert os.path.ismount(folder)
    run(["mount", "-o", "remount,ro", folder])


@contextlib.contextmanager
def full_disk(folder):
    """Leaves no room on a small_disk."""
    assert os.path.ismount(folder)
    ballast = folder / "ballast"
    with open(ballast, "wb", buffering=0) as file, pytest.raises(OSError) as failure:
        while True:
            file.write(bytes(1 << 20))
    assert failure.value.errno == errno.ENOSPC
    try:
        yield
    finally:
        ballast.unlink()


@contextlib.contextmanager
def failing_writes(db):
    """A full_disk under a running daemon, with a reader that keeps it from reusing its log."""
    with contextlib.closing(sqlite3.connect(db, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM build").fetchall()
        with full_disk(db.parent):
            yield


@contextlib.contextmanager
def locked(db):
    with contextlib.closing(sqlite3.connect(db, timeout=60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def mount_dead(lab, pid, folder):
    """Mounts a file system whose server never answers, in that process's own namespace."""
    assert os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")
    script = ("exec 9<>/dev/fuse; mount -ic -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 "
              f"none {folder}; echo mounted; read line")
    server = lab.start(["nsenter", "-t", pid, "-m", "sh", "-ec", script])
    server.expect("mounted")
    return server


def waits_for_dead_mount(pid):
    with contextlib.suppress(OSError):
        return status_of(pid)["State"].startswith("D")


def start_with_hung_file(lab, name, file="watched.pdb", program=None, **options):
    """Starts a copy of a program in the lab's folder `name`. Opening `file` there never ends."""
    program = (program or watched()).copy_to(lab.folder / name)
    dead = lab.folder / f"{name}-dead"
    dead.mkdir()
    hung = start_watched(lab, ["unshare", "-m", *program.command()], **options)
    link = program.dll.parent / file
    link.unlink(missing_ok=True)
    link.symlink_to(dead / file)
    mount_dead(lab, hung.pid, dead)
    return hung
