"""Reads placed decisions from a database, and checks them against comments in the source."""
import contextlib
import re
import sqlite3
from pathlib import Path

from harness.child import run
from harness.paths import INLINEWATCH


def read_decisions(db, condition="1"):
    with contextlib.closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        rows = connection.execute(f"SELECT * FROM decisions WHERE {condition}")
        return [dict(row) for row in rows]


def import_decisions(lab, trace):
    """Imports the trace into a database of its own."""
    db = trace.with_suffix(".db")
    run([INLINEWATCH, "import", "--db", db, trace], lab.environment())
    return read_decisions(db)


def _sign(decision):
    if decision["discarded"]:
        return "discarded "
    if decision["guarded"]:
        return "?"
    return "+" if decision["inlined"] else "-"


def check_expectations(decisions, source):
    """Each "expect" comment in `source` must be all that was decided on its line."""
    wrong = []
    for number, text in enumerate(source.read_text().splitlines(), 1):
        expected = re.search(r"expect: (nothing|([-+?]|discarded )(.*))$", text)
        if not expected:
            continue
        found = {(_sign(row), row["callee"], row["placement"]) for row in decisions
                 if row["line"] == number and Path(row["file"]).name == source.name}
        fitting = {(sign, callee, placement) for sign, callee, placement in found
                   if sign == expected[2] and expected[3] in callee and placement == "exact"}
        if found != fitting or len(found) != (expected[1] != "nothing"):
            wrong.append(f"{number}: {text.strip()}: found {found}")
    assert not wrong, "\n".join(wrong)
