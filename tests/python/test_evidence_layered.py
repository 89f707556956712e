"""Soft evidence and scoring on fixed layered trees, against the list of all derivations and the charts."""

import itertools
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from evidence_reference import assert_drawn_from, layered_trees, node_laws, tree_posterior

import randlang as rl
from randlang.inference import MASK
from randlang.noise import Epsilon, LogLikelihoods, Masking


def uneven(arities, sizes, spread=1.0):
    """Heads with different numbers of rules, bodies with several heads, and a rule of weight 0."""
    rng = np.random.default_rng(len(arities))
    layers = [
        [rng.integers(below, size=(2 + a % 2, s)).tolist() for a in range(size)]
        for s, size, below in zip(arities, sizes, sizes[1:], strict=False)
    ]
    weights = [[np.exp(-spread * rng.random(len(rules))).tolist() for rules in layer] for layer in layers]
    weights[-1][1][0] = 0.0
    root = rng.random(sizes[0])
    return rl.LayeredLanguage.from_layers(layers, weights=weights, root=root, vocabulary_size=sizes[-1])


LANGUAGES = {
    "binary": rl.ensembles.RandomHierarchy(v=4, m=2, s=2, L=3).draw(seed=1),
    "ternary": rl.ensembles.RandomHierarchy(v=5, m=3, s=3, L=2).draw(seed=2),
    "uneven": uneven((2, 1, 3), (2, 3, 5, 3)),
    "wide": uneven((5, 2), (3, 2, 2)),
    "rules past float": uneven((2, 2), (3, 3, 2), spread=200),
}


@pytest.fixture(params=LANGUAGES)
def language(request):
    return LANGUAGES[request.param]


def shape(language, batch):
    return batch, language.widths[-1], language.vocabulary_size


def assert_matches_enumeration(language, found, logs, rtol, atol):
    trees = layered_trees(language)
    assert [level.shape[1:] for level in found] == list(
        zip(language.widths, language.alphabet_sizes, strict=True)
    )
    for i, one in enumerate(logs):
        evidence, posterior = tree_posterior(trees, one)
        assert found.log_evidence[i] == pytest.approx(evidence, rel=rtol, abs=rtol)
        for level, law in zip(found, node_laws(trees, posterior, language.alphabet_sizes), strict=True):
            np.testing.assert_allclose(level[i], law, rtol=rtol, atol=atol)


@pytest.mark.parametrize(("dtype", "rtol", "atol"), [(np.float32, 1e-5, 1e-12), (np.float64, 1e-11, 1e-60)])
def test_marginals_match_enumeration(language, dtype, rtol, atol):
    likelihoods = np.random.default_rng(0).exponential(size=shape(language, 19)).astype(dtype) ** 3
    found = language.marginals(likelihoods)
    assert {level.dtype for level in found} == {np.dtype(dtype)}
    assert_matches_enumeration(language, found, np.log(likelihoods.astype(float)), rtol, atol)


@pytest.mark.parametrize(("dtype", "least", "most"), [(np.float32, -103, 88), (np.float64, -744, 709)])
def test_likelihoods_may_span_the_whole_range_of_their_type(language, dtype, least, most):
    rng = np.random.default_rng(1)
    logs = rng.uniform(least, most, shape(language, 8))
    logs[0], logs[1] = least + rng.random(logs[0].shape), np.where(logs[1] > most / 2, most, least)
    likelihoods = np.exp(logs).astype(dtype)
    found = language.marginals(likelihoods)
    tolerances = (1e-5, 1e-12) if dtype == np.float32 else (1e-9, 1e-60)
    assert_matches_enumeration(language, found, np.log(likelihoods.astype(float)), *tolerances)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_likelihoods_have_no_limit(language, dtype):
    scales = np.array([1, 100, 3000, 1e5])[:, None, None]
    logs = (np.random.default_rng(2).normal(size=shape(language, 4)) * scales).astype(dtype)
    found = language.marginals(LogLikelihoods(logs))
    assert_matches_enumeration(
        language, found, logs.astype(float), 1e-5 if dtype == np.float32 else 1e-8, 1e-12
    )


def test_masks_leave_exact_zeros(language):
    noise = Masking(language.vocabulary_size, 0.4, dtype=np.float32)
    likelihoods = noise.likelihoods(noise.corrupt(language.sample(5), seed=1))
    found, trees = language.marginals(likelihoods), layered_trees(language)
    for i, one in enumerate(likelihoods):
        _, posterior = tree_posterior(trees, np.where(one > 0, 0, -np.inf))
        for level, law in zip(found, node_laws(trees, posterior, language.alphabet_sizes), strict=True):
            assert not level[i][law == 0].any()
            np.testing.assert_allclose(level[i], law, atol=1e-6)


def test_a_deep_tree_survives_confident_nonsense():
    language = rl.ensembles.RandomHierarchy(v=32, m=8, s=2, L=9).draw(seed=1)
    tokens = np.random.default_rng(3).integers(32, size=(1, 512))
    likelihoods = Epsilon(32, 1e-30, dtype=np.float32).likelihoods(tokens)
    single, double = language.marginals(likelihoods), language.marginals(likelihoods.astype(float))
    assert -np.inf < single.log_evidence[0] < -10_000
    assert single.log_evidence == pytest.approx(double.log_evidence, abs=1e-3)
    for level, other in zip(single, double, strict=True):
        np.testing.assert_allclose(level, other, atol=1e-5)
        np.testing.assert_allclose(other.sum(-1), 1)


def test_impossible_evidence_is_told():
    language = LANGUAGES["binary"]
    sentence = next(s for s in itertools.product(range(4), repeat=8) if language.log_prob([s])[0] == -np.inf)
    likelihoods = Masking(4).likelihoods([language.sample(1)[0], sentence, [MASK] * 8])
    likelihoods[2, 5] = 0
    with pytest.warns(UserWarning, match=r"2 of 3 observations are impossible \(index 1, 2\)"):
        found = language.marginals(likelihoods)
    assert np.isfinite(found.log_evidence).tolist() == [True, False, False]
    assert all(level[0].any() and not level[1:].any() for level in found)
    with pytest.raises(ValueError, match="observation 1 is impossible"):
        language.sample_posterior(likelihoods)
    with pytest.raises(ValueError, match="prompt 1 is impossible"):
        language.complete([[], sentence])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e-30])
@pytest.mark.parametrize("name", ["binary", "rules past float"])
def test_a_value_that_is_no_likelihood_is_refused(name, bad):
    likelihoods = np.ones(shape(LANGUAGES[name], 70), np.float32)
    likelihoods[69, 3, 1] = bad
    with pytest.raises(ValueError, match=r"observation 69 has .* at position 3"):
        LANGUAGES[name].marginals(likelihoods)


def test_shapes():
    language = LANGUAGES["binary"]
    assert [level.shape for level in language.marginals(np.ones((8, 4)))] == [(1, 4), (2, 4), (4, 4), (8, 4)]
    assert language.marginals(np.ones((0, 8, 4)))[1].shape == (0, 2, 4)
    with pytest.raises(ValueError, match="has 8 words, but observation 0 has likelihoods for 7"):
        language.marginals(np.ones((2, 7, 4)))
    with pytest.raises(ValueError, match=r"shape \(batch, length, 4\), not \(2, 8\)"):
        language.marginals(np.ones((2, 8)))
    with pytest.raises(ValueError, match="has 8 words, but prompt 0 has 9"):
        language.complete([0] * 9)


def drawn_levels(corpus):
    return list(zip(*(map(tuple, level.tolist()) for level in corpus.levels()), strict=True))


def law_of_levels(trees, posterior):
    law = defaultdict(float)
    for (_, levels), p in zip(trees, posterior, strict=True):
        law[levels] += p
    return law


@pytest.mark.parametrize("name", ["binary", "uneven"])
@pytest.mark.parametrize("depth", [0, -5000])
def test_posterior_samples_match_enumeration(name, depth):
    """At the lower depth, the one likely word of each position mostly fits no tree."""
    language, rng = LANGUAGES[name], np.random.default_rng(4)
    logs = rng.normal(size=shape(language, 1)) * 0.5 + depth
    logs[0, :, 0] -= depth
    logs[0, :2] = 0
    trees = layered_trees(language)
    corpus = language.sample_posterior(LogLikelihoods(logs), samples=5000, seed=1)
    assert_drawn_from(drawn_levels(corpus), law_of_levels(trees, tree_posterior(trees, logs[0])[1]))


def test_infilling_and_completion_match_enumeration():
    language = LANGUAGES["ternary"]
    trees, sentence = layered_trees(language), language.sample(1)[0].tolist()
    gaps, prompt = [None, sentence[1], *[None] * 6, sentence[8]], sentence[:2]
    for corpus, seen in (
        (language.infill(gaps, samples=4000), gaps),
        (language.complete(prompt, samples=4000), prompt + [None] * 7),
    ):
        _, posterior = tree_posterior(trees, np.where(Masking(5).likelihoods(seen) > 0, 0, -np.inf))
        assert_drawn_from(drawn_levels(corpus), law_of_levels(trees, posterior))


RESULTS = """
import hashlib, numpy as np, randlang as rl
language = rl.ensembles.RandomHierarchy(v=7, m=3, s=3, L=3).draw(seed=1)
noise = rl.noise.UniformDiffusion(7, 0.5, dtype=np.float32)
likelihoods = noise.likelihoods(noise.corrupt(language.sample(100)))
arrays = [*language.marginals(likelihoods, threads=threads), *language.marginals(likelihoods.astype(float))]
arrays.append(language.sample_posterior(likelihoods, samples=2, seed=3, threads=threads).steps)
digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
"""


def test_results_depend_on_neither_threads_nor_the_instruction_set(isa_environment):
    here = {"threads": 1}
    exec(RESULTS, here)
    command = [sys.executable, "-c", f"threads = 3{RESULTS}print(digest)"]
    assert subprocess.check_output(command, env=isa_environment, text=True).strip() == here["digest"]


def test_scores_match_the_chart_of_the_same_rules(language):
    plain, rng = language.as_rules(), np.random.default_rng(5)
    good = [sentence.tolist() for sentence in language.sample(4)]
    mutants = [[*one[:-2], *rng.integers(language.vocabulary_size, size=2).tolist()] for one in good]
    sentences = [*good, *mutants, good[0][::-1], [], good[0][:3], [*good[1], 0, 0]]
    np.testing.assert_allclose(language.log_prob(sentences), plain.log_prob(sentences), atol=1e-4)
    np.testing.assert_allclose(
        language.token_log_probs(sentences), plain.token_log_probs(sentences), atol=1e-4
    )
    for log in (False, True):
        rows, expected = (np.vstack(one.next_token(sentences, log=log)) for one in (language, plain))
        np.testing.assert_allclose(rows, expected, atol=1e-4)
    parses = language.parse(sentences)
    np.testing.assert_allclose(parses.log_prob, plain.parse(sentences).log_prob, atol=1e-4)
    assert [one.tolist() for one in parses.trees][:4] == good
    gaps = [[None, *one[1:-2], None, None] for one in good] + [[None], [*mutants[0][:-1], None]]
    np.testing.assert_allclose(language.fill_masks(gaps), plain.fill_masks(gaps), atol=1e-9)
    counts, expected = language.expected_counts(sentences), plain.expected_counts(sentences)
    np.testing.assert_allclose(counts.rules, expected.rules, atol=1e-4)
    np.testing.assert_allclose(counts.log_prob, expected.log_prob, atol=1e-4)
    for sentence in [*gaps, *sentences[3:]]:
        found, expected = language.posterior(sentence), plain.posterior(sentence)
        assert np.array_equal(found.spans, expected.spans)
        for name in "probabilities", "root", "log_prob":
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-9)


def test_counts_on_a_fixed_tree_are_those_of_its_only_derivations_on_any_threads():
    language = rl.ensembles.RandomHierarchy(v=5, m=3, s=2, L=9).draw(seed=1)
    corpus = language.sample(40)
    alone, shared = (language.expected_counts(corpus, threads=threads).rules for threads in (1, 3))
    assert np.array_equal(alone, shared)
    steps = np.concatenate(language.parse(corpus).derivations)
    np.testing.assert_allclose(alone, np.bincount(steps, minlength=len(alone)))


def test_sampled_parses_match_enumeration():
    language = uneven((2, 2), (3, 3, 2))
    trees = layered_trees(language)
    sentences = [levels[-1] for _, levels in trees]
    sentence = max(set(sentences), key=lambda one: len({levels for _, levels in trees if levels[-1] == one}))
    _, posterior = tree_posterior(trees, np.where(np.eye(2)[list(sentence)] > 0, 0, -np.inf))
    drawn = language.sample_parses([sentence], samples=3000).trees
    assert_drawn_from(drawn_levels(drawn), law_of_levels(trees, posterior))


def test_a_sentence_far_too_long_for_a_chart_is_scored_and_parsed():
    language = rl.ensembles.RandomHierarchy(v=8, m=3, s=2, L=17).draw(seed=1)
    corpus, exact = language.sample(1, derivations=True), -np.log(8) - (2**17 - 1) * np.log(3)
    assert language.log_prob(corpus)[0] == pytest.approx(exact, rel=1e-12)
    assert language.token_log_probs(corpus).sum() == pytest.approx(exact, rel=1e-12)
    np.testing.assert_array_equal(language.parse(corpus).trees.steps, corpus.steps)


def test_valid_nodes_match_looking_up_each_body():
    language = rl.ensembles.RandomHierarchy(v=4, m=3, s=2, L=4).draw(seed=1)
    sentences = rl.noise.UniformDiffusion(4, 0.8).corrupt(language.sample(50))
    level, expected = sentences.tolist(), []
    for layer in language.layers[::-1]:
        heads = {tuple(body): a for a, bodies in enumerate(layer) for body in bodies}
        level = [[heads.get(pair) for pair in zip(row[::2], row[1::2], strict=True)] for row in level]
        expected.insert(0, [np.mean([a is not None for a in row]) for row in level])
    np.testing.assert_array_equal(language.valid_nodes(sentences), np.transpose(expected))
    good = language.sample(1)[0].tolist()
    shares = language.valid_nodes([good[:12], [*good, 0], [MASK, *good[1:]]])
    assert shares.tolist() == [[0, 0.5, 0.75, 0.75], [0, 1, 1, 1], [0, 0.5, 0.75, 0.875]]
    with pytest.raises(ValueError, match="valid_nodes needs a layered grammar"):
        language.as_rules().valid_nodes([good])


def test_plateaus_match_enumeration(language):
    def entropy(window):
        law = defaultdict(float)
        for p, levels in layered_trees(language):
            law[levels[-1][window]] += p
        return -sum(p * np.log(p) for p in law.values())

    spans = [language.widths[-1] // width for width in language.widths[::-1]]
    plateaus = language.plateaus(sentences=4000)
    for plateau, span in zip(plateaus, spans, strict=True):
        exact = entropy(slice(-span, None)) - entropy(slice(-span, -1))
        assert plateau.value == pytest.approx(exact, abs=1e-10 + 4 * plateau.error)
    assert max(plateau.error for plateau in plateaus) <= (0 if language is LANGUAGES["binary"] else 0.02)


def test_plateaus_over_instances_have_their_known_means():
    ensemble = rl.ensembles.RandomHierarchy(v=32, m=8, s=2, L=4)
    found = [[plateau.value for plateau in ensemble.draw(seed).plateaus()[1:]] for seed in range(20)]
    np.testing.assert_allclose(np.mean(found, 0), [2.079, 0.968, 0.409, 0.239], atol=0.035)


def test_valid_pieces_of_varying_trees_match_their_listed_yields():
    language = rl.ensembles.VaryingHierarchy(5, m2=1, m3=2, L=3).draw(seed=2)
    yields, pieces = [{(word,)} for word in range(5)], []
    for layer in language.layers[:0:-1]:
        yields = [
            {sum(parts, ()) for body in rules for parts in itertools.product(*(yields[a] for a in body))}
            for rules in layer
        ]
        pieces.insert(0, set().union(*yields))

    def covered(words, allowed):
        best = [0]
        for end in range(1, len(words) + 1):
            fits = (best[i] + end - i for i in range(end) if tuple(words[i:end]) in allowed)
            best.append(max([best[-1], *fits]))
        return best[-1] / max(len(words), 1)

    good = [words.tolist() for words in language.sample(20)]
    noisy = [words.tolist() for words in rl.noise.UniformDiffusion(5, 0.8).corrupt(good)]
    stream = list(itertools.chain(*noisy))
    sentences = [*good[:3], *noisy, stream[:64], stream[:150], [MASK, *good[0][1:]], []]
    found = language.valid_nodes(sentences, threads=2)
    np.testing.assert_array_equal(found[:, 1:], [[covered(one, p) for p in pieces] for one in sentences])
    np.testing.assert_array_equal(found[:-2, 0], np.isfinite(language.log_prob(sentences[:-2])))
    assert not found[-2:, 0].any() and found[:3].all() and 0 < found[3:, 1].mean() < found[3:, 2].mean() < 1
