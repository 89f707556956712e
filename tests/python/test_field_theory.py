import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from boltzmann_reference import derivations, log_weights, shapes_of, tiny
from scipy.special import logsumexp
from scipy.stats import binom

import randlang as rl


def boltzmann(grammar, **options):
    return rl.Language(grammar, measure="global", **options)


def from_weights(M, O, **options):
    N, T = np.shape(O)
    with np.errstate(divide="ignore"):
        return boltzmann(
            rl.Grammar.from_log_weights(np.log(N * N * np.array(M)), np.log(T * np.array(O))), **options
        )


def from_rules(N, branchings, emitting):
    M, O = np.zeros((N, N, N)), np.zeros((N, 1))
    M[tuple(np.transpose(branchings))], O[emitting] = 1, 1
    return from_weights(M, O)


def enumerated(lang, shape):
    M, O, r = log_weights(lang)
    nodes, _, rules, words = derivations(shape, *O.shape)
    return logsumexp(r[nodes[:, 0]] + M[rules].sum(axis=1) + O[words].sum(axis=1))


@pytest.mark.parametrize("root", [1, "uniform", [0.2, 0.8]])
@pytest.mark.parametrize("measure", ["global", "local"])
def test_log_partition_matches_enumeration(measure, root):
    grammar = tiny(2, 2, 1.5, seed=3, missing=0.2)

    def lang(trees):
        return rl.Language(grammar, trees=trees, root=root, measure=measure)

    bernoulli = lang(rl.Bernoulli(p_emit=0.6))
    sums = {n: logsumexp([enumerated(bernoulli, shape) for shape in shapes_of(n)]) for n in range(1, 5)}
    for m, extra in itertools.product([1, 2, 3, 5], range(4)):
        splits = (split for split in itertools.product(sums, repeat=m) if sum(split) == m + extra)
        expected = logsumexp([sum(sums[n] for n in split) for split in splits])
        expected += (m + extra) * np.log(0.6) + extra * np.log(0.4)
        assert bernoulli.log_partition(sentences=m, tokens=m + extra) == pytest.approx(expected, abs=1e-12)
    fixed = lang(rl.FixedLength(4)).log_partition(sentences=3, tokens=12)
    assert fixed == pytest.approx(3 * (sums[4] - np.log(5)), abs=1e-12)
    balanced = lang(rl.Balanced(2)).log_partition(sentences=3, tokens=12)
    assert balanced == pytest.approx(3 * enumerated(bernoulli, (1, 1, 0, 0, 1, 0, 0)), abs=1e-12)


def test_the_local_measure_gives_the_probability_of_the_length():
    lang, m, length = rl.Language(rl.Grammar.random(6, x=0.01, T=9)), 100, 1500
    expected = np.log(m / (2 * length - m)) + binom.logpmf(length, 2 * length - m, 15 / 29)
    assert lang.log_partition(sentences=m, tokens=length) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("spread", "missing"), [(1, 0), (40, 0), (140, 0), (1400, 0), (140, 0.8)])
def test_long_cold_sentences_match_a_recursion_in_logs(spread, missing):
    lang = boltzmann(tiny(9, 3, spread, seed=2, missing=missing))
    M, O, _ = log_weights(lang)
    z = [logsumexp(O, axis=1) + np.log(15 / 29)]
    for _ in range(149):
        pairs = logsumexp(np.array(z)[:, :, None] + np.array(z)[::-1, None, :], axis=0)
        z.append(logsumexp(M + pairs, axis=(1, 2)) + np.log(14 / 29))
    for length in (2, 7, 149, 150):
        assert lang.log_partition(sentences=1, tokens=length) == pytest.approx(z[length - 1][0], rel=1e-12)


def test_reference_values(data):
    for case in json.loads((data / "reference.json").read_text())["saddle_point"]["cases"]:
        trees = rl.Bernoulli(p_emit=float(Fraction(case["p_E"])))
        lang = from_weights(case["M_abc"], np.array(case["O_a"])[:, None], trees=trees)
        for row in case["log_Z"]:
            size = {"sentences": row["m"], "tokens": row["l"]}
            saddle = lang.saddle_point(**size)
            found = [lang.log_partition(**size), saddle.log_partition, saddle.u, saddle.variance, *saddle.y]
            expected = [row["log_Z_exact"], row["log_Z_SP"], case["u"], case["sigma2"], *case["y"]]
            assert found == pytest.approx(list(map(float, expected)), rel=1e-11)


def assert_solves_the_equations(lang, saddle, tolerance):
    M, O, r = log_weights(lang)
    O, p, m, length = logsumexp(O, axis=1), lang.trees.p_emit, saddle.sentences, saddle.tokens
    g, h = np.log(p * (1 - p)) / 2, np.log(p / (1 - p) / 4) / 2
    L, H, xi, zeta, eta = saddle.log_L, saddle.log_H, saddle.log_xi, saddle.log_zeta, saddle.log_eta
    below = logsumexp(M + L[:, None] + L, axis=(1, 2))
    above = logsumexp(np.logaddexp(M, M.swapaxes(1, 2)) + H[:, None, None] + L, axis=(0, 2))
    sides = [
        (L, g + np.logaddexp(xi + O, eta + below)),
        (H, g + np.logaddexp(np.log(2) + h + zeta + r, eta + above)),
        (np.log(length), xi + logsumexp(O + H)),
        (np.log(length - m), eta + logsumexp(H + below)),
        (np.log(m), np.log(2) + h + zeta + logsumexp(r + L)),
    ]
    for left, right in sides:
        assert left == pytest.approx(right, abs=tolerance)
    assert saddle.log_partition == pytest.approx(
        m * (np.log(m) + eta - zeta) - length * (xi + eta), rel=1e-10
    )


@pytest.mark.parametrize("x", [1e-4, 1e-3, 0.03, 1])
@pytest.mark.parametrize("N", [2, 5, 20])
def test_the_saddle_point_converges_at_every_temperature(N, x):
    for seed, length in itertools.product(range(3), [1.1, 2, 15, 1000]):
        grammar = rl.Grammar.random(N, x=x, T=[None, 27, 27][seed], seed=seed)
        lang = boltzmann(grammar, root=[0, 0, "uniform"][seed])
        saddle = lang.saddle_point(sentences=10, tokens=round(10 * length))
        assert_solves_the_equations(lang, saddle, 1e-6)
        assert saddle.usage.sum() == pytest.approx(saddle.tokens - 10, rel=1e-6)
        assert saddle.word_usage.sum() == pytest.approx(saddle.tokens, rel=1e-6)
        assert (saddle.variance is None) == (saddle.condensate > 1e-4)


@pytest.mark.parametrize(("N", "seed", "length"), [(4, 608, 100), (4, 766, 15), (10, 3338, 1.01)])
def test_the_saddle_point_converges_within_rounding_of_a_pole(N, seed, length):
    lang = boltzmann(rl.Grammar.random(N, x=1e-4, seed=seed))
    assert_solves_the_equations(lang, lang.saddle_point(sentences=100, tokens=round(100 * length)), 1e-6)


@pytest.mark.parametrize(
    "lang",
    [
        boltzmann(tiny(4, 3, 1, seed=1, missing=0.3), root="uniform"),
        from_rules(3, [(0, 1, 2), (1, 0, 0)], [0, 2]),  # lengths 1, 3, 5, ...
        from_rules(
            4, [(0, 1, 1), (1, 0, 1), (1, 3, 3), (2, 2, 2)], [1, 2]
        ),  # 2 is out of reach, 3 never ends
    ],
)
def test_the_gaussian_correction_leaves_an_error_of_order_one_over_m(lang):
    def error(m):
        saddle = lang.saddle_point(sentences=m, tokens=5 * m)
        return (
            lang.log_partition(sentences=m, tokens=5 * m) - saddle.log_partition - saddle.gaussian_correction
        )

    assert abs(error(200)) < 0.002
    assert error(100) == pytest.approx(2 * error(200), rel=0.05)


def test_a_length_between_the_steps_has_no_weight():
    lang = from_rules(3, [(0, 1, 2), (1, 0, 0)], [0, 2])
    assert lang.log_partition(sentences=2, tokens=7) == -np.inf
    assert lang.saddle_point(sentences=2, tokens=7).gaussian_correction == -np.inf


def test_usage_is_the_derivative_of_the_saddle_point():
    lang, rng = boltzmann(tiny(4, 3, 1, seed=1)), np.random.default_rng(0)
    h, k, size = rng.standard_normal((4, 4, 4)), rng.standard_normal((4, 3)), {"sentences": 10, "tokens": 80}
    up, down = (lang.tilted(h=d * h, k=d * k).saddle_point(**size).log_partition for d in (1e-5, -1e-5))
    saddle = lang.saddle_point(**size)
    assert (up - down) / 2e-5 == pytest.approx(
        np.sum(h * saddle.usage) + np.sum(k * saddle.word_usage), rel=1e-7
    )


def test_a_message_outside_the_range_of_floats_is_refused():
    saddle = from_weights([[[1e-300]]], [[1e-300]]).saddle_point(sentences=1, tokens=4)
    assert saddle.log_u > 1000
    with pytest.raises(ValueError, match="use log_u"):
        _ = saddle.u


@pytest.mark.parametrize(
    ("lang", "method", "size", "message"),
    [
        (from_rules(1, [(0, 0, 0)], [0]), "log_partition", (3, 2), "at least sentences"),
        (from_rules(1, [(0, 0, 0)], [0]), "log_partition", (0, 2), "at least 1"),
        (from_rules(1, [(0, 0, 0)], [0]), "log_partition", (1, 1e9), "at most 100000 branchings"),
        (from_rules(1, [(0, 0, 0)], [0]), "saddle_point", (3, 3), "more tokens than sentences"),
        (from_rules(1, [(0, 0, 0)], [0]), "saddle_point", (1e12, 1e12 + 1), "too close"),
        (from_rules(1, [(0, 0, 0)], []), "saddle_point", (1, 3), "no derivation"),
        (from_rules(2, [(0, 1, 1)], [1]), "saddle_point", (1, 2), "every sentence"),
        (from_rules(2, [(0, 1, 1)], [0, 1]), "saddle_point", (1, 3), "too short"),
        (from_rules(2, [(0, 1, 1), (1, 1, 1)], [1]), "saddle_point", (2, 4), "shortest sentence"),
        (boltzmann(tiny(2, 2, 1, 0), trees=rl.Balanced(2)), "log_partition", (2, 9), "4 times sentences"),
        (boltzmann(tiny(2, 2, 1, 0), trees=rl.Balanced(2)), "saddle_point", (2, 8), "needs Bernoulli"),
        (boltzmann(rl.Grammar.random(1025, x=1)), "log_partition", (1, 2), "at most 1024"),
        (boltzmann(rl.Grammar.random(1e9, x=1)), "sample", (1, None), "at most 1024"),
    ],
)
def test_sizes_out_of_reach_are_refused(lang, method, size, message):
    with pytest.raises(ValueError, match=message):
        getattr(lang, method)(sentences=size[0], tokens=size[1])


@pytest.mark.parametrize(("T", "root"), [(3, 1), (None, "uniform")])
def test_the_normalised_grammar_has_the_usage_and_the_probabilities_of_the_saddle_point(T, root):
    lang, m = boltzmann(tiny(3, T, 1, seed=4, missing=0.2), root=root), 50_000
    saddle = lang.saddle_point(sentences=m, tokens=3 * m)
    assert saddle.language.mean_length == pytest.approx(3, rel=1e-10)
    corpus = saddle.language.sample(m, derivations=True)
    assert np.diff(corpus.offsets).var() == pytest.approx(saddle.variance, rel=0.15)
    assert np.bincount(corpus.tokens) == pytest.approx(saddle.word_usage.sum(axis=0), rel=0.05)
    children = np.bincount(3 * corpus.rules[:, 1] + corpus.rules[:, 2], minlength=9)
    assert children == pytest.approx(saddle.usage.sum(axis=0).ravel(), rel=0.05, abs=100)

    M, O, r = log_weights(lang)
    weight = logsumexp(r[:, None, None] + M + O[:, 2, None] + O[:, 0])
    expected = weight + 2 * saddle.log_u - logsumexp(r + saddle.log_y)
    assert saddle.language.log_prob([[2, 0]])[0] == pytest.approx(expected, abs=1e-4)


def test_a_cold_normalised_grammar_lacks_only_the_condensate():
    shares = []
    for seed in range(12):
        saddle = boltzmann(rl.Grammar.random(6, x=1e-4, T=5, seed=seed)).saddle_point(sentences=1, tokens=15)
        assert saddle.language.mean_length == pytest.approx(15 * (1 - saddle.condensate), rel=1e-3)
        assert len(saddle.language.sample(20)) == 20
        shares.append(saddle.condensate)
    assert min(shares) == 0
    assert max(shares) > 0.5
