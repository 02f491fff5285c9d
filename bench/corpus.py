"""A large database of real recordings, each imported as many processes of several services."""
import contextlib
import itertools
import shutil
import sqlite3
import struct

from bench import workloads
from harness.child import run
from harness.paths import INLINEWATCH

RECORDINGS = [(workload, mode, runtime) for workload in ("ilspycmd", "aspnet", "csc")
              for mode in ("untiered", "tiered") for runtime in (9, 10)]
RECORDINGS.append(("powershell", "untiered", 10))
PID_OFFSET = 89  # in the Trace object of a nettrace file


class Corpus:
    def __init__(self, lab, db, program=INLINEWATCH):
        self.db = db
        self.program = program
        self.imports = itertools.count()
        self.copies = [shutil.copy(workloads.trace(*recording), lab.folder / f"{index}.nettrace")
                       for index, recording in enumerate(RECORDINGS)]

    def decisions(self):
        if not self.db.exists():
            return 0
        with contextlib.closing(sqlite3.connect(self.db)) as db:
            return db.execute("SELECT total(inlined + refused) FROM build").fetchone()[0]

    def grow_to(self, decisions):
        while self.decisions() < decisions:
            number = next(self.imports)
            lap, index = divmod(number, len(RECORDINGS))
            with open(self.copies[index], "r+b") as trace:
                trace.seek(PID_OFFSET)
                trace.write(struct.pack("<I", 1000 + number))
            run([self.program, "import", self.copies[index], "--db", self.db,
                 "--service", f"{RECORDINGS[index][0]}-{lap % 4}"])
