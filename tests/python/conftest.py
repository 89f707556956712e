from pathlib import Path
from types import SimpleNamespace

import pytest

from randlang.cli import main


@pytest.fixture(scope="session")
def data():
    """The folder of reference.json and cases/."""
    return Path(__file__).parents[1] / "data"


@pytest.fixture
def cli(capfd):
    """Runs the command in this process; the result has `status`, `out` and `err`."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
