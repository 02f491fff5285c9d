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
