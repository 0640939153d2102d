"""Kernels: immutable values that say how strongly two function values vary together.

A kernel only holds its hyperparameters. Its formula is computed twice, on purpose: by plain loops
in `gprlearn.reference`, and by compiled ones in `gprlearn.compiled`.
"""

from .base import Composite, Kernel, Part, Product, Sum, Value
from .builtin import RBF, Constant, Linear, Matern, Periodic, RationalQuadratic
from .user import Custom, custom

__all__ = [
    "RBF",
    "Composite",
    "Constant",
    "Custom",
    "Kernel",
    "Linear",
    "Matern",
    "Part",
    "Periodic",
    "Product",
    "RationalQuadratic",
    "Sum",
    "Value",
    "custom",
]
