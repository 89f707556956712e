"""Draw the denoising transition of the Random Hierarchy Model (Sclocchi, Favero and Wyart, arXiv 2402.16991).

Usage: python examples/denoising_transition.py [FIGURE]     (default: denoising.png)
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import randlang as rl

V, M, S = 32, 8, 2
DEPTHS, INSTANCES, SENTENCES = (3, 6, 9), 8, 16
NOISES = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.68, 0.7, 0.72, 0.74, 0.76, 0.8, 0.85, 0.95])


def class_beliefs(ensemble: rl.ensembles.RandomHierarchy, seed: int) -> list[float]:
    """For each noise, the mean posterior of the true class in one instance."""
    language = ensemble.draw(seed)
    corpus = language.sample(SENTENCES, derivations=True, seed=seed)
    beliefs = []
    for eps in NOISES:
        likelihoods = rl.noise.Epsilon(V, eps, dtype=np.float32).likelihoods(corpus)
        classes = language.marginals(likelihoods)[0][:, 0]
        beliefs.append(np.take_along_axis(classes, corpus.levels()[0], 1).mean())
    return beliefs


def main(path: str) -> None:
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    fine = np.linspace(0, 1, 401)
    for L in DEPTHS:
        ensemble = rl.ensembles.RandomHierarchy(v=V, m=M, s=S, L=L)
        beliefs = np.array([class_beliefs(ensemble, seed) for seed in range(INSTANCES)])
        (line,) = axes.plot(fine, ensemble.mean_field(fine)[:, -1], lw=1)
        errors = beliefs.std(0, ddof=1) / np.sqrt(INSTANCES)
        axes.errorbar(
            NOISES, beliefs.mean(0), errors, fmt="o", ms=4, color=line.get_color(), label=f"L = {L}"
        )
    critical = ensemble.predict("critical_noise")
    axes.axvline(critical, color="gray", ls=":", label=f"mean-field ε* = {critical:.3f}")
    axes.set(xlabel="noise ε", ylabel="posterior of the true class", xlim=(0, 1), ylim=(0, 1.03))
    axes.set_title(
        f"v = {V}, m = {M}, s = {S}: belief propagation (points) and mean field (lines)", fontsize=10
    )
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(path, dpi=120)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "denoising.png")
