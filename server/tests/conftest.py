import pytest
from harness import Daemon


@pytest.fixture(scope="module")
def daemon():
    """One for each file, so a test must leave it serving."""
    with Daemon("--threads", 2, "--client-memory", "256M") as started:
        yield started


@pytest.fixture
def client(daemon):
    """A process of its own, so that what an earlier test still holds does not count against it."""
    with daemon.connect_apart() as connected:
        yield connected
