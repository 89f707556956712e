import json
from itertools import islice

import numpy as np
import pytest

import randlang as rl

torch = pytest.importorskip("torch")
from randlang.torch import IGNORE, PackedDataset, SentenceDataset  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

LANGUAGE = rl.Language(rl.Grammar.random(N=4, x=0.1, T=6), trees=rl.Bernoulli(mean_length=5))
HIERARCHY = rl.ensembles.RandomHierarchy(v=4, m=2, s=3, L=2).draw(seed=1)


def stream(corpus, values, end):
    return np.insert(values.astype(int), corpus.offsets[1:], end, axis=0)


def joined(batches, key="targets"):
    return torch.cat([batch[key].flatten(0, 1) for batch in batches]).numpy()


@pytest.mark.parametrize(("batch_size", "context", "workers"), [(5, 8, 0), (1, 1, 0), (3, 16, 2)])
def test_every_token_is_a_target_once(batch_size, context, workers):
    data = PackedDataset(LANGUAGE, batch_size=batch_size, context=context, seed=2, first=3, labels=True)
    batches, size = list(islice(data.loader(num_workers=workers), 30)), 30 * batch_size * context
    corpus = LANGUAGE.sample(size, seed=2, first=3, derivations=True)
    tokens = stream(corpus, corpus.tokens, 6)
    assert batches[0]["inputs"].shape == (batch_size, context)
    assert np.array_equal(joined(batches), tokens[:size])
    assert np.array_equal(joined(batches, "inputs"), [6, *tokens[: size - 1]])
    assert np.array_equal(joined(batches, "hidden"), stream(corpus, corpus.hidden, IGNORE)[:size])
    places = [(3 + i, k) for i, words in enumerate(corpus) for k in range(len(words) + 1)]
    assert list(zip(joined(batches, "index"), joined(batches, "positions"), strict=True)) == places[:size]
    assert torch.equal(data.batch(29)["targets"], batches[29]["targets"])
    assert torch.equal(data.batch(4)["targets"], batches[4]["targets"])


def test_ranks_take_turns_and_resume_in_the_middle_of_a_sentence():
    ranks = [PackedDataset(LANGUAGE, batch_size=2, context=7, rank=rank, world_size=3) for rank in range(3)]
    before = [batch for step in islice(zip(*ranks, strict=True), 2) for batch in step]
    (resume,) = {json.dumps(batch["resume"]) for batch in before[3:]}
    assert json.loads(resume)[1] > 0
    after = PackedDataset(LANGUAGE, batch_size=3, context=5)
    after.batch(2)
    after.first = json.loads(resume)
    corpus = LANGUAGE.sample(200)
    assert np.array_equal(joined([*before, *islice(after, 2)]), stream(corpus, corpus.tokens, 6)[:114])


@pytest.mark.parametrize(("context", "width"), [(4, 3), (7, 7), (10, 10)])
def test_the_true_loss_is_that_of_the_best_predictor_of_these_very_rows(context, width):
    """All sentences have 10 tokens, so rows of 4 would open only at even places."""
    language = rl.Language.from_text("S -> 'a' 'a' 'b' 'a' 'b' 'a' 'a' 'a' 'b'")
    batch = PackedDataset(language, batch_size=10, context=context, log_probs=True).batch(0)
    rows = torch.cat([batch["inputs"][:, :1], batch["targets"]], 1).numpy()
    assert rows.shape == (10, width + 1)
    alike = np.cumprod(rows[:, None] == rows, axis=2).sum(axis=1)
    assert np.allclose(batch["log_probs"], np.log(alike[:, 1:] / alike[:, :-1]), atol=1e-5)


def test_a_finite_set_comes_whole_in_each_epoch():
    corpus = HIERARCHY.sample(21, distinct=True, derivations=True)
    batches = list(islice(SentenceDataset(HIERARCHY, corpus=corpus, batch_size=9, labels=True), 7))
    index = torch.cat([batch["index"] for batch in batches]).numpy()
    assert np.array_equal(np.sort(index.reshape(3, 21)), [range(21)] * 3)
    assert len(np.unique(index.reshape(3, 21), axis=0)) == 3
    for depth, level in enumerate(corpus.levels()):
        assert np.array_equal(torch.cat([batch["levels"][depth] for batch in batches]), level[index])
    packed = PackedDataset(HIERARCHY, corpus=corpus, batch_size=9, context=7)
    assert np.array_equal(joined(islice(packed, 10)), joined(batches))
    resumed = SentenceDataset(HIERARCHY, corpus=corpus, batch_size=4, first=batches[1]["resume"])
    assert np.array_equal(resumed.batch(0)["index"], index[18:22])
    with pytest.raises(ValueError, match="this language's words"):
        SentenceDataset(LANGUAGE, corpus=corpus)


def test_each_target_has_its_ancestors():
    options = {"batch_size": 4, "context": 10, "ancestors": 2}
    corpus = HIERARCHY.sample(4, derivations=True)
    root, middle, _ = corpus.levels()
    for data in SentenceDataset(HIERARCHY, **options), PackedDataset(HIERARCHY, **options):
        batch = data.batch(0)
        assert np.array_equal(batch["ancestors"][:, :9], np.dstack([root.repeat(9, 1), middle.repeat(3, 1)]))
        assert batch["boundaries"][0, :, 1].tolist() == [0, 0, 1] * 3 + [IGNORE]


def test_the_likeliest_tokens_are_those_of_the_law():
    batch = SentenceDataset(LANGUAGE, batch_size=8, context=5, next_token=True, top=3).batch(0)
    assert torch.allclose(batch["top_probabilities"], batch["next_token"].topk(3).values, atol=1e-6)
    assert torch.allclose(batch["top_probabilities"], batch["next_token"].gather(2, batch["top_tokens"]))


@pytest.mark.parametrize(
    "ensemble",
    [
        rl.ensembles.RandomHierarchy(v=4, m=2, s=3, L=2, n=3, zipf_a=1),
        rl.ensembles.VaryingHierarchy(4, m2=1, m3=3, L=2),
        rl.ensembles.FilteredTree(3, 3, k=2),
        rl.ensembles.Lano(sizes=(1, 3, 4)),
    ],
    ids=lambda ensemble: type(ensemble).__name__,
)
def test_both_datasets_serve_each_layered_ensemble(ensemble):
    language = ensemble.draw(seed=1)
    corpus, end = language.sample(8, seed=2, derivations=True), language.vocabulary_size
    tokens, options = stream(corpus, corpus.tokens, end), {"seed": 2, "labels": True, "log_probs": True}

    rows = SentenceDataset(language, batch_size=8, **options).batch(0)
    is_target = rows["targets"] != IGNORE
    assert np.array_equal(rows["targets"][is_target], tokens)
    assert np.allclose(rows["log_probs"].sum(1), language.log_prob(corpus), atol=1e-4)
    for found, level in zip(rows["levels"], corpus.levels(), strict=True):
        assert np.array_equal(found, np.where(level < 0, IGNORE, level))

    packed = PackedDataset(language, batch_size=2, context=13, ancestors=2, **options).batch(0)
    assert np.array_equal(joined([packed]), tokens[:26])
    assert np.array_equal(
        joined([packed], "ancestors"), stream(corpus, corpus.ancestors(2).symbols, IGNORE)[:26]
    )
    # The first window opens at a sentence's start, so it knows as much as the rows do.
    assert np.allclose(packed["log_probs"][0], rows["log_probs"][is_target][:13], atol=1e-4)
