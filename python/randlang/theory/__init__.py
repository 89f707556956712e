"""Predictions from the parameters alone: the papers', and our own for both measures.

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
from .counts import (
    log_evidence,
    next_rule,
    pattern_weight,
    quenched_counts,
    quenched_growth,
    quenched_q2,
    spectrum,
)
from .gaussian import (
    gaussian_match,
    high_temperature_log_partition,
    high_temperature_q2,
    mean_sparsity,
    weight_cumulants,
    weight_density,
)
from .lengths import length_probability, tree_statistics
from .prediction import predict
from .replicas import (
    quenched_free_energy,
    replica,
    replica_end,
    replica_log_partition,
    replica_moment_rate,
    replica_overlaps,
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
    "gaussian_match",
    "heaps_words",
    "high_temperature_log_partition",
    "high_temperature_q2",
    "leading_entropy",
    "length_probability",
    "log_evidence",
    "log_moments",
    "mean_sparsity",
    "next_rule",
    "or_none",
    "paper_distinct",
    "paper_energy",
    "paper_entropy",
    "pattern_weight",
    "phase",
    "predict",
    "quenched_counts",
    "quenched_free_energy",
    "quenched_growth",
    "quenched_q2",
    "regime",
    "replica",
    "replica_end",
    "replica_log_partition",
    "replica_moment_rate",
    "replica_overlaps",
    "root_weight",
    "row_average",
    "saturation_onset",
    "scaled_length",
    "scaling_constants",
    "scaling_regime",
    "single_tree",
    "single_tree_z",
    "spectrum",
    "temperature_at",
    "thresholds",
    "transition_regime",
    "tree_statistics",
    "weight_cumulants",
    "weight_density",
    "zipf_exponents",
]
