"""--predict: verdicts and ranked findings for a service that was warm before it was watched."""
import contextlib
import json
import os
import shutil
import sqlite3

import pytest

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import BUILD, ROOT
from harness.waiting import wait_for
from harness.watching import (AS_NOBODY, NOBODY, needs_namespaces, needs_root, only_child_of)

SAMPLING = ("--sample-hz", 499, "--rundown", "yes")
STRANGER = 60123
# What the source of tests/programs/Warm says of the calls in Till.Sum, where no profile guides it.
PREDICTED = {"Warm.Prices.Twice(long)": ("inlined", None),
             "Warm.Prices.Checked(long)": ("refused", "has exception handling"),
             "Warm.Prices.Audited(long)": ("refused", "has exception handling"),
             "Warm.IRate.Apply(long)": ("refused", "target not direct")}


@pytest.fixture(scope="module", autouse=True)
def helper():
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])


def deploy(lab, runtime=dotnet.CURRENT, **options):
    return dotnet.build("Warm", runtime=runtime, **options).copy_to(lab.folder / "app")


def watch_late(lab, command, *options, env=None):
    child = lab.start(command, env=env)
    child.expect("^warm")
    daemon = lab.daemon(*options)
    wait_for(lambda: daemon.request("/v1/why", q="Till.Sum").status == 200, "the service's methods")
    return daemon, child


def predict(daemon, *arguments, **options):
    return json.loads(daemon.cli(*arguments, "--predict", "--format", "json", **options).stdout)


def assert_predicts(daemon, *arguments, **options):
    method, = predict(daemon, "why", "Till.Sum", *arguments, **options)["methods"]
    assert {call["callee"]: (call["verdict"], call["real_reason"])
            for call in method["calls"]} == PREDICTED
    return method


def refusal(daemon, *arguments, **options):
    return daemon.cli("why", "Till.Sum", "--predict", *arguments, status=3, **options).stderr


def replace(program, **options):
    """As a deploy does it: the process keeps the old file."""
    program.dll.unlink()
    shutil.copy(dotnet.build("Warm", **options).dll, program.dll)


@pytest.fixture(scope="module")
def warm(module_lab):
    daemon, _ = watch_late(module_lab, deploy(module_lab), *SAMPLING)
    daemon.service = module_lab.service
    return daemon


def test_an_answer_without_verdicts_gives_the_command(warm):
    text = " ".join(warm.cli("why", "Till.Sum").stdout.split())
    assert f"`inlinewatch why 'Warm.Till.Sum(IRate)' --service {warm.service} --predict`" in text
    text = " ".join(warm.cli("findings").stdout.split())
    assert f"`inlinewatch findings --service {warm.service} --predict`" in text


def test_each_verdict_says_that_it_is_predicted_and_none_is_stored(warm):
    method = assert_predicts(warm)
    assert {call["origin"] for call in method["calls"]} == {"predicted"}
    trust = {call["callee"]: call["trust"] for call in method["calls"]}
    assert "No profile changes" in trust["Warm.Prices.Checked(long)"]
    assert "guard" in trust["Warm.IRate.Apply(long)"]
    assert all(trust.values())

    assert [process["service"] for process in warm.items("/v1/processes", state="attached")] == [
        warm.service]
    with contextlib.closing(sqlite3.connect(f"file:{warm.db}?mode=ro", uri=True)) as db:
        assert db.execute("SELECT * FROM decisions WHERE root LIKE '%Till.Sum%'").fetchall() == []


@pytest.mark.parametrize("command", [
    "why Till.Sum", "tree Till.Sum", "source Till.Sum",
    pytest.param("source Program.cs", marks=pytest.mark.slow),
    pytest.param("findings --format sarif", marks=pytest.mark.slow)])
def test_the_text_says_so_too(warm, command):
    result = warm.cli(*command.split(), "--predict")
    assert "Checked" in result.stdout and "predicted" in result.stdout
    assert "No profile changes" in " ".join(result.stdout.split())
    assert "ran its module initialisers" in result.stderr


def wait_for_samples(daemon):
    features = {feature["name"]: feature for feature in daemon.get("/v1/status")["features"]}
    if not features["cpu_sampling"]["enabled"]:
        pytest.skip("the kernel lets nobody sample")
    wait_for(lambda: daemon.get("/v1/basis")["samples"] >= 400, "samples", seconds=120)


def test_findings_are_ranked_by_the_samples_of_the_warm_code(warm):
    wait_for_samples(warm)
    reply = predict(warm, "findings")
    first = reply["items"][0]
    assert (reply["ranked_by"], first["origin"]) == ("cpu_share", "predicted")
    assert (first["caller"], first["callee"], first["rule"]) == (
        "Warm.Till.Sum(IRate)", "Warm.Prices.Checked(long)", "handler")
    assert first["cpu_share"] > 0.2 and first["call_share"] > 0 and first["trust"]
    # The real code has inlined it behind a guard, so no sample shows that call being made.
    assert "Warm.IRate.Apply(long)" not in [finding["callee"] for finding in reply["items"]]


@pytest.mark.slow
def test_samples_without_names_hide_no_finding(lab):
    daemon, _ = watch_late(lab, deploy(lab), "--sample-hz", 499, "--rundown", "no")
    wait_for_samples(daemon)
    result = daemon.cli("findings", "--predict", "--format", "json")
    reply = json.loads(result.stdout)
    assert "has no names. See rundown" in result.stderr and reply["ranked_by"] == "estimate"
    trust = {finding["callee"]: finding["trust"] for finding in reply["items"]}
    assert "is reliable" in trust["Warm.Prices.Checked(long)"]
    assert "is unreliable" in trust["Warm.IRate.Apply(long)"]


def test_wrong_usage(warm):
    assert "--fail-on" in warm.cli("findings", "--predict", "--fail-on", "any", status=2).stderr
    assert "needs --predict" in warm.cli("findings", "--assemblies", "/tmp", status=2).stderr
    assert "none is named" in refusal(warm, "--service", "other")


@pytest.mark.slow
def test_only_the_very_files_will_do(lab):
    program = deploy(lab)
    daemon, child = watch_late(lab, program)
    replace(program, defines=["NEXT"])
    if os.getuid() == 0:
        assert_predicts(daemon)
    else:
        assert "was replaced after the process had loaded it" in refusal(daemon)

    child.finish()
    daemon.wait_for_process(child.pid, "exited")
    assert "is not the one of this build" in refusal(daemon)
    assert "very files" in refusal(daemon, "--assemblies", program.folder)
    assert_predicts(daemon, "--assemblies", dotnet.build("Warm").folder)

    # A rewriter keeps the module id and the sizes. This turns `cents * 2` into `cents * 3`.
    content = dotnet.build("Warm").dll.read_bytes()
    assert content.count(b"\x02\x18\x6a\x5a\x2a") == 1
    program.dll.write_bytes(content.replace(b"\x02\x18\x6a\x5a\x2a", b"\x02\x19\x6a\x5a\x2a"))
    assert "is not the one of this build" in refusal(daemon)

    shutil.rmtree(program.folder)
    assert "No process of this build runs on this host" in refusal(daemon)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", [6, 11])
def test_the_runtime_is_that_of_the_process(lab, runtime):
    daemon, child = watch_late(lab, deploy(lab, runtime))
    method, = predict(daemon, "why", "Till.Sum")["methods"]
    assert method["runtime"] == dotnet.OTHER_RUNTIMES[runtime]
    assert "has exception handling" in [call["real_reason"] for call in method["calls"]]
    child.finish()
    daemon.wait_for_process(child.pid, "exited")
    assert f".NET {dotnet.OTHER_RUNTIMES[runtime]}, which is not installed" in refusal(daemon)


@pytest.mark.slow
def test_a_single_file_needs_the_assemblies_that_went_into_it(lab):
    program = dotnet.publish("Warm", properties={
        "PublishSingleFile": "true", "EnableSingleFileAnalyzer": "false", "SelfContained": "false"})
    daemon, _ = watch_late(lab, [program.dll.with_suffix("")],
                           env={"DOTNET_ROOT": dotnet.sdk_root()})
    assert "single-file application" in refusal(daemon)
    built, = program.folder.parent.glob("src/bin/Release/*/*/Warm.dll")
    assert_predicts(daemon, "--assemblies", built.parent)


@pytest.mark.slow
@needs_namespaces
def test_files_in_a_container(lab):
    inside = lab.folder / "inside"
    inside.mkdir()
    program = dotnet.Program(inside / "Warm.dll")
    daemon, child = watch_late(lab, [
        "unshare", "-mpf", "--kill-child", "--mount-proc", "sh", "-ec",
        'mount -t tmpfs none "$1"; cp "$2"/* "$1"; shift 2; exec "$@"', "sh", inside,
        dotnet.build("Warm").folder, *program.command()])
    assert not program.dll.exists()
    assert_predicts(daemon)
    assert predict(daemon, "tree", "Till.Sum", "--pid", only_child_of(child.pid))["origin"] == (
        "predicted")


@pytest.mark.slow
@needs_root
def test_root_loads_the_code_as_nobody_and_without_its_environment(lab):
    daemon, _ = watch_late(lab, deploy(lab, defines=["TELLTALE"]))
    told = refusal(daemon, env={"INLINEWATCH_TOKEN": "secret"}).replace("\\x09", " ")
    told = told.replace("\\t", " ")
    assert f"Uid: {NOBODY} {NOBODY} {NOBODY} {NOBODY}" in told
    assert "CapEff: 0000000000000000" in told and "NoNewPrivs: 1" in told and "token=." in told


@pytest.mark.slow
@needs_root
def test_root_hands_the_code_no_file_that_the_service_could_not_read(lab):
    program = deploy(lab, defines=["TELLTALE"])
    daemon, child = watch_late(lab, ["setpriv", f"--reuid={STRANGER}", f"--regid={STRANGER}",
                                     "--clear-groups", *program.command()])
    assert "pdb=True." in refusal(daemon)

    pdb, private = program.dll.with_suffix(".pdb"), lab.folder / "private"
    private.mkdir(0o700)
    pdb.symlink_to(pdb.rename(private / "file"))
    assert "pdb=False." in refusal(daemon)

    assert child.finish() == 0
    daemon.wait_for_process(child.pid, "exited")
    (private / "file").write_text("no symbols")
    assert "pdb=False." in refusal(daemon)


@pytest.mark.slow
@needs_root
def test_an_ordinary_user_loads_no_other_users_files(lab):
    program = deploy(lab)
    daemon, _ = watch_late(lab, program)
    copy = lab.folder / "copy" / "history.db"
    copy.parent.mkdir()
    with contextlib.closing(sqlite3.connect(daemon.db)) as db:
        db.execute("VACUUM INTO ?", [str(copy)])
    os.chown(copy.parent, NOBODY, NOBODY)
    os.chown(copy, NOBODY, NOBODY)

    def ask(status):
        result = inlinewatch("why", "Till.Sum", "--predict", "--db", copy, status=status,
                             **AS_NOBODY)
        return result.stdout + result.stderr

    assert "with your rights" in ask(0)
    os.chown(program.dll, STRANGER, STRANGER)
    assert "another user may change Warm.dll" in ask(3)
    program.dll.chmod(0o600)
    assert "Permission denied. You may not look into its process" in ask(3)
