"""Sample random grammars, measure a corpus from each, and compare the means with theory."""

import argparse
import sys

from .._tables import print_table, to_json
from ..measure import DEFAULT, GROUPS
from ..simulation import Simulation, output_files, simulate
from . import options
from ._reports import with_error
from .progress import progress_line

LABELS = {
    "hidden_entropy": "hidden entropy H_d",
    "energy": "energy E_d",
    "participation": "participation Y2",
    "distinct_rules": "distinct rules p",
    "surface_entropy": "surface entropy",
    "surface_energy": "surface energy",
    "distinct_word_rules": "word rules q",
    "distinct_words": "distinct words",
    "Q2": "overlap Q2",
    "q0": "q0 / n²",
    "q1": "q1 / n²",
    "binder": "Binder parameter",
    "parent_child_information": "I(parent; child)",
    "sibling_information": "I(left; right)",
    "hidden_sparsity": "sparsity s_d",
    "surface_sparsity": "sparsity s_s",
}
CURVE_LABELS = {
    "hidden_block_entropy": "block entropy H_d({:.0f})",
    "word_block_entropy": "block entropy H_s({:.0f})",
    "word_information": "I(words {:.0f} apart)",
}
PHASES = {"frozen": "x < 1/8", "transition": "x from 1/8 to 1/2", "babbling": "x from 1/2 up"}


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
    parser.add_argument("--what", default=(), metavar="A,B", help=f"also measure: {extra}, or all")
    parser.add_argument("--out", metavar="DIR", help="write the numbers and a figure to this folder")
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.out is not None:
        output_files(args.out)
    shared = ("tokens", "sentences", "branchings", "grammars", "what", "seed", "threads")
    with progress_line("simulating") as progress:
        result = simulate(
            **options.ensemble(args),
            **options.language_options(args),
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


_with_error = with_error


def _print_report(result: Simulation) -> None:
    given = result.parameters
    words = f", T = {given['T']:,}, y = {given['y']:.4g}" if given["T"] else ""
    grammars = f"{given['grammars']} grammars, each" if given["grammars"] > 1 else "1 grammar,"
    print(
        f"N = {given['N']:,}, x = {given['x']:.4g}{words}, {given['measure']} measure, seed {given['seed']}"
    )
    print(grammars, "{tokens:,.0f} words in {sentences:,.0f} sentences".format(**result.corpus))
    print(
        f"Phase: {result.phase} ({PHASES[result.phase]})"
        + (f"; regime: {result.regime}" if result.regime else "")
    )
    print()

    rows = []
    for name, label in LABELS.items():
        if name in result.quantities:
            measured, error, *predicted = result[name].values()
            rows.append([label, with_error(measured, error), *predicted])
    for name, label in CURVE_LABELS.items():
        for at, value, error in result.curves[name].T if name in result.curves else ():
            rows.append([label.format(at), with_error(value, error), None, None, None])
    print_table(["", "measured", "quenched", "paper", "semi-annealed"], rows)

    print(f"\n±: {result.errors}.")
    for caution in result.cautions:
        print(f"Caution: {caution}.")
    print("quenched: the mean over grammars under the local measure, from our theory.")
    print("paper, semi-annealed: the paper's closed form, and its Eq 22 solved in full.")
    print("–: no formula applies, or the corpus is too small.")
    print("\nSentences of the first grammar:")
    for sentence in result.sentences():
        print(" ", sentence)
