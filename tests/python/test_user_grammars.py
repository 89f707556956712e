"""Grammars in the text format: the hard cases, the syntax, and sampling."""

import itertools
import math
import warnings
from collections import Counter

import numpy as np
import pytest

import randlang as rl

pytestmark = pytest.mark.filterwarnings("ignore:.*(unreachable|undefined|unproductive|only some)")
read = rl.Language.from_text


@pytest.fixture
def case(data):
    return lambda number, **options: rl.Language.read(next(data.glob(f"cases/{number:02}_*")), **options)


def probability(language, sentence):
    return math.exp(language.log_prob([sentence.split()])[0])


def rules(language):
    """Each rule as text, with its probability."""
    return {
        " ".join([head, "->", *(f"«{name}»" if is_word else name for name, is_word in body)]): math.exp(
            log_prob
        )
        for head, body, log_prob in language.rules
    }


@pytest.mark.parametrize(
    ("number", "sentence", "expected"),
    [
        (1, "frogs", 1e-5),
        (1, "hail", 2e-5),
        (2, "her kettle sang .", 0.75),
        (3, "rook", 0.75),
        (4, "wait", 0.45),
        (4, "if wet then go home", 0.0375),
        (5, "tick", 0.625),
        (5, "tock", 0.375),
        (7, "some more more", 0.144),
        (8, "leaf leaf leaf", 0.04608),
        (11, "cod hides", 0.5625),
        (12, "knot bead bead", 0.125),
        (13, "yes", 0.5),
        (26, "hush now", 0.125),
    ],
)
def test_cases_before_and_after_writing(case, number, sentence, expected):
    for language in case(number), read(case(number).to_text()):
        assert probability(language, sentence) == pytest.approx(expected, rel=1e-6)


def test_start_symbol(case):
    with pytest.warns(UserWarning, match="unreachable.*: S, Call"):
        assert case(3).start == "Bird"
    assert probability(case(3, start="S"), "rook sings") == pytest.approx(0.75)
    with pytest.raises(ValueError, match="start symbol Nest has no rules"):
        case(3, start="Nest")


def test_left_recursion_has_a_next_word(case):
    assert case(7).word_names == ("more", "some")
    assert case(7).next_token(["some"])[1] == pytest.approx([0.6, 0, 0.4])


def test_useless_symbols_are_named(case):
    with pytest.warns(UserWarning) as caught:
        case(13)
    assert [str(warning.message).split(": ")[-1] for warning in caught] == ["Typo", "Loop", "Island"]


def test_derivations_that_never_end(case):
    with pytest.raises(ValueError, match=r"ends with probability 0\.666666"):
        case(8).sample(1)
    ending = case(8).conditioned()
    assert list(rules(ending).values()) == pytest.approx([0.4, 0.6])
    assert ending.mean_length == pytest.approx(3)


@pytest.mark.parametrize(
    "text", ["S -> S S | 'a'", "S -> S S S [1] | 'a' [2]", "S -> S P | 'a'\nP -> 'in' S"]
)
def test_critical_grammars_end_but_have_no_mean_length(text):
    assert read(text).ending_probability == 1
    with pytest.raises(ValueError, match="mean sentence length is infinite"):
        read(text).sample(tokens=10)


def test_deep_trees(case):
    assert case(9).mean_length == pytest.approx(10_000)
    lengths = np.diff(case(9).sample(1000).offsets)
    assert np.mean(lengths > 1000) == pytest.approx(0.904833, abs=0.04)
    assert lengths.max() > 50_000


def test_samples_follow_the_probabilities():
    language = read(
        "S -> A S 'b' [2] | T [5] | S S [1]\nT -> S [1] | 'a' [3] | A\nA -> 'a' | [2] | A A [0.3]"
    )
    drawn = 40_000
    corpus = language.sample(drawn, seed=1, derivations=True)
    counts = Counter(tuple(sentence.tolist()) for sentence in corpus)
    short = [words for length in range(5) for words in itertools.product((0, 1), repeat=length)]
    expected = drawn * np.exp(language.log_prob(short))
    assert np.all(np.abs([counts[words] for words in short] - expected) <= 4.5 * np.sqrt(expected))
    assert len(corpus.tokens) / drawn == pytest.approx(language.mean_length, rel=0.04)
    words = np.array([sum(is_word for _, is_word in rule.body) for rule in language.rules])
    assert words[corpus.steps].sum() == len(corpus.tokens)
    assert np.array_equal(language.sample(5, seed=1, first=7)[0], corpus[7])


def test_a_ring_of_unary_rules_far_below_the_range_of_floats():
    size = 3000
    language = read("\n".join(f"A{i} -> A{(i + 1) % size} [1] | 'w{i}' [999]" for i in range(size)))
    expected = (size - 1) * math.log(0.001) + math.log(0.999)
    assert language.log_prob([[f"w{size - 1}"]])[0] == pytest.approx(expected, rel=1e-9)


def test_extreme_weights():
    assert read("S -> 'a' | 'b' [1e-9000]").log_prob([["b"]])[0] == pytest.approx(-9000 * math.log(10))
    assert probability(read("S -> S [1] | 'a' [3e-30] | 'b' [1e-30]"), "a") == pytest.approx(0.75)
    assert probability(read("S -> [1] | 'a' [1e-30]"), "a") == pytest.approx(1e-30, rel=1e-6, abs=0)
    with pytest.raises(ValueError, match="too small to compute with"):
        read("S -> Undefined | 'a' [1e-9000]")


def test_a_large_tangled_grammar_has_the_ending_probability_of_a_small_one():
    children = np.random.default_rng(0).integers(1500, size=(1500, 3, 2))
    lines = [f"A{a} -> A{b} A{c} [0.2]" for a, row in enumerate(children) for b, c in row]
    language = read("\n".join(lines + [f"A{a} -> 'leaf' [0.4]" for a in range(1500)]))
    assert language.ending_probability == pytest.approx(2 / 3, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "S->'a'[1]|B[3]\nB->'b' S|",
        "S → “a” [1/4] | B [ 3/4 ]\rB ::= ‘b’ S | ε",
        "\ufeff# note\r\n\r\n\tS\u00a0-> 'a' [2.5E-1] # why\r\n  | B [.75]\r\nB --> \"b\" \\\r\n S | ''\r\n",
        "% start S\nB -> 'b' S\nS -> B | B | 'a'\nB ->\nS -> B\n#S -> 'c'\n# -> is an arrow",
        "S -> ’a’ [1] | B [3]\nB -> ”b” S |",
        "S -> [1] 'a' | [3] B\nB -> 'b'S [7] | [7]",
    ],
)
def test_spellings_of_one_grammar(text):
    expected = {"S -> «a»": 0.25, "S -> B": 0.75, "B -> «b» S": 0.5, "B ->": 0.5}
    assert rules(read(text)) == pytest.approx(expected)
    assert read(text).start == "S"


def test_labels_that_look_like_syntax():
    text = r"""
        S' -> `` NP|<NN--RRB-> '' # ADVP|PRT S\NP N[sg] [1] # a comment
        NP|<NN--RRB-> -> "it's" '|' '#' '->' '1\/2' '\' 'don\'t' 'New York'
        '' -> "''"
        `` -> '``'
        # -> '#'
        ADVP|PRT -> 'up'
        S\NP -> <a>|<b>
        N[sg] -> 'owl'
    """
    assert list(rules(read(text))) == [
        r"S' -> `` NP|<NN--RRB-> '' # ADVP|PRT S\NP N[sg]",
        r"NP|<NN--RRB-> -> «it's» «|» «#» «->» «1\/2» «\» «don't» «New York»",
        "'' -> «''»",
        "`` -> «``»",
        "# -> «#»",
        "ADVP|PRT -> «up»",
        r"S\NP -> <a>",
        r"S\NP -> <b>",
        "N[sg] -> «owl»",
    ]
    assert rules(read(read(text).to_text())) == rules(read(text))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A -> 'a", "quote is not closed"),
        ("A -> 'don't' | 'can't'", "quote ends in the middle"),
        ("A -> 'a' [0,5]", "no weight"),
        ("A -> 'a' [-1]", "no weight"),
        ("A -> 'a' [nan]", "no weight"),
        ("A -> 'a' [1/0]", "no weight"),
        ("A -> 'a' [0.5", "not closed"),
        ("A -> 'a' [0.5] 'b' [0.5]", "after a weight"),
        ("A -> 'a' B -> 'b'", "second arrow"),
        ("A B -> 'a'", "one symbol and then ->"),
        ("'a' -> B", "cannot be the head"),
        ("%start Nest", "Nest has no rules"),
        ("%include more.cfg", "unknown directive"),
    ],
)
def test_errors_name_the_line_and_the_cause(line, cause):
    with pytest.raises(ValueError, match=f"line 2: .*{cause}"):
        read(f"S -> A\n{line}\nA -> 'z'")


def test_no_rules():
    with pytest.raises(ValueError, match="there are no rules"):
        read("# nothing\n")


def test_a_forgotten_weight_is_pointed_out():
    with pytest.warns(UserWarning, match="only some rules of S have a weight"):
        read("S -> 'a' [0.5] | 'b' [0.5] |")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "g.cfg").write_text(
        "Oración -> 'el' 'niño' 'comió' | 'la' 'señora' 'durmió'\n", encoding=encoding
    )
    with warnings.catch_warnings(action="ignore"):
        assert probability(rl.Language.read(tmp_path / "g.cfg"), "el niño comió") == pytest.approx(0.5)


def test_reweighting_keeps_unused_heads(case):
    expected = [1, 0.5, 0.5, 0.25, 0.75]
    assert list(rules(case(11).reweighted([3, 2, 2, 0, 0])).values()) == pytest.approx(expected)
    with pytest.raises(ValueError, match="5 rules but 2 weights"):
        case(11).reweighted([1, 2])


def test_nltk_reads_what_is_written(case):
    nltk = pytest.importorskip("nltk")
    theirs = nltk.PCFG.fromstring(case(1).to_text())
    assert [rule.prob() for rule in theirs.productions()] == [0.99997, 2e-5, 1e-5]
