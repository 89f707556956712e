import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import randlang as rl
from randlang._tables import with_error
from randlang.plots.derivation import plot_derivation

SMALL = ("simulate", "-N", 10, "-x", 0.03, "--tokens", "2e3", "--grammars", 3)


def test_json_agrees_with_theory(cli):
    run = cli("simulate", "-N", 40, "-x", 0.03, "--tokens", "1e5", "--grammars", 20, "--seed", 1, "--json")
    assert run.status == 0
    result = json.loads(run.out)
    assert (result["phase"], result["parameters"]["seed"]) == ("frozen", 1)
    for name in ("hidden_entropy", "energy", "distinct_rules", "participation", "rule_growth_slope"):
        row = result[name]
        assert {"measured", "error", "quenched", "paper"} <= row.keys()
        assert abs(row["measured"] - row["quenched"]) < 4 * row["error"], name
    assert result["energy"]["paper"] == rl.theory.paper_energy(N=40, x=0.03)
    assert result["hidden_entropy"]["quenched"] == rl.theory.row_average(N=40, x=0.03).hidden_entropy


def test_a_grammar_can_be_made_again_from_its_seed():
    result = rl.simulate(10, x=0.1, T=20, tokens=1000, grammars=3, seed=5)
    assert result.per_grammar[0]["seed"] == 5
    assert result["surface_entropy"]["quenched"] == rl.theory.row_average(T=20, eps_s=0.01).entropy
    for row in result.per_grammar:
        language = rl.Language(rl.Grammar.random(10, x=0.1, T=20, seed=row["seed"]))
        assert rl.measure.sampled(language, tokens=1000, seed=row["seed"])["energy"] == row["energy"]
    energies = [row["energy"] for row in result.per_grammar]
    assert result["energy"]["measured"] == pytest.approx(np.mean(energies))
    assert result["energy"]["error"] == rl.measure.average(result.per_grammar)["energy_error"]


def test_one_grammar_says_which_error_it_shows(cli):
    assert "this one grammar" in cli(*SMALL, "--grammars", 1).out
    result = json.loads(cli(*SMALL, "--grammars", 1, "--json").out)
    assert all(result[name]["error"] > 0 for name in ("hidden_entropy", "energy", "distinct_rules"))


@pytest.mark.parametrize(
    "options",
    [
        ("-T", 50, "--what", "all"),
        ("-N", 2, "-T", 2),
        ("-N", "1e9", "-x", 1e-6, "--tokens", 300),
        ("-x", 100, "--depth", 6, "--root", "uniform"),
        ("-N", 3, "--length", 2, "--root", "0.2,0.3,0.5"),
        ("--tokens", 1),
        ("--measure", "global", "-T", 5, "--what", "all"),
    ],
)
def test_the_table(cli, options):
    run = cli(*SMALL, *options)
    assert (run.status, run.err) == (0, "")
    assert all(text in run.out for text in ("Phase: ", "hidden entropy", "distinct rules", "Sentences"))
    assert "nan" not in run.out


def test_out_writes_the_numbers_and_a_figure(cli, tmp_path):
    run = cli(*SMALL, "--json", "--out", tmp_path / "new" / "run")
    saved = json.loads((tmp_path / "new/run/simulation.json").read_text())
    assert saved["energy"] == json.loads(run.out)["energy"]
    assert (saved["format_version"], len(saved["per_grammar"]), len(saved["curves"]["zipf"])) == (1, 3, 3)
    assert (tmp_path / "new/run/simulation.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "new/run/simulation.csv").read_text().startswith("quantity,measured,error,quenched")
    assert cli(*SMALL, "--out", tmp_path / "numbers.json").status == 0
    assert (tmp_path / "numbers.json").is_file()


@pytest.mark.parametrize(("depth", "texts"), [(0, 2), (2, 11), (10, 47)])
def test_a_derivation_shows_its_symbols_and_words(depth, texts):
    corpus = rl.Language(rl.Grammar.random(9, x=1, T=3), trees=rl.Balanced(depth)).sample(3, derivations=True)
    axes = Figure().subplots()
    plot_derivation(axes, corpus, 2, word_names=["$a$", "b", "c"])
    labels = [text.get_text() for text in axes.texts]
    assert len(labels) == texts
    words = [label for label in labels if not label.isdigit() and label != "…"]
    assert words == [[r"\$a\$", "b", "c"][word] for word in corpus[2][: len(words)]]
    assert len(words) == 2**depth or "…" in labels


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("-x", 0), "x must"),
        (("-x", "nan"), "x must"),
        (("--eps-d", 0.1), "not both"),
        (("--p-emit", 0.5), "p_emit"),
        (("--depth", 0), "never branch"),
        (("--grammars", 0), "grammars must be at least 1"),
        (("--grammars", "1e15"), "memory"),
        (("--tokens", 0), "tokens must be at least 1"),
        (("--tokens", 1.5), "whole number"),
        (("--sentences", 5), "not allowed with"),
        (("-N", "1e9", "-x", 1, "--tokens", "1e13"), "memory"),
        (("--what", "everything"), "no measurement"),
        (("--out", ""), "needs the name"),
        (("--root", 10), "root must"),
        (("--tokens", "1e15", "--out", f"{__file__}/run"), "not a folder"),
    ],
)
def test_bad_arguments_get_one_line_before_any_work(cli, options, cause):
    run = cli(*SMALL, *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_a_long_run_shows_progress_and_stops_on_ctrl_c(tmp_path):
    command = [
        sys.executable,
        "-m",
        "randlang",
        *map(str, SMALL),
        "--tokens",
        "1e14",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline().startswith("simulating: ")
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 130
    assert not (tmp_path / "out").exists()


def test_the_table_marks_a_theory_beyond_its_range(cli):
    """The semi-annealed p here exceeds the N³ rules that exist."""
    rows = {line[:18].strip(): line.split() for line in cli(*SMALL, "--tokens", "2e4").out.splitlines()}
    assert float(rows["distinct rules p"][-1].removeprefix("*")) > 1000
    assert rows["distinct rules p"][-1].startswith("*")
    assert "*" not in cli(*SMALL, "-N", 1000).out


def test_results_do_not_depend_on_the_threads():
    calls = []
    runs = [
        rl.simulate(
            12, x=0.1, T=9, tokens=500, grammars=4, threads=threads, progress=lambda *a: calls.append(a)
        )
        for threads in (1, 5, 2)
    ]
    assert runs[0].per_grammar == runs[1].per_grammar == runs[2].per_grammar
    assert (calls[0], calls[-1]) == ((0, 4), (4, 4))


def test_the_predicted_lines_pass_through_the_predicted_numbers():
    result = rl.simulate(10, x=0.03, T=30, branchings=500, grammars=2)
    lines = result.predicted_curves
    x, entropy = lines["hidden_entropy"]["quenched"]
    assert entropy[x == 0.03] == result["hidden_entropy"]["quenched"]
    assert lines["rule_growth"]["quenched"][1, -1] == pytest.approx(
        result["distinct_rules"]["quenched"], rel=1e-4
    )
    within, beyond = (lines["rule_growth"][name][1] for name in ("semi_annealed", "semi_annealed_crowded"))
    assert np.nanmax(within) <= 100 < np.nanmin(beyond)
    assert beyond[-1] == pytest.approx(result["distinct_rules"]["semi_annealed"])


@pytest.mark.parametrize(
    "options",
    [
        {"x": 1e-6, "N": 2, "T": 2},
        {"x": 1e6, "tokens": 2},
        {"x": 1, "trees": rl.Bernoulli(mean_length=1.000001)},
        {"x": 0.2, "measure": "global", "root": [0.5, 0.5, 0]},
    ],
)
def test_the_figure_at_the_edges(options):
    result = rl.simulate(**{"N": 3, "tokens": 50, "grammars": 2, "trees": rl.FixedLength(2)} | options)
    figure = result.figure()
    figure.draw_without_rendering()
    assert len(figure.axes) == 6


@pytest.mark.parametrize(
    "call",
    [
        lambda: rl.simulate(5, x=1, progress=1),
        lambda: rl.measure.average({"energy": 1.0}),
        lambda: rl.measure.average(None),
        lambda: rl.measure.mean_curve(3),
        lambda: rl.theory.predict(N=5, x=1, T=5, n=1e18),
    ],
)
def test_a_wrong_kind_of_argument_is_named(call):
    with pytest.raises(ValueError, match=r"progress must|a list of|1e18 words"):
        call()


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (0.50097, 0.01047, "0.501 ± 0.010"),
        (2.34567, 0.09971, "2.35 ± 0.10"),
        (78980.4, 311.2, "78980 ± 311"),
        (6.8713e-8, 6.7e-9, "6.87e-08 ± 6.7e-09"),
        (40.0, 0.0, "40"),
        (np.nan, 1.0, None),
    ],
)
def test_a_value_is_rounded_by_its_error(value, error, shown):
    assert with_error(value, error) == shown
