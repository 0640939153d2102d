"""The one figure that the command line draws of a model, whatever its number of columns."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..inputs import Array
from . import style
from .curves import posterior
from .surfaces import maps
from .view import View

MAX_SLICES, MAX_MARKED = 12, 50
_QUERY: dict[str, Any] = {"marker": "D", "color": style.VERMILION, "mec": "white", "ms": 8}


def overview(model: Any, queries: Array | None, target: str) -> Figure:
    """Draw a curve for one column, maps for two, and a slice along each of more."""
    view = View(model, [0], None)
    d = view.X.shape[1]
    queries = np.empty((0, d)) if queries is None else queries
    everything = np.vstack([view.X, queries])
    marked = queries if len(queries) <= MAX_MARKED else queries[:0]
    spans = []
    for c in range(d):
        (low, high), room = view.span(c, None), 0.04 * np.ptp(everything[:, c])
        spans.append(
            (min(low, everything[:, c].min() - room), max(high, everything[:, c].max() + room))
        )

    if d == 2:
        figure = Figure((12.5, 5), layout="constrained")
        axes = maps(model, figure.subplots(1, 2), limits=(spans[0], spans[1]))
        for ax, name in zip(axes, ("Mean", "Std"), strict=True):
            ax.plot(*marked.T, linestyle="", zorder=5, **_QUERY)
            ax.title.set_text(f"{name} of {target}")
        return figure

    count = min(d, MAX_SLICES)
    across, down = min(count, 3), math.ceil(count / 3)
    figure = Figure((9.5, 5.5) if d == 1 else (15, 0.5 + 4 * down), layout="constrained")
    for c in range(count):
        ax = posterior(model, figure.add_subplot(down, across, c + 1), limits=spans[c], column=c)
        style.label(ax, ax.get_xlabel(), target)
        ax.legend().remove()  # one under the figure serves all the panels, and hides nothing
    if d > 1:
        which = "each feature" if count == d else f"the first {count} of {d} features"
        figure.suptitle(f"Along {which}, with the others at their medians", size=style.FONT + 2)
    elif len(marked):
        means = view.predictor.predict(marked).mean
        ax.plot(marked, means, linestyle="", zorder=5, label="predicted", **_QUERY)
    handles = ax.get_legend_handles_labels()
    figure.legend(
        *handles, loc="outside lower center", ncols=5, fontsize=style.SMALL, frameon=False
    )
    return figure
