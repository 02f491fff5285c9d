import signal

import pytest

from harness.lab import Lab


def _open_lab():
    lab = Lab()
    yield lab
    lab.close()


@pytest.fixture
def lab():
    yield from _open_lab()


@pytest.fixture(scope="module")
def module_lab():
    """One lab for a whole file, where several tests read one recording."""
    yield from _open_lab()


def pytest_configure():
    """A background job starts with SIGINT ignored, which the tests' programs would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_unconfigure(config):
    """Ends the report with one plain line of totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter:
        return
    passed, failed, errors, skipped = (len(reporter.stats.get(outcome, ()))
                                       for outcome in ("passed", "failed", "error", "skipped"))
    totals = f"{passed} passed, {failed + errors} failed"
    reporter.write_line(f"{totals}, {skipped} skipped" if skipped else totals)
