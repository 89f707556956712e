"""A sweep's folder: those of the first release, damaged ones, and what a sweep may replace."""

import random
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import randlang as rl
from randlang.sweeps import averages

GRID = {"N": [4, 6], "x": [0.02, 0.5], "tokens": 200, "seed": 3}


def test_a_folder_of_the_first_release_opens_whole_and_resumes(data, tmp_path):
    """sweep.csv is that release's own export of the folder."""
    out = shutil.copytree(data / "format1" / "sweep", tmp_path / "sweep")
    expected = pd.read_csv(data / "format1" / "sweep.csv", engine="pyarrow", dtype={"root": str})
    assert_frame_equal(rl.read_sweep(out), expected, check_dtype=False, check_exact=True)
    assert rl.read_sweep(out, curve="zipf")[["at", "value"]].sum().tolist() == [186, 2708]
    assert rl.read_sweep(out, curve="rule_growth")["value"].agg(["size", "sum"]).tolist() == [256, 4149]

    trees = {"depth": 2, "mean_length": 4, "length": 3, "root": "1,uniform", "measure": "local,global"}
    words = {"N": 5, "eps_d": 0.1, "T": 7, "eps_s": 0.3, "sentences": 9, "rows": 100}
    small = {"N": 4, "x": 0.1, "branchings": 50, "grammars": 2, "what": "entropy"}
    for options in (
        GRID | {"grammars": 3, "curves": "rule_growth,zipf"},
        GRID | {"grammars": 2, "what": "overlap,symbols,blocks", "block_length": 2},
        words | trees | {"grammars": 1, "what": "energy"},
        small | {"method": "fast"},
        small | {"method": "exact"},
    ):
        assert rl.sweep(**options, out=out).attrs["ran"] == 0
    assert len(list((out / "results").iterdir())) == 5

    grown = rl.sweep(**GRID, grammars=4, out=out)
    fresh = rl.sweep(**GRID, grammars=4, out=tmp_path / "fresh")
    assert grown.attrs["ran"] == 4 and grown["distinct_rules"].equals(fresh["distinct_rules"])
    assert np.allclose(averages(grown)["energy"], averages(fresh)["energy"], rtol=1e-12)


def test_no_flipped_bit_goes_unseen(tmp_path):
    rl.sweep(**GRID, grammars=3, curves="zipf", out=tmp_path)
    part = max((tmp_path / "results").iterdir())
    whole = part.read_bytes()
    for bit in random.Random(7).sample(range(8 * len(whole)), 300):
        flipped = bytearray(whole)
        flipped[bit // 8] ^= 1 << bit % 8
        part.write_bytes(flipped)
        with pytest.raises(ValueError, match=part.name):
            rl.read_sweep(tmp_path)
    with pytest.raises(ValueError, match="is damaged"):
        rl.sweep(**GRID, grammars=3, out=tmp_path)


def test_other_tools_see_every_column(tmp_path):
    rl.sweep(**GRID, grammars=2, what="energy", out=tmp_path)
    rl.sweep(**GRID, T=5, grammars=2, what="overlap", curves="zipf", out=tmp_path)
    rl.sweep(ensemble="RandomHierarchy", v=4, m=2, s=2, L=2, tokens=50, grammars=2, out=tmp_path)
    ours, theirs = rl.read_sweep(tmp_path), pd.read_parquet(tmp_path / "results")
    assert {*ours.columns, "zipf.value"} <= set(theirs.columns) and len(theirs) == len(ours) == 18
    assert (theirs["Q2"].count(), theirs["T"].count(), theirs["v"].count()) == (8, 8, 2)
    assert averages(ours)["ensemble"].value_counts().to_dict() == {"Lognormal": 8, "RandomHierarchy": 1}


def test_a_mean_is_over_the_grammars_that_were_asked(tmp_path):
    point = {"N": 6, "x": 2, "tokens": 3000, "out": tmp_path}
    rl.sweep(**point, grammars=5, what="blocks", block_length=1)
    few = rl.sweep(**point, grammars=3, what="energy,blocks", block_length=2)
    (mean,) = averages(rl.read_sweep(tmp_path)).to_dict("records")
    assert (mean["grammars"], mean["energy_grammars"], mean["word_block_entropy_2_grammars"]) == (5, 3, 3)
    assert mean["energy"] == averages(few)["energy"][0] and "word_block_entropy_1_grammars" not in mean


def test_a_sweep_replaces_nothing_of_the_users(tmp_path, cli):
    config, text = tmp_path / "grid.toml", 'out = "runs"\nN = 4\nx = 1\ntokens = 50\n'
    config.write_text(text)
    assert cli("sweep", config, "--csv", config).status == 2
    assert config.read_text() == text and not (tmp_path / "runs").exists()
    notes = tmp_path / "runs" / "failures.csv"
    notes.parent.mkdir()
    notes.write_text("experiment,reason\n")
    assert "failures.csv" in cli("sweep", config).err and notes.read_text() == "experiment,reason\n"
    (tmp_path / "simulation.json").write_text("{}")
    assert cli("simulate", "-N", 4, "-x", 1, "-o", tmp_path).status == 2
    assert (tmp_path / "simulation.json").read_text() == "{}"


def test_a_number_too_long_to_read_names_its_file(tmp_path):
    (tmp_path / "grid.toml").write_text("N = " + "9" * 5000)
    with pytest.raises(ValueError, match=r"grid\.toml: "):
        rl.sweeps.read_config(tmp_path / "grid.toml")


def test_a_result_without_a_checksum_is_damaged_if_it_lacks_a_key(data, tmp_path):
    stored = min((data / "format1/sweep/results").iterdir())
    table = pq.read_table(stored)
    (tmp_path / "results").mkdir()
    pq.write_table(table.drop_columns("replica"), tmp_path / "results" / stored.name)
    with pytest.raises(ValueError, match=f"{stored.name} is damaged"):
        rl.read_sweep(tmp_path)


def test_a_result_without_a_checksum_is_damaged_if_its_text_is(data, tmp_path):
    stored = min((data / "format1/sweep/results").iterdir())
    (tmp_path / "results").mkdir()
    pq.write_table(pq.read_table(stored), path := tmp_path / "results" / stored.name, compression=None)
    path.write_bytes(path.read_bytes().replace(b"bernoulli", b"bern\xffulli"))
    with pytest.raises(ValueError, match=f"{stored.name} is damaged"):
        rl.read_sweep(tmp_path)


def test_where_is_not_text(data):
    with pytest.raises(ValueError, match="where must give values by parameter"):
        rl.sweeps.fit_collapse(data / "format1/sweep", "energy", where="N=4")


def test_against_is_one_name(data):
    with pytest.raises(ValueError, match="there is no parameter"):
        rl.sweeps.fit_collapse(data / "format1/sweep", "energy", against=["N", "x"])
