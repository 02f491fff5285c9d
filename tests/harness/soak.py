"""A host on which services are deployed and everything goes wrong, and the audit of its record."""
import collections
import contextlib
import os
import re
import select as selectors
import signal
import threading
import time

from harness import dotnet, faults
from harness.churn import select
from harness.poison import poisonous, vulnerable
from harness.waiting import DEADLINE_SECONDS, wait_for
from harness.watching import order, slowed, start_watched, stopped, worker_of

SERVICES = ("shop", "mail", "bank")
# A trace gives its start to the millisecond, and counts from there on another clock.
CLOCK_ERROR = 5000
# The longest pause between attempts to attach, and then the usual patience.
RECOVERY_SECONDS = 120 + DEADLINE_SECONDS


def now():
    return time.time_ns() // 1000


class Service:
    """One run of tests/programs/soak."""

    def __init__(self, lab, name, version, runtime):
        built = dotnet.build("soak", runtime=6, defines=[version])
        self.dll = built.copy_to(lab.folder / f"{name}{now()}").dll
        self.name = name
        self.started = now()
        self.child = start_watched(lab, dotnet.Program(self.dll, runtime), env={
            **dotnet.UNTIERED, "INLINEWATCH_SERVICE": f"{lab.service}-{name}",
            "INLINEWATCH_BUILD": version})
        self.pid = self.child.pid
        self.was_recorded = False
        self.gone = None
        self._watcher = threading.Thread(target=self._await_exit, args=[os.pidfd_open(self.pid)],
                                         daemon=True)
        self._watcher.start()

    def _await_exit(self, handle):
        selectors.select([handle], [], [])
        self.gone = now()
        os.close(handle)

    def finish(self, last_work=0):
        self.child.send(str(last_work))
        assert self.child.finish() == 0
        self._watcher.join()

    def compilations(self):
        """{number: (before, after)}, by the program's own account."""
        lines = re.findall(r"^(\d+) (\d+) (\d+)\n", self.child.output, re.MULTILINE)
        return {int(number): (int(before), int(after)) for number, before, after in lines}

    def longest_delay(self):
        """In seconds: of its exit, or between two compilations, which come every 100 ms."""
        times = sorted([self.started, *(after for _, after in self.compilations().values())])
        delays = [later - earlier for earlier, later in zip(times, times[1:])]
        leaving = re.search(r"^leaving (\d+)", self.child.output, re.MULTILINE)
        return max([*delays, self.gone - int(leaving[1]) if leaving else 0]) / 1e6


class Host:
    def __init__(self, lab, chance):
        self.lab = lab
        self.chance = chance
        self.history = []
        self.visitors = []
        self.daemons = []
        self.start_daemon()
        self.running = {name: self.start_service(name) for name in SERVICES}

    @property
    def daemon(self):
        return self.daemons[-1]

    def start_daemon(self):
        self.daemons.append(self.lab.daemon(env=vulnerable()))

    def start_service(self, name):
        version = self.chance.choice(["FIRST", "SECOND"])
        self.history.append(Service(self.lab, name, version, self.chance.choice([6, 10])))
        return self.history[-1]

    def any_service(self):
        return self.running[self.chance.choice(SERVICES)]

    def end_visits(self):
        while self.visitors:
            self.visitors.pop().kill()

    def await_recovery(self):
        """Until something that each service compiles from now on is stored."""
        since = now()

        def is_recorded(service):
            return select(self.lab.db, "SELECT 1 FROM process p WHERE pid = ? AND (SELECT time"
                          " FROM compilation WHERE process = p.id ORDER BY id DESC LIMIT 1) > ?",
                          service.pid, since)
        wait_for(lambda: all(map(is_recorded, self.running.values())), "recording to resume",
                 RECOVERY_SECONDS)
        for service in self.running.values():
            service.was_recorded = True
        assert self.daemon.request("/healthz").status == 200

    # Troubles that last while something else happens.

    @contextlib.contextmanager
    def suffering(self, troubles):
        with contextlib.ExitStack() as stack:
            # The database's come first, as a stopped worker may be holding its lock.
            for trouble in sorted(troubles, key=self.TROUBLES.index):
                stack.enter_context(trouble(self))
            yield

    def calm(self):
        return contextlib.nullcontext()

    def slow_worker(self):
        return slowed(worker_of(self.daemon.pid), pause=self.chance.uniform(0.2, 3))

    def stopped_worker(self):
        return stopped(worker_of(self.daemon.pid))

    def full_disk(self):
        return faults.failing_writes(self.lab.db)

    def locked_database(self):
        return faults.locked(self.lab.db)

    # Things that happen.

    def burst(self):
        order(self.any_service().child, str(self.chance.randint(100, 600)))

    def replace_service(self, end):
        """Returns the service that runs afterwards."""
        old = self.any_service()
        # Nothing can tell of a program that came and went while nothing could be stored.
        if old.was_recorded:
            end(old)
            self.running[old.name] = self.start_service(old.name)
        return self.running[old.name]

    def deploy(self):
        last_work = self.chance.choice([0, 200, 1500])
        return self.replace_service(lambda old: old.finish(last_work))

    def deploy_and_remove_files(self):
        self.deploy().dll.unlink(missing_ok=True)

    def kill_program(self):
        self.replace_service(lambda old: old.child.kill())

    def drop_root(self):
        order(self.any_service().child, "drop")

    def kill_worker(self):
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker_of(self.daemon.pid), signal.SIGKILL)

    def restart_daemon(self):
        self.daemon.stop(self.chance.choice([signal.SIGTERM, signal.SIGKILL]))
        self.start_daemon()

    def hang_files(self):
        name = f"hung{now()}"
        self.visitors.append(faults.start_with_hung_file(self.lab, name))
        order(self.visitors[-1], "First")

    def poison_worker(self):
        self.visitors.append(start_watched(self.lab, poisonous()))

    TROUBLES = (calm, locked_database, full_disk, slow_worker, stopped_worker)
    EVENTS = (burst, deploy, deploy_and_remove_files, kill_program, drop_root, kill_worker,
              restart_daemon, hang_files, poison_worker)


def stored_numbers(db, process):
    rows = select(db, "SELECT arguments FROM compilation c JOIN tree t ON t.id = c.tree"
                  " JOIN instantiation i ON i.id = t.instantiation WHERE process = ?", process)
    return [int(re.sub(r"\D", "", arguments)) for arguments, in rows
            if re.fullmatch(r"(D\d, ){5}D\d", arguments)]


def audit(db, service):
    """Counts its compilations by what became of them. "silently lost" must not be among those."""
    rows = select(db, "SELECT id, attached, coverage FROM process WHERE pid = ?"
                  " AND abs(started - ?) < 5000000", service.pid, service.started)
    assert len(rows) == 1, f"process {service.pid} has the rows {rows}"
    process, attached, coverage = rows[0]
    gaps = select(db, "SELECT started, ended FROM gap WHERE process = ?", process)
    stored = collections.Counter(stored_numbers(db, process))
    assert set(stored.values()) <= {1}, f"process {service.pid} has a compilation twice"

    def fate(number, before, after):
        is_in_gap = any(started - CLOCK_ERROR <= after and before - CLOCK_ERROR <= (ended or before)
                        for started, ended in gaps)
        if number in stored:
            return "stored, though in a gap" if is_in_gap else "stored"
        if coverage != "full" and is_in_gap:
            return "lost in a gap"
        if coverage != "full" and before - CLOCK_ERROR <= (attached or before):
            return "before the attach"
        print(f"process {service.pid} lost {number} at {before}; its gaps are {gaps}")
        return "silently lost"

    return collections.Counter(fate(number, *times)
                               for number, times in service.compilations().items())
