"""The dialects of treebanks, and the trees that our own commands write."""

import json
import math
import pickle

import numpy as np
import pytest

import randlang as rl
from randlang.text import Treebank


def counted(cli, path):
    summary = json.loads(cli("treebank", path, "--json").out)
    return tuple(summary[key] for key in ("trees", "leaves", "empty_elements", "skipped"))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("27_penn_historical_traces.psd", (2, 7, 3, 0)),
        ("30_words_in_brackets.bracket", (2, 4, 1, 0)),
        ("47_failed_parse.mrg", (2, 4, 0, 1)),
    ],
)
def test_hard_cases(data, cli, name, counts):
    assert counted(cli, data / "cases" / name) == counts
    assert "CODE" not in Treebank.read(data / "cases" / name).labels


def test_features_are_no_part_of_a_label(data):
    path = data / "cases" / "29_spmrl_features.ptb"
    assert set(Treebank.read(path, strip_tags=True).labels) == {"S", "NP", "NN", "VV"}
    assert set(Treebank.read(path).labels) == {"S", "NP-SB", "NN", "VV-HD"}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("( (S (da El el) (nc gato gato) (vm come comer)))", ["El gato come"]),
        ("<DOC>\n<S ID=1>( (IP (NN a) (VV b)))\n</S>\n", ["a b"]),
        ("( (S (UH so) (-DFL- E_S) (.)))", ["so ."]),
        ("(ROOT (IP (NP *pro*) (NUM 0) (V fell)) (ID A,1.1))", ["0 fell"]),
        ("(S (N 10\u00a0000) (V b))", ["10\u00a0000 b"]),
        ("(S\u00a0(N a)\n\u00a0 (V b))", ["a b"]),
        # As a user's grammar gives them.
        ("(E (ID x) (OP *) (N 0) (CODE y))", ["x * 0 y"]),
        ("(S a b)\n(S (A c d) (A e f))", ["a b", "c d e f"]),
        ("(S (A) (B) (C x))\n(S (A (E)) (B (F)) y)", ["x", "y"]),
        ("(S (A x\\) (B \\))", ["x\\ \\"]),
    ],
)
def test_only_the_words_are_leaves(text, lines):
    assert Treebank.from_string(text).corpus.lines() == lines


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ID=wsj_0001.1 PARSER=GOLD\n(<T S 0 2> (<L N NN NN a N>) )\n", "CCGbank"),
        ("# ::snt A boy wants.\n(w / want-01\n  :ARG0 (b / boy))\n", "PENMAN"),
        ("(S (VP (VB 0=is) (JJ 2=rich)) (NP 1=John))\n", "discbracket"),
        ("( Root (span 1 2)\n  ( Nucleus (leaf 1) (text _!a_!) ) )\n", "RST"),
        ("[S [NP owls] [VP hoot]]\n", "square brackets"),
        ('<?xml version="1.0"?>\n<corpus><s><t word="a"/></s></corpus>\n', "XML"),
    ],
)
def test_other_dialects_are_refused_by_name(tmp_path, text, name):
    (tmp_path / "trees").write_text(text)
    with pytest.raises(ValueError, match=name):
        Treebank.read(tmp_path / "trees")


def test_other_formats_are_refused_by_name(data, cli):
    assert "Negra's export format" in cli("treebank", data / "cases" / "32_negra.export").err
    assert "CoNLL-U" in cli("treebank", data / "cases" / "33_ud.conllu").err


def test_a_corpus_is_scored_by_its_words(data):
    train, test = (Treebank.read(data / "cases" / f"48_{name}.mrg") for name in ("train", "test"))
    with pytest.warns(UserWarning, match="lacks"):
        assert train.language().log_prob(test.corpus) == pytest.approx([math.log(1 / 16), -math.inf])


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_parses_are_read(cli, tmp_path, options):
    (tmp_path / "g.pcfg").write_text("S -> A 'x\\' |\nA -> '(' |\n")
    assert rl.Language.read(tmp_path / "g.pcfg").word_names == ("x\\", "(")
    (tmp_path / "in.txt").write_text("no\nx\\\n( x\\\n")
    (tmp_path / "out").write_text(cli("parse", tmp_path / "g.pcfg", tmp_path / "in.txt", *options).out)
    assert counted(cli, tmp_path / "out") == (2, 3, 1, 1)
    assert Treebank.read(tmp_path / "out").words == ("x\\", "-LRB-")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_sampled_derivations_are_read(cli, tmp_path, suffix):
    options = ("sample", "-N", 5, "-x", 0.1, "--sentences", 20, "--seed", 0)
    cli(*options, "--derivations", "-o", tmp_path / f"a.{suffix}")
    cli(*options, "--format", "trees", "-o", tmp_path / "a.mrg")
    assert (
        Treebank.read(tmp_path / f"a.{suffix}").corpus.brackets()
        == (tmp_path / "a.mrg").read_text().splitlines()
    )
    cli(*options, "-o", tmp_path / f"b.{suffix}")
    assert "without binary derivations" in cli("treebank", tmp_path / f"b.{suffix}").err


def test_the_sentences_of_trees_keep_their_lines(data, cli, tmp_path):
    (tmp_path / "a.mrg").write_text(
        "# gold\n(S (N eels)\n (V hide) (X (-NONE- *)))\n()\n(S (N eels) (V swim))\n"
    )
    cli("treebank", data / "cases" / "48_train.mrg", "-o", tmp_path / "g.pcfg", "--no-plot")
    parses = map(json.loads, cli("parse", tmp_path / "g.pcfg", tmp_path / "a.mrg", "--json").out.splitlines())
    assert [(p["line"], p["log_prob"]) for p in parses] == [
        (2, pytest.approx(math.log(1 / 16))),
        (5, pytest.approx(math.log(3 / 16))),
    ]


def test_a_treebank_pickles(data):
    bank = Treebank.read(data / "cases" / "27_penn_historical_traces.psd")
    copy = pickle.loads(pickle.dumps(bank))
    np.testing.assert_equal(copy.summary(), bank.summary())
    assert copy.corpus.brackets() == bank.corpus.brackets()


@pytest.mark.parametrize(
    "line", [r'{"tree": "(S %s)"}', r'{"tokens": ["%s"], "shape": [0], "rules": [], "hidden": [0]}']
)
def test_half_a_character_is_refused_by_its_line(tmp_path, line):
    (tmp_path / "a.jsonl").write_text(line % "a" + "\n\n" + line % r"\ud800")
    with pytest.raises(ValueError, match=r"a\.jsonl, line 3"):
        rl.text.Treebank.read(tmp_path / "a.jsonl")
