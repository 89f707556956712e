import json
import pickle
from collections import Counter

import numpy as np
import pytest

import randlang as rl

SMALL = ["-N", "4", "-x", "0.1", "-T", "12", "--mean-length", "3"]


def test_one_command_writes_what_nanogpt_reads(cli, tmp_path):
    assert cli("sample", *SMALL, "--sentences", "200", "--nanogpt", tmp_path).status == 0
    language, meta = (
        rl.Language.read(tmp_path / "language.rlg"),
        pickle.loads((tmp_path / "meta.pkl").read_bytes()),
    )
    tokens = np.concatenate([np.fromfile(tmp_path / name, np.uint16) for name in ("train.bin", "val.bin")])
    assert (
        "".join(meta["itos"][token] for token in tokens.tolist()).split(" \n")[:-1]
        == language.sample(220).lines()
    )
    assert (meta["vocab_size"], meta["stoi"]["\n"]) == (13, 12)
    assert "1" not in meta["stoi"]  # The prompt "11" must fail, and not become two words.

    for name in "val.bin", "val.bin.json":
        (tmp_path / name).unlink()
    rl.write_corpus(rl.Language.from_text("S -> 'a' S | 'b'"), tmp_path / "train.bin", sentences=5)
    meta = pickle.loads((tmp_path / "meta.pkl").read_bytes())
    assert (meta["vocab_size"], [meta["stoi"][letter] for letter in "\nab"]) == (3, [2, 0, 1])


def test_nanogpt_never_gets_32_bit_tokens_by_default(cli, tmp_path):
    wide = ["sample", "-N", "4", "-x", "0.1", "-T", "65536", "--sentences", "5"]
    for where in ["--nanogpt", tmp_path], ["-o", tmp_path / "train.bin"], ["-o", tmp_path / "val.bin"]:
        result = cli(*wide, *where)
        assert result.status == 2 and "16-bit" in result.err and not list(tmp_path.iterdir())
    assert cli(*wide, "-o", tmp_path / "train.bin", "--allow-uint32").status == 0
    assert json.loads((tmp_path / "train.bin.json").read_text())["dtype"] == "uint32"


@pytest.mark.parametrize("name", ["train.bin", "val.bin", "meta.pkl", "tokenizer.json"])
def test_other_peoples_files_are_kept(cli, tmp_path, name):
    (tmp_path / name).write_bytes(theirs := pickle.dumps({"vocab_size": 65}))
    option = "--save-tokenizer" if name == "tokenizer.json" else "--nanogpt"
    result = cli("sample", *SMALL, "--tokens", "100", option, tmp_path)
    assert result.status == 2 and "in the way" in result.err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [theirs]


@pytest.mark.parametrize("option", ["--distinct", "--disjoint", "--first=0"])
def test_a_test_split_shares_no_sentence_if_asked(cli, tmp_path, option):
    train, test = tmp_path / "train.txt", tmp_path / "test.bin"
    assert (
        cli("sample", *SMALL, "--sentences", 300, option, "-o", train, "--split", f"{test}=100").status == 0
    )
    first, second = (Counter(map(tuple, rl.read_corpus(path))) for path in (train, test))
    both = first.keys() & second.keys()
    assert (first.total(), second.total()) == (300, 100)
    assert (len(first) == 300) == (option == "--distinct")
    assert (not both) == (len(second) == 100) == (option != "--first=0")
    assert json.loads(cli("overlap", train, test, "--json").out) == {
        "sentences": [300, 100],
        "tokens": [sum(map(len, one.elements())) for one in (first, second)],
        "distinct": [len(first), len(second)],
        "shared_sentences": [sum(one[words] for words in both) for one in (first, second)],
        "shared_tokens": [sum(one[words] * len(words) for words in both) for one in (first, second)],
        "shared": len(both),
        "longest": max(map(len, both), default=0),
    }
    assert ("No sentence is in both" in cli("overlap", train, test).out) == (not both)


def test_later_draws_may_be_the_very_sentences_of_a_distinct_file(cli, tmp_path):
    assert cli("sample", *SMALL, "--distinct", "--sentences", 50, "-o", tmp_path / "train.txt").status == 0
    later = ["sample", *SMALL, "--first", 50, "-o", tmp_path / "test.txt"]
    assert "would repeat" in cli(*later).err
    assert cli(*later, "--distinct").status == 0


def test_overlap_matches_words_by_name(tmp_path):
    one, other = (
        rl.Language.from_text(f"S -> {text}") for text in ("'New York' | '('", "'c' | '(' | 'New York'")
    )
    for name in "a.txt", "a.trees", "a.bin", "a.parquet":
        rl.write_corpus(one, tmp_path / name, sentences=20)
        assert rl.corpus_overlap(tmp_path / name, other.sample(40)).shared == 2
    assert rl.corpus_overlap([[0], [0], [1, 1]], other.sample(40), language=one).shared_sentences[0] == 2
    with pytest.raises(ValueError, match="give their language"):
        rl.corpus_overlap([[0]], other.sample(40))


def test_overlap_takes_ids_only_where_they_are_the_words(tmp_path):
    corpus = rl.ensembles.RandomHierarchy(8, 2, 2, 2).draw().sample(5)
    assert rl.corpus_overlap(corpus.tokens.reshape(5, 4), corpus).shared_sentences == (5, 5)
    (tmp_path / "typed.txt").write_text("owls hoot\n")
    with pytest.raises(ValueError, match="give their language"):
        rl.corpus_overlap([[0, 1]], tmp_path / "typed.txt")
