"""Runs a user's model on rows of tokens, and samples from it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._extras import needs_extra
from .._pretrained import first_line, loading, positions_of, usable_device
from .._progress import Progress
from ..corpus_files.vocabularies import token_numbers
from ..language import Language

with needs_extra("torch"):
    import torch

_LOGITS_AT_ONCE = 1 << 24
# What versions of transformers call a model's memory of earlier tokens, in its output and its arguments.
_CACHES = ("cache", "past_key_values")


class Model:
    """A function from (B, W) tokens to (B, W, V) logits, a Hugging Face model, or the folder of one."""

    def __init__(self, model: Any, language: Language, device: Any) -> None:
        device = None if device is None else usable_device(device)
        if isinstance(model, str | os.PathLike):
            model = _load(os.fspath(model), language, device or "cpu")
        if not callable(model):
            raise ValueError(f"model must be a function of tokens or a folder, not {type(model).__name__}")
        self._model, self._end = model, language.vocabulary_size
        self._modules = list(model.modules()) if isinstance(model, torch.nn.Module) else []
        weights = next(model.parameters(), None) if self._modules else None
        self._device = device or ("cpu" if weights is None else weights.device)
        self._pretrained = hasattr(getattr(model, "config", None), "get_text_config")
        self.positions = positions_of(model) if self._pretrained else None
        """The most tokens that it takes, if it says."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Without dropout and gradients. Each module is left in the mode that it had."""
        modes = [module.training for module in self._modules]
        try:
            if self._modules:
                self._model.eval()
            with torch.no_grad():
                yield
        finally:
            for module, mode in zip(self._modules, modes, strict=True):
                module.training = mode

    def logits(self, inputs: NDArray[np.int64]) -> Any:
        return self._call(torch.from_numpy(inputs), use_cache=False)[0]

    def generate(self, number: int, context: int, seed: int, report: Progress) -> list[NDArray[np.int64]]:
        """Rows of the start token and up to `context` more, from the model's own law, with nothing cut."""
        _core.require_memory(8.0 * number * (context + 32), f"a table of {number} samples")
        random, rows = torch.Generator().manual_seed(seed), list[NDArray[np.int64]]()
        step = max(1, min(256, _LOGITS_AT_ONCE // (context * (self._end + 1))))
        for first in range(0, number, step):
            tokens = torch.full((min(step, number - first), context + 1), self._end)
            going, past = torch.ones(len(tokens), dtype=torch.bool), dict[str, Any]()
            for k in range(context):
                if self._pretrained:
                    seen = tokens[:, k : k + 1] if past else tokens[:, : k + 1]
                    logits, past = self._call(seen, use_cache=True, **past)
                    last = logits[:, -1].cpu()[going]
                else:
                    last = self._call(tokens[going, : k + 1])[0][:, -1].cpu()
                law = last.double().softmax(-1)
                if law.isnan().any():
                    raise ValueError("logits must not hold NaN or +inf")
                tokens[going, k + 1] = torch.multinomial(law, 1, generator=random)[:, 0]
                going &= tokens[:, k + 1] != self._end
                report(first + len(tokens) * (k + 1) / context, number)
                if not going.any():
                    break
            rows.extend(tokens.numpy())
        return rows

    def _call(self, tokens: Any, **options: Any) -> tuple[Any, dict[str, Any]]:
        """The logits, and a Hugging Face model's cache."""
        tokens = tokens.to(self._device).contiguous()
        try:
            output = self._model(input_ids=tokens, **options) if self._pretrained else self._model(tokens)
        except (IndexError, RuntimeError) as error:
            raise ValueError(
                f"the model fails on rows of {tokens.shape[1]} tokens from 0 to {self._end}, the end token: "
                f"{first_line(error)}"
            ) from error
        logits = getattr(output, "logits", output)
        logits = torch.as_tensor(logits[0] if isinstance(logits, tuple) else logits)
        if logits.ndim != 3 or logits.shape[:2] != tokens.shape or logits.shape[2] <= self._end:
            hint = ": for nanoGPT, give lambda x: model(x, x)" * (logits.ndim == 3 and logits.shape[1] == 1)
            raise ValueError(
                f"the model must give logits of shape {(*tokens.shape, self._end + 1)} or wider, for the "
                f"words and the end, not {tuple(logits.shape)}{hint}"
            )
        fields = output.items() if isinstance(output, dict) else ()
        return logits, {name: value for name, value in fields if name in _CACHES}


def _load(folder: str, language: Language, device: Any) -> Any:
    if not os.path.isfile(os.path.join(folder, "config.json")):
        raise ValueError(f"{folder} is not the folder of a Hugging Face model: it has no config.json")
    with needs_extra("huggingface"):
        from transformers import AutoModelForCausalLM

    with loading(folder):
        if (saved := Path(folder, "tokenizer.json")).is_file():
            theirs = json.loads(saved.read_bytes())["model"]["vocab"]
            if theirs != token_numbers(language):
                raise ValueError(
                    "its tokenizer does not have this language's words, in this language's order"
                )
        model, found = AutoModelForCausalLM.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, output_loading_info=True
        )
        if found["missing_keys"]:
            raise ValueError(f"it lacks the weights {min(found['missing_keys'])}")
        return model.to(device, torch.float32)
