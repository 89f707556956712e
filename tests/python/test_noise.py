"""The noise processes, and that their likelihoods are those of their noise."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import randlang as rl
from randlang.inference import MASK
from randlang.noise import Epsilon, GaussianDiffusion, LogLikelihoods, Masking, UniformDiffusion

LANGUAGE = rl.ensembles.RandomHierarchy(v=8, m=2, s=2, L=3).draw(seed=1)


def test_likelihood_vectors():
    expected = [[0, 0, 1], [1, 1, 1]]
    for seen in ([2, None], [2, MASK], np.ma.array([2, 0], mask=[0, 1])):
        assert Masking(3).likelihoods(seen).tolist() == expected
    np.testing.assert_allclose(Epsilon(4, 0.2).likelihoods([[1]]), [[[0.05, 0.85, 0.05, 0.05]]])
    np.testing.assert_allclose(UniformDiffusion(4, 0.8).likelihoods([1]), [[0.05, 0.85, 0.05, 0.05]])
    seen = np.array([0.3, -1.0, 0.8])
    density = stats.norm.pdf(seen, 0.6**0.5 * np.eye(3), 0.4**0.5).prod(1)
    np.testing.assert_allclose(GaussianDiffusion(3, 0.6).likelihoods(seen), density / density.sum())


def test_the_noise_has_its_law():
    tokens = np.full(20_000, 2)
    masked = Masking(5, 0.3).corrupt(tokens) == MASK
    assert stats.binomtest(masked.sum(), len(tokens), 0.3).pvalue > 1e-5
    assert (Masking(5, 0.5).corrupt(tokens)[masked] == MASK).all()
    counts = np.bincount(UniformDiffusion(5, 0.5).corrupt(tokens, seed=1))
    assert stats.chisquare(counts, len(tokens) * np.array([0.1, 0.1, 0.6, 0.1, 0.1])).pvalue > 1e-5
    noise = (GaussianDiffusion(5, 0.64).corrupt(tokens[:4000]) - 0.8 * np.eye(5)[2]) / 0.6
    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-5


@pytest.mark.parametrize("noise", [Masking(8, 0.7), UniformDiffusion(8, 0.5), GaussianDiffusion(8, 0.6)])
def test_the_posterior_is_calibrated(noise):
    """Under the right likelihoods, the true class has on average the weight of a class drawn from it."""
    corpus = LANGUAGE.sample(3000, derivations=True)
    classes = LANGUAGE.marginals(noise.likelihoods(noise.corrupt(corpus)))[0][:, 0]
    gaps = classes[np.arange(len(corpus)), corpus.levels()[0][:, 0]] - (classes**2).sum(1)
    assert abs(gaps.mean()) < 4.5 * stats.sem(gaps)


def test_weak_gaussian_noise_around_nonsense_is_still_possible():
    noise = GaussianDiffusion(8, 0.9999, dtype=np.float32)
    found = LANGUAGE.marginals(noise.likelihoods(noise.corrupt([0, 1, 2, 3, 4, 5, 6, 7])))
    assert -np.inf < found.log_evidence < -5000
    np.testing.assert_allclose(found[-1].sum(-1), 1, atol=1e-6)


def test_the_example_draws_its_figure(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/denoising_transition.py"))
    example["main"].__globals__["INSTANCES"] = 2
    example["main"](str(tmp_path / "figure.png"))
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_logits_may_be_a_tensor_of_any_precision():
    torch = pytest.importorskip("torch")
    logits = torch.linspace(-3, 3, 64).reshape(1, 8, 8).bfloat16().requires_grad_()
    found, expected = (
        LANGUAGE.marginals(LogLikelihoods(one)) for one in (logits, logits.detach().float().numpy())
    )
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(LANGUAGE.marginals(LogLikelihoods(list(logits)))[0], expected[0])
    assert GaussianDiffusion(8, 0.5).likelihoods(logits).logs.shape == (1, 8, 8)


def test_the_class_is_lost_at_the_mean_field_threshold():
    language = rl.ensembles.RandomHierarchy(v=32, m=8, s=2, L=9).draw(seed=1)
    corpus = language.sample(24, derivations=True)
    beliefs = []
    for eps in (0.6, 0.8):
        classes = language.marginals(Epsilon(32, eps, dtype=np.float32).likelihoods(corpus))[0]
        beliefs.append(np.take_along_axis(classes[:, 0], corpus.levels()[0], 1).mean())
    assert beliefs == pytest.approx([0.988, 0.031], abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Epsilon(4, 1.5), "eps must be from 0 to 1"),
        (lambda: Masking(4, np.nan), "share must be from 0 to 1"),
        (lambda: GaussianDiffusion(4, 1), "must be below 1"),
        (lambda: Masking(4).likelihoods([4]), "from 0 to 3"),
        (lambda: Masking(4, dtype=int), "float32 or float64"),
        (lambda: Epsilon(4, 1e-60, dtype="float32").likelihoods([0]), "too small for float32"),
        (lambda: GaussianDiffusion(4, 0.5).likelihoods([0, 1]), "last axis of 4"),
        (lambda: GaussianDiffusion(2, 0.5).likelihoods([0, np.nan]), "must be finite"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("noise", [Masking(6, 0.5), UniformDiffusion(6, 0.5), GaussianDiffusion(6, 0.5)])
def test_sentences_of_many_lengths_each_get_their_own_noise(noise):
    language = rl.Language(rl.Grammar.random(N=3, x=0.1, T=6), trees=rl.Bernoulli(mean_length=3))
    corpus = language.sample(20)
    flat = noise.corrupt(corpus.tokens, seed=3)
    for given in corpus, [words.tolist() for words in corpus]:
        seen = noise.corrupt(given, seed=3)
        np.testing.assert_array_equal(np.concatenate(seen), flat)
    found = language.marginals(noise.likelihoods(seen))[-1]
    for i in 0, 19:
        np.testing.assert_allclose(found[i], language.marginals(noise.likelihoods(seen[i]))[-1], atol=1e-9)
    assert [rows.tolist() for rows in Masking(2).likelihoods([[None], [1, MASK]])] == [
        [[1, 1]],
        [[0, 1], [1, 1]],
    ]


def test_masking_refuses_words_by_name():
    with pytest.raises(ValueError, match="not strings"):
        rl.noise.Masking(3).likelihoods(["owls", "hoot"])
