"""The spectral gap of the chain of hidden symbols."""

import numpy as np
import pytest

import randlang as rl
from randlang import measure


def test_the_gap_of_a_chain_that_keeps_its_symbol_or_forgets_it():
    """Both children copy the parent with probability 0.3, and are uniform otherwise: λ₂ = 0.3."""
    P = np.full((5, 5, 5), 0.7 / 25)
    P[range(5), range(5), range(5)] += 0.3
    language = rl.Language(rl.Grammar.from_log_weights(np.log(P)))
    assert measure.exact(language, what="mixing") == {"spectral_gap": pytest.approx(0.7)}


@pytest.mark.parametrize("N", [3, 4, 9, 32])
def test_a_ring_has_the_gap_of_its_leak(N):
    """Its eigenvalues lie evenly on a circle, where plain shifts make no headway."""
    P, after = np.full((N, N, N), 0.25 / N**2), (np.arange(N) + 1) % N
    P[range(N), after, after] += 0.75
    language = rl.Language(rl.Grammar.from_log_weights(np.log(P)))
    assert measure.exact(language, what="mixing") == {"spectral_gap": pytest.approx(0.25)}


@pytest.mark.parametrize(("N", "x"), [(2, 1), (3, 0.2), (10, 0.001), (30, 0.05), (60, 1e-4), (60, 50)])
def test_the_gap_is_how_fast_the_chain_forgets(N, x):
    language = rl.Language(rl.Grammar.random(N, x=x, seed=3))
    X = language.grammar.log_weights()
    P = np.exp(X - X.max((1, 2), keepdims=True))
    step = (P.sum(1) + P.sum(2)) / (2 * P.sum((1, 2))[:, None])
    second = np.sort(np.abs(np.linalg.eigvals(step)))[-2]
    assert measure.sampled(language, tokens=10, what="mixing")["spectral_gap"] == pytest.approx(1 - second)


def test_it_reaches_simulate_and_sweeps_from_the_catalogue_alone(cli, tmp_path):
    assert "spectral gap" in cli("simulate", "-N", 8, "-x", 0.1, "--tokens", 500, "--what", "mixing").out
    rows = rl.sweep(8, x=[0.01, 1], what="mixing", method="exact", grammars=5, out=tmp_path)
    cold, hot = rl.sweeps.averages(rows)["spectral_gap"]
    assert cold < hot
    assert "spectral" in rl.sweeps.plot(tmp_path, "spectral_gap").axes[0].get_ylabel()


@pytest.mark.parametrize(("N", "kind", "cause"), [(1e9, "local", "N up to"), (4, "global", "local measure")])
def test_refusals_come_before_the_work(N, kind, cause):
    with pytest.raises(ValueError, match=cause):
        measure.sampled(rl.Language(rl.Grammar.random(N, x=1), measure=kind), tokens=1e15, what="mixing")
