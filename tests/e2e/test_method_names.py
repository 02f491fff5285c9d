"""Methods print as C# programmers write them, and keep their identity through edits."""
import collections
import hashlib
import re

import pytest

from harness import dotnet
from harness.child import run
from harness.paths import PROGRAMS, TOOLS

SOURCE = (PROGRAMS / "Constructs" / "Constructs.cs").read_text()
EXPECTED = re.findall(r"^ *// = (.*)$", SOURCE, re.MULTILINE)


def list_methods(*files):
    """(assembly, signature hash, printed name) for each method."""
    rows = [line.split("\t") for line in run([TOOLS / "list_methods", *files]).stdout.splitlines()]
    return [(assembly, signature_hash, name) for assembly, _, signature_hash, name in rows]


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_each_construct_has_the_name_in_its_comment(optimize):
    names = {name for _, _, name in list_methods(dotnet.build("Constructs", optimize=optimize).dll)}
    assert len(EXPECTED) > 30
    assert [name for name in EXPECTED if name not in names] == []
    assert [name for name in names if re.search(r"__\d|DisplayClass", name)] == []


def test_renumbering_by_the_compiler_changes_no_identity():
    before = set(list_methods(dotnet.build("Constructs").dll))
    after = set(list_methods(dotnet.build("Constructs", defines=["EDITED"]).dll))
    assert before < after
    assert all("Earlier" in name or "AnonymousType<Count>" in name for _, _, name in after - before)


@pytest.mark.parametrize("name, identity", [
    ("Shop.Signatures.Map<T>(ref T, out int, in decimal, ref readonly long)",
     "<M0>(ref M0, ref int, ref decimal, ref long)"),
    ("Shop.Cart.Total(int).lambda1(Item)", "(int)|0.lambda1(Shop.Item)"),
    ("Shop.Cart.LoadAsync(string).MoveNext()", "(string)|2.MoveNext()"),
])
def test_the_hashes_in_databases_stay_valid(name, identity):
    hashes = {name: stored for _, stored, name in list_methods(dotnet.build("Constructs").dll)}
    assert hashes[name] == hashlib.sha256(identity.encode()).digest()[7::-1].hex()


def test_no_two_methods_of_the_framework_print_alike():
    methods = list_methods(*dotnet.framework_folder().glob("*.dll"))
    counts = collections.Counter((assembly, name) for assembly, _, name in methods)
    assert len(counts) > 100_000
    assert [name for name, count in counts.items() if count > 1] == []
    assert ("System.Private.CoreLib", "System.Collections.Generic.List<T>.Add(T)") in counts


@pytest.mark.slow
def test_moving_lines_of_fsharp_changes_no_identity():
    text = ("let scale (k: int) (xs: seq<int>) = xs |> Seq.map (fun x -> x * k) |> Seq.toList\n"
            "let shift (k: int) = Seq.map (fun x -> x + k) >> Seq.filter (fun x -> x > k)\n"
            "printfn \"%A\" (scale 2 (shift 1 [1; 2]))\n")
    before, after = (
        set(list_methods(dotnet.publish("FSharpMoved", {"Program.fs": lines + text},
                                        language="fs").dll))
        for lines in ("", "\n" * 20))
    assert any(".lambda1" in name for _, _, name in before)
    assert before == after
