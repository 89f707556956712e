"""Hold a trained model against the true language: its loss, the floor and KL by position, and its samples.

Give the folder of a Hugging Face model, or the arrays that any model gave.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._tables import print_table, to_json, with_error, write_csv
from ..language import Language
from ..training.evaluation import DEFAULT_CONTEXT, DEFAULT_ROWS, DEFAULT_SAMPLES, Evaluation, evaluate
from ..training.samples import Samples
from . import options
from ._outputs import Outputs, add_outputs

_ARRAYS = {
    "logits": "(rows, positions, tokens)",
    "targets": "the token after each input; negative numbers pad",
    "labels": "or those unshifted, as Hugging Face takes them",
    "inputs": "needed with packed targets",
}
_MEANS = {"loss": "loss", "floor": "floor", "kl": "KL"}
_COLUMNS = ["position", "count", *(name + end for name in _MEANS for end in ("", "_error"))]
_MOST_PRINTED = 17


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help="the true language: a .rlg file, or rules as text")
    parser.add_argument(
        "model", nargs="?", metavar="MODEL", help="a model's folder, or a .npz of arrays named as the options"
    )
    parser.add_argument("--packed", action="store_true", help="rows are windows of a stream, not sentences")
    parser.add_argument(
        "--samples",
        metavar="FILE|M",
        help=f"what generate gave, as .npy; or how many to draw from a folder (default: {DEFAULT_SAMPLES})",
    )
    arrays = parser.add_argument_group("saved arrays, each a .npy file")
    for name, text in _ARRAYS.items():
        arrays.add_argument(f"--{name}", metavar="FILE", help=text)
    folder = parser.add_argument_group("a model's folder")
    folder.add_argument("--corpus", metavar="FILE", help="the text to predict (default: fresh sentences)")
    folder.add_argument(
        "--context",
        type=options.count,
        metavar="K",
        help=f"targets in a row (default: {DEFAULT_CONTEXT}, or a fixed layered tree's; at most the model's)",
    )
    folder.add_argument("--rows", type=options.count, metavar="M", help=f"at most (default: {DEFAULT_ROWS})")
    folder.add_argument("--device", help="where the model runs, such as cuda (default: cpu)")
    options.add_seed(parser)
    options.add_start(parser)
    options.add_encoding(parser)
    options.add_threads(parser)
    options.add_json(parser)
    add_outputs(parser, "evaluate", "table by position (.csv)")


def run(args: argparse.Namespace) -> None:
    files = {name: path for name in (*_ARRAYS, "samples") if (path := getattr(args, name)) is not None}
    marks = {".csv": ",".join(_COLUMNS).encode(), ".json": b'"packed"'}
    outputs = Outputs(args, "evaluate", marks, [args.grammar, args.model, args.corpus, *files.values()])
    language = Language.read(args.grammar, start=args.start, encoding=args.encoding)
    given = {
        name: getattr(args, name)
        for name in ("packed", "corpus", "context", "rows", "seed", "device", "threads")
    }
    found = evaluate(language, **_model(args.model, files), **given)
    with outputs.written_after([found.as_dict()], lambda path: _write_table(found, path), found.plot):
        if args.json:
            print(to_json(found.as_dict()))
            return
        if found.count is not None:
            _print_losses(found, found.count)
        if found.samples:
            _print_samples(found.samples)


def _model(model: str | None, files: dict[str, str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if model is not None and os.path.isdir(model):
        given["model"] = model
        if "samples" in files and not os.path.exists(files["samples"]):
            try:
                given["samples"] = options.count(files.pop("samples"))
            except argparse.ArgumentTypeError as error:
                raise ValueError(f"--samples: {error}, nor a file") from None
    elif model is not None:
        given = _load(model, "a model's folder or a .npz file", several=True)
        if unknown := sorted(given.keys() - {*_ARRAYS, "samples"}):
            raise ValueError(f"{model} holds {unknown[0]}: name its arrays {', '.join(_ARRAYS)} or samples")
    return given | {name: _load(path, "a .npy file", several=False) for name, path in files.items()}


def _load(path: str, wanted: str, *, several: bool) -> Any:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray) != several:
            arrays = dict(loaded) if several else {"": loaded}
            # What torch.save writes is a zip archive too, and NumPy gives its members as bytes.
            if all(isinstance(one, np.ndarray) for one in arrays.values()):
                return arrays if several else loaded
    except Exception as error:  # zipfile, zlib and the parser of the header each have errors of their own.
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.filename is not None):
            raise
    raise ValueError(f"{path} is not {wanted} of numbers, or is damaged or cut short: save arrays with NumPy")


def _write_table(found: Evaluation, path: Path) -> None:
    means = [part for name in _MEANS if (part := getattr(found, name))]
    columns = [column.tolist() for part in means for column in (part.values, part.errors)]
    rows = zip([] if found.count is None else found.count.tolist(), *columns, strict=True)
    write_csv(
        path, _COLUMNS, ([k, *(None if np.isnan(one) else one for one in row)] for k, row in enumerate(rows))
    )


def _print_losses(found: Evaluation, count: Any) -> None:
    """Of many positions, 0, 1, 2, 4, 8... and the last."""
    means, reached = [getattr(found, name) for name in _MEANS], np.count_nonzero(count)
    shown = [k for k in range(reached) if reached <= _MOST_PRINTED or k.bit_count() <= 1 or k == reached - 1]
    rows = [[k, count[k], *(with_error(part.values[k], part.errors[k], 4) for part in means)] for k in shown]
    rows.append(["all", count.sum(), *(with_error(part.value, part.error, 4) for part in means)])
    title = f"Nats a token, by position in the {'window' if found.packed else 'sentence'}"
    print_table(["position", "targets", *_MEANS.values()], rows, title=title)
    print(end="\n" * bool(found.samples))


def _print_samples(samples: Samples) -> None:
    named = [
        ("grammatical" + " so far" * bool(samples.cut_off), samples.grammatical),
        *((f"valid at depth {depth}", share) for depth, share in enumerate(samples.levels or ())),
        ("true loss of the grammatical ones", samples.loss),
    ]
    rows = [[name, with_error(estimate.value, estimate.error, 3)] for name, estimate in named]
    print_table([f"{samples.sentences:,} samples, {samples.cut_off:,} cut off", ""], rows)
