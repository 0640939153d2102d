"""Time a whole process on the five-point example: python -m tests.benchmarks.startup"""

import os
import subprocess
import sys
import tempfile

from .speed import median_time

DATA = "X, y = [[1, 3], [2, 3], [3, 2], [4, 2], [5, 1]], [2, 4, 1, 5, 3]\n"
OURS = "from gprlearn import GPR\nprint(GPR().learn(X, y).predict([[6, 3]]))"
THEIRS = """from sklearn.gaussian_process import GaussianProcessRegressor
print(GaussianProcessRegressor(optimizer=None).fit(X, y).predict([[6, 3]], return_std=True))"""


def run(script, **environment):
    command = [sys.executable, "-c", DATA + script]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def cold():
    with tempfile.TemporaryDirectory() as empty:
        run(OURS, NUMBA_CACHE_DIR=empty)


def main():
    run(OURS)
    theirs = median_time(lambda: run(THEIRS), seconds=4)
    print("| Whole process | seconds | over scikit-learn |\n|---|--:|--:|")
    print(f"| scikit-learn | {theirs:.2f} | |")
    for label, call in (("warm", lambda: run(OURS)), ("cold", cold)):
        seconds = median_time(call, seconds=4)
        print(f"| gprlearn, {label} compile cache | {seconds:.2f} | {seconds / theirs:.2f} |")


if __name__ == "__main__":
    main()
