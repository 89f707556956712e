"""What is shown of a user's grammar is in its own symbols and rules."""

import json
import pickle
import random
import struct
import zlib
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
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
# Without cycles and empty rules, which the sampler records as it goes.
PLAIN = """
S -> 'if' A 'then' S 'end' | A A 'and' | A
A -> 'a' [5] | 'not' A 'end' [5] | 'b' 'a' [5] | S 'b' [1]
"""
# Unary cycles without empty rules, whose steps the sampler draws after the words.
CYCLES = """
S -> A [3] | 'if' B 'then' S [1] | 'a' [3]
A -> S [2] | B [3] | A [1] | 'not' A 'end' [1] | 'b' [2]
B -> A [4] | 'c' [4] | S 'and' S [1]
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


def test_posteriors_and_measurements_keep_them_too():
    language = rl.Language.from_text(CHOICE)
    assert language.symbol_names == ("S", "A", "B")
    posterior = language.posterior("y x")
    assert posterior.spans.tolist() == [[0, 2, 0], [0, 2, 2]] and posterior.root == pytest.approx([0, 0, 1])
    long = rl.Language.from_text("S -> A A A | A 'and' A\nA -> 'x' 'y' 'z' | 'z' 'y' 'x' |")
    assert rl.measure.sampled(long, tokens=2000)["distinct_rules"] == len(long.rules) == 5


def test_the_dataset_labels_are_the_users_symbols():
    pytest.importorskip("torch")
    language = rl.Language.from_text(CHOICE)
    batch = rl.torch.SentenceDataset(language, batch_size=16, labels=True).batch(0)
    names = np.array(language.symbol_names)
    expected = np.where(batch["targets"][:, 0] == language.word_names.index("x"), "A", "B")
    assert names[batch["root"]].tolist() == names[batch["hidden"][:, 1]].tolist() == expected.tolist()


@pytest.mark.parametrize("text", [TANGLE, PLAIN, CYCLES])
def test_derivations_follow_the_rules_with_their_probabilities(text):
    language = rl.Language.from_text(text)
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


@pytest.mark.parametrize("text", [TANGLE, "S -> A | B\nA -> B B [1] | 'a' [3]\nB -> 'b'"])
def test_written_derivations_are_in_the_users_rules(tmp_path, text):
    language = rl.Language.from_text(text)
    rules, corpus = language.rules, language.sample(50, derivations=True)
    steps = [one.tolist() for one in np.split(corpus.steps, corpus.step_offsets[1:-1])]
    for name in "c.trees", "c.jsonl", "c.parquet":
        rl.write_corpus(language, tmp_path / name, sentences=50, derivations=True)
    trees = [spelled(rules, iter(one))[0] for one in steps]
    assert corpus.brackets() == (tmp_path / "c.trees").read_text().splitlines() == trees
    lines = list(map(json.loads, (tmp_path / "c.jsonl").read_text().splitlines()))
    for rows in lines, pq.read_table(tmp_path / "c.parquet").to_pylist():
        assert [row["derivation"] for row in rows] == steps
        assert [head for row in rows for head in row["hidden"]] == corpus.hidden.tolist()
        assert ("rules" in rows[0]) == corpus.binary == (text != TANGLE)


def test_a_binary_list_has_branchings_below_the_choice_of_root():
    dense = rl.Language(rl.Grammar.random(N=3, x=0.2, T=4), trees=rl.Balanced(1), root="uniform")
    language = dense.as_rules()
    corpus = language.sample(30, derivations=True)
    assert corpus.binary and corpus.shapes.tolist() == [1, 0, 0] * 30
    assert np.array_equal(corpus.rules, np.column_stack([corpus.roots, corpus.hidden.reshape(-1, 2)]))
    assert {language.symbol_names[root] for root in corpus.roots} == {"S0_1", "S1_1", "S2_1"}


def spans(rules, steps, start, found):
    """Adds the nodes of a derivation to `found`, and returns where its words end."""
    head, body, _ = rules[next(steps)]
    end = start
    for _, is_word in body:
        end = end + 1 if is_word else spans(rules, steps, end, found)
    if end > start:
        found.add((start, end, head))
    return end


@pytest.mark.parametrize("sentence", ["a", "c a", "a and b b"])
def test_posteriors_agree_with_the_sampled_derivations_of_a_sentence(sentence):
    language = rl.Language.from_text(TANGLE)
    rules, corpus = language.rules, language.sample(400_000, derivations=True)
    chosen = np.flatnonzero(np.array(corpus.lines(), object) == sentence)[:4000]
    seen = Counter()
    for i in chosen:
        nodes = set()
        spans(rules, iter(corpus.steps[corpus.step_offsets[i] : corpus.step_offsets[i + 1]]), 0, nodes)
        seen.update(nodes)
    posterior = language.posterior(sentence)
    exact = {
        (start, end, language.symbol_names[symbol]): p
        for (start, end, symbol), p in zip(posterior.spans.tolist(), posterior.probabilities, strict=True)
    }
    assert len(chosen) > 1000 and seen.keys() <= exact.keys()
    for node, p in exact.items():
        assert abs(seen[node] / len(chosen) - p) < 5 * np.sqrt(abs(p * (1 - p)) / len(chosen)) + 1e-9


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


def test_a_stored_tangle_opens_though_its_text_is_refused(tmp_path):
    n, pick = 600, random.Random(1).sample
    rules = [(i, 2 * j) for i in range(n) for j in pick(range(n), 40)] + [(i, 1) for i in range(n)]

    def names(items):
        return struct.pack("<Q", len(items)) + b"".join(struct.pack("<Q", len(x)) + x for x in items)

    # The file is laid out here, since making the language in order to save it would take as long again.
    value = b"\4" + names([b"A%d" % i for i in range(n)]) + names([b"a"]) + struct.pack("<IQ", 0, len(rules))
    value += b"".join(struct.pack("<IdQI", head, 0, 1, item) for head, item in rules)
    data = b"\x89RLG\r\n\x1a\n" + struct.pack("<IQ", 1, len(value) + 24) + value
    (tmp_path / "g.rlg").write_bytes(data + struct.pack("<I", zlib.crc32(data)))
    stored = rl.Language.read(tmp_path / "g.rlg")
    assert stored.mean_length == pytest.approx(1)
    with pytest.raises(ValueError, match="too many symbols"):
        rl.Language.from_text(stored.to_text())
