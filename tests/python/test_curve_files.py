"""The headings and the numbers of a measured curve."""

import json
import math

import pytest

from randlang.text import read_curve


def read(tmp_path, text, name="c.csv", **options):
    (tmp_path / name).write_text(text)
    return read_curve(tmp_path / name, **options)


def test_hard_cases(data, cli):
    assert read_curve(data / "cases" / "43_context_2k.csv").context.tolist() == [512 << k for k in range(6)]
    assert read_curve(data / "cases" / "45_log_perplexity.csv").nats_per_token[0] == 4
    two = data / "cases" / "46_two_models.csv"
    assert "choose one with --column" in cli("context", two).err
    curve = json.loads(cli("context", two, "--column", "ppl_large", "--json").out)
    assert curve["nats_per_token"][0] == pytest.approx(math.log(30))


@pytest.mark.parametrize(
    ("heading", "nats"),
    [
        *(
            (name, 4)
            for name in ("eval/loss", "val_loss", "CrossEntropy", "mean NLL", "ln(PPL)", "loss (nats)")
        ),
        *((name, 4 * math.log(2)) for name in ("log2_ppl", "bits/token", "entropy (bits per token)")),
        *((name, math.log(4)) for name in ("test_ppl", '"perplexity,none"', "token_perplexity")),
        ("loss_per_char", 8),
        ("BPC", 8 * math.log(2)),
    ],
)
def test_a_whole_heading_gives_the_unit(tmp_path, heading, nats):
    assert read(tmp_path, f"seq_len,{heading}\n1,4\n", chars_per_token=2).nats_per_token == pytest.approx(
        [nats]
    )


@pytest.mark.parametrize(
    "heading",
    [
        *(
            "log10_ppl",
            "word_perplexity",
            "byte_perplexity",
            "bits_per_byte",
            "bpb",
            "delta_ppl",
            "total_nll",
        ),
        *("exp_loss", "loss_bits", "entropy", "loss x 100", "ppl (%)", "nll_per_sentence", "log_likelihood"),
    ],
)
def test_part_of_a_heading_gives_none(tmp_path, heading):
    with pytest.raises(ValueError, match="does not tell a unit"):
        read(tmp_path, f"context,{heading}\n1,4\n")
    assert read(tmp_path, f"context,{heading}\n1,4\n", unit="nats-per-token").nats_per_token == [4]


@pytest.mark.parametrize("heading", ["log_context", "context_chars", "context (k)", "top_k"])
def test_a_context_is_in_tokens(tmp_path, heading):
    with pytest.raises(ValueError, match="no header names a context"):
        read(tmp_path, f"{heading},loss\n1,4\n")


def test_an_error_belongs_to_one_column(tmp_path):
    assert read(tmp_path, "context,loss,acc,acc_stderr\n1,4,0.5,0.1\n").error is None
    text = "context,val_loss,train_loss,train_loss_std,val_loss_std\n1,4,3,0.1,0.2\n"
    assert read(tmp_path, text, column="val_loss").error == [0.2]
    text = "context,val_loss,error,train_loss,error\n1,4,0.1,3,0.2\n"
    assert read(tmp_path, text, column="train_loss").error == [0.2]


@pytest.mark.parametrize(
    ("contexts", "last"), [("500 1k 2k", 2000), ("4k 8k 1M", 1 << 20), ("1k 2k 5k", 5000), ("1k 3k", None)]
)
def test_k_is_read_from_its_neighbours(tmp_path, contexts, last):
    text = "context,loss\n" + "".join(f"{k},1\n" for k in contexts.split())
    if last:
        assert read(tmp_path, text).context[-1] == last
    else:
        with pytest.raises(ValueError, match="1000 or 1024"):
            read(tmp_path, text)


def test_curves_in_json_and_markdown(data, cli, tmp_path):
    path = data / "cases" / "24_nats_per_token.csv"
    first = json.loads(cli("context", path, "--json", "-o", tmp_path / "ours.json").out)
    assert json.loads(cli("context", tmp_path / "ours.json", "--json").out)["laws"] == first["laws"]
    rows = [{"model": "m", "max_length": 2, "loss": 3}, {"model": "m", "max_length": 1, "loss": 4}]
    for text in (json.dumps(rows), "\n".join(map(json.dumps, rows)), "|K|loss|\n|--|--:|\n|1|4|\n|2|3|\n"):
        assert read(tmp_path, text, "c").nats_per_token.tolist() == [4, 3]


def test_damaged_json_is_refused_by_its_line(tmp_path):
    with pytest.raises(ValueError, match=r"c\.json, line 4: damaged JSON"):
        read(tmp_path, '\n{"k": 1, "loss": 3}\n{"k": 2, "loss": 2}\n{"k": 4, "loss": }\n', "c.json")
