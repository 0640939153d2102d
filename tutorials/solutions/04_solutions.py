# %% [markdown]
# # Solutions 4: K\*\*

# %%
import numpy as np

from gprlearn import GPR, check

# %% [markdown]
# **4.1** Between the queries $d^2 = 2^2 + 2^2 = 8$, and $3 \exp(-8 / 12.5) = 1.5819$. The diagonal
# is 3, with no noise.

# %%
exercise = GPR(theta=3, len_scale=2.5, noise=0.5).learn([[0, 0], [1, 2]], [3, 1])
queries = [[1, 0], [3, 2]]
assert check(exercise, queries, K_star_star=[[3, 1.5819], [1.5819, 3]]).ok

# %% [markdown]
# **4.2** With $p = 3.5$ and $q = 2.0110$, and $K_*$ from exercise 3.1,
#
# $$
# \begin{aligned}
# A &= \begin{bmatrix} 0.4265 & -0.2451 \\ -0.2451 & 0.4265 \end{bmatrix}
#     \begin{bmatrix} 2.7693 & 1.0604 \\ 2.1784 & 2.1784 \end{bmatrix}
#     = \begin{bmatrix} 0.6473 & -0.0816 \\ 0.2505 & 0.6693 \end{bmatrix} \\
# \Sigma &= \begin{bmatrix} 3 & 1.5819 \\ 1.5819 & 3 \end{bmatrix}
#     - \begin{bmatrix} 2.3383 & 1.2321 \\ 1.2321 & 1.3715 \end{bmatrix}
#     = \begin{bmatrix} 0.6617 & 0.3498 \\ 0.3498 & 1.6285 \end{bmatrix}
# \end{aligned}
# $$
#
# The matrix subtracted is $K_*^\top A$. It must come out symmetric, which is a useful check. The
# stds are 0.8134 and 1.2761.

# %%
Ky_inv, cov = [[0.4265, -0.2451], [-0.2451, 0.4265]], [[0.6617, 0.3498], [0.3498, 1.6285]]
assert check(exercise, queries, Ky_inv=Ky_inv, cov=cov, std=[0.8134, 1.2761]).ok

K_star = exercise.kernel(exercise.train_X, queries)
A = np.linalg.solve(exercise.kernel(exercise.train_X) + 0.5 * np.eye(2), K_star)
assert A.round(4).tolist() == [[0.6473, -0.0816], [0.2505, 0.6693]]
assert (K_star.T @ A).round(4).tolist() == [[2.3383, 1.2321], [1.2321, 1.3715]]

# %% [markdown]
# **4.3** The term $K_*^\top K_y^{-1} K_*$ equals $A^\top K_y A$, the covariance matrix of
# $A^\top y$. Its diagonal holds variances, which are never negative. So subtracting it cannot raise
# a std above the prior's $\sqrt{3}$. The classmate added it.

# %%
assert check(exercise, queries, std=[2.3105, 2.0908]).mistakes == ["variance-sign"]

# %% [markdown]
# **4.4** Each of the $n$ shares is $\theta / (n \theta + \sigma_n^2)$, and each cell of $K_*$ is
# $\theta$. So
#
# $$
# \Sigma = \theta - \frac{n \theta^2}{n \theta + \sigma_n^2}
# = \frac{\theta \sigma_n^2}{n \theta + \sigma_n^2}.
# $$
#
# For large $n$ this is $\sigma_n^2 / n$, the familiar variance of an average, and it tends to 0.
# The next reading has the variance $\Sigma + \sigma_n^2$, which tends to $\sigma_n^2$.

# %%
for n in (1, 4, 100):
    model = GPR(theta=3, len_scale=2.5, noise=0.5).learn(np.zeros(n), np.ones(n))
    variance = 3 * 0.5 / (n * 3 + 0.5)
    assert np.allclose(model.predict([0]).std ** 2, variance)
    assert np.allclose(model.predict([0], include_noise=True).std ** 2, variance + 0.5)
