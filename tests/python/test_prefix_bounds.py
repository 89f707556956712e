"""Tokens, next-token laws, windows and parses from the index, against dense sums in double or better."""

import json
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from inference_reference import log_weights

import randlang as rl
from randlang import _core

TREES = rl.Bernoulli(mean_length=5), rl.Balanced(3)
BRANCHING = rl.Bernoulli(mean_length=3, min_length=2)
every_law = pytest.mark.parametrize("trees", [*TREES, BRANCHING], ids=["bernoulli", "balanced", "branching"])


def by_bounds(language):
    """The same language, kept from its chart."""
    twin = rl.Language(language.grammar, trees=language.trees, root=language.root)
    twin._route = _core.Route.bounds
    return twin


def closure(steps):
    """Σ stepsᵏ by squaring, which keeps the relative precision of tiny entries."""
    total = np.eye(len(steps), dtype=steps.dtype)
    for _ in range(10):
        total, steps = total + total @ steps, steps @ steps
    return total


class Dense:
    """The probability of the tokens that open a sentence or a window, from its own chart of spans."""

    def __init__(self, language):
        kind = np.longdouble if language.grammar.N <= 16 else np.float64
        self.M, self.O, self.root = (np.exp(one.astype(kind)) for one in log_weights(language))
        self.trees, self.end, self.ones = language.trees, language.vocabulary_size, np.ones_like(self.root)
        if isinstance(self.trees, rl.Bernoulli):
            self.M, self.O = (1 - self.trees.p_emit) * self.M, self.trees.p_emit * self.O
            lefts, rights = self.M.sum(2), self.M.sum(1)
            self.left, self.right = closure(lefts), closure(rights)
            self.nodes = self.root @ closure(lefts + rights)
        self.part = cache(self.part)

    def join(self, left, right):
        return (self.M.reshape(-1, len(right)) @ right).reshape(len(right), -1) @ left

    def part(self, words, before, after):
        """For each symbol, that its yield is `words`, with any words `before` or `after` them."""
        total = self.O[:, words[0]] * (len(words) == 1)
        for k in range(1, len(words)):
            total = total + self.join(self.part(words[:k], before, False), self.part(words[k:], False, after))
        return total if before == after else (self.right if before else self.left) @ total

    def full_tree(self, leaves):
        if all(leaf is None for leaf in leaves):
            return self.ones
        half = len(leaves) // 2
        return (
            self.join(self.full_tree(leaves[:half]), self.full_tree(leaves[half:]))
            if half
            else self.O[:, leaves[0]]
        )

    def weight(self, tokens, window):
        words, ends = tuple(token for token in tokens if token != self.end), tokens[-1] == self.end
        if isinstance(self.trees, rl.Balanced):
            size = 2**self.trees.depth
            spare = size - len(words)
            offsets = [i for i in range(spare + 1) if (window or i == 0) and (not ends or i == spare)]
            total = sum(
                self.root @ self.full_tree((None,) * i + words + (None,) * (spare - i)) for i in offsets
            )
            return total / (size + 1 if window else 1)
        if not words:
            total = float(window)
        else:
            heads = self.nodes if window and not ends else self.root
            total = heads @ self.part(words, window, not ends)
            total = self.given_branching(total, words) if self.trees.min_length == 2 else total
        return total / (self.trees.mean_length + 1 if window else 1)

    def given_branching(self, total, words):
        alone = self.root @ self.O[:, words[0]] if len(words) == 1 else 0
        return (total - alone) / (1 - self.trees.p_emit)

    def logs(self, tokens, window=False):
        tokens = list(tokens)
        first = tokens.index(self.end) + 1 if self.end in tokens else len(tokens)
        weights = [1, *(self.weight(tokens[: k + 1], window) for k in range(first))]
        logs = [np.log(after / before) if after else -np.inf for before, after in pairwise(weights)]
        rest = tokens[first:]
        return logs + (self.logs(rest) if rest and weights[-1] else [-np.inf] * len(rest))


def stream_of(language, **request):
    corpus = language.sample(**request)
    return np.insert(corpus.tokens.astype(np.int32), corpus.offsets[1:], language.vocabulary_size)


@every_law
@pytest.mark.parametrize(
    ("N", "x", "T"),
    [(2, 1e-3, 30), (5, 0.03, 0), (5, 1, 9), (16, 0.003, 200), (16, 0.1, 200), (48, 0.02, 500)],
)
def test_dense_sums_lie_between_the_bounds(trees, N, x, T):
    rng = np.random.default_rng(N)
    grammar = rl.Grammar.random(N, x=x, seed=3, **({"T": T, "y": 2 * x} if T else {}))
    language = by_bounds(rl.Language(grammar, trees=trees, root=[0, "uniform"][N % 2]))
    dense, end, scorer = Dense(language), language.vocabulary_size, language._sentence_scorer
    own = [s for s in language.sample(40) if 2 < len(s) <= 8][:2]
    sentences = [*own, rng.permutation(own[0]), rng.integers(end, size=len(own[1])), own[0][:1], []]
    windows = np.concatenate([stream_of(language, sentences=40)[3:31], rng.integers(end + 1, size=7)])
    windows = windows.astype(np.int32).reshape(5, 7)

    tokens = scorer.token_log_probs(language._read(sentences), 99, 2, language._route)
    in_tokens = np.concatenate([dense.logs([*s, end]) for s in sentences])
    in_windows = np.array([dense.logs(row, window=True) for row in windows.tolist()])
    places = np.concatenate([np.arange(1, len(s) + 2) for s in sentences])
    for (value, lower, upper), exact, precision, owned in (
        (tokens, in_tokens, 1e-4 * places, sum(len(s) + 1 for s in own)),
        (scorer.window_log_probs(windows, 7, 2, language._route), in_windows.ravel(), 1e-3, 28),
        (scorer.window_totals(windows, 7, 2, language._route), in_windows[:, 1:].sum(1), 1e9, 4),
    ):
        assert np.all(lower <= exact + 1e-13) and np.all(exact - 1e-13 <= upper) and np.all(upper <= 0)
        assert np.all(
            np.isnan(value) | np.isclose(value, exact.astype(float), rtol=0, atol=1e-13 + precision)
        )
        assert x > 0.03 or np.isfinite(value[:owned]).all()


@every_law
def test_laws_from_the_index_are_close_in_total_variation(trees):
    language = rl.Language(rl.Grammar.random(24, x=0.03, T=300, y=0.06), trees=trees)
    sentences = [s[:9] for s in language.sample(6)] + [[*language.sample(1)[0][:8], 0, 0]] * (
        trees is TREES[1]
    )
    for rows, exact in zip(
        by_bounds(language).next_token(sentences), language.next_token(sentences), strict=True
    ):
        assert np.all(abs(rows - exact).sum(1) / 2 <= 1e-4 * np.arange(1, len(rows) + 1))
        np.testing.assert_array_equal(rows == 0, exact == 0)


@pytest.mark.parametrize(
    "language",
    [
        rl.Language(rl.Grammar.random(6, x=0.05, T=20), trees=rl.Balanced(2)),
        rl.Language.from_text("S -> 'a' 'b' 'c' 'd' [0.7] | 'a' 'c' 'c' 'a' [0.3]"),
    ],
)
@pytest.mark.parametrize("log", [False, True])
def test_top_tokens_are_the_largest_entries_of_the_rows(language, log):
    corpus = language.sample(3)
    batch = corpus.tokens.reshape(3, 4)
    rows = language.next_token(batch, log=log)
    order = np.argsort(-rows, kind="stable")
    for top in 1, 3, 1000:
        tokens, values = language.next_token(batch, top=top, log=log)
        np.testing.assert_array_equal(tokens, order[..., :top])
        np.testing.assert_allclose(values, np.take_along_axis(rows, tokens, 2), rtol=1e-6)
    np.testing.assert_array_equal(language.next_token(corpus, top=2).tokens[1], order[1, :, :2])
    assert language.next_token(corpus[0], top=2).probabilities.shape == (5, 2)
    with pytest.raises(ValueError, match="top"):
        language.next_token(batch, top=0)


def test_context_keeps_the_first_tokens_of_each_sentence():
    language = rl.Language(rl.Grammar.random(6, x=0.05, T=20))
    sentences = [[1], [1, 2], [1, 2, 3], [1, 2, 3, 4, 5]]
    wanted = np.concatenate([language.token_log_probs([s])[:3] for s in sentences])
    np.testing.assert_allclose(language.token_log_probs(sentences, context=3), wanted, atol=1e-5)
    lower, upper = language.token_log_prob_bounds(sentences, context=3)
    assert np.all((lower < wanted) & (wanted < upper) & (upper - lower < 3e-4))


def test_the_chart_and_the_index_agree_under_a_branching_root():
    language = rl.Language(rl.Grammar.random(128, x=0.02, T=1000, y=0.04), trees=BRANCHING, root="uniform")
    read = language._read([one[:6] for one in language.sample(4)])
    lower, upper = by_bounds(language)._token_scores(read, 3, "cpu", 1, False)[1:]
    logs = language._scorer.token_log_probs(read, 3, 1)
    logs = np.concatenate([logs[start:][:3] for start in read.offsets[:-1] + np.arange(4)])
    assert np.all((lower - 1e-5 <= logs) & (logs <= upper + 1e-5) & (upper - lower < 0.01))


def test_the_chart_takes_what_the_index_leaves_open():
    language = rl.Language(rl.Grammar.random(112, x=0.01, T=1000, y=0.02), trees=rl.Balanced(3))
    sentences = [*language.sample(3), np.arange(8)]
    chart, read = language._scorer, language._read(sentences)
    with pytest.warns(UserWarning, match="tokens get NaN"):
        unaided = by_bounds(language).token_log_probs(sentences)
    logs = language.token_log_probs(sentences)
    np.testing.assert_array_equal(logs[:27], unaided[:27])
    np.testing.assert_allclose(logs, chart.token_log_probs(read, 8, 1), atol=1e-4)

    parses, (trees, best, _) = language.parse(sentences), chart.best_parses(read, 1)
    assert parses.proven.all() and parses.brackets() == language._corpus(trees).brackets()
    np.testing.assert_allclose(parses.log_prob, best, atol=8e-4)


def test_a_foreign_window_on_balanced_trees_falls_back_on_the_chart():
    language = rl.Language(rl.Grammar.random(112, x=0.01, T=1000, y=0.02), trees=rl.Balanced(4))
    windows = [language.sample(1)[0][3:11], np.arange(8)]
    logs = rl.inference.window_log_probs(language, windows)
    lower, upper = rl.inference.window_log_prob_bounds(by_bounds(language), windows)
    assert np.max(upper[1] - lower[1]) > 1
    assert np.all(np.isfinite(logs) & (lower - 1e-3 <= logs) & (logs <= upper + 1e-3))


def test_best_parses_of_ambiguous_sentences_match_the_chart():
    language = rl.Language(rl.Grammar.random(112, x=0.015, T=150, y=0.04, seed=2), trees=rl.FixedLength(9))
    corpus = language.sample(60)
    parses, best = language.parse(corpus), language._scorer.best_parses(language._read(corpus), 1)[1]
    assert np.all(abs(best - parses.log_prob) < 9e-4)
    assert np.mean(parses.log_prob < best) > 0.9  # They are lower bounds, and so not from the chart.
    assert np.any(language.log_prob(corpus) - best > 0.01)


@pytest.fixture(scope="module")
def large():
    return rl.Language(rl.Grammar.random(1100, x=0.008, T=20_000, y=0.02, seed=1), trees=TREES[0])


@every_law
def test_the_calls_agree_on_a_large_grammar(large, trees):
    language = large if trees is TREES[0] else rl.Language(large.grammar, trees=trees)
    corpus = language.sample(20, derivations=True)
    logs = language.token_log_probs(corpus, threads=3)
    np.testing.assert_array_equal(logs, language.token_log_probs(corpus, threads=1))
    starts = corpus.offsets[:-1] + np.arange(20)
    np.testing.assert_allclose(np.add.reduceat(logs, starts), language.log_prob(corpus), atol=0.01)
    np.testing.assert_array_equal(language.surprisals(corpus)["surprisal"], np.maximum(-logs, 0))

    i = np.argmax(np.diff(corpus.offsets) > 3)
    words, rows = corpus[i], language.next_token(corpus[i])
    np.testing.assert_allclose(rows.sum(1), 1)
    taken = rows[np.arange(len(rows)), [*words, 20_000]]
    np.testing.assert_allclose(np.log(taken), logs[starts[i] :][: len(rows)], atol=0.02)
    np.testing.assert_array_equal(language.next_token(words, top=3).probabilities, -np.sort(-rows)[:, :3])

    parses = language.parse(corpus)
    assert parses.proven.all() and np.mean(np.array(parses.brackets()) == corpus.brackets()) >= 0.8

    curve = rl.inference.best_loss(language, context=2, sentences=20)
    assert curve.loss[0] == pytest.approx(-logs[starts].mean(), abs=0.01) and np.isfinite(curve.error).all()


def test_the_floor_of_a_large_grammar_is_the_mean_of_its_windows(cli, large, tmp_path):
    stream = stream_of(large, tokens=400)
    windows = stream[np.arange(12)[:, None] * 16 + np.arange(17)]
    logs = rl.inference.window_log_probs(large, windows)
    floor = rl.inference.loss_floor(large, stream[: 12 * 16 + 1], context=16)
    assert floor.value == pytest.approx(-logs[:, 1:].mean(), abs=0.003) and 0 < floor.error < 1

    large.write(tmp_path / "g.rlg")
    (tmp_path / "s.txt").write_text("\n".join(large.sample(tokens=400).lines()))
    found = json.loads(cli("score", tmp_path / "g.rlg", tmp_path / "s.txt", "--context", 16, "--json").out)
    assert found["loss"] == rl.inference.loss_floor(large, stream, context=16).value


def test_what_is_not_proven_says_so(cli, large, tmp_path):
    foreign = np.arange(5)
    with pytest.warns(UserWarning, match="of 6 tokens get NaN.*token_log_prob_bounds"):
        logs = large.token_log_probs([foreign])
    lower, upper = large.token_log_prob_bounds([foreign])
    assert np.isfinite(lower).all() and np.all((upper - lower > large.token_precision)[np.isnan(logs)])
    with pytest.warns(UserWarning, match="next-token laws get NaN"):
        tokens, probabilities = large.next_token(foreign, top=2)
    assert np.isnan(probabilities[-1]).all()
    np.testing.assert_array_equal(tokens == -1, np.isnan(probabilities))
    with pytest.warns(UserWarning, match="1 of 2 parses are not proven"):
        parses = large.parse([large.sample(1)[0], foreign])
    assert parses.proven.tolist() == [True, False] and np.isfinite(parses.log_prob).all()
    large.write(tmp_path / "g.rlg")
    (tmp_path / "s.txt").write_text("0 1 2 3 4")
    shown = cli("parse", tmp_path / "g.rlg", tmp_path / "s.txt", "--json")
    assert json.loads(shown.out)["proven"] is False and "line 1: the parse is not proven" in shown.err


def test_an_open_window_widens_the_error_of_the_floor(large):
    stream = stream_of(large, tokens=100)[:65]
    stream[33:40] = np.arange(7)
    floor = rl.inference.loss_floor(large, stream, context=8)
    rows = stream[np.arange(8)[:, None] * 8 + np.arange(9)]
    logs, lower, upper = large._sentence_scorer.window_totals(rows, 9, 1, large._route)
    narrow = _core.mean_window_loss(-logs / 8, 8, 20_000, np.zeros(8))
    assert np.max(upper - lower) > 0.1 and np.isfinite(floor.error)
    assert floor.error == pytest.approx(narrow.error + np.mean(upper - lower) / 16)


@pytest.mark.parametrize("limits", [{"max_length": 9}, {"min_length": 3}])
def test_other_limits_on_length_are_refused_without_the_chart(large, limits):
    limited = rl.Language(large.grammar, trees=rl.Bernoulli(**limits))
    with pytest.raises(ValueError, match="no max_length and a min_length of at most 2"):
        limited.token_log_probs([[1, 2]])


@pytest.mark.parametrize("root", [0, "uniform"])
def test_windows_under_a_branching_root_match_the_chart(root):
    language = rl.Language(rl.Grammar.random(12, x=0.03, T=60, y=0.06), trees=BRANCHING, root=root)
    stream = stream_of(language, sentences=30)
    ends = np.flatnonzero(stream == 60)[:6]
    windows = stream[np.concatenate([ends - 2, ends - 1, ends])[:, None] + np.arange(6)]
    exact = rl.inference.window_log_probs(language, windows)
    np.testing.assert_allclose(rl.inference.window_log_probs(by_bounds(language), windows), exact, atol=1e-3)


def test_surprisals_of_a_large_grammar_come_with_their_errors(cli, large, tmp_path):
    words = next(one for one in large.sample(20) if len(one) > 3)
    table, (lower, upper) = large.surprisals(words), large.token_log_prob_bounds([words])
    assert large.token_precision == 1e-3 and np.all((table["error"] > 0) & (table["error"] <= 1e-3))
    assert np.all(np.maximum(-lower - table["surprisal"], table["surprisal"] + upper) <= table["error"])
    with pytest.warns(UserWarning, match="owl"):
        np.testing.assert_array_equal(large.surprisals(["owl", "1"])["error"], [0, np.nan, np.nan])
    large.write(tmp_path / "g.rlg")
    (tmp_path / "s.txt").write_text(" ".join(map(str, words)))
    rows = cli("score", tmp_path / "g.rlg", tmp_path / "s.txt", "--surprisal").out.splitlines()
    assert rows[0].endswith("word_class\terror")
    np.testing.assert_allclose([float(row.split("\t")[-1]) for row in rows[1:]], table["error"], rtol=0.01)


def test_tokens_that_are_loosely_proven_say_so():
    language = rl.Language(rl.Grammar.random(4097, x=0.002, T=9000, y=0.005), trees=rl.Balanced(1))
    words = language.sample(1)[0]
    assert language.token_precision == 0.1
    for call in (
        language.token_log_probs,
        language.next_token,
        partial(rl.inference.window_log_probs, language),
    ):
        with pytest.warns(UserWarning, match="proven only to 0.1") as caught:
            call([words])
        assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("N", "x", "T", "precision"),
    [
        (400, 0.03, 1000, 1e-4),
        (600, 0.25, 1000, 1e-4),  # too hot, so the chart serves
        (1000, 0.03, 50_000, 1e-3),
        (1000, 0.03, 1000, 0.01),
        (1000, 0.06, 50_000, 0.1),
        (10_000, 0.03, 50_000, 0.1),
        (100_000, 0.02, 50_000, 0.5),
    ],
)
def test_the_precision_of_tokens_is_as_the_manual_says(N, x, T, precision):
    assert rl.Language(rl.Grammar.random(N, x=x, T=T, y=0.06)).token_precision == precision


def test_the_datasets_of_a_large_grammar_hold_its_truth(large):
    pytest.importorskip("torch")
    import randlang.torch as datasets

    batch = datasets.SentenceDataset(large, batch_size=6, context=5, log_probs=True, top=3).batch(0)
    kept, corpus = (batch["targets"] != datasets.IGNORE).numpy(), large.sample(6)
    np.testing.assert_allclose(batch["log_probs"][kept], large.token_log_probs(corpus, context=5), rtol=1e-6)
    likeliest = np.concatenate([rows[:5].max(1) for rows in large.next_token([one[:4] for one in corpus])])
    np.testing.assert_allclose(batch["top_probabilities"][..., 0][kept], likeliest, rtol=1e-6)

    batch = datasets.PackedDataset(large, batch_size=3, context=8, log_probs=True).batch(0)
    windows = np.column_stack([batch["inputs"][:, 0], batch["targets"]])
    truth = rl.inference.window_log_probs(large, windows)[:, 1:]
    np.testing.assert_allclose(batch["log_probs"], truth, rtol=1e-6, equal_nan=False)
