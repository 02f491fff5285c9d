"""One test's folder, daemons and programs, all removed when the test ends."""
import logging
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.child import Child
from harness.daemon import Daemon
from harness.dotnet import Program

INLINING_PROVIDER = "Microsoft-Windows-DotNETRuntime:0x1018:5"


class Lab:
    def __init__(self):
        # Short, because the path of a socket is limited to 107 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="iw", dir="/tmp"))
        self.folder.chmod(0o755)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.temporary.chmod(0o1777)
        self.db = self.folder / "state" / "history.db"
        self.db.parent.mkdir(mode=0o700)
        # The lab's daemons watch only services whose names start with this.
        self.service = f"t{secrets.token_hex(4)}"
        self._children = []

    def daemon(self, *options, db=None, **daemon_options):
        """Starts a daemon that watches the services named lab.service + anything."""
        if "--no-attach" not in options and "--pid" not in options:
            options = ("--include", f"{self.service}*", *options)
        return self.adopt(Daemon(db or self.db, *options, **daemon_options))

    def environment(self, env=None):
        return {"INLINEWATCH_SERVICE": self.service, "TMPDIR": self.temporary, **(env or {})}

    def start(self, program, *arguments, env=None, **popen_options):
        """Starts a Program, or a command given as a list, as the service lab.service."""
        command = program.command() if isinstance(program, Program) else program
        return self.adopt(Child([*command, *arguments], self.environment(env), **popen_options))

    def trace(self, program, *arguments, env=None, providers=INLINING_PROVIDER, seconds=600):
        """Runs a program to its end while its runtime writes a .nettrace, and returns the path."""
        path = self.folder / f"{secrets.token_hex(4)}.nettrace"
        child = self.start(program, *arguments, env={
            "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": path,
            "DOTNET_EventPipeConfig": providers, "DOTNET_EventPipeOutputStreaming": 1,
            "DOTNET_EventPipeEnableStackwalk": 0, **(env or {})})
        assert child.finish(seconds) == 0, child.output
        return path

    def adopt(self, child):
        self._children.append(child)
        return child

    def close(self):
        for child in reversed(self._children):
            if isinstance(child, Daemon):
                _shut_down(child)
            child.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


def _shut_down(daemon):
    try:
        daemon.stop(seconds=10)
    except subprocess.TimeoutExpired:
        print("the daemon did not stop on SIGTERM")
    # pytest shows this when the test has failed.
    logging.getLogger("daemon").info("%s", daemon.output[-10000:])
