import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import randlang as rl
from randlang.sweeps import fit_collapse

PLANTED = {"critical": 0.125, "nu": 2, "power": -0.5}
SIZES, XS = np.array([10**2, 10**4, 10**8, 10**16]), np.linspace(0.05, 0.22, 9)


def law(L, x, critical=0.125, nu=2):
    return L**-0.5 * (0.2 + 1 / (1 + np.exp(12 * (x - critical) * L ** (1 / nu))))


def planted(seed, *, shared=True, grammars=12, noise=0.04, **shape):
    """Rows as a sweep has them. A shared grammar errs alike at every x, and half alike at every N."""
    random = np.random.default_rng(seed)
    errors = random.normal(size=(grammars, len(SIZES), len(XS)))
    if shared:
        waves = [np.cos(k * np.linspace(0, np.pi, len(XS))) / (1 + k) ** 2 for k in range(4)]
        errors = (errors[..., :4] + random.normal(size=(grammars, 1, 4))) @ waves / 1.5
    values = law(np.log(SIZES)[:, None], XS, **shape) * (1 + noise * errors)
    points = pd.MultiIndex.from_product([range(grammars), SIZES, XS], names=["grammar_seed", "N", "x"])
    return pd.DataFrame({"order": values.ravel()}, points).reset_index()


@pytest.mark.parametrize("shared", [True, False])
def test_errors_cover_the_planted_parameters(shared):
    fits = [fit_collapse(planted(seed, shared=shared), "order") for seed in range(60)]
    assert (fits[0].against, fits[0].size) == ("x", "logN")
    assert sum(not fit.unfixed for fit in fits) >= 57
    assert 0.6 < np.median([fit.quality for fit in fits]) < 1.3
    for name, truth in PLANTED.items():
        found = [getattr(fit, name) for fit in fits if not fit.unfixed]
        scores = np.array([(one.value - truth) / one.error for one in found])
        # Honest errors fail either bound about once in 300 tries.
        assert np.mean(abs(scores) < 2) > 0.85 and 0.6 < np.sqrt(np.mean(scores**2)) < 1.25, name


def test_points_that_share_grammars_are_not_taken_for_independent_ones():
    rows = planted(0)
    together, apart = (fit_collapse(one, "order") for one in (rows, rows.assign(grammar_seed=rows.index)))
    assert together.critical.value == pytest.approx(apart.critical.value, rel=0.01)
    assert together.critical.error < apart.critical.error / 2  # What all points share moves no crossing.


def test_the_scaled_points_lie_on_the_planted_function():
    fit = fit_collapse(planted(0, noise=1e-3), "order", **PLANTED)
    assert fit.collapses and fit.critical.error == fit.nu.error == fit.power.error == 0
    for table in (fit.points, fit.curve):
        assert np.allclose(table["scaled_value"], law(1, table["scaled_at"], critical=0), atol=2e-3)


def test_the_size_may_be_a_parameter_itself():
    rows = planted(1)
    logged, plain = (
        fit_collapse(rows, "order"),
        fit_collapse(rows.assign(N=np.log(rows["N"])), "order", size="N"),
    )
    assert plain.nu.value == pytest.approx(logged.nu.value)
    assert not fit_collapse(planted(1, noise=0.005), "order", size="N").collapses


def test_a_table_may_name_its_own_columns():
    rows = planted(1)
    own = rows.rename(columns={"N": "side", "x": "field"})
    found = fit_collapse(own, "order", against="field", size="log side")
    assert found.critical.value == fit_collapse(rows, "order").critical.value


@pytest.mark.parametrize("held", [{"nu": 1}, {"critical": 0.15}, {"power": 0}])
def test_a_wrong_held_value_does_not_collapse(held):
    fit = fit_collapse(planted(2), "order", **held)
    assert not fit.collapses and fit.quality > 5 and "do not collapse" in fit.finding
    assert set(fit.unfixed) == PLANTED.keys() - held.keys()


def test_curves_with_no_common_centre_do_not_collapse():
    fit = fit_collapse(planted(3, critical=0.125 + 0.02 * np.array([[1], [-1], [1], [-1]])), "order")
    assert fit.p_value < 1e-4 and fit.unfixed == list(PLANTED)


@pytest.mark.parametrize("shape", [{"nu": np.inf}, {"critical": 0.26}, {"critical": -3}])
def test_no_critical_point_is_read_where_the_data_hold_none(shape):
    for seed in range(5):
        fit = fit_collapse(planted(seed, shared=seed % 2, **shape), "order")
        assert "critical" in fit.unfixed and "do not" in fit.finding


@dataclass(frozen=True)
class Planted(rl.ensembles.Ensemble):
    width: int
    heat: float

    def draw(self, seed):
        """Its mean length less 1 follows the planted law."""
        noise = np.random.default_rng(seed).normal(1, 0.01, 100)[self.width]
        trees = rl.Bernoulli(mean_length=1 + noise * law(self.width, self.heat))
        return rl.Language(rl.Grammar.random(2, x=1), trees=trees)


def excess(language, corpus):
    return language.mean_length - 1


def test_the_command_fits_any_sweep(tmp_path, cli):
    grid = {"width": [4, 8, 16, 32], "heat": "0.05:0.22:7:linear", "sentences": 1, "grammars": 8}
    rl.sweep(ensemble=Planted, **grid, what=[], observables={"excess": excess}, out=tmp_path, workers=1)
    found = json.loads(cli("collapse", tmp_path, "--what", "excess", "--json").out)
    assert (found["against"], found["size"], found["unfixed"]) == ("heat", "width", [])
    for name, truth in PLANTED.items():
        assert abs(found[name] - truth) < 3 * found[f"{name}_error"] < 0.1 * abs(truth)
    assert (tmp_path / "collapse.png").read_bytes().startswith(b"\x89PNG")
    text = cli("collapse", tmp_path, "--what", "excess", "--nu", 1, "-o", tmp_path / "held.svg").out
    assert "held" in text and "not fixed" in text and "do not collapse" in text


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, {"what": "ordre"}, "did you mean order"),
        (None, {"size": "logM"}, "no parameter 'M'"),
        (None, {"size": "x", "against": "x"}, "both the size"),
        (None, {"within": 0.1}, "two ends"),
        (None, {"within": (1, 2)}, "no result has x from 1 to 2"),
        (None, {"within": (0.05, 0.1)}, "5 points at each size"),
        (None, {"where": {"N": [100, 1e4]}}, "3 sizes, not 2"),
        (None, {"nu": 0}, "nu must be positive"),
        (None, {"power": "1"}, "power must be a number"),
        (lambda rows: rows.query("grammar_seed < 3"), {}, "4 grammars at each point"),
        (lambda rows: rows.assign(order=1.0), {}, "the same in every grammar"),
        (
            lambda rows: rows.assign(order=rows["order"].where(rows.index > 0)),
            {},
            "no mean at N = 100, x = 0.05",
        ),
        (lambda rows: pd.concat([rows.assign(T=5), rows.assign(T=6)]), {}, "T must have one value"),
        (lambda rows: rows.drop(columns="grammar_seed"), {}, "column grammar_seed"),
    ],
)
def test_bad_input_is_refused(change, options, cause):
    rows = planted(0, grammars=5)
    with pytest.raises(ValueError, match=cause):
        fit_collapse(change(rows) if change else rows, **{"what": "order"} | options)
