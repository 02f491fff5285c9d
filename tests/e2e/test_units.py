"""Runs each C unit test, built with ASan and UBSan, so that one report covers every test."""
import re

import pytest

from harness.child import run
from harness.paths import ROOT, SANITIZED_BUILD

UNITS = sorted(file.stem for file in (ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    result = run([SANITIZED_BUILD / "tests" / "unit" / name], {"srcdir": ROOT}, cwd=ROOT,
                 errors="replace")
    assert re.search(r"PASSED +\] [1-9]", result.stdout + result.stderr)
