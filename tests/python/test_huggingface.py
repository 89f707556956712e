import json
from itertools import islice

import numpy as np
import pytest

import randlang as rl

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
accelerate = pytest.importorskip("accelerate")

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:'pin_memory'")

LANGUAGE = rl.Language.from_text("S -> 'New York' S '.' [0.3] | \"l'été\" 'x' [0.4] | '<s>' '12' 'x' [0.3]")
END = LANGUAGE.vocabulary_size


def stream(corpus):
    return np.insert(corpus.tokens, corpus.offsets[1:], END).tolist()


def targets(rows):
    return [token for row in rows for token in row["labels"].tolist() if token != -100]


def test_auto_tokenizer_gives_the_languages_own_ids(tmp_path):
    rl.write_corpus(LANGUAGE, tmp_path / "train.txt", sentences=30, save_tokenizer=tmp_path)
    lines = (tmp_path / "train.txt").read_text("utf-8").splitlines()
    for tokenizer in transformers.AutoTokenizer.from_pretrained(tmp_path), rl.huggingface.tokenizer(LANGUAGE):
        ids = tokenizer(lines)["input_ids"]
        assert ids == [[END, *words] for words in LANGUAGE.sample(30)]
        assert tokenizer.batch_decode(ids, skip_special_tokens=True) == lines
        special = {
            f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")
        }
        assert rl.huggingface.config_options(LANGUAGE) == special | {"vocab_size": len(tokenizer)}
        with pytest.raises(Exception, match="UNK"):
            tokenizer("x y")


@pytest.mark.parametrize("packed", [True, False])
def test_each_token_is_a_label_once(tmp_path, packed):
    rl.write_corpus(LANGUAGE, tmp_path / "train.bin", sentences=600)
    corpus, options = LANGUAGE.sample(600), {"context": 6 if packed else 40, "packed": packed}
    for source in corpus, tmp_path / "train.bin":
        data = rl.huggingface.dataset(LANGUAGE, source, **options)
        assert targets(data) == stream(corpus)
    rows = list(islice(rl.huggingface.dataset(LANGUAGE, **options), len(data)))
    assert targets(rows)[: len(stream(corpus))] == stream(corpus)
    assert all(torch.equal(rows[i]["input_ids"], data[i]["input_ids"]) for i in range(len(data) - 1))


def test_accelerate_deals_each_row_to_one_process_and_worker(monkeypatch):
    data, found = rl.huggingface.dataset(LANGUAGE, context=30), []
    accelerate.PartialState(cpu=True)
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in 0, 1:
        monkeypatch.setenv("RANK", str(rank))
        loader = torch.utils.data.DataLoader(data, batch_size=3, num_workers=2)
        loader = accelerate.data_loader.prepare_data_loader(loader, num_processes=2, process_index=rank)
        found += [row for batch in islice(loader, 4) for row in batch["input_ids"].tolist()]
    assert sorted(found) == sorted(row["input_ids"].tolist() for row in islice(data, 24))


def test_the_trainers_loss_is_the_one_that_evaluate_finds(cli, tmp_path):
    torch.manual_seed(0)
    sizes = {"n_positions": 12, "n_embd": 16, "n_layer": 1, "n_head": 2}
    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(**sizes, **rl.huggingface.config_options(LANGUAGE))
    )
    val, grammar, folder = tmp_path / "val.bin", tmp_path / "language.rlg", tmp_path / "model"
    rl.write_corpus(LANGUAGE, val, sentences=40, seed=1, save_grammar=grammar)
    options = {"max_steps": 20, "learning_rate": 0.02, "per_device_eval_batch_size": 100, "use_cpu": True}
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(
            folder, report_to=[], save_strategy="no", disable_tqdm=True, **options
        ),
        train_dataset=rl.huggingface.dataset(LANGUAGE, context=12),
        processing_class=rl.huggingface.tokenizer(LANGUAGE),
    )
    trainer.train()
    trainer.save_model()
    loss = trainer.evaluate(rl.huggingface.dataset(LANGUAGE, val, context=12))["eval_loss"]
    result = cli("evaluate", grammar, folder, "--corpus", val, "--packed", "--samples", 20, "--json")
    found = json.loads(result.out.splitlines()[-1])
    assert found["floor"]["value"] < found["loss"]["value"] == pytest.approx(loss, rel=1e-4)
    assert loss < 0.8 * np.log(END + 1) and found["samples"]["sentences"] == 20
    cached, plain = (
        rl.evaluate(LANGUAGE, one, context=8, rows=2, samples=20).samples.corpus.lines()
        for one in (model, lambda tokens: model(tokens))
    )
    assert cached == plain
    with pytest.raises(ValueError, match="its tokenizer does not have this language's words"):
        rl.evaluate(rl.Language.from_text("S -> 'a' | 'b'"), folder)
