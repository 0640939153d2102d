"""Time whole processes, beside scikit-learn: python -m tests.benchmarks.startup"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from .cells import Cell
from .speed import median_time

DATA = "X, y = [[1, 3], [2, 3], [3, 2], [4, 2], [5, 1]], [2, 4, 1, 5, 3]\n"
OURS = DATA + "from gprlearn import GPR\nprint(GPR().learn(X, y).predict([[6, 3]]))"
IMPORT = "from sklearn.gaussian_process import GaussianProcessRegressor as GP\n"
THEIRS = DATA + IMPORT + "print(GP(optimizer=None).fit(X, y).predict([[6, 3]], return_std=True))"

COMMAND = "-m gprlearn predict data.csv --query query.csv --theta 1 --len-scale 1 --noise 0.1"
SCRIPT = f"""{IMPORT}import sys, numpy as np
data, X = (np.loadtxt(name, delimiter=",", skiprows=1) for name in ("data.csv", "query.csv"))
mean, std = GP(alpha=0.1, optimizer=None).fit(data[:, :-1], data[:, -1]).predict(X, return_std=True)
table = np.column_stack([X, mean, std, mean - 1.96 * std, mean + 1.96 * std])
np.savetxt(sys.stdout, table, delimiter=",")"""


def run(folder, *arguments, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    subprocess.run(command, check=True, capture_output=True, cwd=folder, env=environment)


def cold(folder):
    run(folder, "-c", OURS, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))


def main():
    with tempfile.TemporaryDirectory() as folder:
        X, y, queries, _, _ = Cell("predict", 1409, 3, 50_000).problem()
        save = partial(np.savetxt, fmt="%.6f", delimiter=",", comments="")
        save(f"{folder}/data.csv", np.column_stack([X, y]), header="a,b,c,y")
        save(f"{folder}/query.csv", queries, header="a,b,c")
        python = partial(partial, run, folder)
        cells = {
            "five points, warm compile cache": (python("-c", OURS), python("-c", THEIRS)),
            "five points, cold compile cache": (partial(cold, folder), python("-c", THEIRS)),
            "`gprlearn predict`, n=1409 m=50000": (python(*COMMAND.split()), python("-c", SCRIPT)),
            "`gprlearn demo --steps`": (python("-m", "gprlearn", "demo", "--steps"),),
        }
        print("| Whole process, seconds | gprlearn | sklearn | ratio |\n|---|--:|--:|--:|")
        for label, calls in cells.items():
            ours, *theirs = (median_time(call, seconds=4) for call in calls)
            rest = f"{theirs[0]:.2f} | {theirs[0] / ours:.2f}" if theirs else "|"
            print(f"| {label} | {ours:.2f} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
