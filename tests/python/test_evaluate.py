import json

import numpy as np
import pytest
from scipy.special import log_softmax

import randlang as rl

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# A Markov chain in which the last token tells the state, so a table is a perfect model of it.
CHAIN = rl.Language.from_text(
    "S -> 'a' A [0.9] | 'b' B [0.1]\nA -> 'b' B [0.8] | 'c' C [0.2]\n"
    "B -> 'c' C [0.9] | [0.1]\nC -> 'a' A [0.7] | [0.3]"
)
END = 3
LAWS = np.array([[0, 0.8, 0.2, 0], [0, 0, 0.9, 0.1], [0.7, 0, 0, 0.3], [0.9, 0.1, 0, 0]])
BLURRED = np.log(0.8 * LAWS + 0.05)
ROW_KL = (LAWS * (np.log(np.maximum(LAWS, 1e-300)) - BLURRED)).sum(axis=1)


def sentence_rows(number, seed=0, width=8):
    rows = np.full((number, width + 1), -100)
    for row, words in zip(rows, CHAIN.sample(number, seed=seed), strict=True):
        row[: len(words) + 2] = [END, *words, END][: width + 1]
    return rows


def window_rows(number, seed=0, width=8):
    corpus = CHAIN.sample(tokens=number * width + 1, seed=seed)
    stream = np.insert(corpus.tokens.astype(int), corpus.offsets[1:], END)
    return np.array([stream[i * width : (i + 1) * width + 1] for i in range(number)])


def logits_of(rows, table=BLURRED):
    return table[np.where(rows < 0, END, rows)]


@pytest.mark.parametrize("packed", [False, True])
def test_targets_and_labels_give_the_same_exact_numbers(packed):
    rows = window_rows(50) if packed else sentence_rows(50)
    inputs, targets, used = rows[:, :-1], rows[:, 1:], rows[:, 1:] >= 0
    wide = np.pad(logits_of(rows), ((0, 0), (0, 0), (0, 3)), constant_values=-np.inf) + 7
    loss, floor = (
        np.ma.array(-np.log(table[inputs * used, targets * used] + ~used), mask=~used)
        for table in (np.exp(BLURRED), LAWS)
    )
    kl = loss - floor if packed else np.ma.array(ROW_KL[inputs * used], mask=~used)
    given = [{"logits": wide, "labels": rows}, {"logits": wide[:, :-1], "targets": targets, "inputs": inputs}]
    if not packed:
        given += [
            {"logits": wide[:, :-1], "targets": np.where(used, targets, pad)} for pad in (-1, END, END + 1)
        ]
    for arrays in given:
        found = rl.evaluate(CHAIN, packed=packed, **arrays)
        assert np.array_equal(found.count, used.sum(axis=0))
        for means, expected in (found.loss, loss), (found.floor, floor), (found.kl, kl):
            assert np.allclose(
                [means.value, *means.values], [expected.mean(), *expected.mean(axis=0)], atol=1e-5
            )


@pytest.mark.parametrize("packed", [False, True])
def test_two_errors_cover_the_value_on_endless_text(packed):
    """Of 600 intervals that each cover 95% of the time, fewer than 90% do so about once in a thousand."""
    reach = np.linalg.matrix_power(LAWS, 200)[0] if packed else np.eye(4)[END]
    weights = np.array([reach := reach if not k else reach @ (LAWS * [1, 1, 1, packed]) for k in range(8)])
    entropy = -(LAWS * np.log(np.maximum(LAWS, 1e-300))).sum(axis=1)
    scores = []
    for seed in range(100):
        rows = (window_rows if packed else sentence_rows)(200, seed)
        found = rl.evaluate(CHAIN, logits=logits_of(rows), labels=rows, packed=packed, threads=1)
        for means, by_state in (found.loss, entropy + ROW_KL), (found.floor, entropy), (found.kl, ROW_KL):
            scores.append((means.value - (weights @ by_state).sum() / weights.sum()) / means.error)
            scores.append((means.values[5] - weights[5] @ by_state / weights[5].sum()) / means.errors[5])
    assert np.mean(np.abs(scores) < 2) > 0.9 and np.std(scores) > 0.5


def test_labels_are_never_shifted_twice_in_silence():
    rows, windows = sentence_rows(200), window_rows(200)
    logits, masked = logits_of(rows), np.where(np.arange(9) > 0, rows, -100)
    for arrays, cause in [
        ({"logits": logits[:, :-1], "labels": rows[:, 1:]}, "give them as targets"),
        ({"logits": logits, "targets": rows}, "give them as labels"),
        ({"logits": logits, "targets": masked}, "give them as labels"),
        ({"logits": logits[:, :-2], "targets": rows[:, 2:]}, "lost their first token"),
        ({"logits": logits[:, :-1], "labels": rows}, "uncut"),
        ({"logits": logits[:, :-2], "targets": rows[:, 2:], "inputs": rows[:, :-2]}, "moved on by one"),
        ({"logits": logits, "labels": windows}, "packed"),
        ({"logits": logits[:, 1:], "targets": windows[:, 1:], "packed": True}, "need their inputs"),
        ({"logits": logits * np.nan, "labels": rows}, "NaN"),
        ({"logits": np.exp(logits), "labels": rows}, "are probabilities"),
        ({"logits": logits[:2], "labels": [rows[0], rows[1, :-1]]}, "differ in length"),
        ({"logits": logits[..., :3], "labels": rows}, "the words and the end"),
    ]:
        with pytest.raises(ValueError, match=cause):
            rl.evaluate(CHAIN, **arrays)
    with pytest.warns(UserWarning, match="targets were shifted twice"):
        rl.evaluate(CHAIN, logits=logits_of(windows)[:, :-1], labels=windows[:, 1:], packed=True)
    with pytest.warns(UserWarning, match="trained on labels that were shifted twice"):
        rl.evaluate(CHAIN, logits=logits_of(rows, np.log(LAWS @ LAWS + 0.01)), labels=rows)
    with pytest.warns(UserWarning, match="below the floor"):
        rl.evaluate(CHAIN, logits=9 * np.eye(4)[rows[:, 1:] % 4], targets=rows[:, 1:])


def test_raw_generate_output_is_split_into_sentences():
    a, b, c, pad = 0, 1, 2, END + 1
    generated = [
        [pad, pad, END, a, b, END, pad],
        [END, END, b, END, END, END, END],
        [END, a, b, c, a, b, c],  # cut off, and right so far
        [END, a, a, b, c, a, b],  # cut off, and wrong
        [END, a, END, b, END, a, c],  # a stream: wrong, right, cut off
        [END, a, b, pad, END, pad, pad],
        [END, END, pad, pad, pad, pad, pad],
    ]
    found = rl.evaluate(CHAIN, samples=np.array(generated)).samples
    assert (found.sentences, found.cut_off, found.levels) == (9, 3, None)
    assert found.grammatical.value == pytest.approx(5 / 9)
    assert found.corpus.lines() == ["a b", "b", "a", "b", ""]
    right = [0.9, 0.8, 0.1] + [0.1, 0.1] * 2 + [0.9, 0.8, 0.9, 0.7, 0.8, 0.9] + [0.9, 0.2]
    assert found.loss.value == pytest.approx(-np.mean(np.log(right)), abs=1e-5)


def test_samples_are_judged_level_by_level(cli, tmp_path):
    language = rl.ensembles.RandomHierarchy(v=8, m=2, s=2, L=3).draw(seed=1)
    halves = language.sample(300).tokens.reshape(300, 2, 4)
    mixed = np.hstack([halves[:, 0], halves[::-1, 1]])
    language.save(tmp_path / "g.rlg")
    np.save(tmp_path / "samples.npy", np.pad(mixed, ((0, 0), (1, 1)), constant_values=8))
    result = cli("evaluate", tmp_path / "g.rlg", "--samples", tmp_path / "samples.npy", "--json")
    found, share = json.loads(result.out)["samples"], np.isfinite(language.log_prob(mixed)).mean()
    assert 0 < share < 1 and [level["value"] for level in found["levels"]] == pytest.approx([share, 1, 1])
    assert found["grammatical"] == found["levels"][0] and 0 < found["levels"][1]["error"] < 0.01


def test_a_corpus_and_the_bare_words_of_a_fixed_tree_are_finished_sentences():
    prefix = rl.Corpus.from_arrays([0, 0, 1], [0, 1, 3], word_names=CHAIN.word_names)  # "a" cannot end
    found = rl.evaluate(CHAIN, samples=prefix).samples
    assert (found.cut_off, found.grammatical.value) == (0, 0.5)
    model = rl.ensembles.RandomHierarchy(v=8, m=2, s=2, L=3)
    language = model.draw(seed=1)
    words = language.sample(10).tokens.reshape(10, 8)
    found = rl.evaluate(language, samples=words).samples
    assert found.loss.value == pytest.approx(model.predict("entropy_per_token"))
    assert rl.corpus_overlap(found.corpus, words).shared_sentences == (10, 10)


def test_samples_of_varying_trees_have_levels():
    language = rl.ensembles.Lano(sizes=(1, 3, 9, 9), m_min=2, m_max=2).draw(seed=1)
    rows = [[9, *words, *words, 9] for words in language.sample(5)]
    assert [level.value for level in rl.evaluate(language, samples=rows).samples.levels] == [0, 1, 1]


def test_the_command_reads_arrays_and_writes_its_results(cli, tmp_path):
    rows, grammar, arrays = sentence_rows(50), tmp_path / "g.pcfg", tmp_path / "run.npz"
    CHAIN.write(grammar)
    np.savez(arrays, logits=logits_of(rows).astype(np.float16), labels=rows, samples=rows)
    result = cli("evaluate", grammar, arrays, "-o", tmp_path / "out")
    found = json.loads((tmp_path / "out/evaluate.json").read_text())
    assert f"{found['kl']['value']:.4f}" in result.out and found["samples"]["grammatical"]["value"] == 1
    table = np.genfromtxt(tmp_path / "out/evaluate.csv", delimiter=",", names=True)
    assert table["floor"].tolist() == found["floor"]["values"]
    assert (tmp_path / "out/evaluate.png").stat().st_size > 10_000
    arrays.write_bytes(arrays.read_bytes()[:-50])
    assert "cut short" in cli("evaluate", grammar, arrays).err


def test_a_model_is_run_without_dropout_on_fresh_sentences():
    torch = pytest.importorskip("torch")
    table = torch.tensor(log_softmax(np.log(LAWS + 1e-30), axis=1))
    model = torch.nn.Sequential(torch.nn.Embedding.from_pretrained(table), torch.nn.Dropout(0.5))
    for packed in False, True:
        found = rl.evaluate(CHAIN, model, context=6, rows=300, packed=packed)
        assert found.count[0] == 300 and np.allclose(found.kl.values, 0, atol=1e-5) and model.training
        assert (found.samples.sentences, found.samples.grammatical.value) == (200, 1)
        assert abs(found.samples.loss.value - found.floor.value) < 4 * found.samples.loss.error
    with pytest.raises(ValueError, match="from 0 to 3, the end token"):
        rl.evaluate(CHAIN, torch.nn.Embedding(3, 4))
    with pytest.raises(ValueError, match="nanoGPT"):
        rl.evaluate(CHAIN, lambda tokens: (model(tokens)[:, -1:], None))


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_damaged_arrays_are_refused_by_name(cli, tmp_path, suffix):
    CHAIN.save(tmp_path / "g.rlg")
    path, rows = tmp_path / f"a.{suffix}", sentence_rows(3)
    np.save(path, rows) if suffix == "npy" else np.savez_compressed(path, samples=rows)
    data = path.read_bytes()
    # An unclosed header, or an unknown method of compression in the archive's index.
    place = data.index(b"}") if suffix == "npy" else data.rindex(b"PK\1\2") + 10
    path.write_bytes(data[:place] + b"(" + data[place + 1 :])
    result = cli("evaluate", tmp_path / "g.rlg", *["--samples"] * (suffix == "npy"), path, "--no-plot")
    assert result.status == 2 and f"a.{suffix} is not" in result.err


@pytest.mark.parametrize("device", ["cuda:99", "card", 1.5])
def test_a_device_that_is_not_there_is_named(device):
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match="cannot use the device"):
        rl.evaluate(CHAIN, torch.nn.Embedding(4, 4), device=device)
