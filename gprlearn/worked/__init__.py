"""Worked solutions: a prediction with all of its arithmetic shown.

`steps` is the calculation, and `rounding` what a pencil does to it. `cells` and `kernel_cells` give
each value's arithmetic, `narrative` puts that in order, and `plain` and `typeset` set it.
"""

from .solution import Solution, explain

__all__ = ["Solution", "explain"]
