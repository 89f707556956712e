import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import randlang as rl
from randlang import _core
from randlang.cli import main
from randlang.report import build, verdict
from randlang.report.page import _text
from randlang.report.verdicts import verdict_along


def thinned(grid):
    """The same points, with fewer grammars where they are costly."""
    name, seconds, options = grid
    count = options["grammars"]
    return name, seconds, options | {"grammars": max(count // 4, min(count, 4)) if seconds >= 1 else count}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    contexts = 2 ** np.arange(7, 14)
    losses = rl.theory.code_length(contexts, Na=2, constant=4)
    curve = folder / "<b>$model$.csv"
    pd.DataFrame({"context": contexts, "nats_per_token": losses}).to_csv(curve, index=False)
    with pytest.MonkeyPatch.context() as patch:
        grids = [thinned(grid) for grid in build._grids(True)]
        patch.setattr(build, "_grids", lambda quick: grids)
        assert main(["reproduce", "--quick", "--out", str(folder), "--curve", str(curve)]) == 0
    return folder


def test_the_rule():
    assert verdict(-10, -10.5, 0.2) == "holds"
    assert verdict(-10, -10.5, 0.3) == verdict(-10, -11.5, 0.3) == verdict(1, 1, np.nan) == "undecided"
    assert verdict(-10, -11.5, 0.2) == verdict(10, 8, 0) == "differs"


def test_a_slope_is_judged_stretch_by_stretch():
    def along(*measured):
        return verdict_along(
            "x", [(i, i + 1, 1, _core.Estimate(one, 0.01)) for i, one in enumerate(measured, 1)]
        )

    assert along(1, 0.95) == ("holds", "") and along(2, 0.5) == ("differs", "")
    assert along(0.5, 0.95, 1.05, 2) == ("in part", "holds for x from 2 to 4")
    assert along(0.5, 0.9) == ("undecided", "undecided for x from 2 to 3; differs elsewhere")
    assert along(0.9, 1.1) == ("undecided", "undecided for x from 1 to 3")


def test_claims_agree_with_the_rule_and_with_exact_averages(report):
    claims = pd.read_csv(report / "claims.csv").set_index("claim")
    assert list(claims.columns[:4]) == ["predicted", "measured", "error", "verdict"]
    assert np.isfinite(claims["measured"]).all()
    assert claims["where"][claims["error"].isna()].str.contains("do not").all()
    distinct = claims[claims["predicted"].isna()]
    assert distinct["verdict"].to_dict() == {"Zipf's law has two regimes": "holds"}
    whole = claims[claims["where"].isna()].drop(distinct.index)
    assert list(whole["verdict"]) == [verdict(*row[:3]) for row in whole.itertuples(index=False)]
    assert claims["verdict"]["x_c = 1/8, from a crossing"] == "undecided"
    assert claims["where"]["p ∝ √G log G above x_c"] == "holds for n from 1000 to 10⁴"
    assert "we chose" in claims["where"]["growth exponent 0.5, frozen"]
    assert all(name.startswith("ours") for name in claims.index if "ζ" in name)
    tested = [float(name.rpartition(" ")[2]) for name in claims.index if name.startswith("Eq 27")]
    assert {rl.theory.regime(N=N, x=x, n=1e3 * N) for x in tested for N in (40, 1e9)} == {"scaling"}
    growth = rl.theory.quenched_growth([1e3, 1e4], N=40, x=0.06).distinct
    for claim, expected in {
        "x_c = 1/8": 0.125,
        "y_c = ¼": 0.25,
        "x = ½: a head's sum stops being Gaussian": 0.5,
        "H_d is maximal down to x = ½": 0.75,
        "ours: ζ = 1/a′ for rare words": 1 / rl.theory.cutoff(T=1e9, y=0.25).a,
        "ours: without the ½, large N": rl.theory.row_average(N=1e9, x=0.25).hidden_entropy,
        "energy, frozen": rl.theory.row_average(N=40, x=0.01).mean_log_weight / np.log(40),
        "growth exponent 0.5, frozen": np.log10(growth[1] / growth[0]),
    }.items():
        assert abs(claims["measured"][claim] - expected) < 5 * claims["error"][claim], claim


def test_the_page_is_whole_and_self_contained(report):
    tags = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

    text = (report / "index.html").read_text("utf-8")
    Reader().feed(text)
    ids = {attributes.get("id") for _, attributes in tags}
    for _, attributes in tags:
        target = attributes.get("src") or attributes.get("href") or "data:"
        assert target.startswith("data:") or target.removeprefix("#") in ids
    downloads = {one["download"]: one["href"].partition(",")[2] for _, one in tags if "download" in one}
    figures = [attributes["id"] for tag, attributes in tags if tag == "figure"]
    assert len(figures) == 23
    for name in figures:
        data = report / "figures" / f"{name}.csv"
        assert base64.b64decode(downloads[data.name]) == data.read_bytes() and len(pd.read_csv(data)) > 5
        assert data.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert not re.search(r"\bnan\b", re.sub('"data:[^"]*"', "", text))
    assert "fits with Na = 2 " in text and not re.search(r"± 0\.0+\b", text)
    assert _text("<b>H_d</b>") == "&lt;b&gt;H<sub>d</sub>&lt;/b&gt;"


def test_a_figure_holds_the_means_of_its_sweep(report):
    drawn = pd.read_csv(report / "figures" / "large-n.csv")
    drawn = drawn.query("panel == 'c' and kind == 'measured' and series == 'N = 10⁹'")
    rows = rl.read_sweep(report / "sweeps" / "rows").query("N == 1e9")
    assert np.allclose(drawn["y"], rl.sweeps.averages(rows)["participation"])


def test_sampled_sums_agree_with_their_exact_averages(report):
    drawn = pd.read_csv(report / "figures" / "thresholds.csv").query("panel in ('a', 'b')")
    at_threshold = drawn[drawn["x"].isin([0.125, 0.25, 0.5, 1]) & drawn["y"].between(0.4, 0.7)]
    exact, sampled = (rows for _, rows in at_threshold.groupby(at_threshold["error"].notna()))
    both = sampled.merge(exact, on=["panel", "series", "x"], suffixes=("", "_exact"))
    assert len(both) == 8 and (abs(both["y"] - both["y_exact"]) < 4 * both["error"]).all()


def test_the_frozen_entropy_under_both_measures(report):
    drawn = pd.read_csv(report / "figures" / "global.csv").query("panel == 'a' and x == 0.02")
    entropy = drawn.query("series == 'N = 40'").set_index("kind")
    assert abs(entropy["y"]["measured"] - 0.11) < 3 * entropy["error"]["measured"] < 0.1
    assert entropy["y"]["local measure"] == pytest.approx(0.37, abs=0.05)


def test_the_binder_parameter_has_no_error_bar_when_cold(report):
    cold = pd.read_csv(report / "figures" / "binder.csv").query("panel == 'a' and x < 0.5")
    assert len(cold) > 20 and set(cold["kind"]) == {"median"} and cold["error"].isna().all()


def test_a_rerun_would_replace_only_the_reports_own_files(report):
    names = [path.stem for path in report.glob("figures/*.png")]
    build._check(report, names, [])
    with pytest.raises(ValueError, match="is an input"):
        build._check(report, names, [report / "figures" / "model.csv"])


@pytest.mark.parametrize("name", ["index.html", "claims.csv", "figures/growth.png", "figures/size.csv"])
def test_a_users_file_is_not_replaced(tmp_path, cli, name):
    (tmp_path / "figures").mkdir()
    (tmp_path / name).write_text("mine")
    assert "in the way" in cli("reproduce", "--out", tmp_path).err
    assert (tmp_path / name).read_text() == "mine" and not (tmp_path / "sweeps").exists()


def test_bad_input_is_refused_before_any_work(tmp_path, cli):
    assert "No such file" in cli("reproduce", "--out", tmp_path / "out", "--curve", tmp_path / "none.csv").err
    assert "workers must" in cli("reproduce", "--out", tmp_path / "out", "--workers", 0).err
    assert "names a file" in cli("reproduce", "--out", tmp_path / "out.txt").err
    with pytest.raises(ValueError, match="curve must be"):
        rl.reproduce(tmp_path / "out", curve=[1, 2])
    assert not (tmp_path / "out").exists()
