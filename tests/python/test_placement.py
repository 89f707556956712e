"""The range of y, the shuffle, and mutual information against distance."""

import csv
import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import randlang as rl
from randlang.cli._text_table import _end
from randlang.plots.texts import plot_texts
from randlang.text import Text, compare


def spelled(ids):
    return Text.from_string(" ".join(map(str, np.asarray(ids).tolist())), unit="tokens")


def sampled(tokens, root="uniform", **grammar):
    return rl.Language(rl.Grammar.random(**grammar), root=root).sample(tokens=tokens).tokens[:tokens]


@pytest.fixture(scope="module")
def ids():
    return sampled(20_000, N=30, x=0.02, T=1e5, y=0.08, seed=1)


def test_the_range_holds_the_truth_and_is_not_idle():
    rng, held, widths = np.random.default_rng(3), [], []
    for seed in range(20):
        N, x, T, y = np.exp(rng.uniform(np.log([5, 0.005, 1e3, 0.02]), np.log([500, 2, 1e8, 0.4])))
        found = spelled(
            sampled(15_000, ["uniform", 0][seed % 2], N=int(N), x=x, T=int(T), y=y, seed=seed)
        ).place()
        held.append(found.low <= y <= found.high)
        widths.append(found.high / found.low if found.y else math.inf)
        assert found.y is None or found.low <= found.y <= found.high
    assert sum(held) >= 18 and np.median(widths) < 3


def test_a_surface_drawn_with_numpy_is_placed_and_known_sizes_narrow_the_range():
    rng, N, T, y = np.random.default_rng(0), 200, 10_000, 0.12
    weights = np.exp(rng.normal(size=(N, T)) * math.sqrt(math.log(T) / (2 * y)))
    text = spelled(rng.choice(T, 50_000, p=(weights / weights.sum(1, keepdims=True)).mean(0)))
    free, known = text.place(), text.place(N=N, T=T)
    assert free.low < known.low < y < known.high < free.high < 0.25
    match = known.match()
    assert known.y == pytest.approx(y, rel=0.1) and (match.N, match.T) == (N, T)


def test_counts_that_set_no_bound_get_no_headline():
    found = spelled(np.arange(3000)).place()
    assert (found.y, found.low, found.high) == (None, 0, math.inf)


def test_counts_of_no_random_language_are_said_to_be_so(cli, tmp_path):
    (tmp_path / "b.txt").write_text(" ".join(f"w{i % 3000}" for i in range(6000)))
    out = cli("text", tmp_path / "b.txt", "--no-plot").out
    assert "No random language has" in out and "none fits" in out
    assert Text.read(tmp_path / "b.txt").place().y is None


def test_parts_and_shuffles_keep_their_words(ids):
    text = spelled(ids)
    shuffled = text.shuffled(seed=4)
    assert dict(text.first(500).most_common()) == Counter(map(str, ids[:500].tolist()))
    assert dict(shuffled.most_common()) == dict(text.most_common()) and text.first(10**6) is text
    assert np.array_equal(shuffled.heaps(), text.shuffled(seed=4).heaps())
    assert not np.array_equal(shuffled.heaps(), text.shuffled(seed=5).heaps())
    assert repr(shuffled.place()) == repr(text.place()) and text.first(0).tokens == 0


def test_every_order_of_a_shuffle_is_as_likely():
    text = spelled([0, 0, 1, 0])
    places = Counter(int(text.shuffled(seed=seed)._core.opening.tolist().index(1)) for seed in range(2000))
    # The second type first comes at place 1 if the odd word is at 0 or 1.
    assert [places[i] for i in (1, 2, 3)] == pytest.approx([1000, 500, 500], abs=80)


def test_the_information_of_a_markov_chain():
    flips = np.random.default_rng(0).random(200_000) < 0.1
    distances, nats, _ = spelled(np.cumsum(flips) % 2).information()
    same = (1 + 0.8**distances) / 2
    assert distances.tolist() == [1, 2, 4, 8, 16, 32, 64]
    assert nats == pytest.approx(np.log(2) + same * np.log(same) + (1 - same) * np.log(1 - same), abs=0.005)


@pytest.mark.parametrize(("tokens", "exponent"), [(1000, 1.1), (20_000, 1.1), (20_000, 2)])
def test_the_noise_bounds_the_information_of_independent_words(tokens, exponent):
    draws = np.random.default_rng(1).zipf(exponent, (15, tokens))
    scores = np.array([curve[1] / curve[2] for curve in (spelled(ids).information() for ids in draws)])
    assert scores.shape == (15, 7) and abs(scores.mean()) < 0.4 and 0.2 < scores.std() < 1.1


def test_order_is_seen_in_a_language_and_not_in_its_shuffle(ids):
    text = spelled(ids)
    ordered, shuffled = compare([text, text.shuffled(seed=9)])
    assert ordered.information_sees_order and not shuffled.information_sees_order
    assert shuffled.heaps_sees_order is False and ordered.placement.y == ordered.match.y
    assert ordered.match_information[1, 0] > 10 * abs(ordered.shuffled_information[1, 0])
    assert ordered.match.sample().types == pytest.approx(text.types, rel=0.15)
    assert compare([spelled(np.sort(ids))])[0].heaps_sees_order


def test_texts_are_compared_at_the_length_of_the_shortest_that_can_be_placed(ids, cli, tmp_path):
    for name, length in (("a", 20_000), ("b", 5000), ("c", 50)):
        (tmp_path / f"{name}.txt").write_text(" ".join(map(str, ids[:length])))
    (tmp_path / "d.txt").write_text("".join(f"{n} w{word}\n" for word, n in Counter(ids.tolist()).items()))
    a, b, c, d = map(json.loads, cli("text", tmp_path, "--json").out.splitlines())
    assert [one["compared_tokens"] for one in (a, b, c, d)] == [5000, 5000, 50, 20_000]
    assert a["tokens"] == 20_000 and all(a[key] == b[key] for key in ("y", "y_low", "information", "match"))
    assert c["y"] is None and "too short" in c["reasons"]["y"]
    assert d["y"] == spelled(ids).place().y and "order" in d["reasons"]["information"]

    out = cli("text", tmp_path / "a.txt", "--tokens", 5000, "-o", tmp_path / "t.csv", "--no-plot").out
    assert f"{a['y']:#.2g} ({a['y_low']:#.2g}–{a['y_high']:#.2g})" in out and "paper" not in out
    assert "cannot tell a text from its shuffle" in out and "finds word order" in out
    [row] = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (float(row["y_high"]), float(row["information_1"])) == (a["y_high"], a["information"][1][0])


def test_the_table_names_the_sizes_that_were_given(ids, cli, tmp_path):
    (path := tmp_path / "a.txt").write_text(" ".join(map(str, ids[:3000])))
    assert "with any N, T = 1,000,000 and any x" in cli("text", path, "-T", "1e6", "--no-plot").out


def test_an_end_of_the_range_shows_its_side_of_freezing():
    ends = [_end(y) for y in (0.2372, 0.2539, 0.2496, 0.25004, 0.25, 1.056)]
    assert ends == ["0.24", "0.254", "0.2496", "0.25004", "0.25", "1.1"]


def test_a_text_that_no_language_fits_has_no_range(ids):
    [compared] = compare([spelled(ids)])
    assert compared.as_dict()["y_high"] == compared.placement.high
    found = replace(compared, placement=replace(compared.placement, misfit=2.1)).as_dict()
    assert [found[key] for key in ("y", "y_low", "y_high", "y_misfit")] == [None, None, None, 2.1]


def test_the_figure_shows_the_range_and_takes_other_matches(ids):
    text = spelled(ids)
    found = text.place()
    figure = plot_texts([text], [text.best_match()])
    assert figure.axes[0].lines[0].get_ydata().tolist() == [found.low, found.high]


@pytest.mark.parametrize(
    "call",
    [
        lambda text: text.place(T=10),
        lambda text: text.place(N=1),
        lambda text: text.place(N=10**10),
        lambda text: text.first(1999).place(),
        lambda text: text.first(999).information(),
        lambda text: text.first(-1),
        lambda text: spelled(np.zeros(400_002, int)).first(400_001),
        lambda text: compare(text),
        lambda text: compare(["a.txt"]),
        lambda text: compare([text], N=1),
        lambda text: compare([text], tokens=0),
    ],
)
def test_bad_arguments_are_refused(ids, call):
    with pytest.raises(ValueError):
        call(spelled(ids))
