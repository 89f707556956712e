"""Layered grammars and their ensembles, against enumeration and closed forms."""

import itertools
import json
import math
import pickle
import zlib
from collections import Counter

import numpy as np
import pytest

import randlang as rl
from randlang.ensembles import FilteredTree, Lano, RandomHierarchy, VaryingHierarchy, ensemble_of

SMALL = [
    RandomHierarchy(3, 3, 2, 2, n=2),
    RandomHierarchy(3, 2, 2, 3),
    RandomHierarchy(2, 3, 3, 2, zipf_a=0.5, zipf_layer=2),
    RandomHierarchy(40, 37, 2, 2, n=1, zipf_a=4, zipf_layer=2),
    VaryingHierarchy(2, m2=1, m3=2, L=2),
    FilteredTree(2, 3, k=2),
    Lano(sizes=(1, 2, 2), m_min=2, m_max=3, s_min=1, s_max=2, distinct_bodies=False),
]


def enumerated(language):
    """The probability of every sentence, by expanding the layers."""
    laws = [{(word,): 1.0} for word in range(language.vocabulary_size)]
    root = [[[a] for a in range(language.alphabet_sizes[0])]], [language.class_probabilities]
    for layer, chances in [
        *zip(language.layers[::-1], language.layer_probabilities[::-1], strict=True),
        root,
    ]:
        below, laws = laws, [Counter() for _ in layer]
        for law, bodies, row in zip(laws, layer, chances, strict=True):
            for body, chance in zip(bodies, row, strict=True):
                for parts in itertools.product(*(below[child].items() for child in body)):
                    law[sum((words for words, _ in parts), ())] += chance * math.prod(p for _, p in parts)
    return laws[0]


def assert_follows(corpus, law):
    """A chi-squared test at five standard deviations, with the rare sentences pooled."""
    seen = Counter(tuple(sentence.tolist()) for sentence in corpus)
    assert seen.keys() <= law.keys()
    counts, means = np.array([(seen[words], len(corpus) * p) for words, p in law.items()]).T
    rare = means < 5
    counts, means = (np.append(one[~rare], one[rare].sum()) for one in (counts, means))
    assert ((counts - means) ** 2 / np.maximum(means, 5)).sum() < len(means) + 5 * math.sqrt(2 * len(means))


def sides(language, t):
    """For a binary layer, the law of the left child and that of the right one given their parent."""
    table = np.zeros((language.alphabet_sizes[t], *[language.alphabet_sizes[t + 1]] * 2))
    for a, (bodies, row) in enumerate(zip(language.layers[t], language.layer_probabilities[t], strict=True)):
        table[a, *np.transpose(bodies)] = row
    return table, table.sum(2), table.sum(1)


@pytest.mark.parametrize("ensemble", SMALL, ids=str)
def test_sampler_and_charts_match_enumeration(ensemble):
    language = ensemble.draw(seed=2)
    law = enumerated(language)
    assert_follows(language.sample(15_000, seed=1), law)
    some = list(law)[:: len(law) // 50 + 1]
    assert language.log_prob(some) == pytest.approx(np.log([law[words] for words in some]), rel=1e-5)
    assert language.mean_length == pytest.approx(sum(len(words) * p for words, p in law.items()), rel=1e-12)
    if isinstance(ensemble, RandomHierarchy):
        entropy = -sum(p * math.log(p) for p in law.values())
        assert ensemble.predict("sentence_entropy") == pytest.approx(entropy, rel=1e-12)
        assert language.derivation_entropy == pytest.approx(entropy, rel=1e-12)
        assert ensemble.predict("sentence_count") == language.derivation_count == len(law)


def test_unjoined_equal_choices_are_uniform_and_independent():
    language = RandomHierarchy(7, 45, 3, 3).draw(seed=0)
    ranks = language.sample(6000, derivations=True).steps.reshape(6000, 14)[:, 1:] % 45
    for first, second in (0, 1), (2, 3), (4, 6), (7, 8), (11, 12):
        counts = np.bincount(ranks[:, first] * 5 // 45 * 45 + ranks[:, second], minlength=225)
        assert ((counts - 6000 / 225) ** 2).sum() / (6000 / 225) < 225 + 5 * math.sqrt(450)


GOLDEN = [
    (RandomHierarchy(32, 8, 2, 6), 743414929, 2988257356),
    (RandomHierarchy(10, 7, 3, 3, n=2, zipf_a=1, zipf_layer=3), 1937936075, 2991558543),
    (VaryingHierarchy(8, f=0.25, L=3), 3570727455, 4019269177),
    (FilteredTree(k=2), 2094560930, 1631919914),
    (Lano(), 3289360924, 3758650128),
]


def digests(language):
    chances = [round(p, 10) for layer in language.layer_probabilities for row in layer for p in row]
    words = language.sample(50, seed=3).tokens.astype("<u2").tobytes()
    return zlib.crc32(json.dumps([language.layers, chances]).encode()), zlib.crc32(words)


@pytest.mark.parametrize(("ensemble", "rules", "sentences"), GOLDEN, ids=str)
def test_golden_values_and_storage(ensemble, rules, sentences, tmp_path):
    language = ensemble.draw(seed=7)
    language.save(tmp_path / "saved.rlg")
    for one in language, rl.Language.read(tmp_path / "saved.rlg"), pickle.loads(pickle.dumps(language)):
        assert type(one) is rl.LayeredLanguage and one.to_bytes() == language.to_bytes()
        assert digests(one) == (rules, sentences)
    whole = language.sample(3000, seed=1, threads=2)
    assert np.array_equal(language.sample(1, seed=1, first=2999, derivations=True).tokens, whole[2999])


@pytest.mark.parametrize(("v", "m", "s", "L"), [(16, 4, 2, 4), (8, 4, 3, 3)])
def test_exact_oracles_of_the_hierarchy(v, m, s, L):
    ensemble, nodes = RandomHierarchy(v, m, s, L, n=5), (s**L - 1) // (s - 1)
    language, entropy = ensemble.draw(seed=1), math.log(5) + nodes * math.log(m)
    corpus = language.sample(5, derivations=True)
    assert language.log_prob(corpus) == pytest.approx(-entropy, rel=1e-6)
    assert language.derivation_count == ensemble.predict("sentence_count") == 5 * m**nodes
    assert ensemble.predict("entropy_per_token") == pytest.approx(entropy / (s**L + 1), rel=1e-14)
    assert language.posterior(corpus[0]).root[corpus.roots[0]] == pytest.approx(1)
    assert language.layers[0] == RandomHierarchy(v, m, s, L).draw(seed=1).layers[0][:5]


def test_a_full_hierarchy_has_independent_uniform_tokens():
    law = enumerated(RandomHierarchy(3, 3, 2, 2).draw(seed=4))
    assert len(law) == 81 and np.allclose(list(law.values()), 1 / 81, rtol=1e-14)
    assert RandomHierarchy(3, 3, 2, 2).predict("plateaus")[1] == pytest.approx(math.log(3))


def test_repeat_probability():
    ensemble = RandomHierarchy(8, 4, 2, 3)
    expected = ensemble.predict("repeat_probability", size={"sentences": 32768})
    assert expected == pytest.approx(1 - (1 - 1 / (8 * 4**7)) ** 32768, rel=1e-10)
    codes = ensemble.draw().sample(2 * 32768).tokens.reshape(2, -1, 8) @ 8 ** np.arange(8)
    assert np.isin(*codes).mean() == pytest.approx(expected, abs=0.012)


def test_zipf_rules():
    assert RandomHierarchy(16, 4, 2, 3, zipf_a=1).predict("sentence_entropy") == pytest.approx(
        9.0016, abs=5e-5
    )
    language = RandomHierarchy(16, 4, 2, 3, zipf_a=1, zipf_layer=1).draw(seed=1)
    assert language.layers == RandomHierarchy(16, 4, 2, 3).draw(seed=1).layers
    weights = 1 / np.arange(1, 5) ** 2
    assert np.allclose(language.layer_probabilities[0], weights / weights.sum(), rtol=1e-14)
    assert np.allclose(language.layer_probabilities[1:], 1 / 4, rtol=1e-14)
    frozen = RandomHierarchy(16, 4, 2, 3, zipf_a=math.inf)
    assert len(set(frozen.draw().sample(500).lines())) == frozen.predict("sentence_count") == 16
    assert frozen.predict("sentence_entropy") == math.log(16) and frozen.predict("plateaus") is None


@pytest.mark.parametrize("n", [32, 12])
def test_token_correlations(n):
    ensemble, squares = RandomHierarchy(32, 8, 2, 4, n=n), np.zeros(4)
    for seed in range(20):
        language = ensemble.draw(seed)
        layers, law = [sides(language, t) for t in range(4)], language.class_probabilities
        for t, (table, _, right) in enumerate(layers):
            joint, law = np.tensordot(law, table, 1), law @ right
            for *_, down in layers[t + 1 :]:
                joint = down.T @ joint @ down
            squares[3 - t] += np.mean((joint - np.outer(joint.sum(1), joint.sum(0))) ** 2) / 20
    heights, predicted = ensemble.predict("token_correlations")
    assert heights.tolist() == [1, 2, 3, 4] and np.sqrt(squares) == pytest.approx(predicted, rel=0.25)


def test_allowed_last_tokens():
    assert RandomHierarchy(32, 8, 2, 4).predict("allowed_tokens")[1] == pytest.approx(
        [8.727, 3.085, 1.718, 1.386], abs=6e-4
    )
    ensemble, counts = RandomHierarchy(32, 8, 2, 3, n=12), []
    for seed in range(20):
        language = ensemble.draw(seed)
        levels, fits = language.sample(100, derivations=True).levels(), np.eye(32)[None]
        for t in 2, 1, 0:
            rules = sides(language, t)[0].transpose(1, 2, 0) > 0
            fits = fits @ rules[levels[t + 1][:, -2]]
            counts.append(fits.any(2).sum(1).mean())
    assert np.reshape(counts, (20, 3)).mean(0) == pytest.approx(
        ensemble.predict("allowed_tokens")[1], rel=0.04
    )
    assert ensemble.predict("plateaus")[1] == pytest.approx(np.log(ensemble.predict("allowed_tokens")[1]))


def test_mean_field_and_reference_laws():
    model = RandomHierarchy(32, 8, 2, 9)
    assert model.predict("critical_belief") == pytest.approx(7 / 24, rel=1e-12)
    assert model.predict("critical_noise") == pytest.approx(0.73118, abs=1e-5)
    assert model.predict("correlation_length_exponent") == pytest.approx(1.893, abs=1e-3)
    beliefs = model.mean_field([0.6, 0.7, 0.72, 0.74, 0.76, 0.8])
    assert beliefs[:, -1] == pytest.approx([0.988, 0.855, 0.588, 0.116, 0.036, 0.031], abs=6e-4)
    assert model.mean_field(model.predict("critical_noise")) == pytest.approx([7 / 24] * 10)
    assert RandomHierarchy(32, 20, 2, 3).predict("critical_noise") is None
    assert model.predict("reference_class_samples") is None
    assert model.predict("reference_class_samples", "paper") == 32 * 8**9
    assert model.predict("reference_last_token_samples", "paper")[1, 1] == pytest.approx(32 * 8**3 / 0.75)


def test_varying_trees():
    for L, mean in (2, 6.25), (3, 15.625), (4, 39.0625):
        ensemble = VaryingHierarchy(16, f=0.25, L=L)
        language = ensemble.draw(seed=L)
        assert [ensemble.predict("mean_length"), language.mean_length] == pytest.approx([mean] * 2, rel=1e-12)
        assert ensemble.predict("derivation_entropy") == pytest.approx(language.derivation_entropy, rel=1e-12)
    assert ensemble == VaryingHierarchy(16, m2=4, m3=64, L=4) and VaryingHierarchy(100, f=0.29, L=1).m2 == 29
    for layer in language.layers:
        assert len({tuple(body) for bodies in layer for body in bodies}) == 16 * 68
    small, lengths = VaryingHierarchy(2, m2=1, m3=2, L=2, eta=0.7), Counter()
    for words, p in enumerated(small.draw()).items():
        lengths[len(words)] += p
    assert dict(small.predict("lengths").T) == pytest.approx(dict(lengths), rel=1e-12)


@pytest.mark.parametrize("k", range(4))
def test_filtered_trees_follow_their_definition(k):
    table, *steps = sides(FilteredTree(2, 3, sigma=1.5).draw(seed=5), 0)
    assert ((table > 0).sum(0) == 1).all() and ((table > 0).sum((1, 2)) == 2).all()
    block = np.eye(2)
    for _ in range(3 - k):
        block = np.einsum("abc,bx,cy->axy", table, block, block).reshape(2, -1)
    joint = np.full((2, 1), 0.5)
    for path in itertools.product(steps, repeat=k):
        node = np.linalg.multi_dot([np.eye(2), *path, block])
        joint = (joint[:, :, None] * node[:, None]).reshape(2, -1)
    language = FilteredTree(2, 3, sigma=1.5, k=k).draw(seed=5)
    law = enumerated(language)
    assert [law[words] for words in itertools.product((0, 1), repeat=8)] == pytest.approx(
        joint.sum(0), rel=1e-12
    )
    words = language.sample(1)[0]
    posterior = joint[:, words @ 2 ** np.arange(8)[::-1]]
    assert language.posterior(words).root[:2] == pytest.approx(posterior / posterior.sum(), abs=1e-5)


def test_filtered_entropy():
    flat = FilteredTree(3, 2, sigma=0)
    assert np.allclose(list(enumerated(flat.draw()).values()), 3.0**-4, rtol=1e-14)
    assert flat.predict("entropy_per_word") == pytest.approx(math.log(3))
    assert FilteredTree(4, 10, sigma=3).predict("sentence_entropy") is None  # one row's mean is 4% too high
    ensemble = FilteredTree(6, 2, sigma=2)
    entropies = [ensemble.draw(seed).derivation_entropy for seed in range(400)]
    assert abs(np.mean(entropies) - ensemble.predict("sentence_entropy")) < 4 * np.std(entropies) / 20
    assert FilteredTree(sigma=1e4, k=3).draw().derivation_count == FilteredTree(k=3).draw().derivation_count


@pytest.mark.parametrize("options", [{}, {"distinct_children": True, "m_min": 2, "m_max": 3}])
def test_lano_ensemble(options):
    ensemble = Lano(L=3, **options)
    languages = [ensemble.draw(seed) for seed in range(600)]
    for name in "mean_length", "derivation_entropy":
        values = [getattr(language, name) for language in languages]
        assert abs(np.mean(values) - ensemble.predict(name)) < 4 * np.std(values) / math.sqrt(600)
    assert ensemble.predict("mean_length") > 2.5**3 or options
    for layer in languages[0].layers:
        bodies = [tuple(body) for rules in layer for body in rules]
        assert len(set(bodies)) == len(bodies) and all(
            ensemble.m_min <= len(r) <= ensemble.m_max for r in layer
        )
        assert not options or all(len(set(body)) == len(body) for body in bodies)


def test_it_does_what_a_list_of_rules_does():
    language = VaryingHierarchy(3, m2=2, m3=2, L=2).draw(seed=1)
    corpus = language.sample(30, derivations=True)
    plain = language.as_rules()
    assert type(plain) is rl.RuleLanguage and plain.rules == language.rules
    assert rl.Language.from_text(language.to_text()).log_prob(corpus) == pytest.approx(
        language.log_prob(corpus)
    )
    assert np.array_equal(language.parse(corpus).trees.levels()[-1], corpus.levels()[-1])
    fitted = language.fit(corpus, iterations=2).language
    assert (
        fitted.layers == language.layers and fitted.log_prob(corpus).sum() > language.log_prob(corpus).sum()
    )
    assert language.conditioned().depth == 2 and language.ending_probability == 1
    with pytest.raises(ValueError, match="depth needs a layered language"):
        _ = plain.depth


def test_from_layers():
    drawn = RandomHierarchy(4, 2, 2, 3, zipf_a=1).draw(seed=1)
    again = rl.LayeredLanguage.from_layers(
        np.array(drawn.layers), weights=np.array(drawn.layer_probabilities)
    )
    assert np.array_equal(again.sample(50).tokens, drawn.sample(50).tokens)
    own = rl.LayeredLanguage.from_layers([[[[0], [1, 0], [0]], [[1]]]], root=[3, 1], word_names=["a", "b"])
    assert enumerated(own) == pytest.approx({(0,): 0.5, (1, 0): 0.25, (1,): 0.25})
    assert set(own.sample(100).lines()) == {"a", "b a", "b"} and not own.fixed_tree


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RandomHierarchy(4, 2, 2, 2, n=9), "n m must be at most"),
        (lambda: RandomHierarchy(4, 2, 2, 2, zipf_a=math.nan), "zipf_a must be"),
        (lambda: RandomHierarchy(4, 2, 2, 2, zipf_a=1, zipf_layer=3), "zipf_layer must be"),
        (lambda: RandomHierarchy(4, 2, 2, 2, zipf_layer=1), "needs zipf_a"),
        (lambda: RandomHierarchy(4, 2, 2, 2).mean_field(1.5), "noise must be"),
        (lambda: VaryingHierarchy(4, m2=1, L=2), "both m2 and m3"),
        (lambda: VaryingHierarchy(4, f=0.01, L=2), "needs a rule"),
        (lambda: VaryingHierarchy(4, m2=1, m3=17, L=2), "m3 must be at most"),
        (lambda: FilteredTree(k=5), "k must be"),
        (lambda: FilteredTree(1000, 20, k=20), "too many rules"),
        (lambda: Lano(v=2, distinct_children=True), "distinct children"),
        (lambda: Lano(v=2, m_max=7), "there are only 12"),
        (lambda: Lano(sizes="1,x"), "sizes must be"),
        (lambda: rl.LayeredLanguage.from_layers([]), "one or more layers"),
        (lambda: rl.LayeredLanguage.from_layers([[[[]]]]), "no children"),
        (lambda: rl.LayeredLanguage.from_layers([[[[0]], []]]), "symbol 1 of depth 0 needs"),
        (lambda: rl.LayeredLanguage.from_layers([[[[1]]], [[[0]]]]), "has the child 1"),
        (lambda: rl.LayeredLanguage.from_layers([[[[0]]]], weights=[[[1, 2]]]), "nested like"),
        (lambda: rl.LayeredLanguage.from_layers([[[[0]]]], weights=[[[-1]]]), "not negative"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("options", "ensemble"),
    [
        ("RandomHierarchy -v 4 -m 2 -s 2 -L 2 -n 3 --zipf-a 1", RandomHierarchy(4, 2, 2, 2, n=3, zipf_a=1)),
        ("VaryingHierarchy -v 4 -f 0.5 -L 2", VaryingHierarchy(4, m2=2, m3=8, L=2)),
        ("filtered-tree -k 2 --sigma 2", FilteredTree(k=2, sigma=2)),
        ("Lano --sizes 1,3,4 --distinct-bodies false", Lano(sizes=[1, 3, 4], distinct_bodies=False)),
    ],
)
def test_the_commands(options, ensemble, cli, tmp_path):
    chosen, saved, text = ("--ensemble", *options.split()), tmp_path / "g.rlg", tmp_path / "c.txt"
    assert cli("sample", *chosen, "--seed", 3, "-o", text, "--save-grammar", saved).status == 0
    language = ensemble.draw(seed=3)
    assert text.read_text().splitlines() == language.sample(10, seed=3).lines()
    scores = [json.loads(line)["log_prob"] for line in cli("score", saved, text, "--json").out.splitlines()]
    assert scores[:10] == pytest.approx(language.log_prob(language.sample(10, seed=3)))
    assert cli("sweep", *chosen, "--tokens", 200, "--grammars", 2, "--out", tmp_path / "runs").status == 0
    assert ensemble_of(rl.read_sweep(tmp_path / "runs").iloc[0]) == ensemble


@pytest.mark.parametrize(
    "ensemble", [RandomHierarchy(8, 4, 2, 3, zipf_a=0.5), VaryingHierarchy(4, f=0.5, L=3)]
)
def test_simulations_meet_their_predictions(ensemble):
    result = rl.simulate(ensemble, tokens=3e5, grammars=4)
    for name in "hidden_entropy", "participation":
        assert result[name]["measured"] == pytest.approx(result[name]["quenched"], rel=0.01)


def test_layers_may_be_a_dict_by_depth():
    layers = RandomHierarchy(4, 2, 2, 3).draw(seed=1).layers
    assert rl.LayeredLanguage.from_layers({t: np.array(layers[t]) for t in (2, 0, 1)}).layers == layers


def test_json_lines_hold_the_ids_as_numbers(tmp_path):
    language = RandomHierarchy(12, 2, 2, 2).draw(seed=1)
    rl.write_corpus(language, tmp_path / "a.jsonl", sentences=5, derivations=True)
    rows = [json.loads(line)["tokens"] for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert rows == [words.tolist() for words in language.sample(5)]
    assert np.isfinite(language.log_prob(rl.read_corpus(tmp_path / "a.jsonl"))).all()
