# %% [markdown]
# # Solutions 9: from loops to Numba

# %%
import math

import numpy as np
from numba import njit
from scipy.linalg import cho_solve, solve_triangular

from gprlearn import GPR, check, check_code

# %% [markdown]
# **9.1** `Z` has the rows (0, 2, 4) and (0, 2, 1). After column 0, `row` is (1, 1, 9). Column 1
# adds (4, 0, 1), to give (5, 1, 10). Then each cell is $2.5 \exp(-d^2 / 4.5)$.

# %%
Z = np.array([[0, 0], [2, 2], [4, 1]]).T
assert np.cumsum((np.array([[1], [2]]) - Z) ** 2, axis=0).tolist() == [[1, 1, 9], [5, 1, 10]]

exercise = GPR(theta=2.5, len_scale=1.5).learn([[1, 2]], [1])
assert check(exercise, [[0, 0], [2, 2], [4, 1]], K_star=[0.8230, 2.0018, 0.2709]).ok

# %% [markdown]
# **9.2** Every turn over `c` adds to the same cells of `row`. Two threads can read a cell at once,
# and then one overwrites the other's sum. In `cholesky`, row $i$ reads all the earlier rows, which
# another thread may not have finished. Neither raises an error, and both may pass a small test.
#
# **9.3** Ten times the 2,000 points is $10^3$ times the work, so read your milliseconds as seconds.
# It will be somewhat less, since part of your time went on the $n^2$ kernel values. $K_y$ takes 3.2
# GB, so memory often runs out before patience does.

# %%
assert 20_000**2 * 8 == 3.2e9

# %% [markdown]
# **9.4** We use the plain compiled loop here, to keep this page short. `vectorised` takes the same
# arguments. Three details matter: a factor in place of an inverse, a little jitter for when there
# is no noise, and a variance that is stopped at 0 before its root is taken.


# %%
@njit
def fill(X1, X2, theta, len_scale):
    K = np.empty((len(X1), len(X2)))
    for i in range(len(X1)):
        for j in range(len(X2)):
            d2 = 0.0
            for c in range(X1.shape[1]):
                d2 += (X1[i, c] - X2[j, c]) ** 2
            K[i, j] = theta * math.exp(-d2 / (2 * len_scale**2))
    return K


def predict(train_X, train_y, X, theta, len_scale, noise):
    n = len(train_X)
    Ky = fill(train_X, train_X, theta, len_scale) + max(noise, 1e-13 * n * theta) * np.eye(n)
    K_star = fill(train_X, X, theta, len_scale)
    L = np.linalg.cholesky(Ky)
    V = solve_triangular(L, K_star, lower=True)
    variance = theta - (V**2).sum(axis=0)  # the diagonal of K** is theta
    return K_star.T @ cho_solve((L, True), train_y), np.sqrt(np.maximum(variance, 0))


report = check_code(predict)
print(report)
assert report.ok
