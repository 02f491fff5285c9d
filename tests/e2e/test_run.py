"""`inlinewatch run`: what it records, and that the program cannot tell."""
import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import dotnet, traces
from harness.child import environment, run
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH
from harness.waiting import DEADLINE_SECONDS, wait_for

WORK = {"Worker.Small(int)": True, "Worker.Guarded(int)": False}


def worker(*arguments, runtime=dotnet.CURRENT):
    program = dotnet.Program(dotnet.build("worker", runtime=6).dll, runtime)
    return [str(word) for word in program.command(*arguments)]


def run_command(lab, *arguments, env=None, **options):
    return inlinewatch("run", *arguments, env=lab.environment({**dotnet.UNTIERED, **(env or {})}),
                       **options)


def start(lab, *arguments):
    return lab.start([INLINEWATCH, "run", "--db", lab.db, "--", *arguments], env=dotnet.UNTIERED)


def wait_for_ports_to_close(lab):
    wait_for(lambda: not list(lab.temporary.glob("inlinewatch-*")), "the port to be removed")


@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_records_from_the_first_instruction(lab, runtime):
    result = run_command(lab, "--db", lab.db, "--", *worker("work", "exit=7", runtime=runtime),
                         status=7)
    assert result.stdout == "worked 30\n"
    assert "calls inlined" in result.stderr and "Worker.Guarded(int)" in result.stderr
    assert traces.verdicts(lab.db, "Worker.Work") == WORK
    assert traces.rows(lab.db, "compilations", "--root", "Worker.Main")
    [process] = json.loads(inlinewatch("ps", "--db", lab.db, "--format", "json").stdout)["items"]
    assert (process["coverage"], process["lost_events"]) == ("full", 0)
    assert process["service"] == lab.service and process["runtime"].startswith(f"{runtime}.")
    assert list(lab.temporary.iterdir()) == []


def test_the_report_can_be_data_in_a_file(lab):
    report = lab.folder / "report.json"
    run_command(lab, "--format", "json", "--report", report, *worker("work"))
    findings = json.loads(report.read_text())["items"]
    assert "Worker.Guarded(int)" in [finding["callee"] for finding in findings]


def test_asm_prints_the_methods_native_code(lab):
    result = run_command(lab, "--asm", "Worker.Work", "--report", "-", *worker("work"))
    assert re.search(r"call .*Worker:Guarded.*has exception handling", result.stdout)


def test_records_every_process_under_the_command(lab):
    script = f"{shlex.join(worker('work'))} & {shlex.join(worker('late', runtime=8))}; wait"
    run_command(lab, "--db", lab.db, "--service", "shop", "--label", "v2", "--", "sh", "-c", script)
    assert traces.verdicts(lab.db, "Worker.Work") == WORK
    assert traces.verdicts(lab.db, "Worker.LateWork") == {"Worker.Small(int)": True}
    assert {(row["service"], row["label"]) for row in traces.rows(lab.db, "builds")} == {
        ("shop", "v2")}


def test_input_and_inherited_descriptors_pass_through(lab):
    assert run_command(lab, *worker("listen"), input="late\n").stdout == "listening\nlate 10\n"
    script = "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status"
    assert run_command(lab, "--db", lab.db, "sh", "-c", script).stdout == run(
        ["sh", "-c", script]).stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_goes_to_the_program_and_the_report_still_comes(lab, number):
    child = start(lab, *worker("work", "sleep"))
    child.expect("sleeping")
    wait_for(lambda: traces.verdicts(lab.db, "Worker.*"), "the running program's decisions")
    assert child.stop(number) == 128 + number
    assert "calls inlined" in child.output


def test_the_terminal_is_the_programs_and_ctrl_c_comes_once(lab):
    primary, secondary = pty.openpty()
    command = ["setsid", "--ctty", "--wait", INLINEWATCH, "run",
               *worker("trap", "terminal", "listen")]
    process = subprocess.Popen(command, stdin=secondary, stdout=secondary, stderr=secondary,
                               env=environment(lab.environment({"TERM": "dumb"})))
    os.set_blocking(primary, False)
    screen = bytearray()

    def shows(text):
        try:
            screen.extend(os.read(primary, 65536))
        except BlockingIOError:
            pass
        return text in screen

    try:
        wait_for(lambda: shows(b"listening"), "the program to start")
        os.write(primary, b"\x03")
        wait_for(lambda: shows(b"interrupted"), "the interrupt")
        os.write(primary, b"exit=5\n")
        wait_for(lambda: shows(b"calls inlined"), "the report")
        assert process.wait(DEADLINE_SECONDS) == 5
    finally:
        os.close(primary)
        os.close(secondary)
        process.kill()
    assert b"terminal True" in screen and screen.count(b"interrupted") == 1


def test_a_killed_program_is_reported(lab):
    result = run_command(lab, *worker("work", "die"), status=128 + signal.SIGKILL)
    assert "ended abruptly" in result.stderr


def test_descendants_outlive_the_run_unharmed(lab):
    gate, early, late = (lab.folder / name for name in ("gate", "early", "late"))
    os.mkfifo(gate)
    survivor = shlex.join(worker("work", f"touch={early}", "listen"))
    latecomer = shlex.join(worker(f"touch={late}"))
    script = (f"(cat {gate} | {survivor}; {latecomer}) >/dev/null 2>&1 &"
              f"while [ ! -e {early} ]; do sleep 0.05; done")
    try:
        result = run_command(lab, "--db", lab.db, "sh", "-c", script)
    finally:
        gate.write_text("late\n")
    assert "abruptly" not in result.stderr
    assert traces.verdicts(lab.db, "Worker.Work") == WORK
    wait_for(late.exists, "a process that starts after the run")
    wait_for_ports_to_close(lab)


def test_killing_the_tool_leaves_the_program_able_to_start_others(lab):
    child = start(lab, "sh", "-c", f"{shlex.join(worker('listen'))}; {shlex.join(worker('late'))}")
    child.expect("listening")
    child.stop(signal.SIGKILL)
    child.send("exit=0")
    wait_for(lambda: "late 10" in child.output, "the second process")
    wait_for_ports_to_close(lab)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_descendant_of_another_user_is_recorded(lab):
    run_command(lab, "--db", lab.db, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                *worker("work", runtime=9))
    assert traces.verdicts(lab.db, "Worker.Work") == WORK


@pytest.mark.parametrize("name", ["a,b;c", "long" * 30])
def test_any_temporary_folder_will_do(lab, name):
    (lab.folder / name).mkdir()
    assert "calls inlined" in run_command(lab, *worker("work"),
                                          env={"TMPDIR": lab.folder / name}).stderr


def test_what_cannot_be_recorded_is_explained(lab):
    assert "cannot run absent" in run_command(lab, "absent", status=3).stderr
    assert "nothing was recorded" in run_command(lab, "sh", "-c", "exit 9", status=9).stderr
    assert "DOTNET_EnableDiagnostics" in run_command(
        lab, *worker("work"), env={"DOTNET_EnableDiagnostics": 0}).stderr
    marker = lab.folder / "ran"
    run_command(lab, "--db", lab.folder, "touch", marker, status=3)
    assert not marker.exists()
    wait_for_ports_to_close(lab)


def assert_no_such_events(lab, command, runtime_name):
    assert runtime_name in run_command(lab, *command).stderr
    output = lab.folder / "none.nettrace"
    result = inlinewatch("record", "-o", output, "--", *command, env=lab.environment(), status=3)
    assert runtime_name in result.stderr and not output.exists()
    child = lab.start(command, "listen")
    child.expect("listening")
    assert runtime_name in inlinewatch("record", "-o", output, "--pid", child.pid, status=3).stderr


@pytest.mark.skipif(not shutil.which("mcs"), reason="needs Debian's mono-mcs")
def test_mono_is_said_to_have_no_such_events(lab):
    source = lab.folder / "Hello.cs"
    source.write_text('class Hello { static void Main() { System.Console.WriteLine("listening"); '
                      'System.Console.ReadLine(); } }')
    run(["mcs", source])
    assert_no_such_events(lab, ["mono", source.with_suffix(".exe")], "runs on Mono")


@pytest.mark.slow
def test_native_aot_is_said_to_have_no_such_events(lab):
    program = dotnet.publish("worker", properties={"PublishAot": "true",
                                                   "CppCompilerAndLinker": "gcc"})
    assert_no_such_events(lab, [program.dll.with_suffix("")], "is a Native AOT program")


XUNIT = (("Microsoft.NET.Test.Sdk", "18.0.1"), ("xunit", "2.9.3"),
         ("xunit.runner.visualstudio", "3.1.5"))
SDK = {"DOTNET_NOLOGO": 1, "DOTNET_CLI_TELEMETRY_OPTOUT": 1, "MSBUILDDISABLENODEREUSE": 1,
       "UseSharedCompilation": "false", "INLINEWATCH_SERVICE": None,
       "DOTNET_TieredCompilation": None}


def write_project(lab, name, source, settings="", packages=()):
    references = "".join(f'<PackageReference Include="{id}" Version="{version}"/>'
                         for id, version in packages)
    folder = lab.folder / name
    folder.mkdir()
    (folder / "Program.cs").write_text(source)
    (folder / f"{name}.csproj").write_text(
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{settings}<NuGetAudit>false</NuGetAudit>'
        f'<TargetFramework>net{dotnet.CURRENT}.0</TargetFramework>'
        f'<TieredCompilation>false</TieredCompilation></PropertyGroup>'
        f'<ItemGroup>{references}</ItemGroup></Project>')
    return folder


@pytest.mark.slow
def test_dotnet_run_records_the_program_and_not_the_sdk(lab):
    source = (dotnet.PROGRAMS / "worker" / "Program.cs").read_text()
    project = write_project(lab, "Shop", source, "<OutputType>Exe</OutputType>")
    run_command(lab, "--db", lab.db, "dotnet", "run", "-c", "Release", "--", "work", env=SDK,
                cwd=project)
    assert [row["service"] for row in traces.rows(lab.db, "builds")] == ["Shop"]
    assert traces.verdicts(lab.db, "Worker.Work") == WORK


@pytest.mark.slow
def test_dotnet_test_records_the_tests_as_own_code(lab):
    source = """public class Sums {
        static int Twice(int x) => x * 2;
        [Xunit.Fact] public void Adds() => Xunit.Assert.Equal(4, Twice(2));
    }"""
    project = write_project(lab, "Shop.Tests", source, packages=XUNIT)
    run_command(lab, "--db", lab.db, "dotnet", "test", "-c", "Release", env=SDK, cwd=project)
    assert [row["service"] for row in traces.rows(lab.db, "builds")] == ["Shop.Tests"]
    [decision] = traces.rows(lab.db, "decisions", "--callee", "Sums.Twice", "--scope", "own")
    assert decision["inlined"]


def test_the_report_ends_with_the_hottest_methods(lab):
    report = run_command(lab, *worker("spin")).stderr
    if "not ranked by CPU time" in report:
        pytest.skip("this kernel does not let us sample")
    assert "Worker.Spin()" in report.partition("Hottest methods")[2]
    assert "Hottest" not in run_command(lab, "--sample-hz", "0", *worker("spin")).stderr


@pytest.mark.parametrize("runtime", [8, dotnet.CURRENT])
def test_a_short_run_is_told_how_to_get_optimised_code(lab, runtime):
    report = inlinewatch("run", "--", *worker("work", runtime=runtime),
                         env=lab.environment()).stderr
    assert report.count("DOTNET_TieredCompilation=0") == 1
    assert "unplaced" not in report


def test_a_mistyped_assembly_makes_no_service(lab):
    result = run_command(lab, "--db", lab.db, "--", dotnet.host(), "Absent.dll", status=1)
    assert "nothing was recorded" in result.stderr
    assert traces.rows(lab.db, "services") == []


def test_a_closed_standard_error_changes_no_exit_status(lab):
    result = run(["sh", "-c", '"$@" 2>&-', "sh", INLINEWATCH, "run", "--", *worker("work")],
                 lab.environment())
    assert result.stdout == "worked 30\n"
