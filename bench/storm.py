"""What a run of a large program costs: the daemon's CPU, the target's, and the database's size."""
import contextlib
import sqlite3
from dataclasses import dataclass
from statistics import median

from bench import workloads
from bench.added_cpu import measure_added_cpu
from bench.measuring import MIB, ROUNDS, Row, cpu_to_finish, daemon_cpu, spread, wait_until_recorded

# Of the target's CPU, for a new build and for a known one.
CPU_LIMITS = {"untiered": (0.10, 0.03), "tiered": (0.08, 0.08)}
# A size does not depend on the speed of the machine.
SIZE_ROUNDS = 3


@dataclass
class Run:
    target_cpu: float
    daemon_cpu: float
    lost: int
    growth: int


def database_size(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT page_count * page_size FROM pragma_page_count, "
                          "pragma_page_size").fetchone()[0]


def watched_run(lab, daemon, workload, mode):
    cpu, size = daemon_cpu(daemon), database_size(daemon.db)
    child = workloads.start(lab, workload, mode)
    target_cpu = cpu_to_finish(child)
    lost = wait_until_recorded(daemon, child.pid)
    return Run(target_cpu, daemon_cpu(daemon) - cpu, lost, database_size(daemon.db) - size)


def new_and_known_runs(lab, workload, mode, count=ROUNDS):
    """In each round, a new daemon and database see the program twice."""
    rounds = []
    for number in range(count):
        daemon = lab.daemon(db=lab.folder / f"{workload}-{mode}{number}.db")
        rounds.append([watched_run(lab, daemon, workload, mode) for _ in range(2)])
        daemon.stop()
    return zip(*rounds)


def daemon_row(name, runs, build, limit):
    shares = [run.daemon_cpu / run.target_cpu for run in runs]
    lost = sum(run.lost for run in runs)
    return Row(f"Daemon CPU: {name}, {build} build",
               f"At most {limit:.0%} of the target's, no loss",
               f"{spread(shares, '{:.1%}')}; {lost} events lost",
               median(shares) <= limit and not lost)


def first_run_row(workload, new):
    first = median(run.growth for run in new)
    share = first / workloads.trace(workload).stat().st_size
    return Row(f"Database, first run: {workload}", "At most 6% of the trace",
               f"{share:.1%}; {first / MIB:.1f} MiB", share <= 0.06)


def further_run_row(name, new, known):
    further = [second.growth / first.growth for first, second in zip(new, known)]
    return Row(f"Database, a further run: {name}", "At most 8% of the first",
               spread(further, "{:.1%}"), median(further) <= 0.08)


def measure_workload(lab, workload, mode):
    new, known = new_and_known_runs(lab, workload, mode)
    name = workloads.title(workload, mode)
    yield daemon_row(name, new, "new", CPU_LIMITS[mode][0])
    yield daemon_row(name, known, "known", CPU_LIMITS[mode][1])
    if mode == "untiered":
        yield first_run_row(workload, new)
        yield further_run_row(name, new, known)


def measure(lab):
    for workload in ("csc", "powershell"):
        for mode in ("untiered", "tiered"):
            yield from measure_workload(lab, workload, mode)
    yield further_run_row(workloads.title("aspnet", "tiered"),
                          *new_and_known_runs(lab, "aspnet", "tiered", min(ROUNDS, SIZE_ROUNDS)))
    for workload in ("csc", "powershell"):
        yield from measure_added_cpu(lab, workload, "untiered")
