"""What Visual Basic and F# generate belongs to its source method, as what C# generates does."""
import functools
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS, TOOLS
from harness.placed import read_decisions

MODULE_FORMER_NAMES = 1 << 8
# Makes a new database name methods as a migrated one does in the modules that 1.0.0 stored.
KEEP_FORMER_NAMES = f"""CREATE TRIGGER former AFTER INSERT ON module BEGIN
    UPDATE module SET flags = flags | {MODULE_FORMER_NAMES} WHERE id = new.id; END"""


@dataclass(frozen=True)
class Language:
    build: object
    source: object
    task: str
    # These three are the task's state machine as the JIT and as 1.0.0 name it, and a lambda.
    compiled_task: str
    former_task: str
    compiled_lambda: tuple

    def expected(self):
        """By line: the method that calls Rate there."""
        found = (re.search(r"(?:'|//) = (.*)$", line) for line in self.lines())
        return {number: f"Ledger.{name[1]}" for number, name in enumerate(found, 1) if name}

    def lines(self):
        return self.source.read_text().splitlines()


BASIC = Language(
    functools.partial(dotnet.build_basic, "BasicParts"), PROGRAMS / "BasicParts" / "Parts.vb",
    "Ledger.Book.Later(int)", "Ledger.Book+VB$StateMachine_5_Later:MoveNext()",
    "Ledger.Book.VB$StateMachine_5_Later.MoveNext()",
    ("Ledger.Book+_Closure$__:_Lambda$__3-0(int)", "Ledger.Book.Plain().lambda1(int)"))
FSHARP = Language(
    functools.partial(dotnet.build_fsharp, "FSharpParts"), PROGRAMS / "FSharpParts" / "Parts.fs",
    "Ledger.Sums.later(int)", "Ledger.Sums+later@34:MoveNext()",
    "Ledger.Sums.later@closure1.MoveNext()",
    ("Ledger.Sums+total@30:Invoke(int)", "Ledger.Sums.total(int, FSharpList<int>).lambda2(int)"))


@pytest.fixture(scope="module", name="language", params=[
    pytest.param(BASIC, id="basic"), pytest.param(FSHARP, id="fsharp", marks=pytest.mark.slow)])
def each_language(request):
    return request.param


def record(lab, db, program, label):
    inlinewatch("run", "--db", db, "--label", label, "--sample-hz", "0",
                "--own", program.dll.stem, "--", *program.command(),
                env=lab.environment(dotnet.UNTIERED))


@pytest.fixture(scope="module")
def db(module_lab, language):
    path = module_lab.folder / f"{language.source.suffix[1:]}.db"
    record(module_lab, path, language.build(), "first")
    return path


def ask(db, *arguments):
    return json.loads(inlinewatch(*arguments, "--db", db, "--format", "json").stdout)


def calls_to_rate(db):
    return {row["line"]: row["caller"] for row in read_decisions(db)
            if row["callee"] == "Ledger.Rates.Rate(int)"}


def owner_of(name):
    return name[:name.index(")") + 1]


def test_each_call_is_in_a_part_of_its_source_method(language, db):
    assert len(language.expected()) > 10
    # The adapter that AddressOf needs has no line.
    found = set(calls_to_rate(db).values())
    assert found == set(language.expected().values())
    assert {line: caller for line, caller in calls_to_rate(db).items() if line}.items() <= (
        language.expected().items())


def test_why_and_source_show_the_calls_under_the_source_method(language, db):
    for line, name in language.expected().items():
        if "adapter" in name:
            continue
        explained = {method["name"]: method for method in ask(db, "why", owner_of(name))["methods"]}
        assert any(call["line"] == line and call["verdict"] == "inlined"
                   for call in explained[name]["calls"]), name
        assert any(call["line"] == line and "Rate(" in call["callee"]
                   for call in ask(db, "source", owner_of(name))["calls"]), name


def test_the_tree_of_a_task_is_that_of_its_state_machine(language, db):
    text = inlinewatch("tree", "--db", db, language.task.removeprefix("Ledger.")).stdout
    assert f"{language.task}.MoveNext()" in text and "Rates.Audit" in text


def test_the_compilers_own_catch_is_no_finding(db):
    assert "MoveNext() cannot be inlined" not in inlinewatch("findings", "--db", db).stdout


def test_a_compiled_name_means_that_one_method(language, db):
    for compiled, name in ((language.compiled_task, f"{language.task}.MoveNext()"),
                           language.compiled_lambda):
        frame = "at " + compiled.replace("+", ".").replace(":", ".")
        for typed in (compiled, frame):
            assert [method["name"] for method in ask(db, "why", typed)["methods"]] == [name]


@pytest.mark.slow
def test_renumbering_changes_no_identity(language):
    def identities(*defines):
        rows = run([TOOLS / "list_methods", language.build(defines).dll]).stdout.splitlines()
        return {tuple(row.split("\t")[2:]) for row in rows if "\tLedger." in row}
    before, after = identities(), identities("EDITED")
    assert before < after
    assert all("earlier" in name.lower() for _, name in after - before)


def changes(db, old, new):
    return {(row["kind"], row["callee"], row["sites"])
            for row in ask(db, "diff", "--from", old, "--to", new)["items"]}


@pytest.mark.slow
def test_diff_follows_the_calls_through_renumbering(lab, language):
    record(lab, lab.db, language.build(), "first")
    record(lab, lab.db, language.build(["EDITED"]), "edited")
    record(lab, lab.db, language.build(["EDITED", "SLOWER"]), "slower")
    assert changes(lab.db, "first", "edited") == set()
    assert changes(lab.db, "first", "slower") == {
        ("regression", "Ledger.Rates.Rate(int)", len(language.expected()))}


@pytest.mark.slow
def test_a_build_with_the_names_of_1_0_0_is_still_compared(lab, language):
    def execute(statement):
        with closing(sqlite3.connect(lab.db, isolation_level=None)) as connection:
            connection.execute(statement)
    record(lab, lab.db, dotnet.build("hello"), "other")
    execute(KEEP_FORMER_NAMES)
    record(lab, lab.db, language.build(), "old")
    execute("DROP TRIGGER former")
    former = set(calls_to_rate(lab.db).values())
    assert language.former_task in former

    record(lab, lab.db, language.build(), "old")
    assert {row["caller"] for row in read_decisions(lab.db) if "Rate(" in row["callee"]} == former
    record(lab, lab.db, language.build(["EDITED"]), "edited")
    record(lab, lab.db, language.build(["EDITED", "SLOWER"]), "slower")
    assert changes(lab.db, "old", "edited") == changes(lab.db, "edited", "old") == set()
    everywhere = ("Ledger.Rates.Rate(int)", len(language.expected()))
    assert changes(lab.db, "old", "slower") == {("regression", *everywhere)}
    assert changes(lab.db, "slower", "old") == {("improvement", *everywhere)}


def test_asm_lists_a_task_and_a_lambda_with_their_refusals(lab, language):
    program = language.build()
    for name, listed in ((language.task.removeprefix("Ledger.").upper(), language.compiled_task),
                         language.compiled_lambda[::-1]):
        text = inlinewatch("run", "--asm", name, "--report", "-", "--own", program.dll.stem, "--",
                           *program.command(), env=lab.environment(dotnet.UNTIERED)).stdout
        [header] = re.findall(r"^; Assembly listing for method (.*)$", text, re.M)
        assert header.startswith(listed)
        assert re.search(r"Rates:Audit\(.*; refused: ", text)
