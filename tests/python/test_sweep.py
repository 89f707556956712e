import json
import shutil
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import randlang as rl
from randlang import _core
from randlang.experiment.axes import numbers
from randlang.sweeps import average_curves, averages, read_config

GRID = {"N": [10, 20], "x": [0.01, 0.5], "tokens": 500, "grammars": 5}


def same(first, second):
    assert_frame_equal(first, second, check_exact=True)


def test_rows_are_the_grammars_of_simulate(tmp_path):
    given = {"x": 0.05, "T": 50, "y": 0.1, "tokens": 2000, "grammars": 4, "seed": 7}
    frame = rl.sweep(12, **given, out=tmp_path, what="all", curves="rule_growth")
    simulated = rl.simulate(12, **given, what="all")
    assert list(frame["grammar_seed"]) == [one["seed"] for one in simulated.per_grammar]
    mean = averages(frame).iloc[0]
    for name in ("hidden_entropy", "energy", "distinct_rules", "distinct_words", "Q2"):
        assert list(frame[name]) == [one[name] for one in simulated.per_grammar]
        assert (mean[name], mean[f"{name}_error"]) == (simulated[name]["measured"], simulated[name]["error"])
    assert np.isnan(mean["binder"]) and simulated["binder"]["measured"] is None
    assert mean["word_block_entropy_1"] == simulated.curves["word_block_entropy"][1, 0]
    assert set(frame["tokens"]) == {2000} and frame["sampled_tokens"].min() >= 2000
    growth = average_curves(rl.read_sweep(tmp_path, curve="rule_growth"))
    assert np.array_equal(growth[["at", "value", "value_error"]].T, simulated.curves["rule_growth"])
    same(frame, rl.read_sweep(tmp_path))


def test_exact_rows(tmp_path):
    frame = rl.sweep(8, x=0.1, out=tmp_path, method="exact", branchings=100, grammars=2, what="entropy,rules")
    language = rl.Language(rl.Grammar.random(8, x=0.1, seed=rl.measure.replica_seed(0, 1)))
    exact = rl.measure.exact(language, branchings=100)
    assert frame["hidden_entropy"][1] == exact["hidden_entropy"]
    assert frame["distinct_rules"][1] == exact["distinct_rules"]


@pytest.mark.parametrize("setting", [{}, {"depth": 2, "root": "uniform"}, {"length": 7, "root": 1}])
def test_the_fast_method_has_the_law_of_the_sampled_one(tmp_path, setting):
    grid = {"N": [2, 9], "x": [1e-4, 0.02, 2], "branchings": [7, 400], "grammars": 100, **setting}
    options = {"what": "rules,entropy,energy", "curves": "rule_growth,rule_spectrum"}
    fast = rl.sweep(**grid, **options, method="fast", out=tmp_path / "fast")
    sampled = rl.sweep(**grid, **options, out=tmp_path / "sampled")
    points = [fast["N"], fast["x"], fast["branchings"]]
    for name in ("distinct_rules", "rule_growth_slope", "hidden_entropy", "participation", "energy"):
        # The sampled method averages over whole sentences, which at 7 branchings are many more.
        kept = (fast["branchings"] > 7) | (name == "distinct_rules")
        gaps = (fast[name] - sampled[name])[kept].groupby(points)
        assert (gaps.mean().abs() <= 4.5 * gaps.sem() + 1e-9).all(), name
    spectra = rl.read_sweep(tmp_path / "fast", curve="rule_spectrum").eval("uses = at * value")
    totals = spectra.groupby(["N", "x", "branchings", "replica"])[["value", "uses"]].sum()
    assert np.array_equal(totals, fast[["distinct_rules", "branchings"]])
    curves = [rl.read_sweep(tmp_path / name, curve="rule_growth")["at"] for name in ("fast", "sampled")]
    assert np.array_equal(*curves)
    # A task does not depend on those that share its normals.
    alone = rl.sweep(**grid | {"x": 2, "branchings": 400}, **options, method="fast", out=tmp_path / "alone")
    same(alone, fast.query("x == 2 and branchings == 400").reset_index(drop=True))


def test_every_axis_makes_points(tmp_path):
    axes = {"T": "5,9", "eps_s": [0.1, 1], "depth": 2, "length": 5, "mean_length": 3, "root": "0,uniform"}
    frame = rl.sweep(
        4, eps_d=0.2, **axes, measure="local,global", tokens=50, sentences=9, grammars=1, out=tmp_path
    )
    assert len(frame) == frame["point"].nunique() == 2 * 2 * 3 * 2 * 2 * 2
    assert set(frame["eps_d"]) == {0.2} and set(frame["eps_s"]) == {0.1, 1}
    assert set(frame.loc[frame["sentences"] == 9, "sampled_sentences"]) == {9}
    assert len(averages(frame)) == len(frame)


@pytest.mark.parametrize("workers", [2, 7, 64])
def test_workers_change_nothing(tmp_path, workers):
    one = rl.sweep(**GRID, out=tmp_path / "one", workers=1, curves="all")
    same(one, rl.sweep(**GRID, out=tmp_path / "many", workers=workers, curves="all"))
    same(*(rl.read_sweep(tmp_path / name, curve="zipf") for name in ("one", "many")))


def test_a_rerun_does_only_what_is_missing(tmp_path):
    def counts(**changes):
        attrs = rl.sweep(**GRID | changes, out=tmp_path / "grown").attrs
        return attrs["ran"], attrs["reused"]

    assert counts(N=10, grammars=2) == (4, 0)
    assert counts(N=10) == (6, 4)
    assert counts() == (10, 10)
    assert counts(x="0.5,0.01,0.010", N="2e1,10", p_emit=15 / 29, what="energy") == (0, 20)
    assert counts(what="overlap", curves="heaps") == (20, 0)
    assert counts(what="overlap,rules") == (0, 20)
    whole = rl.sweep(**GRID, out=tmp_path / "whole", what=[*rl.measure.DEFAULT, "overlap"], curves="heaps")
    same(rl.read_sweep(tmp_path / "grown"), whole)
    same(*(rl.read_sweep(tmp_path / name, curve="heaps") for name in ("grown", "whole")))
    assert counts(seed=1) == (20, 0)


def test_longer_blocks_are_new_work(tmp_path):
    rl.sweep(**GRID, out=tmp_path, what="blocks", block_length=1)
    assert "word_block_entropy_2" in rl.sweep(**GRID, out=tmp_path, what="blocks", block_length=2)


def test_a_new_sentence_stream_replaces_the_old(tmp_path, monkeypatch):
    rl.sweep(**GRID, out=tmp_path)
    monkeypatch.setattr(_core, "stream_version", _core.stream_version + 1)
    assert rl.sweep(**GRID, out=tmp_path, what="energy").attrs["ran"] == 20
    frame = rl.read_sweep(tmp_path)
    assert len(frame) == 20 and set(frame["stream_version"]) == {_core.stream_version}
    assert frame["hidden_entropy"].isna().all()


def test_a_failed_task_is_reported_and_the_others_go_on(tmp_path, cli):
    result = cli("sweep", "-N", "1e6,5", "-x", 0.1, "--method", "exact", "--grammars", 3, "--out", tmp_path)
    assert result.status == 1 and "3 of 6 tasks failed" in result.err
    assert list(rl.read_sweep(tmp_path)["N"]) == [5] * 3
    failures = pd.read_csv(tmp_path / "failures.csv")
    assert list(failures["replica"]) == [0, 1, 2] and "memory" in failures["cause"][0]
    with pytest.warns(UserWarning, match="3 of 3 tasks failed"):
        assert rl.sweep(1e6, x=0.1, method="exact", grammars=3, out=tmp_path).empty
    rl.sweep(5, x=0.1, method="exact", grammars=3, out=tmp_path)
    assert not (tmp_path / "failures.csv").exists()


def test_sweeps_share_a_folder_and_folders_merge(tmp_path):
    expected = rl.sweep(**GRID, out=tmp_path / "alone")
    both_at_work = threading.Barrier(2, timeout=60)

    def run():
        rl.sweep(
            **GRID, out=tmp_path / "shared", progress=lambda done, total: done < total or both_at_work.wait()
        )

    threads = [threading.Thread(target=run) for _ in range(2)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    shutil.copytree(tmp_path / "alone", tmp_path / "shared", dirs_exist_ok=True)
    same(rl.read_sweep(tmp_path / "shared"), expected)


def test_foreign_files_are_named(tmp_path):
    rl.sweep(**GRID, out=tmp_path)
    (part,) = (tmp_path / "results").iterdir()
    table = pq.read_table(part)
    assert json.loads(table.schema.metadata[b"randlang.sweep"])["version"] == rl.__version__
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(ValueError, match=f"{part.name} is damaged"):
        rl.sweep(**GRID, out=tmp_path)
    pq.write_table(pa.table({"a": [1]}), part)
    with pytest.raises(ValueError, match="not the result of a sweep"):
        rl.read_sweep(tmp_path)
    pq.write_table(table.replace_schema_metadata({"randlang.sweep": '{"format_version": 99}'}), part)
    with pytest.raises(ValueError, match="has format 99"):
        rl.read_sweep(tmp_path)


def test_ranges():
    assert numbers("x", "0.001:1:4, 3") == [0.001, 0.01, 0.1, 1, 3]
    assert numbers("x", ["0.1:0.3:3:linear", 2]) == [0.1, 0.2, 0.3, 2]
    assert numbers("N", "2:4:9", whole=True) == [2, 3, 4]
    assert numbers("seed", str(2**64 - 1)) == [2**64 - 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"N": None}, "give N"),
        ({"N": [10, 1]}, "at least 2"),
        ({"N": "10;20"}, "not a number"),
        ({"N": 10.5}, "whole number"),
        ({"x": []}, "no values"),
        ({"x": "0:1:5"}, "must be positive"),
        ({"x": "0.1:1"}, "FIRST:LAST:COUNT"),
        ({"x": "0.1:1:0.1"}, "COUNT"),
        ({"x": [0.1, float("nan")]}, "x must"),
        ({"eps_d": 1}, "not both"),
        ({"y": 0.1}, "need T"),
        ({"root": 10}, "root"),
        ({"measure": "both"}, "local"),
        ({"trees": "balanced"}, "trees must be"),
        ({"tokens": "10,000"}, "commas separate values"),
        ({"tokens": 0}, "at least 1"),
        ({"grammars": 1e15}, "memory"),
        ({"N": "2:1e9:1e5", "x": "0.1:1:1e5"}, "memory"),
        ({"what": "entropies"}, "no measurement"),
        ({"what": "least_loss"}, "ask for learning"),
        ({"what": ()}, "nothing to measure"),
        ({"curves": "growth"}, "no curve"),
        ({"method": "slow"}, "method must be"),
        ({"method": "fast"}, "in branchings"),
        ({"method": "fast", "N": 129}, "up to 128"),
        ({"method": "fast", "T": 5}, "without T"),
        ({"method": "fast", "measure": "global"}, "local measure"),
        ({"method": "fast", "tokens": None, "branchings": 9, "curves": "zipf"}, "cannot measure"),
        ({"method": "exact", "measure": "global"}, "needs balanced trees"),
        ({"N": "10,1025", "measure": "global"}, "N up to 1024"),
        ({"method": "exact", "what": "blocks"}, "cannot measure blocks"),
        ({"v": 8}, "needs the ensemble RandomHierarchy"),
        ({"gramars": 3}, "did you mean grammars"),
        ({"workers": 0}, "workers must"),
        ({"workers": 2, "scheduler": "x"}, "not both"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        rl.sweep(**GRID | change, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("curve", ["word_block_entropy", "word_information"])
def test_a_short_curve_has_the_means_and_errors_of_its_columns(tmp_path, curve):
    means = averages(rl.sweep(10, x=0.01, tokens=3000, grammars=6, what=(), curves=curve, out=tmp_path))
    points = average_curves(rl.read_sweep(tmp_path, curve=curve))[["at", "value", "value_error"]].to_numpy()
    assert len(points) > 1
    for at, *found in points:
        assert found == [means[f"{curve}_{at:.0f}{end}"][0] for end in ("", "_error")]


def test_a_mean_curve_counts_the_grammars_that_gave_no_point(tmp_path):
    curve = "word_block_entropy"
    rows = rl.sweep([40, 400], x=0.03, tokens=700, grammars=12, curves=curve, out=tmp_path / "blocks")
    assert 0 < rows.query("N == 400")[f"{curve}_1"].count() < 12
    assert set(average_curves(rl.read_sweep(tmp_path / "blocks", curve=curve))["N"]) == {40}

    rows = rl.sweep(10, x=1, mean_length=2, sentences=1, curves="rule_spectrum", out=tmp_path / "short")
    assert rows["sampled_branchings"].min() == 0
    spectrum = average_curves(rl.read_sweep(tmp_path / "short", curve="rule_spectrum"), pad=True)
    assert spectrum["value"].sum() == pytest.approx(rows["distinct_rules"].mean())


def test_command_with_a_file_and_csv(tmp_path, cli):
    config = tmp_path / "grid.toml"
    text = 'out = "results"\ngrammars = 5\n[grid]\nN = [10, 20]\neps-d = 3\ntokens = 5e2\n'
    config.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    result = cli("sweep", config, "-x", "0.01", "-x", "0.5", "--json")
    assert result.status == 0 and "20 tasks ran" in result.err
    frame = rl.sweep(**GRID, out=tmp_path / "results")
    assert frame.attrs["ran"] == 0
    assert [row["energy"] for row in json.loads(result.out)] == list(averages(frame)["energy"])

    result = cli("sweep", "--out", tmp_path / "results", "--csv", tmp_path / "all.csv")
    assert "hidden_entropy" in result.out and "±" in result.out
    exported = pd.read_csv(tmp_path / "all.csv", engine="pyarrow")
    same(exported[["N", "x", "replica", "energy"]], frame[["N", "x", "replica", "energy"]])
    assert "holds no results" in cli("sweep", "--out", tmp_path / "nothing").err
    assert "takes commas" in cli("sweep", "-N", 5, 6, "-x", 1, "--out", tmp_path).err
    assert "names a file" in cli("sweep", "-N", 5, "-x", 1, "--out", config).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("N = [10,\nx = 1", "line 2"),
        ("gramars = 5", "did you mean grammars"),
        ("n = 5", "did you mean N"),
        ("N = 5\n[grid]\nN = 6", "twice"),
        ("out = 5", "cannot be"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ValueError, match=f"bad.toml.*{message}"):
        read_config(tmp_path / "bad.toml")
