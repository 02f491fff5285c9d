"""Three daemons ship to two shards of Debian's ClickHouse, and to the current engine."""
import collections
import contextlib
import http.client
import http.server
import json
import shutil
import signal
import sqlite3
import ssl
import threading
import urllib.parse

import pytest

from harness import clickhouse, deploys, dotnet
from harness.child import Child, run
from harness.churn import select
from harness.daemon import inlinewatch
from harness.lab import Lab
from harness.packed_trees import run_script
from harness.paths import INLINEWATCH
from harness.waiting import wait_for

pytestmark = [pytest.mark.slow,
              pytest.mark.skipif(not clickhouse.SERVER, reason="needs clickhouse-server")]

CLUSTER = "inlinewatch_cluster"
SERVICE = "shop'); DROP TABLE verdicts; -- \\ \"é"
NO_PROXY = {"no_proxy": "*"}


class Host:
    """A lab of its own. Its history is imported, so that all hosts can name the service alike."""

    def __init__(self, name):
        self.name = name
        self.lab = Lab()
        self.daemon = None

    def record(self, version, env=None):
        environment = {**dotnet.UNTIERED, **(env or {})}
        trace = self.lab.folder / f"{version}.nettrace"
        child = self.lab.start(deploys.build(version), env={
            "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": trace,
            "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x1018:5", **environment})
        child.send("all")
        assert child.finish() == 0
        inlinewatch("import", "--db", self.lab.db, "--service", SERVICE, "--label", f"v{version}",
                    trace)

    def ship_command(self, url, *options):
        return [INLINEWATCH, "ship", "--url", self.daemon.url, "--clickhouse", url, "--host",
                self.name, "--state", self.lab.folder / "ship.json", "--database", CLUSTER,
                *options]

    def ship(self, url, *options, **run_options):
        return run(self.ship_command(url, "--once", *options), NO_PROXY, **run_options)

    def counts(self):
        """The decisions of final code by reason, from the routes that users read."""
        final = {row["id"] for row in self.daemon.items("/v1/compilations", final="true")}
        return collections.Counter(
            row["reason"] or "" for row in self.daemon.items("/v1/decisions")
            if row["compilation"] in final and row["placement"] != "unplaced"
            and not row["discarded"])


class Relay(http.server.ThreadingHTTPServer):
    """Passes requests on to a server, and can hold back the reply to one insert of verdicts."""

    def __init__(self, server, hold_insert=None, tls=None):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.target = server
        self.hold_insert = hold_insert
        self.encodings = []
        self.holding = threading.Event()
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.released.set()
        self.shutdown()
        self.server_close()


class RelayHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        relay = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", relay.target.port)) as link:
            link.request("POST", self.path, body, dict(self.headers))
            response = link.getresponse()
            reply = response.read()
        if "INTO verdicts" in urllib.parse.unquote_plus(self.path):
            relay.encodings.append(self.headers["Content-Encoding"])
            if len(relay.encodings) == relay.hold_insert:
                relay.holding.set()
                relay.released.wait()
                return
        self.send_response(response.status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def servers(module_lab):
    return clickhouse.start_cluster(module_lab, shards=2)


@pytest.fixture(scope="module")
def current(module_lab):
    return clickhouse.start_current_engine(module_lab)


@pytest.fixture(scope="module")
def hosts():
    made = [Host(name) for name in ("a", "b", "c")]
    try:
        for host in made:
            host.record(1)
            # On one host a setting makes the JIT refuse what the others inline.
            host.record(2, {"DOTNET_JitExtDefaultPolicyMaxIL": "8"} if host.name == "c" else None)
            host.daemon = host.lab.daemon("--no-attach")
        yield made
    finally:
        for host in made:
            host.lab.close()


def kill_in_mid_batch(host, server):
    """The server stores the second batch, and the shipper dies before it hears so."""
    with Relay(server, hold_insert=2) as relay:
        shipper = host.lab.adopt(Child(host.ship_command(relay.url, "--batch", "20"), NO_PROXY))
        wait_for(relay.holding.is_set, "the second batch")
        shipper.stop(signal.SIGKILL)
        assert json.loads((host.lab.folder / "ship.json").read_text())["cursor"] > 0
        host.ship(relay.url, "--batch", "33")
        assert set(relay.encodings) == {"gzip"}


def outlast_a_stopped_shard(host, servers):
    servers[1].child.stop(signal.SIGKILL)
    shipper = host.lab.adopt(Child(host.ship_command(servers[0].url, "--batch", "50"), NO_PROXY))
    shipper.expect(r"answered 500: .* lag \d+ s, [1-9]\d* compilations waiting")
    servers[1].start()
    servers[1].wait_until_ready()
    shipper.expect(r"shipped \d+ verdicts .* 0 compilations waiting")
    shipper.stop()


@pytest.fixture(scope="module")
def cluster_fleet(servers, hosts):
    """Has shipped every host, through faults, and runs `inlinewatch fleet` as a read-only user."""
    for server in servers:
        server.execute("SYSTEM STOP MERGES")
    kill_in_mid_batch(hosts[0], servers[0])
    outlast_a_stopped_shard(hosts[1], servers)
    hosts[2].ship(servers[1].url)
    credentials = hosts[0].lab.folder / "reader"
    credentials.write_text("reader:\n")

    def query(*arguments, status=0):
        return inlinewatch("fleet", *arguments, "--clickhouse", servers[0].url, "--database",
                           CLUSTER, "--credentials", credentials, env=NO_PROXY, status=status)
    return query


@pytest.fixture(scope="module")
def current_fleet(current, hosts):
    for host in hosts:
        inlinewatch("ship", "--once", "--url", host.daemon.url, "--clickhouse", current.url,
                    "--host", host.name, "--state", host.lab.folder / "current.json", env=NO_PROXY)

    def query(*arguments, status=0):
        return inlinewatch("fleet", *arguments, "--clickhouse", current.url, env=NO_PROXY,
                           status=status)
    return query


@pytest.fixture(params=["cluster_fleet", "current_fleet"])
def fleet(request):
    return request.getfixturevalue(request.param)


def items(result):
    return json.loads(result.stdout)["items"]


def test_the_counts_equal_the_sum_of_the_hosts(cluster_fleet, servers, hosts):
    counts = {host.name: host.counts() for host in hosts}
    shipped = servers[1].rows(f"SELECT host, reason, count() FROM {CLUSTER}.verdicts FINAL "
                              "WHERE replaced = 0 GROUP BY host, reason")
    assert {(host, reason): count for host, reason, count in shipped} == {
        (host, reason): count for host in counts for reason, count in counts[host].items()}
    for server in servers:
        assert server.rows("SELECT count() FROM inlinewatch.verdicts")[0][0] > 0


def test_reasons_are_the_sum_of_the_hosts(fleet, hosts):
    refusals = sum((host.counts() for host in hosts), collections.Counter())
    del refusals[""]
    reasons = items(fleet("reasons", "--format", "json"))
    assert {row["reason"]: row["refusals"] for row in reasons} == refusals
    assert reasons[0]["refusals"] == max(refusals.values()) and reasons[0]["hosts"] == 3


def test_changes_are_the_edits(fleet):
    reply = json.loads(fleet("changes", "--service", SERVICE, "--format", "json").stdout)
    changes = [row for row in reply["items"] if row["kind"] != "drift"]
    assert {(row["kind"], row["callee"]) for row in changes} == {
        (kind, callee) for kind, callee, _ in deploys.EDITS}
    assert (changes[0]["cause"], changes[0]["sites"]) == ("callee gained a catch handler", 3)
    assert {row["hosts_after"] for row in changes} == {3}
    assert (reply["service"], reply["from_label"], reply["to_label"]) == (SERVICE, "v1", "v2")
    assert "callee shrank" in fleet("changes", "--from", "v1", "--to", "v2").stdout
    assert "No changes." in fleet("changes", "--to", "previous").stdout


def test_unstable_names_the_host_that_disagrees(fleet):
    rows = items(fleet("unstable", "--format", "json"))
    assert any(row["callee"].endswith("SetResult(TResult)") for row in rows)
    assert {(row["hosts_inlined"], row["refusing_host"]) for row in rows} == {(2, "c")}
    assert items(fleet("unstable", "--build", "v1", "--format", "json")) == []


def test_mistakes_are_named(fleet):
    assert "known: shop')" in fleet("changes", "--service", "' OR 1 --", status=3).stderr
    assert "(v2)" in fleet("unstable", "--build", "v3", status=3).stderr
    fleet("everything", status=2)


@pytest.fixture(params=["debian", "current"])
def single(request):
    """One server, with an empty copy of the schema."""
    if request.param == "debian":
        server = request.getfixturevalue("servers")[0]
    else:
        server = request.getfixturevalue("current")
    server.execute("CREATE DATABASE single")
    for table in ("verdicts", "builds", "timelines", "cpu", "shippers"):
        server.execute(f"CREATE TABLE single.{table} AS inlinewatch.{table}")
    yield server
    server.execute("DROP DATABASE single")


def test_a_missing_schema_is_named(single):
    failed = inlinewatch("fleet", "reasons", "--clickhouse", single.url, "--database", "default",
                         env=NO_PROXY, status=3)
    assert "Code: 60" in failed.stderr and "schema.sql there" in failed.stderr


def ship_once(lab, url, *options, env=None, status=0):
    return inlinewatch("ship", "--once", "--db", lab.db, "--state", lab.folder / "ship.json",
                       "--clickhouse", url, "--database", "single", *options,
                       env={**NO_PROXY, **(env or {})}, status=status)


def copy_history(host, lab, *statements):
    with contextlib.closing(sqlite3.connect(f"file:{host.lab.db}?mode=ro", uri=True)) as source, \
            contextlib.closing(sqlite3.connect(lab.db, isolation_level=None)) as copy:
        source.backup(copy)
        for statement in statements:
            run_script(copy, statement)


@pytest.mark.parametrize("single", ["debian"], indirect=True)
def test_credentials_and_tls(single, hosts, lab):
    copy_history(hosts[0], lab)
    key, certificate = lab.folder / "key.pem", lab.folder / "certificate.pem"
    run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    secret = lab.folder / "clickhouse"
    with Relay(single, tls=tls) as relay:
        assert "certificate" in ship_once(lab, relay.url, status=3).stderr
        secret.write_text(f"{clickhouse.USER}:not-the-password\n")
        refused = ship_once(lab, relay.url, "--ca-file", certificate, "--credentials", secret,
                            status=3)
        assert "Wrong password" in refused.stderr and "not-the-password" not in refused.stderr
        secret.write_text(f"\ufeff{clickhouse.USER}:{clickhouse.PASSWORD}\r\n")
        ship_once(lab, relay.url, "--ca-file", certificate,
                  env={"CREDENTIALS_DIRECTORY": lab.folder})
    assert single.rows("SELECT count() FROM single.builds FINAL") == [[2]]
    assert "hunter2" not in ship_once(lab, f"http://a:hunter2@127.0.0.1:{single.port}",
                                      status=2).stderr


def test_predicted_verdicts_count_only_where_none_is_observed(single, hosts, lab):
    def reasons():
        return inlinewatch("fleet", "reasons", "--clickhouse", single.url, "--database", "single",
                           "--format", "json", env=NO_PROXY)

    copy_history(hosts[0], lab, "UPDATE process SET mode = 'analyze'")
    ship_once(lab, single.url, "--host", "analysing")
    assert items(reasons()) and "these verdicts are predicted" in reasons().stderr
    (lab.folder / "ship.json").unlink()
    copy_history(hosts[0], lab, "UPDATE process SET identity = identity || ' again'")
    ship_once(lab, single.url, "--host", "running")
    mixed = reasons()
    assert "left out" in mixed.stderr and {row["hosts"] for row in items(mixed)} == {1}


def test_removed_history_and_a_replaced_database_are_reported(single, hosts, lab):
    [(count,)] = select(hosts[0].lab.db, "SELECT count FROM compilation_block WHERE id = 1")
    copy_history(hosts[0], lab, "DELETE FROM compilation_block WHERE id = 1")
    assert f"retention removed {count} compilation" in ship_once(lab, single.url).stderr
    assert single.rows("SELECT waiting, removed FROM single.shippers FINAL") == [[0, count]]
    assert "shipped 0 verdicts" in ship_once(lab, single.url).stderr

    shutil.rmtree(lab.db.parent)
    lab.db.parent.mkdir()
    copy_history(hosts[1], lab)
    log = ship_once(lab, single.url).stderr
    assert "database was replaced" in log
    assert f"shipped {sum(hosts[1].counts().values())} verdicts" in log


def test_cpu_shares_rank_the_changes_of_a_host_and_of_the_fleet(single, hosts, lab):
    copy_history(
        hosts[0], lab, "UPDATE build SET samples = 200 WHERE label = 'v2'",
        "INSERT INTO cpu_site (build, bucket, caller, target, nth, samples, shared_by)"
        "SELECT s.build, 0, caller, target, nth, 50, 1 FROM build_site s "
        "JOIN method m ON m.id = target JOIN build b ON b.id = s.build "
        "WHERE m.name = 'Grows' AND b.label = 'v2'")
    ship_once(lab, single.url, "--scope", "own")
    assert single.rows("SELECT DISTINCT own FROM single.verdicts") == [[1]]
    for command in (["diff", "--db", lab.db],
                    ["fleet", "changes", "--clickhouse", single.url, "--database", "single"]):
        first = items(inlinewatch(*command, "--format", "json", env=NO_PROXY))[0]
        assert (first["callee"], first["cpu_share"]) == ("Deploy.Helpers.Grows(int)", 0.25)


def changes_of_made_up_rollout(server, old, new):
    """Each build is a list of calls in one root, each True if it is inlined."""
    for day, (build, calls) in enumerate((("old", old), ("new", new)), 1):
        server.execute("INSERT INTO single.builds (service, build, host, first_seen) "
                       f"VALUES ('shop', '{build}', 'a', '2026-01-0{day} 00:00:00')")
        rows = [{"service": "shop", "build": build, "host": "a", "mode": "untiered", "own": 1,
                 "position": i, "context": i, "root": "P.Root()", "root_il_size": 100 * day,
                 "caller": "P.All()", "target": f"P.H{i}()", "callee": f"P.H{i}()",
                 "callee_key": i, "nth": 1, "inlined": int(inlined),
                 "resolved_reason": "" if inlined else "inline exceeds budget"}
                for i, inlined in enumerate(calls, 1)]
        server.execute("INSERT INTO single.verdicts FORMAT JSONEachRow\n"
                       + "\n".join(map(json.dumps, rows)))
    return json.loads(inlinewatch("fleet", "changes", "--clickhouse", server.url, "--database",
                                  "single", "--format", "json", env=NO_PROXY).stdout)


@pytest.mark.parametrize("compared, warm", [(79, False), (80, True)])
def test_a_rollout_is_warm_from_80_per_cent_as_a_host_is(single, compared, warm):
    reply = changes_of_made_up_rollout(single, [True] * 100, [True] * compared)
    assert (reply["sites_before"], reply["sites_compared"]) == (100, compared)
    assert ("warning" not in reply) == warm


def test_a_root_that_runs_out_of_budget_is_one_change_as_on_a_host(single):
    [change] = changes_of_made_up_rollout(single, [True] * 3, [True, False, False])["items"]
    assert (change["kind"], change["cause"], change["root"]) == (
        "regression", "root changed", "P.Root()")
    assert (change["callees"], change["sites"], change["roots"]) == (2, 2, 1)


def compared_labels(server, *options):
    reply = json.loads(inlinewatch("fleet", "changes", "--clickhouse", server.url, "--database",
                                   "single", "--format", "json", *options, env=NO_PROXY).stdout)
    return reply["from_label"], reply["to_label"]


def test_a_rollback_counts_once_no_host_is_left_on_the_new_build(single, lab):
    def deploy(host, version, label=None):
        db = lab.folder / f"{host}.db"
        inlinewatch("run", "--db", db, "--label", label or f"v{version}", "--",
                    *deploys.build(version).command(), input="all\n",
                    env=lab.environment(dotnet.UNTIERED))
        inlinewatch("ship", "--once", "--db", db, "--state", db.with_suffix(".json"),
                    "--host", host, "--clickhouse", single.url, "--database", "single",
                    env=NO_PROXY)

    deploy("a", 1, "first")
    deploy("a", 1)
    deploy("a", 2)
    deploy("b", 1)
    assert compared_labels(single) == ("v1", "v2")
    deploy("b", 2)
    deploy("a", 1)
    assert compared_labels(single, "--from", "first") == ("v1", "v2")
    deploy("b", 1)
    assert compared_labels(single) == ("v2", "v1")


def test_a_build_that_no_host_deployed_is_neither_latest_nor_previous(single, hosts, lab):
    copy_history(hosts[0], lab,
                 "DELETE FROM deploy WHERE build IN (SELECT id FROM build WHERE label = 'v2')")
    ship_once(lab, single.url)
    assert "no previous build" in inlinewatch(
        "fleet", "changes", "--clickhouse", single.url, "--database", "single", env=NO_PROXY,
        status=3).stderr
    assert compared_labels(single, "--from", "v2") == ("v2", "v1")


def test_a_server_with_the_first_schema_still_serves(single, hosts, lab):
    single.execute("DROP TABLE single.timelines")
    single.execute("ALTER TABLE single.verdicts DROP COLUMN inferred")
    copy_history(hosts[0], lab, "UPDATE build SET first_seen = id * 1000000")
    assert "will not see this host's rollbacks" in ship_once(lab, single.url).stderr
    assert compared_labels(single) == ("v1", "v2")


def test_an_inferred_placement_alone_makes_no_regression(single, hosts, lab):
    copy_history(hosts[0], lab, "UPDATE node SET flags = flags | 1")
    ship_once(lab, single.url)
    rows = items(inlinewatch("fleet", "changes", "--clickhouse", single.url, "--database", "single",
                             "--format", "json", env=NO_PROXY))
    assert {row["kind"] for row in rows} == {"drift"}
    assert {(row["suspected_kind"], row["callee"]) for row in rows if row["suspected_kind"]} == {
        (kind, callee) for kind, callee, _ in deploys.EDITS}


LOOP = """
using System;
static class Program
{
    static int Step(int x) => x * 3 + 1;

    static int Loop(int count)
    {
        int x = 0;
        for (int i = 0; i < count; i++)
            x = Step(x);
        return x;
    }

    static void Main()
    {
        while (Console.ReadLine() is { } count)
            Console.WriteLine(Loop(int.Parse(count)));
    }
}
"""


def test_osr_code_counts_only_until_it_is_replaced(single, lab):
    daemon = lab.daemon()
    child = lab.start(dotnet.build("loop", {"Program.cs": LOOP}))
    daemon.wait_for_process(child.pid)

    def shipped_after(tier, count):
        def is_compiled():
            for _ in range(10 if tier == "tier1" else 1):
                child.send(str(count))
            rows = daemon.items("/v1/compilations", tier=tier)
            return any(row["root"] == "Program.Loop(int)" for row in rows)
        wait_for(is_compiled, f"{tier} code")
        ship_once(lab, single.url)
        return single.rows("SELECT osr FROM single.verdicts FINAL "
                           "WHERE replaced = 0 AND callee = 'Program.Step(int)'")
    assert shipped_after("osr", 1000000) == [[1]]
    assert shipped_after("tier1", 10) == [[0]]
