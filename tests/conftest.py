import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from targman import progress
from targman.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# `make test ARGS=...` would hand its variables on to every make that a test starts.
for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS"):
    os.environ.pop(name, None)


def _unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def unavailable():
    """Call with a reason to skip a test that lacks something. In CI it fails instead."""
    return _unavailable


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        _unavailable("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run `targman ARGUMENTS` in this process. A traceback fails the test."""

    def run(*arguments, stdin=None):
        try:
            words = [str(argument) for argument in arguments]
            return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        finally:
            progress.enable(False)

    return run
