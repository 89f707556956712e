"""Soft evidence and completion in the charts, against sums over all sentences."""

import itertools
from collections import Counter

import numpy as np
import pytest
from evidence_reference import assert_drawn_from
from scipy import special, stats

import randlang as rl
from randlang.noise import LogLikelihoods

TEXT = """
S -> A S B [0.3] | A [0.3] | S S [0.15] | 'b' 'a' [0.15] | [0.1]
A -> 'a' [0.5] | B [0.3] | A 'c' [0.2]
B -> 'b' [0.4] | 'c' [0.3] | A [0.2] | [0.1]
"""


def dense(trees, measure="local", words=3, missing=0.0, N=2):
    rng = np.random.default_rng(5)
    X, Y = rng.normal(0, 1, (N, N, N)), rng.normal(0, 1, (N, words)) if words else None
    X[rng.random(X.shape) < missing] = -np.inf
    return rl.Language(rl.Grammar.from_log_weights(X, Y), trees=trees, root="uniform", measure=measure)


OPEN = {
    "bernoulli": dense(rl.Bernoulli(p_emit=0.65)),
    "missing rules": dense(rl.Bernoulli(p_emit=0.65), words=0, missing=0.5, N=3),
    "limited": dense(rl.Bernoulli(p_emit=0.6, min_length=4, max_length=5)),
    "at least": dense(rl.Bernoulli(p_emit=0.8, min_length=4)),
    "dense list": dense(rl.Bernoulli(p_emit=0.65), N=3).as_rules(),
    "list": rl.Language.from_text(TEXT),
    "varying tree": rl.LayeredLanguage.from_layers(
        [[[[0, 1], [1]], [[1, 1], [0, 0]]], [[[0, 1], [2], [2, 2, 0]], [[1, 1], [0], [2, 0]]]]
    ),
}
LANGUAGES = OPEN | {
    "fixed length": dense(rl.FixedLength(4)),
    "balanced": dense(rl.Balanced(2)),
    "balanced symbols": dense(rl.Balanced(2), words=0, N=3),
    "balanced list": dense(rl.Balanced(2), N=3).as_rules(),
    "global": dense(rl.Balanced(2), "global"),
}
SENTENCES = list(itertools.product(range(3), repeat=4))


@pytest.fixture(params=LANGUAGES)
def language(request):
    return LANGUAGES[request.param]


def enumerated(language, logs):
    """The log evidence, the posterior of each of SENTENCES, and each one's own posterior."""
    own = [language.posterior(list(sentence)) for sentence in SENTENCES]
    weights = [one.log_prob for one in own] + logs[np.arange(4), SENTENCES].sum(1)
    return special.logsumexp(weights), special.softmax(weights), own


def tuples(corpus):
    return [tuple(sentence.tolist()) for sentence in corpus]


@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 1), (np.float64, 1), (np.float32, 2000)])
def test_marginals_match_enumeration(language, dtype, scale):
    logs = (np.random.default_rng(0).normal(size=(2, 4, 3)) * scale).astype(dtype)
    found = language.marginals(np.exp(logs) if scale == 1 else LogLikelihoods(logs), spans=True)
    evidence, posterior, own = enumerated(language, logs[1].astype(float))
    atol = 1e-5 if dtype == np.float32 else 1e-10
    assert found[-1].dtype == dtype
    assert found.log_evidence[1] == found.spans[1].log_prob == pytest.approx(evidence, abs=atol)
    np.testing.assert_allclose(
        found[-1][1], np.tensordot(posterior, np.eye(3)[np.array(SENTENCES)], 1), atol=atol
    )
    root = posterior @ [one.root for one in own]
    np.testing.assert_allclose(found[0][1, 0], root[: found[0].shape[-1]], atol=atol)
    for start, end in itertools.combinations(range(5), 2):
        expected = posterior @ [one.span(start, end) for one in own]
        np.testing.assert_allclose(found.spans[1].span(start, end), expected, atol=atol)


@pytest.mark.parametrize(("name", "widths"), [("balanced", [1, 2, 4, 4]), ("balanced symbols", [1, 2, 4])])
def test_balanced_trees_have_every_depth(name, widths):
    found = LANGUAGES[name].marginals(np.random.default_rng(1).random((3, 4, 3)), spans=True)
    assert [level.shape[1] for level in found] == widths
    for level, words in zip(found, (4, 2, 1), strict=False):
        spans = [found.spans[2].span(start, start + words) for start in range(0, 4, words)]
        np.testing.assert_allclose(level[2], spans)


def test_posterior_samples_match_enumeration(language):
    logs = np.random.default_rng(2).normal(size=(4, 3))
    _, posterior, own = enumerated(language, logs)
    corpus = language.sample_posterior(np.exp(logs), samples=4000, seed=1)
    law = {
        (sentence, root): p * one.root[root]
        for sentence, p, one in zip(SENTENCES, posterior, own, strict=True)
        for root in range(len(one.root))
    }
    assert_drawn_from(list(zip(tuples(corpus), corpus.roots.tolist(), strict=True)), law)


def test_infilling_matches_enumeration(language):
    known = max(SENTENCES, key=lambda one: language.log_prob([one])[0])[1]
    logs = np.zeros((4, 3))
    logs[1] = np.where(np.arange(3) == known, 0, -np.inf)
    drawn = tuples(language.infill([None, known, None, None], samples=3000, seed=2))
    assert_drawn_from(drawn, dict(zip(SENTENCES, enumerated(language, logs)[1], strict=True)))


@pytest.mark.parametrize("name", OPEN)
@pytest.mark.parametrize("prompt", [(), (0, 1), (None, 2, 0)])
def test_completions_match_enumeration(name, prompt):
    language = OPEN[name]
    sentences = [one for n in range(7) for one in itertools.product(range(3), repeat=n)]
    sentences = [one for one in sentences if len(one) >= len(prompt)]
    sentences = [one for one in sentences if all(a in (None, b) for a, b in zip(prompt, one, strict=False))]
    weights = np.exp(language.log_prob(sentences))
    if name in ("limited", "at least"):
        longest = 5 if name == "limited" else 60
        padded = [[*prompt, *[None] * (n - len(prompt))] for n in range(4, longest + 1)]
        total = sum(np.exp(language.posterior(one).log_prob) for one in padded)
    else:
        starts = {one[: len(prompt)] for one in sentences}
        total = sum(np.exp(language.token_log_probs([one])[:-1].sum()) for one in starts)
    corpus = language.complete([list(prompt)], samples=4000, seed=3)
    drawn = tuples(corpus)
    assert all(all(a in (None, b) for a, b in zip(prompt, one[: len(prompt)], strict=True)) for one in drawn)
    assert_drawn_from(drawn, dict(zip(sentences, weights / total, strict=True)))


@pytest.mark.parametrize("name", ["bernoulli", "list"])
def test_completions_have_the_derivations_of_plain_samples_that_begin_alike(name):
    language = OPEN[name]
    plain = language.sample(60_000, derivations=True)
    starts = plain.offsets[:-1].clip(max=len(plain.tokens) - 2)
    alike = (np.diff(plain.offsets) >= 2) & (plain.tokens[starts] == 0) & (plain.tokens[starts + 1] == 1)
    expected = Counter(itertools.compress(plain.brackets(), alike))
    drawn = Counter(language.complete([0, 1], samples=alike.sum()).brackets())
    common = [tree for tree, count in (expected + drawn).items() if count >= 20]
    table = [[counts[tree] for tree in common] for counts in (expected, drawn)]
    assert len(common) > 5
    assert stats.chi2_contingency([[*row, alike.sum() - sum(row)] for row in table]).pvalue > 1e-5


def test_a_prompt_that_rarely_ends_within_the_limit_is_completed_exactly():
    # Word 1 nearly always comes by 0 → 2 0 and 2 → 1 2, which make three words.
    X = np.full((3, 3, 3), -np.inf)
    X[0, 2, 0] = X[2, 1, 2] = X[1, 0, 0] = 0
    X[0, 1, 1], X[0, 1, 2] = -13, -14
    trees = rl.Bernoulli(p_emit=0.55, max_length=2)
    language = rl.Language(rl.Grammar.from_log_weights(X), trees=trees)
    law = dict(zip([(1, 1), (1, 2)], special.softmax([-13, -14]), strict=True))
    assert_drawn_from(tuples(language.complete([1], samples=2000)), law)
    with pytest.raises(ValueError, match="prompt 0 is impossible"):
        language.complete([1, 2, 0])


def test_observations_of_many_lengths_on_any_threads():
    language, rng = OPEN["list"], np.random.default_rng(3)
    likelihoods = [rng.random((n, 3)) for n in rng.integers(0, 25, 40)] + [np.ones((0, 3))]
    found = language.marginals(likelihoods, threads=3)
    assert found.log_evidence[-1] == language.log_prob([[]])[0]
    np.testing.assert_array_equal(found[-1][7], language.marginals(likelihoods[7])[-1])
    one, three = (language.sample_posterior(likelihoods, samples=2, threads=n) for n in (1, 3))
    assert one.brackets() == three.brackets()
    assert np.diff(one.offsets)[::2].tolist() == list(map(len, likelihoods))
    prompts = [sentence[:5] for sentence in one]
    assert (
        language.complete(prompts, threads=1).brackets() == language.complete(prompts, threads=3).brackets()
    )


def test_impossible_evidence_and_bad_values_are_told():
    language = OPEN["limited"]
    with pytest.warns(UserWarning, match=r"2 of 3 observations are impossible \(index 0, 2\)"):
        found = language.marginals([np.ones((3, 3)), np.ones((4, 3)), np.eye(4, 3)])
    assert [words.any() for words in found[-1]] == [False, True, False]
    with pytest.raises(ValueError, match="sentence 0 is impossible"):
        language.infill([None] * 6)
    with pytest.raises(ValueError, match="observation 0 has nan at position 0"):
        language.marginals(np.full((1, 2, 3), np.nan))
    with pytest.raises(ValueError, match="cannot be sampled"):
        rl.Language.from_text("S -> S S [0.6] | 'a' [0.4]").complete("a")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_lone_word_that_only_the_root_allows(dtype):
    language = rl.Language(rl.Grammar.random(N=3, x=1, seed=1), trees=rl.Bernoulli(p_emit=0.75), root=1)
    logs = LogLikelihoods(np.array([[0, -3000, -1]], dtype))
    found = language.marginals(logs)
    assert found.log_evidence == pytest.approx(np.log(0.75) - 3000)
    assert found[-1].tolist() == [[0, 1, 0]]
    assert tuples(language.sample_posterior(logs)) == [(1,)]
