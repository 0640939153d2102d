"""One progress bar for every long job."""

import sys
from collections.abc import Iterable
from typing import Any


def progress(
    items: Iterable[Any] | None = None, label: str = "", total: int | None = None, unit: str = "it"
) -> Any:
    """Return a tqdm bar that appears after a second, on a terminal or in a notebook only."""
    from tqdm import tqdm

    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(items, label, total, unit=unit, delay=1, leave=False, disable=not is_watched)
