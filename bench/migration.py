"""Upgrading a large database that release 1.0.0 wrote."""
import contextlib
import os
import shutil
import time

from bench.corpus import Corpus
from bench.measuring import MIB, Row, daemon_cpu, daemon_pids, memory_mib
from harness.child import run
from harness.paths import ROOT, cached
from harness.promises import FIRST_RELEASE

DECISIONS = 10_000_000


def first_release():
    def make(folder):
        run(["git", "-C", ROOT, "archive", "--output", folder / "source.tar", FIRST_RELEASE])
        run(["sh", "-ec", f"tar -xf source.tar; autoreconf -i; ./configure;"
             f" make -j{os.cpu_count()} inlinewatch"], cwd=folder, seconds=1800)
    return cached(f"bench-release-{FIRST_RELEASE}", make) / "inlinewatch"


def old_database(lab):
    def make(folder):
        Corpus(lab, folder / "history.db", first_release()).grow_to(DECISIONS)
    return cached(f"bench-format-1-{DECISIONS}", make) / "history.db"


def disk_use(daemon):
    """The database, its log, and SQLite's temporary files, which have no name."""
    files = {}
    descriptors = f"/proc/{daemon_pids(daemon)[1]}/fd"
    for entry in os.scandir(descriptors):
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(entry).startswith(f"{daemon.db.parent}/"):
                status = entry.stat()
                files[status.st_ino] = status.st_size
    return sum(files.values())


def measure(lab):
    shutil.copyfile(old_database(lab), lab.db)
    os.sync()
    before = peak = lab.db.stat().st_size
    start = time.monotonic()
    daemon = lab.daemon("--no-attach")
    while daemon.request("/healthz").status == 503:
        assert "disk is full" not in daemon.output, daemon.output
        peak = max(peak, disk_use(daemon))
        time.sleep(0.05)
    seconds = time.monotonic() - start
    yield Row(f"Upgrading {DECISIONS:,} decisions from format 1", "Logs its progress",
              f"{seconds:.0f} s, {daemon_cpu(daemon):.0f} s of CPU and "
              f"{memory_mib(daemon_pids(daemon)[1:], 'VmHWM'):.0f} MiB of memory; "
              f"{before / MIB:.0f} to {lab.db.stat().st_size / MIB:.0f} MiB on disk, and "
              f"{peak / MIB:.0f} MiB at the peak", seconds < 5 or "upgrading" in daemon.output)
