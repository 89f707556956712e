import json
import math

import numpy as np
import pytest

import randlang as rl
from randlang.formats.curves import parse_table
from randlang.text import ContextCurve, language_curve, model_curve, read_curve
from randlang.text.models import PASSAGE, Scorer, span_of

K = 2.0 ** np.arange(15)


def paper_law(contexts, Na, constant):
    from scipy.special import lambertw

    return constant + 0.5 * lambertw(-1.5 / np.log(contexts / Na), -1).real


def values(fit):
    return [parameter.value for parameter in fit.parameters.values()]


@pytest.mark.parametrize("Na", [0.003, 0.3, 2.2, 20])
def test_the_papers_law_is_recovered_where_it_exists(Na):
    exists = 59 * Na < K
    fits = ContextCurve(
        K, np.where(exists, paper_law(np.maximum(K, 59 * Na), Na, 4), 9 - np.log(K) / 2)
    ).fit()
    paper = fits.laws["paper"]
    assert fits.best == "paper" and values(paper) == pytest.approx([4, Na], rel=1e-5)
    assert paper.range == (K[exists][0], K[-1]) and np.array_equal(np.isfinite(paper(K)), exists)


@pytest.mark.parametrize(
    ("law", "loss", "truth"),
    [("logarithm", 6 - 0.3 * np.log(K), [6, 0.3]), ("power", 2 + 3 * K**-0.4, [2, 3, 0.4])],
)
def test_the_other_laws_are_recovered(law, loss, truth):
    fits = ContextCurve(K, loss).fit()
    assert fits.best == law == next(iter(fits.whole))
    assert values(fits.whole[law]) == pytest.approx(truth, rel=1e-5)


@pytest.mark.parametrize("paired", [False, True])
def test_errors_of_parameters_match_their_scatter(paired):
    rng, contexts = np.random.default_rng(0), np.geomspace(256, 65536, 17)
    errors = {
        "error": np.full(17, 0.05 if paired else 0.002),
        "step_error": np.full(17, 0.002) if paired else None,
    }
    found = []
    for _ in range(80):
        noise = rng.normal(0, 0.002, 17)
        noise = noise.cumsum()[::-1] + rng.normal(0, 0.05) if paired else noise
        fits = ContextCurve(contexts, paper_law(contexts, 2.2, 4) + noise, **errors).fit(min_context=256)
        found.append([(p.value, p.error) for p in fits.laws["paper"].parameters.values()])
    value, error = np.transpose(found)
    assert value.mean(1) == pytest.approx([4, 2.2], rel=0.01)
    assert error.mean(1) == pytest.approx(value.std(1), rel=0.3)


def test_hard_cases(data, cli):
    result = cli("context", data / "cases" / "23_spreadsheet_curve.csv", "--json")
    curve = json.loads(result.out)
    assert curve["rows"] == 6 and curve["bits_per_character"][-1] == pytest.approx(0.5625)
    assert curve["best"] == "power" and "as bits per character" in result.err and "4.79" in result.err
    curve = read_curve(data / "cases" / "24_nats_per_token.csv")
    assert curve.bits_per_character == pytest.approx([1.5, 1, 0.75, 0.625, 0.5625])


@pytest.mark.parametrize(
    "text",
    [
        "context;loss\r\n1;2,5\r\n\r\n;\r\n1.024;1,25\r\n",
        "Loss, by context\n\nK\tNLL (nats/token)\n1024\t1.25\n1\t2.5\n",
        'sep=,\n,"Context length",Loss,note,\n0,1,"2,5",first,\n1,"1,024","1,25",,\n',
        "# context loss\n1.000000e+00 2.500000e+00\n1024   1.25 \n",
        f"ctx,bits per token\r1,{2.5 / math.log(2)}\r1024,{1.25 / math.log(2)}",
        f"k,perplexity\n1,{math.exp(2.5)}\n1024,{math.exp(1.25)}",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_people_save_them(text, encoding, tmp_path):
    (tmp_path / "c.csv").write_bytes(text.encode(encoding))
    curve = read_curve(tmp_path / "c.csv")
    assert curve.context.tolist() == [1, 1024] and curve.nats_per_token == pytest.approx([2.5, 1.25])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("1,2\n2,1\n", "no header"),
        ("context,loss\n", "no row"),
        ("context,loss\n1,2,5\n", "line 2: more cells"),
        ("context,loss\n1,2\n2,n/a\n", "line 3, column 'loss': 'n/a' is not a number"),
        ("context,loss\n1,2\n1,3\n", "line 3: context 1 comes twice"),
        ("context,loss\n1,-2\n", "not negative"),
        ("context;loss\n4.000;2\n", "ambiguous"),
        ("context,train loss,test loss\n1,2,3\n", "choose one with --column"),
    ],
)
def test_bad_tables_name_the_cause(text, cause, tmp_path):
    (tmp_path / "c.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_curve(tmp_path / "c.csv")


def test_a_written_curve_reads_back_and_a_short_one_gets_a_reason(tmp_path, cli):
    curve = ContextCurve(
        [1, 2, 4], [3, 2, 1.5], error=[0.3, 0.2, 0.1], step_error=[0.1, 0.05, 0], chars_per_token=4
    )
    curve.write(tmp_path / "c.csv")
    np.testing.assert_equal(read_curve(tmp_path / "c.csv").columns(), curve.columns())
    result = cli("context", tmp_path / "c.csv", "--plot", tmp_path / "c.svg")
    assert "No fit: a fit needs at least 4" in result.out and (tmp_path / "c.svg").exists()
    assert "does not apply" in cli("context", tmp_path / "c.csv", "--device", "cpu").err


def test_a_languages_curve_sums_over_the_words_before_the_context():
    language = rl.Language(rl.Grammar.random(N=3, x=0.1, seed=2), trees=rl.Balanced(2))
    curve = language_curve(language, tokens=200, seed=2)
    every = np.indices((3, 3, 3, 3)).reshape(4, -1).T
    joint = np.exp(language.log_prob(every)).reshape(3, 3, 3, 3)
    words = language.sample(200, seed=2).tokens.reshape(200, 4).T
    assert curve.context.tolist() == [1, 2, 3]
    for K, loss in zip((1, 2, 3), curve.nats_per_token, strict=True):
        last = joint.sum(tuple(range(3 - K)))
        given = (last / last.sum(-1, keepdims=True))[tuple(words[3 - K :])]
        assert loss == pytest.approx(-np.log(given).mean(), abs=1e-5)


def test_the_end_of_a_sentence_is_scored_too():
    language = rl.Language.from_text("S -> 'a' S [0.75] | 'a' [0.25]")
    curve = language_curve(language, contexts=[1, 3])
    entropy = -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    assert curve.nats_per_token == pytest.approx([entropy] * 2, abs=4 * curve.error[0])
    with pytest.raises(ValueError, match="shorter contexts"):
        language_curve(language, contexts=[100], tokens=10)


def test_the_command_scores_a_random_language(cli, tmp_path):
    result = cli("context", "-N", 6, "-x", 0.02, "--tokens", 500, "--plot", tmp_path / "c.png")
    assert result.status == 0 and "Best fit" in result.out and (tmp_path / "c.png").exists()


def test_no_law_is_fitted_to_noise(cli):
    result = cli("context", "-N", 8, "-x", 0.03, "--depth", 4, "--contexts", "1,2,4,8,16", "--tokens", 50)
    assert result.status == 2 and "contexts below 16" in result.err
    noise = np.random.default_rng(0).normal(size=len(K))
    for loss, error in ((1e-7 * abs(noise), None), (3 + 0.01 * noise, np.full(len(K), 0.01)), (0 * K, None)):
        with pytest.raises(ValueError, match="no more than its noise"):
            ContextCurve(K, loss, error=error).fit()


def test_errors_from_few_points_cover():
    """A true 95% gives fewer than 180 of 200 with probability 0.001."""
    rng, contexts = np.random.default_rng(0), K[:4]
    curves = (ContextCurve(contexts, 6 - 0.3 * np.log(contexts) + rng.normal(0, 0.01, 4)) for _ in range(200))
    slopes = [curve.fit().whole["logarithm"].parameters["slope"] for curve in curves]
    assert sum(abs(slope.value - 0.3) < 2 * slope.error for slope in slopes) >= 180


def test_a_grammar_in_a_file_is_scored(cli, tmp_path):
    language = rl.Language(rl.Grammar.random(N=4, x=0.05))
    language.save(tmp_path / "l.rlg")
    curve = json.loads(cli("context", tmp_path / "l.rlg", "--tokens", 20, "--contexts", "1,2", "--json").out)
    assert (
        curve["nats_per_token"]
        == language_curve(language, contexts=[1, 2], tokens=20).nats_per_token.tolist()
    )
    assert "is a binary grammar" in cli("context", tmp_path / "l.rlg", "--model", "m").err


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a text of two-letter words, and an untrained model that reads a word as a token."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder = tmp_path_factory.mktemp("tiny")
    words = [a + b for a in "abcd" for b in "xyz"]
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, unk_token="ax"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "vocab_size": 12,
        "n_positions": 40,
        "n_embd": 8,
        "n_layer": 1,
        "n_head": 1,
        "initializer_range": 0.5,
    }
    transformers.GPT2LMHeadModel(
        transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    ).save_pretrained(folder)
    (folder / "text.txt").write_text(" ".join(np.random.default_rng(0).choice(words, 700)))
    return folder


def test_each_token_is_scored_with_the_context_claimed(tiny):
    import torch

    scorer = Scorer(str(tiny), "cpu")
    assert scorer.default_contexts() == [1, 2, 4, 8, 16, 33]
    passages, characters = scorer.passages((tiny / "text.txt").read_text(), 2, 40)
    assert characters.tolist() == [3 * PASSAGE] * 2
    for context, span in ((1, 1), (16, 1), (33, span_of(33))):
        losses = scorer.losses(passages, context, span, lambda _: None)
        for i in (0, 7, 14, 15, PASSAGE - 1):
            seen = torch.tensor(passages[1:, 40 + i - (context - span // 2 + i % span) : 40 + i])
            expected = -scorer._model(seen).logits[0, -1].log_softmax(0)[passages[1, 40 + i]].item()
            assert losses[1, i] == pytest.approx(expected, abs=1e-4)


def test_the_command_scores_a_model(tiny, cli, tmp_path):
    result = cli(
        "context", tiny / "text.txt", "--model", tiny, "--threads", 1, "--json", "-o", tmp_path / "c.csv"
    )
    curve = json.loads(result.out)
    assert curve["tokens"] == 4 * PASSAGE and curve["chars_per_token"][0] == 3 and min(curve["error"]) > 0
    # No model beats the entropy of independent words.
    assert min(curve["nats_per_token"]) > math.log(12)
    assert read_curve(tmp_path / "c.csv").nats_per_token.tolist() == curve["nats_per_token"]
    with pytest.raises(ValueError, match="the model has 40"):
        model_curve(tiny / "text.txt", model=tiny, contexts=[64])
    (tmp_path / "short.txt").write_text("ax by " * 100)
    with pytest.raises(ValueError, match="too short"):
        model_curve(tmp_path / "short.txt", model=tiny)


def test_mean_and_errors_come_from_passages():
    from scipy.stats import norm, skew, t

    losses = np.random.default_rng(0).exponential(size=(3, 5, 7))
    curve, means = rl._core.ContextCurve.mean([1, 2, 4], losses, 5), losses.mean(2)
    assert curve.loss == pytest.approx(means.mean(1))

    def error(values):
        """Widened for so few passages, and for their skew."""
        student = t.ppf(norm.cdf(2), 4) / 2
        return values.std(1, ddof=1) / 5**0.5 * student * (1 + 2 * skew(values, 1) ** 2 / 5)

    assert curve.error == pytest.approx(error(means))
    assert curve.step_error[:2] == pytest.approx(error(np.diff(means, axis=0)))


def test_a_models_own_code_is_never_run(tiny, tmp_path):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).write_bytes((tiny / name).read_bytes())
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="never runs"):
        model_curve(tiny / "text.txt", model=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_encoder_is_refused(tiny, tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=12, initializer_range=0.5, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="not a causal model"):
        model_curve(tiny / "text.txt", model=tmp_path)


def test_the_prefix_is_the_tokenizers(tiny, tmp_path):
    import transformers
    from tokenizers import processors

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny, bos_token="ax", sep_token="az")
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "az $A ay", None, [("az", 2), ("ay", 1)]
    )
    tokenizer.save_pretrained(tmp_path)
    transformers.AutoModelForCausalLM.from_pretrained(tiny).save_pretrained(tmp_path)
    scorer = Scorer(str(tmp_path), "cpu")
    assert (scorer._prefix, scorer.window) == ([2], 39)


@pytest.mark.parametrize(("kind", "window"), [("Mpt", 20), ("Roberta", 18)])
def test_the_window_is_found(tiny, tmp_path, kind, window):
    import transformers

    sizes = {"vocab_size": 12, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    own = {"max_seq_len": 20} if kind == "Mpt" else {"max_position_embeddings": 20, "is_decoder": True}
    config = getattr(transformers, f"{kind}Config")(**sizes, **own, intermediate_size=8)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"no tokenizer|cannot load"):
        model_curve(tiny / "text.txt", model=tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    assert Scorer(str(tmp_path), "cpu").window == window
    assert model_curve(tiny / "text.txt", model=tmp_path, tokens=1).context[-1] > window - 5


def test_a_mangled_table_is_read_or_refused():
    rng = np.random.default_rng(0)
    marks = [*',;\t|"\n\r #.-e09\0', "loss", "context", "1e999", "٣", ""]
    outcomes = set()
    for _ in range(1500):
        text = list('A title\ncontext;"bits/token";error\n1;2,5;0,1\n\n1.024;2;0,1\n')
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = marks[rng.integers(len(marks))]
        try:
            columns = parse_table("".join(text), "f").columns
            outcomes.add(np.isfinite(list(columns.values())).all())
        except ValueError as error:
            outcomes.add(str(error)[0])
    assert outcomes == {True, "f"}
