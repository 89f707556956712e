"""Kills, interrupts, a full disk and a lost Dask worker: the finished results must not show them."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest
from pandas.testing import assert_frame_equal

import randlang as rl

GRID = {"N": [10, 30], "x": [0.02, 0.5], "tokens": 20_000, "grammars": 150, "curves": "rule_growth"}
# A plain script, without a __main__ guard. It writes after every batch, so that kills land in writes too.
SCRIPT = f"""
import resource, sys
import randlang as rl
from randlang.experiment import sweep

sweep._MOST_HELD_BYTES = 0
def progress(done, total):
    print(done, flush=True)
    if sys.argv[2:] == ["full"]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
rl.sweep(**{GRID!r}, out=sys.argv[1], workers=2, progress=progress)
"""


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    rl.sweep(**GRID, out=folder, workers=1)
    return folder


def assert_same_results(first, second):
    for curve in (None, "rule_growth"):
        assert_frame_equal(
            rl.read_sweep(first, curve=curve), rl.read_sweep(second, curve=curve), check_exact=True
        )


def start(*arguments):
    command = [sys.executable, "-c", SCRIPT, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_kills_at_random_moments(tmp_path, undisturbed):
    chance, stored = random.Random(1), [0]
    for stop in (signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        with start(tmp_path) as process:
            process.stdout.readline()
            time.sleep(chance.uniform(0, 0.12))
            process.send_signal(stop)
            process.communicate(timeout=60)
        stored.append(len(rl.read_sweep(tmp_path)))
    assert stored == sorted(stored) and 0 < stored[1] < 600
    assert rl.sweep(**GRID, out=tmp_path).attrs["ran"] == 600 - stored[-1]
    assert_same_results(tmp_path, undisturbed)


def test_a_full_disk_keeps_what_was_written(tmp_path, undisturbed):
    with start(tmp_path, "full") as process:
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 1 and "File too large" in errors
    assert [path.suffix for path in (tmp_path / "results").iterdir()] == [".parquet"]
    assert 0 < rl.sweep(**GRID, out=tmp_path).attrs["reused"] < 600
    assert_same_results(tmp_path, undisturbed)


def test_an_interrupt_stops_long_tasks_and_keeps_the_finished(tmp_path):
    def interrupt(done, total):
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        rl.sweep(
            10,
            x=0.1,
            tokens=[1e3, 1e13],
            grammars=2,
            what="words",
            out=tmp_path,
            workers=2,
            progress=interrupt,
        )
    assert set(rl.read_sweep(tmp_path)["tokens"]) == {1e3}


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
        "worker_dashboard_address": None,
    }
    quiet = {"silence_logs": 50, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_dask_worker_dies_in_mid_run(tmp_path, undisturbed, cluster):
    victim, killed_at = min(cluster.run(os.getpid).values()), []

    def kill_once(done, total):
        if done >= 10 and not killed_at:
            killed_at.append(done)
            os.kill(victim, signal.SIGKILL)

    frame = rl.sweep(**GRID, out=tmp_path, scheduler=cluster.scheduler.address, progress=kill_once)
    assert killed_at[0] < 600 and frame.attrs["failed"] == 0
    assert_same_results(tmp_path, undisturbed)


def test_dask_reports_failed_tasks(tmp_path, cluster, monkeypatch):
    with pytest.warns(UserWarning, match="2 of 4 tasks failed.*N = 1000000.*memory"):
        frame = rl.sweep([5, 1e6], x=0.1, method="exact", grammars=2, out=tmp_path, scheduler=cluster)
    assert list(frame["N"]) == [5, 5]
    monkeypatch.setattr(rl._core, "version", "0.0.0")
    with pytest.warns(UserWarning, match="differs from the client's 0.0.0"):
        assert rl.sweep(6, x=0.1, grammars=1, out=tmp_path, scheduler=cluster).empty
