"""How often two errors of `fit_collapse` hold planted parameters, and how often it refuses what it should."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from randlang import _core
from randlang.measure import average_columns

CRITICAL, NU, POWER = 0.125, 2.0, -0.5
SIZES = np.log([1e2, 1e4, 1e8, 1e16])[:, None]
CONTROLS = np.linspace(0.05, 0.22, 9)
WAVES = np.array([np.cos(k * np.linspace(0, np.pi, len(CONTROLS))) / (1 + k) ** 2 for k in range(4)])


def planted(critical: Any = CRITICAL, nu: float = NU) -> Any:
    """By size and control."""
    return SIZES**POWER * (0.2 + 1 / (1 + np.exp(12 * (CONTROLS - critical) * SIZES ** (1 / nu))))


def independent(random: Any, count: int) -> Any:
    return random.normal(size=(count, len(SIZES), len(CONTROLS)))


def shared(random: Any, count: int) -> Any:
    """As in a sweep: smooth in the control, and partly the same at every size."""
    own, common = random.normal(size=(count, len(SIZES), 4)), random.normal(size=(count, 1, 4))
    return (own + common) @ WAVES / np.sqrt(2)


def skewed(random: Any, count: int) -> Any:
    """Lognormal, with mean 0."""
    return np.exp(shared(random, count) / 2) - np.exp((WAVES**2).sum(axis=0) / 8)


def fit(truth: Any, noise: Any) -> Any:
    """`noise` is relative, for each grammar, size and control."""
    samples, points = truth * (1 + noise), []
    for i, j in np.ndindex(truth.shape):
        mean = average_columns({"y": samples[:, i, j]})
        found, own = _core.Estimate(mean["y"], mean["y_error"]), samples[:, i, j].tolist()
        points.append(_core.CollapsePoint(SIZES[i, 0], CONTROLS[j], found, own, list(range(len(own)))))
    return _core.fit_collapse(points)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    seeds = parser.parse_args().seeds
    cases: list[tuple[str, Any, Callable[..., Any], int, float]] = [
        ("independent", planted(), independent, 20, 0.05),
        ("independent", planted(), independent, 5, 0.03),
        ("shared", planted(), shared, 20, 0.05),
        ("shared", planted(), shared, 5, 0.03),
        ("shared, skewed", planted(), skewed, 20, 0.1),
        ("shared, weak", planted(), shared, 20, 0.005),
        ("independent, strong", planted(), independent, 20, 0.3),
        ("no transition", planted(nu=np.inf), independent, 20, 0.05),
        ("no transition, shared", planted(nu=np.inf), shared, 20, 0.05),
        ("drifting centre", planted(CRITICAL + 0.02 * np.array([[1], [-1], [1], [-1]])), shared, 20, 0.05),
    ]
    print("| noise | grammars | collapse | all fixed | covered: critical | nu | power |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, truth, noise, count, level in cases:
        fits = [fit(truth, level * noise(np.random.default_rng(seed), count)) for seed in range(seeds)]
        found = np.array([[(p.value, p.error) for p in (one.critical, one.nu, one.power)] for one in fits])
        fixed = np.isfinite(found[..., 1])
        held = np.abs(found[..., 0] - (CRITICAL, NU, POWER)) < 2 * found[..., 1]
        shares = [np.mean([one.collapses for one in fits]), fixed.all(axis=1).mean()]
        cover = [f"{hits / n:.1%}" if n else "–" for hits, n in zip(held.sum(0), fixed.sum(0), strict=True)]
        print("|", " | ".join([name, str(count), *(f"{one:.1%}" for one in shares), *cover]), "|", flush=True)


if __name__ == "__main__":
    main()
