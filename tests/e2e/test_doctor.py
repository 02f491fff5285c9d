"""`inlinewatch doctor` names each thing that is wrong on a host, and claims nothing unchecked."""
import http.server
import json
import socket
import threading

import pytest

from harness import dotnet
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH
from harness.waiting import wait_for
from harness.watching import (
    assert_records, configured_daemon, needs_namespaces, needs_root, order, start_watched,
    watched)

TOPICS = ["daemon", "rights", "sampling", "processes", "recording", "limits", "assemblies", "pdbs",
          "sources"]


def notes_on(daemon, topic):
    return [note for note in daemon.get("/v1/doctor")["notes"] if note["topic"] == topic]


def wait_for_note(daemon, topic, health):
    def look():
        return [note for note in notes_on(daemon, topic) if note["health"] == health]
    return wait_for(look, f"{topic} to be {health}")[0]


def doctor(daemon, status):
    return daemon.cli("doctor", status=status).stdout


def test_a_healthy_service_has_no_problem(lab):
    daemon = lab.daemon()
    child = start_watched(lab)
    assert_records(daemon, child)
    notes = daemon.get("/v1/doctor")["notes"]
    assert list(dict.fromkeys(note["topic"] for note in notes)) == TOPICS
    health = {note["topic"]: note["health"] for note in notes}
    assert [health[topic] for topic in ("daemon", "assemblies", "pdbs", "sources")] == ["ok"] * 4
    assert "sample_hz" in notes_on(daemon, "sampling")[0]["detail"]
    assert [note["detail"] for note in notes_on(daemon, "processes")
            if f"{lab.service} (pid {child.pid})" in note["subjects"]] == ["Being recorded."]


def test_a_rate_that_is_set_does_not_count_as_sampling(lab):
    daemon, _ = configured_daemon(lab, "[watch]\nsample_hz = 19\n")
    assert [note["health"] for note in notes_on(daemon, "sampling")] == ["unknown"]


@needs_root
def test_names_a_missing_capability(lab):
    daemon = lab.daemon(wrapper=["setpriv", "--bounding-set", "-setuid"])
    [note] = notes_on(daemon, "rights")
    assert note["health"] == "limited" and "CAP_SETUID" in note["detail"]


def test_names_a_late_attach(lab):
    child = start_watched(lab)
    daemon = lab.daemon("--pid", child.pid)
    assert_records(daemon, child)
    note = wait_for_note(daemon, "recording", "limited")
    assert note["subjects"] == [f"{lab.service} (pid {child.pid})"]
    assert "already running when we attached" in note["detail"] and "--predict" in note["detail"]
    assert "limited  recording" in doctor(daemon, status=0)


@pytest.mark.parametrize("options, topic, health, remedy", [
    ({"optimize": False}, "assemblies", "problem", "-c Release"),
    ({"pdb": None}, "pdbs", "limited", "<DebugType>embedded</DebugType>"),
    ({"mapped": "/built/elsewhere"}, "sources", "limited", "<EmbedAllSources>"),
])
def test_names_what_a_build_lacks(lab, options, topic, health, remedy):
    child = start_watched(lab, dotnet.build("watched", **options))
    daemon = lab.daemon("--pid", child.pid)
    daemon.wait_for_process(child.pid)
    order(child, "First")
    note = wait_for_note(daemon, topic, health)
    assert note["subjects"] == [f"watched.dll of {lab.service}"]
    assert remedy in note["detail"]
    child.finish()
    daemon.stop()
    stored = inlinewatch("doctor", "--db", lab.db, "--format", "json",
                         status=int(health == "problem"))
    notes = json.loads(stored.stdout)["notes"]
    assert note in notes
    assert {note["health"] for note in notes if note["topic"] in ("daemon", "processes")} == {
        "unknown"}


def test_processes_with_one_cause_share_a_line(lab):
    children = [start_watched(lab, env={"DOTNET_EnableDiagnostics": 0}) for _ in range(5)]
    daemon = lab.daemon(*(word for child in children for word in ("--pid", child.pid)))
    for child in children:
        daemon.wait_for_process(child.pid, "unreachable")
    [note] = notes_on(daemon, "processes")
    assert sorted(note["subjects"]) == sorted(
        f"{lab.service} (pid {child.pid})" for child in children)
    assert "DOTNET_EnableDiagnostics" in note["detail"]
    text = doctor(daemon, status=1)
    assert " and 2 more: " in " ".join(text.split())
    assert len(text.splitlines()) <= 24


class DaemonWithoutDoctor(http.server.BaseHTTPRequestHandler):
    """Answers as release 1.0.0 does."""

    def do_GET(self):
        self.send_response(404)
        self.end_headers()
        self.wfile.write(json.dumps({"error": {
            "code": "not_found", "message": f"no such route: {self.path}"}}).encode())


def test_says_that_the_daemon_is_too_old():
    with http.server.HTTPServer(("127.0.0.1", 0), DaemonWithoutDoctor) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = inlinewatch("doctor", "--url", f"http://127.0.0.1:{server.server_port}", status=3)
        server.shutdown()
    assert "The daemon is older than this command" in result.stderr


@needs_namespaces
def test_without_a_daemon_it_checks_what_the_caller_sees(lab):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        script = f'sleep 60 | "$@" | (read -r _; {INLINEWATCH} doctor --url {url}; echo "exit $?")'
        child = lab.start(["unshare", "-pf", "--kill-child", "--mount-proc", "sh", "-c", script,
                           "sh", *watched().command()])
        child.expect("^exit 1")
    text = " ".join(child.output.split())
    assert f"problem daemon None answers at {url}" in text
    assert f"ok processes {lab.service} (pid " in text
    assert "unknown pdbs" in text
