"""Every .NET process is found and attached, or listed with the cause."""
import os
import secrets
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from harness import dotnet
from harness.container import cgroup_root
from harness.daemon import Daemon, inlinewatch
from harness.paths import INLINEWATCHD
from harness.waiting import wait_for
from harness.watching import (
    AS_NOBODY, NOBODY, assert_records, needs_namespaces, needs_root, only_child_of, order,
    socket_of, start_watched, status_of, watched)


@pytest.fixture(scope="module")
def shared_daemon(module_lab):
    return module_lab.daemon()


@pytest.fixture
def daemon(shared_daemon, module_lab, lab):
    """One daemon for the file, and a service of its own for each test."""
    lab.service = f"{module_lab.service}-{lab.service}"
    return shared_daemon


def shell(script, *arguments):
    """Runs the script, and then becomes the watched program."""
    return ["sh", "-ec", f'{script}\nexec "$@"', "sh", *(arguments or watched().command())]


def leave_dead_socket(path):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))


@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_records_each_runtime_until_it_exits(lab, daemon, runtime):
    child = start_watched(lab, watched(runtime), env={"INLINEWATCH_BUILD": "release 7"})
    row = assert_records(daemon, child)
    assert row["runtime"] == dotnet.framework_folder(runtime).name
    assert (row["service"], row["program"]) == (lab.service, str(watched().dll))
    assert [build["label"] for build in daemon.items("/v1/builds", service=lab.service)] == [
        "release 7"]
    assert child.finish() == 0
    assert daemon.wait_for_process(child.pid, "exited")["id"] == row["id"]


def test_late_attach_is_partial_and_still_places_calls(lab):
    children = [start_watched(lab, watched(runtime)) for runtime in dotnet.ALL_RUNTIMES]
    daemon = lab.daemon()
    for child in children:
        assert assert_records(daemon, child)["coverage"] == "partial"
    assert not [row for row in daemon.items("/v1/decisions") if "AtStart" in row["root"]]


def test_service_names(lab):
    renamed = watched().copy_to(lab.folder / "app")
    unnamed = {"INLINEWATCH_SERVICE": None, "OTEL_SERVICE_NAME": None}
    children = {
        "first": start_watched(lab, env={"INLINEWATCH_SERVICE": "first", "OTEL_SERVICE_NAME": "x"}),
        "注文 🛒": start_watched(lab, env={**unnamed, "OTEL_SERVICE_NAME": "注文 🛒"}),
        "watched": start_watched(lab, dotnet.Program(Path("app/watched.dll")), env=unnamed,
                                 cwd=lab.folder),
    }
    daemon = lab.daemon(*(word for child in children.values() for word in ("--pid", child.pid)))
    for name, child in children.items():
        assert daemon.wait_for_process(child.pid)["service"] == name
    assert assert_records(daemon, children["watched"])["program"] == str(renamed.dll)
    assert len(daemon.items("/v1/processes")) == 3


def test_exclude_wins_and_says_so(lab):
    taken = start_watched(lab)
    excluded = start_watched(lab, env={"INLINEWATCH_SERVICE": f"{lab.service}-batch"})
    other = start_watched(lab, env={"INLINEWATCH_SERVICE": f"other-{lab.service}"})
    daemon = lab.daemon("--include", f"{lab.service}*", "--pid", excluded.pid,
                        "--exclude", "*-batch")
    assert_records(daemon, taken)
    assert "exclude = *-batch" in daemon.wait_for_process(excluded.pid, "excluded")["detail"]
    assert "no include" in daemon.wait_for_process(other.pid, "excluded")["detail"]
    excluded.finish()
    daemon.wait_for_process(excluded.pid, "exited")


def test_stale_sockets_mislead_nobody(lab, daemon):
    killed = start_watched(lab)
    assert_records(daemon, killed)
    left_behind = socket_of(lab, killed.pid)
    killed.kill()
    assert left_behind.exists()
    sleeper = lab.start(["sleep", "600"])
    leave_dead_socket(lab.temporary / f"dotnet-diagnostic-{sleeper.pid}-1-socket")
    for number in range(1000):
        leave_dead_socket(lab.temporary / f"dotnet-diagnostic-{5000000 + number}-7-socket")

    live = start_watched(lab)
    assert_records(daemon, live)
    daemon.wait_for_process(killed.pid, "exited")
    rows = daemon.items("/v1/processes", service=lab.service)
    assert {row["pid"] for row in rows} == {killed.pid, live.pid}


@pytest.mark.parametrize("length", [60, 80, 100, 120])
def test_long_tmpdir_attaches_or_gives_the_reason(lab, daemon, length):
    folder = lab.folder / ("t" * (length - len(str(lab.folder)) - 1))
    folder.mkdir()
    child = start_watched(lab, env={"TMPDIR": folder})
    if any(path.is_socket() for path in folder.iterdir()):
        assert_records(daemon, child)
    else:
        assert length >= 100
        assert "TMPDIR" in daemon.wait_for_process(child.pid, "unreachable")["detail"]


def test_relative_tmpdir(lab, daemon):
    assert_records(daemon, start_watched(lab, env={"TMPDIR": "tmp/"}, cwd=lab.folder))


def test_old_process_that_executes_dotnet(lab, daemon):
    child = lab.start(shell("echo waiting; read line"))
    child.expect("waiting")
    # Once a younger process has been dealt with, the shell is no longer a new one.
    assert_records(daemon, start_watched(lab, env={"TMPDIR": lab.folder}))
    child.send()
    child.expect("^ready")
    assert_records(daemon, child)


def test_pid_that_becomes_dotnet_later(lab):
    child = lab.start(shell("read line"))
    daemon = lab.daemon("--pid", child.pid)
    assert "no .NET runtime" in daemon.wait_for_process(child.pid, "unreachable")["detail"]
    child.send()
    child.expect("^ready")
    assert_records(daemon, child)


@pytest.mark.parametrize("runtime, variable", [
    (6, "DOTNET_EnableDiagnostics"), (10, "DOTNET_EnableDiagnostics_IPC")])
def test_diagnostics_turned_off(lab, daemon, runtime, variable):
    child = start_watched(lab, watched(runtime), env={variable: 0})
    assert f"{variable}=0" in daemon.wait_for_process(child.pid, "unreachable")["detail"]


def test_removed_socket(lab):
    child = start_watched(lab)
    socket_of(lab, child.pid).unlink()
    detail = lab.daemon().wait_for_process(child.pid, "unreachable")["detail"]
    assert "removed" in detail and str(lab.temporary) in detail


def test_ps_without_a_daemon(lab):
    good = start_watched(lab)
    off = start_watched(lab, env={"DOTNET_EnableDiagnostics": 0})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        text = inlinewatch("ps", env={"INLINEWATCH_URL": url}).stdout
    lines = {int(pid): line for line in text.splitlines() if lab.service in line
             for pid in line.split() if pid in (str(good.pid), str(off.pid))}
    assert "attachable" in lines[good.pid] and dotnet.framework_folder().name in lines[good.pid]
    assert "unreachable" in lines[off.pid]


@pytest.mark.slow
@pytest.mark.parametrize("properties", [
    {"SelfContained": "true", "UseCurrentRuntimeIdentifier": "true"},
    {"SelfContained": "true", "PublishSingleFile": "true"},
    {"SelfContained": "false", "PublishSingleFile": "true"},
], ids=["self-contained", "single-file", "single-file on a shared runtime"])
def test_published_applications(lab, properties):
    program = dotnet.publish("watched", properties={"TargetFramework": "net8.0", **properties,
                             "RuntimeFrameworkVersion": dotnet.OTHER_RUNTIMES[8]})
    executable = program.dll.with_suffix("")
    env = {"DOTNET_ROOT": dotnet.runtime_root(8)}
    before = start_watched(lab, [executable], env=env)
    daemon = lab.daemon()
    for child in (before, start_watched(lab, [executable], env=env)):
        assert assert_records(daemon, child)["program"] == str(executable)


@needs_root
def test_another_users_process(lab, daemon):
    program = watched().copy_to(lab.folder / "app")
    os.chown(program.dll, NOBODY, NOBODY)
    program.dll.chmod(0o600)
    assert_records(daemon, start_watched(lab, program, **AS_NOBODY))


@needs_root
def test_root_process_with_another_users_files(lab, daemon):
    program = watched().copy_to(lab.folder / "home")
    os.chown(program.folder, NOBODY, NOBODY)
    program.folder.chmod(0o700)
    assert_records(daemon, start_watched(lab, program))


@needs_root
def test_process_that_holds_a_capability(lab, daemon):
    command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
               "--inh-caps=+net_bind_service", "--ambient-caps=+net_bind_service",
               *watched().command()]
    assert_records(daemon, start_watched(lab, command))


@needs_root
def test_ordinary_users_daemon(lab):
    own = start_watched(lab, **AS_NOBODY)
    foreign = start_watched(lab)
    os.chown(lab.db.parent, NOBODY, NOBODY)
    # A copy, since the checkout may lie in root's home.
    program = shutil.copy(INLINEWATCHD, lab.folder)
    daemon = lab.daemon("--pid", own.pid, "--pid", foreign.pid, program=program, **AS_NOBODY)
    assert_records(daemon, own)
    detail = daemon.wait_for_process(foreign.pid, "unreachable")["detail"]
    assert "another user (uid 0)" in detail and "system service" in detail
    assert daemon.output.count("unreachable") == 1


@needs_namespaces
def test_private_tmp(lab, daemon):
    command = ["unshare", "-m", *shell("mount -t tmpfs none /tmp")]
    assert_records(daemon, start_watched(lab, command, env={"TMPDIR": None}))


@needs_namespaces
def test_containers_that_are_each_pid_1(lab, daemon):
    # The program lies at a path that exists only inside, and differs between the two.
    script = f"mount -t tmpfs none /tmp; cp -r {shlex.quote(str(watched().folder))} /tmp/app"
    inside = dotnet.Program(Path("/tmp/app/watched.dll")).command()
    command = ["unshare", "-Urpfm", "--mount-proc", *shell(script, *inside)]
    containers = [start_watched(lab, command, env={"TMPDIR": None}, **user)
                  for user in ({}, AS_NOBODY)]
    for container in containers:
        pid = only_child_of(container.pid)
        assert status_of(pid)["NSpid"].split()[-1] == "1"
        assert assert_records(daemon, container, pid=pid)["program"] == "/tmp/app/watched.dll"


@needs_namespaces
@pytest.mark.skipif(not cgroup_root(), reason="needs cgroup2")
def test_container_id_and_unit(lab, daemon):
    container = secrets.token_hex(32)
    group = cgroup_root() / f"test-{container}.scope"
    group.mkdir()
    child = lab.start(shell(f"echo $$ >{group}/cgroup.procs"))
    try:
        row = daemon.wait_for_process(child.pid)
        assert (row["container"], row["unit"]) == (container, group.name)
    finally:
        child.kill()
        group.rmdir()


@needs_namespaces
def test_chroot(lab, daemon):
    root = lab.folder / "root"
    root.mkdir()
    command = ["unshare", "-m", *shell(f"mount --rbind / {root}", "chroot", root,
                                       *watched().command())]
    child = start_watched(lab, command)
    assert assert_records(daemon, child)["program"] == str(watched().dll)


@needs_namespaces
def test_reused_pid_with_no_filter(lab):
    """The daemon is pid 1 of its own namespace, where it may watch everything."""
    wrapper = ["unshare", "-pf", "--mount-proc", "--kill-child"]
    daemon = lab.adopt(Daemon(lab.db, wrapper=wrapper))
    # A loop, since the daemon's children take pids too.
    script = ('exec 3<&0; until echo 4999 >/proc/sys/kernel/ns_last_pid; '
              '''sh -c '[ $$ = 5000 ] && exec "$@"' sh "$@" <&3; do :; done''')
    command = ["nsenter", "-t", only_child_of(daemon.pid), "-p", "-m", "sh", "-c", script, "sh",
               *watched().command()]
    rows = []
    for method in ("First", "Second"):
        child = start_watched(lab, command)
        rows.append(assert_records(daemon, child, method, pid=5000))
        order(child, "Third")
        assert child.finish() == 0
        wait_for(lambda: all(row["state"] == "exited" for row in daemon.items("/v1/processes")))
    assert rows[0]["id"] != rows[1]["id"]
    assert len(daemon.items("/v1/processes")) == 2
    daemon.kill()
