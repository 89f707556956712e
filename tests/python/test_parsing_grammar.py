"""The grammar for parsing, and what carries its classes and annotations."""

import json
import pickle
import warnings

import numpy as np
import pytest

import randlang as rl
from randlang.text import Treebank

pytestmark = pytest.mark.filterwarnings("ignore:probabilities are those of a whole class")

NOUNS = ["owls", "moles", "hawks", "voles", "crows", "toads", "newts"]
VERBS = ["hunted", "chased", "watched", "feared", "followed", "startled", "ignored"]
TREES = "\n".join(
    f"(ROOT (S (NP-SBJ (DT the) (NNS {noun})) (VP (VBD {verb}) (NP (JJ small) (NNS mice))) (. .)))"
    for noun, verb in zip(NOUNS, VERBS, strict=True)
)
NEW = "the zorbs glimmed small mice ."
PARSE = "(ROOT (S (NP (DT the) (NNS zorbs)) (VP (VBD glimmed) (NP (JJ small) (NNS mice))) (. .)))"


@pytest.fixture(scope="module")
def lang():
    return Treebank.from_string(TREES, strip_tags=True).language(for_parsing=True)


def test_new_words_are_parsed_in_the_treebanks_labels(lang):
    parses = lang.parse([NEW, ""])
    assert parses.brackets() == [PARSE, None]
    assert parses.word_classes == [{"zorbs": "<unknown:lower:-s>", "glimmed": "<unknown:lower:-ed>"}, {}]
    assert lang.word_class("owls") is None
    assert lang.word_class("1984") == "<unknown: any shape>"
    assert not Treebank.from_string(TREES).language().for_parsing


def test_new_sequences_of_children_are_parsed(lang):
    [tree] = lang.parse(["the small small owls hunted the mice ."]).brackets()
    assert "(NP (DT the) (JJ small) (JJ small) (NNS owls))" in tree


def test_each_sample_has_its_own_sentences_words(lang):
    sentences = [NEW, "the owls hunted small blips ."]
    trees = lang.sample_parses(iter(sentences), samples=3).brackets()
    leaves = Treebank.from_string("\n".join(trees)).sentences()
    assert leaves == [sentence.split() for sentence in sentences for _ in range(3)]


def test_a_common_word_decides_an_attachment():
    low = "(VP (V eat) (NP (NP (N cake)) (PP (P of) (NP (N nuts)))))"
    high = "(VP (V eat) (NP (N cake)) (PP (P at) (NP (N noon))))"
    made = Treebank.from_string((low + high) * 20).language(for_parsing=True)
    assert made.parse(["eat cake of noon", "eat cake at nuts"]).brackets() == [
        low.replace("nuts", "noon"),
        high.replace("noon", "nuts"),
    ]


@pytest.mark.parametrize(
    "tree",
    [
        "(@ (^ a) (A^B (%40 b) (# #) ('' '')))",
        "(S the (N dog) barks)",
        "(3 (3 x) (3 (3 y) (START z)))",
        "(START word)",
        "(A (B (C (D deep))))",
    ],
)
def test_any_labels_and_shapes_come_back(tree):
    bank = Treebank.from_string(f"{tree}\n" * 6)
    made = rl.Language.from_text(bank.language(for_parsing=True).to_text())
    assert bank.trees() == [tree] * 6
    assert made.parse(bank.sentences()).brackets() == made.parse(bank.corpus).brackets() == bank.trees()


def test_round_brackets_find_the_treebanks_words():
    made = Treebank.from_string("(P (L -LRB-) (N a) (R -RRB-))" * 6).language(for_parsing=True)
    assert made.word_class("(") is None
    assert made.parse(["( a )"]).brackets() == ["(P (L -LRB-) (N a) (R -RRB-))"]


def written(lang, path):
    lang.write(path)
    return rl.Language.read(path)


@pytest.mark.parametrize(
    "copy",
    [
        lambda lang, folder: written(lang, folder / "g.pcfg"),
        lambda lang, folder: written(lang, folder / "g.rlg"),
        lambda lang, _: pickle.loads(pickle.dumps(lang)),
        lambda lang, _: rl.Language.from_rules(lang.rules),
        lambda lang, _: lang.reweighted(np.exp([rule.log_prob / 2 for rule in lang.rules])),
        lambda lang, _: lang.conditioned(),
        lambda lang, _: lang.as_rules(),
        lambda lang, _: lang.fit(["the owls hunted small mice ."], iterations=5).language,
    ],
)
def test_every_copy_keeps_the_classes_and_labels(lang, tmp_path, copy):
    assert copy(lang, tmp_path).parse([NEW]).brackets() == [PARSE]


def test_files_are_marked_for_readers_that_know_no_classes(lang):
    assert "\n%parsing\n" in lang.to_text()
    assert lang.to_bytes()[20] == 5
    assert Treebank.from_string(TREES).language().to_bytes()[20] == 4
    with pytest.raises(ValueError, match="needs the word"):
        rl.Language.from_text("%parsing\nS -> 'a'")


def test_a_probability_of_a_class_is_said_to_be_one(lang):
    with pytest.warns(UserWarning, match="whole class.*'zorbs', 'glimmed'"):
        logs = lang.log_prob([NEW, "the <unknown:lower:-s> <unknown:lower:-ed> small mice ."])
    assert -np.inf < logs[0] == logs[1]
    with warnings.catch_warnings(action="error"):
        table = lang.surprisals(NEW)
    assert table["word_class"] == [None, "<unknown:lower:-s>", "<unknown:lower:-ed>", None, None, None, None]
    assert table["surprisal"].sum() == pytest.approx(-logs[0])


def test_the_commands_apply_the_classes(cli, tmp_path):
    train, gold, text, grammar, fitted = (
        tmp_path / name for name in ("train.mrg", "gold.mrg", "new.txt", "g.pcfg", "f.rlg")
    )
    train.write_text(TREES)
    gold.write_text(PARSE.replace("(NP (DT", "(NP-SBJ (DT"))
    text.write_text(NEW)
    assert "needs a file" in cli("treebank", train, "--for-parsing").err
    assert cli("treebank", train, "--strip-tags", "--for-parsing", "--no-plot", "-o", grammar).status == 0
    assert "whole class: 2" in cli("fit", grammar, text, "--iterations", 2, "-o", fitted).err
    for path in (grammar, fitted):
        assert cli("parse", path, text).out == cli("parse", path, gold).out == PARSE + "\n"
        scores = json.loads(cli("parse", path, gold, "--evaluate", "--json").out)
        assert (scores["f1"], scores["unparsed"], scores["gold_brackets"]) == (100, 0, 4)
    for command in ("score", "parse"):
        row = json.loads(cli(command, grammar, text, "--json").out)
        assert list(row["word_classes"]) == ["zorbs", "glimmed"]
        assert row["unknown"] == []
    scored = cli("score", grammar, text)
    assert scored.out.split()[3::4] == ["words_in_classes", "2"]
    assert "whole class: 2" in scored.err
    assert "whole class: 2" in cli("score", grammar, text, "--surprisal").err
