import itertools
import pickle

import numpy as np
import pytest
from boltzmann_reference import derivations, shapes_of

import randlang as rl
from randlang.gaussian import GaussianGrammar


def enumerated(grammar, shape, root):
    M, O = grammar.weights(), grammar.word_weights()
    nodes, _, rules, words = derivations(shape, *O.shape)
    return np.sum(np.array(root)[nodes[:, 0]] * M[rules].prod(axis=1) * O[words].prod(axis=1))


def test_weights_are_the_matched_normals_of_the_lognormal_grammar():
    options = {"eps_d": 1, "T": 500, "eps_s": 0.25, "seed": 3}
    grammar, lognormal = GaussianGrammar.random(30, **options), rl.Grammar.random(30, **options)
    layers = [
        (30**2 * grammar.weights(), lognormal.log_weights(), 1),
        (500 * grammar.word_weights(), lognormal.log_word_weights(), 0.25),
    ]
    for weights, logs, eps in layers:
        match = rl.theory.gaussian_match(eps=eps)
        assert np.allclose(
            weights, match.mean + match.deviation * logs * np.sqrt(2 * eps), rtol=0, atol=1e-12
        )
        assert np.mean(weights < 0) == pytest.approx(
            match.negative_probability, abs=2.5 / np.sqrt(weights.size)
        )
    assert grammar.negative_weights == sum(np.sum(weights < 0) for weights, _, _ in layers)
    assert np.array_equal(pickle.loads(pickle.dumps(grammar)).weights(), grammar.weights())


@pytest.mark.parametrize("words", [{}, {"T": 2, "y": 0.2}])
def test_signed_partitions_match_enumeration(words):
    signs, root = set(), [0.3, 0.7]
    for seed in range(6):
        grammar = GaussianGrammar.random(2, x=0.15, seed=seed, **words)
        Z = {shape: enumerated(grammar, shape, root) for n in range(1, 5) for shape in shapes_of(n)}
        sums = {n: sum(Z[shape] for shape in shapes_of(n)) for n in range(1, 5)}
        splits = [split for split in itertools.product(sums, repeat=3) if sum(split) == 6]
        cases = [
            (
                rl.Bernoulli(p_emit=0.6),
                3,
                6,
                0.6**6 * 0.4**3 * sum(sums[i] * sums[j] * sums[k] for i, j, k in splits),
            ),
            (rl.FixedLength(4), 3, 12, (sums[4] / 5) ** 3),
            (rl.Balanced(2), 2, 8, Z[1, 1, 0, 0, 1, 0, 0] ** 2),
        ]
        for trees, m, length, expected in cases:
            found = grammar.partition(sentences=m, tokens=length, trees=trees, root=root)
            assert found.value == pytest.approx(expected, rel=1e-9)
            assert found.error < 1e-9
            signs.add(found.sign)
        forest = grammar.forest_partition(np.concatenate(list(Z)), root=root)
        assert forest.value == pytest.approx(np.prod(list(Z.values())), rel=1e-9)
    assert signs == {-1, 1}


def test_a_warm_grammar_can_be_sampled():
    grammar = GaussianGrammar.random(4, eps_d=30, T=5, eps_s=30)
    lang = grammar.language(root="uniform")
    corpus = lang.sample(20, derivations=True)
    forest = grammar.forest_partition(corpus, root="uniform")
    assert forest.log_abs == pytest.approx(lang.thermodynamics(corpus).log_partition, abs=1e-10)
    whole = grammar.partition(sentences=5, tokens=70, root="uniform")
    assert whole.log_abs == pytest.approx(lang.log_partition(sentences=5, tokens=70), abs=1e-10)


def test_sampling_is_refused_with_a_negative_weight():
    with pytest.raises(ValueError, match=r"negative weights \(\d+ of 1000\).*cannot be sampled"):
        GaussianGrammar.random(10, eps_d=1).language()


def test_a_cold_grammar_has_its_partition_only_as_a_log():
    grammar = GaussianGrammar.random(3, x=1e-6)
    Z = grammar.partition(sentences=2, tokens=9)
    assert Z.log_abs == pytest.approx(7 * np.log(3) / 2e-6, abs=30)
    for get in (lambda: Z.value, grammar.weights):
        with pytest.raises(ValueError, match="outside the range"):
            get()


def test_the_ensemble_has_the_high_temperature_free_energy():
    layers, count = {"N": 3, "eps_d": 10, "T": 4, "eps_s": 10}, 1500
    forest = np.concatenate([(0,), (0,), *shapes_of(4), *shapes_of(2)])
    theory = rl.theory.high_temperature_log_partition(sentences=8, tokens=24, one_word=2, **layers)
    logs, linear = np.empty((2, count))
    # The first order in the weights has mean 0. Taking it out leaves the small second order in view.
    flat = rl.Language(rl.Grammar.from_log_weights(np.zeros((3, 3, 3)), np.zeros((3, 4))), measure="global")
    usage, mean = flat.thermodynamics(forest), rl.theory.gaussian_match(eps=10).mean
    for seed in range(count):
        grammar = GaussianGrammar.random(**layers, seed=seed)
        logs[seed] = grammar.forest_partition(forest).log_abs
        linear[seed] = np.sum(usage.usage * (9 * grammar.weights() / mean - 1))
        linear[seed] += np.sum(usage.word_usage * (4 * grammar.word_weights() / mean - 1))
    assert np.mean(logs - linear) - theory.annealed == pytest.approx(
        theory.quenched - theory.annealed, rel=0.15
    )


def test_the_ensemble_has_the_high_temperature_q2():
    N, q2 = 6, []
    for seed in range(200):
        lang = GaussianGrammar.random(N, eps_d=30, seed=seed).language()
        usage = lang.thermodynamics(np.concatenate(shapes_of(5))).usage / (14 * 4)
        q2.append(np.sum((N * N * usage - usage.sum(axis=(1, 2), keepdims=True)) ** 2))
    assert np.mean(q2) == pytest.approx(
        rl.theory.high_temperature_q2(N=N, eps_d=30, root_share=0.25), rel=0.05
    )
