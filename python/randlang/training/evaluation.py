"""A trained model against the true language."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, seed_value, thread_count
from .._core import Estimate
from .._files import StrPath
from .._pretrained import torch_threads
from .._progress import ProgressOption, progress_line
from ..language import Language, require_language
from .alignment import Rows, rectangular, rows_of
from .losses import ByPosition, compare
from .rows import IGNORE, CorpusRows
from .samples import Samples, check_samples
from .streams import Place, SentenceStream
from .truth import is_large

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_ROWS, DEFAULT_SAMPLES, DEFAULT_CONTEXT = 1000, 200, 64
# No training run gets this far into a seed's sentences.
_HELD_OUT_FIRST = 1 << 62


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model against the truth, in nats a token. What was not asked for is None."""

    packed: bool = False
    """Whether positions are those of windows, and not of sentences."""
    count: NDArray[np.int64] | None = None
    """The targets at each position."""
    loss: ByPosition | None = None
    """The model's cross-entropy on the targets."""
    floor: ByPosition | None = None
    """The true language's, on the same targets."""
    kl: ByPosition | None = None
    """KL(truth ‖ model): what loss − floor comes to on endless text."""
    samples: Samples | None = None

    def as_dict(self) -> dict[str, Any]:
        """The numbers, as `randlang evaluate --json` prints them."""
        numbers: dict[str, Any] = {"packed": self.packed, "count": self.count}
        for name in "loss", "floor", "kl":
            numbers[name] = asdict(part) if (part := getattr(self, name)) else None
        found = self.samples
        numbers["samples"] = found and {
            "sentences": found.sentences,
            "cut_off": found.cut_off,
            "grammatical": _pair(found.grammatical),
            "levels": found.levels and list(map(_pair, found.levels)),
            "loss": _pair(found.loss),
        }
        return numbers

    def plot(self, path: StrPath | None = None) -> "Figure":
        """Loss, floor and KL by position, and the samples by level. `path` saves it as .png, .svg or .pdf."""
        from ..plots.evaluation import plot_evaluation
        from ..plots.style import save_figure

        figure = plot_evaluation(self)
        if path is not None:
            save_figure(figure, path)
        return figure


def evaluate(
    language: Language,
    model: Any = None,
    *,
    logits: Any = None,
    targets: Any = None,
    labels: Any = None,
    inputs: Any = None,
    samples: Any = None,
    packed: bool = False,
    corpus: Any = None,
    context: int | None = None,
    rows: float | None = None,
    seed: int = 0,
    device: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Evaluation:
    """Hold a model against the truth: its loss, the floor and their gap by position, and its samples.

    `model` is a function from (B, W) tokens to (B, W, V) logits, a Hugging Face model, or the folder of one.
    It is run, on `device`, on up to `rows` (1000) rows of `context` targets, fresh or from `corpus`, and
    `samples` (200) sentences are drawn from it.

    Or give its `logits`, with either `targets`, which follow the inputs, or `labels`, which are unshifted as
    in Hugging Face; and the raw output of `generate`, or a `Corpus`, as `samples`.

    A row is one sentence from its start. If `packed` it is a window of a stream, and targets need `inputs`.
    """
    require_language(language)
    result, seed = Evaluation(bool(packed)), seed_value(seed)
    if model is not None:
        _refuse_any("a model is run here", logits=logits, targets=targets, labels=labels, inputs=inputs)
        from .models import Model

        with torch_threads(thread_count(threads)):
            runner = Model(model, language, device)
            width = _context(language, context, runner.positions)
            wanted = count("rows", DEFAULT_ROWS if rows is None else rows, least=1)
            if samples is None:
                samples = 0 if is_large(language) else DEFAULT_SAMPLES
            number = count("samples", samples) if isinstance(samples, int | float | np.number) else None
            table = _held_out(language, corpus, wanted, width, result.packed, seed, threads)
            seen = np.where(table == IGNORE, language.vocabulary_size, table)[:, :-1]
            with runner.running():
                found = compare(
                    language,
                    table,
                    lambda part: runner.logits(seen[part]),
                    result.packed,
                    True,
                    threads,
                    progress,
                )
                if number is not None:
                    with progress_line("generating", progress) as report:
                        samples = runner.generate(number, width, seed, report) or None
        result = replace(result, **found)
    else:
        _refuse_any("there is no model to run", corpus=corpus, context=context, rows=rows, device=device)
        if logits is not None:
            table = rows_of(language.vocabulary_size, targets, labels, inputs, result.packed)
            read = _logits_for(logits, table, language.vocabulary_size, unshifted=labels is not None)
            result = replace(
                result, **compare(language, table, read, result.packed, False, threads, progress)
            )
        else:
            _refuse_any("there are no logits", targets=targets, labels=labels, inputs=inputs)
            if samples is None:
                raise ValueError("give a model, its logits or its samples")
    if samples is None:
        return result
    return replace(result, samples=check_samples(language, samples, threads, progress))


def _refuse_any(reason: str, **given: Any) -> None:
    if names := [name for name, value in given.items() if value is not None]:
        raise ValueError(f"{reason}: leave out {names[0]}")


def _context(language: Language, context: int | None, positions: int | None) -> int:
    if context is None:
        usual = language.widths[-1] + 1 if getattr(language, "fixed_tree", False) else DEFAULT_CONTEXT
        # With unshifted labels, a model's last position never has a target to learn from.
        return usual if positions is None else max(min(usual, positions - 1), 1)
    context = count("context", context, least=1)
    if positions is not None and context > positions:
        raise ValueError(f"context is {context}, and the model has {positions} positions")
    return context


def _held_out(
    language: Language, corpus: Any, rows: int, context: int, packed: bool, seed: int, threads: int | None
) -> Rows:
    if corpus is None and packed:
        stream = SentenceStream(language, seed)
        return stream.windows(Place(_HELD_OUT_FIRST), rows, stream.window_width(context), threads)[0]
    if corpus is None:
        corpus = language.sample(rows, seed=seed, first=_HELD_OUT_FIRST, threads=threads)
    source = CorpusRows(language, corpus, context, packed)
    rows = min(rows, len(source))
    _core.require_memory(64.0 * rows * context, f"a table of {rows} rows of {context} targets")
    table = np.stack([source[i] for i in range(rows)])
    return table[:, (table != IGNORE).any(axis=0)]


def _logits_for(logits: Any, table: Rows, end: int, *, unshifted: bool) -> Any:
    """The function that gives the logits of a slice of the rows. A file's stay on disk until then."""
    logits = getattr(logits, "logits", logits)
    logits = logits if hasattr(logits, "shape") else rectangular("logits", logits)
    shape, width = tuple(logits.shape), table.shape[1] - 1
    if len(shape) != 3 or shape[:2] != (len(table), width + unshifted) or shape[2] <= end:
        raise ValueError(
            f"the logits must have shape {(len(table), width + unshifted, end + 1)} or wider, for the "
            f"words and the end, not {shape}: give them and the {'labels' if unshifted else 'targets'} uncut"
        )
    return lambda part: logits[part, :width]


def _pair(estimate: Estimate) -> dict[str, float]:
    return {"value": estimate.value, "error": estimate.error}
