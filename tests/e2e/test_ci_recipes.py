"""Runs the recipes for CI, in docs/ and examples/, as they are written."""
import json
import os
import re
import shutil

import pytest
import yaml

from harness import dotnet, manual, solutions
from harness.child import run
from harness.paths import BUILD, PROGRAMS, ROOT

UNDER_LOAD, WITHOUT_RUNNING = manual.shell_blocks("changes.md")
WRITE_BASELINE, GATE = manual.shell_blocks("pull-requests.md")
EXAMPLES = ROOT / "examples"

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


def run_recipe(lab, recipe, status, **variables):
    environment = {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}", "TMPDIR": lab.temporary,
                   **variables}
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


def run_job(lab, commands, status, **variables):
    return run_recipe(lab, commands, status, **dotnet.BUILD_TOOL, **variables)


@pytest.fixture(scope="module")
def pull_request(module_lab):
    """A repository with a solution and its baseline, in which a library has since regressed."""
    solutions.write_shop(module_lab.folder)
    shutil.copy(EXAMPLES / "Inlining.targets", module_lab.folder)
    run(["git", "init", "--quiet"], cwd=module_lab.folder)
    run_job(module_lab, WRITE_BASELINE, status=0)
    solutions.regress(module_lab.folder)
    return module_lab


@pytest.mark.slow
def test_the_recipe_for_a_pull_request(pull_request):
    assert f"regression: {solutions.REGRESSED}" in run_job(pull_request, GATE, status=1).stdout
    [shown] = [example.text for example in manual.examples() if "format 1" in example.text
               and example.page == "pull-requests.md"]
    assert {line for line in shown.splitlines() if "runtime" not in line} <= set(
        (pull_request.folder / "inlining.baseline").read_text().splitlines())


@pytest.mark.slow
def test_github_actions(pull_request):
    workflow = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())
    _install, *steps = [step["run"] for step in workflow["jobs"]["inlining"]["steps"]
                        if "run" in step]
    summary = pull_request.folder / "summary.md"
    output = run_job(pull_request, "\n".join(steps), status=1, GITHUB_STEP_SUMMARY=summary,
                     GITHUB_WORKSPACE=pull_request.folder,
                     RUNNER_TEMP=pull_request.temporary).stdout
    assert re.search(r"^::error file=Lib/Lib\.cs,line=\d+.*Pricer\.Round", output, re.MULTILINE)
    assert "catch handler" in summary.read_text()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    assert run(["actionlint", EXAMPLES / "github-actions.yml"]).stdout == ""


@pytest.mark.slow
def test_gitlab_ci(pull_request):
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["inlining"]
    run_job(pull_request, "\n".join(job["script"]), status=1, CI_PROJECT_DIR=pull_request.folder)
    [issue] = json.loads((pull_request.folder / job["artifacts"]["reports"]["codequality"])
                         .read_text())
    assert issue["location"]["path"] == "Lib/Lib.cs" and "Pricer.Round" in issue["description"]
    assert "<html" in (pull_request.folder / job["artifacts"]["paths"][0]).read_text()


@pytest.mark.slow
def test_msbuild(pull_request):
    gate, write = re.findall(r"dotnet msbuild \S+(?: -\S+)?",
                             (EXAMPLES / "Inlining.targets").read_text())
    assert f"error : regression: {solutions.REGRESSED}" in run_job(pull_request, gate, 1).stdout
    run_job(pull_request, f"{write} -property:Baseline=accepted", status=0)
    assert "Round(long) #1 | refused" in (pull_request.folder / "accepted").read_text()
