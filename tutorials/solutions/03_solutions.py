# %% [markdown]
# # Solutions 3: K\*

# %%
import numpy as np

from gprlearn import GPR, check

# %% [markdown]
# **3.1** Two readings and three queries make a $2 \times 3$ matrix. The squared distances are 1, 13
# and 0 from the first point, and 4, 4 and 5 from the second. Each goes into $3 \exp(-d^2 / 12.5)$.
# The last query is a training point, and still gets 3, with no noise.

# %%
exercise = GPR(theta=3, len_scale=2.5, noise=0.5).learn([[0, 0], [1, 2]], [3, 1])
queries = [[1, 0], [3, 2], [0, 0]]

K_star = [[2.7693, 1.0604, 3], [2.1784, 2.1784, 2.0110]]
assert np.allclose(K_star, 3 * np.exp(-np.array([[1, 13, 0], [4, 4, 5]]) / 12.5), atol=5e-5)
assert check(exercise, queries, K_star=K_star).ok

# %% [markdown]
# **3.2** The equations are $3.5 w_0 + 2.0110 w_1 = 3$ and $2.0110 w_0 + 3.5 w_1 = 1$, which give
# $w_0 = 1.0345$ and $w_1 = -0.3087$. Each mean uses one *column* of $K_*$. The first is
# $2.7693 \times 1.0345 - 2.1784 \times 0.3087$. By (3.10) the last is also
# $3 - 0.5 \times 1.0345 = 2.4828$.

# %%
assert check(exercise, queries, weights=[1.0345, -0.3087], mean=[2.1925, 0.4245, 2.4828]).ok
assert np.isclose(3 - 0.5 * 1.0345, 2.4828, atol=1e-4)

# %% [markdown]
# **3.3** The classmate used the rows of $K_*$, and so found $K_* w$ in place of $K_*^\top w$. Test
# your own code with $n \ne m$, where this slip cannot hide.

# %%
report = check(exercise, queries[:2], weights=[1.0345, -0.3087], mean=[2.5376, 1.5812])
assert report.mistakes == ["k-star-transposed"]

# %% [markdown]
# **3.4** Every kernel value is $\theta$. If each share is $a$, a row of $K_y A = K_*$ reads
# $(n \theta + \sigma_n^2) a = \theta$. With $\bar{y}$ for the average reading, the mean is
#
# $$
# \mu = a \sum_i y_i = \frac{n \theta}{n \theta + \sigma_n^2} \, \bar{y}.
# $$
#
# It is the average, shrunk towards the prior's 0, and the shrinking fades as $n$ grows. The factor
# $K_y^{-1}$ has turned a sum into an average.

# %%
y = np.array([2.0, 3.5, 2.6, 3.1])
mean = GPR(theta=3, len_scale=2.5, noise=0.5).learn([0, 0, 0, 0], y).predict([0]).mean
assert np.allclose(mean, 4 * 3 / (4 * 3 + 0.5) * y.mean())
