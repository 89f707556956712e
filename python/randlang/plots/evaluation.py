"""The figure of `randlang evaluate`."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .panel import ALL, Panel, new_sheet, series_named

if TYPE_CHECKING:
    from ..training.evaluation import Evaluation
    from ..training.samples import Samples


def plot_evaluation(found: "Evaluation") -> Figure:
    """Samples that have no levels get a panel only if there is nothing else to show."""
    samples = found.samples if found.samples and (found.samples.levels or not found.loss) else None
    panels = 2 * bool(found.loss) + bool(samples)
    with new_sheet(panels, 0.6 + 3.5 * panels, 3.2) as sheet:
        if found.loss and found.floor and found.kl:
            model, truth, gap = series_named(["model", "true language", "KL"])
            axis = f"position in the {'window' if found.packed else 'sentence'}"
            losses, kl = sheet.panels[:2]
            losses.frame(axis, "loss (nats)")
            kl.frame(axis, "KL(truth ‖ model) (nats)")
            for panel, series, means in (
                (losses, model, found.loss),
                (losses, truth, found.floor),
                (kl, gap, found.kl),
            ):
                panel.points(series, np.arange(len(means.values)), means.values, means.errors, joined=True)
                panel.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            for panel in losses, kl:
                panel.axes.axhline(0, color="0.75", linewidth=0.6, zorder=0)
            losses.legend("lower center", model, truth, ncols=2, bbox_to_anchor=(0.5, 1))
        if samples:
            _draw_samples(sheet.panels[-1], samples)
    return sheet.figure


def _draw_samples(panel: Panel, samples: "Samples") -> None:
    shares = samples.levels or [samples.grammatical]
    places = np.arange(len(shares))
    axes = ("depth (0 is the root)", "valid share") if samples.levels else ("", "grammatical share")
    panel.frame(
        *axes,
        title=f"{samples.sentences:,} samples",
        ylim=(-0.03, 1.03),
        xticks=places if samples.levels else [],
    )
    panel.points(
        ALL, places, [one.value for one in shares], [one.error for one in shares], joined=True, filled=True
    )
