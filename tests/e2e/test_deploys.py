"""Rolls a service forwards and back, and asks which build is the latest."""
import json
import re

from harness import deploys, dotnet
from harness.daemon import inlinewatch


class Replicas:
    """Processes of one service, which a daemon watches."""

    def __init__(self, lab):
        self.lab = lab
        self.daemon = lab.daemon()

    def start(self, version):
        child = self.lab.start(deploys.build(version),
                               env={**dotnet.UNTIERED, "INLINEWATCH_BUILD": f"v{version}"})
        self.daemon.wait_for_process(child.pid)
        child.send("all")
        return child

    def stop(self, child):
        assert child.finish() == 0, child.output
        self.daemon.wait_for_process(child.pid, "exited")

    def timeline(self):
        return [(row["previous_label"], row["label"], row["rollback"])
                for row in self.daemon.items("/v1/deploys")]

    def compared(self):
        reply = self.daemon.get("/v1/changes")
        [service] = self.daemon.items("/v1/services")
        assert service["latest_build"] == reply["to"]
        return reply["from_label"], reply["to_label"]


def test_an_old_replica_that_restarts_is_no_deploy_and_a_rollback_is_one(lab):
    replicas = Replicas(lab)
    old = replicas.start(1)
    new = replicas.start(2)
    replicas.stop(old)
    restarted = replicas.start(1)
    assert replicas.compared() == ("v1", "v2")
    replicas.stop(restarted)
    assert replicas.timeline() == [(None, "v1", False), ("v1", "v2", False)]
    assert replicas.compared() == ("v1", "v2")

    replicas.stop(new)
    replicas.stop(replicas.start(1))
    assert replicas.timeline()[2:] == [("v2", "v1", True)]
    assert replicas.compared() == ("v2", "v1")


def test_two_labels_name_one_build(lab):
    for label in ("old", "new"):
        inlinewatch("run", "--db", lab.db, "--label", label, "--", *deploys.build(1).command(),
                    input="all\n", env=lab.environment(dotnet.UNTIERED))
    [build] = json.loads(inlinewatch("builds", "--db", lab.db, "--format", "json").stdout)["items"]
    assert (build["label"], build["labels"]) == ("new", ["old", "new"])
    for names in (("--from", "old", "--to", "new"), ("--from", "old"), ()):
        text = inlinewatch("diff", "--db", lab.db, *names, "--fail-on", "regression").stdout
        assert f"{build['id']} (old) -> {build['id']} (new)" in text
        assert re.search(r"No changes\.\nJudged \d+ of \d+ call sites in own code", text)


def test_a_build_that_optimised_nothing_equals_itself(lab):
    inlinewatch("run", "--db", lab.db, "--", *deploys.build(1).command(), env=lab.environment())
    diff = ("diff", "--db", lab.db, "--fail-on", "regression")
    assert "No changes." in inlinewatch(*diff, "--from", "latest").stdout
    assert "no previous build" in inlinewatch(*diff, status=3).stderr
    reply = json.loads(inlinewatch(*diff, "--allow-first", "--format", "json").stdout)
    assert reply["items"] == [] and "only one build" in reply["warning"]
