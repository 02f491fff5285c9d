"""Runs the scenarios of tests/page/ in a browser."""
import shutil

import pytest

from harness.child import Child, run
from harness.paths import ROOT

SCENARIOS = ROOT / "tests" / "page" / "scenarios.js"

needs_browser = pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules" / "playwright-core").exists()),
    reason="needs Node.js and `npm ci`, which scripts/test runs")
needs_firefox = pytest.mark.skipif(
    not (shutil.which("firefox") or shutil.which("firefox-esr")),
    reason="needs Firefox, which scripts/test --all installs")


def browse(scenario, daemon, browser="chromium"):
    run(["node", SCENARIOS, scenario, daemon.url], {"PAGE_BROWSER": browser}, seconds=300)


def start_browsing(lab, scenario, daemon):
    """For a scenario that prints a word whenever the test is to do something."""
    return lab.adopt(Child(["node", SCENARIOS, scenario, daemon.url]))
