"""What the commands do for someone at a terminal: completion and progress."""
import os
import pty
import shlex
import subprocess

import pytest

from harness import dotnet
from harness.child import environment, run
from harness.paths import INLINEWATCH, ROOT


def complete(folder, line):
    """`line` has a space wherever bash would break a word."""
    words = [str(INLINEWATCH), *line.split(" ")]
    script = (f"source {ROOT}/completion/inlinewatch; COMP_WORDS=({shlex.join(words)});"
              f'COMP_CWORD={len(words) - 1}; _inlinewatch; printf "%s\\n" "${{COMPREPLY[@]}}"')
    result = run(["bash", "--norc", "-c", script], cwd=folder)
    assert not result.stderr
    return sorted(set(result.stdout.splitlines()) - {""})


@pytest.mark.parametrize("line, expected", [
    ("rec", ["record"]),
    ("import --s", ["--service", "--stats"]),
    ("import --stats ", ["a b.nettrace", "bin"]),
    ("import --assemblies ", ["bin"]),
    ("convert --format s", ["spans", "speedscope"]),
    ("why --format = n", ["ndjson"]),
    ("decisions --tier tier1", ["tier1", "tier1-instrumented"]),
    ("decisions --inlined --sc", ["--scope"]),
    ("decisions --scope ", ["all", "own"]),
    ("record -o a", ["a b.nettrace"]),
    ("record --providers A : 1 : 5 --du", ["--duration"]),
    ("run --db x -- mkfif", ["mkfifo"]),
    ("run ls --s", []),
    ("why ", []),
])
def test_completion(tmp_path, line, expected):
    (tmp_path / "a b.nettrace").touch()
    (tmp_path / "bin").mkdir()
    assert complete(tmp_path, line) == expected


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(lab, on_terminal):
    program = lab.start(dotnet.Program(dotnet.build("worker", runtime=6).dll), "listen")
    program.expect("listening")
    reading, writing = pty.openpty() if on_terminal else os.pipe()
    command = [INLINEWATCH, "record", "--pid", str(program.pid), "--duration", "1500ms",
               "-o", "out"]
    try:
        subprocess.run(command, stderr=writing, env=environment({"TERM": "xterm"}), cwd=lab.folder,
                       check=True, timeout=60)
        shown = b""
        while b"wrote" not in shown:
            shown += os.read(reading, 65536)
    finally:
        os.close(reading)
        os.close(writing)
    assert (b"Recording:" in shown) == on_terminal
    assert shown.split(b"\r\x1b[K")[-1].startswith(b"inlinewatch: wrote")
