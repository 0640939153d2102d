# %% [markdown]
# # Solutions 6: why not invert

# %%
import numpy as np

from gprlearn import GPR, check, explain

# %% [markdown]
# **6.1** $K_y$ has 2.4 on its diagonal and 1.6015 off it, and $K_*$ holds 1.8919 and 1.2131.
#
# | Step | First | Then |
# |---|---|---|
# | factor | $L_{00} = \sqrt{2.4} = 1.5492$ | $L_{10} = 1.6015 / L_{00} = 1.0337$, $L_{11} = \sqrt{2.4 - L_{10}^2} = 1.1538$ |
# | $L z = y$ | $z_0 = 4 / L_{00} = 2.5820$ | $z_1 = (-1 - L_{10} z_0) / L_{11} = -3.1799$ |
# | $L^\top w = z$ | $w_1 = z_1 / L_{11} = -2.7559$ | $w_0 = (z_0 - L_{10} w_1) / L_{00} = 3.5056$ |
# | $L V = K_*$ | $V_0 = 1.8919 / L_{00} = 1.2212$ | $V_1 = (1.2131 - L_{10} V_0) / L_{11} = -0.0428$ |
#
# The mean is 3.2893 as before, and the variance is $2 - 1.2212^2 - 0.0428^2 = 0.5068$.

# %%
exercise = GPR(theta=2, len_scale=3, noise=0.4).learn([1, 3], [4, -1])
L = [[1.5492, 0], [1.0337, 1.1538]]
assert check(exercise, [0], L=L, weights=[3.5056, -2.7559], mean=3.2893, variance=0.5068).ok

work = explain(exercise, [0], method="cholesky")
assert np.linalg.solve(work.L, [4, -1]).round(4).tolist() == [2.5820, -3.1799]
assert np.linalg.solve(work.L, work.K_star[:, 0]).round(4).tolist() == [1.2212, -0.0428]

# %% [markdown]
# **6.2** Keep all of it, since by equation (6.2) no row depends on a later one. The new row of
# $K_y$ is 1.2131, 1.8919 and 2.4, so
#
# $$
# \begin{aligned}
# L_{20} &= 1.2131 / 1.5492 = 0.7830 \\
# L_{21} &= (1.8919 - 0.7830 \times 1.0337) / 1.1538 = 0.9381 \\
# L_{22} &= \sqrt{2.4 - 0.7830^2 - 0.9381^2} = 0.9522.
# \end{aligned}
# $$
#
# This is how `model.update` adds a reading without starting again.

# %%
three = GPR(theta=2, len_scale=3, noise=0.4).learn([1, 3, 4], [4, -1, 0])
L = [[1.5492, 0, 0], [1.0337, 1.1538, 0], [0.7830, 0.9381, 0.9522]]
assert check(three, [0], L=L).ok
assert np.allclose(exercise.update([4], [0]).weights, three.weights)

# %% [markdown]
# **6.3** The directions $(1, 1)$ and $(1, -1)$ give $2.4 \pm 1.6015$, so $\kappa = 5.01$. At one
# place they give $2.4 \pm 2$, so $\kappa = 4.4 / 0.4 = 11$: the small eigenvalue is exactly the
# noise. Without noise it is 0, and $\kappa$ is infinite.

# %%
assert np.allclose(np.linalg.eigvalsh(work.Ky), [2.4 - 1.6015, 2.4 + 1.6015], atol=5e-5)
assert np.linalg.cond(work.Ky).round(2) == 5.01
assert np.isclose(np.linalg.cond(exercise.kernel([1, 1]) + 0.4 * np.eye(2)), 11)
