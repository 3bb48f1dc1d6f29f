import pytest
from harness import Daemon


@pytest.fixture(scope="module")
def daemon():
    """One for each file, so a test must leave it serving."""
    flags = ("--threads", 2, "--listen", "tcp:0", "--client-memory", "256M")
    with Daemon(*flags) as started:
        yield started


@pytest.fixture
def client(daemon):
    with daemon.connect() as connected:
        yield connected
