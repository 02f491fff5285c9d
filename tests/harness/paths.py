"""Where the tests find the sources, the programs under test and their own cache."""
import contextlib
import fcntl
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("INLINEWATCH_TEST_BUILD", ROOT / "build" / "release"))
SANITIZED_BUILD = ROOT / "build" / "sanitized"
INLINEWATCH = BUILD / "inlinewatch"
INLINEWATCHD = BUILD / "inlinewatchd"
TOOLS = BUILD / "tests" / "tools"
# Public traces that are not part of the project. Tests skip where the folder is absent.
PUBLIC_TRACES = Path(os.environ.get("INLINEWATCH_TEST_TRACES", ROOT.parent / "shared" / "traces"))
# Outside the home folder, because some tests run programs as other users.
CACHE = Path(os.environ.get("INLINEWATCH_TEST_CACHE", f"/var/tmp/inlinewatch-tests-{os.getuid()}"))


def cached(name, make):
    """The folder CACHE/name, which make(folder) fills the first time. Never change it later."""
    CACHE.mkdir(mode=0o755, parents=True, exist_ok=True)
    if CACHE.lstat().st_uid != os.getuid():
        raise RuntimeError(f"{CACHE} belongs to another user; set INLINEWATCH_TEST_CACHE")
    folder = CACHE / name
    done = CACHE / f"{name}.done"
    with _locked(CACHE / f"{name}.lock"):
        if not (done.exists() and folder.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o755)
            make(folder)
            done.touch()
    return folder


@contextlib.contextmanager
def _locked(path):
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
