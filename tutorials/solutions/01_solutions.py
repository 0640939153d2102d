# %% [markdown]
# # Solutions 1: from two correlated numbers to a function

# %%
import numpy as np

from gprlearn import GPR, check

# %% [markdown]
# **1.1** Here $d^2 = 4$ and $2\ell^2 = 12.5$. Both variances are $\theta = 3$, and the covariance
# is $3 \exp(-4 / 12.5) = 2.1784$. By (1.5),
#
# $$
# \text{mean} = \frac{2.1784}{3} \times 2 = 1.4523, \qquad
# \text{variance} = 3 - \frac{2.1784^2}{3} = 1.4181, \qquad \text{std} = 1.1908.
# $$

# %%
exercise = GPR(theta=3, len_scale=2.5, noise=0).learn([1], [2])
assert check(exercise, [3], Ky=3, K_star=2.1784, K_star_star=3, mean=1.4523).ok
assert check(exercise, [3], variance=1.4181, std=1.1908).ok

# %% [markdown]
# **1.2** The classmate divided by $\ell^2$ and not by $2\ell^2$: $3 \exp(-4 / 6.25) = 1.5819$. The
# rest follows correctly from that.

# %%
report = check(exercise, [3], K_star=1.5819, mean=1.0546, std=1.4717)
assert report.mistakes == ["missing-half"] and list(report.follows) == ["mean", "std"]

# %% [markdown]
# **1.3** The mean is the observation times the correlation $\rho = \exp(-d^2 / 2\ell^2)$. That is
# one half at $d = \ell \sqrt{2 \log 2} = 2.9435$. The variance is $\theta (1 - \rho^2)$, so three
# quarters of it is left: the doubt returns faster than the mean fades.

# %%
d = 2.5 * np.sqrt(2 * np.log(2))
mean, std = exercise.predict([1 + d])
assert d.round(4) == 2.9435 and np.allclose(mean, 2 / 2) and np.allclose(std**2, 0.75 * 3)

# %% [markdown]
# **1.4** By linearity,
#
# $$
# \operatorname{Var}(b - g a)
# = \operatorname{Var}(b) - 2 g \operatorname{Cov}(a, b) + g^2 \operatorname{Var}(a).
# $$
#
# This is an upward parabola in $g$. Its slope,
# $-2 \operatorname{Cov}(a, b) + 2 g \operatorname{Var}(a)$, is zero at (1.3).

# %%
var_a, var_b, cov_ab = 2.0, 3.0, 1.2
g = np.linspace(-2, 2, 401)
assert np.isclose(g[np.argmin(var_b - 2 * g * cov_ab + g**2 * var_a)], cov_ab / var_a)
