"""What is shown of a user's grammar is in its own symbols and rules."""

import pickle
import random

import numpy as np
import pytest

import randlang as rl

CHOICE = "S -> A | B\nA -> 'x' 'y'\nB -> 'y' 'x'"
# Long, unary and empty rules, and cycles through both of the last two.
TANGLE = """
S -> A 'and' B C [0.3] | A [0.5] | [0.2]
A -> B [0.4] | 'a' [0.4] | C A [0.2]
B -> A [0.3] | 'b' 'b' [0.5] | S [0.2]
C -> [0.6] | 'c' [0.3] | C C [0.1]
"""


def spelled(rules, steps):
    """A derivation's tree, words and their heads, by recursion on the rules as the user sees them."""
    head, body, _ = rules[next(steps)]
    parts = [(name, [(name, head)]) if is_word else spelled(rules, steps) for name, is_word in body]
    tree = " ".join([head, *(text for text, _ in parts)])
    return f"({tree})", [word for _, words in parts for word in words]


def test_unary_rules_keep_their_symbols():
    language = rl.Language.from_text(CHOICE)
    corpus = language.sample(40, derivations=True)
    chosen = ["A" if line == "x y" else "B" for line in corpus.lines()]
    assert set(chosen) == {"A", "B"}
    assert [corpus.symbol_names[root] for root in corpus.roots] == chosen
    assert corpus.hidden.tolist() == np.repeat(corpus.roots, 2).tolist()
    with pytest.raises(ValueError, match="not binary"):
        _ = corpus.rules


def test_the_dataset_labels_are_the_users_symbols():
    pytest.importorskip("torch")
    language = rl.Language.from_text(CHOICE)
    batch = rl.torch.SentenceDataset(language, batch_size=16, labels=True).batch(0)
    names = np.array(language.symbol_names)
    expected = np.where(batch["targets"][:, 0] == language.word_names.index("x"), "A", "B")
    assert names[batch["root"]].tolist() == names[batch["hidden"][:, 1]].tolist() == expected.tolist()


def test_derivations_follow_the_rules_with_their_probabilities():
    language = rl.Language.from_text(TANGLE)
    rules, corpus = language.rules, language.sample(60_000, seed=3, derivations=True, threads=2)
    assert np.array_equal(corpus.tokens, language.sample(60_000, seed=3).tokens)
    for i in range(0, len(corpus), 300):
        _, words = spelled(rules, iter(corpus.steps[corpus.step_offsets[i] : corpus.step_offsets[i + 1]]))
        hidden = corpus.hidden[corpus.offsets[i] : corpus.offsets[i + 1]]
        shown = zip(corpus[i], hidden, strict=True)
        assert words == [(language.word_names[word], language.symbol_names[head]) for word, head in shown]
    uses, heads = np.bincount(corpus.steps), np.array([rule.head for rule in rules])
    for used, (head, _, log_prob) in zip(uses, rules, strict=True):
        p, n = np.exp(log_prob), uses[heads == head].sum()
        assert abs(used - n * p) < 5 * np.sqrt(n * p * (1 - p))


def test_derivations_survive_streams_limits_and_pickles():
    language = rl.Language.from_text(TANGLE)
    corpus = language.sample(tokens=500, seed=1, derivations=True)
    later = language.sample(len(corpus) - 7, seed=1, first=7, derivations=True)
    assert np.array_equal(later.steps, corpus.steps[corpus.step_offsets[7] :])
    again = pickle.loads(pickle.dumps(corpus))
    for name in "tokens", "offsets", "hidden", "steps", "step_offsets", "roots", "symbol_names":
        assert np.array_equal(getattr(again, name), getattr(corpus, name))


def test_a_binary_list_has_branchings_below_the_choice_of_root():
    dense = rl.Language(rl.Grammar.random(N=3, x=0.2, T=4), trees=rl.Balanced(1), root="uniform")
    language = dense.as_rules()
    corpus = language.sample(30, derivations=True)
    assert corpus.binary and corpus.shapes.tolist() == [1, 0, 0] * 30
    assert np.array_equal(corpus.rules, np.column_stack([corpus.roots, corpus.hidden.reshape(-1, 2)]))
    assert {language.symbol_names[root] for root in corpus.roots} == {"S0_1", "S1_1", "S2_1"}


def test_a_list_is_made_again_from_its_rules():
    language = rl.Language.from_text(TANGLE)
    assert rl.Language.from_rules(language.rules).to_bytes() == language.to_bytes()
    other = rl.Language.from_rules(language.rules, start="B", word_names=["c"])
    assert (other.start, other.word_names[0]) == ("B", "c")
    for rules in [], [("S", "word", 0)], [("S", [(1, True)], 0)], None:
        with pytest.raises(ValueError, match="one or more rules"):
            rl.Language.from_rules(rules)


def test_a_long_ring_of_unary_rules_is_summed():
    n = 30_000
    language = rl.Language.from_text("A0 -> 'a'\n" + "".join(f"A{i} -> A{(i + 1) % n}\n" for i in range(n)))
    assert language.expected_counts(["a"]).rules == pytest.approx(np.ones(n + 1))


def test_a_great_tangle_of_empty_rules_is_refused():
    n, pick = 5000, random.Random(1).randrange
    rule = "A{} -> A{} A{} [1] | A{} A{} [1] | 'a' [4] | [1]"
    text = "\n".join(rule.format(i, (i + 1) % n, pick(n), pick(n), pick(n)) for i in range(n))
    with pytest.raises(ValueError, match=r"too many symbols can turn into one another .*5000 lie"):
        rl.Language.from_text(text)
