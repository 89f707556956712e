"""Sample random grammars, measure a corpus from each, and compare the means with theory."""

import argparse
import sys
from collections.abc import Iterator

from .._progress import progress_line
from .._tables import decimal_places, print_table, to_json, with_error
from ..measure import DEFAULT, GROUPS
from ..simulation import Simulation, output_files, simulate
from ..trees import Bernoulli
from . import options
from ._quantities import METHODS, QUANTITIES

CURVE_LABELS = {
    "hidden_block_entropy": "block entropy H_d({:.0f})",
    "word_block_entropy": "block entropy H_s({:.0f})",
    "word_information": "I(words {:.0f} apart)",
}
PHASES = {"frozen": "x < 1/8", "transition": "x from 1/8 to 1/2", "babbling": "x from 1/2 up"}
KEYS = {
    "quenched": "our prediction of the mean over grammars",
    "gap": "measured − quenched, in errors; predicted counts are good to about 2%",
    "paper": "the closed form of arXiv 2606.28105 for this regime",
    "semi-annealed": "its Eq 22 and 23, solved in full",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_ensemble(parser)
    options.add_trees(parser)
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
    with progress_line("simulating") as progress:
        result = simulate(
            **options.lognormal(args)._keywords(),
            **{name: getattr(args, name) for name in shared},
            progress=progress,
        )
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
    print(*_heading(result), "", sep="\n")
    rows = list(_rows(result))
    columns = [name for name in ("", "measured", *KEYS) if any(row.get(name) for row in rows)]
    print_table(columns, [[row.get(name) for name in columns] for row in rows])

    print(f"\n±: {result.errors}")
    for name in columns[2:]:
        print(f"{name}: {KEYS[name]}")
    if result.crowded & result.quantities.keys():
        print("*: beyond that theory, which assumes that few of all possible rules are used")
    print("–: no formula applies, or the corpus is too small")
    if result.setting.measure == "global":
        print("There is no quenched prediction of entropies or counts for the global measure.")
    for caution in result.cautions:
        print(f"Caution: {caution}.")
    print("\nSentences of the first grammar:")
    for sentence in result.sentences():
        print(" ", sentence)


def _heading(result: Simulation) -> Iterator[str]:
    given, trees = result.parameters, result.setting.trees
    words = f", T = {given['T']:,}, y = {given['y']:.4g}" if given["T"] else ""
    yield f"N = {given['N']:,}, x = {given['x']:.4g}{words}, {given['measure']} measure, seed {given['seed']}"
    law = (
        f"Bernoulli trees of mean length {trees.mean_length:.4g}"
        if isinstance(trees, Bernoulli)
        else f"{trees!r} trees"
    )
    yield f"{law}, root {'as given' if isinstance(given['root'], list) else given['root']}"
    grammars = f"{given['grammars']:,} grammars, on average" if given["grammars"] > 1 else "1 grammar,"
    yield grammars + " {tokens:,.0f} words in {sentences:,.0f} sentences".format(**result.corpus)
    regime = f"; regime: {result.regime}" if result.regime else ""
    yield f"Phase: {result.phase} ({PHASES[result.phase]}){regime}"


def _rows(result: Simulation) -> Iterator[dict[str, str | None]]:
    for name, label in QUANTITIES.items():
        if name in result.quantities:
            yield {"": label, **_cells(result, name)}
    for name, label in CURVE_LABELS.items():
        for at, value, error in result.curves[name].T if name in result.curves else ():
            yield {"": label.format(at), "measured": with_error(value, error)}


def _cells(result: Simulation, name: str) -> dict[str, str | None]:
    """Predictions are rounded to the same place as the measured value."""
    row = result[name]
    measured, error, quenched = row["measured"], row["error"], row["quenched"]
    places = decimal_places(error)
    cells = {title: with_error(row.get(method), None, places) for method, title in METHODS.items()}
    cells["measured"] = with_error(measured, error)
    if name in result.crowded:
        cells["semi-annealed"] = f"*{cells['semi-annealed']}"
    # One grammar's error says nothing of its distance from the ensemble.
    if result.parameters["grammars"] > 1 and error and measured is not None and quenched is not None:
        cells["gap"] = f"{round((measured - quenched) / error, 1):+z}"
    return cells
