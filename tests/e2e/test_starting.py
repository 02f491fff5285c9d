"""What the daemon and the scripts say and do on a machine that lacks something."""
import os
import shutil
import signal

from harness.child import Child
from harness.paths import INLINEWATCHD
from harness.waiting import wait_for
from harness.watching import worker_of


def test_a_worker_that_cannot_be_started_says_why(lab):
    program = lab.folder / "inlinewatchd"
    shutil.copy(INLINEWATCHD, program)
    daemon = lab.adopt(Child([program, "--no-attach", "--config", "/dev/null", "--db", lab.db,
                              "--listen", "127.0.0.1:0"]))
    daemon.expect("listening on")
    first = worker_of(daemon.pid)
    program.chmod(0o644)
    os.kill(first, signal.SIGKILL)
    daemon.expect("cannot start the worker from /proc/self/exe: Permission denied")

    program.chmod(0o755)
    wait_for(lambda: worker_of(daemon.pid) != first, "another worker")
