"""How soon a new process is attached."""
import random
import time

from bench.measuring import Row, interleave, spread
from harness import dotnet

STARTS = 20


def attach_delay(lab, daemon, folder):
    """Milliseconds from the runtime's making its socket until the daemon has logged the attach."""
    # At any phase of the daemon's ticks.
    time.sleep(random.uniform(0.1, 0.2))
    child = lab.start(dotnet.build("hello"), env={"TMPDIR": folder})
    while f"process {child.pid} ({lab.service}) attached" not in daemon.output:
        assert child.process.poll() is None and daemon.process.poll() is None
        time.sleep(0.001)
    attached = time.time()
    made = next(folder.glob(f"dotnet-diagnostic-{child.pid}-*")).stat().st_mtime
    child.finish()
    return 1000 * (attached - made)


def new_folder(lab):
    folder = lab.folder / f"{random.getrandbits(32):x}"
    folder.mkdir()
    return folder


def measure(lab):
    daemon = lab.daemon()
    attach_delay(lab, daemon, lab.temporary)
    known, new = interleave(lambda: attach_delay(lab, daemon, lab.temporary),
                            lambda: attach_delay(lab, daemon, new_folder(lab)), rounds=STARTS)
    for where, delays, limit in (("a known", known, 50), ("a new", new, 250)):
        yield Row(f"Attaching to a new process, in {where} temporary folder", f"Within {limit} ms",
                  spread(delays, "{:.0f} ms"), max(delays) <= limit)
