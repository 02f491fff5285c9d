"""Each verdict says where it comes from, and predicted ones never mix with observed ones."""
import json
import sqlite3
from contextlib import closing

import pytest

from harness import dotnet, promises
from harness.child import run
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.paths import BUILD, ROOT

SOURCE = """
static class Shop {
    static int Main(string[] arguments) => Total(arguments.Length) - 1;
    [System.Runtime.CompilerServices.MethodImpl(8)]
    static int Total(int count) => Tax(count) + Fee(count);
    static int Fee(int count) => count + 1;
#if SLOWER
    [System.Runtime.CompilerServices.MethodImpl(8)]
#endif
    static int Tax(int count) => count * 3;
}
"""
NOTE = "These verdicts are predicted"


def ask(db, *arguments):
    return json.loads(inlinewatch(*arguments, "--db", db, "--format", "json").stdout)


@pytest.fixture(scope="module")
def db():
    """Version 1 and then version 2, each first analysed and then run."""
    if not (BUILD / "helper").exists():
        run([ROOT / "scripts" / "build-helper", BUILD / "helper"])
    with closing(Lab()) as lab:
        for label, defines in (("v1", []), ("v2", ["SLOWER"])):
            program = dotnet.build("Shop", {"Shop.cs": SOURCE}, defines=defines)
            inlinewatch("analyze", "-q", "--db", lab.db, "--service", lab.service,
                        "--label", label, program.dll)
            inlinewatch("run", "--db", lab.db, "--label", label, "--sample-hz", "0", "--",
                        *program.command(), env=lab.environment(dotnet.UNTIERED))
        yield lab.db


@pytest.fixture(scope="module")
def builds(db):
    return {(row["label"], row["origin"]): row["id"] for row in ask(db, "builds")["items"]}


def with_verdicts(value):
    if isinstance(value, dict):
        if "verdict" in value or "inlined" in value:
            yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from with_verdicts(item)


def test_code_that_is_run_and_analysed_is_two_builds(db, builds):
    assert sorted(builds) == [("v1", "observed"), ("v1", "predicted"),
                              ("v2", "observed"), ("v2", "predicted")]
    with closing(sqlite3.connect(db)) as connection:
        rows = connection.execute("SELECT build, origin, inlined_count FROM callsites"
                                  " WHERE callee = 'Shop.Fee(int)'").fetchall()
        assert sorted(rows) == sorted((id, origin, 1) for (_, origin), id in builds.items())
        assert set(connection.execute("SELECT build, origin FROM decisions")) == {
            (id, origin) for (_, origin), id in builds.items()}


@pytest.mark.parametrize("origin", ["observed", "predicted"])
def test_every_verdict_has_the_origin_of_its_build(db, builds, origin):
    build = ("--build", builds["v2", origin])
    for question in (["why", "Total"], ["source", "Total"], ["il", "Total"], ["tree", "Total"],
                     ["callsites"], ["decisions"]):
        rows = list(with_verdicts(ask(db, *question, *build)))
        assert {row["origin"] for row in rows if row.get("verdict", True)} == {origin}, question
        assert all(row["origin"] is None for row in rows if not row.get("verdict", True))
        text = inlinewatch(*question, *build, "--db", db).stdout
        assert ("predicted" in text) == (origin == "predicted"), question
    text = inlinewatch("findings", *build, "--db", db, "--format", "markdown").stdout
    assert ("verdicts are predicted" in text) == (origin == "predicted")
    text = inlinewatch("check", "-", *build, "--db", db, input="inlined Total -> Fee").stdout
    assert (NOTE in text) == (origin == "predicted")


def test_only_builds_of_one_origin_are_compared(db, builds):
    def gate(status, *sides):
        reply = json.loads(inlinewatch("diff", "--db", db, "--fail-on", "regression", "--format",
                                       "json", *sides, status=status).stdout)
        return reply["origin_before"], reply["origin_after"], [
            (row["callee"], row["origin"]) for row in reply["items"]]

    observed = ("observed", "observed", [("Shop.Tax(int)", "observed")])
    assert gate(1) == gate(1, "--from", "v1", "--to", "v2") == observed
    assert gate(1, "--from", builds["v1", "predicted"], "--to", builds["v2", "predicted"]) == (
        "predicted", "predicted", [("Shop.Tax(int)", "predicted")])
    assert gate(3, "--from", builds["v1", "predicted"], "--to", builds["v2", "observed"]) == (
        "predicted", "observed", [])


def test_a_name_that_is_no_id_means_the_build_that_can_be_compared(db, builds, lab):
    baseline = lab.folder / "baseline.txt"
    baseline.write_text(
        inlinewatch("baseline", "--db", db, "--build", builds["v1", "predicted"]).stdout)
    for sides in (["--from", builds["v1", "predicted"], "--to", "v2"], ["--baseline", baseline],
                  ["--from", "v1", "--to", builds["v2", "predicted"]]):
        reply = ask(db, "diff", *sides)
        assert [(row["callee"], row["origin"]) for row in reply["items"]] == [
            ("Shop.Tax(int)", "predicted")]


def test_the_same_code_is_not_its_own_previous_build(lab):
    def record(defines):
        program = dotnet.build("Shop", {"Shop.cs": SOURCE}, defines=defines)
        inlinewatch("run", "--db", lab.db, "--sample-hz", "0", "--", *program.command(),
                    env=lab.environment(dotnet.UNTIERED))
        return program

    record([])
    inlinewatch("analyze", "-q", "--db", lab.db, "--service", lab.service, record(["SLOWER"]).dll)
    assert [(row["callee"], row["origin"]) for row in ask(lab.db, "diff")["items"]] == [
        ("Shop.Tax(int)", "observed")]


@pytest.mark.slow
def test_an_analysis_does_not_hide_the_samples_of_a_run(lab):
    program = dotnet.build("Spin", {"Spin.cs": "for (long i = 0; i < 1L << 30; i++) {}"})
    inlinewatch("run", "--db", lab.db, "--sample-hz", "499", "--", *program.command(),
                env=lab.environment(dotnet.UNTIERED))
    sampled = ask(lab.db, "top")
    if not sampled["items"]:
        pytest.skip("the kernel lets nobody sample")
    inlinewatch("analyze", "-q", "--db", lab.db, "--service", lab.service, program.dll)
    assert ask(lab.db, "top") == sampled


@pytest.mark.parametrize("form", ["sarif", "markdown", "github", "gitlab"])
def test_a_reviewer_is_told_of_predictions(db, builds, form):
    for origin in ("observed", "predicted"):
        diff = inlinewatch("diff", "--db", db, "--format", form, "--from", builds["v1", origin],
                           "--to", builds["v2", origin])
        check = inlinewatch("check", "-", "--db", db, "--format", form, "--build",
                            builds["v2", origin], input="inlined Total -> Tax", status=1)
        for result in (diff, check):
            assert ("rests on predicted verdicts" in result.stdout) == (origin == "predicted")


def test_history_and_counts_keep_to_one_origin(db, builds, lab):
    daemon = promises.serve_copy(lab, db)
    for origin in ("observed", "predicted"):
        [call] = daemon.get("/v1/why", q="Tax", build=builds["v2", origin])["methods"][0]["callers"]
        since = call["since"]
        assert (since["build"], since["earlier_build"], since["deploys"], since["at_least"]) == (
            builds["v2", origin], builds["v1", origin], 1, None)

    ran = sum(row["inlined_count"] + row["refused_count"] for row in daemon.items("/v1/builds")
              if row["origin"] == "observed")
    assert sum(row["count"] for row in daemon.items("/v1/timeseries")) == ran
    assert sum(float(line.split()[-1]) for line in daemon.request("/metrics").text.splitlines()
               if line.startswith("inlinewatch_decisions_total")) == ran
    assert daemon.items("/v1/timeseries", build=builds["v1", "predicted"])
