"""What may be replaced, what -o means, and held-out files that cannot leak."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import randlang as rl
from randlang._outputs import MARK, check_output, output_folder, output_paths

RANDOM = ("-N", 4, "-x", 0.1, "-T", 50, "--mean-length", 4)
MARKS = {".csv": b"quantity,", ".json": b'"quantities"', ".png": MARK}


def language(seed=0):
    return rl.Language(rl.Grammar.random(N=4, x=0.1, T=50, seed=seed), trees=rl.Bernoulli(mean_length=4))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sample g.pcfg -o run", "run.json is in the way"),
        ("sample g.pcfg -o mine/", "corpus.txt is in the way"),
        ("sample g.pcfg -o notes", "another kind"),
        ("sample g.pcfg -o link.txt", "is an input"),
        ("sample g.pcfg -o locked.txt", "read-only"),
        ("sample g.pcfg -o paper.txt", "is a PDF file"),
        ("sample g.pcfg -o t.bin --save-grammar t.bin.json", "different files"),
        ("sample g.pcfg -o t.bin --save-grammar old.bin.json", "JSON"),
        ("sample g.pcfg -o t.bin --save-grammar a.txt", "another kind"),
        ("sample g.pcfg -o t.bin --save-grammar a.txt/g.rlg", "not a folder"),
        ("sample g.pcfg -o t.bin --split t.bin=5", "different files"),
        ("sample g.pcfg -o t.bin --derivations --save-grammar g.rlg", "cannot hold"),
        ("sample g.pcfg --split val.bin=5", "standard output"),
        ("text -o a.txt b.txt", "another kind"),
        ("text a.txt -o old.bin.json", "description of a corpus"),
        ("text a.txt -o mine", "text.csv is in the way"),
        ("text -o reviews.csv a.txt", "holds other data"),
        ("context -o reviews.csv curve.csv", "holds other data"),
        ("treebank a.mrg -o run.json", "holds other data"),
        ("treebank -o a.mrg b.mrg", "trees"),
        ("treebank a.mrg -o numbers.csv", "numbers.csv would be taken for"),
        ("fit g.pcfg a.txt -o b.txt", "another kind"),
        ("simulate -N 4 -x 0.1 -o a.txt", "another kind"),
        ("simulate -N 4 -x 0.1 -o mine", "simulation.json is in the way"),
        ("sweep grid.toml --csv grid.toml", "is an input"),
        ("sweep -N 4 -x 0.1 --out r.txt", "names a file"),
        ("reproduce --quick --out r.txt", "names a file"),
    ],
)
def test_no_command_loses_a_file(cli, command, cause):
    Path("mine").mkdir()
    files = dict.fromkeys(["a.txt", "b.txt", "notes", "locked.txt", "mine/corpus.txt"], "owls hoot\n")
    files |= dict.fromkeys(["run.json", "mine/simulation.json"], '{"tool": "randlang", "stream_version": 1}')
    files |= dict.fromkeys(["a.mrg", "b.mrg"], "(S (N owls) (V hoot))\n")
    files |= {"g.pcfg": "S -> 'owls' 'hoot'\n", "paper.txt": "%PDF-1.7\n", "mine/text.csv": "my,data\n"}
    files |= {"grid.toml": 'N = 4\nx = 0.1\ntokens = 10\nout = "runs"\n'}
    files |= {"reviews.csv": "id,text\n1,owls hoot\n2,mice hide\n", "curve.csv": "context,loss\n1,3\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    Path("locked.txt").chmod(0o444)
    Path("link.txt").symlink_to("g.pcfg")
    rl.write_corpus(language(), "old.bin", sentences=2)
    before = contents()
    result = cli(*command.split())
    assert (result.status, result.out) == (2, "") and cause in result.err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "sample g.pcfg -o run --save-grammar language",
        "sample g.pcfg -o all/ --format parquet",
        "sample g.pcfg -o c.csv --format text",
        "sample g.pcfg -o train.bin --split val.bin=5",
        "fit g.pcfg a.txt -o g.txt",
        "text a.txt -o all",
        "treebank a.mrg -o all --no-plot",
        "fit g.pcfg a.txt -o all/",
        "context -N 4 -x 0.1 --tokens 100 --contexts 1,2 -o all --no-plot",
        "context -N 4 -x 0.1 --tokens 100 --contexts 1,2 -o c.csv --no-plot",
        "text a.txt a.txt -o r.json --no-plot",
        "text a.txt -o r.csv --no-plot",
        "simulate -N 4 -x 0.1 --tokens 100 --grammars 2 -o r.json",
        "simulate -N 4 -x 0.1 --tokens 100 --grammars 2 -o r.csv",
        "sweep -N 4 -x 0.1 --tokens 100 --grammars 2 --out runs --csv r.csv",
    ],
)
def test_a_command_replaces_its_own_files(cli, command):
    Path("g.pcfg").write_text("S -> 'owls' 'hoot'\n")
    Path("a.txt").write_text("owls hoot\n")
    Path("a.mrg").write_text("(S (N owls) (V hoot))\n")
    for _ in range(2):
        result = cli(*command.split())
        assert result.status == 0, result.err


def test_python_writers_follow_the_same_rule():
    Path("book.txt").write_text("Call me Ishmael.\n")
    for write in language().save, language().write, language().grammar.save:
        for path in "book.txt", "numbers.csv":
            with pytest.raises(ValueError, match=path):
                write(path)
    assert list(contents()) == ["book.txt"]


def test_the_meaning_of_out():
    def meant(out, marks=MARKS):
        return {str(path): suffix for path, suffix in output_paths(out, "s", marks).items()}

    for out in "run", "run_x0.03", "runs.v2", "r.txt/":
        assert meant(out) == {str(Path(out, f"s{suffix}")): suffix for suffix in MARKS}
        assert output_folder(out) == Path(out)
    for out, suffix in ("r.txt", ".csv"), ("r.JSON", ".json"), ("r.pdf", ".png"), ("r.dat", ".csv"):
        assert meant(out) == {out: suffix}
    assert meant("g", {".pcfg": MARK}) == {"g": ".pcfg"} and meant("g/", {".pcfg": MARK}) == {
        "g/s.pcfg": ".pcfg"
    }


def test_the_file_behind_standard_input_is_an_input():
    Path("a.csv").write_text("context,loss\n1,3\n")
    check_output("a.csv", ".csv", inputs=["-"])
    command = [sys.executable, "-m", "randlang", "context", "--csv", "-", "-o", "a.csv"]
    with open("a.csv") as file:
        assert b"is an input" in subprocess.run(command, stdin=file, capture_output=True).stderr


def test_the_grammar_is_saved_though_nobody_reads_the_corpus(cli, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        cli("sample", *RANDOM, "--tokens", 1e5, "--save-grammar", "g.rlg")
    assert rl.Language.read("g.rlg").parameters() == language().parameters()


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_to_python_leaves_no_partial_file(stop):
    code = f"""
import signal, randlang as rl
signal.signal({stop:d}, signal.SIG_DFL)
language = rl.Language.from_text("S -> 'a'")
stop = lambda *_: signal.raise_signal({stop:d})
rl.write_corpus(language, "c.bin", tokens=9, splits={{"d.bin": 9}}, progress=stop)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -stop and not contents()


def test_splits_are_consecutive_parts_of_one_corpus(cli):
    splits = "--split", "val.jsonl=100", "--split", "test.parquet=50"
    assert cli("sample", *RANDOM, "--tokens", 300, "-o", "train.bin", *splits).status == 0
    parts = [rl.read_corpus(name) for name in ("train.bin", "val.jsonl", "test.parquet")]
    for part, size in zip(parts, (300, 100, 50), strict=True):
        assert sum(map(len, part[:-1])) < size <= sum(map(len, part))
    joined = [" ".join(words) for part in parts for words in part]
    assert joined == language().sample(len(joined)).lines()
    assert json.loads(Path("val.jsonl.json").read_text())["first"] == len(parts[0])


@pytest.mark.parametrize("train", ["train.bin", "train.parquet", "train_03.txt"])
def test_a_held_out_file_cannot_repeat_the_training_file(cli, train):
    cli("sample", *RANDOM, "--tokens", 300, "-o", train, "--save-grammar", "l.rlg")
    before = contents()
    for arguments in ("-o", "val.bin"), ("-o", "val.bin", "--seed", 0), ("-o", "b.txt", "--first", 5):
        assert "would repeat the sentences" in cli("sample", "l.rlg", *arguments).err
    assert "another grammar seed" in cli("sample", *RANDOM, "--seed", 1, "-o", "val.bin").err
    assert "another grammar" in cli("sample", "-N", 4, "-x", 0.1, "-o", "val.bin").err
    assert contents() == before
    for arguments in (
        ("l.rlg", "-o", "val.bin", "--seed", 1),
        ("l.rlg", "-o", "test.bin", "--first", 1000),
        ("l.rlg", "-o", "copy.txt", "--seed", 0),
        (*RANDOM, "--seed", 1, "-o", "other_val.bin"),
        (*RANDOM[:6], "--length", 9, "--grammar-seed", 0, "--seed", 2, "-o", "dev.bin"),
    ):
        result = cli("sample", *arguments)
        assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize(
    ("train", "held_out"),
    [
        ("d/train/", "d/val/"),
        ("train/a.bin", "Test/a.bin"),
        ("train_1M.bin", "val.bin"),
        ("trainset", "valset"),
    ],
)
@pytest.mark.parametrize("seed", [(), ("--seed", 3)])
def test_roles_are_kept_apart_however_the_files_are_laid_out(cli, train, held_out, seed):
    for _ in range(2):
        assert cli("sample", *RANDOM, *seed, "-o", train).status == 0
    before = contents()
    assert "would repeat the sentences" in cli("sample", *RANDOM, *seed, "-o", held_out).err
    assert contents() == before
    assert cli("sample", *RANDOM, *seed, "--first", 10, "-o", held_out).status == 0


def test_a_folders_role_counts_only_between_folders(cli, monkeypatch):
    cli("sample", *RANDOM, "-o", "train/")
    Path("dev").mkdir()
    monkeypatch.chdir("dev")
    assert "another grammar seed" in cli("sample", *RANDOM, "--seed", 1, "-o", "corpus.txt").err
    for name in "train.bin", "copy.bin":
        assert cli("sample", *RANDOM, "--seed", 2, "-o", name).status == 0


@pytest.mark.parametrize("name", ["c.bin", "c.txt", "c.parquet"])
def test_scoring_with_the_wrong_random_grammar_is_pointed_out(cli, name):
    rl.write_corpus(language(), name, sentences=3)
    for seed in 0, 1:
        language(seed).save("l.rlg")
        assert ("from another language" in cli("score", "l.rlg", name).err) == bool(seed)


def test_figures_of_the_first_release_are_replaced_and_a_users_are_not():
    from matplotlib.figure import Figure

    names = "s.png", "s.pdf"
    for name in names:
        Figure(figsize=(1, 1)).savefig(name, dpi=160)
    for name in names:
        check_output(name, name[1:], mark=MARK)
    Figure(figsize=(1, 1)).savefig("s.png", dpi=150)
    for name in names:
        with pytest.raises(ValueError, match="in the way"):
            check_output(name, name[1:], mark=MARK)


def test_python_is_guarded_too():
    rl.write_corpus(language(), "val.bin", sentences=10, first=100, seed=42)
    with pytest.raises(ValueError, match="would repeat"):
        rl.write_corpus(language(), "train.bin", tokens=1e4, seed=42)
    assert set(contents()) == {"val.bin", "val.bin.json"}
    rl.write_corpus(language(), "train.bin", sentences=100, seed=42)
    with pytest.warns(UserWarning, match="val.bin is from another grammar"):
        rl.write_corpus(language(1), "train.bin", sentences=100)
    rl.write_corpus(language(2), "train.bin", sentences=100, splits={"val.bin": 10})
    assert list(map(" ".join, rl.read_corpus("val.bin"))) == language(2).sample(10, first=100).lines()


def test_a_run_that_fails_keeps_the_grammar_of_the_older_corpus(cli):
    cli("sample", *RANDOM, "-o", "a.txt", "--save-grammar", "g.rlg")
    Path("small.pcfg").write_text("S -> 'a' | 'b'")
    before = contents()
    sizes = "--sentences", 1, "--distinct", "--split", "b.txt=9"
    failed = cli("sample", "small.pcfg", *sizes, "-o", "a.txt", "--save-grammar", "g.rlg")
    assert "different sentences" in failed.err and contents() == before
