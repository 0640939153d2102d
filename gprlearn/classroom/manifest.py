"""The record of what was issued. Marking reads this, and never draws the numbers again."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..files import write_file
from .design import Design, checked_options
from .drawing import Givens
from .names import is_safe_stem

FILE, FORMAT, VERSION = "manifest.json", "gprlearn problem set", 1


class Issue(NamedTuple):
    """One student's numbers, and the name of their pages less the `.html`."""

    file: str
    givens: Givens


@dataclass(frozen=True)
class Manifest:
    seed: int
    design: Design
    students: dict[str, Issue]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write JSON that has one line for each student."""
    head = {"format": FORMAT, "version": VERSION, "seed": manifest.seed, **asdict(manifest.design)}
    lines = (
        json.dumps({"student": student, "file": file, **givens._asdict()}, ensure_ascii=False)
        for student, (file, givens) in manifest.students.items()
    )
    students = ",\n".join(lines)
    write_file(folder / FILE, f'{json.dumps(head)[:-1]}, "students": [\n{students}\n]}}\n')


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest of any version up to this one."""
    path = folder / FILE
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} is not a problem set: it has no {FILE}. Give the folder that assign wrote."
        )
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError("it belongs to something else")
        if stored["version"] <= VERSION:
            return _from_version_1(stored)
    except (ValueError, TypeError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"Cannot read {path}: {cause}. Restore it from a copy.") from None
    raise ValueError(f"{path} was written by a later gprlearn. Upgrade to read it.")


def _from_version_1(stored: dict[str, Any]) -> Manifest:
    options = ("points", "columns", "queries", "steps", "prior_mean")
    design = Design(**checked_options(**{name: stored[name] for name in options}))
    n, m, d = design.points, design.queries, design.columns
    students = {}
    for entry in stored["students"]:
        givens = Givens(*(entry[name] for name in Givens._fields))
        problem = givens.problem()
        fits = (problem.X.shape, problem.y.shape, problem.X_star.shape) == ((n, d), (n,), (m, d))
        is_finite = all(np.isfinite(part).all() for part in givens)
        if not (fits and is_finite and is_safe_stem(entry["file"])):
            raise ValueError(f"the entry of {entry['student']!r} is damaged")
        students[entry["student"]] = Issue(entry["file"], givens)
    return Manifest(stored["seed"], design, students)
