"""PARSEVAL, on cases worked out from evalb's conventions."""

import json

import pytest

import randlang as rl
from randlang.text import Treebank

GOLD = "(S (NP (N owls)) (VP (V hunt) (NP (N mice)) (PP (P at) (NP (N night)))))"
LOW = "(S (NP (N owls)) (VP (V hunt) (NP (NP (N mice)) (PP (P at) (NP (V night))))))"


def scores(gold, *parses):
    return Treebank.from_string(gold).evaluate(parses)


def test_a_wrong_attachment_adds_one_bracket():
    found = scores(GOLD, LOW)
    assert [found[name] for name in ("precision", "recall", "f1")] == pytest.approx([600 / 7, 100, 1200 / 13])
    assert (found["exact_match"], found["tagging_accuracy"]) == (0, 80)


@pytest.mark.parametrize("failed", [None, "()", "(())", ""])
def test_no_parse_counts_against_recall(failed):
    found = scores(GOLD + GOLD, failed, GOLD)
    assert [found[name] for name in ("unparsed", "precision", "recall", "exact_match")] == [1, 100, 50, 50]
    assert scores(GOLD, failed)["f1"] == 0


@pytest.mark.parametrize(
    ("gold", "parse", "counts"),
    [
        ("(TOP (S (A a) (B b)))", "(ROOT (S (A a) (B b)))", (1, 1, 1)),
        ("( (S (A a) (B b)))", "(START (S (A a) (B b)))", (1, 1, 1)),
        ("(S (A a) (B b))", "(FRAG (S (A a) (B b)))", (1, 2, 1)),
        ("(S (NP (A a) (, ,)) (B b) (. .))", "(S (NP (A a)) (X (, ,)) (B b) (. .))", (2, 2, 2)),
        ("(S (NP (A a)) ('' '))", "(S (NP (A a) (POS ')))", (2, 2, 2)),
        ("(S (NP (A a)) (-RRB- -RRB-))", "(S (NP (A a) (-RRB- -RRB-)))", (2, 2, 1)),
        ("(VP (V give) (PRT (R up)))", "(VP (V give) (ADVP (R up)))", (2, 2, 2)),
        ("(S (NP-SBJ-1 (-NONE- *)) (VP=2 (V go)))", "(S (VP-PRD (V go)))", (2, 2, 2)),
        ("(NP (NP (A a) (B b)))", "(NP (A a) (B b))", (2, 1, 1)),
        ("(NP (NP (A a) (B b)))", "(NP (NP (NP (A a) (B b))))", (2, 3, 2)),
    ],
)
def test_conventions(gold, parse, counts):
    found = scores(gold, parse)
    assert (found["gold_brackets"], found["parse_brackets"], found["matched_brackets"]) == counts


def test_unlabelled_scores_compare_spans_alone():
    found = scores(GOLD, "(0 (1 owls) (2 (3 (0 hunt) (1 mice)) (4 (1 at) (2 night))))")
    assert (found["f1"], found["shares_labels"]) == (0, False)
    assert [found[f"unlabelled_{name}"] for name in ("precision", "recall", "f1")] == [75, 50, 60]


def test_long_sentences_are_also_left_out():
    words = " (A a)" * 41
    found = scores(f"(S{words}) (S (A a))", f"(X{words})", "(S (A a))")
    assert (found["f1"], found["f1_up_to_40_words"]) == (50, 100)


@pytest.mark.parametrize(
    ("parses", "message"),
    [
        ([], "1 gold trees but 0"),
        (["(S (A a))"], "has 1 words"),
        ([GOLD + GOLD], "one tree"),
        ([3], "must be"),
        (GOLD, "must be"),
    ],
)
def test_parses_of_other_sentences_are_refused(parses, message):
    with pytest.raises(ValueError, match=message):
        Treebank.from_string(GOLD).evaluate(parses)


def test_the_command_scores_a_learnt_grammar_without_labels(cli, tmp_path):
    gold, grammar = tmp_path / "gold.mrg", tmp_path / "g.pcfg"
    gold.write_text("(S (N owls) (V hoot))\n(S (N bats) (V hoot))")
    rl.inference.fit(["owls hoot"], N=2).language.write(grammar)
    found = json.loads(cli("parse", grammar, gold, "--evaluate", "--json").out)
    assert (found["unparsed"], found["unlabelled_precision"], found["unlabelled_recall"]) == (1, 100, 50)
    printed = cli("parse", grammar, gold, "--evaluate").out
    assert "66.67" in printed
    assert "read the unlabelled row" in printed
    assert "with a word that the grammar lacks: 1\n" in printed
