"""The two versions of tests/programs/deploy, and ways to record them."""
import re
import socket
import sqlite3
import struct
from contextlib import closing

from harness import dotnet
from harness.packed_trees import run_script
from harness.paths import PROGRAMS
from harness.watching import socket_of

RESUME_RUNTIME = b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20, 4, 1, 0)
BULK_STATEMENTS = 120  # over 1,024 IL bytes, which no profile lets the JIT inline

# What version 2 changes: (kind, callee, cause).
EDITS = {
    ("regression", "Deploy.Helpers.GainsCatch(int)", "callee gained a catch handler"),
    ("regression", "Deploy.Helpers.GainsParameter(int, int)", "callee gained a catch handler"),
    ("regression", "Deploy.Helpers.Grows(int)", "callee grew"),
    ("new_refusal", "Deploy.Helpers.MovedBody(int)", "call is new"),
    ("improvement", "Deploy.Helpers.Shrinks(int)", "callee shrank"),
}


def bulk(statements):
    """C# on one line, of 13 IL bytes a statement."""
    return " ".join(f"x = x * {31 + 2 * (i % 40)} + Zero % 7;" for i in range(statements))


def source(version):
    text = (PROGRAMS / "deploy" / "Program.cs").read_text()
    return "\n" * 7 * version + text.replace("/* BULK */", bulk(BULK_STATEMENTS))


def build(version, runtime=dotnet.CURRENT):
    return dotnet.build("deploy", {"Program.cs": source(version)}, runtime=runtime,
                        defines=[f"V{version}"])


def start_attached(lab, daemon, program, env):
    """Holds the runtime until it is recorded. On a busy machine the daemon could come late."""
    child = lab.start(program, env={"DOTNET_DefaultDiagnosticPortSuspend": 1, **env})
    daemon.wait_for_process(child.pid)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(socket_of(lab, child.pid)))
        connection.sendall(RESUME_RUNTIME)
        connection.recv(len(RESUME_RUNTIME))
    return child


def record(lab, daemon, program, label, command="all", env=None):
    """Runs a version to its end with tiering off, while the daemon watches."""
    child = start_attached(lab, daemon, program,
                           {**dotnet.UNTIERED, "INLINEWATCH_BUILD": label, **(env or {})})
    child.send(command)
    assert child.finish() == 0, child.output
    daemon.wait_for_process(child.pid, "exited")
    return child


def edits(changes):
    return {(change["kind"], change["callee"], change["cause"]) for change in changes}


def edited_copy(db, folder, script):
    """Provokes a state that the JIT does not produce on demand."""
    path = folder / "edited.db"
    with closing(sqlite3.connect(db)) as original, closing(sqlite3.connect(path)) as copy:
        original.backup(copy)
        run_script(copy, script)
    return path


def regression_metric(daemon):
    return re.findall(r"^inlinewatch_\w*regressions\{.*\} (\d+)$", daemon.request("/metrics").text,
                      re.MULTILINE)
