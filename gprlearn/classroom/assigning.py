"""`assign`: issue a problem to each student of a roster."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..files import write_file
from ..files.writing import csv_line, write_csv_text
from ..inputs import plural
from ..progress import progress
from ..worked.notation import Number
from . import pages
from .design import DECIMALS, Design, checked_options
from .drawing import Dealer, as_seed
from .manifest import FILE, Issue, Manifest, read_manifest, write_manifest
from .names import Register, Roster, new_stem, read_roster, some

SHEETS, KEY, ALL_SHEETS, BLANK = "sheets", "key", "all-sheets.html", "blank-answers.csv"


@dataclass(frozen=True, repr=False)
class ProblemSet:
    """What `assign` did. `sheets` has every student of the set, and `added` the new ones."""

    folder: Path
    seed: int
    sheets: dict[str, Path]
    added: list[str]
    notes: list[str]

    def __repr__(self) -> str:
        kept = len(self.sheets) - len(self.added)
        done = f"Issued {plural(len(self.added), 'problem')} in {self.folder}"
        if kept:
            done += f", and kept the {kept:,} already there"
        return "\n".join([f"{done}. The seed is {self.seed}.", *self.notes])


def assign(
    roster: Roster,
    out: str | PathLike[str],
    *,
    seed: int | None = None,
    points: int | None = None,
    columns: int | None = None,
    queries: int | None = None,
    steps: str | Iterable[str] | None = None,
    prior_mean: bool | None = None,
) -> ProblemSet:
    """Write a sheet and a worked solution for each student, each with numbers of their own.

    If `out` already holds a set, only students who are new to it get a problem, and the options
    that are left out are the set's own.

    Args:
        roster: A table with a `student` column, or a list of names or ids.
        out: The folder of the set.
        seed: The same seed gives the same set. By default one is drawn, and kept with the key.
        points: The number of training points, from 2 (the default) to 5.
        columns: The number of input columns, from 1 (the default) to 3.
        queries: The number of query points, from 1 (the default) to 4, and not that of `points`.
        steps: The names of the steps to hand in. By default all but L, cov and lml.
        prior_mean: Whether each problem has a prior mean other than zero.
    """
    options = checked_options(
        points=points, columns=columns, queries=queries, steps=steps, prior_mean=prior_mean
    )
    folder, names = Path(out), read_roster(roster)
    before = _set_in(folder, seed, options)
    added, notes = _newcomers(names, before)

    dealer = Dealer(before.design, before.seed, (old.givens for old in before.students.values()))
    stems = {old.file.casefold() for old in before.students.values()}
    new = {
        name: Issue(new_stem(name, stems), dealer.deal(name))
        for name in progress(added, "Drawing", unit=" problems")
    }
    manifest = Manifest(before.seed, before.design, before.students | new)

    for part in (SHEETS, KEY):
        (folder / part).mkdir(parents=True, exist_ok=True)
    write_manifest(folder, manifest)  # first, so that running again completes an interrupted set
    notes += _write_tables(folder, manifest)
    _write_pages(folder, manifest)
    sheets = {name: folder / SHEETS / f"{one.file}.html" for name, one in manifest.students.items()}
    return ProblemSet(folder, manifest.seed, sheets, added, notes)


def _set_in(folder: Path, seed: int | None, options: dict[str, Any]) -> Manifest:
    """Return the set that a folder holds, or an empty one. Refuse whatever would alter it."""
    if not (folder / FILE).exists():
        if folder.is_file():
            raise NotADirectoryError(f"{folder} is a file. Give the name of a folder for the set.")
        for part in (folder / SHEETS, folder / KEY, folder / ALL_SHEETS, folder / BLANK):
            if part.is_file() or any(part.glob("*")):
                raise FileExistsError(
                    f"{part} exists, but there is no {FILE} beside it to say what it holds. "
                    "Restore that file, or choose another folder."
                )
        return Manifest(as_seed(seed), Design(**options), {})
    manifest = read_manifest(folder)
    issued = {"seed": manifest.seed, **vars(manifest.design)}
    for name, value in {"seed": seed, **options}.items():
        if value is not None and value != issued[name]:
            raise FileExistsError(
                f"{folder} already holds a set with {name} = {issued[name]}. Choose another folder "
                f"for a new set, or leave {name} out to add students to this one."
            )
    return manifest


def _newcomers(names: list[str], before: Manifest) -> tuple[list[str], list[str]]:
    """Return the names that have no problem yet, and notes on how the roster has changed."""
    unlisted = dict.fromkeys(student for student in before.students if student not in names)
    register, added, notes = Register(unlisted), [], []
    for name in (name for name in names if name not in before.students):
        if (student := register.find(name)) in unlisted:
            del unlisted[student]
            notes.append(f"{name!r} is taken to be {student!r}, who already has a problem.")
        else:
            added.append(name)
    if unlisted:
        notes.append(f"Not on this roster, but kept in the set: {some(unlisted)}.")
    return added, notes


def _write_tables(folder: Path, manifest: Manifest) -> list[str]:
    """Write the key's table and the blank one, unless someone has written in them."""
    cells = manifest.design.cells()
    header = csv_line(["student", *cells])
    key, blank, notes = [header], [header], []
    for student, issue in manifest.students.items():
        values = manifest.design.key(issue.givens.problem()).tolist()
        key.append(csv_line([student, *(Number(value, DECIMALS) for value in values)]))
        blank.append(csv_line([student, *[None] * len(cells)]))
    for path, lines in ((folder / KEY / "answers.csv", key), (folder / BLANK, blank)):
        text = "".join(lines)
        if not path.exists() or text.startswith(path.read_text("utf-8-sig", errors="replace")):
            write_csv_text(path, text)
        else:
            notes.append(f"{path} has been edited, so it is left as it is, with no new rows.")
    write_file(folder / KEY / "seed.txt", f"{manifest.seed}\n")
    return notes


def _write_pages(folder: Path, manifest: Manifest) -> None:
    """Write each student's pages, where they are missing, and all the sheets as one."""
    design, title, sheets = manifest.design, folder.resolve().name, []
    for student, (file, givens) in progress(manifest.students.items(), "Writing", unit=" sheets"):
        problem = givens.problem()
        sheets.append(pages.sheet(title, student, problem, design))
        if not (path := folder / SHEETS / f"{file}.html").exists():
            write_file(path, pages.bound(f"{title}: {student}", sheets[-1:]))
        if not (path := folder / KEY / f"{file}.html").exists():
            write_file(path, pages.solution(student, problem, design))
    write_file(folder / ALL_SHEETS, pages.bound(title, sheets))
