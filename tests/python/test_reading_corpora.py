"""Whatever randlang writes, it reads: whole, by name, and checked."""

import gzip
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import randlang as rl
from randlang.inference import loss_floor, window_log_probs

RELEASED = ["txt", "jsonl", "trees", "parquet", "bin"]
SUFFIXES = [*RELEASED, "arrow"]
RULES = "S -> A S [2] | A [2] | [1]\nA -> {}\n"
WORDS = ["'New York' [1]", "'(' [2]", "'1' [3]", "'New' [1]", "'York' [1]", "'a\u00a0b' [1]"]
NAMED = rl.Language.from_text(RULES.format(" | ".join(WORDS)))
REORDERED = rl.Language.from_text(RULES.format(" | ".join(WORDS[::-1])))
RANDOM = rl.Language(rl.Grammar.random(N=4, x=0.05, T=6, seed=1), trees=rl.Bernoulli(mean_length=3))
ANOTHER = "ignore:.*another language"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, language in ("named", NAMED), ("reordered", REORDERED), ("random", RANDOM):
        language.save(f"{name}.rlg")


def column(result, key):
    assert result.status == 0, result.err
    return [json.loads(line)[key] for line in result.out.splitlines()]


def stream(language, sentences):
    corpus = language.sample(sentences)
    return np.insert(corpus.tokens, corpus.offsets[1:], language.vocabulary_size)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("writer", "reader"), [(RANDOM, "random.rlg"), (NAMED, "reordered.rlg")])
def test_score_and_parse_read_every_format_by_name(cli, suffix, writer, reader):
    rl.write_corpus(writer, path := f"c.{suffix}", sentences=40)
    corpus = writer.sample(40)
    assert column(cli("score", reader, path, "--json"), "log_prob") == pytest.approx(writer.log_prob(corpus))
    assert column(cli("parse", reader, path, "--json"), "log_prob") == pytest.approx(
        writer.parse(corpus).log_prob
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_fit_reads_every_format(cli, suffix):
    rl.write_corpus(RANDOM, path := f"c.{suffix}", sentences=40)
    options = "--iterations", 1, "--json", "-o", "g.rlg"
    (curve,) = column(cli("fit", "random.rlg", path, *options), "log_likelihood")
    assert curve[0] == pytest.approx(RANDOM.log_prob(RANDOM.sample(40)).sum(), rel=1e-5)
    (curve,) = column(cli("fit", path, "-N", 2, *options), "log_likelihood")
    assert curve[-1] == pytest.approx(rl.Language.read("g.rlg").log_prob(RANDOM.sample(40)).sum(), rel=1e-4)


@pytest.mark.filterwarnings(ANOTHER)
@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("writer", "reader"), [(RANDOM, RANDOM), (NAMED, REORDERED)])
def test_the_floor_is_the_same_from_every_format(suffix, writer, reader):
    rl.write_corpus(writer, path := f"c.{suffix}", sentences=60)
    expected = loss_floor(writer, stream(writer, 60), context=4).value
    assert loss_floor(reader, path, context=4).value == pytest.approx(expected)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_corpus_is_read_compressed_without_its_description(suffix):
    rl.write_corpus(RANDOM, path := Path(f"c.{suffix}"), sentences=20)
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert rl.read_corpus(f"{path}.gz", language=RANDOM) == [
        line.split() for line in RANDOM.sample(20).lines()
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("described", [True, False])
def test_a_corpus_that_is_cut_short_is_refused(cli, suffix, described):
    rl.write_corpus(RANDOM, path := Path(f"c.{suffix}"), sentences=20)
    whole = path.read_bytes()
    cuts = {2, 4, 8, len(whole) // 2} if described else {4}
    if not described:
        Path(f"{path}.json").unlink(missing_ok=True)
        if suffix == "txt":  # Nothing tells it from a shorter text.
            cuts = {0}
        if suffix == "bin":
            cuts = {2}
    for cut in cuts:
        path.write_bytes(whole[: len(whole) - cut])
        for options in (), ("--context", 4):
            assert cli("score", "random.rlg", path, "--summary", *options).status == (2 if cut else 0)


def test_a_bin_cut_between_sentences_is_refused(cli):
    rl.write_corpus(RANDOM, "c.bin", sentences=20)
    stream(RANDOM, 19).tofile("c.bin")
    assert "cut short" in cli("score", "random.rlg", "c.bin").err


def test_tokens_without_ends_give_no_floor():
    rl.write_corpus(RANDOM, "c.bin", sentences=200, end_token=False)
    with pytest.raises(ValueError, match="marks no ends"):
        loss_floor(RANDOM, "c.bin", context=8)
    Path("c.bin.json").unlink()
    for tokens in "c.bin", np.fromfile("c.bin", np.uint16):
        with pytest.raises(ValueError, match="no ends"):
            loss_floor(RANDOM, tokens, context=8)


def test_sentences_of_one_length_need_no_ends():
    language = rl.Language(RANDOM.grammar, trees=rl.Balanced(2))
    rl.write_corpus(language, "c.bin", sentences=9, end_token=False)
    assert rl.read_corpus("c.bin") == [line.split() for line in language.sample(9).lines()]


@pytest.mark.parametrize("suffix", ["bin", "parquet"])
def test_no_flipped_bit_changes_a_word_silently(suffix):
    rl.write_corpus(NAMED, path := Path(f"c.{suffix}"), sentences=300)
    whole, expected = path.read_bytes(), rl.read_corpus(path)
    refused = 0
    for bit in np.random.default_rng(0).integers(8 * len(whole), size=150).tolist():
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            assert rl.read_corpus(path) == expected
        except ValueError:
            refused += 1
    assert refused > 75


def test_windows_are_spread_over_the_whole_file():
    language = rl.Language.from_text("S -> 'a' [9] | 'b' [1]")
    tokens = np.array([0, 2] * 1000 + [1, 2] * 1000)
    losses = -window_log_probs(language, [[0, 2, 0], [1, 2, 1]])[:, 1:].mean(axis=1)
    assert losses == pytest.approx([-math.log(0.9) / 2, -math.log(0.1) / 2])
    assert loss_floor(language, tokens, context=2).value == pytest.approx(losses.mean(), abs=0.002)


def test_another_grammar_of_the_ensemble_gives_no_floor():
    other = rl.Language(rl.Grammar.random(N=4, x=0.05, T=6, seed=2), trees=RANDOM.trees)
    for path in "c.bin", "c.parquet":
        rl.write_corpus(other, path, sentences=20)
        with pytest.raises(ValueError, match="gives no floor"):
            loss_floor(RANDOM, path, context=4)


def test_a_text_saved_again_on_windows_still_matches_its_description():
    rl.write_corpus(RANDOM, path := Path("c.txt"), sentences=20)
    expected = rl.read_corpus(path, language=RANDOM)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert rl.read_corpus(path, language=RANDOM) == expected


def test_sentences_that_look_like_another_format_are_sentences():
    Path("c").write_text("( ( a ) ( a ) )\n( a )\n")
    dyck = rl.Language.from_text("S -> '(' S ')' [1] | S S [1] | 'a' [3]")
    assert rl.read_corpus("c", language=dyck)[1] == ["(", "a", ")"]
    Path("c").write_text("".join(f"{i} {99 - i}\n" for i in range(40)))
    assert rl.read_corpus("c")[1] == ["1", "98"]


def test_tables_that_other_programs_wrote_are_read_or_their_columns_named():
    rl.write_corpus(NAMED, "c.parquet", sentences=20)
    pq.write_table(pq.read_table("c.parquet").slice(5), "part.parquet")
    assert rl.read_corpus("part.parquet") == rl.read_corpus("c.parquet")[5:]
    pyarrow.feather.write_feather(pa.table({"tokens": [["owls", "hoot"]]}), "c.feather")
    assert rl.read_corpus("c.feather") == [["owls", "hoot"]]
    pq.write_table(pa.table({"loss": [1.0]}), "other.parquet")
    with pytest.raises(ValueError, match="without a column called tokens: it has loss"):
        rl.read_corpus("other.parquet")


def test_arrow_holds_the_table_that_parquet_does():
    for path in "c.arrow", "c.parquet":
        rl.write_corpus(RANDOM, path, sentences=20, derivations=True)
    assert pa.ipc.open_stream("c.arrow").read_all().to_pylist() == pq.read_table("c.parquet").to_pylist()


def test_words_that_text_could_not_tell_apart_are_refused():
    language = rl.Language.from_text("S -> 'a b' | 'a_b'")
    with pytest.raises(ValueError, match="written alike"):
        rl.write_corpus(language, "c.txt", sentences=9)
    rl.write_corpus(language, "c.jsonl", sentences=9)
    assert {word for (word,) in rl.read_corpus("c.jsonl")} == {"a b", "a_b"}


@pytest.mark.parametrize("suffix", RELEASED)
@pytest.mark.parametrize("grammar", ["random.rlg", "named.pcfg"])
def test_corpora_of_the_first_release_open_whole(cli, data, suffix, grammar):
    old = shutil.copytree(data / "format1/corpora", Path("old"))
    language, path = rl.Language.read(old / grammar), (old / grammar).with_suffix(f".{suffix}")
    result = cli("score", old / grammar, path, "--json")
    assert column(result, "log_prob") == pytest.approx(language.log_prob(language.sample(12, seed=3)))
    assert "warning" not in result.err
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:-3]) or path.read_bytes()[:-8])
    assert "cut short" in cli("score", old / grammar, path).err


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_counts_the_words_of_every_format_and_checks_them(cli, suffix):
    language = rl.Language.from_text("S -> 'owls' V\nV -> 'hoot' | 'see' S")
    about = rl.write_corpus(language, path := Path(f"c.{suffix}"), sentences=20)
    assert column(cli("text", path, "--json"), "tokens") == [about["tokens"]]
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-2]))
    assert cli("text", path, "--json").status == 2


@pytest.mark.parametrize("suffix", ["txt", "trees", "jsonl"])
def test_awkward_words_come_back(cli, suffix):
    words = ["a\\", "-NONE-", "#", "\u2028", "*T*", "<p>", "a\x85b", '"', "\ufeffa"]
    language = rl.Language.from_rules([("S", [(word, True), ("x", True)], 0.0) for word in words])
    language.save("g.rlg")
    rl.write_corpus(language, path := f"c.{suffix}", sentences=60)
    assert column(cli("score", "g.rlg", path, "--json"), "log_prob") == pytest.approx(
        [-math.log(len(words))] * 60
    )


@pytest.mark.parametrize("name", ["c.bin", "c.txt"])
def test_a_corpus_keeps_its_description_when_it_is_compressed(name):
    language = rl.Language.from_text("S -> 'a' 'b'")
    rl.write_corpus(language, name, sentences=4)
    data, packed = Path(name).read_bytes(), Path(f"{name}.gz")
    Path(name).unlink()
    packed.write_bytes(gzip.compress(data))
    assert rl.read_corpus(packed) == [["a", "b"]] * 4
    packed.write_bytes(gzip.compress(data[: len(data) // 2]))
    with pytest.raises(ValueError, match=f"cut short.*delete {name}.json"):
        rl.read_corpus(packed)


@pytest.mark.parametrize("suffix", ["bin", "parquet", "arrow"])
@pytest.mark.parametrize("words", [6, 10**9])
def test_sentences_are_whole_across_the_pieces_of_a_file(monkeypatch, suffix, words):
    monkeypatch.setattr("randlang.formats.corpus_bin._PIECE", 7)
    for module in "parquet", "arrow":
        monkeypatch.setattr(f"randlang.formats.corpus_{module}.BATCH_ROWS", 7)
    language = rl.Language(rl.Grammar.random(N=4, x=0.1, T=words, y=0.1))
    rl.write_corpus(language, f"c.{suffix}", sentences=50)
    assert list(map(" ".join, rl.read_corpus(f"c.{suffix}"))) == language.sample(50).lines()


@pytest.mark.parametrize("row", [None, [1, None]])
def test_a_missing_token_is_refused_by_its_row(row):
    pq.write_table(pa.table({"tokens": [[1], row]}), "c.parquet")
    with pytest.raises(ValueError, match=r"c\.parquet, row 2"):
        rl.read_corpus("c.parquet")


def test_a_changed_token_of_an_arrow_file_is_refused():
    rl.write_corpus(RANDOM, "c.arrow", sentences=20)
    data = bytearray(Path("c.arrow").read_bytes())
    data[data.rindex(RANDOM.sample(20).tokens.tobytes())] ^= 1
    Path("c.arrow").write_bytes(data)
    with pytest.raises(ValueError, match=r"c\.arrow is cut short or changed: its checksum"):
        rl.read_corpus("c.arrow")


def test_typed_text_has_no_blank_sentences_and_one_spelling_of_an_accent():
    Path("a.txt").write_text("cafe\u0301 au lait\n  \n\n", "utf-8")
    assert rl.read_corpus("a.txt") == [["cafe\u0301", "au", "lait"]]
    assert rl.corpus_overlap("a.txt", [["café", "au", "lait"]]).shared == 1


def test_mistaken_arguments_are_named():
    with pytest.raises(ValueError, match="language"):
        rl.read_corpus("a.txt", language="g.rlg")
    with pytest.raises(TypeError, match="cannot be sliced"):
        RANDOM.sample(3)[:2]


def test_a_vocabulary_beyond_any_token_is_damage(tmp_path):
    rl.write_corpus(rl.Language(rl.Grammar.random(3, x=0.1)), tmp_path / "a.bin", sentences=2)
    about = tmp_path / "a.bin.json"
    about.write_text(json.dumps(json.loads(about.read_text()) | {"vocabulary_size": 2**32}))
    with pytest.raises(ValueError, match=r"a\.bin\.json does not describe a corpus"):
        rl.read_corpus(tmp_path / "a.bin")
