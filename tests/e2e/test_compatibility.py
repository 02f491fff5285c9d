"""Today's programs keep every release's promises, which scripts/record-release wrote down."""
import contextlib
import json
import re
import shutil

import pytest

from harness import dotnet, promises
from harness.daemon import inlinewatch
from harness.lab import Lab

RELEASES = sorted(path.parent.name for path in promises.RELEASES.glob("*/inlinewatch.db"))


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return promises.RELEASES / request.param


@pytest.fixture(scope="module")
def daemon(release):
    with contextlib.closing(Lab()) as lab:
        yield promises.serve_copy(lab, release / "inlinewatch.db")


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def test_the_first_release_is_kept():
    assert "1.0.0" in RELEASES


def test_every_reply_keeps_its_fields_and_values(release, daemon):
    assert [fault for request, promised in recorded(release, "replies").items()
            for fault in promises.broken(promised, promises.reply(daemon, request), request)] == []


def test_the_views_keep_their_columns_and_rows(release, daemon):
    for view, promised in recorded(release, "views").items():
        rows = promises.view_rows(daemon.db, view)
        assert len(rows) == len(promised) > 0
        assert list(promises.broken(promised, rows, view)) == []


def test_no_option_key_field_or_metric_is_gone(release, daemon):
    today = promises.names(daemon)
    for kind, promised in recorded(release, "names").items():
        assert promised and sorted(set(promised) - set(today[kind])) == [], kind


def test_the_gate_reads_the_file_directly(daemon):
    report = inlinewatch("diff", "--db", daemon.db, "--fail-on", "regression", status=1).stdout
    assert re.findall(r"^regression: (.*?)  ", report, re.MULTILINE) == ["Shop.Tax.On(Money, int)"]


def test_recording_goes_on_in_the_old_database(release, lab):
    shutil.copyfile(release / "inlinewatch.db", lab.db)
    inlinewatch("run", "--db", lab.db, "--", *dotnet.build("hello").command(), input="a line\n",
                env=lab.environment(dotnet.UNTIERED))
    rows = promises.view_rows(lab.db, "decisions", where="own")
    assert {row["service"] for row in rows} == {"shop", lab.service}
    assert list(promises.broken(recorded(release, "views")["decisions"], rows)) == []


@pytest.mark.parametrize("today, faults", [
    ([{"a": 1, "b": "x", "new": 0}, {"a": 7}, {"a": 2}], []),
    ([{"a": 1}, {"a": 2}], ["[0].b is gone"]),
    ([{"a": "1", "b": None}, {"a": 2}], ["[0].a was 1, and is '1'"]),
    ([{"a": True, "b": None}, {"a": 2}], ["[0].a was 1, and is True"]),
    ([{"a": 2}, {"a": 1, "b": None}], ["[1] is gone"]),
])
def test_only_additions_pass_the_comparison(today, faults):
    assert list(promises.broken([{"a": 1, "b": promises.ANY}, {"a": 2}], today)) == faults
