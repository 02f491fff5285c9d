"""Reads trace files: with TraceEvent as a witness, and with our own commands."""
import csv
import io
import json

from harness import dotnet
from harness.child import run
from harness.daemon import inlinewatch


def _trace_event(*arguments):
    program = dotnet.build("trace_events", references=dotnet.trace_event_references())
    output = run(program.command(*arguments), dotnet.BUILD_TOOL).stdout
    return [json.loads(line) for line in output.splitlines()]


def trace_event_counts(trace):
    return _trace_event("count", trace)[0]


def trace_event_list(trace, *providers):
    return _trace_event("list", trace, *providers)


def event_counts(trace):
    """{(provider, event id): count} of a trace that must be whole."""
    result = inlinewatch("import", "--stats", "--format", "json", trace)
    assert "cut" not in result.stderr
    return {(row["provider"], row["event_id"]): row["count"]
            for row in json.loads(result.stdout)["items"]}


def parse_spans(table):
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        for name in ("fields", "stop_fields"):
            row[name] = json.loads(row[name] or "{}")
    return rows


def spans(trace):
    return parse_spans(inlinewatch("convert", trace, "--format", "spans").stdout)


def rows(db, command, *options):
    """Every row of a list command."""
    output = inlinewatch(command, "--db", db, "--limit", "all", "--format", "ndjson", *options)
    return [json.loads(line) for line in output.stdout.splitlines()]


def verdicts(db, root):
    """{callee: whether it was inlined} in the compilations of one method."""
    return {row["callee"]: row["inlined"] for row in rows(db, "decisions", "--root", root)}
