"""Inference on a CUDA card: the processor's own tests again, and what only a card does."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import test_inference_enumeration
import test_inference_range

import randlang as rl
from randlang.language.inference import Inference

try:
    rl.Language(rl.Grammar.random(2, x=1)).log_prob([], device="cuda")
except ValueError as error:
    pytest.skip(f"needs a GPU: {error}", allow_module_level=True)


def again_on_the_card(module):
    tests = {name: staticmethod(test) for name, test in vars(module).items() if name.startswith("test_")}
    tests.pop("test_other_instruction_sets", None)
    return pytest.mark.usefixtures("card_by_default")(type(module.__name__, (), tests))


@pytest.fixture
def card_by_default(monkeypatch):
    usual = Inference._scorer_for

    def scorer_for(self, given_trees, *_):
        scorer = usual(self, given_trees)
        return scorer.on("cuda") if scorer.dense and not given_trees else scorer

    monkeypatch.setattr(Inference, "_scorer_for", scorer_for)
    monkeypatch.setitem(Inference.log_prob.__kwdefaults__, "device", "cuda")


language = test_inference_enumeration.language  # its fixture
TestEnumeration = again_on_the_card(test_inference_enumeration)
TestRange = again_on_the_card(test_inference_range)


def seeded(N, x=0.05, T=37, **options):
    return rl.Language(rl.Grammar.random(N, x=x, T=T, y=0.2, seed=N), **options)


def mixed(lang, count, longest):
    return [sentence for sentence in lang.sample(count, seed=1) if len(sentence) <= longest]


def agrees(lang, sentences):
    """With the processor, to a tenth of the promise, and yet not to the last bit: the card did the work."""
    words = np.maximum([len(sentence) for sentence in sentences], 1)
    ours, theirs = lang.log_prob(sentences, device="cuda"), lang.log_prob(sentences)
    possible = np.isfinite(theirs)
    np.testing.assert_array_equal(np.isfinite(ours), possible)
    assert np.all(abs(ours[possible] - theirs[possible]) <= 1e-5 * words[possible])
    assert np.any(ours != theirs)

    for call in lang.token_log_probs, lambda *a, **k: np.vstack(lang.next_token(*a, log=True, **k)):
        np.testing.assert_allclose(call(sentences, device="cuda"), call(sentences), atol=1e-4, rtol=0)

    ours, theirs = lang.expected_counts(sentences, device="cuda"), lang.expected_counts(sentences)
    for name in ("rules",) if theirs.words is None else ("rules", "words", "root"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("N", [3, 16, 17, 31, 32, 40, 64, 65, 96, 130, 256])
@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(4)])
def test_every_shape_of_kernel(N, trees):
    lang = seeded(N, trees=trees, root="uniform")
    agrees(lang, mixed(lang, 300 if N < 100 else 60, longest=40 if N < 100 else 20))


@pytest.mark.parametrize("N", [12, 40, 70])
def test_cold_grammars_stay_on_the_card_in_double(N):
    lang = seeded(N, x=0.001)
    sentences = [sentence for sentence in mixed(lang, 100, longest=20) if len(sentence) > 3]
    agrees(lang, sentences)
    # Most are out of a float's range.
    assert np.median(abs(lang.log_prob(sentences, device="cuda") - lang.log_prob(sentences))) < 1e-9


@pytest.mark.parametrize("x", [0.002, 0.03, 4])
def test_a_thousand_words(x):
    lang = seeded(20, x=x)
    agrees(lang, [rl.Language(lang.grammar, trees=rl.FixedLength(1000)).sample(1)[0], [1, 2]])


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(0), rl.Balanced(3)])
def test_sentences_that_are_empty_short_long_or_foreign(trees):
    lang = seeded(20, trees=trees)
    sentences = [[], *(np.arange(length).astype(str).tolist() for length in range(1, 12)), ["1", "owl", "2"]]
    with pytest.warns(match="owl"):
        agrees(lang, sentences) if trees.mean_length > 1 else lang.log_prob(sentences, device="cuda")
    known = sentences[:-1]
    np.testing.assert_allclose(
        np.vstack(lang.next_token(known, device="cuda")), np.vstack(lang.next_token(known)), rtol=1e-4
    )


@pytest.mark.parametrize("trees", [rl.Bernoulli(), rl.Balanced(3)])
def test_a_dense_list_of_rules(trees):
    listed = seeded(18, trees=trees, root="uniform").as_rules()
    agrees(listed, mixed(listed, 50, longest=20))


def test_em_climbs_as_on_the_processor():
    sentences = mixed(seeded(6, x=0.02), 400, longest=20)
    ours, theirs = (rl.inference.fit(sentences, N=8, iterations=30, device=name) for name in ("cuda", "cpu"))
    np.testing.assert_allclose(ours.log_likelihood, theirs.log_likelihood, rtol=1e-4)
    assert np.any(ours.log_likelihood != theirs.log_likelihood)


def test_a_result_depends_on_neither_the_batch_nor_other_threads():
    lang = seeded(70)
    sentences = mixed(lang, 1200, longest=30)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda one: lang.log_prob([one], device="cuda")[0], sentences))
    np.testing.assert_array_equal(lang.log_prob(sentences, device="cuda"), alone)
    np.testing.assert_array_equal(*(lang.expected_counts(sentences, device="cuda").rules for _ in range(2)))


@pytest.mark.parametrize("x", [1e-6, 0.05])
@pytest.mark.parametrize("library", ["torch", "jax"])
def test_results_stay_on_the_card(x, library, monkeypatch):
    """The coldest sentences are redone on the processor, and their rows join the others."""
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    monkeypatch.setenv("JAX_ENABLE_X64", "true")
    module = pytest.importorskip(library)

    def taken(array):
        shared = (module if library == "torch" else module.numpy).from_dlpack(array)
        assert "cuda" in str(shared.device)
        return np.asarray(shared.cpu() if library == "torch" else shared)

    lang, block = seeded(18, x=x), np.arange(24).reshape(4, 6)
    sentences = mixed(lang, 20, longest=12)
    for call, given, shaped in (
        (lang.log_prob, sentences, np.asarray),
        (lang.token_log_probs, sentences, np.asarray),
        (lang.next_token, sentences, np.vstack),
        (lang.next_token, block, np.asarray),
        (lang.next_token, block[0], np.asarray),
    ):
        kept = call(given, device="cuda:0", keep_on_device=True)
        np.testing.assert_array_equal(taken(kept), shaped(call(given, device="cuda")))


@pytest.mark.parametrize("next_token", [False, True])
def test_batches_for_training(next_token):
    torch = pytest.importorskip("torch")
    options = {"batch_size": 20, "context": 12, "log_probs": True, "next_token": next_token}
    ours, theirs = (
        rl.torch.SentenceDataset(seeded(20), device=name, **options).batch(3) for name in ("cuda", "cpu")
    )
    assert ours.pop("resume") == theirs.pop("resume")
    torch.testing.assert_close(ours, {name: one.cuda() for name, one in theirs.items()}, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("x", [1e-6, 1e-4, 0.001, 0.005, 0.02, 0.25, 4])
def test_every_temperature_where_work_starts_in_float(x, card_by_default):
    lang = rl.Language(rl.Grammar.random(20, x=x, T=30, y=x, seed=1))
    test_inference_range.check(lang, test_inference_range.own_and_foreign(lang, longest=16))


def test_work_is_cut_to_fit_a_card_that_is_nearly_full():
    torch = pytest.importorskip("torch")
    lang = seeded(32)
    sentences = np.random.default_rng(0).integers(37, size=(12000, 64))  # their charts take 6.6 GB
    expected = lang.log_prob(sentences, device="cuda")
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - (200 << 20), dtype=torch.uint8, device="cuda")
    np.testing.assert_array_equal(lang.log_prob(sentences, device=ballast.device), expected)
    with pytest.raises(ValueError, match=r"a sentence of 10000 words needs .* MB on the GPU"):
        lang.log_prob([np.zeros(10_000, int)], device="cuda")
    del ballast
    torch.cuda.empty_cache()


def test_an_interrupt_stops_the_work_and_spoils_nothing():
    lang, shares = seeded(64), []

    def interrupt(done, total):
        shares.append(done / total)
        signal.raise_signal(signal.SIGINT)

    before = lang.log_prob([[1, 2, 3]], device="cuda")
    with pytest.raises(KeyboardInterrupt):
        lang.log_prob(np.zeros((50, 2000), int), device="cuda", progress=interrupt)
    assert max(shares) < 0.1
    assert lang.log_prob([[1, 2, 3]], device="cuda") == before


def test_a_card_that_is_not_there():
    with pytest.raises(ValueError, match="there is no cuda:99"):
        seeded(4).log_prob([[1]], device="cuda:99")


def test_commands(cli, tmp_path):
    grammar, text = tmp_path / "g.rlg", tmp_path / "text.txt"
    cli(
        "sample",
        "-N",
        8,
        "-x",
        0.05,
        "-T",
        20,
        "--mean-length",
        4,
        "--tokens",
        500,
        "-o",
        text,
        "--save-grammar",
        grammar,
    )
    for command, key in (
        (("score", grammar, text, "--summary"), "log_prob"),
        (("fit", "-N", 4, text, "--iterations", 3, "-o", tmp_path / "fit.pcfg"), "log_likelihood"),
    ):
        ours, theirs = (
            json.loads(cli(*command, "--json", "--device", name).out)[key] for name in ("cuda", "cpu")
        )
        assert ours == pytest.approx(theirs, rel=1e-5)
        assert ours != theirs
