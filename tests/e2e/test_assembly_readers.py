"""The readers of assemblies, PDBs and bundles, against System.Reflection.Metadata."""
import json
import shutil

import pytest

from harness import dotnet
from harness.child import run
from harness.paths import TOOLS

FSHARP = {"Program.fs": "let total xs = xs |> List.map (fun x -> x * 2) |> List.sum\n"
                        "printfn \"%d\" (total [1; 2])\n"}


def ours(*arguments, status=0):
    return run([TOOLS / "dump_assembly", *arguments], status=status)


def theirs(*files):
    return run(dotnet.build("MetadataDump").command(*files), dotnet.BUILD_TOOL).stdout


def assert_agree(*files):
    found, expected = ours(*files).stdout.splitlines(), theirs(*files).splitlines()
    for number, (our_line, their_line) in enumerate(zip(found, expected)):
        assert our_line == their_line, expected[max(0, number - 3):number]
    assert len(found) == len(expected)
    return found


def count(lines, start):
    return sum(line.startswith(start) for line in lines)


@pytest.mark.parametrize("options", [
    {},
    {"optimize": False},
    {"pdb": "embedded", "options": ["-embed", "-checksumalgorithm:sha1"]},
], ids=["release", "debug", "embedded"])
def test_every_construct_reads_as_in_the_reference(options):
    lines = assert_agree(dotnet.build("Constructs", **options).dll)
    assert count(lines, " point ") > 50
    assert count(lines, " handler ") >= 3
    assert count(lines, " local ") > 0
    assert count(lines, "document ") >= 2


def test_the_core_library_reads_as_in_the_reference():
    lines = assert_agree(dotnet.framework_folder() / "System.Private.CoreLib.dll",
                         dotnet.framework_folder() / "System.Runtime.dll",
                         dotnet.build("MetadataDump").dll)
    assert count(lines, " il ") > 30_000
    assert count(lines, "forward ") > 500


@pytest.mark.slow
@pytest.mark.parametrize("runtime", dotnet.ALL_RUNTIMES)
def test_every_method_of_the_shared_frameworks_reads_as_in_the_reference(runtime):
    files = [file for framework in (dotnet.CORE, dotnet.ASPNET)
             for file in sorted(dotnet.framework_folder(runtime, framework).glob("*.dll"))]
    assert count(assert_agree(*files), " il ") > 120_000


@pytest.mark.slow
def test_the_test_programs_read_as_in_the_reference():
    programs = [dotnet.build(name) for name in ("Analyzed", "churn", "hello", "split", "verdicts")]
    programs += [dotnet.build(name, runtime=6) for name in ("spans", "watched", "worker")]
    programs.append(dotnet.build("LoadedService", aspnet=True))
    assert count(assert_agree(*(program.dll for program in programs)), " point ") > 200


@pytest.mark.slow
def test_fsharp_and_large_pdbs_read_as_in_the_reference():
    program = dotnet.publish("FSharpSample", FSHARP, language="fs")
    lines = assert_agree(program.dll, program.folder / "FSharp.Core.dll",
                         *sorted(dotnet.tool("ilspycmd").folder.glob("ICSharpCode.*.dll")))
    assert count(lines, " point ") > 50_000


@pytest.mark.slow
@pytest.mark.parametrize("compressed", [False, True], ids=["stored", "compressed"])
def test_a_bundle_holds_the_assembly_that_was_built(compressed, tmp_path):
    program = dotnet.publish("Constructs", properties={
        "PublishSingleFile": "true", "DebugType": "embedded", "SelfContained": compressed,
        "EnableCompressionInSingleFile": compressed, "UseCurrentRuntimeIdentifier": "true"})
    executable = program.dll.with_suffix("")
    built = next((program.folder.parent / "src" / "bin").rglob("Constructs.dll"))
    assert theirs(built) in ours("--bundle", executable).stdout

    cut = tmp_path / "cut"
    cut.write_bytes(executable.read_bytes()[:-10])
    assert "damaged bundle" in ours("--bundle", cut, status=1).stderr
    assert "not a single-file" in ours("--bundle", dotnet.host(), status=1).stderr


def test_source_link_takes_the_most_specific_pattern():
    links = {"documents": {
        "/_/*": "https://example.org/all/*",
        "/_/In*": "https://example.org/raw?path=In*&v=1",
        "/_/Exact.cs": "https://example.org/exact",
        "/_/Script*": "javascript:alert(1)//*",
    }}
    names = ["Exact.cs", "In ner.cs", "Other.cs", "Script.cs"]
    sources = {"links.json": json.dumps(links), "All.cs": "class C {\n" + "".join(
        f'#line 1 "/_/{name}"\nint M{index}() => 1;\n' for index, name in enumerate(names)) + "}"}
    library = dotnet.build("Linked", sources, library=True, options=["-sourcelink:links.json"])
    assert sorted(ours(library.dll).stderr.splitlines()) == [
        "link /_/Exact.cs https://example.org/exact",
        "link /_/In ner.cs https://example.org/raw?path=In%20ner.cs&v=1",
        "link /_/Other.cs https://example.org/all/Other.cs",
        "link /_/Script.cs https://example.org/all/Script.cs",
    ]


def flip_last_blob(content):
    return content[:-20] + bytes([content[-20] ^ 1]) + content[-19:]


@pytest.mark.parametrize("suffix, damage, message", [
    (".dll", lambda content: b"", "the file is empty"),
    (".dll", lambda content: b"#!/bin/sh\n" * 20, "not a .NET assembly"),
    (".dll", lambda content: content[:len(content) // 2], "truncated"),
    (".dll", lambda content: content[:-1], "truncated"),
    (".dll", lambda content: content.replace(b"BSJB", b"XXXX"), "damaged metadata"),
    (".pdb", lambda content: content[:len(content) // 2], "the PDB is truncated or damaged"),
    (".pdb", flip_last_blob, "its checksum is not the one in the assembly"),
    (".pdb", lambda content: b"Microsoft C/C++ MSF 7.00\r\n", "it is a Windows PDB"),
])
def test_damage_is_refused_with_its_cause(tmp_path, suffix, damage, message):
    program = dotnet.build("Constructs").copy_to(tmp_path)
    file = program.dll.with_suffix(suffix)
    file.write_bytes(damage(file.read_bytes()))
    assert message in ours(program.dll, status=1).stderr


def test_the_pdb_of_another_build_is_refused(tmp_path):
    program = dotnet.build("Constructs").copy_to(tmp_path)
    shutil.copy(dotnet.build("Constructs", defines=["EDITED"]).dll.with_suffix(".pdb"), tmp_path)
    assert "from another build" in ours(program.dll, status=1).stderr
