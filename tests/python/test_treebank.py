import json
import math

import numpy as np
import pytest

import randlang as rl
from randlang.text import Treebank


def sampled(cli, tmp_path, *options):
    assert cli("sample", *options, "--format", "trees", "-o", tmp_path / "sampled.trees").status == 0
    return Treebank.read(tmp_path / "sampled.trees")


def named_rules(bank):
    return [tuple(bank.symbols[a] for a in rule) for rule in bank.corpus.rules]


def test_escaped_brackets(data):
    bank = Treebank.read(data / "cases" / "15_brackets_in_leaves.mrg")
    assert [[bank.words[w] for w in tree] for tree in bank.corpus] == [
        ["bolt", "-LRB-", "steel", "-RRB-"],
        ["thanks", ":)"],
    ]
    assert Treebank.from_string(r"(S (SYM \) (CD 1\/2) (L \())").words == ("\\", "1\\/2", "(")


def test_a_bare_bracket_names_its_line(data):
    path = data / "cases" / "16_bare_bracket_in_leaf.mrg"
    with pytest.raises(ValueError, match=r"leaf\.mrg, line 2: a bracket in a word"):
        Treebank.read(path)
    for end in ("\n", "\r\n", "\r"):
        with pytest.raises(ValueError, match=r"line 3: .*never closed"):
            Treebank.from_string(path.read_text().replace("nut(s)", "nuts").replace("\n", end))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(S a)\n(S b))", "line 2: a . that closes nothing"),
        ("My trees\n(S a)", "line 1: text outside"),
        ("( (S a)\n( (S b))", "line 2: .*missing"),
        ("(S (V b) (P ()) (P )))", "without a label"),
        ("# nothing\n", "no tree"),
    ],
)
def test_bad_trees_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        Treebank.from_string(text)


def test_unlabelled_roots_and_the_written_grammar(data, cli, tmp_path):
    result = cli("treebank", data / "cases" / "17_unlabelled_roots.mrg", "-o", tmp_path / "g.pcfg", "--json")
    summary = json.loads(result.out)
    assert (summary["trees"], summary["leaves"], summary["labels"], summary["distinct_rules"]) == (3, 6, 3, 5)
    assert summary["x"] is None and "too small" in summary["reasons"]["x"]
    assert rl.Language.read(tmp_path / "g.pcfg").log_prob(["owls hunt"]) == pytest.approx(math.log(4 / 9))


def test_awkward_grammars_read_back(tmp_path):
    bank = Treebank.from_string("""(START (NP (NP (PRP$ it's))) ('' ") (, |)) (NP (-LRB- [) -> #)""")
    bank.language().write(tmp_path / "g.pcfg")
    # Two roots; NP has three rules, and NP → NP may be repeated.
    log_probs = rl.Language.read(tmp_path / "g.pcfg").log_prob(["it's \" |", "[ -> #"])
    assert np.exp(log_probs) == pytest.approx([1 / 4, 1 / 4])


def test_empty_elements_and_function_tags():
    text = "*x* header\n( (S (NP-SBJ-1 (-NONE- *)) (VP=2 (VB go) (-RRB- -RRB-))) )"
    assert set(Treebank.from_string(text).labels) == {"S", "VP=2", "VB", "-RRB-"}
    bank = Treebank.from_string(text, strip_tags=True)
    assert bank.leaves == 2 and named_rules(bank) == [("S+VP", "VB", "-RRB-")]


def test_binarisation():
    bank = Treebank.from_string("(S (A (B x)) (C (D y) (E z)) and (F w))")
    assert named_rules(bank) == [("S", "A+B", "@S"), ("@S", "C", "@S"), ("C", "D", "E"), ("@S", "@word", "F")]
    assert bank.corpus.shapes.tolist() == [1, 0, 1, 1, 0, 0, 1, 0, 0]


def test_very_deep_trees():
    depth = 200_000
    for level in ("(A ", "(A (B b) "):
        bank = Treebank.from_string(level * depth + "(B b)" + ")" * depth)
        assert bank.distinct_rules == 3 and len(bank.corpus.rules) == bank.leaves - 1


def test_sampled_trees_read_back(cli, tmp_path):
    bank = sampled(cli, tmp_path, "-N", 20, "-x", 0.05, "-T", 100, "-y", 0.1, "--sentences", 50, "--seed", 3)
    corpus = rl.Language(rl.Grammar.random(N=20, x=0.05, T=100, y=0.1, seed=3)).sample(
        50, seed=3, derivations=True
    )
    assert np.array_equal(np.array(bank.symbols, int)[bank.corpus.rules], corpus.rules)
    assert np.array_equal(np.array(bank.words, int)[bank.corpus.tokens], corpus.tokens)


@pytest.mark.parametrize(("x", "y"), [(0.005, 0.03), (0.11, 0.2)])
def test_temperatures_are_recovered(cli, tmp_path, x, y):
    bank = sampled(cli, tmp_path, "-N", 300, "-x", x, "-T", 5000, "-y", y, "--tokens", 32_000)
    for found, truth in ((bank.estimate_x(), x), (bank.estimate_y(), y)):
        assert found.value == pytest.approx(truth, rel=0.25) and found.low < found.value < found.high
    assert found.size == pytest.approx(5000, rel=0.3)


def test_intervals_cover(cli, tmp_path):
    """A true 90% gives fewer than 14 of 20 with probability 0.002."""
    options = ("-N", 20, "-x", 0.03, "--tokens", 1500)
    found = [
        sampled(cli, tmp_path, *options, "--seed", seed).estimate_x(N=20, threads=1) for seed in range(20)
    ]
    assert sum(t.low < 0.03 < t.high for t in found) >= 14
    assert np.median([t.high / t.low for t in found]) < 2.5


def test_rows_that_are_nearly_used_up(cli, tmp_path):
    bank = sampled(cli, tmp_path, "-N", 8, "-x", 1, "--tokens", 10_000)
    assert bank.estimate_x().value == pytest.approx(1, rel=0.3)
    # Each symbol emits its own word and no other.
    cold = bank.estimate_y()
    assert cold.value is None and cold.low == 0 and cold.high < 0.01


def test_the_estimate_is_the_peak_of_the_likelihood_and_the_interval_its_ratio(cli, tmp_path):
    bank = sampled(cli, tmp_path, "-N", 4, "-x", 0.1, "--tokens", 300)
    rules, counts = np.unique(bank.corpus.rules, axis=0, return_counts=True)
    found = bank.estimate_x(N=4)
    top, below, above, low, high = (
        sum(rl.theory.next_rule(counts[rules[:, 0] == a], N=4, x=x).log_evidence for a in range(4))
        for x in (found.value, 0.999 * found.value, 1.001 * found.value, found.low, found.high)
    )
    assert top > max(below, above) and [top - low, top - high] == pytest.approx([1.645**2 / 2] * 2, abs=1e-3)
    assert bank.estimate_x(N=4, seed=7) == found


def test_rules_that_never_repeat_give_only_a_lower_bound():
    bank = rl.text.Treebank.from_string("".join(f"(S (A a{i}) (B b{i}))" for i in range(30)))
    found = bank.estimate_y(T=10**6)
    assert found.value is None and 0.1 < found.low < 1 and found.high == np.inf


def test_the_command_prints_and_draws(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sampled(cli, tmp_path, "-N", 10, "-x", 0.05, "-T", 50, "-y", 0.1, "--tokens", 1000)
    result = cli("treebank", "sampled.trees")
    assert result.status == 0 and "90%" in result.out and (tmp_path / "randlang-treebank.png").exists()
    assert "is an input" in cli("treebank", "sampled.trees", "-o", "sampled.trees").err
