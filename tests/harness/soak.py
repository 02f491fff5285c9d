"""A host on which services are deployed and everything goes wrong, and the audit of its record."""
import collections
import contextlib
import datetime
import http.client
import os
import re
import select as selectors
import signal
import threading
import time

from harness import dotnet, faults
from harness.churn import select
from harness.paths import PROGRAMS
from harness.poison import poisonous, vulnerable
from harness.waiting import DEADLINE_SECONDS, wait_for
from harness.watching import order, slowed, start_watched, stopped, worker_of

SERVICES = ("shop", "mail", "bank")
POISON = "Venom"
# A trace gives its start to the millisecond, and counts from there on another clock.
CLOCK_ERROR = 5000
# The longest pause between attempts to attach, and then the usual patience.
RECOVERY_SECONDS = 120 + DEADLINE_SECONDS
# Their events are more than the 32 MiB that a runtime keeps for us.
OVERFLOWING_COMPILATIONS = 20_000


def now():
    return time.time_ns() // 1000


def sources():
    methods = "".join(f"public static int Run{number}(int value)"
                      " => Steps.Four(Steps.Four(Steps.Four(value)));\n" for number in range(500))
    return {"Soak.cs": (PROGRAMS / "soak" / "Soak.cs").read_text(),
            "Work.cs": f"static class Work<A, B, C, D, E, F> {{\n{methods}}}"}


class Service:
    """One run of tests/programs/soak."""

    def __init__(self, lab, name, version, runtime):
        built = dotnet.build("soak", sources(), runtime=6, defines=[version])
        self.dll = built.copy_to(lab.folder / f"{name}{now()}").dll
        self.name = name
        self.full_name = f"{lab.service}-{name}"
        self.started = now()
        self.child = start_watched(lab, dotnet.Program(self.dll, runtime), env={
            **dotnet.UNTIERED, "INLINEWATCH_SERVICE": self.full_name,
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

    def delays(self):
        """In seconds. Its compilations come every 100 ms, unless something holds it up."""
        times = sorted(after for _, after in self.compilations().values()) or [self.started]
        pauses = [later - earlier for earlier, later in zip(times, times[1:])]
        leaving = re.search(r"^leaving (\d+)", self.child.output, re.MULTILINE)
        return {"start": (times[0] - self.started) / 1e6, "pause": max(pauses, default=0) / 1e6,
                "exit": (self.gone - int(leaving[1])) / 1e6 if leaving else 0}


class Host:
    def __init__(self, lab, chance):
        self.lab = lab
        self.chance = chance
        self.history = []
        self.hung = []
        self.poisonous = []
        self.visitors_exits = []
        self.culprits = set()
        self.daemons = []
        self.start_daemon()
        self.running = {name: self.start_service(name) for name in SERVICES}

    @property
    def daemon(self):
        return self.daemons[-1]

    def start_daemon(self):
        self.daemons.append(self.lab.daemon(env=vulnerable(POISON)))

    def start_service(self, name):
        version = self.chance.choice(["FIRST", "SECOND"])
        self.history.append(Service(self.lab, name, version, self.chance.choice([6, 10])))
        return self.history[-1]

    def any_service(self):
        return self.running[self.chance.choice(SERVICES)]

    def end_round(self):
        """Each visitor has done its harm before it leaves, and the services are recorded on."""
        for child in self.poisonous:
            self.daemon.expect(f"process {child.pid} .* it is set aside", RECOVERY_SECONDS)
        self.await_recovery()
        for child in self.hung:
            self.daemon.wait_for_process(child.pid)
        for child in self.poisonous + self.hung:
            leaving = now()
            assert child.finish() == 0
            self.visitors_exits.append((now() - leaving) / 1e6)
        for child in self.hung:
            self.daemon.wait_for_process(child.pid, "exited")
        self.poisonous, self.hung = [], []

    def finish(self):
        for service in self.running.values():
            service.finish()
            self.daemon.wait_for_process(service.pid, "exited")
        assert self.daemon.stop() == 0

    def await_recovery(self):
        """Until something that each service compiles from now on is stored."""
        since = datetime.datetime.now(datetime.timezone.utc).isoformat()

        def is_recorded(service):
            with contextlib.suppress(OSError, http.client.HTTPException):
                reply = self.daemon.request("/v1/compilations", pid=service.pid, since=since,
                                            limit=1)
                return reply.status == 200 and reply.json()["items"]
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

    def overflow(self):
        # So much code from a file that was gone at the attach is beyond the share of dynamic code.
        with_files = [service for service in self.running.values() if service.dll.exists()]
        if with_files:
            with stopped(worker_of(self.daemon.pid), self.daemon.pid):
                order(self.chance.choice(with_files).child, str(OVERFLOWING_COMPILATIONS))

    def replace_service(self, end, start=None):
        old = self.any_service()
        # Nothing can tell of a program that came and went while nothing could be stored.
        if old.was_recorded:
            end(old)
            self.running[old.name] = (start or self.start_service)(old.name)

    def deploy(self, start=None):
        last_work = self.chance.choice([0, 200, 1500])
        self.replace_service(lambda old: old.finish(last_work), start)

    def start_without_files(self, name):
        with stopped(self.daemon.pid):
            service = self.start_service(name)
            service.dll.unlink()
        return service

    def deploy_and_remove_files(self):
        self.deploy(self.start_without_files)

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
        # Perhaps on a full disk. A poisonous visitor may take the worker from under the request.
        with contextlib.suppress(ConnectionError):
            assert self.daemon.request("/healthz").status in (200, 503)

    def hang_files(self):
        # Else the daemon would have the file open before it hangs.
        with stopped(self.daemon.pid):
            self.hung.append(faults.start_with_hung_file(self.lab, f"hung{now()}"))
        order(self.hung[-1], "First")

    def poison_worker(self):
        self.poisonous.append(start_watched(self.lab, poisonous(POISON)))
        self.culprits.add(self.poisonous[-1].pid)

    TROUBLES = (calm, locked_database, full_disk, slow_worker, stopped_worker)
    EVENTS = (burst, overflow, deploy, deploy_and_remove_files, kill_program, drop_root,
              kill_worker, restart_daemon, hang_files, poison_worker)


def stored_numbers(daemon, service):
    rows = daemon.items("/v1/compilations", pid=service.pid, service=service.full_name)
    arguments = [row["root_instantiation"] or "" for row in rows]
    return [int(re.sub(r"\D", "", text)) for text in arguments
            if re.fullmatch(r"(D\d, ){5}D\d", text)]


def audit(daemon, service):
    """Counts its compilations by what became of them. "silently lost" must not be among those."""
    rows = select(daemon.db, "SELECT id, attached, coverage FROM process WHERE pid = ?"
                  " AND abs(started - ?) < 5000000", service.pid, service.started)
    assert len(rows) == 1, f"process {service.pid} has the rows {rows}"
    process, attached, coverage = rows[0]
    gaps = select(daemon.db, "SELECT started, ended FROM gap WHERE process = ?", process)
    stored = collections.Counter(stored_numbers(daemon, service))
    assert set(stored.values()) <= {1}, f"process {service.pid} has a compilation twice"

    def fate(number, before, after):
        is_in_gap = any(started - CLOCK_ERROR <= after and before - CLOCK_ERROR <= (ended or before)
                        for started, ended in gaps)
        if number in stored:
            return "stored, though in a gap" if is_in_gap else "stored"
        if coverage == "partial" and is_in_gap:
            return "lost in a gap"
        if coverage != "full" and before - CLOCK_ERROR <= (attached or before):
            return "before the attach"
        return "silently lost"

    compilations = service.compilations()
    fates = {number: fate(number, *times) for number, times in compilations.items()}
    if silent := [compilations[number][0] for number in fates if fates[number] == "silently lost"]:
        print(f"process {service.pid} lost some from {min(silent)} to {max(silent)}; gaps: {gaps}")
    return collections.Counter(fates.values())
