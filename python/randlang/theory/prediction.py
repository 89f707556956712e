"""Every prediction for one setting, side by side."""

from collections.abc import Callable
from typing import Any, Unpack

from .._arguments import count, real
from .._core import OutOfRange
from ..language.base import MEASURES
from ..trees import Bernoulli, TreeLaw
from . import closed_forms, lengths, replicas, rows
from ._layers import Layer, both_rows, or_none
from .table import Table, UsedLayer

_LONGEST = 1e18


def predict(
    *,
    n: float | None = None,
    tokens: float | None = None,
    trees: TreeLaw | None = None,
    root: Any = 0,
    measure: str = "local",
    largest: int = 5,
    **layers: Unpack[Layer],
) -> dict[str, Any]:
    """What `randlang theory --json` prints, for a corpus of `n` branchings or of `tokens` words.

    Each quantity maps "quenched", "frozen_limit", "semi_annealed" and "paper" (the closed form) to a value,
    or to None; "notes" says why a formula does not apply. Without a corpus length the counts are left out.
    The global measure adds the replica solution and the quenched free energy.
    """
    if not isinstance(measure, str) or measure not in MEASURES:
        raise ValueError(f'measure must be "local" or "global", not {measure!r}')
    if n is not None and tokens is not None:
        raise ValueError("give n or tokens, not both")
    trees = Bernoulli() if trees is None else trees
    hidden, surface = both_rows(**layers)
    N, T, x = layers.get("N"), layers.get("T"), hidden.temperature
    y, eps_s = (surface.temperature, surface.eps) if surface else (None, None)
    size = {"n": n if n is None else real("n", n)}
    size["tokens"] = tokens if tokens is None else count("tokens", tokens, least=1)
    largest = count("largest", largest, least=1)
    table = Table(N=N, x=x, T=T, y=y, trees=trees, root=root, measure=measure, largest=largest, **size)
    if tokens is not None and table.hidden.used["n"] < 1:
        raise ValueError(f"{tokens} tokens hold less than one branching: give more")
    n, tokens = table.hidden.n, table.tokens
    if surface and n is not None and tokens is not None and n <= _LONGEST < tokens:
        raise ValueError(f"with T, a corpus has at most 1e18 words, and this one has {tokens:.3g}")

    values, notes = table.compare(table.formulas)
    if measure == "global":
        values |= _global_averages(layers, trees, root, tokens, notes)
    ensemble = {"N": N, "x": x, "eps_d": hidden.eps, "T": T, "y": y, "eps_s": eps_s}
    corpus = {"n": n, "tokens": tokens, "trees": trees.parameters(), "root": root, "measure": measure}
    return {
        "parameters": ensemble | corpus,
        "phase": closed_forms.phase(x=x),
        **values,
        "hidden": _describe(table.hidden),
        "surface": table.surface and _describe(table.surface),
        "thresholds": {name: one.as_dict() for name, one in closed_forms.thresholds(**layers).items()},
        "trees": lengths.tree_statistics(p_emit=trees.p_emit).as_dict()
        if isinstance(trees, Bernoulli) and not trees.limited
        else None,
        "notes": notes,
    }


def _global_averages(
    layers: Layer, trees: TreeLaw, root: Any, tokens: float | None, notes: list[dict[str, Any]]
) -> dict[str, Any]:
    """The results of `replicas` by their functions' names. Why one is None is added to `notes`."""
    sizes: Any = {name: value for name, value in layers.items() if name not in ("x", "eps_d")}
    formulas: dict[str, Callable[[float], Any]] = {
        "quenched_free_energy": lambda _: replicas.quenched_free_energy(**layers).as_dict(),
        "replica": lambda rho: replicas.replica(rho=rho, **layers).as_dict(),
        "replica_end": lambda rho: replicas.replica_end(rho=rho, **sizes),
        "replica_overlaps": lambda rho: replicas.replica_overlaps(rho=rho, root=root, **layers).as_dict(),
    }
    if tokens is not None:
        formulas["replica_log_partition"] = lambda rho: replicas.replica_log_partition(
            sentences=rho * tokens, tokens=tokens, trees=trees, root=root, **layers
        ).as_dict()
    found = dict.fromkeys(formulas)
    reasons: dict[str, list[str]] = {}
    for name, formula in formulas.items():
        try:
            found[name] = formula(1 / replicas.bernoulli(trees).mean_length)
        except OutOfRange as reason:
            reasons.setdefault(str(reason), []).append(name)
    notes += [{"method": "quenched", "quantities": names, "text": text} for text, names in reasons.items()]
    return found


def _describe(layer: UsedLayer) -> dict[str, Any]:
    """A layer's place in the phase diagram."""
    exact = or_none(rows.cutoff, **layer.keywords)
    solved = None if layer.n is None else or_none(lambda: layer.solved)
    return {
        "phase": closed_forms.phase(**layer.keywords),
        "regime": layer.regime(),
        "cutoff": exact and exact.as_dict(),
        "asymptotic_cutoff": rows.cutoff(asymptotic=True, **layer.keywords).as_dict(),
        "G": None if layer.n is None else rows.scaled_length(asymptotic=True, **layer.used),
        "spectrum": solved and solved.as_dict(),
    }
