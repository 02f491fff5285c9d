"""A first page must not cost more as history grows: no full scans, by plan and by instructions.

The requests come from the OpenAPI document and the tables from the schema, so a new route,
parameter or table is tested unasked.
"""
import collections
import contextlib
import json
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import dotnet, verdicts
from harness.child import run
from harness.churn import select
from harness.daemon import inlinewatch
from harness.paths import TOOLS

EARLIER_BUILDS = 5
TIME_INDEX_SECONDS = 10
# These alone may be read whole. They grow with the services, builds and processes, and not with
# the code compiled.
SMALL = {"database_identity", "service", "service_compilations", "service_decisions", "build",
         "deploy", "process", "gap", "reason", "assembly", "module", "sqlite_sequence",
         "byte_values", "last_compilation", "deleted_methods"}
# It holds only the explicit implementations of interfaces, which a name is matched against.
SMALL_INDEX = "method_explicit"
# What the small tables may add to a request.
SMALL_GROWTH_INSTRUCTIONS = 20_000
# No index finds code that is not final, and this history has none to fill a page with.
KNOWN_TO_GROW = {"/v1/compilations final=false", "/v1/decisions final=false"}
# Two of SQLite's SQLITE_STMTSTATUS_ counters.
FULLSCAN_STEP, AUTOINDEX = 1, 3
TWICE = "Shop.Money.Twice"
ROUND = "Shop.Money.Round"
# The storms inline it many times.
POPULAR = "System.String.get_Length"

# {name} stands for a member of the newest decision on Money.Round, the far end of the history.
# Each route is asked with each of its parameters. These are the values, where it lists none.
VALUES = {
    "service": ["{service}"], "build": ["{build}"], "pid": ["{pid}"], "from": ["v1"], "to": ["v2"],
    "since": ["{time}"], "until": ["{time}"], "step": ["1h"], "reason": ["{reason}"],
    "q": ["Shop.Cart.Total", ROUND, POPULAR], "root": ["{root}"], "root_id": ["{root_id}"],
    "caller": ["{caller}"], "caller_id": ["{caller_id}"], "callee": [ROUND],
    "callee_id": ["{callee_id}"], "compilation": ["{compilation}"], "callsite": ["{callsite}"],
    "cursor": ["{compilation}"], "real_reason": ["{real_reason}"],
    "path": ["{file}"], "checksum": ["{checksum}"],
    "namespace": ["prod"], "pod": ["shop-0"], "node": ["node-1"],
    # These only shape the reply, or are in REQUESTS.
    "format": [], "limit": [], "rows": [], "wait": [], "after": [], "one": [],
}
# These take one service, or else analyse the latest build of each.
OF_ONE_SERVICE = {"/v1/changes", "/v1/check", "/v1/findings", "/v1/hot", "/v1/export/cpu",
                  "/v1/baseline", "/v1/basis"}
IDS = {"methods": "{caller_id}", "files": "{file_id}", "compilations": "{compilation}",
       "callsites": "{callsite}", "changes": "{change}"}
# Further requests, where two parameters or an unusual value lead to another plan.
REQUESTS = [
    "decisions", "decisions order=desc", "decisions inlined=false", "decisions pid={pid}",
    "decisions service={service}", "decisions build={build}",
    "decisions since={time} build={build}", "decisions since=2100-01-01",
    "decisions after={id}", "decisions compilation={compilation}",
    "decisions callsite={callsite} build={build}", "decisions root_id={root_id} build={build}",
    f"decisions callee={ROUND} build={{build}}", "decisions caller=Cart.Later",
    "decisions tier=osr", "decisions reason=unheard-of", "decisions scope=own build={build}",
    "compilations", "compilations order=desc", "compilations build={build}",
    "compilations root=Cart.Later", "compilations tier=osr", "compilations/{compilation}",
    "callsites", "callsites order=desc", "callsites build={build}", "callsites verdict=refused",
    f"callsites callee={TWICE} build={{build}}", "callsites caller=Cart.Total build={build}",
    "callsites/{callsite}/history build={build}", "methods", f"methods q={TWICE}",
    "compilations scope=own service={service}",
    "callsites verdict=guarded", "callsites callee=Stream.Flush",
    "timeseries since={time} step=10s build={build}", "methods q={root} one=method",
    "methods q={root} one=code", "reasons build={build} scope=own",
    f"why q={POPULAR} build={{build}}", "changes service={service} scope=all fresh=true",
]


@dataclass
class History:
    database: Path
    values: dict  # for the braces above
    routes: dict  # as the OpenAPI document has them


def copy_database(source, destination):
    """Adds CPU samples, which not every machine can take."""
    with contextlib.closing(sqlite3.connect(f"file:{source}?mode=ro", uri=True)) as reading, \
            contextlib.closing(sqlite3.connect(destination)) as writing:
        reading.backup(writing)
        writing.executescript("""
            INSERT INTO cpu_site (build, bucket, caller, target, nth, samples, shared_by)
            SELECT build, 0, caller, target, nth, 1, 1 FROM build_site
            WHERE refused;
            INSERT INTO cpu_method SELECT build, 0, target, count(*) FROM cpu_site GROUP BY 1, 3;
            UPDATE build SET samples = (SELECT count(*) FROM cpu_site WHERE build = build.id)""")
    return destination


@pytest.fixture(scope="module")
def histories(module_lab):
    """A short history, and one that is several times longer. Each ends with two small builds."""
    lab = module_lab
    port = lab.folder / "port"
    daemon = lab.daemon("--diagnostic-port", port)

    def record_storm(number):
        """It waits at the port, as REQUESTS name methods that are compiled at its start."""
        verdicts.record(lab, daemon, 1, {
            **dotnet.JIT_STORM, "INLINEWATCH_SERVICE": f"{lab.service}-{number}",
            "DOTNET_DiagnosticPorts": port})

    def snapshot(name):
        service = f"{lab.service}-{name}"
        for version in (1, 2):
            verdicts.record(lab, daemon, version, {"INLINEWATCH_SERVICE": service})
        values = daemon.get("/v1/decisions", callee=ROUND, order="desc", limit=1)["items"][0]
        values["file_id"] = daemon.get(f"/v1/methods/{values['caller_id']}")["file_id"]
        values["checksum"] = daemon.get(f"/v1/files/{values['file_id']}")["checksum"]
        values["change"] = daemon.items("/v1/changes", service=service)[0]["id"]
        return History(copy_database(lab.db, lab.folder / f"{name}.db"), values,
                       daemon.get("/openapi.json")["paths"])

    record_storm(0)
    short = snapshot("short")
    for number in range(EARLIER_BUILDS):
        record_storm(1 + number)
    # On a fast machine all of this would fall into one period of the index on time.
    time.sleep(TIME_INDEX_SECONDS - time.time() % TIME_INDEX_SECONDS)
    return short, snapshot("long")


def values_of(parameter):
    schema = parameter["schema"]
    if parameter["name"] in VALUES:
        return VALUES[parameter["name"]]
    if schema["type"] == "boolean":
        return ["true", "false"]
    choices = schema.get("items", schema).get("enum")
    assert choices, f"add {parameter['name']} to VALUES"
    return [choice for choice in choices if choice != schema.get("default")]


def requests_of(route, description):
    """Alone, and with each value of each parameter."""
    path = route.format(id=IDS[route.split("/")[2]]) if "{" in route else route
    parameters = [each for each in description.get("parameters", []) if each["in"] == "query"]
    needed = {each["name"]: values_of(each)[0] for each in parameters if each.get("required")}
    if route in OF_ONE_SERVICE:
        needed["service"] = "{service}"
    if route == "/v1/file":
        needed["checksum"] = "{checksum}"
    choices = [{each["name"]: value} for each in parameters for value in values_of(each)]
    for choice in ({}, *choices):
        yield " ".join([path, *(f"{name}={value}" for name, value in (needed | choice).items())])


def cost(history, request_text):
    words = [word.format(**history.values) for word in request_text.split()]
    report = json.loads(run([TOOLS / "query_cost", history.database, *words]).stdout)
    assert report["status"] == 200, request_text
    return report


def scanned_pages(program):
    """The root page of each table or index that a statement may read from end to end.

    Bytecode names them whatever the alias or view. A loop's p5 is the counter that it raises.
    """
    assert program
    roots = {}
    opcodes = [instruction[0] for instruction in program]
    for at, (opcode, p1, p2, p3, p5) in enumerate(program):
        is_min_or_max = opcodes[at - 2:at] == ["AggStep", "Goto"]
        is_scan = opcode in ("Next", "Prev") and p5 in (FULLSCAN_STEP, AUTOINDEX)
        if opcode in ("OpenRead", "ReopenIdx") and p3 == 0:
            roots[p1] = p2
        elif p1 in roots and (opcode == "Count" or is_scan and not is_min_or_max):
            yield roots[p1]


def large_scans(database, programs):
    large = {page: table for page, name, table
             in select(database, "SELECT rootpage, name, tbl_name FROM sqlite_schema")
             if table not in SMALL and name != SMALL_INDEX}
    return [f"scans {large[page]} in {statement}" for statement, program in programs.items()
            for page in scanned_pages(program) if page in large]


def faults(histories, request_text):
    short, long = (cost(history, request_text) for history in histories)
    found = large_scans(histories[1].database, long["programs"])
    allowed = 2 * short["instructions"] + SMALL_GROWTH_INSTRUCTIONS
    if long["instructions"] > allowed and request_text not in KNOWN_TO_GROW:
        found.append(f"grows from {short['instructions']} to {long['instructions']} instructions")
    return [f"{request_text}: {fault}" for fault in found]


def test_no_route_or_parameter_costs_more_as_history_grows(histories):
    requests = sorted({request for route, item in histories[1].routes.items()
                       for request in requests_of(route, item["get"])})
    assert {"/v1/reasons", f"/v1/why q={POPULAR}"} <= set(requests)
    assert [fault for request in requests for fault in faults(histories, request)] == []


@pytest.mark.parametrize("request_text", REQUESTS)
def test_cost_does_not_grow_with_history(histories, request_text):
    assert faults(histories, f"/v1/{request_text}") == []


@pytest.mark.parametrize("statement, is_scan", [
    ("SELECT f.path FROM file f", True),
    ("SELECT caller FROM decisions", True),
    ("SELECT count(*) FROM node", True),
    ("SELECT max(il_size) FROM body", True),
    ("SELECT 1 FROM service CROSS JOIN type y ON y.assembly = service.id", True),
    ("SELECT 1 FROM type y WHERE y.name = 'Cart'", False),
    ("SELECT max(id) FROM compilation_block", False),
    ("SELECT node.label FROM build node", False),
])
def test_a_scan_is_noticed_under_any_name(histories, statement, is_scan):
    database = histories[0].database
    program = [(*row[1:5], row[6]) for row in select(database, f"EXPLAIN {statement}")]
    assert bool(large_scans(database, {statement: program})) == is_scan


def instructions_of(database, statement):
    hundreds = []
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        connection.execute("SELECT 1 FROM service").fetchall()
        connection.set_progress_handler(lambda: hundreds.append(1), 100)
        assert connection.execute(statement).fetchall()
    return 100 * len(hundreds)


@pytest.mark.parametrize("query", [
    "* FROM decisions ORDER BY compilation DESC LIMIT 20",
    "* FROM decisions ORDER BY compilation DESC, ordinal DESC LIMIT 20",
    "* FROM decisions WHERE compilation > 0 ORDER BY compilation, ordinal LIMIT 20",
    "* FROM decisions WHERE service = '{service}' ORDER BY compilation DESC LIMIT 20",
    "max(compilation) FROM decisions",
    "count(*) FROM decisions WHERE compilation >= {compilation}",
    "count(*) FROM decisions WHERE compilation = {compilation}",
    "count(*) FROM decisions WHERE service = '{service}'",
    "count(*) FROM decisions WHERE build = '{build}'",
    "count(*) FROM decisions WHERE pid = {pid}",
    "count(*) FROM callsites WHERE service = '{service}'",
])
def test_polling_a_view_reads_only_the_rows_asked_for(histories, query):
    short, long = (instructions_of(history.database, "SELECT " + query.format(**history.values))
                   for history in histories)
    # The first and last trees may differ in size.
    assert long < 2 * short + (10 if "LIMIT" in query else 1) * SMALL_GROWTH_INSTRUCTIONS


def every_row(database, route, *options):
    printed = inlinewatch(route, "--db", database, "--limit", "all", "--format", "ndjson", *options)
    return [json.loads(line) for line in printed.stdout.splitlines()]


def test_a_narrowed_walk_gives_what_reading_everything_does(histories):
    database = histories[1].database
    rows = every_row(database, "decisions")
    callees = collections.Counter(row["callee_id"] for row in rows).most_common()
    reasons = collections.Counter(row["reason"] for row in rows if row["reason"]).most_common()
    cases = [("callee_id", callees[0][0]), ("callee_id", callees[-1][0]),
             ("reason", reasons[0][0]), ("reason", reasons[-1][0]), ("own", True)]
    for field, value in cases:
        options = ("--scope", "own") if field == "own" else ("--" + field.replace("_", "-"), value)
        expected = [row for row in rows if row[field] == value]
        assert expected
        assert every_row(database, "decisions", *options) == expected
        assert every_row(database, "decisions", *options, "--order", "desc") == expected[::-1]
