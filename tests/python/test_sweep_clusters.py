"""Clusters that come and go. Every process here is the test's own, and listens on the loopback alone."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import randlang as rl

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
LISTENING = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
SCHEDULER = f"""
import asyncio, sys
sys.modules["randlang"] = None
from distributed import Scheduler

async def serve():
    async with Scheduler(**{LISTENING}) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(serve())
"""
# A job's number is that of its process, which leaves a file for as long as it runs.
SBATCH = """#!/bin/bash
cd "$(dirname "$0")" && echo >> submitted && cp "$1" job$$.sh
run='touch $$.running; timeout 100 bash $0 & trap "kill $!" TERM; wait; rm $$.running'
bash -c "$run" job$$.sh &> /dev/null &
echo "Submitted batch job $!"
"""
SCANCEL = '#!/bin/bash\n[ ! -e "$(dirname "$0")/$1.running" ] || kill "$1"\n'


@contextmanager
def running(*arguments, stderr=subprocess.DEVNULL):
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_sweep_says_that_it_waits_and_that_its_scheduler_is_gone(tmp_path):
    pytest.importorskip("distributed")
    grid = "sweep", "-N", 5, "-x", 1, "--tokens", 100, "--grammars", "1e5", "--out", tmp_path
    with running("-c", SCHEDULER) as scheduler:
        address = scheduler.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        with running("-m", "randlang", *grid, "--scheduler", address, stderr=subprocess.PIPE) as sweep:
            assert f"waiting for workers: the Dask scheduler at {address}" in sweep.stderr.readline()
            with running(
                "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1, *LOOPBACK
            ):
                assert sweep.stderr.readline().startswith("sweeping: ")
                scheduler.kill()
                said = [line for line in sweep.stderr if not line.startswith("sweeping: ")]
            assert sweep.wait() == 2
    assert said == ["randlang: error: the Dask scheduler is gone; run the sweep again to resume it\n"]
    assert 0 < len(rl.read_sweep(tmp_path)) < 1e5


def test_the_slurm_recipe_outlasts_its_jobs(tmp_path, monkeypatch):
    """The manual's own text, with one small job whose worker retires after seconds."""
    jobqueue, dask = pytest.importorskip("dask_jobqueue"), pytest.importorskip("dask")
    manual = (Path(__file__).parents[2] / "docs" / "sweeps.md").read_text("utf-8")
    recipe = re.search(r"^from dask_jobqueue.*?(?=^```)", manual, re.S | re.M)[0]
    for usual, small in {'"230m"': '"2s"', '"4m"]': f'"0s", *{LOOPBACK}]', "=16": "=1", "=10": "=1"}.items():
        assert usual in recipe
        recipe = recipe.replace(usual, small)
    for name, text in {"sbatch": SBATCH, "scancel": SCANCEL}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "grid.toml").write_text('out = "runs"\nN = 5\nx = 1\ntokens = 100\ngrammars = 4\n')

    def jobs_so_far(language, corpus):
        """No task ends in the first job."""
        count = len(Path("submitted").read_text())
        time.sleep(100 if count == 1 else 0)
        return count

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(jobqueue, "SLURMCluster", partial(jobqueue.SLURMCluster, scheduler_options=LISTENING))
    monkeypatch.setattr(rl, "sweep", partial(rl.sweep, observables={"jobs": jobs_so_far}))
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "0.1s"}):
        exec(recipe, {})
    jobs = rl.read_sweep("runs")["jobs"]
    assert len(jobs) == 4 and jobs.min() >= 2
