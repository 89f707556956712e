"""Inference on rule lists, against the list of their derivations and against the dense chart."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest

import randlang as rl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Long, unary and empty rules, a unary cycle, left recursion through an empty symbol, and a dead end.
TANGLE = """
S -> A 'x' B [3] | B [4] | A S 'y' [0.3] | Typo [1]
A -> 'x' [5] | [4] | B B [0.3]
B -> 'y' [6] | A [3] | S [0.2]
"""


def enumerate_derivations(language, floor=1e-10):
    """The leftmost derivations above `floor`, by sentence: (probability, rule numbers)."""
    by_head, found = defaultdict(list), defaultdict(list)
    for number, rule in enumerate(language.rules):
        by_head[rule.head].append((number, tuple(map(tuple, rule.body)), math.exp(rule.log_prob)))
    forms = [((), ((language.start, False),), 1.0, ())]
    while forms:
        words, rest, probability, used = forms.pop()
        if not rest:
            found[words].append((probability, used))
        elif rest[0][1]:
            forms.append(((*words, rest[0][0]), rest[1:], probability, used))
        else:
            forms.extend(
                (words, body + rest[1:], probability * p, (*used, number))
                for number, body, p in by_head[rest[0][0]]
                if probability * p > floor
            )
    return found


@pytest.fixture(scope="module")
def tangle():
    language = rl.Language.from_text(TANGLE)
    return language, enumerate_derivations(language)


SENTENCES = [(), ("x",), ("y",), ("x", "y"), ("x", "x", "y")]


def total(derivations):
    return sum(probability for probability, _ in derivations)


def test_log_prob_and_counts(tangle):
    language, found = tangle
    np.testing.assert_allclose(
        np.exp(language.log_prob(SENTENCES)), [total(found[s]) for s in SENTENCES], rtol=1e-4
    )
    expected = np.zeros(len(language.rules))
    for sentence in SENTENCES:
        whole = total(found[sentence])
        for probability, used in found[sentence]:
            np.add.at(expected, list(used), probability / whole)
    np.testing.assert_allclose(language.expected_counts(SENTENCES).rules, expected, atol=3e-4)


def test_next_token(tangle):
    language, found = tangle
    totals = {words: total(derivations) for words, derivations in found.items()}
    sentence = ("x", "y")
    for i, row in enumerate(language.next_token(sentence)):
        before = sentence[:i]
        weights = [
            sum(p for s, p in totals.items() if s[: i + 1] == (*before, w)) for w in language.word_names
        ]
        weights = np.array([*weights, totals[before]])
        np.testing.assert_allclose(row, weights / (weights.sum() if i else 1), atol=3e-4)


def test_parses_come_in_the_lists_own_rules(tangle):
    language, found = tangle
    parses = language.parse([*SENTENCES, ["z"]])
    for sentence, derivation, log_prob in zip(SENTENCES, parses.derivations, parses.log_prob, strict=False):
        probabilities = {used: p for p, used in found[sentence]}
        assert probabilities[tuple(derivation)] == pytest.approx(max(probabilities.values()))
        assert math.exp(log_prob) == pytest.approx(max(probabilities.values()))
    assert parses.brackets()[2] == "(S (B y))"
    assert parses.brackets()[-1] is None

    samples, derivations = 10000, found["x", "y"]
    seen = Counter(map(tuple, language.sample_parses(["x y"], samples=samples).derivations))
    for probability, used in sorted(derivations)[-8:]:
        expected = samples * probability / total(derivations)
        assert abs(seen[used] - expected) < 5 * math.sqrt(expected)


def test_masked_words(tangle):
    language, found = tangle
    weights = np.array([total(found["x", word, "y"]) for word in language.word_names])
    np.testing.assert_allclose(language.fill_masks(["x", None, "y"])[0], weights / weights.sum(), atol=3e-4)


def test_a_dense_grammar_as_a_list_gives_the_same_answers():
    dense = rl.Language(rl.Grammar.random(5, x=0.03, T=6, seed=1), root=2)
    listed, sentence = dense.as_rules(), [0, 3, 3, 5, 1, 2, 4]
    words = [str(word) for word in sentence]
    order = [*(listed.word_names.index(str(word)) for word in range(6)), 6]
    np.testing.assert_allclose(listed.next_token(words)[:, order], dense.next_token(sentence), rtol=1e-4)
    assert listed.log_prob([words]) == pytest.approx(dense.log_prob([sentence]), abs=1e-4)
    assert listed.parse([words]).log_prob == pytest.approx(dense.parse([sentence]).log_prob)
    assert listed.posterior(words).span(1, 4).sum() == pytest.approx(
        dense.posterior(sentence).span(1, 4).sum()
    )


def case(data, number):
    return rl.Language.read(next((data / "cases").glob(f"{number:02}_*")))


def row(language, prefix):
    return dict(zip([*language.word_names, None], language.next_token(prefix)[-1], strict=True))


def test_left_recursion(data):
    language = case(data, 7)
    assert row(language, "some") == pytest.approx({"more": 0.6, "some": 0, None: 0.4})
    assert np.exp(language.token_log_probs(["some more more"])) == pytest.approx([1, 0.6, 0.6, 0.4])
    assert not language.next_token("more some")[1:].any()


def test_improper_grammars_lose_their_mass_in_the_first_row(data):
    rows = case(data, 8).next_token("leaf leaf leaf")
    assert rows.sum(1) == pytest.approx([2 / 3, 1, 1, 1])
    assert rows[0, 0] * rows[1, 0] * rows[2, 0] * rows[3, 1] == pytest.approx(0.04608)
    assert row(case(data, 13), "") == pytest.approx({"yes": 0.5, "on": 0, "never": 0, None: 0})


def test_the_end_is_a_token(data):
    assert case(data, 26).token_log_probs(["hush", "hush now"]).sum() == pytest.approx(-4 * math.log(2))


def test_long_sentences_and_tiny_weights_do_not_underflow():
    language = rl.Language.from_text("S -> 'a' S [1e-300] | S 'c' [1e-300] | T [1]\nT -> 'b'")
    tiny = math.log(1e-300)
    assert language.log_prob([["a"] * 999 + ["b"]])[0] == pytest.approx(999 * tiny)
    chain = "\n".join(f"A{i} -> A{i + 1} 'c' [1e-300] | 'w{i}' [1]" for i in range(30)) + "\nA30 -> 'b'"
    assert rl.Language.from_text(chain).token_log_probs(["b"])[0] == pytest.approx(30 * tiny)


def test_em_finds_the_relative_frequencies_of_an_unambiguous_grammar(data):
    fit = case(data, 7).fit(["some", "some more", "some more more more", "more"])
    assert (fit.converged, fit.skipped) == (True, 1)
    assert [math.exp(rule.log_prob) for rule in fit.language.rules] == pytest.approx([4 / 7, 3 / 7])


def test_a_posterior_is_in_the_symbols_that_the_user_wrote():
    language = rl.Language.from_text("S -> A [3] | B [1]\nA -> 'x' 'y' 'z'\nB -> C\nC -> 'x' 'y' 'z' | B")
    found = language.posterior("x y z")
    assert set(map(tuple, found.spans[:, :2].tolist())) == {(0, 3)}
    assert found.span(0, 3)[:4] == pytest.approx([1, 0.75, 0.25, 0.25])
    assert found.root[:4] == pytest.approx([0, 0.75, 0.25, 0])
    assert language.parse("x y z").trees.roots.tolist() == [language.symbol_names.index("A")]
