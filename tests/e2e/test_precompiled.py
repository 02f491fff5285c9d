"""What `why` says of ReadyToRun code, against the precompiler's own map and disassembly."""
import functools
import json
import os
import re
import shutil
import struct

import pytest

from harness import dotnet
from harness.browser import browse, needs_browser
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS, TOOLS
from harness.waiting import wait_for

pytestmark = pytest.mark.slow

RATES = "public static class Rates { public static int Double(int count) => count * 2; }"
ARCHITECTURE = "arm64" if os.uname().machine == "aarch64" else "x64"
INLINING_SECTION, UNUSED_SECTION = 119, 199
# Counted by an independent reader.
INLINES_IN_FRAMEWORK = {"10.0.12": 165_279}


@functools.cache
def plain(runtime=dotnet.CURRENT):
    rates = dotnet.build("Rates", {"Rates.cs": RATES}, runtime, library=True)
    return dotnet.build("Precompiled", runtime=runtime, references=[rates.dll])


def precompile(lab, *options):
    """Returns a precompiled copy of the program, and what the precompiler printed."""
    framework = dotnet.framework_folder()
    tools = dotnet.package(f"Microsoft.NETCore.App.Crossgen2.linux-{ARCHITECTURE}", framework.name)
    program = plain().copy_to(lab.folder / "app")
    inputs, output = [plain().dll], program.dll
    if "--composite" in options:
        inputs, output = sorted(plain().folder.glob("*.dll")), program.folder / "All.r2r.dll"
    printed = run([tools / "tools" / "crossgen2", *inputs, "-o", output, "-O",
                   "-r", framework / "*.dll", "-r", plain().folder / "Rates.dll",
                   "--parallelism", "1", *options], dotnet.BUILD_TOOL).stdout
    return program, printed


def record(lab, program, env=None):
    inlinewatch("run", "--db", lab.db, "--sample-hz", "0", "--", *program.command(), input="",
                env=lab.environment(env))


def why(lab, name):
    return json.loads(inlinewatch("why", name, "--db", lab.db, "--format", "json").stdout)[
        "methods"][0]


def names(methods):
    return sorted(re.search(r"\.(\w+)[<(]", method["name"])[1] for method in methods)


def test_the_answers_agree_with_the_precompilers_map_and_disassembly(lab):
    program, disassembly = precompile(lab, "--map", "--codegenopt", "JitDisasm=Till:Total")
    compiled = set(re.findall(r"Till__(\w+) +\(MethodWithGCInfo",
                              next(program.folder.glob("*.map*")).read_text()))
    still_called = set(re.findall(r"\n +(?:call|adrp) .*Till:(\w+)", disassembly))
    record(lab, program)
    shutil.rmtree(program.folder)

    for name in ("Main", "Total", "Gross", "Net", "Audit", "Guarded", "Eager", "Unused"):
        state = why(lab, f"Till.{name}")["precompiled"]["state"]
        assert state == ("in_use" if name in compiled else "no_code"), name
    assert {"Total", "Audit"} <= compiled and not {"Eager", "Unused"} & compiled

    total = why(lab, "Till.Total")
    assert still_called == {"Audit", "Guarded"}
    assert names(total["precompiled"]["callees"]) == ["Gross", "Net"]
    assert sum(map(int, re.findall(r"(\d+) (?:single block )?inlinees", disassembly))) == 2
    assert {row["origin"] for row in total["precompiled"]["callees"]} == {"precompiled"}
    # The fields of release 1.0.0 have only what the JIT was seen to do.
    assert total["no_data"] == "precompiled"
    assert [(call["verdict"], call["origin"]) for call in total["calls"]] == [(None, None)] * 3
    inlinewatch("check", "-", "--db", lab.db, input="inlined Total -> Gross", status=3)

    assert names(why(lab, "Till.Net")["precompiled"]["roots"]) == ["Gross", "Pick", "Total"]
    assert why(lab, "Till.Pick")["precompiled"]["state"] == "maybe_in_use"
    assert why(lab, "Till.Unused")["no_data"] == "never_seen"
    text = " ".join(inlinewatch("why", "Till.Total", "--db", lab.db).stdout.split())
    assert "It runs precompiled" in text and "inlined Till.Gross(int)" in text
    assert "unknown, not refused" in text and "inlined Till.Audit" not in text


def test_code_that_the_jit_has_replaced_is_no_longer_said_to_run(lab):
    program, _ = precompile(lab)
    daemon = lab.daemon()
    child = lab.start(program, env={"DOTNET_TieredPGO": 0})
    child.expect("ready")

    def state(name):
        reply = daemon.request("/v1/why", q=name)
        return reply.status == 200 and reply.json()["methods"][0]["precompiled"]

    def is_replaced():
        child.send("100")
        return (state("Till.Total") or {}).get("state") == "replaced"

    assert wait_for(lambda: state("Till.Total"), "the image")["state"] in ("in_use", "maybe_in_use")
    wait_for(is_replaced, "the JIT to replace it")
    assert {root["name"]: root["replaced"] for root in state("Till.Net")["roots"]} == {
        "Till.Total(int)": True, "Till.Gross(int)": False, "Till.Pick<T>(T[])": False}


def test_after_a_late_attach_nothing_is_certain(lab):
    child = lab.start(precompile(lab)[0])
    child.expect("ready")
    daemon = lab.daemon()
    daemon.wait_for_items("/v1/methods", q="Till.Foreign")
    total = daemon.get("/v1/why", q="Till.Total")["methods"][0]["precompiled"]
    assert (total["state"], names(total["callees"])) == ("maybe_in_use", ["Gross", "Net"])


def test_code_that_is_turned_off_is_not_said_to_run(lab):
    record(lab, precompile(lab)[0], {"DOTNET_ReadyToRun": 0})
    for name in ("Till.Total", "Till.Unused", "Console.ReadLine"):
        assert why(lab, name)["precompiled"] is None


def test_an_image_that_the_runtime_rejects_is_not_said_to_run(lab):
    program, _ = precompile(lab)
    image = program.dll.read_bytes()
    version_at = image.index(b"RTR\0") + 4
    program.dll.write_bytes(image[:version_at] + b"\x01\x00" + image[version_at + 2:])
    record(lab, program)
    assert [(method["no_data"], method["precompiled"]) for method in (
        why(lab, "Till.Total"), why(lab, "Till.Unused"))] == [("tier0", None), ("never_seen", None)]


def assert_nothing_is_listed(lab, state, words):
    total = why(lab, "Till.Total")["precompiled"]
    assert (total["state"], total["callees"], total["callee_count"]) == (state, [], None)
    assert words in " ".join(inlinewatch("why", "Till.Total", "--db", lab.db).stdout.split())


def test_the_code_of_a_composite_image_is_unknown(lab):
    record(lab, precompile(lab, "--composite")[0])
    assert_nothing_is_listed(lab, "unknown", "composite image")


def test_an_image_without_the_section_claims_no_inline(lab):
    program, _ = precompile(lab)
    image = program.dll.read_bytes()
    at = image.index(struct.pack("<I", INLINING_SECTION), image.index(b"RTR\0"))
    program.dll.write_bytes(image[:at] + struct.pack("<I", UNUSED_SECTION) + image[at + 4:])
    record(lab, program)
    assert_nothing_is_listed(lab, "in_use", "no list of what was inlined")


def test_a_callee_of_another_assembly_is_not_taken_for_an_own_one(lab):
    rates = plain().folder / "Rates.dll"
    record(lab, precompile(lab, "--inputbubble", "--inputbubbleref", rates)[0])
    foreign = why(lab, "Till.Foreign")["precompiled"]
    assert (foreign["callees"], foreign["foreign_callee_count"]) == ([], 1)
    assert names(why(lab, "Till.Total")["precompiled"]["callees"]) == ["Gross", "Net"]


def test_an_image_is_read_from_a_single_file(lab):
    sources = {"Program.cs": (PROGRAMS / "Precompiled" / "Program.cs").read_text(),
               "Rates.cs": RATES}
    program = dotnet.publish("Precompiled", sources, {
        "PublishReadyToRun": "true", "PublishSingleFile": "true", "SelfContained": "false",
        "UseCurrentRuntimeIdentifier": "true"})
    inlinewatch("run", "--db", lab.db, "--", program.dll.with_suffix(""), input="",
                env=lab.environment({"DOTNET_ROOT": dotnet.sdk_root()}))
    total = why(lab, "Till.Total")["precompiled"]
    assert (total["state"], names(total["callees"])) == ("in_use", ["Gross", "Net"])


@pytest.mark.parametrize("runtime", [6, dotnet.CURRENT, 11])
def test_a_framework_method_is_looked_up_in_its_file(lab, runtime):
    record(lab, plain(runtime))
    assert why(lab, "Till.Total")["precompiled"] is None
    # Its source is a loop over char.IsWhiteSpace.
    method = why(lab, "String.IsNullOrWhiteSpace")["precompiled"]
    assert method["state"] == "in_use" and "IsWhiteSpace" in names(method["callees"])


@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_each_framework_is_read_whole(runtime):
    folder = dotnet.framework_folder(runtime)
    count = run([TOOLS / "list_precompiled", *folder.glob("*.dll")]).stdout.count("\tinline\t")
    assert count == INLINES_IN_FRAMEWORK.get(folder.name, count) and count > 100_000


@needs_browser
def test_the_page_claims_no_more_than_the_image(lab):
    record(lab, precompile(lab)[0])
    browse("precompiledCodeClaimsNoMoreThanItsImage", lab.daemon("--no-attach"))
