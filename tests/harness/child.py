"""A process that a test started, with its output in a file and its input on a pipe."""
import contextlib
import os
import re
import subprocess
import tempfile
from signal import SIGKILL, SIGTERM

from harness.waiting import DEADLINE_SECONDS, wait_for


class Child:
    def __init__(self, command, env=None, **popen_options):
        """`env` adds to the environment; a value of None removes a variable."""
        self.command = [str(word) for word in command]
        self._output = tempfile.TemporaryFile(mode="a+b")
        self.process = subprocess.Popen(
            self.command, env=environment(env), stdin=subprocess.PIPE, stdout=self._output,
            stderr=subprocess.STDOUT, start_new_session=True, **popen_options)
        self.pid = self.process.pid

    @property
    def output(self):
        """Standard output and error so far."""
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def expect(self, pattern, seconds=DEADLINE_SECONDS):
        """Waits until the output matches a regular expression, and returns the match."""
        def look():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output, re.MULTILINE)
            assert match or not ended, f"{self.command} ended without {pattern!r}:\n{self.output}"
            return match
        return wait_for(look, f"{pattern!r} from {self.command}", seconds)

    def send(self, line=""):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def signal(self, number):
        self.process.send_signal(number)

    def finish(self, seconds=DEADLINE_SECONDS):
        """Closes the input, and returns the exit status."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.process.wait(seconds)

    def stop(self, number=SIGTERM, seconds=DEADLINE_SECONDS):
        """Sends a signal, and returns the exit status."""
        self.signal(number)
        return self.process.wait(seconds)

    def kill(self):
        """Ends the process and its process group."""
        if self.process.poll() is None:
            os.killpg(self.pid, SIGKILL)
        self.finish()


def environment(changes=None):
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(command, env=None, status=0, seconds=300, **options):
    """Runs a command to its end and checks its exit status, unless `status` is None."""
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in command], env=environment(env),
                            capture_output=True, timeout=seconds, **options)
    assert status in (None, result.returncode), (
        f"{command} exited with {result.returncode}:\n{result.stdout}\n{result.stderr}")
    return result
