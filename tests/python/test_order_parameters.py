"""Order parameters against their definitions, and the changes that they show with temperature."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma
from scipy.stats import entropy

import randlang as rl
from randlang import measure


def language(N=6, x=0.2, T=5, y=0.3, seed=2, **options):
    return rl.Language(rl.Grammar.random(N, x=x, T=T, y=T and y, seed=seed), **options)


def information(joint):
    return entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(joint.ravel())


def grassberger(items):
    def G(k):
        return digamma(k) + (-1.0) ** k * (digamma((k + 1) / 2) - digamma(k / 2)) / 2

    counts = np.array(list(Counter(items).values()))
    return G(counts.sum()) - np.sum(counts * G(counts)) / counts.sum()


def test_exact_values_match_their_definitions():
    lang, N = language(), 6
    r = measure.usage(lang)[0]
    f = r.sum((1, 2))
    Q = N**2 * r - f[:, None, None]
    result = measure.exact(lang, what="all")
    assert_allclose(measure.order_tensor(lang), Q, atol=1e-13)
    assert result["Q2"] == pytest.approx(np.sum(Q**2))
    assert result["q0"] == pytest.approx(np.mean(r**2))
    others = ~np.eye(N**2, dtype=bool)
    assert result["q1"] == pytest.approx(np.mean([np.outer(row, row)[others] for row in r]))
    assert result["Q2"] == pytest.approx(N**5 * (N**2 - 1) * (result["q0"] - result["q1"]))
    assert result["sibling_information"] == pytest.approx(information(r.sum(0)))
    assert result["parent_child_information"] == pytest.approx(
        (information(r.sum(1)) + information(r.sum(2))) / 2
    )
    children = (r.sum((0, 1)) + r.sum((0, 2))) / 2
    assert_allclose(result["child_frequencies"][1], children)
    assert_allclose(result["head_frequencies"][1], f)
    D = children - 1 / N
    assert result["binder"] == pytest.approx(1 - np.mean(D**4) / (3 * np.mean(D**2) ** 2))
    assert result["hidden_sparsity"] == pytest.approx(np.mean(lang.grammar.log_weights() ** 2))
    assert result["surface_sparsity"] == pytest.approx(np.mean(lang.grammar.log_word_weights() ** 2))


def test_sampled_values_tend_to_the_exact_ones():
    lang = language()
    exact, sampled = measure.exact(lang, what="all"), measure.sampled(lang, tokens=1e6, what="all")
    for name in ("Q2", "q0", "q1"):
        assert abs(sampled[name] - exact[name]) < 4.5 * sampled[f"{name}_error"] < 0.05 * exact[name]
    for name in ("sibling_information", "parent_child_information", "binder", "word_entropy"):
        assert sampled[name] == pytest.approx(exact[name], abs=0.01), name
    for name in ("head_frequencies", "child_frequencies", "leaf_frequencies"):
        assert_allclose(sampled[name], exact[name], atol=0.003)
    corpus = lang.sample(tokens=1e6, derivations=True)
    assert_allclose(measure.order_tensor(corpus), measure.order_tensor(lang), atol=0.05)


def test_sampling_noise_does_not_bias_q2_or_the_symbol_moments():
    """Here the square of one corpus's Q would be too large by N⁴/n = 160, eleven times Q2 itself."""
    lang = language(20, x=3, T=None, trees=rl.FixedLength(11), root="uniform")
    truth = measure.exact(lang, what="overlap,symbols")
    corpora = [lang.sample(100, seed=seed, derivations=True) for seed in range(600)]
    within = measure.average([measure.counted(corpus, what="overlap,symbols") for corpus in corpora])
    between = measure.average([measure.overlap(*corpora[i : i + 2]) for i in range(0, 600, 2)])
    for mean in within, between:
        assert abs(mean["Q2"] - truth["Q2"]) < 4 * mean["Q2_error"] < truth["Q2"] / 2
    for name in ("symbol_moment_2", "symbol_moment_4"):
        assert abs(within[name] - truth[name]) < 4 * within[f"{name}_error"]

    Q = [measure.order_tensor(corpus) for corpus in corpora[:2]]
    assert measure.overlap(*corpora[:2])["Q2"] == pytest.approx(np.sum(Q[0] * Q[1]))


def test_sparsity_at_large_n():
    result = measure.sparsity(rl.Grammar.random(1e9, eps_d=0.02, T=1e6, eps_s=0.1))
    assert abs(result["hidden_sparsity"] - 25) < 4 * result["hidden_sparsity_error"] < 1
    assert abs(result["surface_sparsity"] - 5) < 4 * result["surface_sparsity_error"] < 0.2


def test_binder_of_an_ensemble():
    D = np.random.default_rng(0).normal(size=(400, 20))
    gaussian = measure.binder(np.mean(D**2, 1), np.mean(D**4, 1))
    assert abs(gaussian.value) < 4 * gaussian.error
    assert gaussian.error == pytest.approx(np.sqrt(24 / D.size) / 3, rel=0.3)
    assert measure.binder([4, 4], [16, 16]).value == pytest.approx(2 / 3)


def test_blocks_and_distances_match_a_plain_count():
    corpus = language().sample(tokens=7e4, derivations=True)
    words = [sentence.tolist() for sentence in corpus]
    nodes = np.empty(len(corpus.shapes), int)
    nodes[corpus.shapes == 1], nodes[corpus.shapes == 0] = corpus.rules[:, 0], corpus.hidden
    hidden = [
        tree.tolist() for tree in np.split(nodes, (2 * corpus.offsets - np.arange(len(corpus) + 1))[1:-1])
    ]
    result = measure.counted(corpus, what="blocks,information", distance=5)

    for name, sentences in ("word_block_entropy", words), ("hidden_block_entropy", hidden):
        assert result[name][0].tolist() == [1, 2, 3]
        for k, value in zip((1, 2, 3), result[name][1], strict=True):
            blocks = (tuple(s[i : i + k]) for s in sentences for i in range(len(s) - k + 1))
            assert value == pytest.approx(grassberger(blocks) / k, rel=1e-9)
            assert value == measure.block_entropy(corpus, k, hidden=sentences is hidden)

    assert result["word_information"][0].tolist() == [1, 2, 4]
    for distance, value in zip((1, 2, 4), result["word_information"][1], strict=True):
        pairs = [pair for s in words for pair in zip(s, s[distance:], strict=False)]
        earlier, later = zip(*pairs, strict=True)
        # The estimates differ by the noise of the unrelated pairs, which is 5e-5.
        plain = grassberger(earlier) + grassberger(later) - grassberger(pairs)
        assert value == pytest.approx(plain, abs=2e-4)


def test_block_entropy_is_unbiased_until_it_is_refused():
    """With about three counts of each block, the uncorrected entropy of pairs would be 0.19 too low."""
    noise = rl.Language(rl.Grammar.from_log_weights(np.zeros((50, 50, 50))), trees=rl.FixedLength(100))
    corpus = noise.sample(75)
    assert 2 * measure.block_entropy(corpus, 2) == pytest.approx(2 * np.log(50), abs=0.04)
    with pytest.raises(ValueError, match="too small for blocks of length 3"):
        measure.block_entropy(corpus, 3)
    assert measure.counted(corpus, what="blocks")["word_block_entropy"][0].tolist() == [1, 2]


def ensemble(N, x, grammars, what):
    languages = (language(N, x, None, seed=seed, root="uniform") for seed in range(grammars))
    return measure.average([measure.exact(lang, what=what, threads=1) for lang in languages])


def participation(N, x):
    grammar = rl.Grammar.random(N, x=x)
    return np.median([grammar.row_summary(a).participation for a in range(100)])


def test_frequencies_stop_being_gaussian_as_rows_cool():
    assert abs(ensemble(20, 3, 500, "symbols")["binder"]) < 0.08
    runs = [
        measure.exact(language(20, 0.6, None, seed=seed, root="uniform"), what="symbols")
        for seed in range(500)
    ]
    cool = measure.binder(*([run[f"symbol_moment_{power}"] for run in runs] for power in (2, 4)))
    assert cool.value < min(-0.15, -3 * cool.error)


def test_second_moments_leave_their_means_at_x_one_half():
    N = 1e9
    shares = [participation(N, x) / N ** (1 / (2 * x) - 2) for x in (0.75, 0.5, 0.35)]
    assert shares == pytest.approx([1, 0.5, 0], abs=0.07)


def test_a_child_learns_its_parent_below_x_one_quarter():
    """The information grows in step with log N below, and levels off above."""
    for x, least, most in (0.35, -0.05, 0.05), (0.15, 0.3, 1):
        small, large = (ensemble(N, x, 3, "information")["parent_child_information"] for N in (60, 180))
        assert least < (large - small) / np.log(3) < most


def test_rows_condense_below_x_one_eighth():
    assert participation(1e9, 0.06) == pytest.approx(participation(1e3, 0.06), rel=0.3)
    assert participation(1e9, 0.25) < participation(1e3, 0.25) / 100


def test_bad_arguments():
    lang = language()
    corpus = lang.sample(10, derivations=True)
    for call, cause in [
        (lambda: measure.overlap(corpus, corpus), "independent"),
        (lambda: measure.overlap(corpus, lang.sample(10)), "no derivations"),
        (lambda: measure.overlap(corpus, language(7).sample(10, derivations=True)), "different numbers"),
        (lambda: measure.order_tensor(language(1e6).sample(10, derivations=True)), "memory"),
        (lambda: measure.block_entropy(lang.sample(10), 1, hidden=True), "no derivations"),
        (lambda: measure.block_entropy(lang.sample(0), 1), "no block"),
        (lambda: measure.block_entropy(corpus, 0), "at least 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_an_overlap_without_a_repeated_rule_has_a_wide_error():
    language = rl.Language(rl.Grammar.random(1e9, x=1), trees=rl.Balanced(3))
    found = measure.sampled(language, sentences=100, what="rules,overlap")
    assert found["distinct_rules"] == found["branchings"]
    truth = rl.theory.quenched_q2(N=1e9, x=1, trees=rl.Balanced(3))
    assert abs(found["Q2"] - truth) < found["Q2_error"]
