"""Dates as people write them, and as decimal years."""

import calendar
import math
import re
from datetime import UTC, datetime

_TIME = r"(?:[ T,]+(?P<time>\d{1,2}:\d\d.*))?"
_YEAR, _DAY, _NAME = r"(?P<year>\d{4})", r"(?P<day>\d\d?)", r"(?P<month>[A-Za-z]{3,9})\.?"
# The one form in which the day and the month can be mistaken for each other.
EITHER_ORDER = re.compile(rf"{_DAY}[/-](?P<month>\d\d?)[/-]{_YEAR}{_TIME}")
SHORT_YEAR = re.compile(rf"\d\d?([/.-])(\d\d?|[A-Za-z]{{3}})\1\d\d{_TIME}|[A-Za-z]{{3}}-\d\d")
_FORMS = [
    re.compile(rf"{_YEAR}[/.-](?P<month>\d\d?)[/.-]{_DAY}{_TIME}"),
    EITHER_ORDER,
    re.compile(rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}{_TIME}"),
    re.compile(rf"{_DAY}[ -]{_NAME}[ -]{_YEAR}{_TIME}"),
    re.compile(rf"{_NAME} {_DAY},? {_YEAR}{_TIME}"),
    re.compile(rf"{_YEAR}-(?P<month>\d\d)"),
    re.compile(rf"{_NAME}[ -]{_YEAR}"),
]
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")


def looks_like_date(cell: str) -> bool:
    """Whether a stripped cell has the form of a date, be it a possible one or not."""
    return any(form.fullmatch(cell) for form in (*_FORMS, SHORT_YEAR))


def as_year(cell: str, day_first: bool = True) -> float:
    """Return year + elapsed share of that year, or NaN. A time with no zone is taken as UTC."""
    match = next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)
    if match is None:
        return math.nan
    parts = match.groupdict()
    day, month = parts.get("day", "1"), parts["month"]
    if match.re is EITHER_ORDER and not day_first:
        day, month = month, day
    try:
        moment = _moment(f"{parts['year']}-{_month(month):02}-{int(day):02}", parts.get("time"))
    except (ValueError, OverflowError):
        return math.nan
    elapsed = (moment - datetime(moment.year, 1, 1)).total_seconds()
    return moment.year + elapsed / (86400 * (365 + calendar.isleap(moment.year)))


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    return [name.lower().startswith(text.lower()) for name in calendar.month_name].index(True)


def _moment(day: str, time: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(f"{day}T{time or '00:00'}")
    except ValueError:
        for clock in _CLOCKS if time else ():
            try:
                return datetime.strptime(f"{day} {time}", f"%Y-%m-%d {clock}")
            except ValueError:
                continue
        raise
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
