# %% [markdown]
# # Solutions 8: kernels and real data

# %%
import numpy as np

from gprlearn import GPR, check, datasets, kernels, reference

# %% [markdown]
# **8.1** With $k = 2 \min(x, x')$,
#
# $$
# K_y = \begin{bmatrix} 2 & 2 \\ 2 & 8 \end{bmatrix}, \qquad
# K_* = \begin{bmatrix} 2 \\ 4 \end{bmatrix}, \qquad K_{**} = 4, \qquad
# A = \begin{bmatrix} 2/3 \\ 1/3 \end{bmatrix}.
# $$
#
# Those are the shares of a straight line between the readings. The mean is $11/3$, and the variance
# is $4 - 8/3 = 4/3$. Note that $K_{**}$ is not $\theta$: this kernel's variance grows with $x$.


# %%
@kernels.custom
def RandomWalk(x1, x2, theta=1.0):
    return theta * min(x1[0], x2[0])


exercise = reference.GPR(kernel=RandomWalk(theta=2.0)).learn([1, 4], [3, 5])
Ky, K_star = [[2, 2], [2, 8]], [2, 4]
assert check(exercise, [2], Ky=Ky, K_star=K_star, K_star_star=4, mean=11 / 3, variance=4 / 3).ok
assert np.allclose(np.linalg.solve(Ky, K_star), [2 / 3, 1 / 3])

# %% [markdown]
# **8.2** By linearity and independence, $\operatorname{Cov}(a x + b, a x' + b) = 2 x x' + 3$. So
#
# $$
# K_y = \begin{bmatrix} 5.5 & 7 \\ 7 & 11.5 \end{bmatrix}, \qquad
# K_* = \begin{bmatrix} 11 \\ 19 \end{bmatrix}, \qquad K_{**} = 35.
# $$
#
# The mean is 4.8772, and the std 1.8305. This GP is Bayesian linear regression.

# %%
line = GPR(kernel=kernels.Linear(2) + kernels.Constant(3), noise=0.5).learn([1, 2], [2, 3])
Ky = [[5.5, 7], [7, 11.5]]
assert check(line, [4], Ky=Ky, K_star=[11, 19], K_star_star=35, mean=4.8772, std=1.8305).ok

# %% [markdown]
# **8.3** The query 2 is half a period away, so the sine is 1 and
# $K_* = 2 \exp(-2 / 2.25) = 0.8222$. The query 100 is a whole number of periods away, so the sine
# is 0 and $K_* = 2$. To this kernel, 100 is the very place that was measured.

# %%
yearly = GPR(kernel=kernels.Periodic(2, 1.5, period=4), noise=0.5).learn([0], [3])
assert check(yearly, [2, 100], K_star=[0.8222, 2], mean=[0.9867, 2.4], std=[1.3151, 0.6325]).ok

# %% [markdown]
# **8.4** It predicts nearly its constant prior mean. Five centuries is several length scales even
# for the trend, so $K_*$ has all but vanished, as in tutorial 5. With `mean="linear"` it returns to
# a straight line instead, which is over 800 ppm by then. Neither is evidence about the year 2500:
# that far out, you get back what you assumed. We show it with the textbook's values for this
# kernel, which need no tuning.

# %%
years, ppm = datasets.co2()
past = years[:, 0] < 1992
for mean in ("constant", "linear"):
    model = GPR(kernel=datasets.co2_kernel(), noise=0.19**2, mean=mean)
    forecast = model.learn(years[past], ppm[past]).predict_mean([2500])
    print(f"{mean}: {forecast[0]:.0f} ppm")
    assert np.allclose(forecast, model.prior_mean([2500]), atol=0.5)
assert forecast > 800
