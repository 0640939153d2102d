# %% [markdown]
# # Solutions 5: the whole calculation by hand

# %%
import numpy as np

from gprlearn import GPR, check, datasets, explain

# %% [markdown]
# **5.1** The mean is 3.2893, and the std 0.7119. Every step is written out below.

# %% tags=["hide-output"]
exercise = GPR(theta=2, len_scale=3, noise=0.4).learn([1, 3], [4, -1])
report = check(
    exercise,
    [0],
    Ky=[[2.4, 1.6015], [1.6015, 2.4]],
    K_star=[1.8919, 1.2131],
    K_star_star=2,
    Ky_inv=[[0.7511, -0.5012], [-0.5012, 0.7511]],
    weights=[3.5056, -2.7559],
    mean=3.2893,
    variance=0.5068,
    std=0.7119,
)
assert report.ok
explain(exercise, [0])

# %% [markdown]
# **5.2** Keep all three matrices, the inverse and the std. The targets less the prior mean are 2.5
# and $-2.5$, so the weights are $\pm 2.5 \times (0.7511 + 0.5012) = \pm 3.1308$. The mean is
# $1.5 + 3.1308 \times (1.8919 - 1.2131) = 3.6253$.

# %%
with_prior = GPR(theta=2, len_scale=3, noise=0.4, mean=1.5).learn([1, 3], [4, -1])
assert check(with_prior, [0], weights=[3.1308, -3.1308], mean=3.6253, std=0.7119).ok

# %% [markdown]
# **5.3** The squared distances are 4, 1, 1, 2 and 8. Multiply each $\exp(-d^2 / 2)$ by its weight
# and add, to get 2.9657. This query is among the data, and its answer is among the targets.

# %%
model = GPR(theta=1, len_scale=1, noise=0).learn(*datasets.five_points())
K_star = np.exp(-np.array([4, 1, 1, 2, 8]) / 2)
assert check(model, [3, 3], K_star=K_star, mean=2.9657).ok

# %% [markdown]
# **5.4** The query is training point 3, and there is no noise, so $K_*$ is column 3 of $K_y$. Then
# $K_y A = K_*$ is solved by a share of 1 for that point and 0 for the others. The mean is its
# target, 5, and the variance is $1 - 1 = 0$.

# %%
work = explain(model, [4, 2])
assert np.allclose((work.Ky_inv @ work.K_star).ravel(), [0, 0, 0, 1, 0])
assert np.allclose(work.mean, 5) and np.allclose(work.variance, 0)
