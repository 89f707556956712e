"""Bernoulli trees given that their length is in a range."""

import hashlib
import itertools
import json
import math
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from inference_reference import probability, shapes

import randlang as rl
from randlang.ensembles import Lognormal, ensemble_of

GRAMMAR = rl.Grammar.random(N=3, x=0.1, T=2, y=0.2, seed=4)


def limited(p, least, most, grammar=GRAMMAR, **options):
    return rl.Language(grammar, trees=rl.Bernoulli(p_emit=p, min_length=least, max_length=most), **options)


def length_law(p, least, most):
    """The lengths of a range, their probabilities within it, and the log probability of the range."""
    n = np.arange(least, (most or least + 40_000) + 1)
    gamma = np.vectorize(math.lgamma)
    logs = gamma(2 * n - 1) - gamma(n) - gamma(n + 1) + n * math.log(p) + (n - 1) * math.log(1 - p)
    total = np.logaddexp.reduce(logs)
    return n, np.exp(logs - total), total


def all_sentences(longest, words=2):
    return [list(one) for n in range(1, longest + 1) for one in itertools.product(range(words), repeat=n)]


RANGES = [(0.52, 2, None), (0.52, 1, 128), (0.6, 4, 9), (0.52, 300, None), (0.9, 400, None), (0.7, 50, 50)]


@pytest.mark.parametrize(("p", "least", "most"), RANGES)
@pytest.mark.parametrize("measure", ["local", "global"])
def test_sampled_lengths_follow_the_law_even_in_a_rare_range(p, least, most, measure):
    language = limited(p, least, most, measure=measure)
    n, law, _ = length_law(p, least, most)
    assert language.mean_length == pytest.approx(n @ law, rel=1e-9)
    lengths = np.diff(language.sample(tokens=3e5, seed=1).offsets)
    assert least <= lengths.min() <= lengths.max() <= (most or np.inf)
    gap = np.searchsorted(np.sort(lengths), n, side="right") / len(lengths) - law.cumsum()
    assert np.abs(gap).max() < 2 / len(lengths) ** 0.5  # Kolmogorov: a false alarm in 1,500


@pytest.mark.parametrize("measure", ["local", "global"])
def test_sampled_sentences_and_shapes_follow_the_law(measure):
    corpus = limited(0.55, 2, 4, measure=measure).sample(40_000, derivations=True)
    nodes, words = corpus.shapes.tolist(), "".join(map(str, corpus.tokens.tolist()))
    starts = 2 * corpus.offsets - np.arange(len(corpus.offsets))
    found = Counter(tuple(nodes[a:b]) for a, b in itertools.pairwise(starts.tolist()))
    found.update(words[a:b] for a, b in itertools.pairwise(corpus.offsets.tolist()))
    n, law, log_range = length_law(0.55, 2, 4)
    expected = {shape: p / len(shapes(k)) for k, p in zip(n, law, strict=True) for shape in shapes(k)}
    plain = limited(0.55, 1, None, measure=measure)
    for one in all_sentences(4)[2:]:
        expected["".join(map(str, one))] = probability(plain, one) / math.exp(log_range)
    assert found.keys() <= expected.keys()
    assert all(abs(found[key] - 4e4 * p) < 4.5 * (4e4 * p) ** 0.5 + 1 for key, p in expected.items())


def test_the_stream_is_pinned_and_ignores_threads_and_derivations():
    digests = []
    for least, most, measure in (2, None, "local"), (3, 128, "local"), (3, 128, "global"):
        language = limited(0.52, least, most, rl.Grammar.random(N=8, x=0.1, T=30, seed=1), measure=measure)
        corpus = language.sample(3000, seed=2, threads=1)
        later = language.sample(2000, seed=2, first=1000, derivations=True, threads=3)
        assert np.array_equal(later.tokens, corpus.tokens[corpus.offsets[1000] :])
        digests.append(hashlib.sha256(corpus.offsets.tobytes() + corpus.tokens.tobytes()).hexdigest()[:12])
    assert digests == ["88a095b1fc8d", "15ce36aeea46", "fc3b6532c3f8"]


@pytest.mark.filterwarnings("ignore:.*unreachable")
@pytest.mark.parametrize(("least", "most"), [(2, None), (1, 3), (3, 4)])
def test_every_score_is_the_plain_one_over_the_probability_of_the_range(least, most):
    language, plain = limited(0.6, least, most), limited(0.6, 1, None)
    sentences = all_sentences(5)
    inside = np.array([least <= len(one) <= (most or 5) for one in sentences])
    shift = np.where(inside, -length_law(0.6, least, most)[2], -np.inf)
    exact = np.log([probability(plain, one) for one in sentences[:14]]) + shift[:14]
    np.testing.assert_allclose(language.log_prob(sentences[:14]), exact, atol=1e-5)
    lower, upper = language.log_prob_bounds(sentences[:14])
    assert np.all((lower <= exact) & (exact <= upper) & (upper <= exact + 1e-3))
    np.testing.assert_allclose(
        language.parse(sentences).log_prob, plain.parse(sentences).log_prob + shift, atol=1e-5
    )
    for same in language, language.as_rules(), rl.Language.from_text(language.to_text()):
        words = [[str(word) for word in one] for one in sentences]
        np.testing.assert_allclose(same.log_prob(words), plain.log_prob(sentences) + shift, atol=1e-5)
        assert same.mean_length == pytest.approx(language.mean_length)
    allowed = list(itertools.compress(sentences, inside))
    np.testing.assert_allclose(
        language.expected_counts(sentences).rules, plain.expected_counts(allowed).rules, rtol=1e-4
    )
    np.testing.assert_allclose(
        language.posterior([0, 1, 1]).span(0, 2), plain.posterior([0, 1, 1]).span(0, 2)
    )
    corpus = language.sample(20, derivations=True)
    assert np.array_equal(
        language.log_prob(corpus, given_trees=True), plain.log_prob(corpus, given_trees=True)
    )
    fit, plain_fit = language.fit(corpus, iterations=2), plain.fit(corpus, iterations=2)
    assert fit.language.trees == language.trees
    np.testing.assert_allclose(fit.log_likelihood - plain_fit.log_likelihood, 20 * shift.max(), atol=1e-4)


def frozen():
    return rl.Grammar.random(N=4, x=1e-4, T=2, y=1e-3, seed=2)


def with_missing_rules():
    X = GRAMMAR.log_weights()
    X[:, 1:, 0] = -np.inf
    return rl.Grammar.from_log_weights(X, GRAMMAR.log_word_weights())


@pytest.mark.parametrize(("least", "most"), [(1, 1), (1, 6), (3, 7), (5, 5)])
@pytest.mark.parametrize("grammar", [GRAMMAR, rl.Grammar.random(N=2, x=0.1), frozen(), with_missing_rules()])
def test_next_tokens_and_windows_under_a_cap_match_enumeration(least, most, grammar):
    language = limited(0.55, least, most, grammar)
    sentences = all_sentences(most)
    begins, holds = defaultdict(lambda: -np.inf), defaultdict(lambda: -np.inf)
    for one, log in zip(sentences, language.log_prob(sentences), strict=True):
        tokens = (*one, 2)
        for start, end in itertools.combinations(range(len(tokens) + 1), 2):
            holds[tokens[start:end]] = np.logaddexp(holds[tokens[start:end]], log)
            if start == 0:
                begins[tokens[:end]] = np.logaddexp(begins[tokens[:end]], log)
    begins[()], holds[()] = 0, math.log(language.mean_length + 1)

    def step(table, before, token):
        return table[*before, token] - table[*before,] if table[*before,] > -np.inf else -np.inf

    tolerance = {"atol": 2e-5, "rtol": 1e-7}
    for one in [[0, 1, 1, 0, 1, 0, 0, 1, 1][:n] for n in (1, 3, 5, 9)] + list(map(list, language.sample(4))):
        rows = np.array([[step(begins, one[:j], token) for token in range(3)] for j in range(len(one) + 1)])
        np.testing.assert_allclose(language.next_token(one, log=True), rows, **tolerance)
        taken = rows[np.arange(len(rows)), [*one, 2]]
        np.testing.assert_allclose(language.token_log_probs([one]), taken, **tolerance)
        window = [*one[1:], 2]
        expected = [step(holds, window[:j], token) for j, token in enumerate(window)]
        found = rl.inference.window_log_probs(language, np.array([window]))[0]
        np.testing.assert_allclose(found, expected, **tolerance)


@pytest.mark.parametrize("least", [2, 3, 6])
def test_next_tokens_and_windows_without_a_cap_match_the_list_of_rules(least):
    language = limited(0.52, least, None, root="uniform")
    rules, sentence = language.as_rules(), [0, 1, 1, 0, 0, 0, 1, 0]
    np.testing.assert_allclose(language.next_token(sentence), rules.next_token(sentence), rtol=1e-4)
    windows = np.array([[*sentence[:k], 2, *sentence[k:]] for k in range(9)])
    np.testing.assert_allclose(
        *(rl.inference.window_log_probs(one, windows) for one in (language, rules)), atol=1e-4
    )


@pytest.mark.parametrize(("p", "least", "most"), [(0.52, 1, 400), (0.8, 90, None), (0.52, 70, 1000)])
def test_a_wide_range_gives_the_law_of_the_length(p, least, most):
    """With uniform weights the words tell nothing, so each position has the hazard of the lengths."""
    language = limited(p, least, most, rl.Grammar.from_log_weights(np.zeros((2, 2, 2)), np.zeros((2, 2))))
    n, law, _ = length_law(p, least, most)
    ends = np.bincount(n, law)
    reach = ends[::-1].cumsum()[::-1]
    np.testing.assert_allclose(language.next_token([0] * 100)[:, 2], ends[:101] / reach[:101], rtol=1e-4)
    places = reach[::-1].cumsum()[::-1]  # for a run of so many words, in a sentence
    found = rl.inference.window_log_probs(language, np.array([[0] * 12 + [2]]))[0]
    assert found[:12].sum() == pytest.approx(math.log(places[12] / places[0] / 2**12), abs=1e-4)
    assert found[12] == pytest.approx(math.log(reach[12] / places[12]), abs=1e-4)


def test_a_cap_out_of_reach_changes_no_next_token():
    grammar = rl.Grammar.random(N=9, x=0.02, T=20, y=0.05, seed=3)
    capped, plain = limited(0.55, 1, 10**5, grammar), limited(0.55, 1, None, grammar)
    corpus = plain.sample(30)
    logs = capped.token_log_probs(corpus, threads=1)
    np.testing.assert_allclose(logs, plain.token_log_probs(corpus), atol=2e-5)
    assert np.array_equal(logs, capped.token_log_probs(corpus, threads=3))


def test_next_tokens_are_refused_where_a_symbol_changes_the_lengths():
    Y = GRAMMAR.log_word_weights()
    Y[1] = -np.inf
    with pytest.raises(ValueError, match="symbol 1 has no words"):
        limited(0.6, 1, 5, rl.Grammar.from_log_weights(GRAMMAR.log_weights(), Y)).next_token([0])


def test_the_partition_function_keeps_to_the_range():
    language = limited(0.6, 2, 4)
    law = length_law(0.6, 2, 4)[1]
    found = [language.log_partition(sentences=2, tokens=tokens) for tokens in range(3, 10)]
    np.testing.assert_allclose(np.exp(found), [0, *np.convolve(law, law), 0], atol=1e-12)
    with pytest.raises(ValueError, match="min_length"):
        language.saddle_point(sentences=10, tokens=30)


@pytest.mark.parametrize(("least", "most"), [(2, None), (3, 12)])
def test_exact_observables_and_predictions_follow_the_limits(least, most):
    language = limited(0.6, least, most, rl.Grammar.random(N=6, x=0.03, seed=1))
    heads = language.sample(100_000, derivations=True).rules[:, 0]
    shares = rl.measure.usage(language)[0].sum((1, 2))
    np.testing.assert_allclose(np.bincount(heads, minlength=6) / len(heads), shares, atol=0.004)
    found = rl.theory.predict(N=20, x=0.03, tokens=1000, trees=language.trees)
    assert found["trees"] is None
    assert found["Q2"]["paper"] is None
    assert found["parameters"]["n"] == pytest.approx(1000 * (1 - 1 / language.mean_length))


def test_one_length_is_predicted_like_a_fixed_length():
    laws = rl.Bernoulli(min_length=9, max_length=9), rl.FixedLength(9)
    one, other = (rl.theory.quenched_counts(N=20, x=0.03, n=300, trees=trees).distinct for trees in laws)
    assert one == pytest.approx(other, rel=1e-9)


def test_files_keep_the_limits_and_a_plain_law_is_written_as_before(cli, tmp_path):
    language = limited(0.6, 2, 50)
    language.save(tmp_path / "a.rlg")
    assert rl.Language.read(tmp_path / "a.rlg").trees == language.trees != rl.Bernoulli(p_emit=0.6)
    assert pickle.loads(pickle.dumps(language.trees)) == language.trees
    assert repr(language.trees) == "Bernoulli(p_emit=0.6, min_length=2, max_length=50)"
    plain = rl.Language(GRAMMAR, trees=rl.Bernoulli(p_emit=0.6))
    assert limited(0.6, 1, None).to_bytes() == plain.to_bytes()
    assert plain.parameters()["trees"] == {"law": "Bernoulli", "p_emit": 0.6}

    options = ["-N", "5", "-x", "0.1", "--min-length", "3", "--max-length", "6", "--sentences", "200"]
    assert cli("sample", *options, "-o", tmp_path / "c.txt", "--save-grammar", tmp_path / "c.rlg").status == 0
    assert {len(line.split()) for line in (tmp_path / "c.txt").read_text().splitlines()} == {3, 4, 5, 6}
    assert json.loads((tmp_path / "c.txt.json").read_text())["language"]["trees"]["max_length"] == 6
    scored = cli("score", tmp_path / "c.rlg", tmp_path / "c.txt", "--summary", "--json")
    assert json.loads(scored.out)["impossible"] == 0
    assert "not both" in cli("sample", tmp_path / "c.rlg", "--max-length", 4).err
    assert "max_length=6" in cli("simulate", *options[:8], "--tokens", 500, "--grammars", 2).out


def test_limits_are_axes_of_a_sweep_beside_its_plain_points(tmp_path):
    common = {"N": 5, "x": 0.1, "mean_length": 4, "tokens": 200, "grammars": 2, "out": tmp_path}
    before = rl.sweep(**common)
    assert "max_length" not in before
    rl.sweep(**common, min_length=[1, 2], max_length=[None, 8])
    frame = rl.read_sweep(tmp_path)
    assert len(frame) == 8
    assert set(before["point"]) < set(frame["point"])
    assert {ensemble_of(row).trees for row in frame.to_dict("records")} == {
        rl.Bernoulli(mean_length=4, min_length=least, max_length=most)
        for least, most in itertools.product((1, 2), (None, 8))
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_length": 0}, "min_length must be at least 1"),
        ({"max_length": 2.5}, "whole number"),
        ({"min_length": 5, "max_length": 4}, "max_length must be from min_length = 5"),
        ({"max_length": 2**28 + 1}, "2\\^28"),
        ({"p_emit": 1, "min_length": 2}, "every sentence has one word"),
        ({"depth": 3, "max_length": 8}, "are for Bernoulli trees"),
    ],
)
def test_an_empty_or_misplaced_range_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        Lognormal(N=4, x=0.1, **options)


def test_the_command_fits_under_limits(cli, tmp_path):
    (tmp_path / "s.txt").write_text("0 1\n1 2 0\n2 2 1 0\n")
    limits = "--mean-length", 3, "--min-length", 2, "--max-length", 4
    cli("fit", tmp_path / "s.txt", "-N", 2, "-T", 3, *limits, "--iterations", 2, "-o", tmp_path / "g.rlg")
    assert rl.Language.read(tmp_path / "g.rlg").trees == rl.Bernoulli(
        mean_length=3, min_length=2, max_length=4
    )
