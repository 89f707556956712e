"""The layouts that weighted grammars come in: each is read, or refused by name."""

import gzip

import numpy as np
import pytest

import randlang as rl
from randlang import formats

read = rl.Language.from_text
OTTERS = [
    ("S", "NP swim", 0.75),
    ("S", "NP chase NP", 0.25),
    ("NP", "otters", 0.8),
    ("NP", "eels", 0.2),
]


def probabilities(language, *sentences):
    return pytest.approx(np.exp(language.log_prob(sentences)).tolist())


@pytest.mark.parametrize("name", ["34_jhu.gr", "35_johnson.lt"])
def test_grammars_with_the_weight_first(data, tmp_path, name):
    text = (data / "cases" / name).read_text()
    (tmp_path / "grammar.txt.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    language = rl.Language.read(data / "cases" / name)
    for same in language, rl.Language.read(tmp_path / "grammar.txt.gz"), read(text), read(language.to_text()):
        assert probabilities(same, "otters swim", "eels chase otters") == [0.6, 0.04]


@pytest.mark.parametrize("quote", ["{}", "'{}'"])
@pytest.mark.parametrize(
    "line",
    [
        "{0} -> {1} [{2}]",
        "{0} -> {1} {2}",
        "{0} -> {1} ; {2}",
        "{0} → {1} ({2})",
        "{0} -> {1} # {2}",
        "{0}\t{1}\t{2}",
        "{2} {0} {1}  # a comment",
        "{2} 1e-3 {0} --> {1}",
        "{2}\t{0}->{1}",
    ],
)
def test_layouts(line, quote):
    def spelled(body):
        return " ".join(quote.format(item) if item.islower() else item for item in body.split())

    lines = [line.format(head, spelled(body), p) for head, body, p in OTTERS]
    language = read("\n".join(["# otters", "", *lines]))
    assert probabilities(language, "otters swim", "eels chase otters") == [0.6, 0.04]
    assert language.symbol_names[:2] == ("S", "NP")


@pytest.mark.parametrize(
    ("text", "sentence", "probability"),
    [
        ("1 TO TO\n1 . .\n3 . ?\n1 ROOT TO .", "TO ?", 0.75),
        ("1 S # 's\n1 # #", "# 's", 1),
        ("1 S 1.5 <unk> S,", "1.5 <unk> S,", 1),
        ("S --> a\n3 S --> b", "b", 0.75),
        ("1e-900 S a\n3e-900 S b\n0 S c", "b", 0.75),
        ("E -> ( E ) | id", "( id )", 0.25),
        ("S -> a S b | ε", "a b", 0.25),
        ("S -> 'a' # 1\nS -> 'b' # 3", "b", 0.5),
        ("Grammar with 2 productions (start state = S)\n    A -> 'a' [1.0]\n    S -> A A [1.0]", "a a", 1),
        ("S -> A\\\n  B\nA -> 'a'\nB -> 'b'", "a b", 1),
        ("S -> 'a'\\\n  | 'b'", "b", 0.5),
        ("#S -> '#'\nS -> 'a'", "a", 1),
        ("S -> #^QP\n#^QP -> '#'", "#", 1),
    ],
)
def test_corners(text, sentence, probability):
    assert probabilities(read(text), sentence) == [probability]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-0.3 S a\n-1.2 S b", "line 1: the weight -0.3 is negative"),
        ("1 S a\nS b", "line 2: S b is not laid out like"),
        ("1 S --> a | b", "line 1: in this layout each alternative"),
        ("S -> a 3\nS -> b 1", "ends in a whole number"),
        ("\nS -> 'a' 0.5 | 'b' 0.5", "line 2: 0.5 looks like a weight"),
        ("S -> a 0.7 | b 0.3", "0.7 looks like a weight"),
        ("S -> a 0,7\nS -> b 0,3", "0,7 looks like a weight"),
        ("S -> a (0.7) | b (0.3)", "looks like a weight"),
        ("NP -> (Det) 'owl'\nDet -> 'the'", r"line 1: \(Det\) looks like EBNF"),
        ("<s> ::= <a>*\n<a> ::= 'a'", "looks like EBNF"),
        ("S -> aSb | ab", "need spaces"),
        ("S -> a S | epsilon", "looks like an empty rule"),
        ("[X] ||| der ||| the ||| 0.5", "synchronous grammar"),
        ("S -> NP[NUM=?n] VP[NUM=?n]\nNP[NUM=?n] -> N[NUM=?n]", "feature grammar"),
        ("s --> np, vp.\nnp --> [owls].", "Prolog DCG"),
        ("#JSGF V1.0;\ngrammar g;\npublic <s> = a | b;", "JSGF"),
        ("3 NONTERMINAL S\n3 BINARYRULE S NP VP", "Collins"),
        ("%%\ns : a b ;", "yacc"),
        ('digit = "0" | "1" ;', "EBNF grammar"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "is_grammar"),
    [
        ("S -> 'a' S | 'b'\n", True),
        ("1\tROOT\tS\n1\tS\ta\n", True),
        ("2\tNoun\towls\n1\tNoun\tmice\n", True),
        ("int -> int\nbool -> int -> int\n", False),
        ("3 5 7\n5 3 3\n", False),
        ("1 In the beginning\n2 And the earth\n", False),
    ],
)
def test_sentences_are_not_taken_for_a_grammar(tmp_path, text, is_grammar):
    (tmp_path / "file").write_text(text)
    with formats.open_any(tmp_path / "file") as source:
        assert (getattr(formats.identify(source), "kind", None) == "grammar") == is_grammar


def test_a_word_that_ends_in_a_backslash_is_read_back():
    language = read(r"S -> A A" "\n" r"A -> 'x\'")
    assert read(language.to_text()).word_names == language.word_names == ("x\\",)
    for trees in language.sample(1, derivations=True), language.parse([["x\\"] * 2]):
        bank = rl.text.Treebank.from_string(trees.brackets()[0])
        assert bank.language().word_names == ("x\\",)
