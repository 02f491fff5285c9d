"""A minimal Debian under systemd-nspawn, with a real systemd as its pid 1 and no network."""
import hashlib
import os
import platform
import secrets
import shutil
from pathlib import Path

import pytest

from harness.child import Child, run
from harness.paths import cached
from harness.waiting import wait_for

PACKAGES = ("systemd", "systemd-sysv", "dbus", "procps", "curl")
# nspawn's own filter would keep the daemon from sandboxing itself.
SYSTEM_CALLS = ("bpf perf_event_open seccomp landlock_create_ruleset landlock_add_rule "
                "landlock_restrict_self")
BOOT = """
echo $$ >"$1/cgroup.procs"; shift
exec unshare -mCpf --mount-proc --kill-child sh -ec '
    mount -t cgroup2 none /sys/fs/cgroup
    mount -t tmpfs none /run
    mount -t tmpfs none "$1"
    mkdir "$1/upper" "$1/work" "$1/root"
    mount -t overlay none -o "lowerdir=$2,upperdir=$1/upper,workdir=$1/work" "$1/root"
    root=$1/root; shift 2
    exec systemd-nspawn -bD "$root" --register=no --keep-unit --private-network \\
        --link-journal=no --console=pipe "$@"' sh "$@"
"""


def cgroup_root():
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    return next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)


def remove_cgroup(cgroup):
    wait_for(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(),
             "the container's processes to end")
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)


needs_container = pytest.mark.skipif(
    os.getuid() != 0 or not cgroup_root()
    or not all(map(shutil.which, ("debootstrap", "systemd-nspawn"))),
    reason="needs root, cgroup2, debootstrap and systemd-container")


def _mirror(release):
    """The one that this machine uses, or none for debootstrap's choice: Ubuntu's has no Debian."""
    system = platform.freedesktop_os_release()
    own_release = system["VERSION_CODENAME"]
    if release != own_release and system["ID"] != "debian":
        return []
    mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {own_release}",
                   "Created-By: Packages"]).stdout.split()
    assert mirrors, f"apt has no mirror for {own_release}: run apt-get update"
    return mirrors[:1]


def bootstrap(folder, release, *options):
    run(["unshare", "-m", "debootstrap", "--variant=minbase", *options, release, folder,
         *_mirror(release)], seconds=1200)


def debian_root(packages=()):
    """A cached root with PACKAGES and these. Containers never change it."""
    # This machine's, so that what is built here runs there.
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    include = ",".join(sorted({*PACKAGES, *packages}))
    return cached(f"{release}-{hashlib.sha256(include.encode()).hexdigest()[:12]}",
                  lambda folder: bootstrap(folder, release, f"--include={include}"))


class Container:
    """Use it in a `with`. `binds` are read-only host folders: PATH, or PATH:PATH_INSIDE."""

    def __init__(self, lab, packages=(), binds=()):
        self._cgroup = cgroup_root() / f"inlinewatch-test-{secrets.token_hex(4)}"
        self._changes = lab.folder / self._cgroup.name
        self._command = [
            "sh", "-ec", BOOT, "sh", self._cgroup, self._changes, debian_root(packages),
            f"--system-call-filter={SYSTEM_CALLS}", "--capability=CAP_PERFMON",
            *(f"--bind-ro={folder}" for folder in binds)]

    def __enter__(self):
        self._cgroup.mkdir()
        self._changes.mkdir()
        self._nspawn = Child(self._command)
        try:
            self._init = wait_for(self._find_init, "the container's systemd")
            wait_for(self._has_booted, "the container to boot")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._nspawn.kill()
        remove_cgroup(self._cgroup)

    def _find_init(self):
        assert self._nspawn.process.poll() is None, self._nspawn.output
        file = self._cgroup / "payload" / "init.scope" / "cgroup.procs"
        return file.exists() and next(iter(file.read_text().split()), None)

    def _has_booted(self):
        state = self.run("systemctl", "is-system-running", "--wait", status=None).stdout
        return state.strip() in ("running", "degraded")

    def run(self, *command, **options):
        """Runs a command inside, as root; see harness.child.run."""
        path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        return run(["nsenter", "-t", self._init, "-a", "env", "-i", path, *command], **options)

    def write(self, path, content, mode=0o644):
        content = content if isinstance(content, bytes) else content.encode()
        self.run("install", "-D", "-m", f"{mode:o}", "/dev/stdin", path, input=content, text=False)
