"""The semi-annealed spectrum against SciPy, and the cost of the other predictions."""

import math

from harness import best_times, report

# isort: split
import numpy as np
from scipy.optimize import brentq
from scipy.special import erfc, erfcinv, erfcx

from randlang import theory


class ScipySpectrum:
    """Nested Brent searches over vectorised sums. Whatever does not depend on z is computed once."""

    def __init__(self, N, x, n):
        self.N, self.n, self.eps = N, n, x / math.log(N)
        self.w = 2 * erfcinv(2 / N**2) ** 2
        self.resize(64)

    def resize(self, terms):
        self.k = np.arange(1.0, terms + 1)
        self.repeats = self.k - 1
        u = (self.k - math.sqrt(2 * self.w * self.eps)) / (2 * math.sqrt(self.eps))
        low = np.minimum(u, 0)
        log_erfcx = np.where(u < 0, low**2 + np.log(erfc(low)), np.log(erfcx(np.maximum(u, 0))))
        self.log_gamma = 2 * math.log(self.N) - self.w / 2 + log_erfcx - math.log(2 - 2 / self.N**2)

    def shares(self, kappa, piles):
        """p_k/p and log Σ w."""

        def weights(log_z):
            logs = base + self.k * log_z
            top = logs.max()
            return np.exp(logs - top), top

        def gap(log_z):
            w, _ = weights(log_z)
            return math.log(self.repeats @ w / w.sum() / kappa)

        while True:
            base = self.log_gamma + np.log((self.repeats + piles) / self.k).cumsum()
            if gap(0) > 0:
                w, top = weights(brentq(gap, math.log(kappa / (kappa + piles)) - 1, 0, xtol=1e-12))
                total = w.sum()
                if w[-1] * len(w) ** 2 < 1e-15 * total:
                    return w / total, top + math.log(total)
            self.resize(2 * len(self.k))

    def slope(self, kappa, above):
        mu = self.n / (1 + kappa) / self.N
        shares, log_sum = self.shares(kappa, mu if above else 1)
        V = mu * shares @ (1 / (mu + self.repeats)).cumsum() if above else 1 + kappa
        return V - math.log(mu) + log_sum

    def zero(self, above, kappa, limit):
        while kappa < limit:
            low, kappa = kappa, min(kappa * (8 if kappa < 0.01 else 2), limit)
            if self.slope(kappa, above) >= 0:
                return brentq(self.slope, low, kappa, args=(above,), xtol=1e-300, rtol=1e-12)
        return None

    def solve(self):
        pin = self.n / self.N - 1
        kappa = self.zero(True, 1e-12, pin)
        if kappa is None and pin > 0 and self.slope(pin, False) >= 0:
            kappa = pin
        if kappa is None:
            kappa = self.zero(False, max(pin, 1e-12), math.inf)
        p = self.n / (1 + kappa)
        return p * self.shares(kappa, max(p / self.N, 1))[0]


def spectrum_ratio(N, x, n, calls=100):
    ours, theirs = theory.spectrum(N=N, x=x, n=n, warn=False), ScipySpectrum(N, x, n).solve()
    assert np.allclose(ours.counts[:3], theirs[:3], rtol=1e-8), (N, x, n)
    product, baseline = best_times(
        lambda: [theory.spectrum(N=N, x=x, n=n, warn=False).counts for _ in range(calls)],
        lambda: ScipySpectrum(N, x, n).solve(),
    )
    detail = f"{product / calls * 1e6:.0f} µs against {baseline * 1e3:.1f} ms"
    name = f"spectrum, N = {N:g}, x = {x:g}, n = {n:g} ({ours.branch})"
    report(name, baseline * calls / product, at_least=20, detail=detail)


def main():
    for x in (0.001, 0.03, 0.125, 0.5, 4):
        for n in (20, 100, 850, 1e4):
            spectrum_ratio(40, x, n)
    for N, x, n in [(10, 1e-6, 8), (2, 10, 1e12), (1000, 0.06, 500), (1e6, 0.03, 1e9), (1e9, 1e-6, 1e12)]:
        spectrum_ratio(N, x, n)
    for N, x, n in [(40, 0.03, 850), (1e9, 1e-6, 1e12), (1e100, 0.25, 1e12)]:
        row, counts = best_times(
            lambda N=N, x=x: theory.row_average(N=N, x=x),
            lambda N=N, x=x, n=n: theory.quenched_counts(N=N, x=x, n=n),
        )
        report(f"row_average, N = {N:g}, x = {x:g}", row * 1e3, unit="ms")
        report(f"quenched_counts, N = {N:g}, x = {x:g}, n = {n:g}", counts * 1e3, unit="ms")


if __name__ == "__main__":
    main()
