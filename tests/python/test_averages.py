"""An error bar covers as often as it says, and no mean depends on which grammars gave a number."""

import numpy as np
import pytest
from information_reference import word_information

import randlang as rl
from randlang import measure
from randlang.measure import average_columns
from randlang.measure.catalogue import OBSERVABLES, QUANTITIES, groups, is_quantity, quantity


def language(N, x, seed, **options):
    return rl.Language(rl.Grammar.random(N, x=x, seed=seed), **options)


def covered(name, sets, truth):
    means = [average_columns(columns) for columns in sets]
    return np.mean([abs(mean[name] - truth) <= 2 * mean[f"{name}_error"] for mean in means])


@pytest.mark.parametrize("grammars", [2, 3, 5, 20])
def test_few_grammars_cover_as_often_as_many(grammars):
    """The plain standard error covers 70% with two. These shares are good to 0.005."""
    values = np.random.default_rng(grammars).normal(size=(2000, grammars))
    assert 0.94 < covered("energy", [{"energy": row} for row in values], 0) < 0.98


def test_one_grammar_is_covered_when_a_few_sentences_dominate():
    """Without Student's t for the effective number of sentences, these shares are near 0.88."""
    lang = language(40, 0.03, 1)
    truth = measure.exact(lang)
    runs = [measure.sampled(lang, tokens=2000, seed=seed, what="entropy,energy") for seed in range(600)]
    for name in ("hidden_entropy", "energy", "participation"):
        assert np.mean([abs(run[name] - truth[name]) < 2 * run[f"{name}_error"] for run in runs]) > 0.92


def test_skewed_values_widen_the_error():
    values = np.random.default_rng(0).exponential(size=(2000, 20))
    assert covered("own", [{"own": row} for row in values], 1) > 0.93
    assert average_columns({"own": [1.0] * 19 + [500]})["own_median"] == 1


def test_a_mean_needs_every_grammar(tmp_path):
    """Only some of these grammars have enough blocks of 3, and those have the lowest entropies."""
    rows = rl.sweep(40, x=0.01, grammars=16, what="blocks", tokens=4e4, out=tmp_path)
    assert 0 < rows["word_block_entropy_3"].count() < 16
    mean = rl.sweeps.averages(rows).iloc[0]
    assert np.isnan(mean.get("word_block_entropy_3", np.nan)) and "word_block_entropy_3_median" not in mean
    assert mean["word_block_entropy_2"] == pytest.approx(rows["word_block_entropy_2"].mean())


def test_a_series_keeps_the_points_that_every_grammar_has():
    results = [{"word_block_entropy": np.array(rows, float)} for rows in ([[1, 2], [5, 4]], [[1], [3]])]
    for order in results, results[::-1]:
        assert measure.average(order)["word_block_entropy"][:2].tolist() == [[1], [4]]


def exact_columns(N, x, grammars, what):
    results = [measure.exact(language(N, x, seed), what=what) for seed in range(grammars)]
    names = [name for name, value in results[0].items() if np.ndim(value) == 0]
    return {name: np.array([one[name] for one in results]) for name in names}


def sets_of_twenty(columns):
    chosen = np.random.default_rng(0).integers(len(next(iter(columns.values()))), size=(500, 20))
    return [{name: values[rows] for name, values in columns.items()} for rows in chosen]


@pytest.mark.parametrize(("N", "x"), [(50, 0.02), (10, 0.125), (40, 0.5)])
def test_a_cold_binder_parameter_gives_way_to_quartiles(N, x):
    """At N = 100 and x = 0.02 twenty grammars suggest −0.6 ± 0.3, and 20,000 give −16 ± 4."""
    columns = exact_columns(N, x, 20, "symbols")
    mean = average_columns(columns)
    assert np.isnan([mean["binder"], mean["binder_error"], mean["symbol_moment_4"]]).all()
    quartiles = [mean[f"binder_{end}"] for end in ("low", "median", "high")]
    assert quartiles == pytest.approx(np.quantile(columns["binder"], [0.25, 0.5, 0.75]))


def test_a_warm_binder_parameter_keeps_its_mean():
    columns = exact_columns(10, 2, 2000, "symbols")
    truth = measure.binder(columns["symbol_moment_2"], columns["symbol_moment_4"]).value
    assert covered("binder", sets_of_twenty(columns), truth) > 0.93


def test_the_long_tail_of_q2_is_covered():
    """The plain standard error covers 75%."""
    columns = exact_columns(10, 0.03, 1500, "overlap")
    assert covered("Q2", sets_of_twenty(columns), columns["Q2"].mean()) > 0.93


def test_the_participation_of_long_warm_rows():
    """The plain mean over these grammars' rows is a fifth too low."""
    result = rl.simulate(1e9, x=0.5, seed=9, tokens=2000)["participation"]
    assert abs(result["measured"] - 9.74e-10) < 2 * result["error"] < 1e-10
    one = measure.sampled(language(1e9, 0.5, 9), tokens=5e3, what="entropy")
    assert abs(one["participation"] - 9.74e-10) < 2 * one["participation_error"]


def test_exact_and_sampled_integrate_the_same_rows():
    lang = language(70, 0.4, 1)
    exact, sampled = measure.exact(lang), measure.sampled(lang, tokens=1e5)
    name = "participation_integrated"
    assert (
        abs(sampled[name] - exact[name])
        < 4 * sampled[f"{name}_error"]
        < abs(exact["participation"] - exact[name])
    )


def test_rows_without_the_newer_columns_get_the_worst_case():
    scatter = np.random.default_rng(0).normal(size=20)
    mean = average_columns(
        {
            "sentences": np.full(20, 700),
            "word_information_128": 0.0195 + 0.005 * scatter,
            "participation": 7.69e-10 + 1.25e-10 * (scatter - scatter.mean()) / scatter.std(),
        }
    )
    assert mean["word_information_128"] < 2 * mean["word_information_128_error"]
    assert 9.74e-10 - mean["participation"] < 2 * mean["participation_error"]


def test_information_has_no_false_tail():
    """Counts alone give I(64) = 0.014 and I(128) = 0.02, where the truth is below 10⁻⁴."""
    languages = [language(40, 0.01, seed) for seed in range(40)]
    options = {"tokens": 1e4, "what": "information", "distance": 128}
    runs = [
        measure.sampled(lang, seed=seed, **options)["word_information"] for seed, lang in enumerate(languages)
    ]
    truths = [word_information(lang, 128) for lang in languages]
    for d in 4, 16, 64, 128:
        misses = [dict(run.T)[d] - truth[d] for run, truth in zip(runs, truths, strict=True) if d in run[0]]
        assert abs(np.mean(misses)) < 3 * np.std(misses) / np.sqrt(len(misses)) < 0.01, d


def test_information_is_the_same_from_a_table_of_pairs_and_from_hashing():
    """Some pairs come more often than a cell of the table can count."""
    corpus = rl.Language(rl.Grammar.random(4, x=0.03, T=3, y=0.03)).sample(tokens=8e5)
    tabled, hashed = (
        rl.measure.counted(corpus._renumbered(corpus.tokens.astype(np.uint32), words), what="information")
        for words in (3, 10**9)
    )
    assert tabled["word_information"].shape == (2, 5)
    assert np.array_equal(tabled["word_information"], hashed["word_information"])


def test_information_that_a_word_has_from_its_place_is_kept():
    """Sentences alternate 0 1 0 1, so two neighbours share log 2, less what three pairs of four leave out."""
    corpus = rl.Corpus.from_arrays(np.tile([0, 1], 40_000), np.arange(0, 80_001, 4), vocabulary_size=2)
    found = dict(measure.counted(corpus, what="information")["word_information"].T)
    assert found == pytest.approx({1: np.log(3) - 2 / 3 * np.log(2), 2: np.log(2)}, abs=0.005)


def test_the_bias_of_a_counted_entropy_does_not_average_away():
    lang = language(200, 0.02, 0)
    truth = measure.exact(lang, what="information")["sibling_information"]
    runs = [
        measure.sampled(lang, tokens=3e4, seed=seed, what="information", distance=1) for seed in range(40)
    ]
    mean, plain = (
        measure.average(runs),
        measure.mean_over_grammars([run["sibling_information"] for run in runs]),
    )
    assert 4 * plain.error < abs(mean["sibling_information"] - truth) < 2 * mean["sibling_information_error"]


def test_every_result_is_in_the_catalogue_under_its_group_and_kind():
    lang = rl.Language(rl.Grammar.random(5, x=0.5, T=4))
    for group, observable in OBSERVABLES.items():
        found = measure.sampled(lang, tokens=1e4, what=group)
        assert {name for name in found if is_quantity(name) and QUANTITIES[name].group} == {
            one.name for one in observable.quantities
        }
        for one in observable.quantities:
            assert one.label and (one.kind == "number") == (np.ndim(found[one.name]) == 0) == (not one.axis)
        assert bool(measure.exact(lang, tokens=100, what=group)) == ("exact" in observable.methods)
    assert quantity("word_information_4").label == "I(words 4 apart)"
    assert quantity("longest_2").label == "longest_2"
    # Stored sweeps name these, and resume only while "all" means no more.
    assert (
        " ".join(sorted(groups("all")))
        == "blocks energy entropy information overlap rules sparsity symbols words"
    )
