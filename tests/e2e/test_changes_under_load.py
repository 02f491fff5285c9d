"""With default tiering, verdicts follow the traffic. That must never look like a regression."""
import http.client
import itertools
import random
import time

import pytest

from harness import dotnet
from harness.paths import PROGRAMS
from harness.waiting import wait_for

# The weights of the three kinds of customer, and the share of reports among the requests.
MIXES = [((30, 1, 1), 0.1), ((1, 30, 1), 0.5), ((1, 1, 30), 0.9), ((1, 1, 1), 0.5)]
QUIET_SECONDS = 1.5


def build(edit, planted):
    """Each build differs in its own code, so none passes for a copy of another."""
    source = (PROGRAMS / "orders" / "Program.cs").read_text()
    source = source.replace("/* EDIT */", "\n" * edit + f"+ {7 ** edit % 1000}")
    return dotnet.build("orders", {"Program.cs": source}, aspnet=True,
                        defines=["PLANTED"] if planted else [])


def send_requests(connection, chooser, mix, count):
    weights, reports = mix
    for kind in chooser.choices(range(3), weights, k=count):
        page = "report" if chooser.random() < reports else "quote"
        connection.request("GET", f"/{page}/{kind}/{chooser.randint(1, 40)}")
        response = connection.getresponse()
        assert response.status == 200 and response.read()


def serve(lab, daemon, program, label, mix, warm=True):
    """Keeps up the load until the JIT has finished with the service's own code."""
    child = lab.start(program, env={"INLINEWATCH_BUILD": label})
    daemon.wait_for_process(child.pid)
    child.send()
    connection = http.client.HTTPConnection(child.expect(r"serving http://(\S+)\n")[1], timeout=60)
    chooser = random.Random(label)
    last = {"count": 0, "time": 0}

    def has_settled():
        send_requests(connection, chooser, mix, 400)
        roots = [row["root"] for row in daemon.items(
            "/v1/compilations", pid=child.pid, tier="tier1", scope="own")]
        if len(roots) != last["count"]:
            last.update(count=len(roots), time=time.monotonic())
        return ("Orders.Shop.Quote(int, int)" in roots
                and time.monotonic() - last["time"] > QUIET_SECONDS)
    if warm:
        wait_for(has_settled, f"{label} to warm up", seconds=300)
    else:
        send_requests(connection, chooser, mix, 10)
    connection.close()
    child.finish()
    daemon.wait_for_process(child.pid, "exited")
    return label


@pytest.mark.slow
def test_twenty_comparisons(lab):
    daemon = lab.daemon()
    edits = itertools.count(1)

    def deploy(name, count, planted=False):
        return [serve(lab, daemon, build(next(edits), planted), f"{name}{i}", MIXES[i % len(MIXES)])
                for i in range(count)]
    olds, harmless, planted = deploy("old", 5), deploy("new", 4), deploy("bad", 4, planted=True)

    drift = 0
    for old, new in itertools.product(olds, harmless + planted):
        reply = daemon.get("/v1/changes", from_=old, to=new, limit=10000)
        found = [(row["kind"], row["callee"]) for row in reply["items"] if row["kind"] != "drift"]
        expected = [("regression", "Orders.Rounding.HalfUp(long, long)")] if new in planted else []
        print(old, new, f"compared {reply['sites_compared']} of {reply['sites_before']},",
              f"drift {len(reply['items']) - len(found)}")
        assert found == expected, (old, new)
        assert reply["warm"], (old, new)
        drift += len(reply["items"]) - len(found)
    assert drift > 0, "the traffic changed no verdict, so nothing was tested"

    serve(lab, daemon, build(next(edits), True), "cold", MIXES[0], warm=False)
    daemon.cli("diff", "--from", "old0", "--to", "cold", "--fail-on", "regression", status=3)
    assert f'regressions{{service="{lab.service}"}}' not in daemon.request("/metrics").text
