"""The plane of the two temperatures, on which texts and treebanks are placed."""

from .._core import babbling_x, freezing_x, freezing_y
from .panel import Panel

X_RANGE, Y_RANGE = (1e-3, 4.0), (2e-3, 4.0)


def draw_plane(panel: Panel, title: str) -> None:
    """Shades the frozen side of each transition."""
    axes = panel.frame("x", "y", "xy", xlim=X_RANGE, ylim=Y_RANGE, title=title).axes
    axes.axvspan(1e-9, freezing_x, color="0.5", alpha=0.13, linewidth=0)
    axes.axhspan(1e-9, freezing_y, color="0.5", alpha=0.13, linewidth=0)
    axes.axvline(babbling_x, color="0.6", linewidth=0.7, linestyle=":")
    for x, name in ((0.011, "frozen"), (0.25, "transition"), (1.45, "babbling")):
        axes.text(
            x, 0.98, name, transform=axes.get_xaxis_transform(), ha="center", va="top", color="0.35", size=7
        )
    axes.set_xticks([0.001, 0.01, freezing_x, babbling_x, 2], ["0.001", "0.01", "1/8", "1/2", "2"])
    axes.set_yticks([0.003, 0.01, 0.03, 0.1, freezing_y, 1], ["0.003", "0.01", "0.03", "0.1", "1/4", "1"])
