"""Drives tests/programs/churn, and reads a database as a user with sqlite3 would."""
import contextlib
import sqlite3
import urllib.parse

from harness import dotnet
from harness.waiting import wait_for

ROOT = "Work<T>.Run(int)"
DECISIONS = [("Steps.Small(int)", True), ("Steps.Kept(int)", False), ("Steps.Small(int)", True)]


def select(db, sql, *parameters):
    uri = f"file:{urllib.parse.quote(str(db))}?mode=ro"
    with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=60)) as connection:
        return connection.execute(sql, parameters).fetchall()


class Churn:
    """A running copy of the program."""

    def __init__(self, lab, program=None, env=None):
        self.child = lab.start(program or dotnet.build("churn"),
                               env={**dotnet.UNTIERED, **(env or {})})
        self.child.expect("ready")
        self.pid = self.child.pid
        self.compiled = 0

    def compile(self, count):
        self.compiled += count
        self.child.send(str(count))
        self.child.expect(rf"compiled {self.compiled}\.")

    def stored(self, daemon):
        """How many of its compilations of ROOT the daemon shows."""
        return sum(row["root"] == ROOT for row in daemon.items("/v1/compilations", pid=self.pid))

    def wait_until_stored(self, daemon, count):
        wait_for(lambda: self.stored(daemon) >= count, f"{count} compilations")
        assert self.stored(daemon) == count
