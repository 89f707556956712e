"""Every value of reference.json that follows from the parameters alone."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from randlang import _core, theory

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "reference.json").read_text())


def number(value):
    if isinstance(value, list):
        return [float(item) for item in value]
    return value if value in ("below", "pinned", "above") else float(value)


def cases(section):
    found = [{name: number(value) for name, value in case.items()} for case in REFERENCE[section]["cases"]]
    return pytest.mark.parametrize("case", [SimpleNamespace(**case) for case in found])


def check(case, given, rel=1e-9, **computed):
    """Every field of the case is either given or computed."""
    assert set(vars(case)) == {*given.split(), *computed}
    for name, value in computed.items():
        assert value == pytest.approx(getattr(case, name), rel=rel, abs=0), name


def test_every_section_has_a_test():
    sections = set(REFERENCE) - {"method", "saddle_point"}
    assert {f"test_{section}" for section in sections} <= set(globals())


@cases("lambert_w")
def test_lambert_w(case):
    branch = _core.special_lambert_wm1 if case.branch else _core.special_lambert_w0
    check(case, "branch z", W=branch(case.z))


@cases("erfc")
def test_erfc(case):
    check(case, "z", log_erfc=_core.special_log_erfc(case.z), erfcx=_core.special_erfcx(case.z))


@cases("digamma")
def test_digamma(case):
    check(case, "z", psi=_core.special_digamma(case.z))


@cases("cutoff")
def test_cutoff(case):
    exact, lambert = (theory.cutoff(T=case.K, y=1, asymptotic=which) for which in (False, True))
    check(case, "K", w_erfc=exact.w, w_lambert=lambert.w)


@cases("tree_law")
def test_tree_law(case):
    trees = theory.tree_statistics(p_emit=case.p_E)
    check(
        case,
        "p_E l",
        mean_l=trees.mean_length,
        var_l=trees.length_variance,
        mean_l_forced=theory.tree_statistics(p_emit=case.p_E, forced=True).mean_length,
        xi=trees.xi,
        P_l=theory.length_probability(case.l, p_emit=case.p_E),
    )


@cases("moments")
def test_moments(case):
    layer = {"N": case.N, "x": case.x}
    cutoff = theory.cutoff(**layer)
    check(
        case,
        "N x k",
        eps=cutoff.eps,
        a=cutoff.a,
        X_star=cutoff.X_star,
        a_lambert=theory.cutoff(**layer, asymptotic=True).a,
        log_g=theory.log_moments(case.k, **layer),
        log_g_asymptotic_lambert=theory.log_moments(case.k, **layer, asymptotic=True),
        E_paper=theory.paper_energy(**layer),
    )


def spectrum_fields(branch, **setting):
    found = theory.spectrum(**setting, warn=False)
    assert found.branch == branch
    return {
        "p": found.distinct,
        "log_z": found.log_z,
        "log_v": found.log_v,
        "p_1_to_5": found.counts[:5],
        "Phi_per_n": found.log_weight / setting["n"],
        "mean_X": found.mean_log_weight,
        "H_d": found.hidden_entropy,
        "E_d": found.energy,
    }


@cases("spectrum")
def test_spectrum(case):
    check(case, "N x n branch", **spectrum_fields(case.branch, N=case.N, x=case.x, n=case.n))


@cases("surface_spectrum")
def test_surface_spectrum(case):
    check(case, "N T y l branch", **spectrum_fields(case.branch, N=case.N, T=case.T, y=case.y, n=case.l))


@cases("frozen_closed_forms")
def test_frozen_closed_forms(case):
    forms = theory.scaling_regime(G=case.G)
    # Next to its singularity the public function withholds the entropy.
    offset = forms.entropy_offset if case.G >= 100 else _core.theory_scaling_entropy_offset(case.G)
    check(
        case,
        "G",
        **{name: getattr(forms, name) for name in ("alpha", "beta", "k_star", "p_over_Na", "F_z", "F_p")},
        H_d_minus_half_log_a=offset,
        z_single_tree=theory.single_tree_z(G=case.G),
        code_length_bits_per_char_minus_const=theory.code_length(case.G, Na=1, characters_per_token=4.79),
    )


@cases("critical_closed_forms")
def test_critical_closed_forms(case):
    forms = theory.critical_regime(a=case.a)
    check(case, "a", k_star=forms.k_star, p_over_N=forms.p_over_N, H_hi_minus_const=forms.entropy)


@cases("chi")
def test_chi(case):
    check(case, "x", chi=theory.chi(x=case.x))


@cases("constants")
def test_constants(case):
    constants = theory.scaling_constants().as_dict()
    assert constants.pop("c0") ** 2 == pytest.approx(2 * math.pi * math.e**3)
    check(case, "", **constants, slow_factor_G_1e12=theory.scaling_regime(G=1e12).slow_factor)


@cases("heaps")
def test_heaps(case):
    check(case, "T q", words=theory.heaps_words(case.q, T=case.T))


@cases("gaussian_model")
def test_gaussian_model(case):
    law = theory.gaussian_match(eps=case.eps)
    cumulants = dict(zip(("a_1", "a_2", "a_3"), theory.weight_cumulants(eps=case.eps), strict=True))
    check(case, "eps", **cumulants, delta2=law.relative_variance, P_negative=law.negative_probability)
    assert np.allclose([law.mean, law.deviation**2], [case.a_1, 2 * case.a_2], rtol=1e-9)


@cases("row_averages")
def test_row_averages(case):
    row = theory.row_average(N=case.N, x=case.x)
    check(
        case,
        "N x",
        rel=1e-6,
        mean_log_S=row.mean_log_sum,
        mean_X=row.mean_log_weight,
        row_entropy=row.entropy,
        Y2=row.participation,
    )
