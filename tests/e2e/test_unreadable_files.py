"""A file that cannot be opened at the attach makes no false build, and hides no true one."""
import shutil

import pytest

from harness import dotnet, faults
from harness.watching import (
    AS_NOBODY, needs_namespaces, needs_root, start_watched, stopped, watched)

pytestmark = needs_root


def plug_in(version):
    source = f"public static class PlugIn {{ public const int Version = {version}; }}"
    return dotnet.build("PlugIn", {"PlugIn.cs": source}, library=True).dll


class Application:
    """tests/programs/watched, with an assembly beside it that it never loads."""

    def __init__(self, lab):
        self.lab = lab
        self.daemon = lab.daemon()
        self.program = watched().copy_to(lab.folder / "app")
        self.plug_in = self.program.folder / "PlugIn.dll"
        shutil.copy(plug_in(1), self.plug_in)

    def run(self, before_attach=lambda: None):
        """Returns the process's row."""
        with stopped(self.daemon.pid):
            child = start_watched(self.lab, self.program, **AS_NOBODY)
            before_attach()
        row = self.daemon.wait_for_process(child.pid)
        assert child.finish() == 0
        self.daemon.wait_for_process(child.pid, "exited")
        return row

    def deploys(self):
        return [row["build"] for row in self.daemon.items("/v1/deploys")]


@pytest.fixture
def application(lab):
    return Application(lab)


@pytest.mark.parametrize("modes", [(0o644, 0o600), (0o600, 0o644)])
def test_an_unused_assembly_that_is_denied_for_a_while(application, modes):
    builds = []
    for mode in modes:
        application.plug_in.chmod(mode)
        builds.append(application.run()["build"])
    assert builds[0] == builds[1] and application.deploys() == builds[:1]

    shutil.copy(plug_in(2), application.plug_in)
    application.plug_in.chmod(0o644)
    changed = application.run()["build"]
    assert application.deploys() == [builds[0], changed]


def assert_unidentified(daemon, row, known, cause):
    builds = {build["id"]: build for build in daemon.items("/v1/builds")}
    assert "unidentified" in row["detail"]
    assert {name for name, build in builds.items() if build["unidentified"]} == {row["build"]}
    assert any(cause in problem for problem in builds[row["build"]]["problems"])
    assert [deploy["build"] for deploy in daemon.items("/v1/deploys")] == [known]
    assert [service["latest_build"] for service in daemon.items("/v1/services")] == [known]
    assert "no previous build" in daemon.request("/v1/changes").text


@pytest.mark.parametrize("name", ["watched.dll", "."])
def test_a_file_that_it_runs_is_denied(application, name):
    known = application.run()["build"]
    path = application.program.folder / name
    row = application.run(before_attach=lambda: path.chmod(0o711))
    assert_unidentified(application.daemon, row, known, "Permission denied")
    path.chmod(0o755)
    assert application.run()["build"] == known


@needs_namespaces
@faults.needs_fuse
@pytest.mark.slow
def test_a_file_that_hangs(lab):
    daemon = lab.daemon()
    known = daemon.wait_for_process(start_watched(lab).pid)["build"]
    with stopped(daemon.pid):
        hung = faults.start_with_hung_file(lab, "app", "PlugIn.dll")
    assert_unidentified(daemon, daemon.wait_for_process(hung.pid), known, "does not answer")
