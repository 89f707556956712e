import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from randlang.cli import main


@pytest.fixture(autouse=True)
def usual_interrupts():
    """A shell's background jobs ignore them, and importing dask_jobqueue turns them into an exit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def fail_an_unexpected_skip(report):
    allowed = os.environ.get("ALLOWED_SKIPS")  # a pattern for their reasons
    if allowed and report.skipped and not re.search(allowed, report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"unexpected skip: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_an_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_an_unexpected_skip((yield))


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def isa_environment(request):
    """The environment of a process on one instruction set."""
    environment = {**os.environ, "RANDLANG_ISA": request.param}
    command = [sys.executable, "-c", "import randlang; print(randlang.instruction_set())"]
    if subprocess.check_output(command, env=environment, text=True).strip() != request.param:
        pytest.skip(f"this processor lacks {request.param}")
    return environment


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
