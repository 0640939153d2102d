"""Time and peak memory as problems grow: python -m tests.benchmarks.growth

Memory is the rise in the process's peak resident size, so it counts every thread and library.
It needs Linux, where that peak can be reset.
"""

import re
import time
from pathlib import Path

import numpy as np

import gprlearn

from .cells import Cell
from .speed import in_new_process

# What to do with a learned model, and the power of n that its time must grow by.
JOBS = {
    "learn": (lambda model, X: model.learn(model.train_X, model.train_y), 3),
    "lml_gradient": (lambda model, X: model.lml_gradient(), 3),
    "leave_one_out": (lambda model, X: model.leave_one_out(), 3),
    "predict, 2,000 points": (lambda model, X: model.predict(X), 2),
    "update, 1 row": (lambda model, X: model.update(X[:1], [0.0]), 2),
    "predict_mean, 2,000 points": (lambda model, X: model.predict_mean(X), 1),
}


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(job, n, m):
    """Return the seconds and the bytes that one call takes, beyond the model and the queries."""
    call = JOBS[job][0]
    for size in (300, n):  # the first round loads the code
        X, y, queries, len_scale, noise = Cell(job, size, 8, m if size == n else 2000).problem()
        model = gprlearn.GPR(1.7, len_scale, noise).learn(X, y)
        Path("/proc/self/clear_refs").write_text("5")
        before, start = resident("VmRSS"), time.perf_counter()
        call(model, queries)
        seconds = time.perf_counter() - start
    return seconds, resident("VmHWM") - before


def main():
    print("| Job | n = 2,500 | n = 10,000 | power of n, measured (needed) | memory at 10,000 |")
    print("|---|--:|--:|--:|--:|")
    for job, (_, power) in JOBS.items():
        (small, _), (large, peak) = (
            np.median([in_new_process(measure, job, n, 2000) for _ in range(3)], axis=0)
            for n in (2500, 10_000)
        )
        print(
            f"| {job} | {small:.3g} s | {large:.3g} s | {np.log(large / small) / np.log(4):.1f} "
            f"({power}) | {peak / 1e6:.0f} MB = {peak / 8e8:.2f} × 8n² |",
            flush=True,
        )
    seconds, peak = in_new_process(measure, "predict, 2,000 points", 1000, 10**6)
    print(f"\nA million points at n = 1,000: {seconds:.1f} s, {peak / 1e6:.0f} MB with the output.")


if __name__ == "__main__":
    main()
