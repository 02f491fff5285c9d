"""The IL of code that is not own is read from its assembly, if that is still the same."""
import json
import os

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.watching import needs_namespaces, only_child_of

LIBRARY = "public static class Rates { public static int Scale(int count) => count * %d; }"
# Work is compiled only after a line of input, and so after the daemon has attached.
PROGRAM = """
System.Console.ReadLine();
Work(args.Length);

[System.Runtime.CompilerServices.MethodImpl(
    System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
static void Work(int count)
{
    System.Console.WriteLine("ready " + Rates.Scale(count) + string.IsNullOrEmpty(null));
    System.Console.ReadLine();
}
"""


def library(factor):
    return dotnet.build("Rates", {"Rates.cs": LIBRARY % factor}, library=True)


def program(lab):
    built = dotnet.build("Caller", {"Caller.cs": PROGRAM}, references=[library(37).dll])
    return built.copy_to(lab.folder / "app")


def code(listing):
    return [" ".join(filter(None, (row["opcode"], row["operand"])))
            for row in listing["instructions"]]


def assert_is_scale(listing):
    assert not listing["own"]
    assert code(listing) == ["ldarg.0 (count)", "ldc.i4.s 37", "mul", "ret"]


def assert_framework_is_listed(il):
    """One method that the JIT has met, and one that has only run precompiled."""
    assert "callvirt System.String.get_Length()" in code(il("String.IsNullOrEmpty"))
    assert code(il("Console.ReadLine")) == [
        "call Console.get_In()", "callvirt TextReader.ReadLine()", "ret"]


def test_a_command_reads_the_file_while_it_is_unchanged(lab):
    app = program(lab)
    inlinewatch("run", "--db", lab.db, "--own", "Caller", "--sample-hz", "0", "--", *app.command(),
                input="", env=lab.environment(dotnet.UNTIERED))

    def il(name):
        return json.loads(inlinewatch("il", name, "--db", lab.db, "--format", "json").stdout)

    assert_is_scale(il("Rates.Scale"))
    assert_framework_is_listed(il)
    path = app.folder / "Rates.dll"
    path.write_bytes(library(38).dll.read_bytes())
    assert f"{path}: it has changed since it was recorded" in il("Rates.Scale")["no_il"]
    os.truncate(path, 200 << 20)
    assert f"{path}: it is too large" in il("Rates.Scale")["no_il"]
    path.unlink()
    assert f"{path}: No such file" in il("Rates.Scale")["no_il"]


def test_the_daemon_reads_through_a_running_process_or_else_only_the_framework(lab):
    config = lab.folder / "inlinewatch.conf"
    config.write_text("[watch]\nown = Caller\n")
    daemon = lab.daemon("--config", config)
    child = lab.start(program(lab), env=dotnet.UNTIERED)
    daemon.wait_for_process(child.pid)
    child.send("go")
    child.expect("ready")
    daemon.wait_for_items("/v1/decisions", callee="Rates.Scale")

    def il(name):
        return daemon.get("/v1/il", q=name)

    assert_is_scale(il("Rates.Scale"))
    assert_framework_is_listed(il)
    assert child.finish() == 0
    daemon.wait_for_process(child.pid, "exited")
    assert_framework_is_listed(il)
    assert "no watched process has it now" in il("Rates.Scale")["no_il"]


@pytest.mark.slow
@needs_namespaces
def test_a_file_in_a_container_is_read_there(lab):
    config, inside = lab.folder / "inlinewatch.conf", lab.folder / "inside"
    config.write_text("[watch]\nown = Caller\n")
    inside.mkdir()
    daemon = lab.daemon("--config", config)
    child = lab.start([
        "unshare", "-mpf", "--kill-child", "--mount-proc", "sh", "-ec",
        'mount -t tmpfs none "$1"; cp "$2"/* "$1"; shift 2; exec "$@"', "sh", inside,
        program(lab).folder, *dotnet.Program(inside / "Caller.dll").command()], env=dotnet.UNTIERED)
    pid = only_child_of(child.pid)
    daemon.wait_for_process(pid)
    child.send("go")
    child.expect("ready")
    daemon.wait_for_items("/v1/methods", q="Rates.Scale")
    assert_is_scale(daemon.get("/v1/il", q="Rates.Scale"))

    path = f"/proc/{pid}/root{inside}/Rates.dll"
    os.unlink(path)
    os.mkfifo(path)
    assert "is not a regular file" in daemon.get("/v1/il", q="Rates.Scale")["no_il"]
