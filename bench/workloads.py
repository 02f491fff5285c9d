"""The large programs, run as the scorer runs them, but with only the events that we record."""
import shutil

from harness import dotnet
from harness.lab import Lab
from harness.paths import cached
from harness.scoring import MODES, QUIET, WORKLOADS

LARGE_BUFFER = {"DOTNET_EventPipeCircularMB": "400", "DOTNET_EventPipeRundown": "0"}


def title(workload, mode):
    return f"{workload}, {'JIT storm' if mode == 'untiered' else 'default settings'}"


def start(lab, workload, mode="untiered", env=None, folder=None, wrapper=()):
    """Copies that run at the same time each need a `folder` of their own."""
    program, arguments = WORKLOADS[workload](dotnet.CURRENT, folder or lab.folder)
    return lab.start([*wrapper, *program.command()], *arguments,
                     env={**QUIET, **MODES[mode], **(env or {})})


def trace(workload, mode="untiered", runtime=dotnet.CURRENT):
    """One run's trace, with no stacks and no rundown. It is cached."""
    def make(folder):
        lab = Lab()
        try:
            program, arguments = WORKLOADS[workload](runtime, lab.folder)
            recorded = lab.trace(program, *arguments, env={**LARGE_BUFFER, **QUIET, **MODES[mode]})
            shutil.move(recorded, folder / "run.nettrace")
        finally:
            lab.close()
    version = dotnet.framework_folder(runtime).name
    return cached(f"bench-{workload}-{version}-{mode}", make) / "run.nettrace"
