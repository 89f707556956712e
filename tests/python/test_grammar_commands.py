"""`randlang score`, `parse` and `fit`."""

import json
import math

import numpy as np
import pytest

import randlang as rl


@pytest.fixture
def file(tmp_path):
    def write(text, name="text.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def hush(data):
    return data / "cases/26_one_word_and_eos.pcfg"


def objects(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_perplexity_says_whether_ends_count(cli, file, hush):
    text = file("hush\nhush now\n")
    (summary,) = objects(cli("score", hush, text, "--summary", "--json"))
    found = [summary[key] for key in ("bits", "perplexity_per_word", "perplexity_with_ends")]
    assert found == pytest.approx([4, 2.5198, 1.7411], abs=1e-4)
    result = cli("score", hush, text)
    assert "ends not counted: 2.5198" in result.err
    assert "ends counted: 1.7411" in result.err
    assert np.loadtxt(result.out.splitlines(), skiprows=1) == pytest.approx(
        np.array([[1, 1, math.log(0.5)], [2, 2, math.log(0.125)]])
    )


def test_an_unknown_word_is_named_and_the_rest_is_scored(cli, file, hush):
    result = cli("score", hush, file("hush\nhush \x1b[2Jowl\nnow\nnow now\n"), "--json")
    rows = objects(result)
    assert [row["log_prob"] is None for row in rows] == [False, True, True, False]
    assert [row["unknown"] for row in rows] == [[], ["\x1b[2Jowl"], [], []]
    assert r"line 2: the grammar lacks '\x1b[2Jowl'" in result.err
    assert "left out below: 2" in result.err
    assert result.err.count("warning") == 1


@pytest.mark.parametrize("text", ["\ufeffhush\r\n\r\n hush\tnow \r\n\r\n", "hush\r\rhush\u00a0now"])
def test_line_endings_and_blank_lines(cli, file, hush, text):
    rows = objects(cli("score", hush, file(text), "--json"))
    assert [(row["line"], row["sentence"]) for row in rows] == [(1, "hush"), (3, "hush now")]


def test_a_blank_line_is_a_sentence_where_the_grammar_has_an_empty_one(cli, file):
    grammar = file("S -> 'New York' S [1] | 'é' [1] | [2]", "g.pcfg")
    rows = objects(cli("score", grammar, file("\nNew_York\ne\u0301\n"), "--json"))
    assert np.exp([row["log_prob"] for row in rows]) == pytest.approx([0.5, 0.125, 0.25])


def test_what_sample_writes_is_scored(cli, file, tmp_path):
    grammar = file("S -> '(' S ')' | 'New York' | ‘owl’s’ |", "g.pcfg")
    assert cli("sample", grammar, "--sentences", 60, "-o", tmp_path / "corpus.txt").status == 0
    rows = objects(cli("score", grammar, tmp_path / "corpus.txt", "--json"))
    language = rl.Language.read(grammar)
    assert [row["log_prob"] for row in rows] == pytest.approx(language.log_prob(language.sample(60)))


def test_more_lines_than_a_batch_and_more_bytes_than_a_piece(cli, file, hush):
    text = file(("hush" + " " * 300 + "now\r\n") * 5000)
    (summary,) = objects(cli("score", hush, text, "--summary", "--json"))
    assert (summary["sentences"], summary["bits"]) == (5000, pytest.approx(15_000))


def test_numbered_words_of_a_saved_language(cli, file, tmp_path):
    language = rl.Language(rl.Grammar.random(N=4, x=0.05, T=9), trees=rl.Balanced(depth=2))
    language.save(tmp_path / "g.rlg")
    corpus = language.sample(5)
    text = file("".join(" ".join(map(str, sentence)) + "\n" for sentence in corpus) + "1 2 3 9\n")
    rows = objects(cli("score", tmp_path / "g.rlg", text, "--json"))
    assert [row["log_prob"] for row in rows[:5]] == pytest.approx(language.log_prob(corpus))
    assert rows[5]["unknown"] == ["9"]
    trees = cli("parse", tmp_path / "g.rlg", text).out.splitlines()
    assert [tree.count("(") for tree in trees] == [7] * 5 + [1]


def test_parses_are_in_the_grammars_own_rules(cli, file, data):
    result = cli(
        "parse", data / "cases/04_mixed_long_rules.pcfg", file("if wet then go home\ngo away\nwait\n")
    )
    assert result.out.splitlines() == ["(S if (C wet) then (S (Act go home)))", "()", "(S (Act wait))"]
    assert "line 2: the grammar lacks 'away'" in result.err


def test_the_best_parse_is_one_derivation_and_not_a_sum(cli, file):
    grammar = file("S -> A [3] | B [3] | E C [4]\nA -> W\nB -> W\nC -> '('\nW -> '('\nE ->", "g.pcfg")
    (row,) = objects(cli("parse", grammar, file("("), "--json"))
    assert (row["tree"], row["log_prob"]) == ("(S (E) (C -LRB-))", pytest.approx(math.log(0.4)))


def test_fit_learns_the_frequencies(cli, file, data, tmp_path):
    text = file("cod swims\n" * 3 + "eel hides\nowl hides\n")
    result = cli("fit", data / "cases/11_counts_as_weights.pcfg", text, "-o", tmp_path / "g.pcfg", "--json")
    (report,) = objects(result)
    assert (report["converged"], report["skipped"]) == (True, 1)
    assert "line 5: the grammar lacks 'owl'" in result.err
    learned = rl.Language.read(tmp_path / "g.pcfg")
    assert np.exp([rule.log_prob for rule in learned.rules]) == pytest.approx([1, 0.75, 0.25, 0.75, 0.25])


@pytest.mark.parametrize(
    ("words", "options"), [("owls hoot softly", ()), ("0 2 5", ("-T", 6)), ("a b c", ("--depth", 1))]
)
@pytest.mark.parametrize("name", ["g.pcfg", "g.rlg"])
def test_a_grammar_from_scratch_scores_its_text_as_reported(cli, file, tmp_path, words, options, name):
    a, b, c = words.split()
    text = file(f"{a} {b}\n{a} {c}\n{b} {b}\n{a} {b}\n")
    (report,) = objects(
        cli("fit", text, "-N", 3, "--iterations", 8, "-o", tmp_path / name, "--json", *options)
    )
    curve = report["log_likelihood"]
    assert np.all(np.diff(curve) > -1e-4) and curve[-1] > curve[0] + 1
    (summary,) = objects(cli("score", tmp_path / name, text, "--summary", "--json"))
    assert summary["log_prob"] == pytest.approx(curve[-1], abs=1e-3)


def test_fit_prints_the_grammar_by_default(cli, file, hush):
    assert rl.Language.from_text(cli("fit", hush, file("hush\nnow now\n")).out).start == "S"


def test_bad_input(cli, file, hush, tmp_path):
    text = file("hush\n")
    for arguments, cause in [
        (("score", hush, tmp_path / "none"), "No such file"),
        (("score", text, hush), "line 1: expected one symbol and then ->"),
        (("parse", hush, text, "--start", "Z"), "Z has no rules"),
        (("fit", text), "either a GRAMMAR"),
        (("fit", hush, text, "-T", 4), "go with -N"),
        (("fit", hush, text, "-o", text), "is an input"),
        (("fit", file("\n", "blank"), "-N", 2, "-o", tmp_path / "out"), "no words"),
    ]:
        result = cli(*arguments)
        assert (result.status, result.out) == (2, "")
        assert cause in result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blank", "text.txt"]


@pytest.mark.parametrize("source", ["S -> 'a b' S | 'c' |", None])
def test_a_bin_corpus_is_scored_with_its_ends(cli, tmp_path, source):
    random = rl.Language(rl.Grammar.random(N=4, x=0.1, T=70_000), trees=rl.Balanced(depth=1))
    language = rl.Language.from_text(source) if source else random
    language.save(tmp_path / "g.rlg")
    about = rl.write_corpus(language, tmp_path / "c.bin", sentences=50)
    result = cli("score", tmp_path / "g.rlg", tmp_path / "c.bin", "--summary", "--json")
    size = len(np.fromfile(tmp_path / "c.bin", about["dtype"]))
    assert objects(result)[0]["loss"] == pytest.approx(-language.log_prob(language.sample(50)).sum() / size)
    assert not result.err


def test_a_bin_corpus_must_suit_the_grammar(cli, file, tmp_path):
    grammar, path = file("S -> 'a' S | 'b'", "g.pcfg"), tmp_path / "c.bin"
    for text, end_token, status, cause in [
        ("S -> 'a' S [1] | 'b' [2]", True, 0, "from another language"),
        ("S -> 'b' | 'a' S", True, 0, "from another language"),
        ("S -> 'a' S | 'b'", False, 2, "marks no ends"),
    ]:
        rl.write_corpus(rl.Language.from_text(text), path, sentences=3, end_token=end_token)
        result = cli("score", grammar, path)
        assert (result.status, cause in result.err) == (status, True)
    for description in "", "[]", '{"format_version": 1, "end_token": 2, "language": 3}':
        file(description, "c.bin.json")
        assert "does not describe" in cli("score", grammar, path).err
    (tmp_path / "c.bin.json").unlink()
    for text, cause in [
        ("", "0 bytes"),
        ("\1", "1 bytes"),
        ("\1\0", "lacks the end"),
        ("\7\0\2\0", "holds 7"),
    ]:
        assert cause in cli("score", grammar, file(text, "c.bin")).err
