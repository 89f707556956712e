import pickle
import runpy
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import randlang as rl

torch = pytest.importorskip("torch")
from randlang.torch import IGNORE, SentenceDataset  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def letters(data):
    return rl.Language.read(data / "cases/25_worker_seeds.pcfg")


def words(batches, count):
    return torch.cat([batch["targets"][:, :-1] for batch in islice(batches, count)]).numpy()


@pytest.mark.parametrize(("workers", "method"), [(0, None), (3, "fork"), (4, "fork"), (2, "spawn")])
def test_workers_share_one_stream_and_repeat_nothing(letters, workers, method):
    dataset = SentenceDataset(letters, batch_size=100, seed=3)
    found = words(dataset.loader(num_workers=workers, multiprocessing_context=method), 40)
    assert np.array_equal(found.ravel(), letters.sample(4000, seed=3).tokens)
    assert len(np.unique(found, axis=0)) == 4000


def test_ranks_take_turns_and_resume_on_another_number_of_ranks(letters):
    ranks = [SentenceDataset(letters, batch_size=4, rank=rank, world_size=3) for rank in range(3)]
    before = [batch for step in islice(zip(*ranks, strict=True), 2) for batch in step]
    assert {batch["resume"] for batch in before[3:]} == {24}
    after = SentenceDataset(letters, batch_size=5, first=before[-1]["resume"])
    assert np.array_equal(
        np.concatenate([words(before, 6), words(after, 2)]).ravel(), letters.sample(34).tokens
    )


def test_the_rank_comes_from_the_launcher_or_the_group_and_reaches_spawned_workers(letters, monkeypatch):
    dataset = SentenceDataset(letters, batch_size=2)
    with monkeypatch.context() as patch:
        patch.setenv("RANK", "1")
        patch.setenv("WORLD_SIZE", "2")
        assert dataset.batch(1)["index"].tolist() == [6, 7]
    with monkeypatch.context() as patch:
        for name, value in ("is_initialized", True), ("get_rank", 2), ("get_world_size", 3):
            patch.setattr(torch.distributed, name, lambda value=value: value)
        assert dataset.batch(1)["index"].tolist() == [10, 11]
        sent = pickle.dumps(dataset)
    assert pickle.loads(sent).batch(1)["index"].tolist() == [10, 11]


@pytest.mark.parametrize(
    "language",
    [
        rl.Language(rl.Grammar.random(N=4, x=0.1, T=6), trees=rl.Bernoulli(mean_length=3), root="uniform"),
        rl.Language(rl.Grammar.random(N=4, x=0.1), trees=rl.Balanced(depth=2), root="uniform"),
        rl.Language.from_text("S -> 'a' S 'b' | 'c' | 'c' S | "),
    ],
)
@pytest.mark.parametrize("context", [None, 1, 4])
def test_a_batch_holds_the_truth(language, context):
    options = {"labels": True, "log_probs": True, "next_token": True}
    batch = SentenceDataset(language, batch_size=30, context=context, seed=1, **options).batch(0)
    corpus, T = language.sample(30, seed=1, derivations=True), language.vocabulary_size
    width, branchings = batch["inputs"].shape[1], 0
    assert width == (context or max(map(len, corpus)) + 1)

    alone = SentenceDataset(language, batch_size=30, context=context, seed=1, log_probs=True).batch(0)
    assert np.allclose(alone["log_probs"], batch["log_probs"], atol=1e-4)

    def padded(values, padding):
        return [*values, *[padding] * width][:width]

    for i, sentence in enumerate(corpus):
        hidden = corpus.hidden[corpus.offsets[i] : corpus.offsets[i + 1]]
        rows = language.next_token(sentence)
        assert batch["inputs"][i].tolist() == padded([T, *sentence], T)
        assert batch["targets"][i].tolist() == padded([*sentence, T], IGNORE)
        assert batch["hidden"][i].tolist() == padded(hidden, IGNORE)
        if corpus.binary:
            assert batch["root"][i] == (corpus.rules[branchings, 0] if len(hidden) > 1 else hidden[0])
        else:
            assert language.symbol_names[batch["root"][i]] == language.start
        assert np.allclose(batch["next_token"][i], padded(rows, np.zeros(T + 1)), atol=1e-5)
        truth = np.log(rows[np.arange(len(rows)), [*sentence, T]])
        assert np.allclose(batch["log_probs"][i], padded(truth, 0), atol=1e-4)
        branchings += max(len(sentence) - 1, 0)


def test_bad_arguments_are_refused_before_any_worker_starts(letters):
    for language, options, cause in [
        (letters, {"batch_size": 0}, "batch_size"),
        (letters, {"rank": 1}, "both rank and world_size"),
        (letters, {"rank": 2, "world_size": 2}, "below world_size"),
        (rl.Language.from_text("S -> S S | 'a'"), {}, "infinite"),
        (rl.Language(rl.Grammar.random(N=10**6, x=0.1)), {"next_token": True}, "N|memory"),
    ]:
        with pytest.raises(ValueError, match=cause):
            SentenceDataset(language, **options)


def test_the_example_learns_and_stays_above_the_floor(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train", "--steps", "6", "--out", str(tmp_path / "loss.png")])
    runpy.run_path(str(EXAMPLES / "train_transformer.py"), run_name="__main__")
    *steps, last = capsys.readouterr().out.splitlines()
    assert float(steps[0].split()[-1]) > float(steps[-1].split()[-1]) > float(last.split()[2]) > 0
    assert (tmp_path / "loss.png").stat().st_size > 10_000


def test_the_hierarchy_example_starts_above_its_plateaus(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train", "--steps", "2", "--out", str(tmp_path / "steps.png")])
    monkeypatch.syspath_prepend(EXAMPLES)
    runpy.run_path(str(EXAMPLES / "train_hierarchy.py"), run_name="__main__")
    first, *_, last = capsys.readouterr().out.splitlines()
    losses = [float(first.split()[-1]), *map(float, last.split()[2:6])]
    assert losses == sorted(losses, reverse=True) and (tmp_path / "steps.png").stat().st_size > 10_000


def test_kl_divergence_takes_a_models_own_tensors():
    language = rl.Language(rl.Grammar.random(N=4, x=0.1))
    batch, logits = (
        torch.tensor([[1, 2], [3, 0]]),
        torch.zeros(2, 3, 5, dtype=torch.bfloat16, requires_grad=True),
    )
    expected = rl.inference.kl_divergence(language, batch.numpy(), np.zeros((2, 3, 5)))
    assert np.array_equal(rl.inference.kl_divergence(language, batch, logits), expected)
    assert np.array_equal(rl.inference.kl_divergence(language, list(batch), list(logits)), expected)
