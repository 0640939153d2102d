"""One gate that decides how many threads a job gets.

Each loop is written once, as a serial function that claims tiles of the job until none are left.
The parallel driver just runs that function on several threads. BLAS is held to one thread
meanwhile, since two pools that want the same cores stall each other.
"""

import multiprocessing
import os
import threading
from functools import cache, cached_property
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import prange
from threadpoolctl import ThreadpoolController

from . import blas  # noqa: F401 (it must be loaded before its threads can be found)
from .jit import Entry

# Work is counted in floating-point operations of a matrix product.
PARALLEL_WORK = 4e6  # about 0.1 ms: less than this does not repay waking a thread
TINY_WORK = 1e4  # BLAS starts no threads of its own for so little
TALLEST = 512  # rows in a tile: enough for a matrix product to run at full speed

_pool = threading.Lock()  # Numba's workqueue layer aborts if two Python threads enter it
_limit = threading.Lock()
_blas_users = 0
_blas_threads: list[int] = []
# GNU OpenMP kills a forked child that uses it, so a child stays serial.
_forked = (
    multiprocessing.parent_process() is not None and multiprocessing.get_start_method() == "fork"
)


class team:
    """`with team(work) as workers:` lends that many threads, each with a single-threaded BLAS."""

    def __init__(self, work: float) -> None:
        self.work = work

    def __enter__(self) -> int:
        if self.work >= TINY_WORK:
            _hold_blas()
        self.has_pool = self.work >= PARALLEL_WORK and not _forked and _pool.acquire(blocking=False)
        if not self.has_pool:
            return 1
        try:
            _start_pool()
            return int(numba.get_num_threads())
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        if self.has_pool:
            _pool.release()
        if self.work >= TINY_WORK:
            _release_blas()


def tile_height(rows: int, workers: int, tallest: int = TALLEST) -> int:
    """Return a height that cuts `rows` into equal tiles, the same number for each worker."""
    tiles = workers * -(-rows // (workers * tallest))
    return 8 * -(-rows // (8 * tiles))


def strip_height(rows: int, workers: int) -> int:
    """Return a height for the strips of a triangle. They differ in size, so cut several each."""
    return min(TALLEST, max(32, 8 * -(-rows // (32 * workers))))


class Loop(Entry):
    """A serial function `work(counter, ...)` that can be run on several threads at once."""

    def run(self, workers: int, *arguments: Any) -> None:
        """Run it on `workers` threads, which a `team` has lent."""
        counter = np.zeros(1, np.int64)
        if workers == 1:
            self.compiled(counter, *arguments)
        else:
            self.driver.compiled(workers, (counter, *arguments))

    @cached_property
    def driver(self) -> Entry:
        """The `@njit(parallel=True)` twin of this loop."""
        # Numba cannot cache a function that is passed another, so each loop gets its own copy
        # of the driver, in which the global name `work` means that loop.
        names = {"work": self.compiled, "prange": prange, "__name__": __name__}
        copy = FunctionType(_drive.__code__, names)
        copy.__qualname__ = f"drive_{self.function.__name__}"
        driver = Entry(copy, parallel=True)
        driver.signature = lambda: (numba.int64, numba.types.Tuple(self.signature()))  # type: ignore
        return driver


def _drive(workers: int, arguments: tuple[Any, ...]) -> None:
    for _ in prange(workers):
        work(*arguments)  # type: ignore[name-defined]  # noqa: F821


@cache
def _start_pool() -> None:
    """Load Numba's threading layer so that its idle threads sleep instead of spinning.

    Spinning threads would slow the user's next matrix product tenfold. OpenMP reads the setting
    once, as it loads, so the environment is put back at once.
    """
    is_ours = "OMP_WAIT_POLICY" not in os.environ
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    try:
        numba.get_num_threads()
    finally:
        if is_ours:
            del os.environ["OMP_WAIT_POLICY"]


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _hold_blas() -> None:
    global _blas_users
    with _limit:
        if _blas_users == 0:
            _blas_threads[:] = [library.get_num_threads() for library in _blas_libraries()]
            for library in _blas_libraries():
                library.set_num_threads(1)
        _blas_users += 1


def _release_blas() -> None:
    global _blas_users
    with _limit:
        _blas_users -= 1
        if _blas_users == 0:  # the last one out restores what the first one found
            for library, threads in zip(_blas_libraries(), _blas_threads, strict=True):
                library.set_num_threads(threads)


def _after_fork() -> None:
    """Forget the threads that did not come along, and whatever they held."""
    global _forked, _limit, _blas_users
    _forked, _limit = True, threading.Lock()
    if _blas_users:
        _blas_users = 1
        _release_blas()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
