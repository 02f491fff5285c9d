"""Today's programs keep every release's promises, which scripts/record-release wrote down."""
import contextlib
import re
import shutil

import pytest

from harness import dotnet, promises
from harness.churn import select
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.promises import broken, recorded

RELEASES = sorted(path.parent.name for path in promises.RELEASES.glob("*/inlinewatch.db"))


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return promises.RELEASES / request.param


@pytest.fixture(scope="module")
def daemon(release):
    with contextlib.closing(Lab()) as lab:
        yield promises.serve_copy(lab, release / "inlinewatch.db")


def faults(promised, ask):
    assert promised
    return [fault for question, answer in promised.items()
            for fault in broken(answer, ask(question), question)
            if not promises.is_correction(fault)]


def test_the_releases_are_kept():
    assert {"1.0.0", "1.1.0"} <= set(RELEASES)


def test_every_reply_keeps_its_fields_columns_and_values(release, daemon):
    assert faults(recorded(release, "replies"), lambda url: promises.reply(daemon, url)) == []


def test_every_command_keeps_its_output_settings_and_exit_status(release, lab):
    folder = promises.command_folder(lab, release / "inlinewatch.db")
    assert faults(recorded(release, "commands"), lambda line: promises.outcome(folder, line)) == []


def test_a_query_leaves_an_old_file_as_it_was(release, lab):
    shutil.copyfile(release / "inlinewatch.db", lab.db)
    assert "Cart.Total" in inlinewatch("why", "--db", lab.db, "Cart.Total").stdout
    assert lab.db.read_bytes() == (release / "inlinewatch.db").read_bytes()


def test_no_option_parameter_field_or_metric_is_gone(release, daemon):
    today = promises.names(daemon)
    for kind, promised in recorded(release, "names").items():
        assert promised and sorted(set(promised) - set(today[kind])) == [], kind


def test_the_views_keep_all_columns_and_rows(release, daemon):
    assert faults(recorded(release, "views"), lambda name: promises.view(daemon.db, name)) == []


def view_definitions(database):
    found = select(database, "SELECT name, sql FROM sqlite_schema WHERE type = 'view'")
    return {name: re.sub("--.*", "", sql).split() for name, sql in found}


def test_a_new_database_has_the_views_of_an_old_one(daemon, lab):
    """A file holds its own views, so the test above says nothing about those of a new file."""
    assert view_definitions(lab.daemon("--no-attach").db) == view_definitions(daemon.db)


def test_recording_goes_on_in_the_old_database(release, lab):
    shutil.copyfile(release / "inlinewatch.db", lab.db)
    inlinewatch("run", "--db", lab.db, "--", *dotnet.build("hello").command(), input="a line\n",
                env=lab.environment(dotnet.UNTIERED))
    for name, promised in recorded(release, "views").items():
        assert promises.view(lab.db, name, f"own AND service = '{lab.service}'")["rows"]
        assert list(broken(promised, promises.view(lab.db, name, "service = 'shop'"), name)) == []


ROWS = [{"a": 1, "b": promises.ANY}, {"a": 2}]


@pytest.mark.parametrize("where, today, expected", [
    ("builds", [{"a": 1, "b": "x", "new": 0}, {"a": 2}], []),
    ("builds", [{"a": 1}, {"a": 2}], ["[0].b is gone"]),
    ("builds", [{"a": "1", "b": None}, {"a": 2}], ["[0].a was 1, and is '1'"]),
    ("builds", [{"a": True, "b": None}, {"a": 2}], ["[0].a was 1, and is True"]),
    ("builds", [{"a": 1.0, "b": None}, {"a": 2}], ["[0].a was 1, and is 1.0"]),
    ("builds", [{"a": 1, "b": None}, {"a": 7}, {"a": 2}], [" had 2 rows, and has 3"]),
    ("findings", [{"a": 1, "b": None}, {"a": 7}, {"a": 2}], []),
    ("findings", [{"a": 2}, {"a": 1, "b": None}], ["[1] is gone"]),
])
def test_only_additions_pass_the_comparison(where, today, expected):
    assert list(broken(ROWS, today, where)) == [where + fault for fault in expected]


@pytest.mark.parametrize("format, before, after, is_kept", [
    ("csv", "a,b\r\n1,2\r\n", "a,b,c\r\n1,2,3\r\n", True),
    ("csv", "a,b\r\n1,2\r\n", "a,c,b\r\n1,3,2\r\n", False),
    ("csv", "a,b\r\n1,2\r\n", "a,b\n1,2\n", False),
    ("text", "A  B\n1  2\n", "A    B  C\n1    2  3\n", True),
    ("text", "A  B\n1  2\n", "B  A\n2  1\n", False),
    ("text", "A  B\n1  2\n", "A  B\n1  -\n", False),
    ("text", "a.cs(1,2): warning IW001: old\n", "a.cs(1,2): warning IW001: new\n", True),
    ("text", "a.cs(1,2): warning IW001: old\n", "a.cs(1,2): warning IW002: old\n", False),
    ("settings", "[a]\nb = 1\n", "[a]\nc =\nb = 1\n", True),
    ("settings", "[a]\nb = 1\n", "[a]\n\n[c]\nb = 1\n", False),
])
def test_each_format_may_only_be_added_to(format, before, after, is_kept):
    read = promises.READERS[format]
    assert (list(broken(read(before), read(after))) == []) == is_kept
