"""Inference on tiny dense grammars against the list of all derivations."""

import itertools
from collections import Counter

import numpy as np
import pytest
from inference_reference import derivations, layout, probability

import randlang as rl

SENTENCE = [2, 0, 1, 1]


def make(trees, measure="local", root=(0.2, 0.5, 0.3), words=True, missing=0.0):
    rng = np.random.default_rng(5)
    X, Y = rng.normal(0, 1.5, (3, 3, 3)), rng.normal(0, 1.5, (3, 3))
    X[rng.random(X.shape) < missing] = -np.inf
    grammar = rl.Grammar.from_log_weights(X, Y if words else None)
    return rl.Language(grammar, trees=trees, root=root, measure=measure)


LANGUAGES = {
    "bernoulli": make(rl.Bernoulli(p_emit=0.6)),
    "no words": make(rl.Bernoulli(p_emit=0.7), root=1, words=False),
    "missing rules": make(rl.Bernoulli(p_emit=0.6), words=False, missing=0.5),
    "fixed length": make(rl.FixedLength(4), root="uniform"),
    "balanced": make(rl.Balanced(2)),
    "global": make(rl.Balanced(2), "global"),
}


@pytest.fixture(params=LANGUAGES)
def language(request):
    return LANGUAGES[request.param]


def test_log_prob(language):
    sentences = [[0], [2], [1, 2], [0, 0, 2], SENTENCE, [1, 1, 0, 2]]
    expected = [probability(language, sentence) for sentence in sentences]
    np.testing.assert_allclose(np.exp(language.log_prob(sentences)), expected, rtol=1e-5)
    assert language.log_prob([[]])[0] == -np.inf


def test_posterior_and_counts(language):
    rules, words, spans = np.zeros((3, 3, 3)), np.zeros((3, 3)), np.zeros((4, 5, 3))
    total = probability(language, SENTENCE)
    for shape, labels, weights in derivations(language, SENTENCE):
        nodes, branchings, leaves = layout(shape)
        for node, (start, end) in enumerate(nodes):
            np.add.at(spans[start, end], labels[:, node], weights / total)
        for three in branchings:
            np.add.at(rules, tuple(labels[:, three].T), weights / total)
        for leaf, word in zip(leaves, SENTENCE, strict=True):
            np.add.at(words[:, word], labels[:, leaf], weights / total)

    posterior = language.posterior(SENTENCE)
    assert posterior.log_prob == pytest.approx(np.log(total), abs=1e-10)
    np.testing.assert_allclose(posterior.root, spans[0, 4], atol=1e-12)
    for start, end in itertools.combinations(range(5), 2):
        np.testing.assert_allclose(posterior.span(start, end), spans[start, end], atol=1e-12)
    counts = language.expected_counts([SENTENCE, [], SENTENCE])
    for found, expected in (counts.rules, rules), (counts.words, words), (counts.root, spans[0, 4]):
        np.testing.assert_allclose(found, 2 * expected, rtol=1e-5, atol=1e-12)


def test_masked_words(language):
    joint = np.array([[probability(language, [2, a, 1, b]) for b in range(3)] for a in range(3)])
    expected = np.array([joint.sum(1), joint.sum(0)]) / joint.sum()
    np.testing.assert_allclose(language.fill_masks([2, None, 1, rl.inference.MASK]), expected, atol=1e-12)
    np.testing.assert_allclose(language.fill_masks(np.array([[2, -1, 1, -1]] * 2))[2:], expected, atol=1e-12)
    assert language.posterior([2, None, 1, None]).log_prob == pytest.approx(np.log(joint.sum()))


def by_tree(language):
    trees = {}
    for shape, labels, weights in derivations(language, SENTENCE):
        rules = labels[:, layout(shape)[1]].reshape(len(labels), -1)
        trees.update({(shape, tuple(row)): w for row, w in zip(rules.tolist(), weights, strict=True) if w})
    return trees


def keys(parses):
    shapes, rules = parses.trees.shapes.reshape(-1, 7), parses.trees.rules.reshape(-1, 9)
    return list(zip(map(tuple, shapes.tolist()), map(tuple, rules.tolist()), strict=True))


def test_best_parse(language):
    trees, parses = by_tree(language), language.parse([[], SENTENCE])
    assert parses.log_prob[0] == -np.inf
    assert parses.trees[1].tolist() == SENTENCE
    assert trees[keys(parses)[0]] == pytest.approx(max(trees.values()))
    assert parses.log_prob[1] == pytest.approx(np.log(max(trees.values())))


def test_sampled_parses_follow_the_posterior(language):
    trees, samples = by_tree(language), 20000
    parses = language.sample_parses([SENTENCE], samples=samples, seed=3)
    drawn = keys(parses)
    np.testing.assert_allclose(parses.log_prob, np.log([trees[key] for key in drawn]), atol=1e-9)
    seen = Counter(drawn)
    expected = np.array(list(trees.values())) * samples / sum(trees.values())
    common = expected >= 10
    chi2 = ((np.array([seen[key] for key in trees]) - expected) ** 2 / expected)[common].sum()
    assert common.sum() > 10
    assert chi2 < common.sum() + 5 * np.sqrt(2 * common.sum())


@pytest.mark.parametrize("measure", ["local", "global"])
def test_given_trees(measure):
    corpus = LANGUAGES["fixed length"].sample(12, derivations=True)
    language = make(rl.Bernoulli(), measure)
    laws = [{tuple(shape): 1.0} for shape in corpus.shapes.reshape(-1, 7).tolist()]
    expected = [probability(language, *pair) for pair in zip(corpus, laws, strict=True)]
    np.testing.assert_allclose(np.exp(language.log_prob(corpus, given_trees=True)), expected, rtol=1e-5)
    np.testing.assert_array_equal(language.parse(corpus, given_trees=True).trees.shapes, corpus.shapes)
    assert language.expected_counts(corpus, given_trees=True).rules.sum() == pytest.approx(36)


@pytest.mark.parametrize("name", ["balanced", "global"])
def test_next_token_on_balanced_trees(name):
    language = LANGUAGES[name]
    table = np.reshape([probability(language, s) for s in itertools.product(range(3), repeat=4)], (3,) * 4)
    expected = np.zeros((6, 4))
    expected[4, 3] = 1
    for i in range(4):
        weights = table[tuple(SENTENCE[:i])].reshape(3, -1).sum(1)
        expected[i, :3] = weights / weights.sum()
    for length in range(6):
        sentence = [*SENTENCE, 0][:length]
        np.testing.assert_allclose(language.next_token(sentence), expected[: length + 1], rtol=1e-5)
        taken = expected[np.arange(length + 1), [*sentence, 3]]
        np.testing.assert_allclose(np.exp(language.token_log_probs([sentence])), taken, rtol=1e-5)


@pytest.mark.parametrize("dead", [False, True])
def test_next_token_on_bernoulli_trees(dead):
    """Prefix probabilities are sums over sentences; those past 9 words weigh below 1e-6 of each."""
    rng = np.random.default_rng(1)
    X, Y = rng.normal(size=(3, 3, 3)), rng.normal(size=(3, 2))
    if dead:
        X[1], Y[2] = -np.inf, -np.inf
    language = rl.Language(rl.Grammar.from_log_weights(X, Y), trees=rl.Bernoulli(p_emit=0.97))

    def prefix(words):
        rests = (rest for n in range(9) for rest in itertools.product(range(2), repeat=n))
        return np.exp(language.log_prob([[*words, *rest] for rest in rests])).sum()

    sentence = [1, 0, 0]
    for i, row in enumerate(language.next_token(sentence)):
        before = sentence[:i]
        weights = [prefix([*before, 0]), prefix([*before, 1]), np.exp(language.log_prob([before]))[0]]
        np.testing.assert_allclose(row, np.array(weights) / (prefix(before) if i else 1), rtol=1e-5)
