"""Sample random grammars, measure a corpus from each, and compare the means with theory."""

import argparse
import sys
from collections.abc import Iterator

from .._tables import decimal_places, print_table, printable, to_json, with_error
from ..ensembles import Lognormal, resolve
from ..ensembles.fields import options_of
from ..experiment.axes import axis
from ..experiment.simulate import simulate
from ..experiment.simulation import QUARTILES, Simulation, output_files
from ..measure.catalogue import DEFAULT, GROUPS, QUANTITIES, quantity
from ..trees import Bernoulli
from . import _experiment, options

PHASES = {"frozen": "x < 1/8", "transition": "x from 1/8 to 1/2", "babbling": "x from 1/2 up"}
KEYS = {
    "quenched": "our prediction of the mean over grammars",
    "gap": "measured − quenched, in errors; predicted counts are good to about 2%",
    "paper": "the closed form of arXiv 2606.28105 for this regime, as we amend it",
    "semi-annealed": "its Eq 22 and 23, amended likewise and solved in full",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _experiment.add_arguments(parser, lists=False)
    group = parser.add_argument_group("corpora")
    size = group.add_mutually_exclusive_group()
    size.add_argument("--tokens", type=options.count, help="words from each grammar (default: 1e5)")
    size.add_argument("--sentences", type=options.count, help="instead of --tokens")
    size.add_argument("--branchings", type=options.count, help="count rules among exactly this many")
    group.add_argument("--grammars", type=options.count, default=20, help="how many (default: 20)")
    extra = ", ".join(name for name in GROUPS if name not in DEFAULT)
    parser.add_argument(
        "--what",
        default=(),
        metavar="A,B",
        help=f"also measure: {extra}, or all (Q2 is in overlap, and the Binder parameter in symbols)",
    )
    parser.add_argument(
        "-o",
        "--out",
        metavar="DIR",
        help="write the numbers and a figure to this folder, or one .json, .csv, .png, .svg or .pdf file",
    )
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.out is not None:
        output_files(args.out)
    shared = ("tokens", "sentences", "branchings", "grammars", "what", "seed", "threads")
    given = _experiment.given(args)
    for field in options_of(resolve(given.get("ensemble"))[0]):
        if isinstance(given.get(field.name), str):
            given[field.name], *more = axis(field, given[field.name])
            if more:
                raise ValueError(f"{field.name} takes one value here: sweep takes several")
    result = simulate(**given, **{name: getattr(args, name) for name in shared})
    # The files are written even if nobody reads the table, and the table is printed even if they fail.
    try:
        paths = [] if args.out is None else result.save(args.out)
    finally:
        if args.json:
            print(to_json(result.as_dict()))
        else:
            _print_report(result)
    if paths:
        sys.stdout.flush()
        print("wrote", ", ".join(map(str, paths)), file=sys.stderr)


def _print_report(result: Simulation) -> None:
    print(*map(printable, _heading(result)), "", sep="\n")
    rows = list(_rows(result))
    columns = [name for name in ("", "measured", *KEYS) if any(row.get(name) for row in rows)]
    print_table(columns, [[row.get(name) for name in columns] for row in rows])

    print(f"\n±: {result.errors}")
    medians = [one.words for one in map(quantity, [*result.quantities, *result.curves]) if one.median]
    if medians and result.parameters["grammars"] > 1:
        print("medians over grammars, and not means:", ", ".join(medians))
    for name in columns[2:]:
        print(f"{name}: {KEYS[name]}")
    if result.crowded & result.quantities.keys():
        print("*: beyond that theory, which assumes that few of all possible rules are used")
    print("–: no formula applies, or the corpus is too small")
    if any("median" in row for row in result.quantities.values()):
        print("median (quartiles): the mean rests on grammars too rare to be met")
    if result.parameters.get("measure") == "global":
        print("There is no quenched prediction of entropies or counts for the global measure.")
    print("\nSentences of the first grammar:")
    for sentence in result.sentences():
        print(" ", printable(sentence))


def _heading(result: Simulation) -> Iterator[str]:
    given, ensemble = result.parameters, result.ensemble
    if type(ensemble) is Lognormal:
        yield f"{ensemble}, {ensemble.measure} measure, seed {given['seed']}"
        trees, length = ensemble.trees, ensemble.trees.mean_length
        law = (
            f"Bernoulli trees of mean length {length:.4g}"
            if isinstance(trees, Bernoulli) and not trees.limited
            else f"{trees!r} trees"
        )
        yield f"{law}, root {'as given' if isinstance(given['root'], list) else given['root']}"
    else:
        yield f"{ensemble}, seed {given['seed']}"
    grammars = f"{given['grammars']:,} grammars, on average" if given["grammars"] > 1 else "1 grammar,"
    yield grammars + " {tokens:,.0f} words in {sentences:,.0f} sentences".format(**result.corpus)
    if result.phase in PHASES:
        regime = f"; regime: {result.regime}" if result.regime else ""
        yield f"Phase: {result.phase} ({PHASES[result.phase]}){regime}"


def _rows(result: Simulation) -> Iterator[dict[str, str | None]]:
    for name in result.quantities:
        if quantity(name).shown:
            yield {"": quantity(name).label, **_cells(result, name)}
    for name, one in QUANTITIES.items():
        for at, value, error in (
            result.curves[name].T if one.kind == "series" and name in result.curves else ()
        ):
            yield {"": quantity(f"{name}_{at:.0f}").label, "measured": with_error(value, error)}


def _cells(result: Simulation, name: str) -> dict[str, str | None]:
    """Predictions are rounded to the same place as the measured value."""
    row = result[name]
    measured, error, quenched = row["measured"], row["error"], row["quenched"]
    places = decimal_places(error)
    cells = {method.replace("_", "-"): with_error(value, None, places) for method, value in row.items()}
    cells["measured"] = _experiment.shown(measured, error, *map(row.get, QUARTILES))
    if name in result.crowded:
        cells["semi-annealed"] = f"*{cells['semi-annealed']}"
    # One grammar's error says nothing of its distance from the ensemble.
    if result.parameters["grammars"] > 1 and error and measured is not None and quenched is not None:
        cells["gap"] = f"{round((measured - quenched) / error, 1):+z}"
    return cells
