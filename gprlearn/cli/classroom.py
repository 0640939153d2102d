"""`gprlearn assign`, `mark` and `practice`: problems to work by hand."""

import argparse
from pathlib import Path
from typing import Any

from . import options

DESIGN = ("seed", "points", "columns", "queries", "steps", "prior_mean")


def register(commands: Any) -> None:
    """Add `assign`, `mark` and `practice`."""
    parser = commands.add_parser(
        "assign",
        help="write a problem set, with different numbers for each student",
        description="Write a sheet and a worked solution for each student. If DIR already holds "
        "a set, add the students who are new to it, and keep the others' problems.",
        epilog="Example: gprlearn assign roster.csv --out week1",
    )
    add = parser.add_argument
    add("roster", type=Path, metavar="ROSTER", help="a table with a column named student")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder of the set")
    _add_design(parser)
    parser.set_defaults(run=run_assign)

    parser = commands.add_parser(
        "mark",
        help="mark a problem set, with follow-through and feedback",
        description="Mark a table of answers, and write the marks, a feedback page for each "
        "student and a class summary. Earlier marks in OUT are moved aside, not replaced.",
        epilog="Example: gprlearn mark week1 answers.csv --out week1-marks",
    )
    add = parser.add_argument
    add("problem_set", type=Path, metavar="DIR", help="the folder that assign wrote")
    add("answers", type=Path, metavar="ANSWERS", help="a table like DIR/blank-answers.csv")
    add("--out", type=Path, required=True, metavar="OUT", help="the folder for the marks")
    parser.set_defaults(run=run_mark)

    parser = commands.add_parser(
        "practice",
        help="work a problem in the terminal, with feedback on each step",
        description="Set one problem, ask for each step in turn, and say at once what is wrong.",
        epilog="Example: gprlearn practice --points 3",
    )
    _add_design(parser)
    parser.set_defaults(run=run_practice)


def _add_design(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the problems").add_argument
    add("--seed", type=int, metavar="S", help="gives the same numbers again (default: random)")
    add("--points", type=int, metavar="N", help="training points, 2 to 5 (default: 2)")
    add("--columns", type=int, metavar="D", help="input columns, 1 to 3 (default: 1)")
    add("--queries", type=int, metavar="M", help="query points, 1 to 4 and not N (default: 1)")
    add(
        "--steps",
        metavar="A,B",
        help="any of Ky, K_star, K_star_star, Ky_inv, L, weights, mean, cov, variance, std, lml "
        "(default: all but L, cov and lml)",
    )
    add("--prior-mean", action="store_const", const=True, help="use a prior mean other than 0")


def run_assign(arguments: argparse.Namespace) -> None:
    from ..classroom import assign

    print(assign(arguments.roster, arguments.out, **options.given(arguments, DESIGN)))


def run_mark(arguments: argparse.Namespace) -> None:
    from ..classroom import mark

    print(mark(arguments.problem_set, arguments.answers, arguments.out))


def run_practice(arguments: argparse.Namespace) -> None:
    from ..classroom import practice

    practice(**options.given(arguments, DESIGN))
