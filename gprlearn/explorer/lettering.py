"""Fixed-width text drawn as outlines.

Matplotlib lays out and rasterises ordinary text letter by letter, which would take most of each
frame. Outlines are looked up once for each character, and drawn in one call.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import IdentityTransform
from numpy.typing import ArrayLike

_ADVANCE, _LEADING, _HEIGHT = 0.602, 1.6, 0.73  # of DejaVu Sans Mono, as shares of the font size


class Lettering(PathCollection):
    """Any number of strings, each at a place in an axes' data coordinates."""

    def __init__(self, ax: Axes, is_centred: bool) -> None:
        super().__init__([], offset_transform=ax.transData, linewidths=0, snap=False)
        self.set_transform(IdentityTransform())
        ax.add_collection(self, autolim=False)
        self.set_clip_on(False)
        self.is_centred = is_centred
        self.strings: Sequence[str] = ()

    def write(self, strings: Sequence[str], places: ArrayLike, size: float, colours: Any) -> None:
        """Replace what is written. `size` is in points."""
        self.strings = strings
        self.set_paths([self._outline(string) for string in strings])
        self.set(offsets=np.reshape(places, (-1, 2)), sizes=[size**2], facecolor=colours)

    def _outline(self, string: str) -> Path:
        origin = np.array([len(string) * _ADVANCE, _HEIGHT]) / 2 * self.is_centred
        placed = [
            (_glyph(letter), np.array([i * _ADVANCE, -row * _LEADING]) - origin)
            for row, line in enumerate(string.split("\n"))
            for i, letter in enumerate(line)
            if letter != " "
        ]
        vertices = np.concatenate([glyph.vertices + shift for glyph, shift in placed])
        return Path(vertices, np.concatenate([glyph.codes for glyph, _ in placed]))


@cache
def _glyph(letter: str) -> Any:
    return TextPath((0, 0), letter, size=1, prop=FontProperties("DejaVu Sans Mono"), usetex=False)
