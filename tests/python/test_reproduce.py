import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import randlang as rl
from randlang.cli import main
from randlang.report import verdict
from randlang.report.estimates import crossing, jackknife, slope
from randlang.report.page import _text


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    contexts = 2 ** np.arange(7, 14)
    losses = rl.theory.code_length(contexts, Na=2, constant=4)
    curve = folder / "<b>$model$.csv"
    pd.DataFrame({"context": contexts, "nats_per_token": losses}).to_csv(curve, index=False)
    assert main(["reproduce", "--quick", "--out", str(folder), "--curve", str(curve)]) == 0
    return folder


def test_the_rule():
    assert verdict(-10, -10.5, 0.2) == "holds"
    assert verdict(-10, -10.5, 0.3) == verdict(-10, -11.5, 0.3) == verdict(1, 1, np.nan) == "undecided"
    assert verdict(-10, -11.5, 0.2) == verdict(10, 8, 0) == "differs"


def test_estimates():
    noise = np.random.default_rng(0).normal(size=40)
    assert jackknife(lambda means: means[0], [noise]).error == pytest.approx(noise.std(ddof=1) / 40**0.5)
    # Noise that all points share moves no slope.
    found = slope([1, 2, 5], [x**0.3 * (10 + noise) for x in (1, 2, 5)])
    assert (found.value, found.error) == pytest.approx((0.3, 0), abs=1e-12)
    x, sizes = np.array([0.1, 0.15, 0.2, 0.3]), (1e3, 1e9)
    entropies = [np.log(N) ** 0.5 * (x / 0.17) ** np.log(N) for N in sizes]
    assert crossing(x, sizes, np.ravel(entropies)) == pytest.approx(0.17)


def test_claims_agree_with_the_rule_and_with_exact_averages(report):
    claims = pd.read_csv(report / "claims.csv").set_index("claim")
    assert list(claims.columns[:4]) == ["predicted", "measured", "error", "verdict"]
    assert np.isfinite(claims[["predicted", "measured", "error"]]).all(axis=None)
    assert list(claims["verdict"]) == [verdict(*row[:3]) for row in claims.itertuples(index=False)]
    growth = rl.theory.quenched_growth([850, 1e3, 1e4], N=40, x=0.125).distinct
    for claim, expected in {
        "H_d = (1 − 1/8x) log N, large N": rl.theory.row_average(N=1e9, x=0.25).hidden_entropy,
        "energy, frozen": rl.theory.row_average(N=40, x=0.01).mean_log_weight / np.log(40),
        "growth exponent 0.537 at x_c": np.log10(growth[2] / growth[1]),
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
    assert len(figures) == 15
    for name in figures:
        data = report / "figures" / f"{name}.csv"
        assert base64.b64decode(downloads[data.name]) == data.read_bytes() and len(pd.read_csv(data)) > 5
        assert data.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert not re.search(r"\bnan\b", re.sub('"data:[^"]*"', "", text))
    assert "fits with Na = 2 " in text
    assert _text("<b>H_d</b>") == "&lt;b&gt;H<sub>d</sub>&lt;/b&gt;"


def test_a_figure_holds_the_means_of_its_sweep(report):
    drawn = pd.read_csv(report / "figures" / "large-n.csv")
    drawn = drawn.query("panel == 'c' and kind == 'measured' and series == 'N = 10^{9}'")
    rows = rl.read_sweep(report / "sweeps" / "rows").query("N == 1e9")
    assert np.allclose(drawn["y"], rows.groupby("x")["participation"].mean())


def test_bad_input_is_refused_before_any_work(tmp_path, cli):
    assert "No such file" in cli("reproduce", "--out", tmp_path / "out", "--curve", tmp_path / "none.csv").err
    assert "workers must" in cli("reproduce", "--out", tmp_path / "out", "--workers", 0).err
    with pytest.raises(ValueError, match="curve must be"):
        rl.reproduce(tmp_path / "out", curve=[1, 2])
    assert not (tmp_path / "out").exists()
