import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow.parquet as pq
import pytest

import randlang as rl

SAMPLE = [sys.executable, "-m", "randlang", "sample", "-N", "40", "-x", "0.1"]


def language(T=1000):
    return rl.Language(rl.Grammar.random(40, x=0.1, T=T, y=0.3, seed=3))


def tree(shape, rules, hidden, words):
    if next(shape):
        return f"({next(rules)[0]} {tree(shape, rules, hidden, words)} {tree(shape, rules, hidden, words)})"
    return f"({next(hidden)} {next(words)})"


@pytest.mark.parametrize("T", [27, 65536, 10**6, 10**9])
def test_text_and_binary_hold_the_sampled_corpus(tmp_path, T):
    corpus = language(T).sample(tokens=100_000, seed=2)
    for name in "c.txt", "c.bin":
        rl.write_corpus(language(T), tmp_path / name, tokens=100_000, seed=2)
    assert (tmp_path / "c.txt").read_text() == "".join(" ".join(map(str, s.tolist())) + "\n" for s in corpus)
    about = json.loads((tmp_path / "c.bin.json").read_text())
    flat = np.memmap(tmp_path / "c.bin", about["dtype"], "r")
    assert np.array_equal(flat, np.insert(corpus.tokens.astype(int), corpus.offsets[1:], T))
    assert (about["sentences"], about["tokens"], about["end_token"]) == (len(corpus), len(corpus.tokens), T)


def test_the_description_makes_the_corpus_again(cli, tmp_path):
    path = tmp_path / "c.bin"
    options = "-N 1e6 --eps-d 0.01 -T 50 --depth 3 --root uniform --seed 4 --grammar-seed 9 --first 7"
    assert cli("sample", *options.split(), "--tokens", "1e3", "--no-end-token", "-o", path).status == 0
    about = json.loads((tmp_path / "c.bin.json").read_text())
    given = about["language"]
    trees = getattr(rl, given["trees"].pop("law"))(**given["trees"])
    again = rl.Language(rl.Grammar.random(**given["grammar"]), trees=trees, root=given["root"])
    corpus = again.sample(about["sentences"], seed=about["seed"], first=about["first"])
    assert np.array_equal(np.fromfile(path, about["dtype"]), corpus.tokens)
    assert about["format_version"] == 1


def test_formats_agree_on_derivations(tmp_path):
    for name in "c.jsonl", "c.parquet", "c.trees":
        rl.write_corpus(language(), tmp_path / name, sentences=200, derivations=True)
    rows = [json.loads(line) for line in (tmp_path / "c.jsonl").read_text().splitlines()]
    table = pq.read_table(tmp_path / "c.parquet")
    corpus = language().sample(200, derivations=True)
    assert table.to_pylist() == rows
    assert [rule for row in rows for rule in row["rules"]] == corpus.rules.tolist()
    trees = [tree(*(iter(row[key]) for key in ("shape", "rules", "hidden", "tokens"))) for row in rows]
    assert (tmp_path / "c.trees").read_text().splitlines() == trees == corpus.brackets()
    assert json.loads(table.schema.metadata[b"randlang"])["language"]["grammar"]["seed"] == 3


def test_a_stream_of_many_parts_is_one_corpus():
    whole = language().sample(tokens=9e6, seed=1)
    for size in {"tokens": 9e6}, {"sentences": len(whole)}:
        parts = list(language().stream(**size, seed=1))
        assert len(parts) > 2
        assert np.array_equal(np.concatenate([part.tokens for part in parts]), whole.tokens)


def test_names_stay_text(tmp_path):
    named = rl.Language.from_text("""S -> 'say "hi"' '(' 'é' [0.5] | [0.5]""")
    for name in "c.jsonl", "c.trees":
        rl.write_corpus(named, tmp_path / name, sentences=20)
    rows = {tuple(json.loads(line)["tokens"]) for line in (tmp_path / "c.jsonl").read_bytes().splitlines()}
    assert rows == {(), ('say "hi"', "(", "é")}
    text = (tmp_path / "c.trees").read_text("utf-8")
    assert text.count("(") == text.count(")") and "-LRB-" in text
    assert set(named.sample(20).lines()) == {"", 'say_"hi" ( é'}


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen(
        [*SAMPLE, "--tokens", "1e15"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert run.stdout.readline()
        run.stdout.close()
        assert (run.wait(60), run.stderr.read()) == (0, b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_the_older_file(tmp_path, stop):
    path = tmp_path / "c.txt"
    path.write_text("older")
    command = [*SAMPLE, "-N", "1e9", "--tokens", "1e15", "-o", path]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as run:
        while run.poll() is None and not any(file.stat().st_size for file in tmp_path.glob(".*.partial")):
            time.sleep(0.01)
        run.send_signal(stop)
        assert run.wait(60) == 128 + stop
    assert os.listdir(tmp_path) == ["c.txt"] and path.read_text() == "older"


def test_an_interrupted_parquet_stream_has_no_footer(capfdbinary):
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rl.write_corpus(language(), "-", format="parquet", sentences=10, progress=stop)
    sys.stdout.flush()
    assert not capfdbinary.readouterr().out[4:].endswith(b"PAR1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-N 40 -x 0", "x must be"),
        ("-N 40 -x nan", "nan"),
        ("-N 40 -x 0.1 --eps-d 0.1", "not both"),
        ("-N 40 -x 0.1 --p-emit 0.5", "p_emit must be above 1/2"),
        ("-N 1 -x 0.1", "N must be"),
        ("-N 2e9 -x 0.1", "N must be"),
        ("-N 4.5 -x 0.1", "whole number"),
        ("-N 40 -x 0.1 --root 40", "root must be"),
        ("-N 40 -x 0.1 --derivations", "cannot hold"),
        ("-N 40 -x 0.1 -o c.csv", "names no format"),
        ("-N 40 -x 0.1 -o /dev/full --tokens 1e5", "No space"),
        ("-x 0.1", "give -N"),
        ("missing.pcfg", "missing.pcfg"),
    ],
)
def test_bad_arguments_get_one_line(cli, arguments, cause):
    result = cli("sample", *arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(
    ("rules", "trees"),
    [
        ("S -> A | B |\nA -> 'x' 'y' 'z'\nB -> 'y'", {"(S (A x y z))", "(S (B y))", "(S)"}),
        ("S -> A | B\nA -> B B\nB -> 'y'", {"(S (A (B y) (B y)))", "(S (B y))"}),
        ("S -> B B | 'x'\nB -> 'y'", {"(S (B y) (B y))", "(S x)"}),
    ],
)
def test_derivations_are_written_in_the_grammars_own_rules(tmp_path, rules, trees):
    named = rl.Language.from_text(rules)
    for name in "c.jsonl", "c.parquet", "c.trees":
        rl.write_corpus(named, tmp_path / name, sentences=30, derivations=True)
    lines = (tmp_path / "c.trees").read_text().splitlines()
    rows = [json.loads(line) for line in (tmp_path / "c.jsonl").read_text().splitlines()]

    def bracketed(steps):
        head, body, _ = named.rules[next(steps)]
        return f"({' '.join([head, *(name if is_word else bracketed(steps) for name, is_word in body)])})"

    assert set(lines) == trees and lines == [bracketed(iter(row["derivation"])) for row in rows]
    for row in rows:
        row["tokens"] = list(map(named.word_names.index, row["tokens"]))
    assert pq.read_table(tmp_path / "c.parquet").to_pylist() == rows
