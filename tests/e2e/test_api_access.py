"""Who may ask, and what slow or greedy clients can take. The daemons here watch nothing."""
import base64
import contextlib
import select
import socket
import subprocess

import pytest

from harness import faults
from harness.child import run
from harness.paths import INLINEWATCHD
from harness.waiting import DEADLINE_SECONDS, wait_for
from harness.watching import needs_root

TOKEN = "correct-horse-battery-staple"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
STRANGER = 54321
MEMBER = 54322
CONNECTIONS_MAX = 256
WAITING_MAX = 128


def serve(lab, *settings, token=False, **options):
    if token:
        (lab.folder / "token").write_text(TOKEN + "\n")
        (lab.folder / "token").chmod(0o600)
        settings += (f"token_file = {lab.folder / 'token'}",)
    (lab.folder / "conf").write_text("\n".join(["[http]", *settings, ""]))
    return lab.daemon("--no-attach", "--config", lab.folder / "conf", **options)


def curl(url, *options, wrapper=(), **run_options):
    """Returns the status and the body."""
    command = [*wrapper, "curl", "-qsg", "--noproxy", "*", "-w", "%{http_code}", *options, url]
    text = run(command, **run_options).stdout
    return int(text[-3:]), text[:-3]


def as_user(uid):
    return {"user": uid, "group": uid, "extra_groups": []}


def namespaces(*options):
    if subprocess.run(["unshare", *options, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    return ["unshare", *options]


@needs_root
def test_another_user_is_refused_and_told_how_to_get_in(lab):
    daemon = serve(lab)
    for path in ("/v1/decisions", "/v1/status", "/openapi.json", "/", "/no/such/route"):
        status, body = curl(daemon.url + path, **as_user(STRANGER))
        assert status == 403 and f"user {STRANGER}" in body and "group inlinewatch" in body
    for path in ("/healthz", "/metrics"):
        assert curl(daemon.url + path, **as_user(STRANGER))[0] == 200
    assert curl(daemon.url + "/v1/decisions")[0] == 200


@needs_root
def test_the_group_gets_in(lab):
    (lab.folder / "passwd").write_text(
        "root:x:0:0::/:/bin/false\nnobody:x:65534:65534::/:/bin/false\n"
        f"member:x:{MEMBER}:{MEMBER}::/:/bin/false\n"
        f"stranger:x:{STRANGER}:{STRANGER}::/:/bin/false\n")
    (lab.folder / "group").write_text("root:x:0:\ninlinewatch:x:54300:member\n")
    script = 'for f in passwd group; do mount --bind "$0/$f" /etc/$f || exit; done; exec "$@"'
    daemon = serve(lab, wrapper=[*namespaces("--mount"), "sh", "-c", script, lab.folder])
    assert curl(daemon.url + "/v1/status", **as_user(MEMBER))[0] == 200
    assert curl(daemon.url + "/v1/status", **as_user(STRANGER))[0] == 403


@needs_root
def test_the_token_lets_another_user_in(lab):
    url = serve(lab, token=True).url + "/v1/status"
    assert curl(url, **as_user(STRANGER))[0] == 401
    assert curl(url, "--oauth2-bearer", TOKEN, **as_user(STRANGER))[0] == 200
    assert curl(url, "--user", f"anyone:{TOKEN}", **as_user(STRANGER))[0] == 200


def test_a_web_page_cannot_borrow_the_users_rights(lab):
    daemon = serve(lab)
    for host in ("localhost", f"LOCALHOST:{daemon.port}", "127.0.0.1", "[::1]:8185"):
        assert daemon.request("/v1/status", {"Host": host}).status == 200
    for host in ("example.test", "127.0.0.1.example.test", "localhost.example.test", "[::1]x", ""):
        reply = daemon.request("/v1/status", {"Host": host})
        assert reply.status == 403 and "Host" in reply.json()["error"]["message"]
    assert daemon.request("/v1/status", {"Origin": daemon.url}).status == 200
    for origin in ("http://example.test", "http://127.0.0.1:1", "null"):
        reply = daemon.request("/v1/status", {"Origin": origin})
        assert reply.status == 403 and "Access-Control-Allow-Origin" not in reply.headers


def test_without_trust_only_the_token_gets_in(lab):
    daemon = serve(lab, "trust_loopback = no", token=True)
    for path in ("/v1/status", "/metrics"):
        reply = daemon.request(path)
        assert reply.status == 401 and "Basic" in reply.headers["WWW-Authenticate"]
        assert daemon.request(path, BEARER).status == 200
    as_name = base64.b64encode(f"{TOKEN}:".encode()).decode()
    for wrong in (f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", "Bearer ", TOKEN, "Basic !",
                  f"Basic {as_name}"):
        reply = daemon.request("/v1/status", {"Authorization": wrong})
        assert reply.status == 401 and TOKEN not in reply.text
    daemon.cli("status", env={"INLINEWATCH_TOKEN": TOKEN})
    assert "INLINEWATCH_TOKEN" in daemon.cli("status", status=3).stderr


def test_probes_need_no_token_and_open_nothing_else(lab):
    daemon = serve(lab, "trust_loopback = no", token=True)
    for path in ("/livez", "/readyz"):
        assert daemon.request(path).text == "ok\n"
        assert daemon.request(path, verbose=1).status == 400
        assert daemon.request(f"{path}/../v1/status").status == 401
    assert daemon.request("/healthz").status == 401


@needs_root
def test_a_daemon_without_its_database_is_alive_and_not_ready(lab):
    with faults.small_disk(lab.db.parent) as folder:
        with faults.full_disk(folder):
            daemon = serve(lab, "trust_loopback = no", token=True)
            assert "the disk is full" in daemon.request("/healthz", BEARER).text
            assert daemon.request("/livez").status == 200
            reply = daemon.request("/readyz")
            assert (reply.status, reply.json()) == (
                503, {"error": {"code": "unavailable", "message": "not ready"}})
        wait_for(lambda: daemon.request("/readyz").status == 200, "readiness")
        assert daemon.stop() == 0


def test_the_named_origin_may_read(lab):
    origin = {"Origin": "https://grafana.test"}
    daemon = serve(lab, "cors_origin = https://grafana.test")
    reply = daemon.request("/v1/status", origin)
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, origin["Origin"])
    preflight = daemon.request("/v1/status", origin, "OPTIONS")
    assert preflight.status == 204
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    for other in ("https://grafana.test.example", "https://grafana.tes", "http://grafana.test"):
        assert daemon.request("/v1/status", {"Origin": other}).status == 403


def test_any_origin_needs_the_token(lab):
    daemon = serve(lab, "cors_origin = *", token=True)
    origin = {"Origin": "https://example.test"}
    assert daemon.request("/v1/status", origin).status == 401
    assert "Access-Control-Allow-Origin" in daemon.request("/v1/status", origin | BEARER).headers


@needs_root
def test_beyond_loopback_needs_the_token(lab):
    # A network namespace of its own, so that the wide listener is reachable from nowhere else.
    isolated = namespaces("--net")
    refused = run([*isolated, INLINEWATCHD, "--no-attach", "--config", "/dev/null", "--db", lab.db,
                   "--listen", "0.0.0.0:0"], status=None, seconds=DEADLINE_SECONDS)
    assert refused.returncode != 0 and "without a token" in refused.stderr

    script = 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
    daemon = serve(lab, token=True, listen="[::]:0", wrapper=[*isolated, "sh", "-c", script, "sh"])
    inside = {"wrapper": ["nsenter", "--net", "--target", daemon.pid]}
    for path in ("/v1/status", "/metrics", "/healthz"):
        url = f"http://192.0.2.1:{daemon.port}{path}"
        assert curl(url, "-H", "Host: localhost", **inside)[0] == 401
        assert curl(url, "--oauth2-bearer", TOKEN, **inside)[0] == 200
    for path in ("/livez", "/readyz"):
        assert curl(f"http://192.0.2.1:{daemon.port}{path}", **inside) == (200, "ok\n")
    for host in ("127.0.0.1", "[::1]"):
        assert curl(f"http://{host}:{daemon.port}/v1/status", **inside)[0] == 200


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.port), DEADLINE_SECONDS)


def is_closed(client):
    try:
        return client.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_slow_clients_hold_nobody_up(lab):
    daemon = serve(lab)
    with contextlib.ExitStack() as stack:
        slow = []
        for _ in range(10):
            for _ in range(CONNECTIONS_MAX // 5):
                slow.append(stack.enter_context(connect(daemon)))
                slow[-1].sendall(b"GET /v1/status HTTP/1.1\r\nHost: loc")
                slow[-1].setblocking(False)
            assert daemon.request("/v1/status").status == 200
        assert sum(not is_closed(client) for client in slow) <= CONNECTIONS_MAX
        assert is_closed(slow[0]) and not is_closed(slow[-1])


def test_requests_that_wait_cannot_take_every_connection(lab):
    daemon = serve(lab)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(daemon)) for _ in range(WAITING_MAX + 1)]
        for client in clients:
            client.sendall(b"GET /v1/decisions?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        answered = select.select(clients, [], [], DEADLINE_SECONDS)[0]
        assert answered[0].recv(12) == b"HTTP/1.1 503"
        wait_for(lambda: daemon.request("/v1/status").status == 200, "an answer")


def test_requests_are_read_only_and_small(lab):
    daemon = serve(lab)
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        reply = daemon.request("/v1/status", method=method)
        assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")
    assert daemon.request("/v1/status", {"Content-Length": "1000000000"}).status == 400
    assert daemon.request("/v1/methods", q="x" * 20000).status == 400
    with connect(daemon) as client, contextlib.suppress(ConnectionError):
        client.sendall(b"GET /v1/methods?q=" + b"x" * 40000 + b" HTTP/1.1\r\n\r\n")
        assert client.recv(12) in (b"HTTP/1.1 414", b"")
    assert daemon.request("/healthz").text == "ok\n"
