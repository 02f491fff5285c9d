"""Runs each libFuzzer target on seeds made from our own files.

For a long run: FUZZ_SECONDS=600 scripts/test -k fuzz. An input that fails is kept in build/.
"""
import json
import os
import re
import struct

import pytest

from harness import dotnet
from harness.child import run
from harness.lsp import EVERYTHING, framed
from harness.paths import ROOT, SANITIZED_BUILD

TARGETS = sorted(file.stem.removeprefix("fuzz_") for file in (ROOT / "tests/fuzz").glob("fuzz_*.c"))
SECONDS = int(os.environ.get("FUZZ_SECONDS", 2))
TRACE_SEED_BYTES = 30000


def assemblies(_lab):
    programs = (dotnet.build("Constructs"), dotnet.build("hello", pdb="embedded"),
                dotnet.build_basic("BasicParts"), dotnet.build_fsharp("FSharpParts"))
    return [program.dll.read_bytes() for program in programs]


def precompiled_images(_lab):
    """A small image, and a table of inlines and a sparse array by themselves."""
    return [(dotnet.framework_folder() / "System.Resources.Writer.dll").read_bytes(),
            bytes.fromhex("000204 0002 08 38 00 0c 08"),
            bytes.fromhex("a00207 1e28004800 0202020200")]


def pdbs(_lab):
    programs = (dotnet.build("Constructs"), dotnet.build("hello", options=["-embed"]))
    return [program.dll.with_suffix(".pdb").read_bytes() for program in programs]


def traces(lab):
    """The start of a trace with compilations, and a whole one with only the closing event."""
    program, env = dotnet.build("hello"), {**dotnet.UNTIERED, "DOTNET_EventPipeRundown": 0}
    recorded = (lab.trace(program, env=env), lab.trace(program, env=env, providers="None:0:0"))
    return [trace.read_bytes()[:TRACE_SEED_BYTES] for trace in recorded]


def ipc_messages(_lab):
    def reply(kind, payload):
        return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 0xFF, kind, 0) + payload

    def text(value):
        return struct.pack("<I", len(value) + 1) + f"{value}\0".encode("utf-16-le")
    information = bytes(24) + b"".join(map(text, ("app.dll", "Linux", "x64", "app", "10.0.0")))
    return [reply(0, bytes(8)), reply(0xFF, struct.pack("<I", 0x80131385)), reply(0, information),
            b"ADVR_V1\0" + bytes(26)]


def bundle_manifests(_lab):
    """Version 6 of the manifest, with one assembly."""
    header = struct.pack("<III", 6, 0, 1) + b"\x02id" + bytes(40)
    return [header + struct.pack("<QQQB", 200, 8, 0, 1) + b"\x07App.dll" + bytes(200)]


def editor_sessions(_lab):
    """One reply stands for a file, a method, findings and changes."""
    lines = ["class C {", "[MethodImpl(MethodImplOptions.NoInlining)]", "int F() => F();", "}"]
    call = {"callsite": "1", "caller_id": "1", "callee": "C.F()", "line": 3, "column": 12,
            "end_line": 3, "end_column": 13, "mark": "call", "verdict": "refused",
            "remedy": "allow_inlining", "since": {"verdict": "refused"}}
    method = {"id": "1", "name": "C.F()", "line": 3, "end_line": 3}
    reply = {**method, "file": "/C.cs", "file_id": "1", "own": True, "build": "b", "to": "b",
             "lines": lines, "calls": [call], "methods": [method], "evidence": [{"callsite": "1"}],
             "items": [{"sites": [{"callsite": "1"}]}], "versions": [{"build": "b"}]}
    here = {"uri": "file:///C.cs"}
    cursor = {"line": 2, "character": 11}
    asked = {"textDocument": here, "range": EVERYTHING, "position": cursor}
    messages = [
        {"id": 1, "method": "initialize", "params": {}},
        {"method": "textDocument/didOpen",
         "params": {"textDocument": {**here, "text": "\n".join(lines)}}},
        *({"id": 2, "method": f"textDocument/{name}", "params": asked}
          for name in ("inlayHint", "hover", "codeLens", "codeAction")),
        {"method": "textDocument/didChange", "params": {"textDocument": here, "contentChanges": [
            {"range": {"start": cursor, "end": cursor}, "text": "\U0001f600\r\n"}]}},
        *({"id": 3, "method": "workspace/executeCommand", "params": {
            "command": f"inlinewatch.server.{name}",
            "arguments": [{**here, "position": cursor, "scope": "method"}]}}
          for name in ("analyze", "choose"))]
    ending = b"\0" + json.dumps(reply).encode()
    return [b"".join(map(framed, messages)) + ending,
            "\n".join(map(json.dumps, messages)).encode() + ending]


def literal(*seeds):
    return lambda _lab: [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]


SEEDS = {
    "assembly": assemblies,
    "baseline": literal(
        "# inlinewatch baseline, format 1\n# mode: analyze\n# own assembly: A\n# runtime: 10.0.0\n"
        "A: B.C() -> D.E(int) #2 | inlined F.E(int) {il=7 guarded} | refused: too big {virtual}\n"
        "A: B.C() -> D.G() #1 | unreported # a comment\n"),
    "bundle": bundle_manifests,
    "config": literal((ROOT / "systemd/inlinewatch.conf").read_text(),
                      "[store]\nmax_age = 9d\nmax_size = 1G\n[watch]\ninclude = a*, \"b c\"\n"),
    "event_names": literal("N.Outer+In`1[System.Int32[]]",
                           "instance void  (class N.List`1<!0>&,fnptr void(int32),pMT: 0x7f00)"),
    # ECMA-335 II.25.4: a tiny header, and a fat one with a finally clause.
    "il": literal(bytes.fromhex("1e 02 280100000a 2a"),
                  bytes.fromhex("1b30 0200 04000000 00000000 de01 dc 2a"
                                "01100000 0200 0000 02 0200 01 00000000")),
    "ipc": ipc_messages,
    "lsp": editor_sessions,
    "local_source": literal(
        '{"file":"A.cs","statements_line":1,"statements_end_line":1,"methods":[{"line":1}],'
        '"calls":[{"callsite":"1","caller_id":"1","il_offset":1}],"statements":[{"caller_id":"1",'
        '"line":1,"column":1,"end_line":1,"end_column":6,"nested":[{"line":1}],"steps":['
        '{"opcode":"ldarg.0","operand":"x"},{"il_offset":1,"opcode":"call","call":'
        '{"member":"F","parameter_count":1}}]}]}\nF(x);'),
    "naming": literal("Cart.Total(Int32)\nShop.Cart\nTotal\n(int)\n",
                      "at Shop.List`1.<Map>b__0_1[T](T[] a, Int32& b) in /a.cs:line 7\n"
                      "Shop.List<T>\nMap\n<T>(T[], ref int)\n.lambda1()",
                      "Program.cs:7", "Core!Outer+Inner::*Parse*"),
    "nettrace": traces,
    "pdb": pdbs,
    "placing": assemblies,
    "pods": literal("0::/kubepods/pod9b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e/" + "a" * 64 + "\n",
                    "9 1 8:2 /9b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e/containers/app/5f /dev/end rw\n",
                    "prod_shop-7d9f8b6c54-x2k9p_1", "dotnet-diagnostic-1-2-socket"),
    "precompiled": precompiled_images,
    "providers": literal("Shop-Events:0x1F:5:key=\"a;b\",System.Runtime::Verbose"),
    "recorder": traces,
    # ECMA-335 II.23.2.1: instance !!0 M<T>(List<int>, ref byte[]).
    "signature": literal(bytes.fromhex("30 01 02 1e00 15 12 05 01 08 10 1d 05")),
    "packed": literal(b"\x02\x03\x05\x07\x09\x51\x92"),
    "site_rules": literal("# gate\ninlined Cart.Total -> Money.Add(Money)\nrefused A.* -> *\n"),
    "source": literal(
        "F get_X .ctor Invoke op_Addition\nreturn c ? F(a?.X ?? new(1)) : next($\"{a + b}\")[^1];",
        "get_X set_Item\nm[(int)x] = o switch { { X: 1 } or [_] when y => z => z, _ => null };",
        "get_X\nswitch (o) {\ncase A { X.Y: > 3 }: return from x in y select x; }"),
    # A block with one listing (ldsfld, ret) and that field's name; and a list of two calls.
    "stored_code": literal(bytes.fromhex("0f 01 0d 06 7e01000004 2a 010000000000 81808020 7800"),
                           bytes.fromhex("02 01 0106 09 0708")),
    "try": literal("F\nclass C {\n [MethodImpl(MethodImplOptions.NoInlining)]\n"
                   " int F<T>(T x) where T : new() { try { $return 1; } } }",
                   "get_X\r\nclass C { int X => $a + b; }", "t=1,234.5e3\n"),
}


@pytest.mark.parametrize("target", TARGETS)
def test_fuzz(lab, target):
    corpus = lab.folder / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[target](lab)):
        (corpus / f"seed{number}").write_bytes(seed)
    result = run([SANITIZED_BUILD / "tests/fuzz" / f"fuzz_{target}", corpus, "-timeout=30",
                  f"-max_total_time={SECONDS}", f"-artifact_prefix={ROOT}/build/{target}-"],
                 seconds=SECONDS + 120, errors="replace")
    runs = int(re.search(r"^Done (\d+) runs", result.stderr, re.MULTILINE)[1])
    print(f"{target}: {runs} inputs")
    assert runs > 0
