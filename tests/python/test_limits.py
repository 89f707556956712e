"""Past a limit, or under a cap on memory, the answer is a refusal and never a crash."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest

import randlang as rl

CAP = 1_500_000_000


def run_capped(*arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )


def test_calls_past_a_memory_cap_are_refused_and_the_next_call_works():
    script = """
import numpy as np, randlang as rl
small, large = rl.Grammar.random(40, x=0.1), rl.Grammar.random(900, x=0.2)
for call in (
    lambda: large.log_weights(),
    lambda: large.log_weight(*np.ogrid[:900, :900, :900]),
    lambda: rl.Language(small).sample(tokens=1e9),
    lambda: rl.Language(small).sample(tokens=1e8, derivations=True),
    lambda: rl.Language(small, trees=rl.Balanced(28)).sample(1),
    lambda: rl.Language(large, measure="global").sample(1),
    lambda: rl.Language(large).log_prob([[0, 1]]),
    lambda: rl.Language(small).log_prob([[0] * 20_000]),
    lambda: rl.measure.sampled(rl.Language(rl.Grammar.random(1e9, x=1)), tokens=1e9),
):
    try:
        call()
    except ValueError as error:
        print("memory" in str(error), len(rl.Language(small).sample(3)))
"""
    result = run_capped("-c", script)
    assert (result.returncode, result.stdout) == (0, "True 3\n" * 9), result.stderr


def test_a_corpus_larger_than_the_cap_streams():
    command = "-m randlang sample -N 40 -x 0.1 --depth 5 --tokens 1e9 --format bin --threads 2 -o /dev/null"
    result = run_capped(*command.split())
    assert result.returncode == 0, result.stderr


ODD = [
    *(
        None,
        "",
        "1",
        b"1",
        -1,
        2**64,
        10**400,
        0.5,
        float("nan"),
        float("inf"),
        1j,
        True,
        [],
        [[]],
    ),
    *([[1], [1, 2]], {}, object()),
    np.array(1),
    np.zeros((2, 2, 2))[::-1],
    np.zeros((2, 0)),
    np.ones(2, ">i2"),
    np.ones(2, "f2"),
    np.array([None, 1]),
    np.frombuffer(bytes(65), "f8", 8, 1).reshape(2, 2, 2),
    np.broadcast_to(0, (10**6,) * 2),
]


@pytest.mark.parametrize("value", ODD, ids=lambda value: type(value).__name__)
def test_any_argument_gives_a_result_or_a_value_error(value):
    grammar = rl.Grammar.random(2, x=1, T=3)
    language = rl.Language(grammar)
    calls = [
        *(
            lambda name=name: rl.Grammar.random(**{"N": 2, "x": 1, "T": 2, name: value})
            for name in ("N", "x", "T", "y", "eps_s", "seed")
        ),
        *(
            lambda name=name: rl.Language(grammar, **{name: value}).sample(2)
            for name in ("trees", "root", "measure")
        ),
        *(
            lambda name=name: language.sample(**{"sentences": 1, name: value})
            for name in ("sentences", "seed", "first", "threads")
        ),
        lambda: rl.Grammar.from_log_weights(value),
        lambda: rl.Grammar.from_log_weights(np.zeros((2, 2, 2)), value),
        lambda: grammar.log_weight(value, 0, 1),
        lambda: grammar.log_word_weight(0, value),
        lambda: grammar.row_summary(value),
        lambda: rl.Bernoulli(p_emit=value),
        lambda: rl.Balanced(value),
        lambda: rl.Corpus.from_arrays(value, [0, 2], vocabulary_size=2),
        lambda: rl.Corpus.from_arrays([0, 1], value, vocabulary_size=2),
    ]
    for call in calls:
        try:
            assert call() is not None
        except ValueError as error:
            assert str(error)
