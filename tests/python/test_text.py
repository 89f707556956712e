import json
import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from icu4py.breakers import CharacterBreaker, WordBreaker

import randlang as rl
from randlang.text import Text, books, tokenize
from randlang.text.segmentation import normalise


def spelled(ids):
    return Text.from_string(" ".join(map(str, np.asarray(ids).tolist())), unit="tokens")


@pytest.fixture(scope="module")
def zipf_ids():
    return np.random.default_rng(0).zipf(1.5, 30_000)


@pytest.mark.parametrize(
    ("name", "unit", "tokens", "types"),
    [
        ("18_cjk.txt", "characters", 14, 9),
        ("20_apostrophes_italics.txt", "words", 9, 6),
        ("21_gutenberg_lying_header.txt", "words", 5, 4),
        ("22_exact_zipf.txt", "words", 147, 6),
    ],
)
def test_hard_cases(data, cli, name, unit, tokens, types):
    summary = json.loads(cli("text", data / "cases" / name, "--unit", unit, "--json").out)
    assert (summary["tokens"], summary["types"], summary["encoding"]) == (tokens, types, "utf-8")
    assert summary["heaps_exponent"] is None and "too short" in summary["reasons"]["heaps"]
    if tokens == 147:
        assert summary["zipf_exponent"] == pytest.approx(1, abs=1e-12) and summary["zipf_range"] == [1, 6]
    else:
        assert summary["zipf_exponent"] is None and "too short" in summary["reasons"]["zipf"]


def test_normalisation():
    assert tokenize("Cafe\u0301 CAFÉ Straße can’t _so_ co\u00adop 3.14 — !") == [
        *("café", "café", "strasse", "can't", "so", "coop", "3.14")
    ]
    assert tokenize("A, b\u00a0_c_", unit="tokens") == ["A,", "b", "_c_"]
    assert tokenize("שָׁלוֹם!", unit="characters") == ["שָׁ", "ל", "וֹ", "ם"]


PIECES = [
    *(
        "the",
        "Sea",
        "can’t",
        "3",
        "14",
        "e\u0301",
        "שָׁלוֹם",
        'צה"ל',
        "我们",
        "学生",
        "山",
        "ภาษาไทย",
        "カタカナ",
        "😀",
    ),
    *"'.,:!?()/-_\u0301\u200d。、，．！？",
]


@pytest.mark.parametrize(("unit", "breaker"), [("words", WordBreaker), ("characters", CharacterBreaker)])
@pytest.mark.parametrize(
    "spaces", [[], [" ", " ", "\n", "\r\n", "\t", "\u00a0", "\u3000"]], ids=["solid", "spaced"]
)
def test_counts_equal_plain_icu_on_the_whole_text(unit, breaker, spaces, monkeypatch):
    text = "".join(random.Random(1).choices(PIECES + spaces, k=20_000))
    plain = [word for word in breaker(normalise(text), "") if any(map(str.isalnum, word))]
    monkeypatch.setattr(books, "without_gutenberg", iter)
    monkeypatch.setattr(books, "_PIECE", 37)
    counted = Text.from_string(text, unit=unit)
    assert counted.most_common() == Counter(plain).most_common()
    assert [len(set(plain[: int(n)])) for n in counted.heaps()[0]] == counted.heaps()[1].tolist()


def test_a_text_with_nowhere_to_cut_is_refused():
    with pytest.raises(ValueError, match="dna: more than 16 MB"):
        Text.from_string("acgt" * 4_500_000, unit="tokens", name="dna")


def test_fits_equal_numpy(zipf_ids):
    text = spelled(zipf_ids)
    marks = np.round(np.geomspace(1000, len(zipf_ids), 50)).astype(int)
    slope, level = np.polyfit(np.log(marks), np.log([len(np.unique(zipf_ids[:n])) for n in marks]), 1)
    heaps = text.fit_heaps()
    assert (heaps.exponent, heaps.amplitude) == pytest.approx((slope, math.exp(level)))
    assert heaps.range == (1000, 30_000)
    counts = np.sort(np.unique(zipf_ids, return_counts=True)[1])[::-1]
    assert text.fit_zipf().exponent == pytest.approx(
        -np.polyfit(np.log(np.r_[10:1001]), np.log(counts[9:1000]), 1)[0]
    )
    assert text.spectrum().tolist() == np.array(np.unique(counts, return_counts=True)).tolist()
    pairs = np.array(list(Counter(pairwise(zipf_ids)).values())) / (len(zipf_ids) - 1)
    assert text.block_entropies(observed=True)[1, 1] == pytest.approx(-(pairs @ np.log(pairs)) / 2)


def test_errors_match_the_scatter_between_texts():
    rng = np.random.default_rng(1)
    texts = [spelled(rng.zipf(1.5, 10_000)) for _ in range(60)]
    for fits in ([text.fit_heaps() for text in texts], [text.fit_zipf(ranks=(1, 30)) for text in texts]):
        assert np.mean([fit.error for fit in fits]) == pytest.approx(
            np.std([fit.exponent for fit in fits]), rel=0.35
        )
    local = np.array([text.local_exponents()[:, -1] for text in texts])
    assert local[:, 1].mean() == pytest.approx(1 / 1.5, abs=0.02)
    assert local[:, 2].mean() == pytest.approx(local[:, 1].std(), rel=0.35)


def test_errors_cover_where_words_come_in_clusters():
    """A true 95% gives fewer than 33 of 40 with probability 0.001."""
    rng = np.random.default_rng(1)

    def chapter(topic):
        return rng.zipf(rng.uniform(1.3, 1.7), 1000) % 10**9 * 3 + topic % 3

    fits = [spelled(np.concatenate([chapter(i) for i in range(16)])).fit_heaps() for _ in range(40)]
    mean = np.mean([fit.exponent for fit in fits])
    assert sum(abs(fit.exponent - mean) < 2 * fit.error for fit in fits) >= 33


def test_two_regimes_are_recovered():
    ranks = np.arange(1, 1500)
    counts = np.round(150 * np.minimum((ranks / 200) ** -0.8, (ranks / 200) ** -1.7)).astype(int)
    common, rare = spelled(np.repeat(ranks, counts)).fit_two_zipf()
    assert (common.exponent, rare.exponent) == pytest.approx((0.8, 1.7), abs=0.02)
    assert common.range[1] == rare.range[0] == pytest.approx(200, rel=0.05)


def test_the_two_readings_of_y(zipf_ids):
    text = spelled(zipf_ids)
    assert text.quenched_y().value == pytest.approx(text.fit_heaps().exponent ** 2 / 4)
    with pytest.raises(ValueError, match="y ≥ 1/4"):
        text.paper_y()
    cold = spelled(np.random.default_rng(2).zipf(2.5, 30_000))
    G = math.exp(1.5 * math.e) / math.sqrt(4 * cold.paper_y().value)
    assert rl.theory.scaling_regime(G=G).beta == pytest.approx(cold.fit_heaps().exponent)
    values = [rl._core.paper_y(rl.Estimate(b, 1e-6)) for b in (0.4, 0.4 + 1e-6)]
    assert values[0].error == pytest.approx(values[1].value - values[0].value, rel=1e-4)


@pytest.mark.parametrize("y", [0.08, 0.25])
def test_the_match_of_a_random_language_is_that_language(y):
    language = rl.Language(rl.Grammar.random(N=200, x=4, T=1e6, y=y, seed=1), root="uniform")
    text = spelled(language.sample(tokens=100_000).tokens)
    match = text.best_match()
    assert match.y == pytest.approx(y, rel=0.15) and pytest.approx(200, rel=0.3) == match.N
    sample = match.sample()
    assert sample.tokens == text.tokens and sample.types == pytest.approx(text.types, rel=0.08)


def test_a_match_with_far_more_symbols_than_tokens(zipf_ids):
    assert spelled(zipf_ids).best_match(N=10**9, tokens=(1, 100)).N == 10**9


def test_the_command_compares_files_and_draws(zipf_ids, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "_$\\bad{[red]$.txt").write_text(" ".join(map(str, zipf_ids)))
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "same.txt").write_text("la " * 3000)
    result = cli("text", ".")
    assert result.status == 0 and "_$\\bad{[red]$.txt" in result.out and "does not determine x" in result.out
    assert "the text is empty" in result.out and "too few types" in result.out
    assert (tmp_path / "randlang-text.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "call",
    [
        lambda text: text.fit_heaps(tokens=(0, 10)),
        lambda text: text.fit_heaps(tokens=(20_000, 10**9)),
        lambda text: text.fit_zipf(ranks=(10**6, 10**7)),
        lambda text: text.summary(ranks=5),
        lambda text: text.best_match(T=10),
        lambda text: Text.from_string("a", unit="lines"),
        lambda text: Text.from_string("a", block_length=1000),
        lambda text: Text.read([]),
        lambda text: Text.read(None),
        lambda text: rl.text.tokenize(5),
        lambda text: text.counts.fill(0),
    ],
)
def test_bad_arguments_are_refused(zipf_ids, call):
    with pytest.raises(ValueError):
        call(spelled(zipf_ids))
