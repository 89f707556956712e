"""Sentences without repeats."""

import numpy as np
import pytest

import randlang as rl
from randlang.ensembles import Lognormal, RandomHierarchy, VaryingHierarchy


@pytest.mark.parametrize(
    "language",
    [
        RandomHierarchy(4, 2, 2, 3).draw(),
        VaryingHierarchy(2, m2=1, m3=3, L=2).draw(),
        Lognormal(3, x=0.3, mean_length=3).draw(),
        rl.Language.from_text("S -> 'a' S [0.4] | 'b' S [0.4] | [0.2]"),
    ],
)
def test_repeats_are_struck_from_the_ordinary_sentences(language):
    plain, trees = language.sample(4000, seed=2, derivations=True), {}
    for line, tree in zip(plain.lines(), plain.brackets(), strict=True):
        trees.setdefault(line, tree)
    for first, threads in (0, 1), (70, 2):
        some = language.sample(50, seed=2, first=first, distinct=True, derivations=True, threads=threads)
        assert (
            list(zip(some.lines(), some.brackets(), strict=True)) == list(trees.items())[first : first + 50]
        )
    by_tokens = language.sample(tokens=100, seed=2, first=5, distinct=True)
    assert by_tokens.lines() == list(trees)[5 : 5 + len(by_tokens)]
    assert by_tokens.offsets[-2] < 100 <= by_tokens.offsets[-1]
    assert len(language.sample(0, first=3, distinct=True)) == 0


def test_a_stream_remembers_its_earlier_parts():
    language = RandomHierarchy(8, 4, 2, 4, zipf_a=2).draw()
    parts = list(language.stream(300_000, first=10, distinct=True))
    tokens = np.concatenate([part.tokens for part in parts])
    assert len(parts) == 2 and len(np.unique(tokens.reshape(-1, 16) @ 8 ** np.arange(16))) == 300_000
    assert np.array_equal(tokens, language.sample(300_000, first=10, distinct=True).tokens)


def test_a_small_language_is_exhausted_and_then_refused():
    language = RandomHierarchy(4, 2, 2, 3).draw()
    assert len(set(language.sample(512, distinct=True).lines())) == 512
    for size in {"sentences": 500, "first": 13}, {"tokens": 5000}, {"sentences": 1e15}:
        with pytest.raises(ValueError, match="at most 512 different sentences"):
            language.sample(**size, distinct=True)
    with pytest.raises(ValueError, match="at most 512"):
        language.stream(513, distinct=True)


def test_an_uncounted_language_is_refused_once_nothing_new_comes():
    language = rl.LayeredLanguage.from_layers([[[[0] * 500, [1] * 500]]], weights=[[[1, 1e-30]]])
    with pytest.raises(ValueError, match="only 1 different sentences came"):
        language.sample(2, distinct=True)
