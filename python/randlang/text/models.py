"""A causal language model's code length on a text, against the length of its context."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, thread_count
from .._extras import needs_extra
from .._files import StrPath
from .._pretrained import first_line, loading, positions_of, torch_threads, usable_device
from .._progress import Progress, ProgressOption, progress_line
from .context import DEFAULT_TOKENS, ContextCurve, checked_contexts
from .files import open_prose, prose_in

DEFAULT_MODEL = "allenai/OLMo-2-0425-1B"

# Tokens are scored in passages of this length. Its many odd divisors are the spans that share a pass.
PASSAGE = 135
_SPANS = (135, 45, 27, 15, 9, 5, 3)
_BATCH_TOKENS = 2048
_LONGEST_DEFAULT = 4096


def span_of(context: int) -> int:
    """How many neighbouring tokens are scored in one pass. Their contexts are centred on `context`."""
    return next((span for span in _SPANS if context > 4 and span // 2 <= 0.27 * context), 1)


class Scorer:
    """Loads a Hugging Face model. No code that comes with a model is ever run."""

    def __init__(self, model: str, device: str | None) -> None:
        if os.path.isfile(model):
            raise ValueError(
                f"{model} is a file, and a model is a Hugging Face name or a folder; "
                "a grammar takes the place of the text"
            )
        with needs_extra("models"):
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer

        self._device = usable_device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        with loading(model):
            self._tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
            self._model = AutoModelForCausalLM.from_pretrained(model, trust_remote_code=False)
            self._model.to(self._device, torch.float32).eval()
        if not self._tokenizer.is_fast:
            raise ValueError(f"cannot use the model {model}: its tokenizer does not give character offsets")
        sample = self._tokenizer("a", return_special_tokens_mask=True)
        if (
            all(sample["special_tokens_mask"])
            or len(self._tokenizer) <= len(self._tokenizer.all_special_ids) + 1
        ):
            raise ValueError(
                f"cannot use the model {model}: it has no tokenizer; save one in the same folder"
            )
        added = sum(takewhile(bool, sample["special_tokens_mask"]))
        self._name, self._prefix = model, sample["input_ids"][:added]
        self._keeps_logits = "logits_to_keep" in inspect.signature(self._model.forward).parameters
        self.window = positions_of(self._model) - len(self._prefix)
        self._require_causal(model)

    def _require_causal(self, model: str) -> None:
        """Encoders such as BERT also load as causal models, and then see the token that they predict."""
        first, second = self._logits(np.array([[1, 2, 3], [1, 2, 4]]), 3)[:, 0]
        if not first.allclose(second, rtol=0, atol=1e-5 * float(first.abs().max())):
            raise ValueError(f"{model} is not a causal model: its predictions depend on later tokens")

    def default_contexts(self) -> list[int]:
        """The powers of two, and the longest context that the model's window holds, up to 4096."""
        longest = min(self.window, _LONGEST_DEFAULT)
        while longest + span_of(longest) // 2 > self.window:
            longest -= 1
        return [*(1 << k for k in range(longest.bit_length()) if 1.4 * (1 << k) < longest), longest]

    def passages(self, text: str, number: int, lead: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Up to `number` passages spread over the text, each after `lead` tokens, and their characters."""
        rows, characters = [], []
        for piece, wanted in _pieces(text, number, 50 * (lead + PASSAGE)):
            encoded = self._tokenizer(
                piece,
                add_special_tokens=False,
                split_special_tokens=True,
                return_offsets_mapping=True,
                verbose=False,
            )
            ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
            room = len(ids) - lead
            taken = min(wanted, room // PASSAGE)
            for i in range(taken):
                start = lead + i * room // taken + (room // taken - PASSAGE) // 2
                rows.append(ids[start - lead : start + PASSAGE])
                characters.append(offsets[start + PASSAGE - 1][1] - offsets[start - 1][1])
        return np.array(rows, np.int64), np.array(characters, np.int64)

    def losses(
        self, passages: NDArray[np.int64], context: int, span: int, done: Callable[[int], None]
    ) -> NDArray[np.float64]:
        """Nats for each token of each passage. `done` is told the tokens of each batch."""
        import torch

        width = context + span // 2 + 1
        windows = np.lib.stride_tricks.sliding_window_view(passages, width, axis=1)
        windows = windows[:, windows.shape[1] - 1 - PASSAGE + span :: span].reshape(-1, width)
        # A row of logits is as large as the vocabulary, so those are limited too.
        batch = max(1, min(_BATCH_TOKENS // width, 2 * PASSAGE // span))
        losses = []
        for first in range(0, len(windows), batch):
            rows = windows[first : first + batch]
            logits = self._logits(rows[:, :-1], span)
            targets = torch.tensor(rows[:, -span:], device=self._device)
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            losses.append(loss.cpu().numpy())
            done(rows.size)
        return np.concatenate(losses, dtype=np.float64).reshape(len(passages), PASSAGE)

    def _logits(self, rows: NDArray[np.int64], last: int) -> Any:
        import torch

        prefix = np.tile(np.array(self._prefix, np.int64), (len(rows), 1))
        ids = torch.tensor(np.hstack([prefix, rows]), device=self._device)
        options = {"logits_to_keep": last} if self._keeps_logits else {}
        if int(ids.max()) >= self._model.get_input_embeddings().weight.shape[0]:
            raise ValueError(f"cannot use the model {self._name}: its tokenizer has tokens that it lacks")
        try:
            with torch.inference_mode():
                output = self._model(
                    input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False, **options
                )
        except (IndexError, RuntimeError) as error:
            cause = first_line(error)
            raise ValueError(f"the model {self._name} fails on {ids.shape[1]} tokens: {cause}") from error
        return output.logits[:, -last:]


def _pieces(text: str, number: int, size: int) -> Iterator[tuple[str, int]]:
    """What to tokenise, and how many passages to take from each piece. A long text is only sampled."""
    if len(text) <= max(number * size, 1 << 22):
        yield text, number
        return
    for i in range(number):
        start = i * len(text) // number
        yield text[start : start + size], 1


def model_curve(
    path: StrPath,
    *,
    model: StrPath = DEFAULT_MODEL,
    contexts: Iterable[int] | None = None,
    tokens: float = DEFAULT_TOKENS,
    exact: bool = False,
    device: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    column: str | int | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> ContextCurve:
    """A causal language model's curve on a file, read as by `Text.read`.

    `model` is a Hugging Face name or a folder. Every context is scored on the same `tokens` tokens, in
    passages spread over the text. Unless `exact` is set, neighbouring tokens share a pass, and their contexts
    are K on average and within 27% of it.
    """
    wanted, tokens, model = checked_contexts(contexts), count("tokens", tokens, least=1), os.fspath(model)
    with open_prose(path, encoding, format) as file:
        if isinstance(content := prose_in(file, column), Counter):
            raise ValueError(f"{file.name} is {file.format.title}, not text: {file.format.advice}")
        text = "".join(content).replace("\r\n", "\n").replace("\r", "\n").strip()
    # No model is fetched for a text that no tokenizer could make long enough.
    if len(text.encode(errors="replace")) < 2 * PASSAGE:
        raise ValueError(f"{file.name}: the text is too short: it has {len(text)} characters")
    with torch_threads(thread_count(threads)), progress_line("scoring", progress) as report:
        marks, losses, characters = _score(Scorer(model, device), text, wanted, tokens, exact, report)
    source = {"file": file.name, "encoding": file.encoding, "model": model, "tokens": losses[0].size}
    curve = _core.ContextCurve.mean(marks, losses, losses.shape[1])
    return ContextCurve._from_core(curve, source, characters / losses[0].size)


def _score(
    scorer: Scorer, text: str, contexts: list[int] | None, tokens: int, exact: bool, report: Progress
) -> tuple[list[int], NDArray[np.float64], int]:
    """The contexts, the losses as (contexts, passages, PASSAGE), and the characters of the passages."""
    spans = {k: 1 if exact else span_of(k) for k in contexts or scorer.default_contexts()}
    lead = max(k + span // 2 for k, span in spans.items())
    if lead > scorer.window:
        raise ValueError(
            f"a context of {max(spans)} needs {lead} positions, and the model has {scorer.window}: "
            "ask for shorter contexts"
        )
    passages, characters = scorer.passages(text, max(2, -(-tokens // PASSAGE)), lead)
    if len(passages) < 2:
        raise ValueError(
            f"the text is too short: contexts of up to {max(spans)} need {lead + 2 * PASSAGE} tokens"
        )
    total = sum(len(passages) * PASSAGE // span * (k + span // 2 + 1) for k, span in spans.items())
    so_far = 0

    def done(more: int) -> None:
        nonlocal so_far
        so_far += more
        report(so_far, total)

    done(0)
    losses = np.stack([scorer.losses(passages, k, span, done) for k, span in spans.items()])
    return list(spans), losses, int(characters.sum())
