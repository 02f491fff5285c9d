"""`inlinewatch record`, checked against TraceEvent and dotnet-trace."""
import re
import signal
import struct

import pytest

from harness import dotnet, traces
from harness.child import run
from harness.daemon import inlinewatch
from harness.lab import INLINING_PROVIDER
from harness.paths import INLINEWATCH
from harness.waiting import wait_for
from harness.watching import requests_to, start_fake

RUNTIME = "Microsoft-Windows-DotNETRuntime"
MODULE_RUNDOWN = (RUNTIME + "Rundown", 154)
METHOD_RUNDOWN = (RUNTIME + "Rundown", 144)


def worker(runtime=dotnet.CURRENT):
    return dotnet.Program(dotnet.build("worker", runtime=6).dll, runtime)


@pytest.fixture
def output(lab):
    return lab.folder / "out.nettrace"


def record(lab, *arguments, **options):
    return inlinewatch("record", *arguments, env=lab.environment(dotnet.UNTIERED), **options)


def start_listening(lab, runtime=dotnet.CURRENT):
    program = lab.start(worker(runtime), "work", "listen", env=dotnet.UNTIERED)
    program.expect("listening")
    return program


def attach(lab, program, output, *options):
    recorder = lab.start([INLINEWATCH, "record", "--pid", program.pid, "-o", output, *options])
    wait_for(lambda: output.exists() and output.stat().st_size > 0, "the trace to begin")
    return recorder


@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_ctrl_c_on_an_attached_recording_leaves_a_whole_file(lab, output, runtime):
    program = start_listening(lab, runtime)
    recorder = attach(lab, program, output)
    program.send("late")
    program.expect("late 10")
    assert recorder.stop(signal.SIGINT) == 0
    assert "did not close" not in recorder.output

    assert MODULE_RUNDOWN in traces.event_counts(output)
    inlinewatch("import", "--db", lab.db, output)
    [decision] = traces.rows(lab.db, "decisions", "--root", "Worker.LateWork")
    assert (decision["inlined"], decision["placement"]) == (True, "exact")
    assert program.finish() == 0


def test_a_duration_ends_an_attached_recording(lab, output):
    program = start_listening(lab)
    record(lab, "--pid", program.pid, "--duration", "200ms", "--stacks", "-o", output)
    assert METHOD_RUNDOWN in traces.event_counts(output)
    record(lab, "--pid", program.pid, "--duration", "00:00:01", "--no-rundown", "-o", output)
    assert MODULE_RUNDOWN not in traces.event_counts(output)
    assert program.finish() == 0


def test_the_file_is_whole_even_if_the_program_is_killed(lab, output):
    program = start_listening(lab)
    recorder = attach(lab, program, output)
    size = output.stat().st_size
    program.send("late")
    wait_for(lambda: b"L\0a\0t\0e\0W\0" in output.read_bytes()[size:], "the compilation")
    program.stop(signal.SIGKILL)
    assert recorder.finish() == 0
    assert "did not close its trace" in recorder.output
    assert traces.trace_event_counts(output)["compilations"] == traces.event_counts(output)[
        RUNTIME, 145]


def test_a_launched_recording_is_stopped_before_the_signal_is_passed_on(lab, output):
    recorder = lab.start([INLINEWATCH, "record", "-o", output, "--"],
                         *worker().command("work", "sleep"), env=dotnet.UNTIERED)
    recorder.expect("sleeping")
    assert recorder.stop(signal.SIGINT) == 0
    assert "did not close" not in recorder.output
    assert MODULE_RUNDOWN in traces.event_counts(output)


def test_a_duration_ends_a_launched_program(lab, output):
    record(lab, "--duration", "2s", "-o", output, "--", *worker().command("sleep"))
    assert MODULE_RUNDOWN in traces.event_counts(output)


def test_a_trace_on_standard_output_is_not_mixed_with_the_programs(lab):
    result = record(lab, "-o", "-", "--", *worker(8).command("work", "exit=4"), text=False)
    assert b"worked 30" in result.stderr and b"exited with status 4" in result.stderr
    inlinewatch("import", "--db", lab.db, "-", input=result.stdout, text=False)
    assert traces.verdicts(lab.db, "Worker.Work")["Worker.Small(int)"]


def test_a_full_disk_is_an_error_that_spares_the_program(lab):
    result = record(lab, "-o", "/dev/full", "--", *worker().command("work"), status=3)
    assert "worked 30" in result.stdout and "No space left" in result.stderr
    program = start_listening(lab)
    assert "No space left" in record(lab, "-o", "/dev/full", "--pid", program.pid, status=3).stderr
    assert program.finish() == 0


def test_a_stalled_recording_counts_the_loss_that_trace_event_counts(lab, output):
    program = lab.start(worker(), "listen", env=dotnet.JIT_STORM)
    program.expect("listening")
    recorder = attach(lab, program, output, "--buffer-mb", "1")
    recorder.signal(signal.SIGSTOP)
    program.send("storm")
    program.expect("stormed")
    recorder.signal(signal.SIGCONT)
    program.finish()
    assert recorder.finish() == 0
    lost = traces.trace_event_counts(output)["lost"]
    assert lost > 0 and f"dropped {lost} events" in recorder.output


def test_arguments_reach_the_provider(lab, output):
    result = record(lab, "--providers", 'Test-Spans:0x0:Verbose:greeting="a,b:c"', "-o", output,
                    *dotnet.Program(dotnet.build("spans", runtime=6).dll).command())
    assert "greeting: a,b:c" in result.stdout
    assert traces.event_counts(output)["Test-Spans", 5] == 20


@pytest.mark.parametrize("arguments, named", [
    (["-o", "x"], "--pid or a command"),
    (["-o", "x", "--pid", "1", "true"], "--pid or a command"),
    (["true"], "-o"),
    (["-o", "x", "--pid", "one"], "'one'"),
    (["-o", "x", "--duration", "soon", "true"], "'soon'"),
    (["-o", "x", "--buffer-mb", "0", "true"], "--buffer-mb"),
    (["-o", "x", "--providers", "A:xyz:5", "true"], "'xyz'"),
])
def test_wrong_usage_names_the_mistake(lab, arguments, named):
    assert named in record(lab, *arguments, status=2, cwd=lab.folder).stderr
    assert not (lab.folder / "x").exists()


def test_a_failure_to_attach_leaves_an_old_file_alone(lab, output):
    output.write_text("precious")
    other = lab.start(["sh", "-c", "echo ready; read line"])
    other.expect("ready")
    assert "not a .NET program" in record(lab, "--pid", other.pid, "-o", output, status=3).stderr
    other.finish()
    assert "no such process" in record(lab, "--pid", other.pid, "-o", output, status=3).stderr
    assert output.read_text() == "precious"


def test_any_refusal_leads_to_an_older_request(lab, output):
    old, refusing = start_fake(lab, "old"), start_fake(lab, "refuses")
    record(lab, "--pid", old.pid, "--duration", "100ms", "-o", output)
    old.expect("drained")
    assert requests_to(old) == ["info", "collect5", "collect4", "collect2", "stop"]
    assert "0x8badf00d" in record(lab, "--pid", refusing.pid, "-o", output, status=3).stderr


def test_dotnet_trace_and_record_give_the_same_decisions(lab, output):
    theirs = lab.folder / "theirs.nettrace"
    program = lab.start(worker(), "listen", env=dotnet.JIT_STORM)
    program.expect("listening")
    tool = lab.start(dotnet.tool("dotnet-trace"), "collect", "-p", program.pid, "-o", theirs,
                     "--providers", INLINING_PROVIDER)
    wait_for(lambda: theirs.exists() and "Output File" in tool.output, "dotnet-trace to attach")
    recorder = attach(lab, program, output)
    program.send("late\nstorm")
    program.expect("stormed")
    assert (program.finish(), recorder.finish(), tool.process.wait(60)) == (0, 0, 0)

    def decisions(trace):
        db = trace.with_suffix(".db")
        inlinewatch("import", "--db", db, trace)
        names = ("root", "ordinal", "parent", "caller", "il_offset", "callee", "inlined", "reason")
        rows = [[row[name] for name in names] for row in traces.rows(db, "decisions")]
        # From here on, both were attached. Each session interleaves the threads in its own way.
        return sorted(rows[[row[0] for row in rows].index("Worker.LateWork(int)"):], key=repr)

    ours = decisions(output)
    assert len(ours) > 3000
    assert ours == decisions(theirs)


def test_a_provider_that_sent_nothing_is_named(lab, output):
    notes = record(lab, "--providers", "inlining,Misspelt", "-o", output, "--",
                   *worker().command("work")).stderr
    assert notes.count("no event came from") == 1 and "from Misspelt" in notes


def test_messages_stay_out_of_the_file_when_standard_error_is_closed(lab, output):
    failing = ["sh", "-c", '"$@"; exit 5', "sh", *worker().command("work")]
    run(["sh", "-c", '"$@" 2>&-', "sh", INLINEWATCH, "record", "-o", output, "--", *failing],
        lab.environment())
    assert b"exited with status" not in output.read_bytes()
    assert MODULE_RUNDOWN in traces.event_counts(output)


@pytest.mark.slow
@pytest.mark.parametrize("runtime, variable, walks", [
    (6, 0, True), (8, None, True), (8, 0, False), (9, None, False)])
def test_which_runtimes_walk_stacks_unasked(lab, output, runtime, variable, walks):
    """As docs/operations.md says; the daemon asks for the same session."""
    inlinewatch("record", "-o", output, "--", *worker(runtime).command("work"),
                env=lab.environment({"DOTNET_EventPipeEnableStackwalk": variable}))
    trace = output.read_bytes()
    sizes = [struct.unpack_from("<I", trace, block.end())[0]
             for block in re.finditer(b"StackBlock\x06", trace)]
    # A block with one empty stack has a first id, a count and a length.
    assert (max(sizes) > 12) == walks
