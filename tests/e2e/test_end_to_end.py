"""A real program whose verdicts are known from its source, seen through a real daemon."""
from harness import verdicts
from harness.verdicts import line_of

TOTAL = "Shop.Cart.Total(int)"
RETRY = "Shop.Cart.Retry(int)"
CACHED = "noinline per IL/cached result"

# The caller, the callee in Shop.Money, the line's mark, the parent's callee, and the reason.
EXPECTED = {
    TOTAL: [
        (TOTAL, "Twice(int)", "twice", None, None),
        (TOTAL, "Outer(int)", "nested", None, None),
        ("Shop.Money.Outer(int)", "Inner(int)", "outer", "Shop.Money.Outer(int)", None),
        (TOTAL, "Pinned(int)", "pinned", None, CACHED),
        (TOTAL, "Guarded(int)", "catch", None, "has exception handling"),
        (TOTAL, "Large(int)", "large", None, "too many il bytes"),
        (TOTAL, "Add(int)", "add-int", None, None),
        (TOTAL, "Add(long)", "add-long", None, CACHED),
    ],
    RETRY: [
        (RETRY, "Twice(int)", "first", None, None),
        (RETRY, "Twice(int)", "second", None, "within catch region"),
    ],
}


def check_decisions(daemon, root, service, pid):
    rows = daemon.items("/v1/decisions", root=root)
    callees = {row["ordinal"]: row["callee"] for row in rows}
    found = [(row["caller"], row["callee"], row["line"], callees.get(row["parent"]), row["reason"])
             for row in rows]
    expected = [(caller, f"Shop.Money.{callee}", line_of(mark), parent, reason)
                for caller, callee, mark, parent, reason in EXPECTED[root]]
    assert sorted(found, key=repr) == sorted(expected, key=repr)
    assert [row["ordinal"] for row in rows] == list(range(1, len(rows) + 1))
    assert len({row["callsite"] for row in rows}) == len(rows)
    for row in rows:
        assert (row["root"], row["service"], row["pid"]) == (root, service, pid)
        assert (row["tier"], row["discarded"]) == ("optimized", False)
        assert row["placement"] != "unplaced"
        assert row["inlined"] == (row["reason"] is None)
        assert row["depth"] == (1 if row["caller"] == root else 2)
        assert row["file"].endswith("Verdicts.cs")
    return rows


def check_everything(daemon, service, pid):
    total = check_decisions(daemon, TOTAL, service, pid)
    retry = check_decisions(daemon, RETRY, service, pid)

    # Total starts with ldarg.0 and a call; Twice is ldarg.0, ldc.i4.2, mul and ret.
    twice = next(row for row in total if row["callee"] == "Shop.Money.Twice(int)")
    assert (twice["il_offset"], twice["callee_il_size"]) == (1, 4)

    sites = daemon.items("/v1/callsites", caller=RETRY)
    assert [(site["line"], site["verdict"]) for site in sites] == [
        (line_of("first"), "inlined"), (line_of("second"), "refused")]
    assert {site["id"] for site in sites} == {row["callsite"] for row in retry}
    assert daemon.items(f"/v1/callsites/{sites[1]['id']}/history") == [sites[1]]

    [compilation] = daemon.items("/v1/compilations", root=TOTAL)
    assert (compilation["inlined_count"], compilation["refused_count"]) == (4, 4)
    assert compilation["complete"] and compilation["final"] and compilation["native_size"] > 0
    tree = daemon.get(f"/v1/compilations/{compilation['id']}")
    nested = {node["callee"]: [child["callee"] for child in node["children"]]
              for node in tree["decisions"] if node["children"]}
    assert nested == {"Shop.Money.Outer(int)": ["Shop.Money.Inner(int)"]}
    assert (len(tree["decisions"]), tree["unplaced"]) == (7, [])

    overloads = daemon.items("/v1/methods", q="Money.Add")
    assert {(row["name"], row["assembly"]) for row in overloads} == {
        ("Shop.Money.Add(int)", "verdicts"), ("Shop.Money.Add(long)", "verdicts")}
    assert [(row["service"], row["label"]) for row in daemon.items("/v1/builds")] == [
        (service, "v1")]
    return total + retry


def test_known_verdicts_before_and_after_a_restart(lab):
    daemon = lab.daemon()
    program = verdicts.start(lab, daemon)
    before = check_everything(daemon, lab.service, program.pid)
    process = daemon.wait_for_process(program.pid)
    assert daemon.stop() == 0

    daemon = lab.daemon()
    assert check_everything(daemon, lab.service, program.pid) == before
    assert daemon.wait_for_process(program.pid)["id"] == process["id"]
    program.send("later")
    [row] = daemon.wait_for_items("/v1/decisions", root="Cart.Later")
    assert (row["callee"], row["inlined"]) == ("Shop.Money.Inner(int)", True)
    assert program.finish() == 0
    daemon.wait_for_process(program.pid, "exited")
