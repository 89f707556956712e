"""Kills, interrupts, a full disk and a lost Dask worker: the finished results must not show them."""

import importlib
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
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
OWN_MODULE = """
import dataclasses, functools
import randlang as rl

@dataclasses.dataclass(frozen=True)
class Own:
    N: int

    def draw(self, seed):
        return rl.Language(rl.Grammar.random(self.N, x=0.1, seed=seed))

@functools.cache
def scaled(n):
    return {level} * n

def level(language, corpus):
    return scaled(language.grammar.N)

def late(language, corpus):
    import own_study
    return own_study.scaled(1)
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
        "memory_limit": "1GB",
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


def test_dask_runs_the_users_code_as_it_is_now(tmp_path, cluster, monkeypatch):
    """The workers cannot import the module, and outlive its edit."""
    monkeypatch.syspath_prepend(tmp_path)
    for level in (1, 22):
        (tmp_path / "own_study.py").write_text(OWN_MODULE.format(level=level))
        own = importlib.import_module("own_study")
        given = {"ensemble": own.Own, "N": [3, 4], "observables": {"level": own.level}, "grammars": 2}
        frame = rl.sweep(**given, tokens=99, out=tmp_path / "dask", scheduler=cluster)
        assert list(frame["level"]) == [3 * level] * 2 + [4 * level] * 2
        assert_frame_equal(frame, rl.sweep(**given, tokens=99, out=tmp_path / "here"), check_exact=True)
        given["observables"] = {"late": own.late}
        with pytest.raises(ValueError, match="import own_study at the top"):
            rl.sweep(**given, out=tmp_path / "dask", scheduler=cluster)
        del sys.modules["own_study"]


def test_dask_reports_the_files_that_were_read(tmp_path, cluster):
    folder = str(tmp_path)
    own = {"stored": lambda language, corpus: float(np.loadtxt(f"{folder}/stored.txt"))}
    for level in (1, 2):
        (tmp_path / "stored.txt").write_text(str(level))
        frame = rl.sweep(3, x=1, tokens=9, grammars=1, observables=own, out=tmp_path, scheduler=cluster)
        assert list(frame["stored"]) == [level]


def test_a_task_past_its_workers_limit_is_refused(tmp_path, cluster):
    with pytest.warns(UserWarning, match="1 of 1 tasks failed.*memory"):
        rl.sweep(520, x=1, method="exact", grammars=1, out=tmp_path, scheduler=cluster)
