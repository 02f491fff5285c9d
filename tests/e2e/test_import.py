"""`inlinewatch import`, on traces that runtimes and other tools wrote."""
import collections
import gzip
import json
import os
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from harness import dotnet, traces
from harness.child import run
from harness.daemon import inlinewatch
from harness.lab import INLINING_PROVIDER
from harness.paths import PUBLIC_TRACES, TOOLS

WORK = {"Worker.Small(int)": True, "Worker.Guarded(int)": False}


@pytest.fixture(scope="module")
def worker():
    return dotnet.build("worker", runtime=6)


@pytest.fixture(scope="module")
def trace(module_lab, worker):
    return module_lab.trace(dotnet.Program(worker.dll), "work", env=dotnet.UNTIERED)


def query(db, sql):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()


def stored_counts(db):
    return dict(query(db, "SELECT inlined, count(*) FROM decisions GROUP BY 1"))


def public_counts():
    if not (PUBLIC_TRACES / "counts.tsv").exists():
        pytest.skip(f"no public traces in {PUBLIC_TRACES}")
    counts = collections.defaultdict(dict)
    for line in (PUBLIC_TRACES / "counts.tsv").read_text().splitlines():
        file, provider, event_id, count = line.split("\t")
        counts[PUBLIC_TRACES / file][provider, int(event_id)] = int(count)
    return counts


def test_public_traces_import_with_the_listed_counts(lab):
    counts = public_counts()
    for file, expected in counts.items():
        assert traces.event_counts(file) == expected, file
    result = inlinewatch("import", "--db", lab.db, *counts)
    assert stored_counts(lab.db) == {1: 123, 0: 86}
    report = inlinewatch("import", PUBLIC_TRACES / "filtrace-jit.nettrace").stdout
    assert "No findings.\nNo own code could be judged" in report
    assert result.stderr.count("has no inlining events") == len(counts) - 1


def test_a_report_without_a_database_keeps_nothing(lab, trace):
    before = sorted(lab.folder.rglob("*"))
    result = inlinewatch("import", trace, cwd=lab.folder, env={"HOME": lab.folder})
    assert "Worker.Guarded(int)" in result.stdout and "catch" in result.stdout
    assert sorted(lab.folder.rglob("*")) == before
    report = json.loads(inlinewatch("import", trace, "--format", "json").stdout)
    assert "Worker.Guarded(int)" in [finding["callee"] for finding in report["items"]]


@pytest.mark.parametrize("form", ["gzip", "gzip members", "zip", "stored zip", "pipe", "gzip pipe"])
def test_every_wrapping_gives_the_same_decisions(lab, trace, form):
    content = trace.read_bytes()
    file = lab.folder / "wrapped"
    if form.endswith("zip") and not form.startswith("gzip"):
        method = zipfile.ZIP_DEFLATED if form == "zip" else zipfile.ZIP_STORED
        with zipfile.ZipFile(file, "w", method) as archive:
            archive.writestr("a.nettrace", content)
    elif form == "gzip members":
        file.write_bytes(gzip.compress(content[:999]) + gzip.compress(content[999:]) + bytes(9))
    else:
        file.write_bytes(gzip.compress(content) if "gzip" in form else content)
    if "pipe" in form:
        result = inlinewatch("import", "--db", lab.db, "-", input=file.read_bytes(), text=False)
    else:
        result = inlinewatch("import", "--db", lab.db, file)
    assert not result.stderr
    assert traces.verdicts(lab.db, "Worker.Work") == WORK


def test_importing_twice_adds_nothing(lab, trace):
    inlinewatch("import", "--db", lab.db, "--service", "shop", "--label", "v1", trace)
    first = traces.rows(lab.db, "decisions")
    again = inlinewatch("import", "--db", lab.db, trace, trace)
    assert "imported already" in again.stderr
    assert traces.rows(lab.db, "decisions") == first
    assert [(row["service"], row["label"]) for row in traces.rows(lab.db, "builds")] == [
        ("shop", "v1")]


def test_a_cut_trace_keeps_its_whole_compilations(lab, trace):
    def trees(db):
        found = collections.defaultdict(list)
        for row in traces.rows(db, "decisions"):
            found[row["compilation"]].append((row["inlined"], row["reason"]))
        return [found[row["id"]] for row in traces.rows(db, "compilations") if row["complete"]]

    content = trace.read_bytes()
    inlinewatch("import", "--db", lab.db, trace)
    whole = trees(lab.db)
    kept = []
    for size in sorted([5, 60, len(content) - 1, *random.Random(1).sample(range(len(content)), 8)]):
        file, db = lab.folder / f"{size}.nettrace", lab.folder / f"{size}.db"
        file.write_bytes(content[:size])
        assert f"{file} was cut" in inlinewatch("import", "--db", db, file).stderr
        kept.append(trees(db))
        assert kept[-1] == whole[:len(kept[-1])]
    assert kept[-1] == whole and any(0 < len(part) < len(whole) for part in kept)


def test_a_cut_gzip_file_is_a_cut_trace(lab, trace):
    packed = gzip.compress(trace.read_bytes())
    file = lab.folder / "cut.nettrace.gz"
    file.write_bytes(packed[:len(packed) // 2])
    assert "was cut" in inlinewatch("import", "--db", lab.db, file).stderr
    assert traces.rows(lab.db, "compilations")


def test_damage_is_an_error_that_keeps_what_came_before(lab, trace):
    content = trace.read_bytes()
    at = content.rindex(b"SPBlock")
    file = lab.folder / "damaged.nettrace"
    file.write_bytes(content[:at - 15] + b"\xff" * 30 + content[at + 15:])
    result = inlinewatch("import", "--db", lab.db, file, status=3)
    assert f"{file}: the trace is damaged at byte {at - 15}" in result.stderr
    assert traces.verdicts(lab.db, "Worker.Work") == WORK


@pytest.mark.parametrize("content, named", [
    (b"", "empty"),
    (b"just some text\n", "not a nettrace file"),
    (b"\x14\0\0\0!FastSerialization.1\x05\x05\x01" + bytes(99), "netperf"),
    (b"\x14\0\0\0!FastSerialization.1\x05\x05\x01" + b"Etlx.TraceLog" + bytes(99), "ETLX"),
    (b"\0\0\1\0" + bytes(68) + b"\2\0\2\xc0" + bytes(999), "ETL"),
    (b"Nettrace\0\0\0\0\6\0\0\0\0\0\0\0" + bytes(99), "version 6"),
    (gzip.compress(b'{"traceEvents": []}'), "JSON"),
    ("Nettrace\x14".encode("utf-16"), "PowerShell"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_other_files_are_named_and_change_nothing(lab, trace, content, named):
    file = lab.folder / "input"
    file.write_bytes(content)
    result = inlinewatch("import", "--db", lab.db, file, status=3)
    assert f"{file}: " in result.stderr and named in result.stderr
    assert not lab.db.exists()

    inlinewatch("import", "--db", lab.db, file, trace, status=3)
    before = lab.db.read_bytes()
    inlinewatch("import", "--db", lab.db, file, status=3)
    assert lab.db.read_bytes() == before
    assert traces.verdicts(lab.db, "Worker.Work") == WORK


def test_a_trace_of_mono_is_named(lab):
    """The program only borrows the name of Mono's provider."""
    provider = "Microsoft-DotNETRuntimeMonoProfiler"
    source = f'new System.Diagnostics.Tracing.EventSource("{provider}").Write("Loaded");'
    file = lab.folder / "mono.nettrace"
    inlinewatch("record", "--providers", provider, "-o", file, "--",
                *dotnet.build("LikeMono", {"Program.cs": source}).command(), env=lab.environment())
    assert "runs on Mono" in inlinewatch("import", file).stderr


def test_wrong_paths_are_explained(lab, trace):
    assert "No such file" in inlinewatch("import", lab.folder / "absent", status=3).stderr
    assert "folder" in inlinewatch("import", lab.folder, status=3).stderr
    assert "not a nettrace" in inlinewatch("import", "/dev/zero", status=3).stderr
    assert "--assemblies" in inlinewatch("import", trace, "--assemblies", trace, status=2).stderr


def test_a_trace_without_inlining_events_names_the_keywords(lab, worker):
    trace = lab.trace(dotnet.Program(worker.dll), "work",
                      providers="Microsoft-Windows-DotNETRuntime:0x1:4")
    assert INLINING_PROVIDER in inlinewatch("import", trace).stderr


def test_assemblies_are_found_where_the_user_says(lab, worker):
    deployed = dotnet.Program(worker.dll).copy_to(lab.folder / "deployed")
    trace = lab.trace(deployed, "work", env=dotnet.UNTIERED)
    os.rename(deployed.folder, lab.folder / "moved")
    for db, options, placement in ((lab.folder / "without.db", [], "unplaced"),
                                   (lab.db, ["--assemblies", lab.folder / "moved"], "exact")):
        inlinewatch("import", "--db", db, trace, *options)
        decisions = traces.rows(db, "decisions", "--root", "Worker.Work")
        assert [row["placement"] for row in decisions] == [placement] * 2


def assert_counts_equal_trace_events(lab, trace):
    expected = traces.trace_event_counts(trace)
    decoded = json.loads(run([TOOLS / "decode_trace", trace]).stdout)
    for name in ("inlined", "refused", "compilations", "name_units", "lost"):
        assert decoded[name] == expected[name], name
    inlinewatch("import", "--db", lab.db, trace)
    assert stored_counts(lab.db) == {1: expected["inlined"], 0: expected["refused"]}
    return expected


def test_counts_equal_trace_events(lab, worker):
    trace = lab.trace(dotnet.Program(worker.dll), "work", env=dotnet.JIT_STORM)
    assert assert_counts_equal_trace_events(lab, trace)["inlined"] > 1000


@pytest.mark.slow
def test_counts_equal_trace_events_on_the_compiler(lab, worker):
    arguments = lab.folder / "arguments.rsp"
    arguments.write_text("".join(f'-r:"{file}"\n' for file in dotnet.reference_assemblies()))
    trace = lab.trace(dotnet.compiler(), "-noconfig", f"@{arguments}", f"-out:{lab.folder}/a.dll",
                      worker.folder.parent / "src" / "Program.cs", env=dotnet.JIT_STORM)
    assert assert_counts_equal_trace_events(lab, trace)["inlined"] > 100000
