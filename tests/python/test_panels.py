import ast
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import randlang as rl
from randlang.plots import counts
from randlang.plots.derivation import plot_derivation
from randlang.plots.panel import Panel


def test_figures_import_no_runner():
    for path in Path(counts.__file__).parent.glob("*.py"):
        modules = {node.module for node in ast.walk(ast.parse(path.read_text())) if hasattr(node, "module")}
        assert not {str(name).split(".")[0] for name in modules} & {"experiment", "sweeps", "report"}, path


@pytest.mark.parametrize(
    ("limits", "labels"),
    [
        ((1.5, 4.5), "1.5 2 3 4"),
        ((0.015, 0.3), "0.02 0.05 0.1 0.2"),
        ((1.5, 90), "3 10 30"),
        ((5e4, 6e5), "5×10⁴ 10⁵ 2×10⁵ 5×10⁵"),
        ((5e-7, 2e-3), "10⁻⁶ 10⁻⁵ 10⁻⁴ 10⁻³"),
    ],
)
def test_log_ticks(limits, labels):
    axes = Panel(Figure().subplots()).frame("", "", "x", xlim=limits).axes
    ticks = [tick for tick in axes.get_xticklabels() if limits[0] <= tick.get_position()[0] <= limits[1]]
    assert " ".join(tick.get_text() for tick in ticks) == labels


def test_curves_go_on_a_users_own_axes():
    axes, curve = Figure().subplots(), np.array([[1, 10, 100.0], [1, 5, 20], [0, 5, 1]])
    counts.plot_heaps(axes, curve, label="first")
    counts.plot_heaps(
        axes, 2 * curve, {"paper": curve[:2], "$mine$": curve[:2]}, label="second", c="red", ms=2
    )
    labels = {text.get_text() for text in axes.get_legend().get_texts()}
    assert labels >= {"first", "second", r"\$mine\$"}
    assert axes.containers[1][0].get_color() == "red" and axes.get_ylim()[0] > 0.1


def test_a_derivation_is_drawn_in_the_users_own_rules():
    language = rl.Language.from_text("S -> A 'x' B A\nA -> C\nC -> '$y$'\nB ->")
    axes, y = Figure().subplots(), r"\$y\$"
    plot_derivation(axes, language.sample(2, derivations=True), -1)
    assert [text.get_text() for text in axes.texts] == ["S", "A", "C", y, "x", "B", "ε", "A", "C", y]
