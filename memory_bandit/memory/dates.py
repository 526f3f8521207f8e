"""When a note was written, and the span of time between two dates."""

import re
import unicodedata
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from math import inf
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from memory_bandit.errors import InputError, closest

When = str | date | None
Zone = tzinfo | None  # None is the machine's own

_MIDNIGHT = "T00:00:00.000000+00:00"
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: number for number, name in enumerate(_NAMES.split(), 1)}
MONTH_NAMES = "|".join([*_NAMES.split(), "sept", *_MONTHS])
_MONTH = rf"(?P<month>{MONTH_NAMES})\.?"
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
    offset: float = 0  # of its zone from UTC


EVER = Span()


def read_time(text: str) -> datetime:
    """Parse ISO 8601, or a day such as `8 May 2023` or `2023/5/8`. Raise `ValueError` otherwise."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    clock = re.search(r",? (\d\d?):(\d\d)(?::(\d\d))?$", day := folded(text))
    hour, minute, second = map(int, clock.groups("0")) if clock else (0, 0, 0)
    day = day[: clock.start()] if clock else day
    for found in filter(None, (spelling.fullmatch(day) for spelling in _SPELLINGS)):
        if found["day"]:
            return datetime.combine(_days(found)[0], time(hour, minute, second))
    raise ValueError("not a date such as 2026-03-04, or a time such as 2026-03-04T09:30Z")


def zone_named(name: str | None) -> Zone:
    try:
        return ZoneInfo(name) if name else None
    except (LookupError, ValueError, OSError):
        known = available_timezones()
        cities = {zone.rpartition("/")[2]: zone for zone in sorted(known)}
        nearest = cities.get(closest(str(name), cities, 0.8)) or closest(str(name), known)
        raise InputError(f"There is no time zone {name!r}; the nearest is {nearest!r}.") from None


def is_bare_date(stamp: str) -> bool:
    """Return whether a time is midnight UTC, which stands for that day in every time zone."""
    return stamp.endswith(_MIDNIGHT)


def moment_of(stamp: str) -> float:
    """Return a stored time as a moment. A bare date is taken at noon UTC."""
    try:
        written = datetime.fromisoformat(stamp)
        if is_bare_date(stamp):
            return datetime.combine(written.date(), time(12), UTC).timestamp()
        return written.timestamp()
    except (ValueError, OverflowError, OSError):  # the first or last days of the calendar
        return 0.0


def day_of(stamp: str, zone: Zone = None) -> str:
    with suppress(ValueError, OverflowError, OSError):
        if not is_bare_date(stamp):
            return datetime.fromisoformat(stamp).astimezone(zone).date().isoformat()
    return stamp[:10]


def today(zone: Zone = None) -> date:
    return datetime.now(zone).date()


def day_in(name: str) -> date | None:
    """Return the first day that a file's name spells out."""
    # A letter may come straight before the year, as in "log2026-03-04".
    name = re.sub(r"(?<=[^\W\d])(?=\d{4})", " ", name)
    spaced = re.sub(
        r"(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)", r" \1-\2-\3 ", folded(name)
    )
    in_figures = re.sub(r"(?<=\d)[_ ](?=\d\d?(?!\d))", "-", spaced)
    for text in (in_figures, re.sub(r"[-_. ]+", " ", spaced)):
        for found in (found for spelling in _SPELLINGS for found in spelling.finditer(text)):
            with suppress(ValueError):
                if found["day"]:
                    return _days(found)[0]
    return None


def span_between(since: When, until: When, zone: Zone = None) -> Span:
    """Return the span between two dates. A year, a month or a day counts whole."""
    first, last = _span(since, "since", zone), _span(until, "until", zone)
    span = Span(first.start, last.end, first.offset or last.offset)
    if span.start > span.end:
        raise InputError(f"since ({since}) is later than until ({until}).")
    return span


def _span(given: When, name: str, zone: Zone) -> Span:
    text = given.isoformat() if isinstance(given, date) else str(given or "").strip()
    with suppress(ValueError, OverflowError, OSError):
        if not text:
            return EVER
        if re.fullmatch(r"\d{4}", text):
            return whole_days(date(int(text), 1, 1), date(int(text), 12, 31), zone)
        for found in filter(None, (spelling.fullmatch(folded(text)) for spelling in _SPELLINGS)):
            return whole_days(*_days(found), zone)
        moment = datetime.fromisoformat(text)
        return _span_of(*[moment.replace(tzinfo=moment.tzinfo or zone)] * 2)
    raise InputError(f"{name} must be a date such as 2026-03-04, not {text[:50]!r}.")


def _days(found: re.Match[str]) -> tuple[date, date]:
    """Return the first and the last day of a period."""
    year, month = int(found["year"]), _MONTHS.get(found["month"][:3]) or int(found["month"])
    days = [int(found["day"])] * 2 if found["day"] else [1, monthrange(year, month)[1]]
    return date(year, month, days[0]), date(year, month, days[1])


def whole_days(first: date, last: date, zone: Zone) -> Span:
    return _span_of(datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone))


def _span_of(start: datetime, end: datetime) -> Span:
    offset = start.replace(tzinfo=UTC).timestamp() - start.timestamp()
    return Span(start.timestamp(), end.timestamp(), offset)


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
