"""Dates as people write them, and as decimal years."""

import calendar
import math
import re
from collections.abc import Iterable
from datetime import datetime, time
from functools import lru_cache

import numpy as np

from ..inputs import Array

_TIME = r"(?:[ T,]+(?P<time>\d\d?:\d\d[\d:.,]*(?:\s?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT|[+-][\d:]+))?))?"
_YEAR, _DAY, _NAME = r"(?P<year>\d{4})", r"(?P<day>\d\d?)", r"(?P<month>[A-Za-z]{3,9})\.?"
# The one form in which the day and the month can be mistaken for each other.
EITHER_ORDER = re.compile(rf"{_DAY}[/.-] ?(?P<month>\d\d?)[/.-] ?{_YEAR}{_TIME}")
SHORT_YEAR = re.compile(rf"\d\d?([/.-])(\d\d?|[A-Za-z]{{3}})\1\d\d{_TIME}|[A-Za-z]{{3}}-\d\d")
_FORMS = [
    re.compile(rf"{_YEAR}[/.-](?P<month>\d\d?)[/.-]{_DAY}{_TIME}"),
    EITHER_ORDER,
    re.compile(rf"{_DAY}[ -]{_NAME}[ -]{_YEAR}{_TIME}"),
    re.compile(rf"{_NAME} {_DAY},? {_YEAR}{_TIME}"),
    re.compile(rf"{_YEAR}-(?P<month>\d\d)"),
    re.compile(rf"{_NAME}[ -]{_YEAR}"),
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_EPOCH = datetime(1970, 1, 1)


def looks_like_date(cell: str) -> bool:
    """Whether a stripped cell has the form of a date, be it a possible one or not."""
    return any(form.fullmatch(cell) for form in (*_FORMS, SHORT_YEAR))


def is_date(cell: str) -> bool:
    """Whether a stripped cell is a date that exists."""
    return not math.isnan(_seconds(cell, day_first=True))


def as_years(cells: Iterable[str], day_first: bool) -> Array:
    """Return year + elapsed share of that year, or NaN. A time with no zone is taken as UTC."""
    seconds = np.array([_seconds(cell, day_first) for cell in cells])
    year = np.floor(np.nan_to_num(seconds)).astype("datetime64[s]").astype("datetime64[Y]")
    edges = year, year + np.timedelta64(1, "Y")
    start, end = (edge.astype("datetime64[s]").astype(float) for edge in edges)
    return _EPOCH.year + year.astype(float) + (seconds - start) / (end - start)


def _seconds(cell: str, day_first: bool) -> float:
    """Return the time since 1970, or NaN."""
    try:
        moment = datetime.fromisoformat(cell) if _ISO.fullmatch(cell) else _parse(cell, day_first)
    except (ValueError, OverflowError):
        return math.nan
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _parse(cell: str, day_first: bool) -> datetime:
    """Only the listed forms are read: a general parser would guess at whatever it was given."""
    match = next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)
    if match is None:
        raise ValueError(cell)
    parts = match.groupdict()
    day, month = parts.get("day", "1"), parts["month"]
    if match.re is EITHER_ORDER and not day_first:
        day, month = month, day
    date = datetime(int(parts["year"]), _month(month), int(day))
    return datetime.combine(date, _clock(parts.get("time") or "0:00"))


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    return [name.lower().startswith(text.lower()) for name in calendar.month_name].index(True)


@lru_cache(maxsize=86400)  # the times of day come round again and again in a long file
def _clock(text: str) -> time:
    from dateutil.parser import parse

    return parse(text, tzinfos={"UTC": 0, "GMT": 0}).timetz()  # never this machine's zone
