"""What the daemon and the scripts say and do on a machine that lacks something."""
import json
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

from harness.child import Child, run
from harness.paths import INLINEWATCHD, ROOT
from harness.waiting import wait_for
from harness.watching import needs_root, worker_of


def test_a_worker_that_cannot_be_started_says_why(lab):
    program = lab.folder / "inlinewatchd"
    shutil.copy(INLINEWATCHD, program)
    daemon = lab.adopt(Child([program, "--no-attach", "--config", "/dev/null", "--db", lab.db,
                              "--listen", "127.0.0.1:0"]))
    daemon.expect("listening on")
    first = worker_of(daemon.pid)
    program.chmod(0o644)
    os.kill(first, signal.SIGKILL)
    daemon.expect("cannot start the worker from /proc/self/exe: Permission denied")

    program.chmod(0o755)
    wait_for(lambda: worker_of(daemon.pid) != first, "another worker")


def with_commands(lab, **scripts):
    """An environment in which these commands are shell scripts."""
    folder = lab.folder / "commands"
    folder.mkdir()
    for name, script in scripts.items():
        file = folder / name.replace("_", "-")
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}", "XDG_CACHE_HOME": lab.folder}


def test_the_demo_runs_the_daemon_when_dotnet_cannot_be_fetched(lab):
    unreachable = "echo 'no route to host' >&2; exit 1"
    env = with_commands(lab, dotnet="exit 127", curl=unreachable, micromamba=unreachable,
                        apt_get=unreachable, sudo=unreachable)
    start = lab.start([ROOT / "scripts/start", "--demo", "--no-attach", "--config", "/dev/null",
                       "--listen", "127.0.0.1:0", "--db", lab.db], env=env)
    url = start.expect(r"or open (\S+) in a browser", seconds=900)[1]
    assert "no route to host" in start.output
    assert "the demo service needs .NET.\nInstall the .NET 10 SDK from https://" in start.output
    assert json.loads(run(["curl", "-fsS", f"{url}v1/processes"]).stdout)["items"] == []
    assert start.stop() == 0


def in_setup(script, env, status=0):
    command = ["bash", "-euo", "pipefail", "-c", f'source "$1"; {script}', "bash"]
    return run([*command, ROOT / "scripts/setup.bash"], env, status)


@pytest.mark.parametrize("architectures, status", [
    ("amd64", 0), ("all", 0), ("arm64 amd64", 0), ("arm64", 1)])
def test_only_this_architecture_counts_as_installed(lab, architectures, status):
    (lab.folder / "status").write_text("".join(
        f"Package: libx\nStatus: install ok installed\nVersion: 1\nArchitecture: {architecture}\n"
        f"Multi-Arch: {'no' if architecture == 'all' else 'same'}\n\n"
        for architecture in architectures.split()))
    env = with_commands(lab, dpkg="echo amd64")
    in_setup("is_installed libx", {**env, "DPKG_ADMINDIR": lab.folder}, status)


def test_a_server_without_a_package_is_left_out(lab):
    env = with_commands(lab, apt_get='[ "$1" = update ]', sudo='exec "$@"')
    assert "its tests will be skipped" in in_setup("install_server no-such-server", env).stderr


@needs_root
def test_root_fetches_the_sdk_to_where_other_users_can_run_it():
    folder = in_setup('echo "$sdk_folder"', {"XDG_CACHE_HOME": None}).stdout.strip()
    assert all(parent.stat().st_mode & stat.S_IXOTH
               for parent in Path(folder).parents if parent.exists())
