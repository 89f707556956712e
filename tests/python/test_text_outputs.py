"""The files that `text`, `treebank` and `context` write."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import randlang as rl

INPUTS = {
    "text": ("=a.txt", "one two two three three three\n" * 30, "csv"),
    "treebank": ("a.mrg", "(S (N owls) (V hoot))\n", "pcfg"),
    "context": ("a.csv", "context,loss\n1,3\n2,2\n", "csv"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "savefig", lambda self, file, format, **_: file.write(format.encode()))
    for name, content, _ in INPUTS.values():
        Path(name).write_text(content)


def made():
    return {str(path) for path in Path().rglob("*.*")} - {name for name, *_ in INPUTS.values()}


@pytest.mark.parametrize("command", INPUTS)
def test_the_default_figure_replaces_no_file(cli, command):
    Path(f"randlang-{command}.png").write_text("mine")
    os.symlink("nowhere", f"randlang-{command}-2.png")
    assert f"wrote randlang-{command}-3.png" in cli(command, INPUTS[command][0]).err
    assert Path(f"randlang-{command}.png").read_text() == "mine" and len(made()) == 3


@pytest.mark.parametrize("command", INPUTS)
def test_out_takes_a_folder_or_one_file(cli, command):
    source, _, data = INPUTS[command]
    assert cli(command, source, "--out", "all", "--no-plot").status == 0
    assert cli(command, source, "--out", "all").status == 0
    assert made() == {f"all/{command}.{kind}" for kind in (data, "json", "png")}
    printed = cli(command, source, "--json", "-o", "one.json").out
    assert json.loads(printed) == json.loads(Path("one.json").read_text()) and len(made()) == 4


def test_the_table_of_texts_has_a_row_for_each(cli):
    cli("text", "=a.txt", "a.mrg", "-o", "table.csv", "--no-plot")
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert [(row["file"], row["tokens"]) for row in rows] == [("'=a.txt", "180"), ("a.mrg", "2")]
    assert rows[0]["zipf_to"] == "3" and rows[0]["heaps_exponent"] == "" and "too short" in rows[0]["reasons"]


@pytest.mark.parametrize(
    ("option", "path", "cause"),
    [
        ("-o", "=a.txt", "is an input"),
        ("-o", "a.csv/x", "not a folder"),
        ("-o", "-", "needs the name"),
        ("--plot", "a.gif", "must end in"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(cli, option, path, cause):
    result = cli("text", "=a.txt", option, path)
    assert result.status == 2 and cause in result.err and not result.out and not made()


def test_files_are_written_though_nobody_reads_the_table(cli, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        cli("treebank", "a.mrg", "-o", "g.pcfg", "--no-plot")
    assert rl.Language.read("g.pcfg").log_prob(["owls hoot"]) == 0


def test_an_earlier_figure_is_not_read_as_a_text():
    Path("books").mkdir()
    Path("books/chapter").write_text("one two")
    Path("books/randlang-text-2.png").write_bytes(b"\x89PNG\0")
    assert rl.text.Text.read("books").tokens == 2


def test_a_terminal_gets_as_many_files_side_by_side_as_fit(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("text", *["=a.txt"] * 5, "--no-plot").out.count("encoding") == 3


def test_a_generator_of_texts_is_not_used_up_in_silence():
    with pytest.raises(ValueError, match="give a list of texts"):
        rl.text.compare(rl.text.Text.from_string(text) for text in ("a b", "b c"))
