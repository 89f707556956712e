"""The files that the commands on real language write."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._outputs import MARK, check_output, output_paths, write_output
from .._tables import printable, to_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_outputs(parser: argparse.ArgumentParser, name: str, data: str) -> None:
    """`data` names the command's own kind of file, as in "curve (.csv)"."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--out",
        metavar="PATH",
        help=f"a file for the {data}, the numbers (.json) or the figure; or a folder for all three",
    )
    figure = group.add_mutually_exclusive_group()
    figure.add_argument(
        "--plot",
        metavar="FILE",
        help=f"the figure: .png, .svg or .pdf (default: a new randlang-{name}.png; none with --json)",
    )
    figure.add_argument("--no-plot", action="store_true", help="draw no figure")


class Outputs:
    """The files that `add_outputs` asks for. One that cannot be written is refused here, before the work."""

    def __init__(
        self,
        args: argparse.Namespace,
        name: str,
        marks: Mapping[str, bytes],
        inputs: Iterable[str | None],
    ) -> None:
        """`marks` is as for `output_paths`, without the figure."""
        if args.plot is not None:
            from ..plots.style import figure_format

            figure_format(args.plot)
        marks, inputs = dict(marks), list(inputs)
        marks |= {} if args.no_plot or args.plot else {".png": MARK}
        self._paths = {} if args.out is None else output_paths(args.out, name, marks, inputs=inputs)
        if args.plot:
            check_output(args.plot, ".png", inputs=inputs)
            self._paths[Path(args.plot)] = ".png"
        self.suffixes = set(self._paths.values())
        drawn = ".png" in self.suffixes
        self.default_figure = None if drawn or args.no_plot or args.json else f"randlang-{name}"

    @contextmanager
    def written_after(
        self, records: Iterable[Any], write_data: Callable[[Path], None], draw: Callable[[], "Figure"]
    ) -> Iterator[None]:
        """Writes the files after the block that prints the result, even if nobody reads that."""
        with suppress(BrokenPipeError):
            yield
            sys.stdout.flush()
        for path, suffix in self._paths.items():
            if suffix == ".png":
                _save(draw(), path)
            elif suffix == ".json":
                with write_output(path, suffix) as file:
                    file.writelines(to_json(record).encode() + b"\n" for record in records)
            else:
                write_data(path)
            _announce(path)
        if self.default_figure:
            try:
                _announce(_save_as_new(draw(), self.default_figure))
            except OSError as error:
                warnings.warn(f"no figure in this folder: {error.strerror}; give --plot FILE", stacklevel=1)


def _announce(path: Path) -> None:
    print(f"wrote {printable(str(path))}", file=sys.stderr)


def _save(figure: "Figure", path: Path) -> None:
    from ..plots.style import save_figure

    save_figure(figure, path)


def _save_as_new(figure: "Figure", stem: str) -> Path:
    """Under the first of stem.png, stem-2.png, ... that is free. Runs side by side get different names."""
    for number in count(1):
        path = Path(f"{stem}.png" if number == 1 else f"{stem}-{number}.png")
        try:
            path.touch(exist_ok=False)
            break
        except FileExistsError:
            continue
    try:
        _save(figure, path)
    except BaseException:
        path.unlink()
        raise
    return path
