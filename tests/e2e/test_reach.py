"""What the daemon says when it lacks a right, or cannot see a process."""
import json
import os
import shutil
from contextlib import closing

import pytest

from harness.child import run
from harness.daemon import Daemon
from harness.paths import INLINEWATCH, INLINEWATCHD
from harness.waiting import wait_for
from harness.watching import (
    AS_NOBODY, NOBODY, assert_records, needs_namespaces, needs_root, only_child_of, start_watched,
    watched)

CAPABILITIES = ["CAP_SETUID", "CAP_SETGID", "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH", "CAP_KILL"]


def daemon_with(lab, capabilities, *options):
    """As root in a container that was given only these."""
    kept = "".join(f",+{name.removeprefix('CAP_').lower()}" for name in capabilities)
    return lab.daemon(*options, wrapper=["setpriv", f"--bounding-set=-all{kept}"])


def missing_in_status(daemon):
    return [row["capability"] for row in daemon.get("/v1/status")["rights"]["missing"]]


@pytest.fixture(scope="module")
def foreign(module_lab):
    return start_watched(module_lab, **AS_NOBODY)


@needs_root
@pytest.mark.parametrize("lacking, is_named", [
    ("CAP_SETUID", True), ("CAP_SETGID", True),
    ("CAP_SYS_PTRACE", False), ("CAP_DAC_READ_SEARCH", False)])
def test_a_missing_capability_is_named(lab, module_lab, foreign, lacking, is_named):
    daemon = daemon_with(lab, set(CAPABILITIES) - {lacking}, "--include", module_lab.service)
    row = daemon.wait_for_process(foreign.pid, "unreachable")
    assert (row["missing_capabilities"], row["uid"], row["gid"]) == ([lacking], NOBODY, NOBODY)
    assert row["service"] == (module_lab.service if is_named else None)
    assert f"(uid {NOBODY}), and inlinewatch runs as uid 0 without {lacking};" in row["detail"]
    assert missing_in_status(daemon) == [lacking]
    assert f"the daemon lacks {lacking}," in daemon.output
    assert f"lacks {lacking}" in daemon.cli("status").stdout
    assert f"without {lacking}" in daemon.cli("ps", "--pid", foreign.pid).stdout


@needs_root
def test_a_right_that_was_granted_is_missing_no_longer(lab, foreign):
    daemon = daemon_with(lab, [], "--pid", foreign.pid)
    assert daemon.wait_for_process(foreign.pid, "unreachable")["missing_capabilities"] == (
        CAPABILITIES[:4])
    assert daemon.stop() == 0
    daemon = daemon_with(lab, CAPABILITIES, "--pid", foreign.pid)
    assert assert_records(daemon, foreign)["missing_capabilities"] == []
    assert missing_in_status(daemon) == [] and "lacks" not in daemon.output


def unprivileged_daemon(lab, *options, **daemon_options):
    ids = {**AS_NOBODY, **daemon_options}
    os.chown(lab.db.parent, ids["user"], ids["group"])
    return lab.daemon(*options, program=shutil.copy(INLINEWATCHD, lab.folder), **ids)


@needs_root
def test_exclude_leaves_out_a_process_that_cannot_be_named(lab, foreign):
    daemon = daemon_with(lab, [], "--pid", foreign.pid, "--exclude", "watched")
    row = daemon.wait_for_process(foreign.pid, "excluded")
    assert row["service"] is None and "matches exclude = watched" in row["detail"]


@needs_root
@pytest.mark.parametrize("env, state", [
    ({}, "excluded"), ({"INLINEWATCH_NAMESPACE": "prod", "INLINEWATCH_POD": "a"}, "unreachable")])
def test_include_keeps_a_users_own_daemon_quiet_about_other_users(lab, foreign, env, state):
    """As in 1.0.0: the shipped alert fires for any process that is unreachable."""
    daemon = unprivileged_daemon(lab, user=4242, group=4242, env=env)
    row = daemon.wait_for_process(foreign.pid, state)
    assert f"belongs to another user (uid {NOBODY})" in row["detail"]
    assert (f"process {foreign.pid} " in daemon.output) == (state == "unreachable")


@needs_root
def test_a_sidecar_with_another_group(lab, foreign):
    daemon = unprivileged_daemon(lab, "--pid", foreign.pid, group=4242)
    row = daemon.wait_for_process(foreign.pid, "unreachable")
    assert f"runAsGroup: {NOBODY}" in row["detail"]
    assert row["missing_capabilities"] == ["CAP_SYS_PTRACE"]
    assert f"those of uid {NOBODY} and gid 4242" in daemon.output


class Sidecar:
    """A daemon in PID and network namespaces of its own, so it knows only what joins those."""

    def __init__(self, lab, *options, init=("sh", "-c", '"$@"; exit', "sh")):
        wrapper = ["unshare", "-pfn", "--mount-proc", "--kill-child", "sh", "-c",
                   'ip link set lo up; exec "$@"', "sh", *init]
        self.daemon = lab.adopt(Daemon(lab.db, *options, wrapper=wrapper))
        self.join = ["nsenter", "-t", only_child_of(self.daemon.pid)]

    def cli(self, *arguments):
        return run([*self.join, "-n", INLINEWATCH, *arguments, "--url", self.daemon.url])

    def await_unseen(self, count):
        def look():
            status = json.loads(self.cli("status", "--format", "json").stdout)
            return status["unseen_processes"] == count and status
        return wait_for(look, f"{count} unseen processes")

    def close(self):
        self.daemon.kill()


@pytest.mark.slow
@needs_namespaces
@pytest.mark.parametrize("shared", ["network", "port"])
def test_a_sidecar_says_what_to_share(lab, shared):
    port = lab.folder / "port"
    with closing(Sidecar(lab, "--diagnostic-port", port)) as sidecar:
        visible = start_watched(lab, [*sidecar.join, "-n", "-p", "-m", *watched().command()])
        sidecar.daemon.expect(" attached")
        assert sidecar.await_unseen(0)["visibility_problem"] is None

        if shared == "network":
            hidden = start_watched(lab, [*sidecar.join, "-n", *watched().command()])
        else:
            hidden = start_watched(lab, env={"DOTNET_DiagnosticPorts": port})
        assert "shareProcessNamespace: true" in sidecar.await_unseen(1)["visibility_problem"]
        assert "shareProcessNamespace: true" in sidecar.cli("ps").stderr
        assert sidecar.daemon.output.count("outside the daemon's PID namespace") == 1

        assert hidden.finish() == 0
        assert sidecar.await_unseen(0)["visibility_problem"] is None
        assert visible.finish() == 0


@needs_namespaces
def test_a_daemon_that_is_alone_in_its_container_says_so(lab):
    with closing(Sidecar(lab, init=())) as sidecar:
        assert "process 1 of a PID namespace" in sidecar.daemon.output
        wait_for(lambda: "hostPID: true" in sidecar.cli("status").stdout, "the advice")
