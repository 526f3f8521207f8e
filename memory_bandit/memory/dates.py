"""When a note was written, and the spans of time that a search names."""

import re
import unicodedata
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from math import inf
from typing import NamedTuple

from memory_bandit.errors import InputError

When = str | date | None

_MIDNIGHT = "T00:00:00.000000+00:00"
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: number for number, name in enumerate(_NAMES.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join([*_NAMES.split(), 'sept', *_MONTHS])})\.?"
_YEAR, _DAY = r"(?P<year>\d{4})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
# Never day and month as bare numbers before the year, which could be either way round.
_SPELLINGS = [
    re.compile(rf"(?<![a-z\d]){pattern}(?![\d])")
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)(?:[-/.月]{_DAY}日?|月)?",
        rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}",
        rf"{_MONTH} (?:{_DAY}(?:, ?| ))?{_YEAR}",
    )
]


class Span(NamedTuple):
    """In seconds since 1970, both ends included."""

    start: float = -inf
    end: float = inf


EVER = Span()


def read_time(text: str) -> datetime:
    """ISO 8601, or a day such as `8 May 2023` or `2023/5/8`. Raises `ValueError`."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    clock = re.search(r",? (\d\d?):(\d\d)(?::(\d\d))?$", day := _folded(text))
    hour, minute, second = map(int, clock.groups("0")) if clock else (0, 0, 0)
    day = day[: clock.start()] if clock else day
    for found in filter(None, (spelling.fullmatch(day) for spelling in _SPELLINGS)):
        if found["day"]:
            return datetime.combine(_days(found)[0], time(hour, minute, second))
    raise ValueError("not a date such as 2026-03-04, or a time such as 2026-03-04T09:30Z")


def moment_of(stamp: str) -> float:
    """A bare date is stored as midnight UTC, and stands for that day in every time zone."""
    try:
        written = datetime.fromisoformat(stamp)
        if stamp.endswith(_MIDNIGHT):
            return datetime.combine(written.date(), time(12)).timestamp()
        return written.timestamp()
    except (ValueError, OverflowError, OSError):  # the first or last days of the calendar
        return 0.0


def day_of(stamp: str) -> str:
    """The local date."""
    with suppress(ValueError, OverflowError, OSError):
        if not stamp.endswith(_MIDNIGHT):
            return datetime.fromisoformat(stamp).astimezone().date().isoformat()
    return stamp[:10]


def span_between(since: When, until: When) -> Span:
    """A year, a month or a day counts whole, in local time."""
    span = Span(_span(since, "since").start, _span(until, "until").end)
    if span.start > span.end:
        raise InputError(f"since ({since}) is later than until ({until}).")
    return span


def spans_named(text: str) -> list[Span]:
    """The days and months that a query names with their year."""
    return list(_spans_in(_folded(text))) if re.search(r"\d{4}", text) else []


def _spans_in(text: str) -> Iterator[Span]:
    for spelling in _SPELLINGS:
        for found in spelling.finditer(text):
            with suppress(ValueError, OverflowError, OSError):
                yield _whole(*_days(found))
        text = spelling.sub(" ", text)


def _span(given: When, name: str) -> Span:
    text = given.isoformat() if isinstance(given, date) else str(given or "").strip()
    with suppress(ValueError, OverflowError, OSError):
        if not text:
            return EVER
        if re.fullmatch(r"\d{4}", text):
            return _whole(date(int(text), 1, 1), date(int(text), 12, 31))
        for found in filter(None, (spelling.fullmatch(_folded(text)) for spelling in _SPELLINGS)):
            return _whole(*_days(found))
        return Span(*[datetime.fromisoformat(text).timestamp()] * 2)
    raise InputError(f"{name} must be a date such as 2026-03-04, not {text[:50]!r}.")


def _days(found: re.Match[str]) -> tuple[date, date]:
    """The first and the last."""
    year, month = int(found["year"]), _MONTHS.get(found["month"][:3]) or int(found["month"])
    days = [int(found["day"])] * 2 if found["day"] else [1, monthrange(year, month)[1]]
    return date(year, month, days[0]), date(year, month, days[1])


def _whole(first: date, last: date) -> Span:
    start, end = datetime.combine(first, time.min), datetime.combine(last, time.max)
    return Span(start.timestamp(), end.timestamp())


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
