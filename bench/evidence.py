"""Soft evidence on the Random Hierarchy Model against NumPy, and scoring on its fixed trees. One thread."""

import harness  # isort: skip

import math
import time

import numpy as np

import randlang as rl

SIZES = (32, 8, 2, 6), (16, 16, 3, 4), (32, 8, 2, 9)
BATCHES = 1, 4, 16, 64, 256
WORDS = 1 << 15  # in one timing


def numpy_marginals(rules, likelihoods):
    """Belief propagation, for rules (L, v, m, s) and likelihoods (batch, s**L, v)."""
    L, v, m, s = rules.shape
    B, dtype = len(likelihoods), likelihoods.dtype
    ups, parts = [np.ascontiguousarray(likelihoods.transpose(2, 0, 1)).reshape(v, -1)], []
    for layer in rules[::-1]:
        children = ups[-1].reshape(v, -1, s)
        parts.append([np.ascontiguousarray(children[..., k])[layer[..., k].ravel()] for k in range(s)])
        up = math.prod(parts[-1][1:], start=parts[-1][0]).reshape(v, m, -1).sum(1)
        ups.append(up / up.sum(0))
    down, found = np.ones_like(ups[-1]), []
    for t in range(L + 1):
        belief = down * ups[L - t]
        found.append((belief / belief.sum(0)).T.reshape(B, -1, v))
        if t < L:
            above, part = np.repeat(down, m, 0), parts[L - 1 - t]
            spread = [np.eye(v, dtype=dtype)[:, rules[t, ..., k].ravel()] for k in range(s)]
            down = np.stack(
                [spread[k] @ math.prod(part[:k] + part[k + 1 :], start=above) for k in range(s)], -1
            )
            down = down.reshape(v, -1)
            down /= down.sum(0)
    return found


def seconds_each(calls, batch):
    """The time of each call for one sentence of the batch."""
    rounds = max(WORDS // math.prod(batch.shape[:2]), 1)

    def repeat(call):
        for _ in range(rounds):
            call(batch)

    times = harness.best_times(*(lambda c=c: repeat(c) for c in calls), repeats=3, clock=time.process_time)
    return [seconds / rounds / len(batch) for seconds in times]


def denoising(language, name):
    rules = np.array(language.layers, np.uint16)
    noise = rl.noise.Epsilon(language.vocabulary_size, 0.5, dtype=np.float32)
    likelihoods = noise.likelihoods(language.sample(max(BATCHES)))
    calls = lambda batch: numpy_marginals(rules, batch), lambda batch: language.marginals(batch, threads=1)
    for theirs, ours in zip(*(call(likelihoods[:4]) for call in calls), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    times = np.array([seconds_each(calls, likelihoods[:batch]) for batch in BATCHES])
    best = times[:, 0].argmin()
    theirs, ours = times[best]
    detail = f"{ours * 1e6:.0f} µs a sentence against {theirs * 1e6:.0f}, in batches of {BATCHES[best]}"
    harness.report(f"{name}: marginals over NumPy", theirs / ours, at_least=3, detail=detail)
    harness.report(f"{name}: our worst batch size over its best", theirs / times[:, 1].max())
    (drawing,) = seconds_each([lambda batch: language.sample_posterior(batch, threads=1)], likelihoods[:64])
    harness.report(f"{name}: sample_posterior, a sentence", drawing * 1e6, unit="µs")


def scoring(language, name):
    tokens = language.sample(64).tokens.reshape(64, -1)
    calls = "log_prob", "token_log_probs", "next_token", "parse", "valid_nodes"
    jobs = [lambda batch, call=call: getattr(language, call)(batch, threads=1) for call in calls]
    for call, seconds in zip(calls, seconds_each(jobs, tokens), strict=True):
        harness.report(f"{name}: {call}, a word", seconds / tokens.shape[1] * 1e9, unit="ns")


if __name__ == "__main__":
    for v, m, s, L in SIZES:
        language = rl.ensembles.RandomHierarchy(v=v, m=m, s=s, L=L).draw(seed=1)
        denoising(language, f"{v, m, s, L}")
        scoring(language, f"{v, m, s, L}")
