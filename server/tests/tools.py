"""Other people's programs that some tests need."""

import os
import shutil

import pytest


def tool(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")
