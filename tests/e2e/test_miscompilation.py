"""Keeps out an expression that Debian 13's gcc 14.2 compiles wrongly, even at -O0.

It makes `y + flag * *p` of `flag ? y + *p : y`, which reads *p whatever the flag says. The same
goes for | and ^. An `if` is safe. This looks at the text; test_platforms.py asks gcc itself.
"""
import re

import pytest

from harness.paths import ROOT

OPERAND = r"((?:[^?:;,(){}]|\((?:[^()]|\([^()]*\))*\))+)"
# A read through a pointer, a division, or a call on anything but a literal text.
MAY_FAULT = re.compile(r'->|[\[*/%]|\w\((?!")')


def added_to(base, expression):
    base = re.escape(base)
    match = re.fullmatch(rf"{base} [+|^] (.+)|(.+) [+|^] {base}", expression)
    return match[match.lastindex] if match else ""


def risky_choices(source):
    choices = re.findall(rf"\? {OPERAND} : {OPERAND}", " ".join(source.split()))
    return [f"? {first} : {second}" for first, second in choices
            if MAY_FAULT.search(added_to(first, second) + added_to(second, first))]


@pytest.mark.parametrize("source, count", [
    ("order = continues ? claims[i - 1].record->order + 1 : 1;", 1),
    ("return f(!flag ? y\n\t: y | *p, 0);", 1),
    ("size = named ? (size_t)strlen(name) + 1 : 1;", 1),
    ("return flag ? y + z : y;", 0),
    ("return flag ? *p + 1 : 0;", 0)])
def test_the_expression_is_recognised(source, count):
    assert len(risky_choices(source)) == count


def test_no_source_has_the_expression():
    names = set(re.findall(r"\S+\.[ch]\b", (ROOT / "sources.am").read_text()))
    assert len(names) > 100
    assert [(name, choice) for name in sorted(names)
            for choice in risky_choices((ROOT / name).read_text())] == []
