"""The query commands, through a daemon and straight on its database."""
import json
import os
import pty
import re
import socket
import subprocess

import pytest

from harness import dotnet, verdicts
from harness.child import environment
from harness.daemon import inlinewatch
from harness.paths import INLINEWATCH, ROOT
from harness.verdicts import line_of


@pytest.fixture(scope="module")
def daemon(module_lab):
    daemon = module_lab.daemon()
    daemon.ended = verdicts.record(module_lab, daemon, 1, dotnet.JIT_STORM)
    return daemon


@pytest.fixture
def unused_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize("words", [
    ["services"], ["builds"], ["methods", "Shop.*"], ["compilations", "--final"],
    ["callsites", "--verdict=refused", "--format", "json"],
    ["decisions", "--limit", "all", "--format", "csv"], ["tree", "Cart.Total"],
], ids=lambda words: words[0])
def test_the_database_answers_as_the_daemon_does(daemon, words):
    through_daemon = daemon.cli(*words).stdout
    assert through_daemon.count("\n") > 1
    assert inlinewatch("--db", daemon.db, *words).stdout == through_daemon


def test_a_parameter_is_an_option(daemon):
    expected = daemon.items("/v1/decisions", root="Cart.Total", inlined="false")
    words = ["decisions", "--root", "Cart.Total", "--inlined", "false", "--format"]
    assert json.loads(daemon.cli(*words, "json").stdout)["items"] == expected
    lines = daemon.cli(*words, "ndjson").stdout.splitlines()
    assert [json.loads(line) for line in lines] == expected
    assert daemon.cli(*words, "text").stdout.count("Shop.Money.") == len(expected) == 4


def test_a_cut_list_says_so(daemon):
    assert "--limit all" in daemon.cli("decisions").stderr
    whole = daemon.cli("decisions", "--limit", "all")
    assert whole.stdout.count("\n") == 1 + daemon.get("/v1/status")["counts"]["decisions"]
    assert whole.stderr == ""


def test_tree(daemon):
    text = daemon.cli("tree", "Cart.Total").stdout
    assert text.startswith("Shop.Cart.Total(int)")
    assert re.search(rf"^├─ inlined Shop.Money.Outer\(int\).*\n│  └─ inlined Shop.Money.Inner.*"
                     rf"Verdicts.cs:{line_of('outer')}", text, re.MULTILINE)
    assert re.search(r"refused Shop.Money.Large\(int\).* too many il bytes", text)
    assert "Shop.Money.Add(long)" in daemon.cli("tree", "Money.Add", status=3).stderr
    assert "Shop.Cart.Total(int)" in daemon.cli("tree", "Cart.Totl", status=3).stderr
    assert "inlined into others" in daemon.cli("tree", "Money.Outer", status=3).stderr


def test_status_and_ps(daemon):
    assert re.search(r"^Processes +attached 0, .*exited [1-9]", daemon.cli("status").stdout, re.M)
    assert "database alone" in inlinewatch("status", "--db", daemon.db).stdout
    assert not re.search(rf"^ *{daemon.ended['pid']} ", daemon.cli("ps").stdout, re.M)
    assert re.search(rf"^ *{daemon.ended['pid']} .* exited", daemon.cli("ps", "-a").stdout, re.M)


def test_ps_without_a_daemon(lab, unused_url):
    program = lab.start(dotnet.build("verdicts"))
    program.expect("ready")
    result = inlinewatch("ps", "--url", unused_url, "--pid", program.pid, "--format", "json")
    [row] = json.loads(result.stdout)["items"]
    assert (row["service"], row["state"]) == (lab.service, "attachable")
    assert "no daemon" in result.stderr

    # To ps this is another host, though it is reached through loopback.
    elsewhere = unused_url.replace("127.0.0.1", "[::ffff:127.0.0.1]")
    assert inlinewatch("ps", "--url", elsewhere, status=3).stdout == ""


@pytest.mark.parametrize("source", ["--url", "--db"])
def test_follow(lab, source):
    daemon = lab.daemon()
    program = verdicts.start(lab, daemon)
    follower = lab.start([INLINEWATCH, "decisions", "--follow", "--since", "1h", "--format", "json",
                          "--root", "Shop.Cart.*", source,
                          daemon.url if source == "--url" else daemon.db])
    follower.expect("Shop.Cart.Discount")
    program.send("later")
    follower.expect(r"Shop.Cart.Later.*\n")
    rows = [json.loads(line) for line in follower.output.splitlines()]
    assert rows == daemon.items("/v1/decisions", root="Shop.Cart.*")


def test_follow_carries_on_after_a_restart(lab):
    daemon = lab.daemon()
    program = verdicts.start(lab, daemon)
    follower = lab.start([INLINEWATCH, "decisions", "-f", "--root", "Shop.*", "--url", daemon.url])
    follower.expect("CALLEE")
    assert daemon.stop() == 0
    follower.expect("trying again")
    lab.daemon(listen=f"127.0.0.1:{daemon.port}").wait_for_process(program.pid)
    program.send("later")
    follower.expect(r"Shop.Cart.Later\(int\) +Shop.Money.Inner")
    assert "Shop.Cart.Total" not in follower.output


def on_a_terminal(words, env):
    ours, theirs = pty.openpty()
    try:
        subprocess.run([INLINEWATCH, *words], stdout=theirs, env=environment(env), check=True)
        return os.read(ours, 4096)
    finally:
        os.close(ours)
        os.close(theirs)


def test_colour_only_on_a_terminal(daemon):
    words = ["tree", "Cart.Retry", "--url", daemon.url]
    assert b"\x1b[32minlined" in on_a_terminal(words, {"TERM": "xterm", "NO_COLOR": None})
    assert b"\x1b" not in on_a_terminal(words, {"TERM": "xterm", "NO_COLOR": "1"})
    assert "\x1b" not in inlinewatch(*words).stdout


@pytest.mark.parametrize("words, cause", [
    ([], "command"), (["dance"], "dance"), (["decisions", "--colour"], "--colour"),
    (["decisions", "--root"], "--root needs a value"), (["tree"], "METHOD"),
    (["status", "now"], "now"), (["decisions", "--since", "soon"], "--since: expected"),
    (["decisions", "--pid", "1", "--pid", "2"], "twice"), (["status", "--format", "xml"], "xml"),
    (["status", "--format", "csv"], "lists"), (["decisions", "-f", "--order", "desc"], "--order"),
    (["status", "--url", "file:///dev/null"], "not a URL"),
])
def test_wrong_usage(daemon, words, cause):
    result = daemon.cli(*words, status=2)
    assert cause in result.stderr and result.stdout == ""


def test_other_failures(lab, daemon, unused_url):
    assert "--db FILE" in inlinewatch("status", "--url", unused_url, status=3).stderr
    assert str(lab.db) in inlinewatch("status", "--db", lab.db, status=3).stderr
    assert not lab.db.exists()
    with open("/dev/full", "w") as full:
        result = subprocess.run([INLINEWATCH, "builds", "--url", daemon.url], stdout=full,
                                stderr=subprocess.PIPE, text=True)
    assert result.returncode == 3 and "cannot write" in result.stderr


def test_every_command_has_help_and_a_place_in_the_manual():
    commands = re.findall(r"^  (\w+) ", inlinewatch("--help").stdout, re.MULTILINE)
    manual = (ROOT / "man" / "inlinewatch.1").read_text()
    assert {"status", "tree", "why"} <= set(commands)
    for command in commands:
        assert inlinewatch(command, "--help").stdout.startswith(f"Usage: inlinewatch {command} ")
        assert re.search(rf"^\.It .*Cm {command}\b", manual, re.MULTILINE), command
    assert re.fullmatch(r"inlinewatch \d+\.\d+\.\d+\n", inlinewatch("--version").stdout)
