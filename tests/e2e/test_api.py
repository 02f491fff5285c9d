"""Paging, filters, formats and errors, on recordings of two services and three builds."""
import collections
import concurrent.futures
import contextlib
import csv
import gzip
import io
import json
import re
import socket
import sqlite3
from datetime import datetime

import jsonschema
import pytest

from harness import dotnet, verdicts
from harness.paths import ROOT

# A name that is a formula, holds CSV's own marks, and is not ASCII.
AWKWARD_LABEL = '=HYPERLINK("x",1);合計\x1b[31m'
LISTS = ["processes", "services", "builds", "deploys", "methods", "compilations", "decisions",
         "callsites"]


@pytest.fixture(scope="module")
def daemon(module_lab):
    lab = module_lab
    daemon = lab.daemon()
    verdicts.record(lab, daemon, 1)
    # The framework is compiled too, so that lists are long and matches are far apart.
    verdicts.record(lab, daemon, 1, {**dotnet.JIT_STORM, "INLINEWATCH_BUILD": AWKWARD_LABEL,
                                     "INLINEWATCH_SERVICE": f"{lab.service}-storm"})
    verdicts.record(lab, daemon, 1, {"DOTNET_TieredCompilation": "1", "DOTNET_ReadyToRun": "0",
                                     "DOTNET_TC_QuickJit": "0"})
    verdicts.record(lab, daemon, 2)
    # From here on nothing changes, not even the list of processes left out.
    assert daemon.stop() == 0
    daemon = lab.daemon("--no-attach")
    daemon.service = lab.service
    return daemon


@pytest.fixture(scope="module")
def decisions(daemon):
    return daemon.items("/v1/decisions")


def seconds(time):
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp()


def test_decisions_are_those_of_the_sql_view(daemon, decisions):
    with contextlib.closing(sqlite3.connect(f"file:{daemon.db}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        stored = db.execute("SELECT * FROM decisions ORDER BY compilation, ordinal").fetchall()
    assert len(stored) == len(decisions) > 1000
    shared = (set(stored[0].keys()) & set(decisions[0])) - {"compilation"}
    for row, decision in zip(stored, decisions):
        assert {name: row[name] for name in shared} == {name: decision[name] for name in shared}


@pytest.mark.parametrize("name", [*LISTS, "timeseries"])
def test_pages_of_any_size_and_order_make_the_same_list(daemon, name):
    path = f"/v1/{name}"
    extra = {"by": "reason", "step": "10s"} if name == "timeseries" else {}
    whole = daemon.items(path, **extra)
    limit = len(whole) // 7 + 1
    assert whole and daemon.items(path, limit=limit, **extra) == whole
    assert daemon.items(path, limit=limit, order="desc", **extra) == whole[::-1]
    assert len(daemon.get(path, **extra)["items"]) == min(len(whole), 100)
    assert daemon.get(path, limit=min(len(whole), 10000), **extra)["next"] is None \
        or len(whole) > 10000


def filters_with_meanings(daemon, decisions):
    last = decisions[-1]
    middle = decisions[len(decisions) // 2]
    rarest = min(collections.Counter(row["reason"] for row in decisions if row["reason"]).items(),
                 key=lambda item: item[1])[0]
    twice = next(row for row in decisions if row["callee"] == "Shop.Money.Twice(int)")
    return [
        ({"service": daemon.service}, lambda row: row["service"] == daemon.service),
        ({"service": daemon.service, "build": "latest"}, lambda row: row["build"] == last["build"]),
        ({"build": "v2"}, lambda row: row["build"] == last["build"]),
        ({"build": last["build"][:8]}, lambda row: row["build"] == last["build"]),
        ({"pid": middle["pid"]}, lambda row: row["pid"] == middle["pid"]),
        ({"since": middle["time"]}, lambda row: row["time"] >= middle["time"]),
        ({"until": middle["time"]}, lambda row: row["time"] < middle["time"]),
        ({"since": round(seconds(last["time"]) * 1000)}, lambda row: row["time"] >= last["time"]),
        ({"scope": "own"}, lambda row: row["own"]),
        ({"tier": "optimized,osr"}, lambda row: row["tier"] in ("optimized", "osr")),
        ({"inlined": "false"}, lambda row: not row["inlined"]),
        ({"reason": rarest}, lambda row: row["reason"] == rarest),
        ({"root": "Cart.Total"}, lambda row: row["root"] == "Shop.Cart.Total(int)"),
        ({"caller": "Shop.*"}, lambda row: (row["caller"] or "").startswith("Shop.")),
        ({"callee_id": twice["callee_id"]}, lambda row: row["callee"] == twice["callee"]),
        ({"callee": "Money.Twice", "pid": last["pid"], "inlined": "true"},
         lambda row: (row["callee"], row["pid"], row["inlined"]) ==
         (twice["callee"], last["pid"], True)),
        ({"callsite": twice["callsite"]}, lambda row: row["callsite"] == twice["callsite"]),
        ({"compilation": middle["compilation"]},
         lambda row: row["compilation"] == middle["compilation"]),
    ]


def test_each_filter_keeps_exactly_its_decisions(daemon, decisions):
    for parameters, keeps in filters_with_meanings(daemon, decisions):
        expected = [row["id"] for row in decisions if keeps(row)]
        assert expected, parameters
        for order, step in (("asc", 1), ("desc", -1)):
            # A short list is read to its end, and a long one from both ends.
            query = {"limit": min(len(expected) // 2 + 1, 1000), "order": order, **parameters}
            page = daemon.get("/v1/decisions", **query)
            rows = page["items"]
            if page["next"]:
                rows += daemon.get("/v1/decisions", after=page["next"], **query)["items"]
            assert [row["id"] for row in rows] == expected[::step][:2000], parameters


def test_filters_on_call_sites(daemon):
    sites = daemon.items("/v1/callsites")
    for parameters, keeps in [
        ({"verdict": "refused,mixed"}, lambda row: row["verdict"] in ("refused", "mixed")),
        ({"caller": "Cart.Total"}, lambda row: row["caller"] == "Shop.Cart.Total(int)"),
        ({"caller": "System.*"}, lambda row: row["caller"].startswith("System.")),
        ({"callee": "Money.Twice"}, lambda row: row["callee"] == "Shop.Money.Twice(int)"),
        ({"scope": "own", "build": "v2"}, lambda row: row["own"] and row["label"] == "v2"),
        ({"reason": "too many il bytes"}, lambda row: row["reason"] == "too many il bytes"),
    ]:
        expected = [row for row in sites if keeps(row)]
        limit = len(expected) // 3 + 1
        assert expected and daemon.items("/v1/callsites", limit=limit, **parameters) == expected
        assert daemon.items("/v1/callsites", limit=limit, order="desc",
                            **parameters) == expected[::-1]


def test_call_sites_of_any_kind_of_callee_are_all_found(daemon):
    by_callee = collections.defaultdict(list)
    for site in daemon.items("/v1/callsites"):
        by_callee[site["callee_id"]].append(site)
    # Where the decision names another method than the IL does, and a sample of the rest.
    other = {row["callsite"].split("_")[1] for row in daemon.items("/v1/decisions", final="true")
             if row["callsite"] and row["callsite"].split("_")[1] != row["callee_id"]}
    assert other & set(by_callee)
    for callee in other | set(list(by_callee)[::20]):
        assert daemon.items("/v1/callsites", callee_id=callee) == by_callee[callee]


def test_own_methods_and_compilations(daemon):
    within = {"service": f"{daemon.service}-storm"}
    own = daemon.items("/v1/methods", scope="own", **within)
    assert own == [row for row in daemon.items("/v1/methods", **within) if row["own"]]
    assert {row["assembly"] for row in own} == {"verdicts"}
    roots = {row["root"] for row in daemon.items("/v1/compilations", scope="own", **within)}
    assert {"Shop.Cart.Total(int)", "Shop.Money.Pinned(int)"} <= roots <= {
        row["name"] for row in own}


def test_a_name_that_matches_nothing_gives_an_empty_list(daemon):
    for name, parameter in [("decisions", "callee"), ("compilations", "root"), ("methods", "q"),
                            ("callsites", "caller"), ("processes", "service")]:
        assert daemon.items(f"/v1/{name}", **{parameter: "NoSuchThing"}) == []


def test_history_and_builds_show_the_deploy(daemon):
    [site] = daemon.items("/v1/callsites", callee="Money.Round", build="v2")
    history = daemon.items(f"/v1/callsites/{site['id']}/history", service=daemon.service, limit=1)
    assert [(row["label"], row["verdict"]) for row in history] == [
        ("v1", "inlined"), ("v2", "refused")]
    first, second = daemon.items("/v1/builds", service=daemon.service)
    assert (first["changed_assemblies"], first["processes"]) == (None, 2)
    assert second["preceded_by"] == first["id"]
    assert [name.removesuffix(".dll") for name in second["changed_assemblies"]] == ["verdicts"]
    assert daemon.items("/v1/builds", service=daemon.service, build="previous") == [first]
    [service] = daemon.items("/v1/services", service=daemon.service)
    assert (service["builds"], service["latest_build"]) == (2, second["id"])


@pytest.mark.parametrize("by", ["service", "reason", "tier", "inlined"])
@pytest.mark.parametrize("scope", ["all", "own"])
def test_timeseries_counts_the_decisions(daemon, decisions, by, scope):
    def group(row):
        if by == "inlined":
            return "inlined" if row["inlined"] else "refused"
        return row[by] or "inlined"
    expected = collections.Counter((seconds(row["time"]) // 20 * 20, group(row))
                                   for row in decisions if scope == "all" or row["own"])
    rows = daemon.items("/v1/timeseries", step="15s", by=by, scope=scope)
    assert {(seconds(row["time"]), row["group"]): row["count"] for row in rows} == expected


def test_status_counts_what_the_lists_hold(daemon, decisions):
    status = daemon.get("/v1/status")
    assert status["counts"]["decisions"] == len(decisions)
    assert status["counts"]["builds"] == 3
    assert status["processes"]["exited"] == len(daemon.items("/v1/processes", state="exited")) >= 4
    assert status["database_size"] > 0 and status["uptime_seconds"] >= 0


def test_every_format_holds_every_row(daemon, decisions):
    assert len(decisions) > 4000, "a stream must have more than one part"
    lines = daemon.request("/v1/decisions", limit="all", format="ndjson").text.splitlines()
    assert [json.loads(line) for line in lines] == decisions

    reply = daemon.request("/v1/decisions", {"Accept-Encoding": "gzip"}, limit="all", format="csv")
    assert reply.headers["Content-Type"].startswith("text/csv")
    rows = list(csv.DictReader(io.StringIO(gzip.decompress(reply.body).decode("utf-8-sig"))))
    assert [(row["id"], row["callee"], row["reason"]) for row in rows] == [
        (row["id"], row["callee"], row["reason"] or "") for row in decisions]

    page = daemon.request("/v1/decisions", limit=2, format="ndjson")
    assert daemon.get("/v1/decisions", limit=1,
                      after=page.headers["Inlinewatch-Next"])["items"] == [decisions[2]]


def test_clients_that_do_not_read_hold_up_no_query(daemon):
    with contextlib.ExitStack() as stack:
        # More than may query at one time.
        for _ in range(8):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", daemon.port))
            client.sendall(b"GET /v1/decisions?limit=all HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        assert daemon.get("/v1/decisions", limit=1)["items"]


def test_names_stay_text(daemon):
    service = f"{daemon.service}-storm"
    [build] = daemon.items("/v1/builds", service=service)
    assert build["label"].startswith('=HYPERLINK("x",1);合計')

    body = daemon.request("/v1/builds", service=service, format="csv").body
    assert body.startswith(b"\xef\xbb\xbf") and b"\x1b" not in body
    [row] = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
    assert row["label"].startswith("'" + '=HYPERLINK("x",1);合計')
    assert b"\x1b" not in daemon.request("/v1/builds", format="text").body
    assert daemon.request("/v1/builds", build="x' OR 1=1 --").status == 404


@pytest.mark.parametrize("query", [
    "colour=red", "limit=0", "limit=10001", "limit=-1", "limit=ten", "limit=1&limit=2",
    "limit=all&format=json", "after=x", "after=9223372036854775808", "order=up", "format=xml",
    "since=yesterday", "since=2026-02-30", "since=1m&until=1h", "pid=0", "pid=1e3", "scope=mine",
    "inlined=maybe", "tier=tier9", "wait=61", "callsite=7", "root=", "root", "root=%ff",
    "root=Total(", "root_id=1&root=Total",
])
def test_a_bad_parameter_is_named(daemon, query):
    reply = daemon.request(f"/v1/decisions?{query}")
    error = reply.json()["error"]
    assert (reply.status, error["code"]) == (400, "bad_parameter")
    assert error["message"].startswith(re.match(r"\w+", query)[0] + ":")


def test_what_does_not_exist_or_is_ambiguous(daemon):
    for path in ("/v1/nothing", "/v1/compilations/x", "/v1/compilations/99999999",
                 "/v1/callsites/0_0_0/history", "/v1/builds?service=nobody", "/../etc/passwd"):
        reply = daemon.request(path)
        assert (reply.status, reply.json()["error"]["code"]) == (404, "not_found"), path
    error = daemon.request("/v1/decisions", build="latest").json()["error"]
    assert error["code"] == "ambiguous"
    assert error["candidates"] == [daemon.service, f"{daemon.service}-storm"]
    error = daemon.request("/v1/methods", q="Money.Add", one="method").json()["error"]
    assert sorted(error["candidates"]) == ["Shop.Money.Add(int)", "Shop.Money.Add(long)"]
    assert daemon.request("/v1/status%00x").status == 400


def test_etag_gzip_and_head(daemon):
    plain = daemon.request("/v1/decisions")
    etag = plain.headers["ETag"]
    again = daemon.request("/v1/decisions", {"If-None-Match": f'"other", {etag}'})
    assert (again.status, again.body) == (304, b"")
    assert daemon.request("/v1/decisions", {"If-None-Match": etag}, limit=5).status == 200

    packed = daemon.request("/v1/decisions", {"Accept-Encoding": "br, gzip;q=0.5"})
    assert gzip.decompress(packed.body) == plain.body
    assert daemon.request("/v1/decisions", {"Accept-Encoding": "gzip;q=0"}).body == plain.body

    head = daemon.request("/v1/decisions", method="HEAD")
    assert (head.body, int(head.headers["Content-Length"])) == (b"", len(plain.body))


def forbid_other_members(schema):
    """The published schemas allow members to be added later; today's replies may have no more."""
    if isinstance(schema, dict):
        if schema.get("type") == "object" and "properties" in schema:
            schema["additionalProperties"] = False
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        forbid_other_members(part)


def example_requests(daemon):
    """By operationId, for the routes that need an id or parameters."""
    [compilation] = daemon.items("/v1/compilations", root="Cart.Total", build="v2")
    method = {"id": compilation["root_id"]}
    return {
        "compilation": {"id": compilation["id"]},
        "callsite_history": {"id": daemon.get("/v1/callsites")["items"][0]["id"]},
        "method": method, "method_source": method, "method_il": method,
        "why": {"q": "Cart.Total"},
        "source": {"q": "Cart.Total"},
        "il": {"q": "Cart.Retry"},
        "file": {"id": daemon.items("/v1/files", build="v2")[0]["id"]},
        "find_file": {"path_": daemon.items("/v1/files", build="v2")[0]["file"], "build": "v2"},
        "change": {"id": daemon.items("/v1/changes", service=daemon.service)[0]["id"]},
        "check": {"caller": "Cart.Total", "callee": "Money.*"},
    }


def test_every_route_replies_as_openapi_says(daemon):
    document = daemon.get("/openapi.json")
    forbid_other_members(document)
    examples = example_requests(daemon)
    faults = []

    def validate(response, reply, path):
        content_type = reply.headers["Content-Type"]
        schema = {**response["content"][content_type]["schema"],
                  "components": document["components"]}
        value = reply.json() if content_type == "application/json" else reply.text
        faults.extend(f"{path} {fault.json_path}: {fault.message[:200]}"
                      for fault in jsonschema.Draft202012Validator(schema).iter_errors(value))

    for schema in document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    for path, item in document["paths"].items():
        parameters = dict(examples.get(item["get"]["operationId"], {}))
        names = {parameter["name"] for parameter in item["get"]["parameters"]}
        if "service" in names:
            parameters["service"] = daemon.service
        path = path.replace("{id}", parameters.pop("id", "{id}"))
        reply = daemon.request(path, **parameters)
        assert reply.status == 200, f"{path}: {reply.text}"
        validate(item["get"]["responses"]["200"], reply, path)
        validate(item["get"]["responses"]["default"], daemon.request(path, unknown=1), path)
        if "format" in names:
            assert daemon.request(path, **parameters, format="text").status == 200
    assert faults == []


def described_members(value):
    """(name, description) of each field and parameter, anywhere in an OpenAPI document."""
    if isinstance(value, dict):
        for name, schema in value.get("properties", {}).items():
            yield name, schema.get("description", "")
        for parameter in value.get("parameters", ()):
            yield parameter["name"], parameter.get("description", "")
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from described_members(child)


def test_every_field_is_described_in_a_sentence(daemon):
    members = set(described_members(daemon.get("/openapi.json")))
    assert len(members) > 300
    assert {(name, text) for name, text in members
            if not re.match(r"(\S+ ){3,}\S+\.", text)} == set()


def test_the_manual_names_every_route(daemon):
    manual = (ROOT / "man" / "inlinewatch-api.7").read_text()
    for path in daemon.get("/openapi.json")["paths"]:
        assert re.search(rf"^\.It Pa (.* )?{path.replace('{id}', 'ID')}( |$)", manual, re.M), path


@pytest.mark.parametrize("path", ["/v1/decisions", "/v1/compilations"])
def test_polling_misses_and_repeats_nothing(lab, path):
    daemon = lab.daemon()
    polled = []
    cursor = daemon.get(path)["cursor"]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        recorded = pool.submit(verdicts.record, lab, daemon, 1, dotnet.JIT_STORM)
        while True:
            had_ended = recorded.done()
            page = daemon.get(path, after=cursor, limit=333, wait="0.1")
            polled += page["items"]
            cursor = page["cursor"]
            if had_ended and not page["items"]:
                break
        recorded.result()
    assert polled and [row["id"] for row in polled] == [row["id"] for row in daemon.items(path)]


def test_wait_returns_with_the_first_match_and_does_not_delay_stopping(lab):
    daemon = lab.daemon()
    program = verdicts.start(lab, daemon)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        never = pool.submit(daemon.request, "/v1/decisions", root="Never", wait=55)
        later = pool.submit(daemon.get, "/v1/decisions", root="Cart.Later", wait=55)
        assert daemon.get("/v1/decisions", root="Cart.Later", wait="200ms")["items"] == []
        assert not later.done()
        program.send("later")
        assert [row["callee"] for row in later.result()["items"]] == ["Shop.Money.Inner(int)"]
        assert not never.done()
        assert daemon.stop(seconds=20) == 0
