"""The phases and closed forms of arXiv 2606.28105. Outside its range each raises OutOfRange."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from .. import _core
from .._arguments import real
from ._layers import Layer, both_rows, elementwise, row, usage


def phase(**layer: Unpack[Layer]) -> str:
    """The phase: "frozen" below x = 1/8, "transition" below 1/2, then "babbling". For y, 1/4 and 1.

    It does not depend on N or T, which may be left out.
    """
    if layer.keys() == {"x"}:
        layer["N"] = 2
    elif layer.keys() == {"y"}:
        layer["T"] = 2
    return _core.theory_phase(row(**layer))


def regime(*, n: float, **layer: Unpack[Layer]) -> str:
    """Which closed form applies.

    For x ≤ 1/8: "single tree", "saturation", "critical", "scaling" or "short corpus". Above: "all distinct"
    or "square root".
    """
    return _core.theory_regime(usage(n, **layer))


def thresholds(**layers: Unpack[Layer]) -> dict[str, _core.Threshold]:
    """The random-energy sums S1 to S6 by name. Without T there are only S1 and S5."""
    return {one.name: one for one in _core.theory_thresholds(*both_rows(**layers))}


def root_weight(*, mean_length: float) -> float:
    """The root's term in the paramagnetic H_a, relative to the bulk and summed over heads: m/(l − 2m)."""
    return _core.theory_root_weight(real("mean_length", mean_length))


def paper_energy(**layer: Unpack[Layer]) -> float:
    """E_d = log N² − min(a, 1)/(2 eps_d) per branching, or the same per word."""
    return _core.theory_paper_energy(row(**layer))


def paper_entropy(*, n: float | None = None, **layer: Unpack[Layer]) -> float:
    """H_d per child, or H_(s|d) per word.

    Above x = 1/8 it is (1 − 1/(8x)) log N, without the paper's + ½. Otherwise it is Eq 25, which needs n.
    """
    if n is None:
        return _core.theory_paper_entropy(row(**layer))
    return _core.theory_paper_entropy(usage(n, **layer))


def paper_distinct(*, n: float, **layer: Unpack[Layer]) -> float:
    """p, or q, by the closed form of the regime. A value above n counts as out of range."""
    return _core.theory_paper_distinct(usage(n, **layer))


def single_tree(*, n: float, **layer: Unpack[Layer]) -> _core.SingleTree:
    """p_k = N a e^(n/p) z^k/(k − a), for x ≤ 1/8, G ≥ e^e and p < N."""
    return _core.theory_single_tree(usage(n, **layer))


def single_tree_z(*, G: float) -> float:
    """z = 1 − exp W₋₁(−1/log G)."""
    return _core.theory_single_tree_z(real("G", G))


def saturation_onset(*, N: float, n: float) -> float:
    """x_lo (Eq 24). For the surface, y_lo is twice this."""
    return _core.theory_saturation_onset(usage(n, N=N, x=1))


def scaling_regime(*, G: float) -> _core.ScalingRegime:
    """alpha, beta, p/(N a), the entropy and the rest, for G ≥ 58.99."""
    return _core.theory_scaling_regime(real("G", G))


def scaling_constants() -> _core.ScalingConstants:
    """The numbers of the scaling regime that do not depend on G, such as beta_c and C."""
    return _core.theory_scaling_constants()


def leading_entropy(**layer: Unpack[Layer]) -> float:
    """¼ log 8x: H_d up to a constant, for x ≤ 1/8 (Eq 26)."""
    return _core.theory_leading_entropy(row(**layer))


def critical_regime(*, a: float) -> _core.CriticalRegime:
    """k_*, p/N and the entropy (Eq 28), for 1/2 ≤ a ≤ 1."""
    return _core.theory_critical_regime(real("a", a))


def chi(*, x: float) -> float:
    """2 + 1/(4x) − √(2/x), for x ≥ 1/8."""
    return _core.theory_chi(real("x", x))


def transition_regime(*, n: float, **layer: Unpack[Layer]) -> _core.TransitionRegime:
    """p, z, v and the entropy, for x > 1/8."""
    return _core.theory_transition_regime(usage(n, **layer))


def heaps_words(q: ArrayLike, *, T: float, exponential: bool = False) -> Any:
    """The distinct words among q distinct word rules, T [1 − (1 − 1/T)^q], or T (1 − e^(−q/T)) (Eq 29)."""
    return elementwise("q", q, lambda qs: _core.theory_heaps_words(real("T", T), qs, bool(exponential)))


def zipf_exponents(*, heaps_exponent: float) -> _core.ZipfExponents:
    """The exponents of Zipf's law, if it has a single regime."""
    return _core.theory_zipf_exponents(real("heaps_exponent", heaps_exponent))


def code_length(
    context: ArrayLike, *, Na: float, constant: float = 0, characters_per_token: float | None = None
) -> Any:
    """constant − ½ log alpha(context/Na) in nats per token, for context ≥ 58.99 Na.

    Given `characters_per_token`, the result is converted to bits per character.
    """
    characters = None if characters_per_token is None else real("characters_per_token", characters_per_token)
    law = real("Na", Na), real("constant", constant), characters
    return elementwise("context", context, lambda contexts: _core.theory_code_length(contexts, *law))
