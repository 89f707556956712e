"""Predictions from the parameters alone: the papers', and our own for the local measure.

A function of one layer takes `N=` with `x=` (or `eps_d=`) for the hidden rules, or `T=` with `y=` (or
`eps_s=`) for the word rules. `n=` is the number of rule uses: branchings, or words; with it, the surface
needs `N=` too. Where a formula does not apply it raises OutOfRange, a ValueError that gives the reason.
"""

from .._core import OutOfRange
from ._layers import or_none
from .closed_forms import (
    chi,
    code_length,
    critical_regime,
    heaps_words,
    leading_entropy,
    paper_distinct,
    paper_energy,
    paper_entropy,
    phase,
    regime,
    root_weight,
    saturation_onset,
    scaling_constants,
    scaling_regime,
    single_tree,
    single_tree_z,
    thresholds,
    transition_regime,
    zipf_exponents,
)
from .rows import (
    cutoff,
    frozen_distinct,
    frozen_limit,
    log_moments,
    row_average,
    scaled_length,
    temperature_at,
)

__all__ = [
    "OutOfRange",
    "chi",
    "code_length",
    "critical_regime",
    "cutoff",
    "frozen_distinct",
    "frozen_limit",
    "heaps_words",
    "leading_entropy",
    "log_moments",
    "or_none",
    "paper_distinct",
    "paper_energy",
    "paper_entropy",
    "phase",
    "regime",
    "root_weight",
    "row_average",
    "saturation_onset",
    "scaled_length",
    "scaling_constants",
    "scaling_regime",
    "single_tree",
    "single_tree_z",
    "temperature_at",
    "thresholds",
    "transition_regime",
    "zipf_exponents",
]
