"""why, source and il on a program whose verdicts and positions are known from its text."""
import contextlib
import json
import sqlite3

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.packed_trees import run_script
from harness.paths import PROGRAMS
from harness.waiting import wait_for

LINES = (PROGRAMS / "Explained" / "Cart.cs").read_text().splitlines()
CACHED = "noinline per IL/cached result"


def position(context, name, occurrence=0):
    """Line and UTF-16 column of `name`, on the one line that holds `context`."""
    (index,) = [index for index, line in enumerate(LINES) if context in line]
    before = name.join(LINES[index].split(name)[:occurrence + 1])
    return index + 1, len(before.encode("utf-16-le")) // 2 + 1


def record(lab, program, env=dotnet.UNTIERED):
    inlinewatch("import", lab.trace(program, env=env), "--db", lab.db)


def explain(lab, method, command="why"):
    reply = json.loads(inlinewatch(command, method, "--db", lab.db, "--format", "json").stdout)
    return reply["methods"][0] if command == "why" else reply


@pytest.fixture(scope="module")
def daemon(module_lab, tmp_path_factory):
    """Serves a recording whose assembly and PDB are gone."""
    program = dotnet.build("Explained", runtime=8).copy_to(tmp_path_factory.mktemp("bin"))
    record(module_lab, program)
    program.dll.unlink()
    program.dll.with_suffix(".pdb").unlink()
    return module_lab.daemon("--no-attach")


def why(daemon, name):
    return daemon.get("/v1/why", q=name)["methods"]


def test_each_call_has_its_own_position_and_verdict(daemon):
    (method,) = why(daemon, "Cart.Total(int)")
    found = [(call["callee"], call["verdict"], (call["line"], call["column"]))
             for call in method["calls"]]
    assert found == [
        ("Shop.Cart.Apart(int)", "refused", position("int sum = Twice", "Apart")),
        ("Shop.Cart.Twice(int)", "inlined", position("int sum = Twice", "Twice")),
        ("Shop.Cart.Twice(int)", "inlined", position("int sum = Twice", "Twice", 1)),
        ("Shop.Cart.Guard(int)", "refused", position("sum += Guard", "Guard")),
        ("Shop.Money..ctor(int)", "inlined", position("Count = new", "new")),
        ("Shop.Money.get_Cents()", "inlined", position("Count = new", "Cents")),
        ("System.String.IndexOf(char)", "inlined", position("<img", "IndexOf")),
        ("Shop.Cart.Apart(int)", "refused", position("<img", "Apart", 1)),
        ("Shop.Cart.set_Count(int)", "inlined", position("Count = new", "Count")),
        ("System.Math.Sqrt(double)", "intrinsic", position("Math.Sqrt", "Sqrt")),
    ]
    assert {call["mark"] for call in method["calls"]} == {"call"}
    assert (method["tier"], method["no_data"]) == ("optimized", None)
    assert daemon.get(f"/v1/methods/{method['id']}") == method


def test_the_arm_after_the_colon_is_compiled_first(daemon):
    (method,) = why(daemon, "Choose")
    assert [(call["mark"], (call["line"], call["column"])) for call in method["calls"]] == [
        ("call", position("int Choose", "Apart", arm)) for arm in (1, 0)]


@pytest.mark.parametrize("optimize", [True, False])
def test_calls_after_an_await_keep_their_statement(lab, optimize):
    record(lab, dotnet.build("Explained", runtime=8, optimize=optimize))
    places = {}
    for call in explain(lab, "Cart.Awaiting.MoveNext")["calls"]:
        member = call["callee"].split("(")[0].split(".")[-1]
        places.setdefault(member, []).append(call["line"] and (call["line"], call["column"]))
    assert places["Twice"] == [position("int both", "Twice")]
    assert places["Apart"] == [position("int both", "Apart")]
    assert places["LoadAsync"][:2] == [position("int both", "LoadAsync", n) for n in (0, 1)]
    assert places["CompareTo"] == [position("CompareTo", "CompareTo")]
    assert places["set_Count"] == [position("CompareTo", "Count")]
    for added in ("DisposeAsync", "Dispose", "GetResult", "SetException"):
        assert set(places[added]) == {None}, added


def test_calls_around_a_switch_expression_keep_their_statement(daemon):
    found = [(call["callee"], call["line"] and (call["line"], call["column"]))
             for call in why(daemon, "Switched")[0]["calls"]]
    assert found[1:] == [
        ("Shop.Money.get_Cents()", position("Cents: > 3", "Cents")),
        ("Shop.Cart.Apart(int)", position("Cents: > 3", "Apart")),
        ("Shop.Cart.Twice(int)", position("Twice(5),", "Twice")),
        ("Shop.Cart.Apart(int)", position("money switch", "Apart")),
        ("Shop.Cart.Twice(int)", position("Twice(6)", "Twice")),
        ("System.IDisposable.Dispose()", None),
    ]
    twice = why(daemon, "Cart.Partial")[0]["calls"][-1]
    assert (twice["line"], twice["column"]) == position("n switch", "Twice")


def test_a_call_is_in_the_same_place_from_either_side(daemon):
    (twice,) = why(daemon, "Cart.Twice")
    places = {(call["line"], call["column"]) for call in twice["callers"]}
    assert position("Twice(6)", "Twice") in places
    for call in why(daemon, "Switched")[0]["calls"]:
        assert call["callee_id"] != twice["id"] or call in twice["callers"]


def test_a_call_has_the_same_reason_from_either_side(lab):
    record(lab, dotnet.build("Explained", runtime=8))
    (before,) = [call for call in explain(lab, "Cart.Total(int)")["calls"]
                 if call["callee"] == "Shop.Cart.Guard(int)"]
    # Later code refuses every call again, for a reason that comes first in the alphabet.
    with contextlib.closing(sqlite3.connect(lab.db)) as database:
        run_script(database, """
            INSERT INTO reason VALUES (1000, 'a later reason');
            INSERT INTO tree SELECT id + 1000000, root, instantiation, hash, 0, 0, 0, '', x'', x''
                FROM tree;
            INSERT INTO build_tree SELECT build, tree + 1000000, mode, osr, 1 FROM build_tree;
            INSERT INTO node SELECT tree + 1000000, ordinal, parent, depth, caller, il_offset,
                callee, instantiation, iif(reason, 1000, NULL), flags FROM node""")
    (after,) = [call for call in explain(lab, "Cart.Guard")["callers"]
                if call["callsite"] == before["callsite"]]
    assert after["refused_count"] == 2 * before["refused_count"]
    assert after["reason"] == before["reason"]


def test_a_constructor_does_not_claim_the_members_between_its_initialisers(daemon):
    def named_by(context):
        return why(daemon, f"Cart.cs:{position(context, context)[0]}")[0]["name"]
    assert named_by("public int Total(int n)") == "Shop.Cart.Total(int)"
    assert named_by("readonly object gate") == "Shop.Cart..ctor()"


def callers_of(method):
    return [(call["caller"], call["verdict"]) for call in method["callers"]]


def test_calls_to_an_interface_include_those_that_inlined_an_implementation(daemon):
    interface = why(daemon, "IDiscount.Apply")[0]
    assert callers_of(interface) == [("Shop.Cart.Discounted(IDiscount, int)", "refused"),
                                     ("Shop.Cart.Proven(int)", "inlined")]
    assert interface["callers"][1]["targets"] == ["Shop.Half.Apply(int)"]
    assert interface["caller_count"] == 2


def test_calls_to_an_intrinsic_are_listed(daemon):
    assert callers_of(why(daemon, "Math.Sqrt")[0]) == [("Shop.Cart.Total(int)", "intrinsic")]


def test_an_async_body_is_not_told_to_move_its_try_block(daemon):
    (body,) = why(daemon, "Cart.LoadAsync.MoveNext")
    assert body["callers"]
    assert all("async method" in call["advice"] and not call["actionable"]
               for call in body["callers"])


def test_a_getter_and_a_setter_under_one_name_are_told_apart(daemon):
    pointers = [line for line in daemon.cli("source", "Awaiting").stdout.splitlines()
                if "^" in line and "_Count" in line]
    assert ["get_Count" in line for line in pointers] == [True, False]


def test_a_cached_verdict_is_told_from_the_attribute(daemon):
    (guard,) = why(daemon, "Cart.Guard")
    callers = {call["caller"]: call for call in guard["callers"]}
    first, later = callers["Shop.Cart.Total(int)"], callers["Shop.Cart.Total(string)"]
    assert (first["reason"], first["cached"]) == ("has exception handling", False)
    assert (later["reason"], later["cached"]) == (CACHED, True)
    assert later["real_reason"] == "has exception handling"

    marked = why(daemon, "Cart.Apart")[0]["callers"][0]
    assert (marked["reason"], marked["cached"]) == (CACHED, False)
    assert "NoInlining" in marked["advice"]


UNDER_TWO_ROOTS = """using System.Runtime.CompilerServices;
static class Program
{
    static int Guard(int x) { try { return 9 / x; } catch { return 0; } }
    static int Twice(int x) => x * 2;
    static int Via(int x) => Guard(Twice(x));
    [MethodImpl(MethodImplOptions.NoInlining)] static int First(int x) => Via(x) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Second(int x) => Via(x) + 2;
    static void Main(string[] words) => System.Console.Write(First(words.Length) + Second(1));
}
"""


@pytest.mark.parametrize("callee, expected", [
    ("Guard", ("refused", 0, 2, "has exception handling")),
    ("Twice", ("inlined", 2, 0, None)),
])
def test_why_callsites_and_check_sum_up_a_call_alike(lab, callee, expected):
    """Only the first root gets the real reason; the second gets the cached one."""
    record(lab, dotnet.build("TwoRoots", {"Program.cs": UNDER_TWO_ROOTS}))
    daemon = lab.daemon("--no-attach")
    (explained,) = [call for call in why(daemon, "Program.Via")[0]["calls"]
                    if callee in call["callee"]]
    (site,) = daemon.items("/v1/callsites", caller="Program.Via", callee=f"Program.{callee}")
    (checked,) = daemon.items("/v1/check", caller="Program.Via", callee=f"Program.{callee}")
    for row in (explained, site, checked):
        assert (row["verdict"], row["inlined_count"], row["refused_count"],
                row["reason"]) == expected


THREE_TARGETS = """using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
class Animal { public virtual int Legs() => 2; }
sealed class Dog : Animal { public override int Legs() => 4; }
sealed class Crab : Animal { [MethodImpl(NoInlining)] public override int Legs() => 10; }
static class Program
{
    static int Via(Animal animal) => animal.Legs();
    [MethodImpl(NoInlining)] static int First(Dog dog) => Via(dog) + 1;
    [MethodImpl(NoInlining)] static int Second(Crab crab) => Via(crab) + 2;
    [MethodImpl(NoInlining)] static int Third(Animal any) => Via(any) + 3;
    static void Main() => System.Console.Write(First(new()) + Second(new()) + Third(new()));
}
"""


def test_a_virtual_call_is_summed_up_with_all_its_targets(lab):
    record(lab, dotnet.build("ThreeTargets", {"Program.cs": THREE_TARGETS}))
    daemon = lab.daemon("--no-attach")
    rows = [*why(daemon, "Program.Via")[0]["calls"], *why(daemon, "Animal.Legs")[0]["callers"],
            *daemon.items("/v1/callsites", caller="Program.Via"),
            *daemon.items("/v1/check", caller="Program.Via", callee="Animal.Legs")]
    assert [(row["verdict"], row["inlined_count"], row["refused_count"]) for row in rows] == [
        ("mixed", 1, 2)] * 4
    (override,) = daemon.items("/v1/check", caller="Program.Via", callee="Dog.Legs")
    assert override["verdict"] == "inlined"


def test_a_source_name_brings_what_was_generated_from_it(daemon):
    def names(q):
        return [method["name"] for method in why(daemon, q)]
    assert names("LoadAsync") == ["Shop.Cart.LoadAsync(int)", "Shop.Cart.LoadAsync(int).MoveNext()"]
    assert names("Scaled") == ["Shop.Cart.Scaled(int)", "Shop.Cart.Scaled(int).lambda1(int)"]
    assert names("Cart.Count") == ["Shop.Cart.get_Count()", "Shop.Cart.set_Count(int)"]
    line, _ = position("prices.Sum", "price =>")
    assert names(f"Cart.cs:{line}") == ["Shop.Cart.Scaled(int).lambda1(int)"]


def test_every_printed_name_is_accepted_back(daemon):
    methods = daemon.items("/v1/methods")
    assert len(methods) > 100
    for method in methods:
        found = daemon.items("/v1/methods", q=method["name"])
        assert method["id"] in [row["id"] for row in found], method["name"]
        assert {row["name"] for row in found} == {method["name"]}


def test_ambiguous_and_unknown_names_offer_candidates(daemon):
    both = ["Shop.Cart.Total(int)", "Shop.Cart.Total(string)"]
    for path, q, status in (("/v1/source", "Total", 400), ("/v1/why", "Cart.Totla", 404)):
        reply = daemon.request(path, q=q)
        assert (reply.status, reply.json()["error"]["candidates"][:2]) == (status, both)
    assert daemon.request("/v1/why", q="*").status == 400
    assert "brackets" in daemon.request("/v1/why", q="Total(int").text
    for path in ("/v1/methods/999999", "/v1/methods/x/il", "/v1/files/999999"):
        assert daemon.request(path).status == 404


def test_source_runs_from_attribute_to_brace_with_the_calls_of_lambdas(daemon):
    source = daemon.get("/v1/source", q="Scaled")
    line, _ = position("int Scaled", "int")
    assert (source["first_line"], source["lines"]) == (line - 1, LINES[line - 2:line + 3])
    twice = [(call["line"], call["column"]) for call in source["calls"]
             if "Twice" in call["callee"]]
    assert twice == [position("prices.Sum", "Twice"), position("prices.Sum", "Twice", 1)]

    whole = daemon.get(f"/v1/files/{source['file_id']}")
    assert whole["lines"] == LINES
    assert all(call in whole["calls"] for call in source["calls"])


def test_an_async_method_shows_the_source_of_its_state_machine(daemon):
    stub = why(daemon, "LoadAsync")[0]
    source = daemon.get(f"/v1/methods/{stub['id']}/source")
    assert "LoadAsync" in source["lines"][0]
    assert "Shop.Cart.Apart(int)" in [call["callee"] for call in source["calls"]]


def test_text_is_readable_without_colour(daemon):
    lines = daemon.cli("source", "Cart.Total(int)").stdout.splitlines()
    code, pointer = next(pair for pair in zip(lines, lines[1:]) if "sum += Guard" in pair[0])
    assert pointer.index("^^^^^ refused") == code.index("Guard")
    assert "has exception handling" in pointer
    assert "catch block" in " ".join(daemon.cli("why", "Cart.Total(int)").stdout.split())
    assert "[foreach]" in daemon.cli("il", "Sugar").stdout


def additions(listing):
    return {(item["added"], item["opcode"], item["operand"]) for item in listing["instructions"]}


def test_il_marks_what_the_compiler_added(daemon):
    sugar = daemon.get("/v1/il", q="Sugar")
    assert [handler["added"] for handler in sugar["handlers"]] == ["foreach", "using", "lock"]
    assert {"type": "MemoryStream", "name": "stream"} in sugar["locals"]
    assert additions(sugar) >= {
        ("foreach", "call", "System.Collections.Generic.List<T>.Enumerator.MoveNext()"),
        ("using", "callvirt", "System.IDisposable.Dispose()"),
        ("lock", "call", "System.Threading.Monitor.Enter(object, ref bool)"),
        (None, "callvirt", "System.IO.Stream.WriteByte(byte)")}
    assert [added for added, opcode, _ in additions(sugar) if opcode == "box"] == ["boxing"]
    assert sugar["instructions"][-1]["offset"] == sugar["il_size"] - 1

    assert "closure" in {added for added, *_ in additions(daemon.get("/v1/il", q="Scaled"))}
    assert daemon.get("/v1/il", q="LoadAsync")["handlers"][0]["added"] == "state machine"


def test_il_leaves_the_same_code_unmarked_when_the_user_wrote_it(daemon):
    listing = daemon.get("/v1/il", q="ByHand")
    assert {added for added, *_ in additions(listing)} == {None}
    assert [handler["added"] for handler in listing["handlers"]] == [None]


def test_reasons_count_the_refusals(daemon):
    reasons = daemon.items("/v1/reasons")
    refusals = [row["reason"] for row in daemon.items("/v1/decisions", inlined="false")]
    assert {row["reason"]: row["count"] for row in reasons if row["count"]} == {
        reason: refusals.count(reason) for reason in refusals}
    assert all(row["meaning"] and row["advice"] for row in reasons)
    assert not any(row["count"] for row in daemon.items("/v1/reasons", until="2001-01-01"))


def test_no_data_for_a_method_that_never_ran(daemon):
    (unused,) = why(daemon, "Unused")
    assert (unused["no_data"], [call["verdict"] for call in unused["calls"]]) == (
        "never_seen", [None])
    assert why(daemon, "IDiscount.Apply")[0]["no_data"] == "no_il"


def test_a_call_in_a_dead_branch_is_unreported(daemon):
    assert why(daemon, "Cart.Folded")[0]["calls"][-1]["verdict"] == "unreported"


def test_no_data_without_optimisation(daemon):
    assert why(daemon, "Cart.Plain")[0]["no_data"] == "not_optimized"


def test_no_data_at_tier_0(lab):
    record(lab, dotnet.build("Explained", runtime=8), env={})
    assert explain(lab, "Cart.Total(int)")["no_data"] == "tier0"
    assert callers_of(explain(lab, "Cart.Guard")) == [
        ("Shop.Cart.Total(int)", None), ("Shop.Cart.Total(string)", None)]


def test_no_data_in_a_debug_build(lab):
    record(lab, dotnet.build("Explained", runtime=8, optimize=False))
    assert explain(lab, "Cart.Total(int)")["no_data"] == "debug_build"


def test_no_data_in_precompiled_code(daemon):
    assert why(daemon, "List<T>.AddWithResize")[0]["no_data"] == "precompiled"


def test_without_a_pdb_all_but_lines_works(lab):
    record(lab, dotnet.build("Explained", runtime=8, pdb=None))
    source = explain(lab, "Cart.Total(int)", "source")
    assert "PDB" in source["no_source"] and source["lines"] == []
    assert [call["verdict"] for call in source["calls"]][:2] == ["refused", "inlined"]
    listing = explain(lab, "Sugar", "il")
    assert [handler["added"] for handler in listing["handlers"]] == ["foreach", "using", "lock"]


def test_a_late_attach_and_a_guarded_call(lab):
    program = lab.start(dotnet.build("Explained", runtime=8), "serve")
    program.expect("ready")
    daemon = lab.daemon()
    daemon.wait_for_process(program.pid)
    program.send()

    def guarded_call():
        reply = daemon.request("/v1/why", q="Cart.Discounted")
        calls = reply.json()["methods"][0]["calls"] if reply.status == 200 else []
        return calls and calls[0]["verdict"] and calls[0]
    call = wait_for(guarded_call, "optimised code")
    assert (call["verdict"], call["targets"]) == ("guarded", ["Shop.Half.Apply(int)"])
    assert why(daemon, "Cart.Sugar")[0]["no_data"] == "before_attach"
