import itertools
import re
import subprocess
import sys

import numpy as np
import pytest

import randlang as rl
from randlang import _core, _progress

LANGUAGE = rl.Language(rl.Grammar.random(8, x=0.2, T=5, seed=1))


@pytest.fixture
def clock(monkeypatch):
    """Each reading is a minute later."""
    monkeypatch.setattr(_progress.time, "monotonic", itertools.count(0, 60).__next__)


def test_time_left_comes_from_the_pace_since_the_first_report(clock, capsys):
    with _progress.progress_line("working") as report:
        report(50, 100)
        report(60, 100)
    assert capsys.readouterr().err == "working: 50%\nworking: 60%, about 4 min left\n"


def test_a_call_shows_its_line_unless_told_otherwise_or_inside_another(clock, capsys):
    LANGUAGE.log_prob([[1, 2]])
    assert capsys.readouterr().err.startswith("scoring: ")
    LANGUAGE.log_prob([[1, 2]], progress=False)
    LANGUAGE.log_prob([[1, 2]], progress=lambda done, total: None)
    with _progress.progress_line("working"):
        LANGUAGE.log_prob([[1, 2]])
    assert not capsys.readouterr().err
    with pytest.raises(ValueError, match="progress must be"):
        LANGUAGE.log_prob([[1, 2]], progress="yes")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("call", ["log_prob", "next_token", "expected_counts", "parse"])
def test_one_long_sentence_reports_from_within_and_outweighs_many_short_ones(call, threads):
    def stop(done, total):
        raise StopIteration(done / total)

    with pytest.raises(StopIteration) as stopped:
        getattr(LANGUAGE, call)([[1, 2]] * 1000 + [[1] * 2500], threads=threads, progress=stop)
    assert 0 < stopped.value.value < 0.5


def test_work_grows_as_the_cube_of_length_and_the_longest_sentence_sets_the_pace():
    def work(lengths, threads=1):
        return LANGUAGE._scorer.work(np.cumsum([0, *lengths]), threads)

    assert work([4000]) / work([2000]) == pytest.approx(8, rel=0.05)
    assert work([1000, 500, 500], threads=4) == work([1000, 1000, 1000, 1000], threads=4)


def test_a_command_weighs_the_whole_file_and_not_its_lines(clock, cli, tmp_path):
    LANGUAGE.save(tmp_path / "g.rlg")
    (tmp_path / "text.txt").write_text("1\n" * 4096 + "1 2 " * 150)
    for command in "score", "parse":
        shares = re.findall(r"ing: (\d+)%", cli(command, tmp_path / "g.rlg", tmp_path / "text.txt").err)
        assert int(shares[1]) < 5
        assert shares[-1] == "100"


def test_em_reports_for_all_its_passes():
    calls = []
    LANGUAGE.fit([[1, 2, 3]], iterations=5, tolerance=0, progress=lambda *call: calls.append(call))
    done, totals = np.transpose(calls)
    assert len(set(totals)) == 1
    assert np.all(np.diff(done) >= 0)
    assert set(done) >= {1, 2, 3, 4, 5, totals[0]}


@pytest.mark.parametrize(
    "call",
    [
        "language.sample(100)",
        "language.log_prob([[1] * 2000], progress=lambda *_: time.sleep(0.01))",
        "language.log_prob(time.sleep(0.001) or [1] for _ in range(10**6))",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_is_inside_a_call(call):
    script = f"""
import threading, time, randlang as rl
language = rl.Language(rl.Grammar.random(8, x=0.2, T=5))
def work():
    while True:
        {call}
class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.15)
import sys
sys.slow = SlowToGo()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.15)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_stated_limit_on_memory_refuses_what_the_machine_would_allow():
    _core.limit_memory(1e6)
    try:
        with pytest.raises(ValueError, match="GB is available"):
            _core.require_memory(1e8, "an array")
    finally:
        _core.limit_memory(0)
    _core.require_memory(1e8, "an array")
