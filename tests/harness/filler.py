"""Expands comments such as /* 5 STATEMENTS */ into dull C#, on the comment's own line."""
import re

from harness.deploys import bulk
from harness.paths import PROGRAMS


def _locals(count):
    """Each is read twice, so that the compiler keeps it."""
    return (" ".join(f"int v{i} = x + Zero;" for i in range(count))
            + " x = " + " + ".join(f"v{i} * v{i}" for i in range(count)) + ";")


def _links(count):
    names = ["Caller", *(f"Link{i + 1}" for i in range(count))]
    return " ".join(f"static int {name}(int x) => {inner}(x) + 1;"
                    for inner, name in zip(names, names[1:]))


FILLERS = {
    "STATEMENTS": bulk,
    "BRANCHES": lambda count: " ".join(f"if (x == {i}) x++;" for i in range(count)),
    "PARAMETERS": lambda count: ", ".join(f"int p{i}" for i in range(count)),
    "ARGUMENTS": lambda count: ", ".join(["x"] * count),
    "CALLS": lambda count, name: " ".join([f"x = {name}(x);"] * count),
    "LOCALS": _locals,
    "LINKS": _links,
}


def _fill(comment):
    count, kind, *names = comment[0][2:-2].replace(" TO ", " ").split()
    return FILLERS[kind](int(count), *names)


def filled_sources(name):
    """The files of tests/programs/NAME, for the `sources` of dotnet.build."""
    return {path.name: re.sub(r"/\* \d+ [A-Z]+( TO \w+)? \*/", _fill, path.read_text())
            for path in sorted((PROGRAMS / name).glob("*.cs"))}
