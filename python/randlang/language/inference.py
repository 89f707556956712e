"""Probabilities, posteriors and parses."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, real, seed_value, thread_count
from .._device import DeviceArray, device_name
from .._progress import ProgressOption, metered, progress_line
from .base import LanguageBase
from .held_out import HeldOut
from .results import Counts, Fit, Parses, Posterior, Reals, TopTokens
from .sentences import LookUp, by_name, is_one_sentence, listed, numerals, read_sentences, some_of, spellings
from .surprisals import surprisal_table
from .unproven import as_bounds, most_off, warn_of_unproven, warn_of_unproven_parses, warn_of_unproven_tokens
from .word_classes import CLASS_WARNING, stand_in

_NO_LIMIT = 2**63 - 1
_BARE = list, str, np.ndarray  # Sentences that bring no names of their own for their ids.


class Inference(LanguageBase):
    """`sentences` is a corpus, a 2-D array, or a list of sentences: lists of ids or of words, or strings.

    With `given_trees`, it is a corpus with derivations, and results are conditional on its trees' shapes.
    `device` is "cpu", "cuda" or "cuda:1", and `keep_on_device` leaves the result there, as a `DeviceArray`.
    """

    def log_prob(
        self,
        sentences: Any,
        *,
        given_trees: bool = False,
        device: Any = "cpu",
        keep_on_device: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Any:
        """The natural log of each sentence's probability. -inf means impossible, and nothing else.

        It is within 1e-4 a word, or NaN with a warning where a large grammar allows no proof of that.
        """
        scorer: Any = self._sentence_scorer  # It may spare the dense chart.
        if given_trees or keep_on_device or device != "cpu":
            scorer = self._scorer_for(given_trees, device, keep_on_device)
        read = self._read(sentences, given_trees=given_trees)
        logs = metered("scoring", progress, scorer.log_prob, read, thread_count(threads))
        warn_of_unproven(logs, "sentences", "1e-4 a word", "log_prob_bounds")
        return DeviceArray(scorer.to_device(logs), logs.shape) if keep_on_device else logs

    def log_prob_bounds(
        self, sentences: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> tuple[Reals, Reals]:
        """(lower, upper): true bounds on `log_prob`, also for grammars far too large to write out."""
        call = self._sentence_scorer.log_prob_bounds
        return metered("scoring", progress, call, self._read(sentences), thread_count(threads))

    @property
    def token_precision(self) -> float:
        """Token k of a sentence is proven to within k × 1e-4 nats, or within this if it is more.

        It is 1e-4 but on a grammar too large for the dense chart: at x = 0.03 and T = 50,000, it is 1e-3
        for N = 1,000 and 0.1 for N = 10,000.
        """
        return self._sentence_scorer.token_precision

    def next_token(
        self,
        sentences: Any,
        *,
        log: bool = False,
        top: int | None = None,
        device: Any = "cpu",
        keep_on_device: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Any:
        """Row i is P(word | the first i words), and the last column is the end of the sentence.

        One sentence gives (length + 1, T + 1); a 2-D array gives (sentences, length + 1, T + 1); a corpus or
        a list of sentences gives a list. Rows after an impossible prefix are 0. `log` asks for logarithms.
        Kept on the device, that list is one table, with the sentences' rows end to end.
        `top` keeps that many entries of each row, as `TopTokens`. A large grammar's rows are proven only to
        `token_precision` in total variation, or else NaN with a warning.
        """
        read = self._read(as_batch(sentences))
        if not keep_on_device:
            tokens, values = self._next_rows(read, bool(log), top, device, threads, progress)
            warn_of_unproven_tokens(
                values[:, 0], "next-token laws", self.token_precision, "token_log_prob_bounds"
            )
            shaped = shaped_like(sentences, read, values)
            return shaped if top is None else TopTokens(shaped_like(sentences, read, tokens), shaped)
        if top is not None:
            raise ValueError("top does not go with keep_on_device: take the largest entries on the device")
        call = self._scorer_for(False, device, keep_on_device).next_token_on_device
        rows = metered("scoring", progress, call, read, bool(log), thread_count(threads))
        columns = self.vocabulary_size + 1
        stacked = getattr(sentences, "ndim", 1) == 2
        shape = (len(sentences), sentences.shape[1] + 1) if stacked else (rows.size // columns,)
        return DeviceArray(rows, (*shape, columns))

    def token_log_probs(
        self,
        sentences: Any,
        *,
        context: int | None = None,
        device: Any = "cpu",
        keep_on_device: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Any:
        """log P(token | the words before it), flat: each sentence has its words and then its end.

        With `context`, each has at most that many tokens. On a large grammar, a value is proven only to
        `token_precision`, or else is NaN with a warning: see `token_log_prob_bounds`.
        """
        card = self._scorer_for(False, device, True) if keep_on_device else None
        logs = self._token_scores(self._read(sentences), context, device, threads, progress)[0]
        warn_of_unproven_tokens(logs, "tokens", self.token_precision, "token_log_prob_bounds")
        return DeviceArray(card.to_device(logs), logs.shape) if card else logs

    def token_log_prob_bounds(
        self,
        sentences: Any,
        *,
        context: int | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> tuple[Reals, Reals]:
        """(lower, upper): true bounds on `token_log_probs`, which are never NaN."""
        return as_bounds(*self._token_scores(self._read(sentences), context, "cpu", threads, progress)[1:])

    def surprisals(
        self,
        sentences: Any,
        *,
        device: Any = "cpu",
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> dict[str, Any]:
        """The columns of a table with a row for each word, and for each sentence's end, whose word is None.

        They are sentence, position, word, surprisal (nats), bits and word_class. Where that is not None, the
        surprisal is that of the class. The first impossible word has inf, and those after it NaN.
        So has a word that a large grammar allows no proof for, with a warning. Where `token_precision` is
        above 1e-4, a last column, error, has the most by which each surprisal can be off, in nats.
        """
        batch = self._listed(as_batch(sentences))
        read = self._read(batch, quiet=True)
        logs, lower, upper = self._token_scores(read, None, device, threads, progress)
        warn_of_unproven(logs, "tokens", "their precision", "token_log_prob_bounds")
        table = surprisal_table(self._spelled(batch), logs, self.word_class)
        if self.token_precision > _core.PRECISION:
            table["error"] = most_off(-table["surprisal"], *as_bounds(lower, upper))
        return table

    def word_class(self, word: str) -> str | None:
        """The class that stands for a word that a grammar for parsing lacks; otherwise None."""
        if not isinstance(word, str):
            raise ValueError(f"word must be a string, not {type(word).__name__}")
        if not self.for_parsing or self._look_up(word) is not None:
            return None
        return stand_in(word, lambda name: self._look_up(name) is not None)

    def posterior(self, sentence: Any, *, progress: ProgressOption = None) -> Posterior:
        """The law of the root, and of the symbol over every span. None or MASK marks a masked word."""
        if not is_one_sentence(sentence, words_too=True):
            raise ValueError("posterior takes one sentence")
        read = self._read([sentence], masks=True)
        return Posterior(int(read.offsets[1]), *metered("parsing", progress, self._scorer.posterior, read))

    def fill_masks(
        self, sentences: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Reals:
        """(masks, T): the law of each word that is None or MASK, given the unmasked words of its sentence."""
        read = self._read(as_batch(sentences), masks=True)
        rows = metered("filling", progress, self._scorer.fill_masks, read, thread_count(threads))
        return rows.reshape(-1, max(self.vocabulary_size, 1))

    def expected_counts(
        self,
        sentences: Any,
        *,
        given_trees: bool = False,
        device: Any = "cpu",
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Counts:
        """How often each rule is used in the sentences, on average over their posteriors."""
        read, call = (
            self._read(sentences, given_trees=given_trees),
            self._scorer_for(given_trees, device).expected_counts,
        )
        rules, words, root, log_prob = metered("counting", progress, call, read, thread_count(threads))
        if not (N := len(root)):
            return Counts(rules, None, None, log_prob)
        return Counts(rules.reshape(N, N, N), words.reshape(N, -1), root, log_prob)

    def parse(
        self,
        sentences: Any,
        *,
        given_trees: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Parses:
        """The likeliest derivation of each sentence. On a large grammar, see `Parses.proven`."""
        batch = self._listed(sentences) if self.for_parsing else sentences
        read = self._read(batch, given_trees=given_trees, quiet=True)
        if given_trees:
            call = self._tree_scorer.best_parses
            return self._parses(batch, *metered("parsing", progress, call, read, thread_count(threads)))
        trees, logs, steps, proven = metered(
            "parsing", progress, self._sentence_scorer.best_parses, read, thread_count(threads)
        )
        warn_of_unproven_parses(proven.view(bool))
        return replace(self._parses(batch, trees, logs, steps), _proven=proven.view(bool))

    def sample_parses(
        self,
        sentences: Any,
        *,
        samples: int = 1,
        seed: int = 0,
        given_trees: bool = False,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Parses:
        """`samples` derivations of each sentence in turn, drawn from its posterior."""
        batch = self._listed(sentences) if self.for_parsing else sentences
        read = self._read(batch, given_trees=given_trees, quiet=True)
        call = self._scorer_for(given_trees).sample_parses
        options = count("samples", samples, least=1), seed_value(seed), thread_count(threads)
        return self._parses(batch, *metered("parsing", progress, call, read, *options))

    def fit(
        self,
        sentences: Any,
        *,
        held_out: Any = None,
        iterations: int = 100,
        tolerance: float = 1e-6,
        device: Any = "cpu",
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Fit[Self]:
        """Learn the rules' weights by EM (inside-outside), starting from this language.

        It stops once an update adds less than `tolerance` nats a word, or after `iterations` updates.
        A start that does not allow most of the sentences, or of their words, is refused.
        Given `held_out` sentences, it keeps the update that scores best on them, and stops 10 updates later.
        """
        read = sentences if isinstance(sentences, _core.Sentences) else self._read(sentences)
        judge = None if held_out is None else HeldOut(self, held_out, read, thread_count(threads))
        options = count("iterations", iterations), real("tolerance", tolerance), thread_count(threads)
        with progress_line("fitting", progress) as report:
            source, curve, converged, skipped = type(self)._fit(
                self._source, read, *options, device_name(device), report, judge or (lambda _: False)
            )
        if skipped:
            warnings.warn(f"EM left out {skipped} impossible sentence{'s' * (skipped > 1)}", stacklevel=2)
        found = Fit(self._from_source(source), curve, converged, skipped)
        return judge.best_of(found) if judge else found

    @cached_property
    def _sentence_scorer(self) -> _core.SentenceScorer:
        return _core.SentenceScorer(cast(_core.Language, self._source))

    @cached_property
    def _scorer(self) -> _core.Scorer:
        return self._sentence_scorer.chart()

    @cached_property
    def _tree_scorer(self) -> _core.Scorer:
        return _core.Scorer.of(self._dense("given_trees"), True)

    _route = _core.Route.fastest

    def _token_scores(
        self,
        read: _core.Sentences,
        context: int | None,
        device: Any,
        threads: int | None,
        progress: ProgressOption,
    ) -> tuple[Reals, ...]:
        """(values, lower, upper)."""
        limit, workers = (
            _NO_LIMIT if context is None else count("context", context, least=1),
            thread_count(threads),
        )
        if device_name(device) == "cpu":
            call = self._sentence_scorer.token_log_probs
            scores = metered("scoring", progress, call, read, limit, workers, self._route)
        else:
            logs = metered(
                "scoring", progress, self._scorer_for(False, device).token_log_probs, read, limit, workers
            )
            scores = logs, logs, logs
        if context is None:
            return scores
        sizes = np.diff(read.offsets) + 1
        wanted = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes) < limit
        return tuple(one[wanted] for one in scores)

    def _next_rows(
        self,
        read: _core.Sentences,
        log: bool,
        top: int | None,
        device: Any,
        threads: int | None,
        progress: ProgressOption,
    ) -> tuple[NDArray[np.int64], Reals]:
        """(tokens, values), with a row for each position. Whole rows have no tokens."""
        kept, workers = 0 if top is None else count("top", top, least=1), thread_count(threads)
        if device_name(device) == "cpu":
            call = self._sentence_scorer.next_token
            return metered("scoring", progress, call, read, log, kept, workers, self._route)
        rows = metered("scoring", progress, self._scorer_for(False, device).next_token, read, log, workers)
        return _core.top_tokens(rows, kept) if kept else (np.empty((len(rows), 0), np.int64), rows)

    def _scorer_for(
        self, given_trees: bool, device: Any = "cpu", keep_on_device: bool = False
    ) -> _core.Scorer:
        scorer, name = self._tree_scorer if given_trees else self._scorer, device_name(device)
        if keep_on_device and name == "cpu":
            raise ValueError('keep_on_device goes with device="cuda"')
        return scorer if name == "cpu" else scorer.on(name)

    @cached_property
    def _look_up(self) -> LookUp:
        if self.word_names is None:
            return numerals(self.vocabulary_size)
        return spellings(self.word_names, of_treebank=self.for_parsing)

    def _word_or_class(self, word: str) -> int | None:
        return self._look_up(self.word_class(word) or word)

    def _read(
        self, sentences: Any, *, masks: bool = False, given_trees: bool = False, quiet: bool = False
    ) -> _core.Sentences:
        """Unless `quiet`, a warning names the words for which classes stand."""
        warn_of_lone_words(sentences, stacklevel=3)
        if type(sentences) in _BARE and not (given_trees or self.for_parsing or self._ids_mislead):
            return read_sentences(sentences, self._look_up, self._source.words, masks=masks)
        classed: dict[str, None] = {}

        def with_classes(word: str) -> int | None:
            if self._look_up(word) is None:
                classed[word] = None
            return self._word_or_class(word)

        look_up = with_classes if self.for_parsing else self._look_up
        sentences = by_name(sentences, self, look_up, given_trees=bool(given_trees))
        read = read_sentences(
            sentences, look_up, self.vocabulary_size, masks=masks, given_trees=bool(given_trees)
        )
        if classed and not quiet:
            warnings.warn(f"{CLASS_WARNING}: {some_of(list(classed))}", stacklevel=3)
        return read

    def _listed(self, sentences: Any) -> list[Any]:
        """For the calls that show the words as they were given."""
        warn_of_lone_words(sentences, stacklevel=3)
        return listed(sentences)

    def _spelled(self, batch: list[Any]) -> list[list[str]]:
        spell = self.word_names.__getitem__ if self.word_names else str
        return [[word if isinstance(word, str) else spell(word) for word in words] for words in batch]

    def _parses(
        self, batch: Any, trees: _core.Corpus, log_prob: Reals, derivations: list[list[int]]
    ) -> Parses:
        words = self._spelled(batch) if self.for_parsing else []
        restored = [
            _core.in_treebank_labels(
                cast(_core.RuleList, trees.rule_list), steps, words[i * len(words) // len(derivations)]
            )
            for i, steps in enumerate(derivations if words else ())
        ]
        classes = [{word: name for word in one if (name := self.word_class(word))} for one in words]
        own = derivations if self.symbol_names else None
        return Parses(self._corpus(trees), log_prob, own, classes or None, restored)


def as_batch(sentences: Any) -> Any:
    """For the calls that read a flat list of words as one sentence."""
    return [sentences] if is_one_sentence(sentences, words_too=True) else sentences


def warn_of_lone_words(batch: Any, stacklevel: int) -> None:
    """For the calls that read each string of a list as a sentence, where it could as well be a word."""
    flat = isinstance(batch, (list, tuple)) or getattr(batch, "ndim", 0) == 1
    if flat and len(batch) > 1 and all(isinstance(word, str) and len(word.split()) == 1 for word in batch):
        warnings.warn(
            f"these {len(batch)} words are read as {len(batch)} sentences: write [words] for one sentence, "
            "or [[word] for word in words] for one each",
            stacklevel=stacklevel + 1,
        )


def shaped_like(sentences: Any, read: _core.Sentences, rows: NDArray[Any]) -> Any:
    """Rows for each position of each sentence, as one array, a stack or a list, to match `sentences`."""
    if is_one_sentence(sentences, words_too=True):
        return rows
    if getattr(sentences, "ndim", 1) == 2:
        return rows.reshape(len(sentences), sentences.shape[1] + 1, *rows.shape[1:])
    ends = read.offsets[1:] + np.arange(1, len(read.offsets))
    return np.split(rows, ends)[:-1]
