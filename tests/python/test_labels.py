"""Levels, ancestors and redrawn nodes."""

import pickle
import re

import numpy as np
import pytest

import randlang as rl
from randlang.ensembles import Lano, Lognormal, RandomHierarchy, VaryingHierarchy

MODEL = RandomHierarchy(6, 3, 2, 3, n=4)


def ranks(language, levels, t):
    """Which of its symbol's rules each node of a binary layer uses, or -1."""
    fits = (np.array(language.layers[t])[levels[t]] == levels[t + 1].reshape(len(levels[t]), -1, 1, 2)).all(
        -1
    )
    return np.where(fits.any(-1), fits.argmax(-1), -1)


def paths(tree):
    """For each word of a bracketed tree, the (label, ordinal) of the nodes above it."""
    found, above, seen = [], [], {}
    for piece in re.findall(r"\([^\s()]+|\)|[^\s()]+", tree):
        if piece[0] == "(":
            seen[len(above)] = seen.get(len(above), -1) + 1
            above.append((piece[1:], seen[len(above)]))
        elif piece == ")":
            above.pop()
        else:
            found.append(list(above))
    return found


def test_levels_follow_the_rules():
    language = MODEL.draw(seed=1)
    corpus = language.sample(200, derivations=True)
    levels = corpus.levels()
    assert [level.shape for level in levels] == [(200, 2**t) for t in range(4)]
    assert np.array_equal(levels[0].ravel(), corpus.roots) and np.array_equal(
        levels[3].ravel(), corpus.tokens
    )
    assert all(ranks(language, levels, t).min() == 0 for t in range(3))
    for other in pickle.loads(pickle.dumps(corpus)), language.parse(corpus).trees:
        assert all(map(np.array_equal, other.levels(), levels))
    assert language.sample(0, derivations=True).levels()[2].shape == (0, 4)


def test_varying_levels_are_padded_and_agree_with_ancestors():
    corpus = Lano(L=3).draw(seed=1).sample(40, derivations=True)
    levels, (symbols, ordinals, ends) = corpus.levels(), corpus.ancestors()
    assert np.array_equal(levels[3][levels[3] >= 0], corpus.tokens) and symbols.shape == (
        len(corpus.tokens),
        3,
    )
    rows = np.repeat(np.arange(40), np.diff(corpus.offsets))
    for t in range(3):
        assert np.array_equal(levels[t][rows, ordinals[:, t]], symbols[:, t])
        assert np.array_equal(levels[t][levels[t] >= 0], symbols[ends[:, t], t])


def test_levels_of_balanced_trees():
    corpus = Lognormal(5, x=0.3, depth=3).draw().sample(20, derivations=True)
    levels = corpus.levels()
    assert len(levels) == 4 and np.array_equal(levels[3].ravel(), corpus.tokens)
    assert np.array_equal(np.hstack(levels[:2]), corpus.rules[::7])
    with pytest.raises(ValueError, match="ancestors"):
        Lognormal(5, x=0.3, length=4).draw().sample(20, derivations=True).levels()
    with pytest.raises(ValueError, match="derivations=True"):
        MODEL.draw().sample(2).levels()


@pytest.mark.parametrize(
    "language",
    [
        Lognormal(5, x=0.3, T=7, mean_length=3).draw(),
        rl.Language.from_text(
            "S -> 'a' S E 'b' [0.4] | T S [0.2] | [0.4]\nT -> 'c' E [1]\nE -> [0.5] | 'e' [0.5]"
        ),
    ],
)
def test_ancestors_match_the_brackets(language):
    corpus = language.sample(60, derivations=True)
    symbols, ordinals, ends = corpus.ancestors()
    names, token = corpus.symbol_names or "01234", 0
    for tree in corpus.brackets():
        above = paths(tree)
        for path, following in zip(above, [*above[1:], []], strict=False):
            assert [
                (names[a], i) for a, i in zip(symbols[token], ordinals[token], strict=True) if a >= 0
            ] == path
            last = [following[t : t + 1] != [node] for t, node in enumerate(path)]
            assert ends[token].tolist() == last + [False] * (ends.shape[1] - len(path))
            token += 1
    assert token == len(corpus.tokens) and symbols[:, -1].max() >= 0
    assert np.array_equal(corpus.ancestors(2).boundaries, ends[:, :2])


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("what", ["rule", "symbol"])
def test_redrawing_changes_one_subtree(what, keep):
    language = MODEL.draw(seed=1)
    corpus = language.sample(3000, derivations=True)
    changed = corpus.redraw(1, 1, what=what, keep_choices=keep)
    old, new = corpus.levels(), pickle.loads(pickle.dumps(changed)).levels()
    assert np.array_equal(new[3].ravel(), changed.tokens) and np.array_equal(old[0], new[0])
    assert all(np.array_equal(old[t][:, : 2 ** (t - 1)], new[t][:, : 2 ** (t - 1)]) for t in (1, 2, 3))
    assert (old[1] == new[1])[:, 1].mean() == pytest.approx(1 if what == "rule" else 1 / 6, abs=0.03)
    for t, kept in (1, keep and what == "symbol"), (2, keep):
        before, after = ranks(language, old, t)[:, -1], ranks(language, new, t)[:, -1]
        assert after.min() == 0 and (before == after).mean() == pytest.approx(1 if kept else 1 / 3, abs=0.035)
    assert np.isfinite(language.log_prob(changed)).all() == (what == "rule")
    assert not np.array_equal(
        corpus.redraw(1, 1, what=what, keep_choices=keep, seed=1).tokens, changed.tokens
    )


def test_redrawing_varying_trees_and_many_nodes():
    language = VaryingHierarchy(4, f=0.5, L=3).draw()
    corpus = language.sample(500, derivations=True)
    for position in None, -1, np.arange(500) % 2:
        changed = corpus.redraw(1, position)
        assert np.array_equal(changed.levels()[1], corpus.levels()[1])
        assert np.isfinite(language.log_prob(list(changed)[:20])).all()
        assert np.diff(changed.offsets).mean() == pytest.approx(language.mean_length, rel=0.04)
    assert (corpus.redraw(3, 0, what="symbol").tokens != corpus.tokens).sum() == pytest.approx(375, abs=45)
    for arguments, message in [
        ((3, 0), "depth must be"),
        ((1, 2), "no position 2"),
        ((1, [0]), "one for each"),
    ]:
        with pytest.raises(ValueError, match=message):
            corpus.redraw(*arguments)
    with pytest.raises(ValueError, match="keep_choices needs"):
        corpus.redraw(1, 0, keep_choices=True)
    with pytest.raises(ValueError, match="layered"):
        language.as_rules().sample(1, derivations=True).redraw(0, 0)
