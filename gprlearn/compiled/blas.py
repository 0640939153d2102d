"""Keep BLAS's threads out of our way: two pools that want the same cores stall each other."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_limit = threading.Lock()
_blas_users = 0
_blas_threads: list[int] = []


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before it can be found)

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The last caller to leave restores what the first one found."""
    global _blas_users
    with _limit:
        if _blas_users == 0:
            _blas_threads[:] = [library.get_num_threads() for library in _blas_libraries()]
            _set_blas_threads([1] * len(_blas_threads))
        _blas_users += 1
    try:
        yield
    finally:
        with _limit:
            _blas_users -= 1
            if _blas_users == 0:
                _set_blas_threads(_blas_threads)


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_blas_libraries(), counts, strict=True):
        library.set_num_threads(count)


def _after_fork() -> None:
    """Forget the threads that did not come along, and whatever they held."""
    global _limit, _blas_users
    _limit = threading.Lock()
    if _blas_users:
        _blas_users = 0
        _set_blas_threads(_blas_threads)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
