"""The two kinds of language, and that a word is its name."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import randlang as rl

DATA = Path(__file__).parents[1] / "data"
BITS = "S -> '1' '1' [0.9] | '0' '0' [0.1]"


def dense(**options):
    return rl.Language(rl.Grammar.random(N=3, x=0.2, T=4, seed=5), **options)


def test_each_kind_is_a_language_with_its_own_members():
    weights, rules = dense(), rl.Language.from_text(BITS)
    assert (type(weights), type(rules)) == (rl.DenseLanguage, rl.RuleLanguage)
    assert isinstance(weights, rl.Language) and isinstance(rules, rl.Language)
    assert hasattr(weights, "grammar") and not hasattr(rules, "grammar")
    assert hasattr(rules, "start") and not hasattr(weights, "start")
    assert not hasattr(rules, "nonsense")
    with pytest.raises(ValueError, match="trees needs a language made from a Grammar"):
        _ = rules.trees
    with pytest.raises(AttributeError, match=r"rules needs a list of rules: as_rules\(\)"):
        _ = weights.rules
    assert type(weights.as_rules()) is type(copy.deepcopy(rules)) is rl.RuleLanguage
    assert type(pickle.loads(pickle.dumps(weights))) is rl.DenseLanguage


@pytest.mark.parametrize("protocol", [0, 4])
def test_pickles_of_the_first_release_open(protocol):
    old = pickle.loads((DATA / "pickles" / f"languages_protocol_{protocol}.pickle").read_bytes())
    assert old["dense"].to_bytes() == dense(trees=rl.Balanced(2), root="uniform").to_bytes()
    assert old["dense"].trees == rl.Balanced(2) and old["rules"].start == "S"
    assert old["rules"].sample(5, seed=1).lines() == old["lines"] == old["corpus"].lines()
    assert np.array_equal(old["rules"].log_prob(old["corpus"]), old["rules"].log_prob(old["lines"]))


def test_integers_are_refused_where_they_could_be_ids_or_numerals():
    bits = rl.Language.from_text(BITS)
    assert bits.word_names == ("1", "0")
    assert np.exp(bits.log_prob(["1 1", ["0", "0"]])) == pytest.approx([0.9, 0.1])
    assert bits.fill_masks(["1", None]).tolist() == [[1, 0]]
    bare = rl.Corpus.from_arrays([1, 1], [0, 2], vocabulary_size=2)
    for sentences in [[1, 1]], [1, 1], np.array([[1, 1]]), bare, iter([np.array([1, 1])]):
        with pytest.raises(ValueError, match="'1' has the id 0"):
            bits.log_prob(sentences)
    for call in bits.next_token, bits.posterior, bits.fill_masks, bits.parse, bits.fit:
        with pytest.raises(ValueError, match="ambiguous"):
            call([1, 1])
    for names, probability in (["0", "1"], 0.9), (bits.word_names, 0.1):
        named = rl.Corpus.from_arrays([1, 1], [0, 2], word_names=names)
        assert np.exp(bits.log_prob(named)) == pytest.approx([probability])
    in_order = rl.Language.from_text("#%words '0' '1'\n" + BITS)
    assert np.exp(in_order.log_prob([[1, 1]])) == pytest.approx([0.9])


def test_a_corpus_is_matched_by_its_words():
    weights = dense(trees=rl.Balanced(2))
    shuffled = weights.as_rules(word_names=["2", "0", "3", "1"]).sample(20, derivations=True)
    assert shuffled.word_names == ("2", "0", "3", "1")
    expected = weights.log_prob(shuffled.lines())
    assert weights.log_prob(shuffled) == pytest.approx(expected)
    assert weights.log_prob(shuffled, given_trees=True) == pytest.approx(expected)
    letters = weights.as_rules(word_names=list("abcd"))
    for language, other in (weights, letters), (letters, weights):
        with pytest.raises(ValueError, match="matched by name"):
            language.log_prob(other.sample(3))


def test_a_treebanks_corpus_is_scored_by_its_words():
    train = rl.text.Treebank.from_string("(S (N owls) (V hoot)) (S (N owls) (V hunt)) (S (N mice) (V hunt))")
    test = rl.text.Treebank.from_string("(S (N mice) (V hoot))")
    assert np.exp(train.language().log_prob(test.corpus)) == pytest.approx([1 / 9])


def test_a_grammar_fitted_to_a_corpus_has_its_words():
    corpus = rl.Language.from_text(BITS).sample(200)
    learned, from_lines = (rl.inference.fit(text, N=2).language for text in (corpus, corpus.lines()))
    assert learned.to_bytes() == from_lines.to_bytes()
    assert learned.log_prob(["1 1"]) > learned.log_prob(["0 0"])
