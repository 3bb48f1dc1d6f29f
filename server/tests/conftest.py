import pytest
from harness import Daemon


@pytest.fixture(scope="module")
def daemon():
    """One for each file, with the default limits and 2 GiB of address space."""
    flags = ("--threads", 2, "--listen", "tcp:0", "--client-memory", "256M")
    with Daemon(*flags, address_space=2 << 30) as started:
        yield started


@pytest.fixture
def client(daemon):
    with daemon.connect() as connected:
        yield connected
