"""Runs tests/programs/verdicts under a daemon."""
from harness import dotnet
from harness.paths import PROGRAMS

SOURCE = PROGRAMS / "verdicts" / "Verdicts.cs"


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// @{mark}"))


def start(lab, daemon, version=1, env=None):
    """Returns the running program, once its decisions in Cart are stored."""
    program = dotnet.build("verdicts", defines=["SECOND_VERSION"] if version == 2 else [])
    child = lab.start(program, env={
        **dotnet.UNTIERED, "INLINEWATCH_BUILD": f"v{version}", **(env or {})})
    daemon.wait_for_process(child.pid)
    child.send("go")
    child.expect("^done")
    daemon.wait_for_items("/v1/decisions", root="Shop.Cart.Discount", pid=child.pid)
    return child


def record(lab, daemon, version=1, env=None):
    """Returns the process's row, once it has ended and all of it is stored."""
    child = start(lab, daemon, version, env)
    assert child.finish() == 0
    return daemon.wait_for_process(child.pid, "exited")
