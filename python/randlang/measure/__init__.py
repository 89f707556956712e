"""Measurements of languages and corpora.

`sampled`, `counted` and `exact` each return one flat dict, with the same names: a number is a float, its
standard error is `NAME_error`, and a curve is an array with the rows x and y. NaN stands for a number that
the corpus is too small to give.
"""

from .averages import (
    average,
    average_columns,
    binder,
    log_binned,
    mean_curve,
    mean_over_grammars,
    replica_seed,
)
from .catalogue import DEFAULT, GROUPS
from .corpora import block_entropy, counted, overlap, poisson, sampled
from .grammars import exact, order_tensor, sparsity, usage

__all__ = [
    "DEFAULT",
    "GROUPS",
    "average",
    "average_columns",
    "binder",
    "block_entropy",
    "counted",
    "exact",
    "log_binned",
    "mean_curve",
    "mean_over_grammars",
    "order_tensor",
    "overlap",
    "poisson",
    "replica_seed",
    "sampled",
    "sparsity",
    "usage",
]
