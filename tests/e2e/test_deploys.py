"""Rolls a service forwards and back, and asks which build is the latest."""
import hashlib
import json
import os
import re
import sqlite3
import struct
from contextlib import closing

import pytest

from harness import deploys, dotnet
from harness.daemon import inlinewatch
from harness.waiting import wait_for

# The body of Helpers.Steady: a header for 4 bytes, then ldarg.0, ldc.i4.3, add and ret.
STEADY = b"\x12\x02\x19\x58\x2a"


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
    assert build["earlier_labels"] == ["old"]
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


def module_id(dll):
    """The first entry of the #GUID heap; see ECMA-335, II.24.2."""
    image = dll.read_bytes()
    root = image.index(b"BSJB")
    [offset] = struct.unpack_from("<I", image, image.index(b"#GUID\0", root) - 8)
    return image[root + offset:][:16]


def id_in_first_release(service, program):
    texts = (service, str(os.getuid()), dotnet.framework_folder().name, program.dll.stem)
    hashed = b"".join(text.encode() + b"\0" for text in texts) + module_id(program.dll)
    return hashlib.sha256(hashed).hexdigest()[:16]


def rewrite(program, folder, old, new):
    copy = program.copy_to(folder)
    image = copy.dll.read_bytes()
    assert image.count(old) == 1
    copy.dll.write_bytes(image.replace(old, new))
    return copy


def run_briefly(lab, program):
    inlinewatch("run", "--db", lab.db, "--", *program.command(), input="tax\n",
                env=lab.environment(dotnet.UNTIERED))


def test_a_build_without_digests_is_told_from_a_rewrite_by_its_sizes(lab):
    original = deploys.build(1)
    run_briefly(lab, original)
    with closing(sqlite3.connect(lab.db)) as db:
        db.executescript("UPDATE build_assembly SET content = NULL, metadata_size = NULL")
    # Steady returns its argument, in 2 bytes instead of 4.
    run_briefly(lab, rewrite(original, lab.folder / "rewritten", STEADY, b"\x0a\x02\x2a\0\0"))
    run_briefly(lab, original)
    first, second = json.loads(
        inlinewatch("builds", "--db", lab.db, "--format", "json").stdout)["items"]
    assert (first["processes"], second["processes"]) == (2, 1)


def test_a_rewritten_assembly_is_a_new_build_and_the_original_keeps_its_id(lab):
    original = deploys.build(1)
    # Steady's `x + 3` becomes `x + 4`, which leaves the module id and every size as they were.
    rewritten = rewrite(original, lab.folder / "rewritten",
                        STEADY, STEADY.replace(b"\x19", b"\x1a"))
    for program in (original, rewritten, original.copy_to(lab.folder / "copy"), rewritten):
        run_briefly(lab, program)
    daemon = lab.daemon("--no-attach")
    first, second = daemon.items("/v1/builds")
    assert first["id"] == id_in_first_release(lab.service, original)
    assert (first["processes"], second["processes"]) == (2, 2)
    assert second["changed_assemblies"] == ["deploy"]
    assert daemon.get("/v1/changes")["coverage"]["all_known"]
    assert len({row["build"] for row in daemon.items("/v1/export/builds")}) == 2


@pytest.mark.slow
def test_a_deploy_has_one_journal_entry_however_often_the_daemon_restarts(lab):
    def announced():
        with closing(sqlite3.connect(lab.db)) as db:
            return db.execute("SELECT sum(announced) FROM deploy").fetchone()[0]

    def entries(daemon):
        return re.findall(r"(\S+): build \w+ has an inlining regression", daemon.output)

    def deploy(daemon, version, service=lab.service):
        deploys.record(lab, daemon, deploys.build(version), f"v{version}",
                       env={"INLINEWATCH_SERVICE": service})

    first = lab.daemon()
    deploy(first, 1)
    deploy(first, 2)
    wait_for(announced, "the first entry")
    first.stop()
    assert entries(first) == [lab.service]

    # Another service's entry shows that the daemon has looked at them all.
    second = lab.daemon()
    other = f"{lab.service}-other"
    deploy(second, 1, other)
    deploy(second, 2, other)
    wait_for(lambda: announced() == 2, "the other service's entry")
    assert entries(second) == [other]
    # Version 1 refuses a call that version 2 inlines, so this rollback has a regression too.
    deploy(second, 1)
    wait_for(lambda: entries(second) == [other, lab.service], "the rollback's entry")
