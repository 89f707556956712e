import json
import math

import numpy as np
import pytest

import randlang as rl

RULES = "S -> 'a' 'b' 'c' [1] | 'a' 'c' [3] | '=x' '\"' [4]"


def test_each_word_has_its_row():
    with pytest.warns(UserWarning, match="lacks"):
        table = rl.Language.from_text(RULES).surprisals(iter(["a b z c", "a c"]))
    assert table["word"] == ["a", "b", "z", "c", None, "a", "c", None]
    assert table["sentence"].tolist() == [0] * 5 + [1] * 3
    assert table["position"].tolist() == [0, 1, 2, 3, 4, 0, 1, 2]
    bits = [1, 2, np.inf, np.nan, np.nan, 1, math.log2(4 / 3), 0]
    np.testing.assert_allclose(table["bits"], bits, atol=1e-12)
    np.testing.assert_allclose(table["surprisal"], np.multiply(bits, math.log(2)), atol=1e-12)


def test_the_rows_of_a_corpus_sum_to_its_probabilities():
    lang = rl.Language(rl.Grammar.random(N=4, x=0.1, T=9, seed=1), trees=rl.Bernoulli(mean_length=3))
    corpus = lang.sample(20)
    table = lang.surprisals(corpus)
    np.testing.assert_allclose(
        np.bincount(table["sentence"], table["surprisal"]), -lang.log_prob(corpus), 1e-4
    )
    assert lang.surprisals(np.array([3, 1]))["word"] == ["3", "1", None]
    assert len(lang.surprisals(np.zeros((0, 2), int))["bits"]) == 0


def test_the_command_prints_the_table(cli, tmp_path):
    grammar, text = tmp_path / "g.pcfg", tmp_path / "s.txt"
    grammar.write_text(RULES)
    text.write_text('a b c\n\n=x "\n')
    rows = [line.split("\t") for line in cli("score", grammar, text, "--surprisal").out.splitlines()]
    assert rows[0] == ["line", "position", "word", "surprisal", "bits", "word_class"]
    assert rows[2] == ["1", "1", "b", "1.386294", "2", ""]
    assert [row[:3] for row in rows[5:]] == [["3", "0", "'=x"], ["3", "1", '""""'], ["3", "2", "</s>"]]
    objects = map(json.loads, cli("score", grammar, text, "--surprisal", "--json").out.splitlines())
    assert [row["word"] for row in objects] == ["a", "b", "c", None, "=x", '"', None]
    assert cli("score", grammar, text, "--surprisal", "--summary").status != 0
