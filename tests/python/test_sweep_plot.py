import numpy as np
import pytest

import randlang as rl
from randlang.experiment.columns import CURVES
from randlang.plots.scaling import Scaling
from randlang.sweeps import averages, plot
from randlang.sweeps.predictions import METHODS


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
    assert axes.get_ylabel() == r"$H_d\,/\,\log N$"


def test_other_parameters_are_never_pooled(folder):
    assert len(plot(folder, "energy", theory=None).axes[0].containers) == 4
    assert len(plot(folder, "energy", against="N", theory=None).axes[0].containers) == 6
    assert len(plot(folder, "energy", against="measure").axes[0].containers) == 6


def test_theory_against_N_keeps_the_temperature_that_was_set(tmp_path):
    rl.sweep("5,50", eps_d=0.02, tokens=200, grammars=2, out=tmp_path)
    (axes,) = plot(tmp_path, "energy", theory="quenched").axes
    N, y = axes.lines[-1].get_xydata()[10]
    assert len(axes.containers) == 1 and y == pytest.approx(rl.theory.row_average(N=N, eps_d=0.02).energy)


def test_every_curve_can_be_drawn(folder):
    figure = plot(folder, list(CURVES), where={"N": 6, "x": 0.01}, theory=METHODS)
    assert [len(axes.containers) for axes in figure.axes] == [2] * len(CURVES)


def test_scales():
    scaling = Scaling.read("1/N^2 * log(N)^(1/2) / x", 0.125)
    assert scaling.factor({"N": 10, "x": 0.5}) == pytest.approx(np.log(10) ** 0.5 / 50)
    assert scaling.label("x").startswith("$(x - 1/8)")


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
