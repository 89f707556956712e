from dataclasses import dataclass

import numpy as np
import pytest

import randlang as rl
from randlang.ensembles import METHODS
from randlang.experiment.columns import CURVES
from randlang.plots.panel import METHODS as STYLES
from randlang.plots.panel import QUARTILES
from randlang.plots.scaling import Scaling
from randlang.sweeps import averages, plot


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    grid = {"N": "6,12", "x": "0.01:1:3", "T": 9, "y": 0.1, "measure": "local,global", "tokens": 3000}
    rl.sweep(**grid, grammars=4, what="all", curves="all", out=folder)
    return folder


def test_points_bars_and_theory(folder):
    (axes,) = plot(
        folder, "hidden_entropy", where={"measure": "local"}, theory="quenched", collapse=True
    ).axes
    means = averages(rl.read_sweep(folder)).query("measure == 'local' and N == 12")
    assert len(axes.containers) == 2
    points, _, (bars,) = axes.containers[1]
    assert np.allclose(points.get_xydata(), np.c_[means["x"], means["hidden_entropy"] / np.log(12)])
    assert np.allclose(
        [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()], means["hidden_entropy_error"] / np.log(12)
    )
    x, y = axes.lines[-2].get_xydata()[20]
    assert y == pytest.approx(rl.theory.row_average(N=12, x=x).hidden_entropy / np.log(12))
    assert axes.get_ylabel() == "$H_d$ / log $N$"


def test_other_parameters_are_never_pooled(folder):
    assert len(plot(folder, "energy", theory=None).axes[0].containers) == 4
    assert len(plot(folder, "energy", against="N", theory=None).axes[0].containers) == 6
    assert len(plot(folder, "energy", against="measure").axes[0].containers) == 6


def test_theory_against_N_keeps_the_temperature_that_was_set(tmp_path):
    rl.sweep("5,50", eps_d=0.02, tokens=200, grammars=2, out=tmp_path)
    (axes,) = plot(tmp_path, "energy", theory="quenched").axes
    N, y = axes.lines[-1].get_xydata()[10]
    assert len(axes.containers) == 1 and y == pytest.approx(rl.theory.row_average(N=N, eps_d=0.02).energy)


def test_a_lone_point_has_its_prediction(folder):
    (axes,) = plot(folder, "energy", where={"N": 6, "x": 0.1, "measure": "local"}, theory="quenched").axes
    (line,) = (line for line in axes.lines if line.get_label() == "quenched theory")
    expected = rl.theory.row_average(N=6, x=0.1).energy
    assert np.interp(0.1, *line.get_data()) == pytest.approx(expected, rel=1e-3)


def test_every_curve_can_be_drawn(tmp_path):
    rl.sweep(N=6, x=0.01, T=[9, 12], y=0.1, tokens=3000, grammars=4, what=[], curves=CURVES, out=tmp_path)
    figure = plot(tmp_path, list(CURVES), theory=METHODS)
    assert len(figure.axes) == len(CURVES) and all(len(axes.containers) >= 2 for axes in figure.axes)


def test_further_groups_are_shown_by_their_main_numbers(tmp_path, cli):
    what = "heat,correlations,learning"
    options = ["-N", "4", "-x", "0.1,30", "--tokens", "100", "--grammars", "6", "--what", what]
    heading = cli("sweep", *options, "--out", tmp_path).out.splitlines()[0].split()
    assert {"tree_information_1", "specific_heat", "least_loss"} < set(heading)
    assert any("least loss" in axes.get_ylabel() for axes in plot(tmp_path).axes)
    assert (rl.read_sweep(tmp_path)["tree_information_16"] == 0).any()
    (axes,) = plot(tmp_path, "tree_information").axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "log")


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_every_prediction_has_its_line(tmp_path):
    layers = {"N": 20, "T": 100, "y": 0.02}
    means = averages(rl.sweep(**layers, x=[0.01, 0.7], tokens=2e4, grammars=2, what="all", out=tmp_path))
    ends = [
        rl.theory.predict(**layers, x=row.x, n=means["sampled_branchings"][0]) for row in means.itertuples()
    ]
    names = [name for name in ends[0] if f"{name}_error" in means]
    assert {"rule_growth_slope", "heaps_slope", "distinct_words", "Q2"} < set(names)
    for name, axes in zip(names, plot(tmp_path, names, theory="all").axes, strict=True):
        lines = {line.get_label(): line.get_ydata() for line in axes.lines}
        for method in METHODS:
            for place, predicted in zip((0, -1), ends, strict=True):
                if (value := predicted[name][method]) is not None:
                    assert lines[STYLES[method]["label"]][place] == pytest.approx(value, rel=0.02), name


def test_a_mean_that_rests_on_rare_grammars_is_drawn_as_quartiles(tmp_path):
    rows = rl.sweep(N=10, x=[0.02, 0.05], method="exact", what="symbols", grammars=20, out=tmp_path)
    figure = plot(tmp_path, "binder")
    ((medians, _, bars),) = figure.axes[0].containers
    quartiles = rows.groupby("x")["binder"].quantile([0.25, 0.5, 0.75]).unstack().to_numpy()
    assert np.allclose(medians.get_ydata(), quartiles[:, 1]) and not bars
    assert np.allclose([bar[:, 1] for bar in figure.axes[0].collections[0].get_segments()], quartiles[:, ::2])
    assert QUARTILES in legend(figure)


@dataclass(frozen=True)
class Repeats:
    count_of_words: int
    word: str

    def draw(self, seed):
        return rl.Language.from_text("S -> " + "W " * self.count_of_words + f"\nW -> '{self.word}' | 'b'")

    def predict(self, quantity, method="quenched", size=None):
        return self.count_of_words if (quantity, method) == ("_longest_of_all", "quenched") else None


def test_a_users_ensemble_and_observable_are_drawn_as_text(tmp_path):
    words, own = ["$^_$", "_a$"], {"_longest_of_all": lambda language, corpus: len(corpus[0])}
    grid = {"count_of_words": [3, 5], "word": words, "tokens": 60, "grammars": 2}
    rl.sweep(ensemble=Repeats, **grid, what="rules", observables=own, out=tmp_path / "run")
    figure = plot(tmp_path / "run", scale_x="1/logcount_of_words", out=tmp_path)
    assert (tmp_path / "plot.png").exists()
    axes = figure.axes[-1]
    assert (axes.get_xlabel(), axes.get_ylabel()) == (
        "count_of_words / log count_of_words",
        "_longest_of_all",
    )
    assert legend(figure) == [r"word = \$^_\$", r"word = _a\$", "quenched theory"]
    assert list(axes.lines[-1].get_ydata()) == [3, 5]
    result = rl.simulate(ensemble=Repeats(3, words[0]), tokens=60, grammars=2)
    assert result.save(tmp_path / "one.svg")[0].exists()
    assert r"\$^_\$" in result.figure().get_suptitle()


def test_only_our_own_default_figure_is_replaced(folder, cli):
    options = "plot", folder, "--what", "energy", "--theory", "none"
    assert cli(*options).status == cli(*options).status == 0
    (folder / "plot.png").write_bytes(b"\x89PNG of my own")
    assert "in the way" in cli(*options).err
    assert (folder / "plot.png").read_bytes().endswith(b"my own")
    (folder / "plot.png").unlink()


def test_scales():
    scaling = Scaling.read("1/N^2 * log(N)^(1/2) / x", 0.125)
    assert scaling.factor({"N": 10, "x": 0.5}) == pytest.approx(np.log(10) ** 0.5 / 50)
    assert scaling.label("x").startswith("($x$ − 1/8) / $N^{2}$")


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_command(folder, cli, tmp_path, kind, start):
    out = tmp_path / f"figure.{kind}"
    options = "--what", "binder", "--where", "measure=local", "--shift-x", 0.125, "--scale-x", "logN^0.5"
    assert cli("plot", folder, *options, "-o", out).status == 0
    assert out.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--what enrgy", "did you mean energy"),
        ("--against z", "no parameter"),
        ("--where N=7", "there are 6, 12"),
        ("--where N", "NAME=VALUES"),
        ("--theory exact", "no theory"),
        ("--scale-y N+1", "cannot read the scale"),
        ("--scale-y N^999", "from -10 to 10"),
        ("--what energy --log y", "not always positive"),
        ("-o figure.jpg", "must end in"),
    ],
)
def test_bad_options(folder, cli, options, message):
    result = cli("plot", folder, *options.split())
    assert result.status == 2 and message in result.err
