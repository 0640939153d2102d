"""Read a table of answers, and find whose row and which cell each one is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from os import PathLike
from typing import NamedTuple

import numpy as np

from ..files import Table, read_table
from ..inputs import Array
from .design import Design
from .manifest import Manifest
from .names import Register, some, tidy

MOST_GUESSED = 50  # more unknown students than this are no matter of spelling


class HandIn(NamedTuple):
    """One student's row."""

    values: dict[str, Array]  # by step, with NaN where there is no answer
    unreadable: dict[str, str]  # the text of each cell that is neither blank nor a number


class HandIns(NamedTuple):
    by_student: dict[str, HandIn]
    unknown: list[str]
    repeated: list[str]
    notes: list[str]


def read_hand_ins(path: str | PathLike[str], manifest: Manifest) -> HandIns:
    """Return each known student's answers. Of several rows, the last that has any is taken."""
    table, design = read_table(path, header="student"), manifest.design
    who, places, notes = _find_columns(table, design)
    texts = {name: table.text(place) for name, place in places.items()}
    numbers = {name: table.answers(place) for name, place in places.items()}
    has_number = [not np.isnan(row).all() for row in np.column_stack([*numbers.values()])]

    register, rows_of, unknown, renamed = Register(manifest.students), defaultdict(list), {}, []
    for i, name in enumerate(map(tidy, table.text(who))):
        if student := register.find(name):
            rows_of[student].append(i)
            if name != student:
                renamed.append(f"{name!r} as {student!r}")
        elif name or has_number[i]:
            unknown[int(table.rows[i])] = name
    if not rows_of:
        raise ValueError(
            f"None of the students in {path} is in this set, which has {some(manifest.students)}. "
            "Check that the two belong together."
        )
    notes += _on_strangers(unknown, [name for name in manifest.students if name not in rows_of])
    if renamed:
        notes.append(f"Read {some(renamed, str)}.")

    by_student, cells = {}, design.cells()
    for student, rows in rows_of.items():
        i = max(rows, key=lambda i: (has_number[i], i))
        if len(rows) > 1:
            listed = some(table.rows[rows].tolist())
            notes.append(f"{student!r} is in rows {listed}. Row {table.rows[i]} is marked.")
        values = {step: np.full(design.shape(step), np.nan) for step in design.steps}
        for name in places:
            step, index = cells[name]
            values[step][index] = numbers[name][i]
        unreadable = {c: texts[c][i] for c in places if texts[c][i] and np.isnan(numbers[c][i])}
        by_student[student] = HandIn(values, unreadable)
    if unread := [student for student, hand_in in by_student.items() if hand_in.unreadable]:
        notes.append(f"Cells that are not numbers count as unanswered, for {some(unread)}.")
    repeated = [student for student, rows in rows_of.items() if len(rows) > 1]
    return HandIns(by_student, list(unknown.values()), repeated, notes)


def _on_strangers(unknown: dict[int, str], missing: list[str]) -> Iterator[str]:
    """Report each row of an unknown student, who may be a missing one misspelt."""
    for row, name in unknown.items():
        near = get_close_matches(name, missing, 1) if len(unknown) <= MOST_GUESSED else []
        fault = f"{name!r} is not in this set" if name else "it names no student"
        yield f"Row {row} is not marked: {fault}." + "".join(f" Is it {one!r}?" for one in near)


def _find_columns(table: Table, design: Design) -> tuple[str, dict[str, str], list[str]]:
    """Return the position of the student column, that of each cell by its name, and notes."""
    cells = design.cells()
    meanings = {_words(name): name for name in ("student", *cells)}
    for name, (step, _) in cells.items():
        if np.prod(design.shape(step)) == 1:  # `mean` will do for `mean[0]`
            meanings[_words(step)] = name
        if design.shape(step)[1:] == (1,):  # and `K_star[1]` for `K_star[1,0]`
            meanings[_words(name)[:-1]] = name

    places, ignored = {}, []
    for place, header in enumerate(_rejoined(table), 1):
        words = _words(header)
        if words not in meanings:
            _refuse_if_out_of_range(table, header, design)
            ignored.append(header)
        elif meanings[words] in places:
            raise ValueError(f"{table.source} has two columns for {meanings[words]}. Remove one.")
        else:
            places[meanings[words]] = _at(place)
    who = places.pop("student")
    if not places:
        raise ValueError(
            f"{table.source} has none of the columns that this set asks for: {some(cells, str)}. "
            "Start from the set's blank answer table."
        )
    notes = [f"Columns that are not marked: {some(ignored)}."] if ignored else []
    if absent := [name for name in cells if name not in places]:
        notes.append(f"There is no column for {some(absent, str)}, so nobody has answered there.")
    return who, places, notes


def _at(place: int) -> str:
    """Name a column by its position, as the halves of cut headers are not unique."""
    return f"{place:05}"  # padded, since another column could be headed "2"


def _words(header: str) -> tuple[str, ...]:
    """Read `Ky[0,1]`, `ky (0; 1)` and R's `Ky.0.1.` alike, and `K*` as `K_star`."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", header.casefold().replace("*", " star ")))


def _rejoined(table: Table) -> list[str]:
    """Return the headers, mending any `Ky[0,1]` that was cut at its comma for want of quotes."""
    headers: list[str] = []
    for header in table.columns:
        if headers and re.search(r"[\[(]\s*\d+$", headers[-1]):
            headers[-1] += f",{header}"
        else:
            headers.append(header)
    if any(any(table.text(_at(c + 1))) for c in range(len(headers), len(table.columns))):
        raise ValueError(
            f"{table.source} has headers that are cut in two at a comma, and rows with more cells "
            'than there are whole headers. Put each header in one cell, as "Ky[0,1]" with quotes.'
        )
    return headers


def _refuse_if_out_of_range(table: Table, header: str, design: Design) -> None:
    """A table that counts from 1 would otherwise be marked with every value in the wrong cell."""
    words = _words(header)
    name = tuple(word for word in words if not word.isdecimal())
    for step in design.steps:
        if name == _words(step) != words:
            own = [cell for cell, (of, _) in design.cells().items() if of == step]
            raise ValueError(
                f"{table.source} has a column {header!r}, but in this set {step} is "
                f"{some(own, str)}. Count from 0, and check that the table is for this set."
            )
