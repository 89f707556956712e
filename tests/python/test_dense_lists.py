"""Lists of rules that the dense chart serves, against the same lists in the sparse chart."""

import numpy as np
import pytest

import randlang as rl

pytestmark = pytest.mark.filterwarnings("ignore:.*unreachable")

TREES = {"bernoulli": rl.Bernoulli(mean_length=3), "depth 1": rl.Balanced(1), "depth 3": rl.Balanced(3)}
ROOTS = {"fixed": 2, "uniform": "uniform", "some": [0.5, 0, 0.2, 0.3, 0]}


def dense_language(trees="bernoulli", root="fixed", x=0.1, T=7):
    return rl.Language(rl.Grammar.random(5, x=x, T=T, seed=3), trees=TREES[trees], root=ROOTS[root])


def shuffled(rules):
    lines = rules.to_text().splitlines()
    places = [i for i, line in enumerate(lines) if "->" in line]
    for i, line in zip(places, np.random.default_rng(0).permutation(np.array(lines)[places]), strict=True):
        lines[i] = line
    return rl.Language.from_text("\n".join(lines), start=rules.start)


def sparse_twin(rules):
    """An empty rule that nothing leads to keeps a list in the sparse chart."""
    twin = rl.Language.from_text(rules.to_text() + "Unused ->\n")
    assert rules._scorer.dense
    assert not twin._scorer.dense
    assert twin.word_names == rules.word_names
    return twin


def sentences_of(language, count):
    return [list(map(str, sentence)) for sentence in language.sample(count, seed=1) if len(sentence) < 14]


def nodes(language, sentence):
    found = language.posterior(sentence)
    rows = zip(found.spans.tolist(), found.probabilities, strict=True)
    root = dict(zip(language.symbol_names, found.root, strict=True))
    spans = {(start, end, language.symbol_names[symbol]): p for (start, end, symbol), p in rows}
    return {key: p for key, p in (spans | root).items() if p > 1e-9}


def assert_same_results(rules, sentences):
    twin = sparse_twin(rules)
    odd = [*sentences, sentences[0][:-1], sentences[0] * 2]
    for call in "log_prob", "token_log_probs":
        assert getattr(rules, call)(odd) == pytest.approx(getattr(twin, call)(odd), rel=1e-6, abs=1e-4)
    assert np.concatenate(rules.next_token(odd)) == pytest.approx(
        np.concatenate(twin.next_token(odd)), rel=1e-4
    )
    masked = [[None, *sentence[1:]] for sentence in sentences]
    assert rules.fill_masks(masked) == pytest.approx(twin.fill_masks(masked))
    counts = rules.expected_counts(odd)
    assert counts.rules == pytest.approx(twin.expected_counts(odd).rules[:-1], abs=1e-4)
    assert counts.words is counts.root is None
    longest = max(sentences, key=len)
    assert nodes(rules, longest) == pytest.approx(nodes(twin, longest))
    best = rules.parse(odd)
    assert best.log_prob == pytest.approx(twin.parse(odd).log_prob)
    assert best.brackets()[0] == twin.parse(odd).brackets()[0]
    assert best.trees.steps.tolist() == [step for one in best.derivations for step in one]


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize("trees", TREES)
def test_every_call_on_a_written_grammar(trees, root):
    language = dense_language(trees, root)
    rules, sentences = shuffled(language.as_rules()), sentences_of(language, 30)
    assert rules.log_prob(sentences) == pytest.approx(language.log_prob(sentences), abs=1e-4)
    assert_same_results(rules, sentences)


@pytest.mark.parametrize("trees", ["bernoulli", "depth 3"])
@pytest.mark.parametrize(("x", "T"), [(1e-3, 7), (1e-5, 7), (0.1, None)])
def test_cold_grammars_and_those_without_a_word_layer(trees, x, T):
    language = dense_language(trees, "uniform", x, T)
    assert_same_results(shuffled(language.as_rules()), sentences_of(dense_language(trees, T=T), 10))


@pytest.mark.parametrize("trees", ["bernoulli", "depth 3"])
def test_em_unties_the_symbols_and_the_heights(trees):
    rules = shuffled(dense_language(trees, "uniform", x=1).as_rules())
    sentences = sentences_of(dense_language(trees), 60)
    fit = rules.fit(sentences, iterations=8)
    assert fit.log_likelihood == pytest.approx(sparse_twin(rules).fit(sentences, iterations=8).log_likelihood)
    assert_same_results(shuffled(fit.language), sentences)


@pytest.mark.parametrize("trees", ["bernoulli", "depth 3"])
def test_drawn_parses_use_each_rule_as_often_as_expected(trees):
    language = dense_language(trees, "uniform")
    rules, sentence = shuffled(language.as_rules()), [max(sentences_of(language, 10), key=len)]
    drawn = np.concatenate(rules.sample_parses(sentence, samples=2000).derivations)
    expected = 2000 * sparse_twin(rules).expected_counts(sentence).rules[:-1]
    assert np.all(abs(np.bincount(drawn, minlength=len(expected)) - expected) < 6 * np.sqrt(expected + 1))


@pytest.mark.parametrize("trees", ["bernoulli", "depth 3"])
def test_windows(trees):
    language = dense_language(trees, "uniform")
    stream = np.concatenate([[*sentence, 7] for sentence in language.sample(60)])[:120].reshape(-1, 12)
    expected = rl.inference.window_log_probs(language, stream)
    named = language.as_rules(word_names=list("abcdefg"))
    assert rl.inference.window_log_probs(named, stream) == pytest.approx(expected, abs=1e-4)


def test_a_symbol_that_almost_always_branches_to_the_left():
    text = "".join(
        f"{a} -> {b} {c} [{1e6 if (a, b, c) == tuple('AAB') else 1}]\n"
        for a in "AB"
        for b in "AB"
        for c in "AB"
    )
    rules = rl.Language.from_text(text + "A -> 'x' [1] | 'y' [2]\nB -> 'x' [1e9] | 'y' [3e9]\n")
    assert_same_results(rules, [["x", "y", "y"], ["y", "x"]])


def test_what_em_learns_from_scratch_is_dense():
    words = [[f"w{word}" for word in sentence] for sentence in sentences_of(dense_language(), 100)]
    assert rl.inference.fit(words, N=8).language._scorer.dense


def test_a_sparse_list_keeps_the_sparse_chart():
    ring = "".join(f"S{i} -> S{(i + 1) % 12} S{(i + 5) % 12} [0.3] | 'w{i}' [0.7]\n" for i in range(12))
    for text in ring, "S -> S S [0.4] | 'a' [0.6]":
        assert not rl.Language.from_text(text)._scorer.dense
