"""Programs that connect to the daemon are recorded from the start, and are always resumed."""
import select
import signal
import socket
import sqlite3
from contextlib import ExitStack, closing

import pytest

from harness import dotnet
from harness.child import run
from harness.fake_runtime import MAGIC
from harness.paths import INLINEWATCHD
from harness.waiting import DEADLINE_SECONDS, wait_for
from harness.watching import (
    AS_NOBODY, assert_placed, assert_records, configured_daemon, needs_namespaces, needs_root,
    reload, sockets_of, start_watched, stopped, watched, worker_of)


@pytest.fixture
def port(lab):
    return lab.folder / "port"


def start_suspended(lab, port, command=None, env=None, **options):
    return start_watched(lab, command, env={"DOTNET_DiagnosticPorts": port, **(env or {})},
                         **options)


def test_records_from_the_first_compilation(lab, port):
    daemon = lab.daemon("--diagnostic-port", port)
    for runtime in dotnet.ALL_RUNTIMES:
        child = start_suspended(lab, port, watched(runtime))
        assert_placed(daemon, "AtStart", child.pid)
        assert daemon.wait_for_process(child.pid)["coverage"] == "full"


def test_program_with_no_socket_of_its_own(lab, port):
    daemon = lab.daemon("--diagnostic-port", port)
    child = start_suspended(lab, port, env={"TMPDIR": lab.folder / "absent"})
    assert_placed(daemon, "AtStart", child.pid)
    # The trace stream, and the connection that waits for our next command.
    wait_for(lambda: sockets_of(child.pid) == 2, "the runtime to connect again")
    assert daemon.stop() == 0
    wait_for(lambda: sockets_of(child.pid) == 0, "the session to end")
    assert not port.exists()


@needs_root
def test_another_users_program(lab, port):
    daemon = lab.daemon("--diagnostic-port", port)
    assert_placed(daemon, "AtStart", start_suspended(lab, port, **AS_NOBODY).pid)


@pytest.mark.parametrize("options", [("--exclude", "*"), ("--no-attach",)])
def test_resumed_when_left_out(lab, port, options):
    daemon = lab.daemon("--diagnostic-port", port, *options)
    assert start_suspended(lab, port).finish() == 0
    assert daemon.items("/v1/compilations") == []


def test_resumed_when_the_worker_is_stopped(lab, port):
    daemon = lab.daemon("--diagnostic-port", port)
    with stopped(worker_of(daemon.pid)):
        child = start_suspended(lab, port)
    assert_placed(daemon, "AtStart", child.pid)


def test_resumed_when_the_database_is_locked(lab, port):
    lab.daemon("--diagnostic-port", port)
    with closing(sqlite3.connect(lab.db, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert start_suspended(lab, port).finish() == 0


@needs_namespaces
def test_resumed_when_the_disk_is_full(lab, port):
    script = f'mount -t tmpfs -o size=2M none {lab.db.parent}; exec "$@"'
    daemon = lab.daemon("--diagnostic-port", port,
                        wrapper=["unshare", "-m", "sh", "-ec", script, "sh"])
    filler = f"of=/proc/{daemon.pid}/root{lab.db.parent}/filler"
    run(["dd", "if=/dev/zero", filler, "bs=4k", "count=1000"], status=1)
    assert start_suspended(lab, port).finish() == 0
    wait_for(lambda: daemon.get("/v1/status")["recording_problem"], "a write to fail")
    assert start_suspended(lab, port).finish() == 0


@needs_namespaces
def test_resumed_from_outside_our_pid_namespace(lab, port):
    wrapper = ["unshare", "-pf", "--mount-proc", "--kill-child"]
    daemon = lab.daemon("--diagnostic-port", port, wrapper=wrapper)
    assert start_suspended(lab, port).finish() == 0
    daemon.kill()


def test_resumed_despite_silent_and_garbled_clients(lab, port):
    daemon = lab.daemon("--diagnostic-port", port)
    clients = [socket.socket(socket.AF_UNIX) for _ in range(60)]
    for number, client in enumerate(clients):
        client.connect(str(port))
        client.sendall([b"", b"ADVR_V1\0", b"GET / HTTP/1.1\r\n" * 9][number % 3])
    assert_records(daemon, start_suspended(lab, port))
    for client in clients:
        client.close()


def test_runtimes_of_one_process_are_each_resumed_once(lab, port):
    lab.daemon("--diagnostic-port", port, "--no-attach")
    resume = MAGIC + b"\x14\0\4\1\0\0"
    with ExitStack() as connections:
        def call(cookie):
            connection = connections.enter_context(socket.socket(socket.AF_UNIX))
            connection.settimeout(DEADLINE_SECONDS)
            connection.connect(str(port))
            connection.sendall(b"ADVR_V1\0" + cookie * 16 + bytes(10))
            return connection

        assert [call(cookie).recv(64) for cookie in (b"a", b"b")] == [resume] * 2
        waiting = [call(cookie) for cookie in (b"a", b"b")]
        # Callers are served in turn, so by this answer the two before have been seen.
        assert call(b"c").recv(64) == resume
        assert select.select(waiting, [], [], 0)[0] == []


def test_restart_over_a_stale_socket(lab, port):
    lab.daemon("--diagnostic-port", port).stop(signal.SIGKILL)
    assert port.is_socket()
    absent = {"TMPDIR": lab.folder / "absent"}
    running = start_suspended(lab, f"{port},nosuspend", env=absent)
    waiting = lab.start(watched(), env={"DOTNET_DiagnosticPorts": port})

    daemon = lab.daemon("--diagnostic-port", port)
    waiting.expect("^ready")
    assert_records(daemon, waiting)
    assert assert_records(daemon, running)["coverage"] == "partial"


def test_refuses_a_path_that_is_taken(lab, port):
    lab.daemon("--diagnostic-port", port)
    file = lab.folder / "file"
    file.write_text("precious")
    for path, cause in ((port, "another program listens"), (file, "is not a socket")):
        result = run([INLINEWATCHD, "--config", "/dev/null", "--no-attach", "--diagnostic-port",
                      path, "--db", lab.folder / "second.db", "--listen", "127.0.0.1:0"], status=3)
        assert cause in result.stderr
    assert file.read_text() == "precious"
    assert start_suspended(lab, port).finish() == 0


def test_reload_opens_and_closes_the_port(lab, port):
    daemon, config = configured_daemon(lab, "")
    reload(daemon, config, f"[watch]\ndiagnostic_port = {port}\n")
    assert_placed(daemon, "AtStart", start_suspended(lab, port).pid)
    reload(daemon, config, "")
    assert not port.exists()
