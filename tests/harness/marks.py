"""Scores the marks on a program's calls against what Roslyn says; see tests/programs/CallTruth."""
import contextlib
import functools
import hashlib
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch
from harness.paths import PROGRAMS, cached

ROSLYN = ("Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll",
          "Microsoft.CodeAnalysis.VisualBasic.dll")
# Nothing needs to run: every method of an own assembly is stored.
ENTRY = {"Entry.cs": "static class MarksEntry { static void Main() { } }"}
MODERN = "-define:NET;NETCOREAPP;" + ";".join(f"NET{major}_0_OR_GREATER" for major in range(5, 10))
# CALL_COLUMN_FILE in store/call_list.h. A layout leaves out the empty columns at its end.
FILE_COLUMN = 8


@dataclass(frozen=True)
class Subject:
    """A program, and the arguments of the compiler that made it."""
    program: dotnet.Program
    arguments: list

    @property
    def sources(self):
        return self.program.folder.parent / "src"


@functools.cache
def truth_tool():
    roslyn = dotnet.compiler().folder
    cecil = dotnet.package("Mono.Cecil", "0.11.6") / "lib" / "netstandard2.0" / "Mono.Cecil.dll"
    built = dotnet.build("CallTruth", references=[cecil, *(roslyn / name for name in ROSLYN)])

    def patch(folder):
        built.copy_to(folder)
        run(built.command("patch", roslyn / ROSLYN[0], folder / ROSLYN[0]), dotnet.BUILD_TOOL)
    return dotnet.Program(cached(f"patched-{built.folder.parent.name}", patch) / built.dll.name)


def compile_subject(name, sources, options=(), runtime=dotnet.CURRENT, compiler="csc.dll"):
    arguments = ["-nologo", "-noconfig", "-deterministic", "-optimize+", "-debug:portable",
                 "-target:exe", f"-out:../bin/{name}.dll", *options,
                 *(f"-reference:{file}" for file in dotnet.reference_assemblies(runtime)),
                 *sorted(sources)]

    def make(folder):
        dotnet.write_sources(folder / "src", sources)
        (folder / "bin").mkdir()
        run(dotnet.compiler(name=compiler).command(*arguments), dotnet.BUILD_TOOL,
            cwd=folder / "src", seconds=900)
        dotnet.write_runtime_config(folder / "bin" / f"{name}.dll", dotnet.CURRENT, [dotnet.CORE])
    digest = hashlib.sha256(repr((dotnet.sdk_folder(), sources, arguments)).encode()).hexdigest()
    folder = cached(f"marked-{name}-{digest[:16]}", make)
    return Subject(dotnet.Program(folder / "bin" / f"{name}.dll"), arguments)


def c_sharp(name, sources, options=(), runtime=dotnet.CURRENT):
    options = ["-unsafe", "-langversion:14", "-main:MarksEntry", "-warn:0", *options]
    return compile_subject(name, {**sources, **ENTRY}, options, runtime)


def embedded_sources(assembly):
    def extract(folder):
        run(truth_tool().command("extract", assembly, folder), dotnet.BUILD_TOOL)
    folder = cached(f"sources-{assembly.stem}-{assembly.parents[2].name}", extract)
    return {file.name: file.read_bytes() for file in sorted(folder.glob("*.cs"))}


def truth(subject):
    """By method token and IL offset, the places of each call that is written in source."""
    tool = truth_tool()

    def make(folder):
        listed = run(tool.command("list", subject.program.dll, *subject.arguments),
                     dotnet.BUILD_TOOL, cwd=subject.sources, seconds=900)
        (folder / "calls.txt").write_text(listed.stdout)
    folder = cached(f"truth-{subject.sources.parent.name}-{tool.folder.name[-16:]}", make)
    places = {}
    for line in (folder / "calls.txt").read_text().splitlines():
        token, offset, *spans = line.split()
        places[int(token), int(offset)] = [tuple(map(int, span.split(","))) for span in spans]
    return places


def sources_in(folder):
    files = sorted(Path(folder).rglob("*.cs"))
    return {f"{number}-{file.name}": file.read_bytes() for number, file in enumerate(files)}


def samples(*options):
    return c_sharp("Marks", {file.name: file.read_bytes()
                             for file in sorted((PROGRAMS / "Marks").glob("*.cs"))}, options)


def visual_basic():
    runtime = next(file for file in dotnet.reference_assemblies()
                   if file.name == "Microsoft.VisualBasic.Core.dll")
    sources = {"Samples.vb": (PROGRAMS / "Marks" / "Samples.vb").read_bytes()}
    options = ["-nostdlib", f"-vbruntime:{runtime}", '-define:_MYTYPE="Empty"', "-optioninfer+"]
    return compile_subject("BasicMarks", sources, options, compiler="vbc.dll")


def scriban():
    return c_sharp("Scriban", sources_in(dotnet.package("Scriban", "5.5.1") / "src"))


def polyfill():
    """Its files for .NET 6, which fill in what that version lacks."""
    folder = dotnet.package("Polyfill", "11.4.5") / "contentFiles" / "cs" / "net6.0"
    features = ("Memory", "ValueTask", "RuntimeInformation", "ValueTuple", "AsyncInterfaces",
                "Compression", "Unsafe", "Numerics", "Http")
    symbols = ["AllowUnsafeBlocks", *(f"Feature{feature}" for feature in features)]
    return c_sharp("Polyfill", sources_in(folder), [f"-define:{';'.join(symbols)}"], runtime=6)


def shouldly():
    assembly = dotnet.package("Shouldly", "4.3.0") / "lib" / "net9.0" / "Shouldly.dll"
    references = [dotnet.package(name, version) / "lib" / "net7.0" / f"{name}.dll"
                  for name, version in (("DiffEngine", "11.3.0"), ("EmptyFiles", "4.4.0"))]
    return c_sharp("Shouldly", embedded_sources(assembly),
                   [MODERN, *(f"-reference:{file}" for file in references)])


@dataclass(frozen=True)
class Outcome:
    """Of one call instruction."""
    file: str
    kind: str  # in place, unmarked, wrong; or added, for the compiler's own call without a mark
    is_written: bool
    description: str


class Score:
    def __init__(self, outcomes):
        self.instructions = len(outcomes)
        self.written = sum(outcome.is_written for outcome in outcomes)
        self.in_place = sum(outcome.kind == "in place" for outcome in outcomes)
        self.share = self.in_place / self.written
        self.wrong = [outcome.description for outcome in outcomes if outcome.kind == "wrong"]
        self.unmarked = [outcome.description for outcome in outcomes if outcome.kind == "unmarked"]

    def __str__(self):
        """As a row of the table in docs/accuracy.md."""
        return (f"{self.instructions:,} | {self.written:,} | {100 * self.share:.1f} | "
                f"{len(self.wrong)}")


def _is_in_place(call, places):
    """A mark that would run over several lines ends early."""
    start, end = (call["line"], call["column"]), (call["end_line"], call["end_column"])
    return any(start == place[:2] and (end == place[2:] or place[0] < place[2] and end < place[2:])
               for place in places)


def _judge(file, call, places):
    if call["mark"] == "call":
        kind = "in place" if _is_in_place(call, places) else "wrong"
    else:
        kind = "unmarked" if places else "added"
    name = Path(call["file"] or file).name
    return Outcome(name, kind, bool(places),
                   f"{name}:{call['line']}:{call['column']} {call['callee']}, written at {places}")


def _stored_calls(lab, subject):
    """Each call of the program with its method's file, by method token and IL offset."""
    db = lab.db.with_name(f"{subject.sources.parent.name}.db")
    inlinewatch("import", lab.trace(subject.program), "--db", db)
    with contextlib.closing(sqlite3.connect(db)) as connection:
        tokens = dict(connection.execute("SELECT method, token FROM body WHERE flags & 1"))
        # A constructor also has the calls of fields in the other files of a partial class.
        scattered = connection.execute(
            "SELECT DISTINCT method FROM body JOIN call_list ON body = id"
            " WHERE length(layout) > ? AND flags & 1", [FILE_COLUMN]).fetchall()
    daemon = lab.daemon("--no-attach", db=db)
    paths = [f"/v1/files/{file['id']}" for file in daemon.items("/v1/files", scope="own")]
    paths += [f"/v1/methods/{method}" for (method,) in scattered]
    replies = [daemon.get(path) for path in paths]
    daemon.stop()
    return {(tokens[int(call["caller_id"])], call["il_offset"]): (reply["file"], call)
            for reply in replies for call in reply["calls"]}


def outcomes(lab, subject):
    """A written call that the replies leave out counts as unmarked."""
    written = truth(subject)
    calls = _stored_calls(lab, subject)
    missing = [Outcome("", "unmarked", True, f"{key} is not listed")
               for key in written.keys() - calls.keys()]
    return missing + [_judge(file, call, written.get(key, []))
                      for key, (file, call) in calls.items()]
