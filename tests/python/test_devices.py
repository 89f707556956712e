"""What `device` does on any machine, with a GPU or without."""

import os
import subprocess
import sys

import pytest

import randlang as rl

LANGUAGE = rl.Language(rl.Grammar.random(4, x=0.1))


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cuda:1x", "", None, 0, "\ud800"])
def test_an_unknown_device_is_refused(device):
    with pytest.raises(ValueError, match="device must be cpu, cuda, or cuda:K"):
        LANGUAGE.log_prob([[1]], device=device)


def test_what_a_gpu_cannot_do_is_refused():
    with pytest.raises(ValueError, match="given trees"):
        LANGUAGE.log_prob(LANGUAGE.sample(1, derivations=True), given_trees=True, device="cuda")
    with pytest.raises(ValueError, match="too sparse"):
        rl.Language.from_text("S -> 'a' S | 'b'").log_prob(["b"], device="cuda")
    with pytest.raises(ValueError, match="keep_on_device goes with"):
        LANGUAGE.next_token([1], keep_on_device=True)


@pytest.mark.parametrize("command", [["score", "g.rlg"], ["fit", "-N", "2"]])
def test_without_a_card_the_command_says_what_is_missing(command, tmp_path):
    LANGUAGE.save(tmp_path / "g.rlg")
    (tmp_path / "text.txt").write_text("1 2\n")
    result = subprocess.run(
        [sys.executable, "-m", "randlang", *command, "text.txt", "--device", "cuda"],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert any(cause in result.stderr for cause in ("built without CUDA", "no NVIDIA driver", "no GPU"))
