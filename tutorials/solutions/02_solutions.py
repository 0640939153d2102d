# %% [markdown]
# # Solutions 2: Ky

# %%
import numpy as np

from gprlearn import GPR, check, kernels

# %% [markdown]
# **2.1** Between the points $d^2 = 1^2 + 2^2 = 5$, so the kernel gives
# $3 \exp(-5 / 12.5) = 2.0110$. The diagonal is $3 + 0.5$.

# %%
exercise = GPR(theta=3, len_scale=2.5, noise=0.5).learn([[0, 0], [1, 2]], [3, 1])
assert check(exercise, [1, 0], Ky=[[3.5, 2.0110], [2.0110, 3.5]]).ok

# %% [markdown]
# **2.2** Readings 0 and 2 share their place but not their errors, so $K_y[0, 2]$ is 3, and not 3.5.

# %%
repeated = GPR(theta=3, len_scale=2.5, noise=0.5).learn([[0, 0], [1, 2], [0, 0]], [3, 1, 2])
mine = [
    [3.5, 2.0110, 3],
    [2.0110, 3.5, 2.0110],
    [3, 2.0110, 3.5],
]
assert check(repeated, [1, 0], Ky=mine).ok

# %% [markdown]
# **2.3** The first added the noise to every cell. The second took 0.5 for a std, and squared it.

# %%
assert check(exercise, [1, 0], Ky=[[3.5, 2.5110], [2.5110, 3.5]]).mistakes == ["noise-everywhere"]
assert check(exercise, [1, 0], Ky=[[3.25, 2.0110], [2.0110, 3.25]]).mistakes == ["noise-squared"]

# %% [markdown]
# **2.4** All of (2.2) stands. Only the value of $\operatorname{Cov}(\varepsilon_i, \varepsilon_i)$
# changes, so each diagonal cell gets its own reading's noise: $K_y[1, 1] = 3 + 2$.

# %%
uneven = GPR(theta=3, len_scale=2.5).learn([[0, 0], [1, 2]], [3, 1], noise=[0.5, 2])
assert check(uneven, [1, 0], Ky=[[3.5, 2.0110], [2.0110, 5]]).ok

# %% [markdown]
# **2.5** Multiplying out gives nine terms. The six that pair different things are 0, by
# independence. That leaves
#
# $$
# \operatorname{Cov}(y_i, y_j)
# = \operatorname{Cov}(f_i, f_j) + \operatorname{Cov}(c, c)
#     + \operatorname{Cov}(\varepsilon_i, \varepsilon_j)
# = k(x_i, x_j) + s^2 + \sigma_n^2 \, I[i, j].
# $$
#
# So $s^2$ is in *every* cell, because every reading shares this error. "Noise everywhere" is the
# right matrix for a different instrument. The package calls this term `kernels.Constant`.

# %%
rng, x, s2, noise = np.random.default_rng(0), [0, 1, 3], 0.7, 0.5
f = GPR(theta=3, len_scale=2.5).sample(x, size=400_000, rng=rng)
offsets = np.sqrt(s2) * rng.standard_normal((len(f), 1))  # one for each experiment
readings = f + offsets + np.sqrt(noise) * rng.standard_normal(f.shape)

Ky = (kernels.RBF(3, 2.5) + kernels.Constant(s2))(x) + noise * np.eye(3)
assert np.allclose(np.cov(readings.T), Ky, atol=0.04)
