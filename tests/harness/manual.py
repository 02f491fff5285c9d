"""Reads the manual: the README, docs/ and the man pages."""
import re
import textwrap
from dataclasses import dataclass

from harness.paths import ROOT

MARKDOWN = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
MAN_PAGES = sorted(ROOT.glob("man/*.[1-8]"))
ROFF_ESCAPES = {r"\e": "\\", r"\&": "", r"\(dq": '"', r"\(ga": "`", r"\-": "-"}
FENCED = re.compile(r"^ *```[^\n]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"(?<=\n\n) {4}\S.*\n(?: {4}.*\n)*")
DISPLAYED = re.compile(r"^\.Bd -(?:literal|unfilled)[^\n]*\n(.*?)^\.Ed|^\.Dl ([^\n]*)",
                       re.MULTILINE | re.DOTALL)
QUOTED_COMMAND = re.compile(r"^\.Ql (inlinewatchd? [\w-].*?)(?: [.,;])?$", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    page: str
    text: str


def _unescaped(roff):
    return re.sub("|".join(map(re.escape, ROFF_ESCAPES)), lambda m: ROFF_ESCAPES[m[0]], roff)


def examples():
    """Every code block and literal display."""
    for page in MARKDOWN:
        for text in (*FENCED.findall(page.read_text()), *INDENTED.findall(prose(page))):
            yield Example(page.name, textwrap.dedent(text).rstrip())
    for page in MAN_PAGES:
        for block, line in DISPLAYED.findall(page.read_text()):
            yield Example(page.name, _unescaped(block or line).rstrip())


def shell_blocks(name):
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs" / name).read_text(),
                      re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def mentioned_commands():
    """The command lines of our programs that stand within a sentence or a table."""
    for page in MARKDOWN:
        for text in re.findall(r"`(inlinewatchd? [^`]*)`", prose(page)):
            yield Example(page.name, text)
    for page in MAN_PAGES:
        for text in QUOTED_COMMAND.findall(page.read_text()):
            yield Example(page.name, _unescaped(text))
