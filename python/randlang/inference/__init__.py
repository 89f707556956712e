"""Learning, entropy and the best possible loss. Scores, posteriors and parses are methods of `Language`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._arguments import count, detached, reals, seed_value, thread_count
from .._device import DeviceArray, device_name
from .._progress import Progress, ProgressOption, progress_line
from ..corpus import Corpus, numbered_alike
from ..language import Language, require_language
from ..language.inference import as_batch, shaped_like, warn_of_lone_words
from ..language.results import Counts, Fit, LossCurve, Parses, Posterior, TopTokens
from ..language.sentences import listed, numerals, read_sentences
from ..language.unproven import warn_of_unproven_tokens
from ..trees import TreeLaw
from .entropies import Entropy, entropy
from .windows import loss_floor, window_log_prob_bounds, window_log_probs

__all__ = [
    "MASK",
    "Counts",
    "DeviceArray",
    "Entropy",
    "Fit",
    "LossCurve",
    "Parses",
    "Posterior",
    "TopTokens",
    "best_loss",
    "entropy",
    "fit",
    "kl_divergence",
    "loss_floor",
    "window_log_prob_bounds",
    "window_log_probs",
]

MASK: int = _core.MASK
_MOST_WORDS = 10**9


def fit(
    sentences: Any,
    *,
    N: int,
    T: int | None = None,
    trees: TreeLaw | None = None,
    seed: int = 0,
    restarts: int = 1,
    held_out: Any = None,
    iterations: int = 100,
    tolerance: float = 1e-6,
    device: Any = "cpu",
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Fit[Language]:
    """Learn a grammar of N hidden symbols by EM from random weights.

    Without T, strings are names of words, and the result is a list of rules; with T, they are numerals.
    For ids, T defaults to the largest plus 1. `trees` defaults to the Bernoulli law of the sentences'
    mean length. EM finds a local maximum, which depends on the start. So `restarts` runs are made, from
    the seeds `seed`, `seed` + 1, ..., and the one with the best `score` is kept. See `Language.fit`.
    """
    if trees is not None and not isinstance(trees, TreeLaw):
        raise ValueError(f"trees must be Bernoulli(), Balanced() or FixedLength(), not {trees!r}")
    words = 0 if T is None else count("T", T, least=2, bits=30)
    names: dict[str, int] = {}
    look_up = numerals(words) if words else lambda word: names.setdefault(word, len(names))
    warn_of_lone_words(sentences, stacklevel=2)
    if isinstance(sentences, Corpus) and not numbered_alike(own := sentences.word_names or (), ()):
        sentences = (map(own.__getitem__, sentence.tolist()) for sentence in sentences)
    read = read_sentences(sentences, look_up, words or _MOST_WORDS)
    if len(names) == 1:
        raise ValueError("the sentences need at least 2 different words")
    law = None if trees is None else trees._core
    if held_out is not None:
        held_out = listed(held_out)
        if names:
            held_out = [[names.get(w) if isinstance(w, str) else w for w in one] for one in held_out]
    options: dict[str, Any] = {
        "iterations": iterations,
        "tolerance": tolerance,
        "device": device,
        "threads": threads,
    }
    runs, scores = count("restarts", restarts, least=1), list[float]()
    with progress_line("fitting", progress) as report:
        for run in range(runs):
            own_seed = (seed_value(seed) + run) % 2**64
            start = Language._from_source(
                _core.random_start(read, count("N", N, least=2), words, law, own_seed)
            )
            if names and run == 0 and start.trees.limited:
                start.as_rules()  # A list too large for memory is refused before the runs.
            one = start.fit(
                read, held_out=held_out, progress=partial(_report_run, report, run, runs), **options
            )
            if not scores or one.score > max(scores):
                found = replace(one, seed=own_seed)
            scores.append(one.score)
    found = replace(found, restarts=np.array(scores))
    return replace(found, language=found.language.as_rules(word_names=list(names))) if names else found


def _report_run(report: Progress, run: int, runs: int, done: float, total: float) -> None:
    report(run * total + done, runs * total)


def best_loss(
    language: Language,
    *,
    context: int = 64,
    sentences: float = 1000,
    seed: int = 0,
    device: Any = "cpu",
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LossCurve:
    """The least loss that any model can have after 0 to `context` words of a sentence, with error bars.

    It is the mean of the exact -log P(token | words before) over `language.sample(sentences, seed=seed)`.
    """
    require_language(language)
    wanted = count("sentences", sentences, least=1)
    request = _core.Request(wanted, None, seed_value(seed), 0, False, thread_count(threads))
    scorer: Any = (
        language._sentence_scorer if device_name(device) == "cpu" else language._scorer_for(False, device)
    )
    with progress_line("scoring", progress) as report:
        loss, error, reached = _core.best_loss(
            language._source, scorer, count("context", context), request, report
        )
    return LossCurve(np.arange(len(loss)), loss, error, reached)


def kl_divergence(
    language: Language,
    sentences: Any,
    logits: Any,
    *,
    device: Any = "cpu",
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Any:
    """KL(truth ‖ model) at each position, in nats.

    `logits` is shaped like `language.next_token(sentences)`, and the result lacks its last axis.
    After an impossible prefix there is no truth, and the result is NaN.
    """
    require_language(language)
    read = language._read(as_batch(sentences))
    truth = language._next_rows(read, True, None, device, threads, progress)[1]
    warn_of_unproven_tokens(truth[:, 0], "next-token laws", language.token_precision, "token_log_prob_bounds")
    expected = shaped_like(sentences, read, truth)
    logits = detached(logits)
    if isinstance(expected, list):
        shapes = list(map(np.shape, logits)) if np.iterable(logits) else None
        if shapes != [one.shape for one in expected]:
            raise ValueError(f"logits must hold an array (length + 1, {truth.shape[1]}) for each sentence")
        logits = np.concatenate([truth[:0], *logits])
    elif np.shape(logits) != expected.shape:
        raise ValueError(f"logits must have shape {expected.shape}, not {tuple(np.shape(logits))}")
    rows = _core.kl_divergence(truth, reals("logits", logits), truth.shape[1], thread_count(threads))
    return shaped_like(sentences, read, rows)
