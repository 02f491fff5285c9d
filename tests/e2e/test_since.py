"""`why` and `history` say since when a call has had its verdict."""
import json
import re
import shutil
from datetime import datetime, timezone

import pytest

from harness import deploys, dotnet, promises
from harness.churn import select
from harness.daemon import inlinewatch
from harness.simulated_deploys import simulate
from harness.waiting import wait_for


def call_to(daemon, callee):
    """One that is refused."""
    [method] = daemon.get("/v1/why", q=callee)["methods"]
    return next(call for call in method["callers"] if call["verdict"] == "refused")


def story(daemon, site):
    return [(row["verdict"], row["label"], row["at_least"], row["real_reason"], row["removed"])
            for row in daemon.get(f"/v1/callsites/{site}/history")["changes"]]


@pytest.mark.slow
def test_a_change_outlives_its_builds(lab):
    daemon = lab.daemon()
    start = datetime.now(timezone.utc)
    for number, version in enumerate((1, 2, 2, 2), 1):
        sources = {"Program.cs": deploys.source(version) + f"class Release{number} {{}}"}
        program = dotnet.build("deploy", sources, defines=[f"V{version}"])
        deploys.record(lab, daemon, program, f"v{number}")
    builds = {row["label"]: row["id"] for row in daemon.items("/v1/builds")}
    times = {row["label"]: row["time"] for row in daemon.items("/v1/deploys")}
    call = call_to(daemon, "Helpers.GainsCatch")
    expected = {"verdict": "refused", "build": builds["v2"], "time": times["v2"], "at_least": None,
                "deploys": 3, "earlier_verdict": "inlined", "earlier_build": builds["v1"],
                "real_reason": call["real_reason"], "removed": False}
    assert call["since"] == {**call["since"], **expected}
    assert start.strftime("%FT%H") <= times["v2"]
    [steady] = daemon.get("/v1/why", q="Helpers.Steady")["methods"]
    assert ("v1", "no_record", 4) in [
        (row["since"]["label"], row["since"]["at_least"], row["since"]["deploys"])
        for row in steady["callers"]]
    # Version 2 puts a new call, which is refused, before an old one to the same method.
    added = call_to(daemon, "Helpers.Steady")
    assert (added["since"]["at_least"], added["since"]["earlier_verdict"]) == ("renumbered", None)
    cached = next(row for row in daemon.items("/v1/callsites", build="v1", scope="own")
                  if row["reason"] != row["real_reason"])
    assert daemon.stop() == 0

    config = lab.folder / "inlinewatch.conf"
    config.write_text("[store]\nmax_age = 1s\n")
    daemon = lab.daemon("--config", config)
    wait_for(lambda: len(daemon.items("/v1/builds")) == 2, "two builds to be removed")
    assert call_to(daemon, "Helpers.GainsCatch")["since"] == {**call["since"], "removed": True}
    assert story(daemon, call["callsite"]) == [
        ("inlined", "v1", "no_record", None, True),
        ("refused", "v2", None, call["real_reason"], True)]
    assert story(daemon, added["callsite"])[1][:3] == ("refused", "v2", "renumbered")
    assert story(daemon, cached["id"])[0][3:] == (cached["real_reason"], True)
    assert [row["label"] for row in daemon.items("/v1/deploys")] == ["v3", "v4"]

    sentence = f"refused since build {builds['v2'][:12]} (v2), deployed on {times['v2'][:10]}"
    for words in (("why", "Helpers.GainsCatch"), ("history", call["callsite"])):
        assert sentence in re.sub(r"\s+", " ", daemon.cli(*words).stdout)


def changes_in(db, site):
    reply = inlinewatch("history", "--db", db, "--format", "json", site).stdout
    return json.loads(reply)["changes"]


@pytest.mark.parametrize("build_ids, at_least", [((1, 2), None), ((1, 3), "no_record")])
def test_a_database_of_format_1_has_a_history(lab, build_ids, at_least):
    """An id that is missing may be that of a build which release 1.0.0 has removed."""
    released = shutil.copyfile(promises.RELEASES / "1.0.0" / "inlinewatch.db", lab.db)
    tables = select(released, "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                    " WHERE t.type = 'table' AND c.name = 'build'")
    db = deploys.edited_copy(released, lab.folder, "UPDATE process SET mode = 'tiered';" + "".join(
        f"UPDATE {table} SET {column} = {build_ids[1]} WHERE {column} = 2;"
        for table, column in [("build", "id"), *((name, "build") for name, in tables)]))
    site, old, new = select(db, "SELECT id, a.build, b.build FROM callsites a JOIN callsites b"
                            " USING (id) WHERE a.own AND a.verdict = 'inlined'"
                            " AND b.verdict = 'refused'"
                            " AND a.build = (SELECT hash FROM build WHERE id = 1)")[0]
    assert [(row["verdict"], row["build"], row["at_least"]) for row in changes_in(db, site)] == [
        ("inlined", old, "no_record"), ("refused", new, at_least)]


@pytest.mark.slow
def test_a_simulated_service_has_the_history_that_it_was_given(lab):
    assert simulate(lab.db, deploys=100, sites=1000) > 500
    assert select(lab.db, "SELECT count(*) FROM build") == [(2,)]
