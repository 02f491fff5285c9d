"""Runs the two recipes of docs/changes.md as they are written."""
import os
import re
import shutil

import pytest

from harness import dotnet
from harness.child import run
from harness.paths import BUILD, PROGRAMS, ROOT

UNDER_LOAD, WITHOUT_RUNNING = re.findall(
    r"^```sh\n(.*?)^```", (ROOT / "docs" / "changes.md").read_text(), re.MULTILINE | re.DOTALL)

# The service starts at its first line of input, and stops at its second.
LOAD_TEST = """#!/bin/bash
set -e
coproc dotnet "$1"
service=$COPROC_PID
echo >&"${COPROC[1]}"
read -r _ url <&"${COPROC[0]}"
before=-100 compiled=0
while ((compiled - before > 50)); do
    for page in quote/0/9 report/1/9 quote/2/30 report/2/20 quote/1/5; do
        wrk -t1 -c2 -d1s "$url/$page"
    done
    before=$compiled compiled=$(curl -sS --noproxy '*' "$url/compiled")
done
echo >&"${COPROC[1]}"
wait "$service"
"""


def run_recipe(lab, recipe, status):
    environment = {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}", "TMPDIR": lab.temporary}
    return run(["sh", "-ec", recipe], environment, status=status, cwd=lab.folder, seconds=600)


def check_recipe(lab, recipe):
    for name, defines in (("old", []), ("new", ["PLANTED"])):
        source = (PROGRAMS / "orders" / "Program.cs").read_text()
        dotnet.build("orders", {"Program.cs": source}, assembly="Shop", aspnet=True,
                     defines=defines).copy_to(lab.folder / name)
    (lab.folder / "accepted.rules").write_text("")
    output = run_recipe(lab, recipe, status=1).stdout
    assert re.findall("^regression: (.*?)  ", output, re.MULTILINE) == [
        "Orders.Rounding.HalfUp(long, long)"]
    (lab.folder / "accepted.rules").write_text("refused * -> Rounding.HalfUp\n")
    run_recipe(lab, recipe.splitlines()[-1], status=0)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("wrk"), reason="wrk is not installed")
def test_under_load(lab):
    script = lab.folder / "load-test.sh"
    script.write_text(LOAD_TEST)
    script.chmod(0o755)
    check_recipe(lab, UNDER_LOAD)


def test_without_running(lab):
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])
    check_recipe(lab, WITHOUT_RUNNING)
