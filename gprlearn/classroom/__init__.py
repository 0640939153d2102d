"""Problem sets: different numbers for each student, marked with follow-through.

`design` says what is asked, `drawing` finds the numbers, and `manifest` keeps them. `hand_ins`
reads the answers, `credit` marks one student, and `pages` sets all that is printed.
"""

from .assigning import assign
from .marking import mark
from .practising import practice

__all__ = ["assign", "mark", "practice"]
