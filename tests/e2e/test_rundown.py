"""Code that was compiled before we attached: its names and tiers, and that it is no verdict."""
import json
import os
import signal
import time

import pytest

from harness import dotnet, traces
from harness.daemon import inlinewatch
from harness.host_load import HostLoad
from harness.waiting import wait_for
from harness.watching import configured_daemon, needs_namespaces, reload, worker_of

FAST = ("--sample-hz", 499)
LISTED = "its earlier code is listed"
OPTIMISED = "It was optimised before we attached"
AT_TIER0 = "It was still at tier 0 when we attached, so its verdicts may yet come"
UNSURE = "It was not seen to be compiled, but may have been"
EVERY_RUNTIME = [pytest.param(runtime, marks=pytest.mark.slow) if runtime != dotnet.CURRENT
                 else runtime for runtime in dotnet.ALL_RUNTIMES]


def start_warm(lab, *arguments, runtime=dotnet.CURRENT, env=None):
    program = dotnet.Program(dotnet.build("Earlier", runtime=6).dll, runtime)
    child = lab.start(program, *arguments, env=env)
    child.expect("ready")
    return child


def obey(child, line):
    child.send(line)
    child.expect(f"did {line}")


def why(db, method):
    """The cause and its words."""
    reply = json.loads(inlinewatch("why", "--db", db, "--format", "json", method).stdout)
    found, = reply["methods"]
    return found["no_data"], found["no_data_detail"]


def await_words(daemon, words):
    wait_for(lambda: words in daemon.request("/v1/why", q="Work.Hot").text, repr(words))


def hot_after(daemon, samples):
    def look():
        hot = daemon.get("/v1/hot")
        return hot["samples"] >= samples and hot
    return wait_for(look, f"{samples} samples", seconds=120)


@pytest.mark.parametrize("runtime", EVERY_RUNTIME)
def test_earlier_code_is_named_with_its_tier_and_recording_goes_on(lab, runtime):
    child = start_warm(lab, runtime=runtime)
    daemon = lab.daemon(*FAST, "--rundown", "yes")
    daemon.expect(LISTED)
    obey(child, "spin")
    hottest = hot_after(daemon, 100)["items"][0]
    assert hottest["name"] == "Work.Hot(long)" and hottest["cpu_share"] > 0.7
    assert hottest["tier_at_attach"] in ("optimized", "tier1")
    assert "before we attached)" in daemon.cli("top").stdout

    obey(child, "later")
    assert child.finish() == 0
    assert daemon.wait_for_process(child.pid, "exited")["lost_events"] == 0
    assert traces.verdicts(lab.db, "Work.Later") == {"Work.Step(long)": False}
    for method, words in ("Hot", OPTIMISED), ("Promoted", OPTIMISED), ("Cold", AT_TIER0):
        cause, detail = why(lab.db, f"Work.{method}")
        assert cause == "before_attach" and detail.startswith(words)
        assert ("Restart" in detail) == (words == OPTIMISED)


def test_listed_code_is_no_compilation(lab):
    child = start_warm(lab)
    daemon = lab.daemon("--rundown", "yes")
    await_words(daemon, OPTIMISED)

    assert not [row for row in daemon.items("/v1/compilations") if "Work." in row["root"]]
    assert daemon.items("/v1/callsites", caller="Work.Hot") == []
    daemon.cli("check", "-", input="inlined Work.Hot -> Work.Step", status=3)

    obey(child, "warm")
    assert daemon.wait_for_items("/v1/callsites", caller="Work.Cold")[0]["verdict"] == "refused"
    assert why(lab.db, "Work.Cold") == (None, None)


def skip_under_a_quota(daemon):
    if "CPU quota" in daemon.expect(r"its earlier code is .*\n")[0]:
        pytest.skip("the tests run under a CPU quota")


def sampling_note(daemon):
    [note] = [note for note in daemon.get("/v1/doctor")["notes"] if note["topic"] == "sampling"]
    return note


def assert_all_say(daemon, words):
    wait_for(lambda: words in sampling_note(daemon)["detail"], repr(words))
    assert sampling_note(daemon)["health"] == "limited"
    for command in "top", "findings", "doctor":
        text = " ".join(daemon.cli(command).stdout.split())
        assert "of the CPU samples have no name" in text and words in text, text


def test_sampling_asks_for_it_in_a_small_process(lab):
    child = start_warm(lab)
    daemon = lab.daemon(*FAST, wrapper=HostLoad(lab).wrapper)
    skip_under_a_quota(daemon)
    obey(child, "spin")
    assert hot_after(daemon, 300)["items"][0]["name"] == "Work.Hot(long)"
    assert sampling_note(daemon)["health"] == "ok"


def test_answers_say_that_the_setting_leaves_samples_unnamed(lab):
    obey(start_warm(lab), "spin")
    daemon = lab.daemon(*FAST, "--rundown", "no")
    hot_after(daemon, 100)
    assert_all_say(daemon, "rundown = no forbids it")


@pytest.mark.slow
def test_a_busy_host_puts_it_off_until_it_is_quiet(lab):
    obey(start_warm(lab), "spin")
    load = HostLoad(lab, 100_000)
    daemon = lab.daemon(*FAST, wrapper=load.wrapper)
    skip_under_a_quota(daemon)
    hot_after(daemon, 100)
    assert_all_say(daemon, "the host is too busy")

    load.set(0)
    wait_for(lambda: LISTED in daemon.output, "the second try", seconds=120)
    wait_for(lambda: "too busy" not in sampling_note(daemon)["detail"], "the cause to go")


@pytest.mark.slow
@needs_namespaces
def test_a_process_with_a_cpu_quota_is_spared(lab):
    script = ('mount -t tmpfs none /sys/fs/cgroup && echo 50000 100000 >/sys/fs/cgroup/cpu.max && '
              'exec "$@"')
    program = dotnet.Program(dotnet.build("Earlier", runtime=6).dll, dotnet.CURRENT)
    child = lab.start(["unshare", "-m", "sh", "-c", script, "sh", *program.command()])
    child.expect("ready")
    obey(child, "spin")
    daemon = lab.daemon(*FAST, wrapper=HostLoad(lab).wrapper)
    hot_after(daemon, 100)
    assert_all_say(daemon, "it has a CPU quota")


@pytest.mark.slow
def test_a_restart_of_the_worker_brings_no_second_pause_at_once(lab):
    child = start_warm(lab)
    daemon = lab.daemon(*FAST, "--rundown", "yes")
    daemon.expect(LISTED)
    os.kill(worker_of(daemon.pid), signal.SIGKILL)
    daemon.expect("not asked for a rundown twice")
    obey(child, "later")
    daemon.wait_for_items("/v1/callsites", caller="Work.Later")
    assert daemon.output.count(LISTED) == 1


@pytest.mark.slow
def test_code_that_is_not_stored_does_not_take_the_name_of_what_lay_there(lab):
    child = start_warm(lab, 10)
    daemon = lab.daemon(*FAST, "--rundown", "yes")
    await_words(daemon, OPTIMISED)
    obey(child, "replace")

    def samples():
        return {row["name"]: row["cpu_samples"] for row in daemon.items("/v1/hot")}
    wait_for(lambda: samples().get("Work.Promoted(long)", 0) > 200, "the new code", seconds=120)
    assert not [name for name in samples() if "Bulk" in name]


@pytest.mark.slow
def test_a_large_process_is_spared_until_the_setting_asks(lab):
    child = start_warm(lab, 400, runtime=9)
    daemon, config = configured_daemon(lab, "", *FAST)
    daemon.expect(r"a rundown could pause its JIT for up to \d+ ms\. .* rundown = yes")
    wait_for(lambda: "could pause its JIT" in sampling_note(daemon)["detail"], "the cause")
    await_words(daemon, UNSURE)

    reload(daemon, config, "[watch]\nrundown = yes\n")
    await_words(daemon, OPTIMISED)
    assert child.finish() == 0


@pytest.mark.slow
def test_without_sampling_there_is_none_until_it_is_turned_on(lab):
    child = start_warm(lab)
    config = lab.folder / "inlinewatch.conf"
    config.write_text("")
    daemon = lab.daemon("--config", config, wrapper=HostLoad(lab).wrapper)
    obey(child, "warm")
    daemon.wait_for_process(child.pid)
    assert "earlier code" not in daemon.output

    reload(daemon, config, "[watch]\nsample_hz = 499\n")
    skip_under_a_quota(daemon)
    obey(child, "spin")
    assert hot_after(daemon, 100)["items"][0]["name"] == "Work.Hot(long)"


@pytest.mark.slow
def test_a_stalled_worker_does_not_hold_up_a_rundown(lab):
    child = start_warm(lab, env={"DOTNET_ReadyToRun": 0})
    daemon, config = configured_daemon(lab, "")
    daemon.wait_for_process(child.pid)
    worker = worker_of(daemon.pid)
    os.kill(worker, signal.SIGSTOP)
    reload(daemon, config, "[watch]\nrundown = yes\n")
    daemon.expect(LISTED)
    assert worker_of(daemon.pid) == worker
    os.kill(worker, signal.SIGCONT)
    await_words(daemon, OPTIMISED)


@pytest.mark.slow
def test_precompiled_code_is_named_too(lab):
    child = lab.start(dotnet.build("split"), "framework", env=dotnet.UNTIERED)
    child.expect("ready")
    child.send()
    time.sleep(1.5)  # A younger process gets no rundown.
    hottest = hot_after(lab.daemon(*FAST, "--rundown", "yes"), 100)["items"][0]
    assert "IndexOf" in hottest["name"]
    assert hottest["tier_at_attach"] in ("precompiled", "optimized")


def record_and_import(lab, child, *options):
    trace = lab.folder / "late.nettrace"
    inlinewatch("record", "--pid", child.pid, "--duration", "100ms", "-o", trace, *options)
    inlinewatch("import", "--db", lab.db, trace)


@pytest.mark.parametrize("runtime", EVERY_RUNTIME)
def test_record_lists_the_methods_when_asked(lab, runtime):
    record_and_import(lab, start_warm(lab, runtime=runtime), "--rundown")
    assert why(lab.db, "Work.Hot")[1].startswith(OPTIMISED)
    assert why(lab.db, "Work.Cold")[1].startswith(AT_TIER0)
    assert not [row for row in traces.rows(lab.db, "compilations") if "Work." in row["root"]]


@pytest.mark.slow
def test_a_list_that_lacks_events_does_not_call_a_method_cold(lab):
    """.NET 6 fits about 1,000 methods into a MB, and the program has more."""
    child = start_warm(lab, runtime=6, env={"DOTNET_ReadyToRun": 0})
    record_and_import(lab, child, "--rundown", "--buffer-mb", 1)
    assert not any(AT_TIER0 in why(lab.db, f"Work.{name}")[1] for name in ("Promoted", "Cold"))


@pytest.mark.slow
def test_the_list_serves_a_trace_without_compilations(lab):
    record_and_import(lab, start_warm(lab), "--rundown", "--providers", "Nobody")
    cause, detail = why(lab.db, "Work.Hot")
    assert cause == "missing_keyword" and detail.startswith(f"{OPTIMISED}, or unseen since.")
