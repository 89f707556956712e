"""Train a tiny transformer on the Random Hierarchy Model, and plot its loss against the exact plateaus.

    python examples/train_hierarchy.py --out steps.png

Plateau l is the least loss on a sentence's last word for a model that uses only the 2^l − 1 words before it.
A network reaches them one after another (Cagnetta and Wyart, arXiv:2406.00048).
It needs the torch extra, and takes about two minutes on one core.
"""

from train_transformer import BATCH_SIZE, Transformer, held_out_batch, losses, start, train

import randlang as rl
from randlang.plots.panel import ALL, new_sheet, series_named
from randlang.plots.style import save_figure

ENSEMBLE = rl.ensembles.RandomHierarchy(v=24, m=6, s=2, L=3)


def plot(history: dict[int, float], plateaus: list[rl.Estimate], path: str) -> None:
    with new_sheet(1, 5.5, 3.6) as sheet:
        (panel,), (network,) = sheet.panels, series_named(["transformer"])
        panel.frame("training sentences", "held-out loss on the last word (nats)", "x", title=str(ENSEMBLE))
        panel.points(network, list(history), list(history.values()), joined=True, filled=True)
        ends = min(history), max(history)
        for level, plateau in enumerate(plateaus):
            panel.line(ALL, "exact plateaus", ends, [plateau.value] * 2, linestyle="--", linewidth=0.8)
            panel.axes.text(1.15 * ends[1], plateau.value, f"context {ENSEMBLE.s**level - 1}", va="center")
        panel.axes.set_ylim(bottom=0)
        panel.legend("lower left", network, "exact plateaus", ncols=2)
        save_figure(sheet.figure, path)


def main() -> None:
    args = start(__doc__, 5000, "steps.png")
    language = ENSEMBLE.draw(seed=args.seed)
    held_out, last = held_out_batch(language, args.seed), language.widths[-1] - 1
    model, history = Transformer(language.vocabulary_size + 1), {}
    for step in train(model, language, args.steps, args.seed, stops=50):
        history[step * BATCH_SIZE] = loss = float(losses(model, held_out)[:, last].mean())
        print(f"step {step}: loss {loss:.4f}", flush=True)
    plateaus = language.plateaus(seed=args.seed)
    plot(history, plateaus, args.out)
    print(
        "exact plateaus:", *(f"{plateau.value:.4f}" for plateau in plateaus), f"; the plot is in {args.out}"
    )


if __name__ == "__main__":
    main()
