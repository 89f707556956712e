"""The plane of the two temperatures, on which texts and treebanks are placed."""

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator

from .._tables import printable
from .style import literal

X_RANGE, Y_RANGE = (1e-3, 4.0), (2e-3, 4.0)


def label(name: str) -> str:
    """A file's name for a legend, which would hide a label that starts with an underscore."""
    short = name if len(name) <= 40 else "…" + name[-39:]
    return " " + literal(printable(short))


def draw_plane(axes: Axes) -> None:
    """Shades the frozen side of x = 1/8 and of y = 1/4."""
    axes.set(xscale="log", yscale="log", xlim=X_RANGE, ylim=Y_RANGE)
    axes.set(xlabel="hidden temperature x", ylabel="surface temperature y")
    axes.axvspan(1e-9, 1 / 8, color="0.5", alpha=0.13, linewidth=0)
    axes.axhspan(1e-9, 1 / 4, color="0.5", alpha=0.13, linewidth=0)
    axes.axvline(1 / 2, color="0.6", linewidth=0.7, linestyle=":")
    for x, name in ((0.011, "frozen"), (0.25, "transition"), (1.45, "babbling")):
        axes.text(
            x, 0.98, name, transform=axes.get_xaxis_transform(), ha="center", va="top", color="0.35", size=7
        )
    for axis, ticks in (
        (axes.xaxis, {0.001: "0.001", 0.01: "0.01", 1 / 8: "1/8", 1 / 2: "1/2", 2: "2"}),
        (axes.yaxis, {0.003: "0.003", 0.01: "0.01", 0.03: "0.03", 0.1: "0.1", 1 / 4: "1/4", 1: "1"}),
    ):
        axis.set_major_locator(FixedLocator(list(ticks)))
        axis.set_ticklabels(list(ticks.values()))
        axis.set_minor_locator(NullLocator())
