# %% [markdown]
# # Solutions 7: choosing hyperparameters

# %%
import numpy as np

from gprlearn import GPR, check

# %% [markdown]
# **7.1** The weights and the factor are those of exercise 6.1.
#
# $$
# \begin{aligned}
# \text{fit} &= -\tfrac{1}{2} y^\top w = -\tfrac{1}{2} (4 \times 3.5056 + 2.7559) = -8.3892 \\
# \text{complexity} &= -(\log 1.5492 + \log 1.1538) = -0.5808 \\
# \text{constant} &= -\log 2\pi = -1.8379
# \end{aligned}
# $$
#
# Their sum is $-10.8079$. The logarithms of $L$ are not halved: by (7.3) they are already half of
# $\log \det K_y$.

# %%
exercise = GPR(theta=2, len_scale=3, noise=0.4).learn([1, 3], [4, -1])
L = [[1.5492, 0], [1.0337, 1.1538]]
assert check(exercise, [0], L=L, weights=[3.5056, -2.7559], lml=-10.8079).ok


def terms(model):
    Ky, y = model.kernel(model.train_X) + model.noise * np.eye(2), model.train_y
    return np.array([-y @ model.weights / 2, -np.log(np.linalg.det(Ky)) / 2, -np.log(2 * np.pi)])


assert terms(exercise).round(4).tolist() == [-8.3892, -0.5808, -1.8379]

# %% [markdown]
# **7.2** The covariance falls to 0.0879. The complexity term gets a little worse, $-0.8748$, but
# the fit gets much better, $-3.6075$, and the LML is $-6.3202$. The fit decides: under the long
# length scale, two readings so close and so different were a great surprise.

# %%
shorter = GPR(theta=2, len_scale=0.8, noise=0.4).learn([1, 3], [4, -1])
Ky = [[2.4, 0.0879], [0.0879, 2.4]]
assert check(shorter, [0], Ky=Ky, weights=[1.6842, -0.4783], lml=-6.3202).ok
assert terms(shorter)[:2].round(4).tolist() == [-3.6075, -0.8748]

# %% [markdown]
# **7.3** With $P[1, 1] = 0.7511$, the mean is $-1 + 2.7559 / 0.7511 = 2.6691$, and the std is
# $\sqrt{1 / 0.7511} = 1.1538$. That is $L_{11}$, the std of the second reading given the first. The
# reading, $-1$, is more than three stds from its prediction.

# %%
first_only = GPR(theta=2, len_scale=3, noise=0.4).learn([1], [4])
assert check(first_only, [3], Ky=2.4, mean=2.6691).ok

mean, std = exercise.leave_one_out()
assert np.round([mean[1], std[1], std[1] ** -2], 4).tolist() == [2.6691, 1.1538, 0.7511]
assert (mean[1] + 1) / std[1] > 3

# %% [markdown]
# **7.4** Apart from the constant, the LML is $-y^2 / (2 K_y) - \tfrac{1}{2} \log K_y$. Its slope is
# $y^2 / (2 K_y^2) - 1 / (2 K_y)$, which is positive below $K_y = y^2$ and negative above. Every way
# of splitting that total between $\theta$ and the noise scores the same, and $\ell$ does not appear
# at all. An optimiser would still return values for all three.


# %%
def lml(theta, len_scale, noise):
    return GPR(theta, len_scale, noise).learn([0], [2]).log_marginal_likelihood()


assert lml(3, 1, 1) > max(lml(2.9, 1, 1), lml(3.1, 1, 1))
assert np.isclose(lml(3, 1, 1), lml(0.5, 70, 3.5))
