import json

import pytest

from randlang import theory


def test_json_holds_the_predictions(cli):
    done = cli("theory", "-N", 40, "-x", 0.03, "-T", "1e3", "-y", 0.05, "-n", 840, "--json")
    result = json.loads(done.out)
    assert (done.status, done.err, result["phase"]) == (0, "", "frozen")
    assert result["parameters"]["tokens"] == pytest.approx(900)
    assert result["hidden_entropy"]["quenched"] == theory.row_average(N=40, x=0.03).hidden_entropy
    assert result["surface_entropy"]["quenched"] == theory.row_average(T=1000, y=0.05).entropy
    assert result["distinct_rules"]["semi_annealed"] == theory.spectrum(N=40, x=0.03, n=840).distinct
    q = theory.spectrum(N=40, T=1000, y=0.05, n=900).distinct
    assert result["distinct_words"]["semi_annealed"] == pytest.approx(theory.heaps_words(q, T=1000))
    assert result["distinct_rules"]["paper"] is None
    assert any("G ≥ 58.99" in note["text"] for note in result["notes"])
    assert len(result["thresholds"]) == 6 and len(result["rule_spectrum"]["quenched"]) == 5


def test_the_table_names_the_phase_and_the_gaps(cli):
    done = cli("theory", "-N", 40, "-x", 0.03, "--tokens", 896, "--depth", 5)
    assert done.status == 0
    assert all(text in done.out for text in ("frozen phase", "n = 868", "0.48817", "p_5", "G ≥ 100"))


def test_no_corpus_is_needed(cli):
    result = json.loads(cli("theory", "-N", "1e100", "--eps-d", 0.01, "--json").out)
    assert result["phase"] == "babbling" and "distinct_rules" not in result


def test_the_global_measure_has_no_quenched_prediction(cli):
    result = json.loads(cli("theory", "-N", 40, "-x", 0.03, "--measure", "global", "--json").out)
    assert result["energy"]["quenched"] is None and result["energy"]["paper"] < 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-x 1", "give -N"),
        ("-N 40", "give the temperature"),
        ("-N 40 -x nan", "x must be"),
        ("-N 1e101 -x 1", "N must be"),
        ("-N 40 -x 1 -n 0", "n must be"),
        ("-N 40 -x 1 -n 5 --tokens 5", "not allowed with"),
        ("-N 40 -x 1 --tokens 1", "less than one branching"),
        ("-N 40 -x 1 -n 5 --largest 501", "largest must be"),
        ("-N 40 -x 1 --root 40", "root must be"),
        ("-N 40 -x 1 --p-emit 0.5", "p_emit must be"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    done = cli("theory", *arguments.split())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and cause in done.err
