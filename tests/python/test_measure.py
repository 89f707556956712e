"""Streaming and exact measurements against NumPy, enumeration and the ensemble averages."""

import itertools
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import entropy, norm, poisson, t

import randlang as rl
from randlang import measure


def language(N=12, x=0.1, T=30, y=0.2, seed=1, **options):
    return rl.Language(rl.Grammar.random(N, x=x, T=T, y=T and y, seed=seed), **options)


def check_counts(result, names, items):
    distinct, growth, spectrum = (result[name] for name in names)
    _, firsts, counts = np.unique(items, axis=0, return_index=True, return_counts=True)
    assert distinct == len(counts)
    assert growth[0, -1] == len(items)
    assert_array_equal(growth[1], np.searchsorted(np.sort(firsts), growth[0]))
    assert_array_equal(spectrum, np.unique(counts, return_counts=True))
    return np.sort(counts)[::-1]


RULES = ("distinct_rules", "rule_growth", "rule_spectrum")


@pytest.mark.parametrize(("N", "T", "tokens"), [(2, 2, 50), (12, 30, 8e4), (300, 1e5, 2e4), (1e9, 1e9, 5e3)])
def test_counts_match_numpy(N, T, tokens):
    lang = language(N, T=T)
    corpus = lang.sample(tokens=tokens, seed=3, derivations=True)
    for result in measure.sampled(lang, tokens=tokens, seed=3, what="rules,words"), measure.counted(corpus):
        assert (result["sentences"], result["tokens"]) == (len(corpus), len(corpus.tokens))
        check_counts(result, RULES, corpus.rules)
        pairs = np.stack([corpus.hidden, corpus.tokens], axis=1)
        check_counts(result, ("distinct_word_rules", "word_rule_growth", "word_rule_spectrum"), pairs)
        ranked = check_counts(result, ("distinct_words", "heaps", "word_spectrum"), corpus.tokens)
        assert_array_equal(result["zipf"][1], ranked[result["zipf"][0].astype(int) - 1])


@pytest.mark.parametrize("n", [1, 2, 850, 70_000])
def test_branchings_counts_exactly_the_first_n(n):
    lang = language()
    corpus = lang.sample(tokens=2 * n + 100, derivations=True)
    result = measure.sampled(lang, branchings=n)
    check_counts(result, RULES, corpus.rules[:n])
    check_counts(measure.counted(corpus, branchings=n), RULES, corpus.rules[:n])
    assert result["sentences"] == np.searchsorted(np.cumsum(np.diff(corpus.offsets) - 1), n) + 1


def test_a_corpus_of_several_parts():
    lang = language(100, x=0.02, T=None)
    corpus = lang.sample(tokens=6e5, derivations=True)
    streamed, whole = measure.sampled(lang, tokens=6e5, what="rules"), measure.counted(corpus, what="rules")
    for name in ("tokens", *RULES):
        assert_array_equal(streamed[name], whole[name])


def test_scores_and_their_errors_match_numpy():
    lang = language()
    X, Y = lang.grammar.log_weights(), lang.grammar.log_word_weights()
    corpus = lang.sample(tokens=1e5, derivations=True)
    result = measure.sampled(lang, tokens=1e5)
    P = np.exp(X - logsumexp(X, axis=(1, 2), keepdims=True))
    log_p = np.log(P[*corpus.rules.T])
    log_o = (Y - logsumexp(Y, axis=1, keepdims=True))[corpus.hidden, corpus.tokens]
    lengths = np.diff(corpus.offsets)
    for name, values, sizes in [
        ("hidden_entropy", -log_p / 2, lengths - 1),
        ("participation", np.sum(P**2, axis=(1, 2))[corpus.rules[:, 0]], lengths - 1),
        ("energy", np.log(144) - X[*corpus.rules.T], lengths - 1),
        ("surface_entropy", -log_o, lengths),
        ("surface_energy", np.log(30) - Y[corpus.hidden, corpus.tokens], lengths),
    ]:
        residuals = np.bincount(np.repeat(np.arange(len(corpus)), sizes), values - values.mean())
        effective = sizes.sum() ** 2 / np.sum(sizes**2)
        widening = t.ppf(norm.cdf(2), effective - 1) / 2 * np.sqrt(effective / (effective - 1))
        assert result[name] == pytest.approx(values.mean(), rel=1e-10)
        assert result[f"{name}_error"] == pytest.approx(
            widening * np.linalg.norm(residuals) / len(values), rel=1e-3
        )


@pytest.mark.parametrize(
    ("options", "rows"), [({}, None), ({}, 30), ({"trees": rl.Balanced(5)}, 30), ({"root": "uniform"}, None)]
)
def test_errors_of_one_grammar_cover_its_exact_values(options, rows):
    """Over 150 corpora the z scores have mean 0 ± 0.08 and deviation 1 ± 0.06, if the errors are right."""
    lang = language(40, x=0.03, **options)
    truth = measure.exact(lang)
    runs = [measure.sampled(lang, tokens=2e4, seed=seed, rows=rows, threads=1) for seed in range(150)]
    for name in ("hidden_entropy", "energy", "participation", "surface_entropy"):
        values, errors = (np.array([run[key] for run in runs]) for key in (name, f"{name}_error"))
        assert abs(values.mean() - truth[name]) < 4 * values.std() / np.sqrt(len(runs)), name
        assert 0.8 < values.std() / np.sqrt(np.mean(errors**2)) < 1.25, name


@pytest.mark.parametrize(("N", "x"), [(40, 0.03), (40, 0.5), (1e6, 0.03)])
def test_the_error_of_distinct_rules_is_near_their_scatter(N, x):
    lang = language(N, x=x, T=None)
    runs = [measure.sampled(lang, branchings=5000, what="rules", seed=seed) for seed in range(60)]
    scatter = np.std([run["distinct_rules"] for run in runs])
    assert 0.65 < scatter / np.mean([run["distinct_rules_error"] for run in runs]) < 1.3


def test_results_do_not_depend_on_threads():
    lang = language(1e5, T=500)
    one, three = (measure.sampled(lang, tokens=3e4, what="all", rows=500, threads=k) for k in (1, 3))
    assert one.keys() == three.keys()
    for name in one:
        assert_array_equal(one[name], three[name], name)


def shapes(length):
    if length == 1:
        return [None]
    return [(left, right) for k in range(1, length) for left in shapes(k) for right in shapes(length - k)]


def expected_uses(shape, law, P, rules, leaves):
    if shape is None:
        leaves += law
        return
    joint = law[:, None, None] * P
    rules += joint
    expected_uses(shape[0], joint.sum((0, 2)), P, rules, leaves)
    expected_uses(shape[1], joint.sum((0, 1)), P, rules, leaves)


@pytest.mark.parametrize("root", [2, "uniform", [0.5, 0, 0.2, 0.3]])
@pytest.mark.parametrize(
    ("trees", "weighted"),
    [
        (rl.FixedLength(2), [(1, (None, None))]),
        (rl.FixedLength(6), [(1, shape) for shape in shapes(6)]),
        (rl.Balanced(2), [(1, ((None, None), (None, None)))]),
        (rl.Bernoulli(p_emit=0.998), [((0.998 * 0.002) ** l, s) for l in range(1, 8) for s in shapes(l)]),
    ],
)
def test_exact_usage_matches_a_sum_over_trees(trees, weighted, root):
    lang = language(4, T=5, trees=trees, root=root)
    X, Y = lang.grammar.log_weights(), lang.grammar.log_word_weights()
    P, O = np.exp(X - logsumexp(X, axis=(1, 2), keepdims=True)), np.exp(Y - logsumexp(Y, 1, keepdims=True))
    law = np.eye(4)[root] if root == 2 else np.full(4, 0.25) if root == "uniform" else np.array(root)
    r, leaves = np.zeros((4, 4, 4)), np.zeros(4)
    for weight, shape in weighted:
        expected_uses(shape, weight * law, P, r, leaves)
    r, rho = r / r.sum(), leaves[:, None] * O / leaves.sum()

    rules, word_rules = measure.usage(lang)
    assert_allclose(rules, r, atol=1e-11)
    assert_allclose(word_rules, rho, atol=1e-11)
    result = measure.exact(lang)
    assert result["hidden_entropy"] == pytest.approx(-np.sum(r * np.log(P)) / 2)
    assert result["energy"] == pytest.approx(np.log(16) - np.sum(r * X))
    assert result["participation"] == pytest.approx(np.sum(r * P))
    assert result["surface_entropy"] == pytest.approx(-np.sum(rho * np.log(O)))
    assert result["surface_energy"] == pytest.approx(np.log(5) - np.sum(rho * Y))


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.FixedLength(300), rl.Balanced(9)])
def test_exact_values_are_what_long_corpora_tend_to(trees):
    lang = language(x=0.03, trees=trees)
    exact, sampled = measure.exact(lang), measure.sampled(lang, tokens=5e5)
    for name in ("hidden_entropy", "energy", "participation", "surface_entropy", "surface_energy"):
        assert abs(sampled[name] - exact[name]) < 4 * sampled[f"{name}_error"], name


@pytest.mark.parametrize(("x", "n"), [(1e-4, 10), (0.03, 850), (2, 1e7)])
def test_poisson_formulas(x, n):
    lang = language(30, x=x)
    r = measure.usage(lang)[0].ravel()
    result = measure.exact(lang, branchings=n)
    lengths, distinct = result["rule_growth"]
    assert_allclose(distinct, [-np.expm1(-length * r).sum() for length in lengths], rtol=1e-9)
    assert (lengths[-1], result["distinct_rules"]) == (n, distinct[-1])
    k, counts = result["rule_spectrum"]
    assert_allclose(counts, [poisson.pmf(one, n * r).sum() for one in k], rtol=1e-9, atol=1e-30)


def test_poisson_formulas_without_the_tensor():
    lang = language(60, x=0.05, T=None)
    exact, estimate = measure.exact(lang, branchings=850), measure.poisson(lang, branchings=850)
    assert abs(estimate["distinct_rules"] - exact["distinct_rules"]) < 5 * estimate["distinct_rules_error"]
    assert_allclose(estimate["rule_spectrum"][1, :5], exact["rule_spectrum"][1, :5], rtol=0.02)


@pytest.mark.parametrize(
    ("N", "x"), list(itertools.product([10, 40, 1e3, 1e6, 1e9], [0.001, 0.03, 0.125, 0.5]))
)
def test_sampled_rules_match_the_row_averages(N, x):
    """Trees of one branching from a uniform root use every row alike, as the row average does."""
    options = {"x": x, "T": None, "trees": rl.Balanced(1), "root": "uniform"}
    runs = [
        measure.sampled(language(N, seed=seed, **options), sentences=60, seed=seed, what="entropy,energy")
        for seed in range(50)
    ]
    mean, expected = measure.average(runs), rl.theory.row_average(N=N, x=x)
    for name in ("mean_log_weight", "hidden_entropy", "participation"):
        assert abs(mean[name] - getattr(expected, name)) < 4 * mean[f"{name}_error"], name


@pytest.mark.parametrize(
    ("x", "p", "deviation"),
    [(0.001, 44.7, 5.9), (0.01, 82.7, 10), (0.03, 143, 17), (0.125, 384, 26), (0.5, 752, 13), (4, 840, 3)],
)
def test_distinct_rules_match_an_independent_simulation(x, p, deviation):
    """The reference is a mean over 400 grammars, rounded to three digits."""
    runs = [
        measure.sampled(language(40, x=x, T=None, seed=seed), branchings=850, seed=seed, what="rules")
        for seed in range(100)
    ]
    mean = measure.average(runs)
    rounding = 0.05 if p < 100 else 0.5
    assert (
        abs(mean["distinct_rules"] - p)
        < 4 * np.hypot(mean["distinct_rules_error"], deviation / 20) + rounding
    )


def test_entropy_from_counts_alone():
    lang = language(6, x=0.2, T=8)
    exact, counted = measure.exact(lang), measure.counted(lang.sample(tokens=1e6, derivations=True))
    for name in ("hidden_entropy", "surface_entropy", "participation", "word_entropy"):
        assert counted[name] == pytest.approx(exact[name], abs=0.005)
    assert "energy" not in counted
    assert np.isnan(measure.counted(language(1e6).sample(tokens=1e3, derivations=True))["hidden_entropy"])
    assert "distinct_rules" not in measure.counted(lang.sample(10))


@pytest.mark.parametrize("root", [0, "uniform"])
def test_the_global_measure_against_enumeration(root):
    lang = language(3, x=0.3, T=2, trees=rl.Balanced(2), root=root, measure="global")
    X, Y = lang.grammar.log_weights(), lang.grammar.log_word_weights()
    top, left, right, *leaves = np.indices([3] * 7).reshape(7, -1)
    energy = X[top, left, right] + X[left, *leaves[:2]] + X[right, *leaves[2:]]
    P = np.exp(energy + logsumexp(Y, axis=1)[leaves].sum(0)) * ((top == 0) | (root == "uniform"))
    P /= P.sum()
    expected = {
        "hidden_entropy": (entropy(P) - entropy(np.bincount(top, P))) / 6,
        "mean_log_weight": P @ energy / 3,
        "surface_entropy": P @ entropy(np.exp(Y), axis=1)[leaves].mean(0),
    }
    exact, sampled = measure.exact(lang), measure.sampled(lang, tokens=2e5, what="all")
    for name, value in expected.items():
        assert exact[name] == pytest.approx(value, rel=1e-9)
        assert abs(sampled[name] - value) < 4 * sampled[f"{name}_error"] + 1e-9
    assert sampled["participation"] == pytest.approx(exact["participation"], abs=0.01)


def test_the_global_measure_on_a_forest():
    lang = language(8, measure="global")
    exact = measure.exact(lang, forest=lang.sample(tokens=5e4, derivations=True), what="all")
    sampled = measure.sampled(lang, tokens=5e4, what="all")
    assert sampled["hidden_entropy"] == pytest.approx(exact["hidden_entropy"], rel=1e-9)
    for name in ("energy", "surface_entropy", "Q2"):
        assert abs(sampled[name] - exact[name]) < 4.5 * sampled[f"{name}_error"], name


def test_a_users_grammar(tmp_path):
    (tmp_path / "toy.pcfg").write_text(
        "S -> A S [0.5] | S A [0.25] | 'c' [0.25]\nA -> 'a' [0.5] | 'b' [0.5]\n"
    )
    result = measure.sampled(rl.Language.read(tmp_path / "toy.pcfg"), tokens=2e5, what="all")
    assert (result["distinct_rules"], result["distinct_word_rules"], result["distinct_words"]) == (2, 3, 3)
    assert result["hidden_entropy"] == pytest.approx(entropy([2, 1]) / 2, abs=0.003)
    assert result["surface_entropy"] == pytest.approx(0.75 * np.log(2), abs=0.005)
    assert "energy" not in result


def test_a_list_of_any_arity_is_measured_in_its_own_rules(tmp_path):
    """Each sentence has one rule of three children out of two, then for each A a word rule or two words."""
    rules = "R -> S [1]\nS -> A 'x' A [0.5] | A A 'y' [0.5]\nA -> 'a' [0.25] | 'b' [0.25] | 'c' 'c' [0.5]\n"
    (tmp_path / "three.pcfg").write_text(rules)
    lang = rl.Language.read(tmp_path / "three.pcfg")
    corpus = lang.sample(20_000, derivations=True)
    for result in measure.sampled(lang, sentences=20_000, what="all"), measure.counted(corpus, what="all"):
        assert (result["distinct_rules"], result["distinct_word_rules"]) == (3, 2)
        assert result["branchings"] == 20_000 + (len(corpus.tokens) - 3 * 20_000)
        # Half the branchings choose between two rules, and a branching has 2.5 children.
        assert result["hidden_entropy"] == pytest.approx(np.log(2) / 2 / 2.5, abs=0.002)
        assert result["surface_entropy"] == pytest.approx(np.log(2), abs=0.002)
        assert not {"Q2", "binder", "sibling_information", "hidden_block_entropy"} & result.keys()
    assert measure.sampled(lang, branchings=101)["rule_growth"][0, -1] == 101
    with pytest.raises(ValueError, match="binary"):
        measure.order_tensor(corpus)


def test_branchings_that_never_come_are_refused(tmp_path):
    """The mean length is 1.1, but only one sentence in 10⁹ has more than one word."""
    rules = "S -> 'a' [0.999999999] | A A [0.000000001]\nA -> A A [0.499999995] | 'b' [0.500000005]\n"
    (tmp_path / "rare.pcfg").write_text(rules)
    with pytest.raises(ValueError, match="very rare sentences"):
        measure.sampled(rl.Language.read(tmp_path / "rare.pcfg"), branchings=1, what="rules")


def test_averages_over_grammars():
    mean = measure.mean_over_grammars([1, 2, 6])
    assert (mean.value, mean.error) == pytest.approx((3, np.std([1, 2, 6], ddof=1) / np.sqrt(3)))
    assert measure.mean_over_grammars([1, 1], [0.3, 0.4]).error == pytest.approx(0.25)
    assert measure.mean_over_grammars([5], [0.3]).error == pytest.approx(0.3)
    curves = [[[1, 2], [4, 6]], [[1, 3], [2, 8]]]
    assert_allclose(measure.mean_curve(curves), [[1], [3], [t.ppf(norm.cdf(2), 1) / 2]], rtol=1e-4)
    assert_array_equal(measure.mean_curve(curves, pad=True)[:2], [[1, 2, 3], [3, 3, 4]])
    assert_allclose(measure.log_binned([np.arange(1, 1000), np.full(999, 7)])[1, :-1], 7)
    seeds = Counter(measure.replica_seed(seed, i) for seed in range(30) for i in range(30))
    assert len(seeds) == 900
    assert measure.replica_seed(7, 0) == 7


def test_progress_is_reported_and_can_stop_the_work():
    calls = []

    def progress(done, total):
        calls.append((done, total))
        if len(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure.sampled(language(), tokens=1e12, progress=progress)
    assert 0 < calls[0][0] < calls[1][0] < calls[1][1] == 1e12


def test_sentences_that_never_branch():
    lang = language(trees=rl.Balanced(0))
    for result in measure.sampled(lang, tokens=100, what="all"), measure.exact(lang, tokens=100, what="all"):
        assert result["distinct_rules"] == 0
        assert np.isnan([result["hidden_entropy"], result["energy"], result["Q2"]]).all()
        assert result["surface_entropy"] > 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: measure.sampled(language()), "give one of"),
        (lambda: measure.sampled(language(), tokens=5, branchings=5), "give one of"),
        (lambda: measure.sampled(language(), tokens=0), "empty corpus"),
        (lambda: measure.sampled(language(), tokens=5, what="entropies"), "no measurement 'entropies'"),
        (lambda: measure.sampled(language().grammar, tokens=5), "must be a Language"),
        (lambda: measure.sampled(language(1e9, x=1), tokens=1e13), "memory"),
        (lambda: measure.sampled(language(), tokens=5, what="blocks", block_length=65), "block_length"),
        (lambda: measure.sampled(language(trees=rl.Balanced(0)), branchings=5), "mean sentence length"),
        (lambda: measure.counted(language().sample(0)), "empty corpus"),
        (lambda: measure.counted(language().sample(3), branchings=1), "no derivations"),
        (lambda: measure.counted(language().sample(3, derivations=True), branchings=1e9), "has only"),
        (lambda: measure.exact(language(1e6)), "memory"),
        (lambda: measure.exact(language(measure="global")), "forest"),
        (lambda: measure.exact(language(), tokens=5, branchings=5), "not both"),
        (lambda: measure.mean_curve([[1, 2]]), "rows x and y"),
        (lambda: measure.log_binned([[np.nan], [1]]), "must rise"),
        (lambda: measure.average([]), "one or more"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
