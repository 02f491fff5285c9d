"""The gate of `diff` passes only if nothing could hide a change from it."""
import json

import pytest

from harness import deploys, dotnet
from harness.daemon import inlinewatch
from harness.deploys import edited_copy, regression_metric

EVERYTHING = ("bulk", "billing", "untouched")
GATE = ("diff", "--fail-on", "regression,new_refusal")


def program(version):
    return dotnet.build("gated", defines=[f"V{version}"])


def run_whole(lab, db, version, commands=EVERYTHING):
    inlinewatch("run", "--db", db, "--sample-hz", "0", "--label", f"v{version}", "--",
                *program(version).command(), input="".join(f"{line}\n" for line in commands),
                env=lab.environment(dotnet.UNTIERED))


def attach_after(lab, version, early):
    """Records a process that has run one method by the time that the daemon starts."""
    child = lab.start(program(version), env=dotnet.UNTIERED)
    child.send(early)
    child.expect("done")
    daemon = lab.daemon()
    daemon.wait_for_process(child.pid)
    for command in EVERYTHING:
        child.send(command)
    child.finish()
    daemon.wait_for_process(child.pid, "exited")
    return daemon


def test_a_late_attach_that_hides_the_regression_is_named(lab):
    run_whole(lab, lab.db, 1)
    daemon = attach_after(lab, 2, "billing")
    result = daemon.cli(*GATE, status=3)
    assert "before_attach" in result.stderr and "Gated.Billing(int)" in result.stderr
    assert "No changes in what could be compared" in result.stdout
    reply = daemon.get("/v1/changes")
    assert reply["warm"] and "regression" in reply["gap_hides"]
    assert regression_metric(daemon) == []


def test_a_late_attach_to_the_old_build_hides_it_too(lab):
    attach_after(lab, 1, "billing").stop()
    run_whole(lab, lab.db, 2)
    assert "of the old build" in inlinewatch(*GATE, "--db", lab.db, status=3).stderr


def test_a_gap_in_both_builds_hides_it_too(lab):
    attach_after(lab, 1, "billing").stop()
    assert "Gated.Billing(int)" in attach_after(lab, 2, "billing").cli(*GATE, status=3).stderr


def test_a_gap_that_hides_only_untouched_code_fails_nothing(lab):
    run_whole(lab, lab.db, 1)
    daemon = attach_after(lab, 2, "untouched")
    assert daemon.get("/v1/changes")["gap"] is None
    daemon.cli(*GATE, status=1)
    daemon.cli(*GATE, "--accept", "-", input="refused Billing -> Checked")


def test_a_cut_trace_is_named(lab):
    run_whole(lab, lab.db, 1)
    path = lab.folder / "cut.nettrace"
    inlinewatch("record", "-o", path, "--", *program(2).command(), input="bulk\nuntouched\n",
                env=lab.environment(dotnet.UNTIERED))
    path.write_bytes(path.read_bytes()[:-1])
    inlinewatch("import", "--db", lab.db, "--service", lab.service, "--label", "v2", path,
                status=None)
    result = inlinewatch(*GATE, "--db", lab.db, "--from", "v1", "--to", "v2", status=3)
    assert "cut_short" in result.stderr


@pytest.fixture(scope="module")
def recordings(module_lab):
    """Two databases. In the second, version 2 never ran the code of its regression."""
    whole, unrun = (module_lab.folder / name for name in ("whole.db", "unrun.db"))
    for db, commands in ((whole, EVERYTHING), (unrun, ("bulk", "untouched"))):
        run_whole(module_lab, db, 1)
        run_whole(module_lab, db, 2, commands)
    return whole, unrun


@pytest.mark.parametrize("cause", ["the runtime dropped events",
                                   "the database could not be written"])
def test_a_loss_stops_the_gate_only_if_it_could_hide_something(recordings, tmp_path, cause):
    whole, unrun = recordings
    loss = f"""INSERT INTO gap SELECT max(id), started, ended, '{cause}' FROM process;
               UPDATE process SET coverage = 'partial' WHERE id IN (SELECT process FROM gap)"""
    inlinewatch(*GATE, "--db", unrun)
    result = inlinewatch(*GATE, "--db", edited_copy(unrun, tmp_path, loss), status=3)
    assert "lost_events" in result.stderr
    inlinewatch("diff", "--fail-on", "improvement", "--db", edited_copy(whole, tmp_path, loss))


def test_a_callee_that_became_a_root_was_not_lost_in_the_build_that_inlined_it(lab):
    for version in (1, 2):
        inlinewatch("run", "--db", lab.db, "--", *deploys.build(version).command(), input="all\n",
                    env=lab.environment(dotnet.UNTIERED))
    db = edited_copy(lab.db, lab.folder, """
        INSERT INTO gap SELECT id, started, ended, 'it ended abruptly' FROM process;
        UPDATE process SET coverage = 'partial'""")
    assert json.loads(inlinewatch("diff", "--db", db, "--format", "json").stdout)["gap"] is None


def test_no_gate_rests_on_an_inferred_placement(recordings, tmp_path):
    db = edited_copy(recordings[0], tmp_path, "UPDATE node SET flags = flags | 1 WHERE reason")
    [change] = json.loads(inlinewatch("diff", "--db", db, "--format", "json").stdout)["items"]
    assert (change["kind"], change["suspected_kind"], change["placement"]) == (
        "drift", "regression", "inferred")
    result = inlinewatch(*GATE, "--db", db, status=3)
    assert "(inferred)" in result.stdout and "inferred placement" in result.stderr
    inlinewatch(*GATE, "--db", db, "--accept", "-", input="refused Billing -> Checked")
    inlinewatch("diff", "--fail-on", "improvement", "--db", db)
