"""Input that crashes the recorder harms only the process or the file that it comes from."""
import http.client
import os
import resource
import signal

import pytest

from harness import dotnet
from harness.churn import select
from harness.daemon import inlinewatch
from harness.poison import poisonous, vulnerable
from harness.waiting import wait_for
from harness.watching import (
    assert_records, order, reload, start_watched, stopped, watched, worker_of)


def attaches_of(daemon, child):
    return sum(f"process {child.pid} " in line and ") attached" in line
               for line in daemon.output.splitlines())


def end_worker(daemon, number):
    deaths = daemon.output.count("the worker died")
    worker = worker_of(daemon.pid)
    resource.prlimit(worker, resource.RLIMIT_CORE, (0, 0))
    os.kill(worker, number)
    wait_for(lambda: daemon.output.count("the worker died") > deaths, "the worker's death")


def wait_for_attach(daemon, child, count):
    wait_for(lambda: attaches_of(daemon, child) >= count, f"attach {count} of {child.pid}")


def assert_set_aside(daemon, child):
    daemon.expect(f"process {child.pid} .* unreachable: it is set aside")
    wait_for(lambda: "set aside" in daemon.wait_for_process(child.pid, "unreachable")["detail"],
             "the reason")
    assert "crashed the daemon's worker" in " ".join(daemon.cli("ps").stdout.split())


def test_process_that_crashes_the_worker_is_set_aside(lab):
    config = lab.folder / "inlinewatch.conf"
    config.touch()
    daemon = lab.daemon("--config", config, env=vulnerable())
    innocent = start_watched(lab)
    assert_records(daemon, innocent)
    guilty = start_watched(lab, poisonous())

    assert_set_aside(daemon, guilty)
    assert_records(daemon, innocent, "Second")
    assert daemon.output.count("the worker died") == 3
    assert daemon.output.count(f"process {guilty.pid} ({lab.service}) suspected") == 3
    assert f"process {innocent.pid} ({lab.service}) unreachable" not in daemon.output
    order(guilty, "First")

    reload(daemon, config, "")
    wait_for_attach(daemon, guilty, 4)


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{}, {"DOTNET_EnableDiagnostics": 0}])
def test_process_whose_very_name_crashes_the_worker(lab, setting):
    """Even to note that it is not recorded is then a danger."""
    daemon = lab.daemon(env=vulnerable())
    innocent = start_watched(lab)
    assert_records(daemon, innocent)
    guilty = start_watched(lab, env={"INLINEWATCH_SERVICE": f"{lab.service}Poison", **setting})

    daemon.expect(rf"process {guilty.pid} \(unknown service\) unreachable: it is set aside")
    assert_set_aside(daemon, guilty)
    assert_records(daemon, innocent, "Second")
    assert daemon.output.count("the worker died") == 4
    assert f"process {innocent.pid} ({lab.service}) unreachable" not in daemon.output


@pytest.mark.slow
def test_crashes_in_a_row_hide_no_program_that_was_lost_before(lab):
    daemon = lab.daemon(env=vulnerable())
    worker = worker_of(daemon.pid)
    brief, guilty = watched(), poisonous()
    with stopped(daemon.pid):
        brief, guilty = start_watched(lab, brief), start_watched(lab, guilty)
        os.kill(worker, signal.SIGSTOP)
    wait_for_attach(daemon, brief, 1)
    brief.kill()
    daemon.expect(f"process {brief.pid} .* exited")
    end_worker(daemon, signal.SIGKILL)

    assert_set_aside(daemon, guilty)
    [row] = daemon.items("/v1/processes", pid=brief.pid)
    assert [gap["cause"] for gap in row["gaps"]] == ["the daemon stopped abruptly"]


def test_no_process_is_blamed_for_a_request_or_a_kill(lab):
    daemon = lab.daemon(env=vulnerable())
    child = start_watched(lab)
    assert_records(daemon, child)
    for attach in (2, 3):
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            daemon.request("/v1/builds", service="Poison")
        wait_for_attach(daemon, child, attach)
    end_worker(daemon, signal.SIGKILL)
    assert_records(daemon, child, "Second")
    assert "suspected" not in daemon.output and "unreachable" not in daemon.output


@pytest.mark.slow
def test_culprit_that_the_worker_does_not_name_is_found_by_trials(lab):
    """As with a damaged heap, where the crash may come anywhere."""
    innocent, guilty = start_watched(lab), start_watched(lab)
    daemon = lab.daemon()
    wait_for_attach(daemon, innocent, 1)
    for attach in range(1, 5):
        wait_for_attach(daemon, guilty, attach)
        end_worker(daemon, signal.SIGSEGV)

    assert_set_aside(daemon, guilty)
    assert_records(daemon, innocent)
    assert attaches_of(daemon, guilty) == 4


@pytest.mark.slow
def test_worker_that_also_crashes_without_the_suspect_clears_it(lab):
    child = start_watched(lab)
    daemon = lab.daemon()
    # Four crashes with it attached would set it aside, but for the one in the middle.
    for attach in range(1, 5):
        wait_for_attach(daemon, child, attach)
        end_worker(daemon, signal.SIGSEGV)
        if attach == 2:
            wait_for(lambda: daemon.output.count("being sought") == 2, "it to be held back")
            end_worker(daemon, signal.SIGSEGV)
    assert_records(daemon, child)
    assert "set aside" not in daemon.output


@pytest.mark.parametrize("keeps", [True, False])
def test_file_that_crashes_an_import_fails_alone(lab, keeps):
    programs = (watched(), poisonous(), dotnet.build("churn"))
    first, bad, last = (lab.trace(program, env=dotnet.UNTIERED) for program in programs)

    def run_import(db, *files, status):
        result = inlinewatch("import", *(("--db", db) if keeps else ()), "-", *files, text=False,
                             input=first.read_bytes(), env=vulnerable(), status=status)
        return result.stdout.decode(), result.stderr.decode()

    expected, _ = run_import(lab.folder / "clean.db", last, status=0)
    output, errors = run_import(lab.db, bad, last, status=3)
    assert output == expected and output.count("calls inlined") == 2
    assert errors.count("crashed") == 1 and f"{bad}: reading it crashed" in errors
    assert "already" not in errors
    if keeps:
        assert select(lab.db, "PRAGMA integrity_check") == [("ok",)]
