"""How long an editor waits for the inlay hints of a whole 5,000-line file."""
import time
from statistics import median

from bench.measuring import ROUNDS, Row, spread
from harness import dotnet
from harness.daemon import inlinewatch
from harness.lsp import Editor

LINES = 5000
TARGET_MILLISECONDS = 50
EDITS = 50
# Two calls in every five lines: the JIT inlines one and refuses the other.
METHOD = """\
    public static int Step{number}(int count)
    {{
        int sum = Twice(count + {number});
        for (int i = 0; i < count; i++)
            sum += Kept(i) ^ {number};
        if (sum > {number})
            sum -= Kept(sum);
        return Twice(sum);
    }}

"""
START = """\
using System.Runtime.CompilerServices;

public static class Large
{
    static int Twice(int x) => x + x;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Kept(int x) => x + 1;

"""
METHODS = LINES // METHOD.count("\n") - 1
SOURCE = START + "".join(METHOD.format(number=number) for number in range(METHODS)) + "}\n"


def milliseconds_for_hints(make_document):
    start = time.monotonic()
    hints = make_document().hints()
    elapsed = 1000 * (time.monotonic() - start)
    assert len(hints) == 4 * METHODS
    return elapsed


def one_session(lab, url):
    """The time of the first hints, and the times after each edit."""
    editor = lab.adopt(Editor("--url", url)).initialize()
    opened = []

    def open_file():
        opened.append(editor.open(lab.folder / "Large.cs", SOURCE))
        return opened[0]

    def edit():
        opened[0].splice(0, 0, "// A new line\n")
        return opened[0]

    first = milliseconds_for_hints(open_file)
    later = [milliseconds_for_hints(edit) for _ in range(EDITS)]
    editor.quit()
    return first, later


def measure(lab):
    program = dotnet.build("Large", {"Large.cs": SOURCE}, library=True)
    inlinewatch("analyze", "--quiet", "--db", lab.db, program.dll)
    daemon = lab.daemon("--no-attach").wait_until_serving()
    sessions = [one_session(lab, daemon.url) for _ in range(ROUNDS)]
    subject = f"All {4 * METHODS:,} hints of a file of {LINES:,} lines"
    for moment, times in (("after an edit", [each for _, later in sessions for each in later]),
                          ("on opening it", [first for first, _ in sessions])):
        yield Row(f"{subject}, {moment}", f"Under {TARGET_MILLISECONDS} ms",
                  f"{spread(times, '{:.0f}')} ms", median(times) < TARGET_MILLISECONDS)
