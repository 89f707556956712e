"""Print what theory predicts from the parameters alone, for N and T up to 1e100.

"quenched" and "frozen limit" are our predictions for the local measure. "semi-annealed" and "paper" are the
self-consistent spectrum and the closed forms of arXiv 2606.28105, as we amend them. `--measure global` adds
our own derivations of the quenched free energy, and of the Gaussian model's replica-symmetric solution.
"""

import argparse
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from .. import theory
from .._tables import print_table, to_json
from ..measure.catalogue import QUANTITIES, quantity
from ..theory import table
from . import options

METHODS = {name: name.replace("semi_", "semi-").replace("_", " ") for name in table.METHODS}
# For each result of the global measure, the fields that are shown and their labels.
_FREE_ENERGY = {
    "quenched_free_energy": {
        "g": "g = (log Z)/l − log 4p_E(1 − p_E)",
        "annealed": "annealed g",
        "gamma_d": "hidden layer's γ (frozen below 1)",
        "gamma_s": "surface's γ",
    }
}
_REPLICA = {
    "replica": {"Delta": "Δ", "s2": "s²", "Delta_c": "Δ_c", "f": "f", "gap": "gap"},
    "replica_overlaps": {"Q2": "order parameter Q2", "q0": "q0 N⁶/n²", "q1": "q1 N⁶/n²"},
    "replica_log_partition": {"annealed": "log Z_0", "mean": "mean of log Z", "variance": "its variance"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_ensemble(parser)
    options.add_trees(parser)
    group = parser.add_argument_group("corpus (without a length, no counts are predicted)")
    length = group.add_mutually_exclusive_group()
    length.add_argument("-n", "--branchings", type=options.count, metavar="COUNT", help="branchings")
    length.add_argument("--tokens", type=options.count, metavar="COUNT", help="words")
    group.add_argument(
        "--largest", type=options.count, default=5, metavar="K", help="show p_1 to p_K (default: 5)"
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    setting = options.lognormal(args)._keywords()
    result = theory.predict(n=args.branchings, tokens=args.tokens, largest=args.largest, **setting)
    if args.json:
        print(to_json(result))
        return
    given = {name: result["parameters"][name] for name in ("N", "x", "T", "y", "n", "tokens")}
    print(", ".join(f"{name} = {value:.6g}" for name, value in given.items() if value is not None), end="")
    print(f": {result['phase']} phase\n")
    print_table(["", *METHODS.values()], _quantities(result))
    print()
    layers = [name for name in ("hidden", "surface") if result[name]]
    columns = [_layer(result[name]) for name in layers]
    print_table(["layer", *layers], [[row, *(column[row] for column in columns)] for row in columns[0]])
    print()
    headers = ["sum", "eps log K", "self-averages", "above x", "Gaussian", "above x"]
    print_table(headers, map(_threshold, result["thresholds"].values()))
    if result.get("quenched_free_energy"):
        print()
        print_table(["long sentences, large N", "our derivation"], _fields(result, _FREE_ENERGY))
    if result.get("replica"):
        print()
        symmetry = ["replica symmetry", "holds" if result["replica"]["stable"] else "broken"]
        rows = [symmetry, ["it ends at x", result["replica_end"]], *_fields(result, _REPLICA)]
        print_table(["Gaussian model", "our derivation"], rows)
    if result["notes"]:
        print()
    for note in result["notes"]:
        names = ", ".join(_label(name) for name in note["quantities"])
        print(f"{METHODS[note['method']]} ({names}): {note['text']}")


def _label(name: str) -> str:
    return quantity(name).label if name in QUANTITIES else name.replace("_", " ")


def _quantities(result: dict[str, Any]) -> Iterator[list[Any]]:
    for name, found in result.items():
        if not isinstance(found, dict) or found.keys() != METHODS.keys():
            continue
        label, values = _label(name), [found[method] for method in METHODS]
        if quantity(name).kind != "spectrum":
            yield [label, *values]
            continue
        for k, row in enumerate(zip_longest(*(() if value is None else value for value in values)), 1):
            yield [f"  {label.replace('k', str(k))}", *row]


def _fields(result: dict[str, Any], shown: dict[str, dict[str, str]]) -> Iterator[list[Any]]:
    for name, labels in shown.items():
        if name in result:
            yield from ([label, result[name] and result[name][field]] for field, label in labels.items())


def _layer(layer: dict[str, Any]) -> dict[str, Any]:
    cutoff, spectrum = layer["cutoff"] or {}, layer["spectrum"] or {}
    return {
        "phase": layer["phase"],
        "regime": layer["regime"],
        "cutoff X*": cutoff.get("X_star"),
        "w": cutoff.get("w"),
        "a": cutoff.get("a"),
        "asymptotic a": layer["asymptotic_cutoff"]["a"],
        "G": layer["G"],
        "semi-annealed branch": spectrum.get("branch"),
        "semi-annealed free energy": spectrum.get("free_energy"),
    }


def _threshold(one: dict[str, Any]) -> list[Any]:
    laws = (["yes" if one[law] else "no", one[f"x_{law}"]] for law in ("self_averaging", "gaussian"))
    return [one["name"], one["strength"], *chain(*laws)]
