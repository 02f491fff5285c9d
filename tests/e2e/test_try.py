"""`inlinewatch try`. Most programs here print a cost that their flags fix, to avoid timing."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import dotnet, manual
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH, ROOT
from harness.waiting import wait_for
from harness.watching import needs_namespaces

COST = ("--metric", r"cost (\d+)", "--runs", 2)
LIBRARY = """using System.Runtime.CompilerServices;
public static class Library {
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Scale(int x) => x * 13 + 1;
}"""
SOURCES = {"Tried.cs": (ROOT / "tests/programs/Tried/Tried.cs").read_text(), "Lib.cs": LIBRARY}
DEPS = {"runtimeTarget": {"name": "net"},
        "targets": {"net": {"Tried/1": {"runtime": {"Tried.dll": {}}},
                            "Scales/1": {"runtime": {"Scales.dll": {}}}}},
        "libraries": {"Tried/1": {"type": "project", "serviceable": False, "sha512": ""},
                      "Scales/1": {"type": "package", "serviceable": True, "sha512": ""}}}
# This limit binds only within the new user namespace.
WITHOUT_NAMESPACES = ["unshare", "--user", "--map-root-user", "sh", "-c",
                      'echo 0 >/proc/sys/user/max_mnt_namespaces && exec "$@"', "sh"]


@pytest.fixture
def program(lab):
    library = dotnet.build("Scales", {"Library.cs": LIBRARY}, runtime=6, library=True)
    built = dotnet.build("Tried", runtime=6, references=[library.dll])
    copy = built.copy_to(lab.folder / "my app")
    copy.dll.with_suffix(".deps.json").write_text(json.dumps(DEPS))
    return copy


def try_command(lab, *arguments, wrapper=(), env=dotnet.UNTIERED, **options):
    return run([*wrapper, INLINEWATCH, "try", *arguments], env=lab.environment(env), **options)


def results(lab, *arguments, **options):
    return json.loads(try_command(lab, "--format", "json", *arguments, **options).stdout)


def only_item(lab, *arguments, **options):
    [item] = results(lab, *arguments, **options)["items"]
    return item


def state_of(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


def leftovers(lab):
    return list(lab.temporary.glob("inlinewatch*"))


def test_a_gain_is_measured_on_private_copies(lab, program):
    before = state_of(program.folder)
    item = only_item(lab, "--inline", "Helps", "--no-inline", "Tried.Small(int)", *COST, "--",
                     *program.command())
    assert item == {"methods": ["Tried.Helps(int)", "Tried.Small(int)"], "change": -0.2,
                    "low": -0.2, "high": -0.2, "runs": 2, "verdict": "faster", "stage": "confirmed",
                    "no_inline": ["Tried.Small(int)"], "env": [], "changed": True, "failed": False,
                    "note": None}
    assert state_of(program.folder) == before and not leftovers(lab)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", [6, 8, 11])
def test_other_runtimes(lab, program, runtime):
    command = dotnet.Program(program.dll, runtime).command()
    item = only_item(lab, "--inline", "Harms", *COST, "--", *command)
    assert (item["verdict"], item["change"]) == ("slower", 0.25)


@pytest.mark.slow
def test_higher_is_better_as_text(lab, program):
    result = try_command(lab, "--inline", "Harms", "--higher-is-better", *COST, "--",
                         *program.command())
    assert re.search(r"^faster +-25.0% +-25.0% to +-25.0% +2 +inline Tried.Harms\(int\)$",
                     result.stdout, re.MULTILINE)


@pytest.mark.slow
def test_says_why_no_verdict_changed(lab, program):
    item = only_item(lab, "--inline", "Small", "--inline", "Catches", "--inline", "Unused",
                     "--no-inline", "Idle", *COST, "--", *program.command())
    assert (item["changed"], item["verdict"]) == (False, "no_difference")
    for cause in ("Tried.Small(int) was inlined already", "Tried.Idle(int) was not inlined before",
                  "Tried.Catches(int) is still refused: has exception handling",
                  "No optimised code calls Tried.Unused(int)"):
        assert cause in item["note"]


def test_a_variant_with_another_status_is_not_counted(lab, program):
    item = only_item(lab, "--inline", "Breaks", "--", *program.command())
    assert (item["failed"], item["runs"], item["change"]) == (True, 0, None)
    assert item["verdict"] == "inconclusive" and 'status 9 ("it broke")' in item["note"]


@pytest.mark.slow
def test_a_dependency_needs_own(lab, program):
    arguments = ("--inline", "Scale", *COST, "--", *program.command())
    assert "add --own Scales" in try_command(lab, *arguments, status=3).stderr
    assert only_item(lab, "--own", "Scales", *arguments)["change"] == -0.5


@pytest.mark.slow
@pytest.mark.parametrize("arguments, message", [
    (("--inline", "String.Concat"), "shared framework"),
    (("--inline", "Nowhere"), "no method with IL matches Nowhere"),
    (("--inline", "Helps", "--no-inline", "Help*"), "both --inline and --no-inline name"),
    (("--inline", "Helps", "--metric", "time (.*)"), "printed no number that --metric matches")])
def test_what_cannot_be_tried(lab, program, arguments, message):
    assert message in try_command(lab, *arguments, "--", *program.command(), status=3).stderr


@pytest.mark.parametrize("arguments, message", [
    ((), "try needs --inline"), (("--auto", "--env", "A=1"), "does not go with"),
    (("--env", "A"), "NAME=VALUE"), (("--auto", "--budget", "soon"), "--budget takes"),
    (("--auto", "--mode", "both"), "together or in-turn"), (("--auto", "--runs", "0"), "--runs"),
    (("--env", "A=1", "--patch", "fix.patch"), "--patch does not go with --env"),
    (("--auto", "--metric", "("), "--metric:"), (("--auto", "--higher-is-better"), "--metric")])
def test_wrong_usage_starts_nothing(arguments, message):
    assert message in inlinewatch("try", *arguments, "--", "/missing", status=2).stderr


def test_a_command_that_outlasts_the_budget_is_stopped(lab):
    result = try_command(lab, "--auto", "--budget", "0.1s", "--", "sleep", 600, status=3)
    assert "outlasted the budget" in result.stderr


def test_a_command_without_dotnet(lab):
    assert "cannot run /missing" in try_command(lab, "--auto", "--", "/missing", status=3).stderr
    assert "no .NET program" in try_command(lab, "--auto", "--", "true", status=3).stderr


@pytest.mark.slow
def test_cpu_time_counts_descendants(lab, program):
    """BURN multiplies the work, which no noise hides."""
    reply = results(lab, "--env", "BURN=1", "--runs", 3, "--", "sh", "-c", '"$@"; true', "sh",
                    *program.command())
    assert reply["mode"] == "together" and reply["items"][0]["change"] > 0.5


@pytest.mark.slow
def test_a_server_takes_turns(lab, program):
    result = try_command(lab, "--env", "A=1", "--runs", 1, "--", *program.command("listen"))
    assert "listens on a port" in result.stderr and "ran in turn" in result.stdout


@pytest.mark.slow
def test_a_lock_that_was_not_seen_makes_them_take_turns(lab, program):
    script = 'mkdir lock || exit 1; "$@"; rmdir lock'
    reply = results(lab, "--env", "A=1", "--runs", 1, "--", "sh", "-c", script, "sh",
                    *program.command(), cwd=lab.folder)
    assert reply["mode"] == "in-turn" and reply["items"][0]["runs"] == 1


@pytest.mark.slow
@needs_namespaces
def test_a_script_needs_a_namespace_and_a_plain_command_does_not(lab, program):
    arguments = ("--inline", "Helps", *COST, "--")
    script = ("sh", "-c", shlex.join(map(str, program.command())))
    assert only_item(lab, *arguments, *script)["change"] == -0.2
    assert only_item(lab, "--own", "Scales", "--inline", "Scale", *arguments, *program.command(),
                     wrapper=WITHOUT_NAMESPACES)["change"] == -0.6
    assert "must name the application" in try_command(
        lab, *arguments, *script, wrapper=WITHOUT_NAMESPACES, status=3).stderr


@pytest.mark.slow
def test_being_killed_leaves_nothing(lab, program):
    before = state_of(program.folder)
    tool = subprocess.Popen(
        [INLINEWATCH, "try", "--inline", "Helps", "--", *program.command("hang")], cwd=lab.folder,
        env={**os.environ, "TMPDIR": str(lab.temporary)}, start_new_session=True,
        stdin=subprocess.DEVNULL)
    marker = lab.folder / "hanging"
    try:
        wait_for(lambda: marker.exists() and marker.read_text().endswith("\n"), "a timed run")
        assert leftovers(lab) and state_of(program.folder) == before
    finally:
        os.killpg(tool.pid, signal.SIGKILL)
        tool.wait()
    wait_for(lambda: not Path("/proc", marker.read_text().strip()).exists(), "the run to end")
    wait_for(lambda: not leftovers(lab), "the copies to go")
    assert state_of(program.folder) == before


# It leaves a process of another session behind in each run, and notes its id.
DETACHING = ("sh", "-c", 'setsid sleep 600 & echo $! >>detached; "$@"', "sh")


def detached(lab):
    listed = lab.folder / "detached"
    return listed.read_text().split() if listed.exists() else []


def survivors(lab):
    return [pid for pid in detached(lab) if Path("/proc", pid).exists()]


@needs_namespaces
def test_no_run_leaves_a_process_behind(lab, program):
    try_command(lab, "--inline", "Helps", *COST, "--", *DETACHING, *program.command(),
                cwd=lab.folder)
    assert len(detached(lab)) == 2 + 2 * 2 and not survivors(lab)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_being_killed_ends_a_recorded_run(lab, kill):
    tool = subprocess.Popen(
        [INLINEWATCH, "try", "--auto", "--", *DETACHING, "sleep", "600"], cwd=lab.folder,
        env={**os.environ, "TMPDIR": str(lab.temporary)}, start_new_session=True)
    try:
        wait_for(lambda: detached(lab), "the run to start")
    finally:
        kill(tool.pid, signal.SIGKILL)
        tool.wait()
    wait_for(lambda: not survivors(lab) and not leftovers(lab), "the run and its files to go")


@pytest.mark.slow
def test_a_rounded_metric_proves_no_sameness(lab, program):
    item = only_item(lab, "--env", "A=1", "--metric", r"took (\d+) s", "--runs", 3, "--",
                     "sh", "-c", '"$@"; echo took 4 s', "sh", *program.command())
    assert item["verdict"] == "inconclusive" and "steps of 25%" in item["note"]


@pytest.mark.slow
def test_a_debug_build_is_named(lab):
    command = dotnet.build("Tried", SOURCES, optimize=False).command()
    for options, status in ((["--inline", "Helps"], 3), (["--auto"], 0)):
        result = try_command(lab, *options, "--", *command, status=status)
        assert "Tried is a Debug build" in result.stderr


@pytest.mark.slow
def test_auto_finds_the_set_that_helps(lab, program):
    best, *others = results(lab, "--auto", "--budget", "1h", *COST, "--",
                            *program.command("sampled"))["items"]
    assert sorted(best["methods"]) == ["Tried.Helps(int)", "Tried.HelpsToo(int)"]
    assert (best["verdict"], best["stage"], best["change"]) == ("faster", "confirmed", -0.28)
    by_name = {item["methods"][0]: item for item in others}
    assert by_name["Tried.Harms(int)"]["change"] == 0.25 and by_name["Tried.Breaks(int)"]["failed"]
    assert "faster" not in {item["verdict"] for item in others}


@pytest.mark.slow
@pytest.mark.parametrize("start, line_end, end", [("", "\n", "\n"), ("\ufeff", "\r\n", "")])
def test_the_patch_builds_and_sets_the_same_flags(lab, start, line_end, end):
    text = (ROOT / "tests/programs/Declarations/Declarations.cs").read_text().rstrip("\n")
    text = start + text.replace("\n", line_end) + end
    source = lab.folder / "My Shapes.cs"
    source.write_bytes(text.encode())
    built = dotnet.build("Declarations", {source.name: text}, options=["-pathmap:/=/_/"])
    run(["git", "init", "-q"], cwd=lab.folder)
    item = only_item(lab, "--inline", "Shapes.*", "--inline", "Shapes.Generic.Local", *COST,
                     "--patch", "fix.patch", "--", *built.command(), cwd=lab.folder)
    run(["git", "apply", "fix.patch"], cwd=lab.folder)
    patched = source.read_bytes().decode()
    assert patched.count("\n") == patched.count(line_end)
    output = run(dotnet.build("Declarations", {source.name: patched}).command()).stdout
    assert len(item["methods"]) == 15 and "cost 85 " in output
    assert "Forbidden() AggressiveInlining\n" in output
    assert f"Optimized() {0x100 | 0x200}\n" in output


@pytest.mark.slow
@pytest.mark.parametrize("method, cause", [("Partial", "on another part"), ("Branched", "an #if")])
def test_no_patch_that_would_not_work(lab, method, cause):
    result = try_command(lab, "--inline", f"Unpatchable.{method}", *COST, "--patch", "fix.patch",
                         "--", *dotnet.build("Declarations").command(), cwd=lab.folder)
    assert cause in result.stderr and not (lab.folder / "fix.patch").exists()


@pytest.mark.slow
def test_no_patch_without_a_gain_or_source(lab, program):
    patch = lab.folder / "fix.patch"
    arguments = (*COST, "--patch", patch, "--", *program.command())
    assert "no attribute was shown" in try_command(lab, "--inline", "Harms", *arguments).stderr
    program.dll.with_suffix(".pdb").unlink()
    assert "no Portable PDB" in try_command(lab, "--inline", "Helps", *arguments).stderr
    assert not patch.exists()


@pytest.mark.slow
def test_the_time_of_the_sdk_is_pointed_out(lab, program):
    result = try_command(lab, "--inline", "Breaks", "--",
                         "sh", "-c", 'dotnet --version; "$@"', "sh", *program.command())
    assert "the SDK's CPU time counts too" in result.stderr


def published(**properties):
    return dotnet.publish("Tried", SOURCES, {"UseCurrentRuntimeIdentifier": "true",
                                             "SelfContained": "false", **properties})


@pytest.mark.slow
def test_precompiled_code_does_not_mask_the_change(lab):
    """Without tiers, precompiled code is never compiled again."""
    launcher = published(PublishReadyToRun="true").dll.with_suffix("")
    item = only_item(lab, "--inline", "Helps", *COST, "--", launcher,
                     env={"DOTNET_TieredCompilation": 0, "DOTNET_ROOT": dotnet.sdk_root()})
    assert (item["changed"], item["verdict"]) == (True, "faster")


@pytest.mark.slow
def test_a_bundle_cannot_be_patched(lab):
    launcher = published(PublishSingleFile="true").dll.with_suffix("")
    result = try_command(lab, "--inline", "Helps", "--", launcher, status=3,
                         env={"DOTNET_ROOT": dotnet.sdk_root()})
    assert "single-file bundle" in result.stderr


@pytest.mark.slow
def test_the_worked_example(lab):
    """Its gain is a matter of timing, so the verdict is not asserted; only what follows from it."""
    folder = lab.folder / "examples" / "Varints"
    shutil.copytree(ROOT / "examples/Varints", folder, ignore=shutil.ignore_patterns("bin", "obj"))
    run(["git", "init", "-q"], cwd=lab.folder)
    search, apply = manual.shell_blocks("try.md")
    env = {**dotnet.BUILD_TOOL, "DOTNET_EnableDiagnostics": 1,
           "PATH": f"{INLINEWATCH.parent}:{os.environ['PATH']}"}
    output = run(["sh", "-ec", search.replace("--auto", "--auto --budget 1s --runs 6")], env,
                 cwd=lab.folder, seconds=600).stdout
    assert "inline Reader.ReadVarint()" in output
    if re.search("^faster", output, re.MULTILINE):
        run(["sh", "-ec", apply], env, cwd=folder, seconds=600)
        assert "AggressiveInlining)]\n    public uint Read" in (folder / "Varints.cs").read_text()
