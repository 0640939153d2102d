"""One gate that decides how many threads a job gets.

Each loop is written once, as a serial function that claims tiles of the job until none are left.
The parallel driver just runs that function on several threads.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import prange

from .jit import Counter, Entry, inner
from .lanes import WIDTH
from .machine import call_compiled, give_way, observe

# Work is counted in floating-point operations of a matrix product.
PARALLEL_WORK = 2e6  # about 20 µs: less than this does not repay waking a thread
LONG_WORK = 5e10  # about half a second: more than this should not keep Ctrl-C waiting
TILE_ENTRIES = 2**23  # all the threads' tiles together stay within 67 MB

_pool = threading.Lock()  # Numba's workqueue layer aborts if two Python threads enter it
# GNU OpenMP kills a forked child that uses it, so a child stays serial.
_forked = (
    multiprocessing.parent_process() is not None and multiprocessing.get_start_method() == "fork"
)


def workers_for(work: float) -> int:
    """Return the number of threads that a job of this size should be shared among."""
    if work < PARALLEL_WORK or _forked:
        return 1
    _start_pool()
    threads = int(numba.get_num_threads())  # all of them wake, so all must earn it
    return threads if 2 * work >= PARALLEL_WORK * threads else 1


def tile_height(n: int, rows: int, work: float) -> int:
    """Return how many of `rows` vectors of length n a thread should take at a time.

    A taller tile fetches the n × n matrix less often, which matters once that outgrows the cache;
    for a tiny n, it saves claiming tiles all the time. Each thread should still get several.
    """
    wanted, share = max(n // 600, 200 // n), WIDTH * workers_for(work)
    return WIDTH * max(1, min(wanted, TILE_ENTRIES // (n * share), rows // (8 * share)))


class Loop(Entry):
    """A serial function `loop(counter, ...)` that can be run on several threads at once."""

    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function)
        # Each loop gets its own copy of the driver, for its own types, in a cache file of its own.
        drive = FunctionType(_drive.__code__, globals())
        drive.__qualname__ = f"drive{function.__name__}"
        self.driver = Entry(drive, parallel=True)
        self.driver.signature = (numba.int64, numba.int64, numba.types.Tuple(self.signature))

    def run(self, work: float, *arguments: Any) -> None:
        """Run it to the end, on as many threads as this much work deserves."""
        counter, workers = np.zeros(1, np.int64), workers_for(work)
        if work < LONG_WORK:
            self._run_on(workers, counter, arguments)
            return
        # Machine code never looks for Ctrl-C, so this thread stays behind in Python to hear it.
        with ThreadPoolExecutor(1) as aside:
            try:
                aside.submit(self._run_on, workers, counter, arguments).result()
            finally:
                counter[0] = np.iinfo(np.int64).max  # no tile is left to claim

    def _run_on(self, workers: int, counter: Counter, arguments: tuple[Any, ...]) -> None:
        if workers == 1 or not _pool.acquire(blocking=False):  # another job may have the pool
            self.compiled(counter, *arguments)
            return
        try:
            self.driver.compiled(workers, self.address, (counter, *arguments))
        finally:
            _pool.release()


def _drive(workers: int, address: int, arguments: tuple[Any, ...]) -> None:
    # Calling by address spares compiling each loop a second time, as a part of this one.
    for _ in prange(workers):
        call_compiled(address, arguments)


@inner
def wait_past(progress: Counter, done: int) -> int:
    """Wait until another thread has published a progress[0] over `done`, and return it."""
    while observe(progress) <= done:
        give_way()
    return observe(progress)  # type: ignore[no-any-return]


@cache
def _start_pool() -> None:
    """Load Numba's threading layer so that its idle threads soon sleep.

    Spinning for long, they would slow the user's next matrix product tenfold; not at all, and each
    loop of a job would have to wake them. OpenMP reads the settings once, as it loads, so the
    environment is put back at once.
    """
    ours = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "3000"}  # about 50 µs
    if ours.keys() & os.environ.keys():  # the user has chosen
        ours = {}
    os.environ.update(ours)
    try:
        numba.get_num_threads()
    finally:
        for name in ours:
            del os.environ[name]


def _after_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
