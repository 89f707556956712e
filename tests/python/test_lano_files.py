"""Grammars in Allen-Zhu and Li's JSON layout."""

import gzip
import json

import numpy as np
import pytest

import randlang as rl


def config(**changes):
    bodies = [[[[0, 1], [1, 1, 0]]], [[[0], [0], [1, 1]], [[1, 0]]], [None, None]]
    numbers = changes.pop("idx", [[8], [6, 7], [1, 2]])
    nodes = [[{"depth": t, "name": "AA", "children": one} for one in row] for t, row in enumerate(bodies)]
    return {
        "depth": 2,
        "num_sym": 2,
        "deg_min": 1,
        "sizes": [1, 2, 2],
        "idx": numbers,
        "all": nodes,
    } | changes


def test_it_is_read_as_published_and_as_people_save_it(tmp_path, cli):
    text = json.dumps(config())
    files = {
        "g.json": text.encode(),
        "pretty.txt": json.dumps(config(), indent=2, sort_keys=True)
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
        "g.json.gz": gzip.compress(text.encode("utf-16")),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        language = rl.Language.read(tmp_path / name)
        assert language.word_names == ("1", "2") and language.symbol_names[:3] == ("8", "6", "7")
        assert np.exp(language.log_prob(["1 2 1", "2 1 2 1 2 2"])) == pytest.approx([1 / 3, 1 / 6])
    assert language.mean_length == pytest.approx(13 / 3)
    assert rl.Language.from_text(language.to_text()).log_prob(["1 2 1"]) == pytest.approx(-np.log(3))
    assert rl.Language.read(tmp_path / "g.json", start="7").sample(1).lines() == ["2 1"]
    assert cli("sample", tmp_path / "g.json").out.splitlines() == language.sample(10).lines()


@pytest.mark.parametrize(("mode", "chance"), [("overlap", 1 / 8), ("overlap-NU1", 4 / 27)])
def test_bags_of_words(mode, chance, tmp_path):
    bags = {"multi_vocab": mode, "vocab_size": 4, "content_map": [[1, 2], [2, 3]]}
    (tmp_path / "g.json").write_text(json.dumps(config(idx=[[12], [10, 11], [8, 9]], **bags)))
    language = rl.Language.read(tmp_path / "g.json")
    assert language.alphabet_sizes == (1, 2, 2, 4)
    assert np.exp(language.log_prob(["2 3 1"])) == pytest.approx(chance / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(config(), indent=1)[:300], r"g.json, line \d+: damaged JSON"),
        (json.dumps(config(idx=[[8], [6], [1, 2]])), "the same symbols"),
        (json.dumps(config()).replace("[[1, 0]]", "null"), r'"children" in all\[1\]\[1\]'),
        (json.dumps(config()).replace("[[1, 0]]", "[[1, 2]]"), "g.json: layer 1 has the child 2"),
        (json.dumps(config()).replace("[[1, 0]]", '[[1, "x"]]'), "a child must be"),
        (json.dumps(config(content_depth=1)), "not read"),
    ],
    ids=range(6),
)
def test_bad_files(text, message, tmp_path):
    (tmp_path / "g.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        rl.Language.read(tmp_path / "g.json")


def test_json_under_a_comment_is_called_json():
    with pytest.raises(ValueError, match="JSON with other text around it"):
        rl.Language.from_text('// cfg3f\n{\n  "num_sym": 3\n}')
