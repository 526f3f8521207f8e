"""The days that a sentence names, such as "last week", 「先週」 or "until the 30th".

`dateparser` says which days a phrase means. The pattern here only finds where one stands, since the
library's own search takes "we", "may" and "4417" for dates.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from memory_bandit.memory.dates import MONTH_NAMES, folded

MOST_PERIODS = 10  # in one text

_MONTH, _DAY = rf"(?:{MONTH_NAMES})\b\.?", r"\d\d?(?:st|nd|rd|th)?\b"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_UNIT, _COUNT = "(?:day|week|month|year)", r"(?:\d{1,3}|a|one|two|three|four|five|six|seven|ten)"
_PHRASE = re.compile(
    rf"""(?<![a-z\d/.-])(?:
      (?:past|(?<=the\ )last)\ (?P<stretch>(?:{_COUNT}\ )?{_UNIT})s?\b(?!\ of)
    | (?P<relative>(?:(?:the\ )?day\ before\ )?yesterday|today|tomorrow|last\ night|this\ morning
        | (?:last|this|next)\ (?:week|month|year)\b | {_COUNT}\ {_UNIT}s?\ ago)
    | (?P<before_last>{_UNIT})\ before\ last\b(?!\ {_UNIT}|\ {_WEEKDAY})
    | (?<=end\ of\ )the\ (?P<present>week|month|year)\b
    | (?P<absolute>\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?)?(?!\d)
        | {_DAY}\ (?:of\ )?{_MONTH}(?:,?\ ?\d{{4}}\b)? | {_MONTH}\ (?:{_DAY},?\ ?)?\d{{4}}\b
        | {_MONTH}\ {_DAY} | (?:(?:last|this|next)\ )?{_WEEKDAY}
        | (?:(?<=\bin\ )|(?<=\bof\ )|(?<=last\ )|(?<=since\ )|(?<=til\ )|(?<=till\ )|(?<=through\ )
            |(?<=during\ )){_MONTH})
    | the\ (?P<day>\d\d?)(?:st|nd|rd|th)\b(?!\ (?!and\b|or\b|about\b)[a-z]))
    | (?<!\d)(?:
      (?P<relative_ja>きのう(?![えちし])|おととい|一昨[日年]|[昨今明]日|先々週|[先今来][週月]|[去昨今来]年|\d{{1,3}}(?:日|週間|[かヶ]月|年)前)
    | (?P<absolute_ja>(?:\d{{4}}年)?\d\d?月(?:\d\d?日)?|[月火水木金土日]曜日)
    | (?P<day_ja>\d\d?)日(?=まで|[にの]))""",
    re.VERBOSE,
)
_UNTIL = re.compile(r"\b(?:until|till|through) (?:the (?:end of )?)?$")
_SINCE = re.compile(r"\bsince $")
_BEFORE = re.compile(r"\bbefore (?:the )?$")
_WITHIN = re.compile(r",? (?:of )?|の?")
_BETWEEN = re.compile(r" (?:and|to) (?:the )?|から|[〜~]")
_PAST = re.compile(r"\b(?:i|we|he|she|they) (?:was|were|did|\w+[^e]ed)\b|ました|でした")
_JOINED = re.compile(r"\b(?:and|but|so|because|though|although)\b|;|(?<!まで)(?<!は)、")
_HABIT = re.compile(r"\b(?:every|from|usually|always)\b|毎|から|いつも")
# The spellings that the library knows.
_OTHERWISE = {"一昨年": "2年前", "きのう": "昨日", "おととい": "一昨日"}

Side = Literal["past", "future"]


class Period(NamedTuple):
    """Both days are included."""

    first: date
    last: date


def periods_in(text: str, today: date, side: Side = "past") -> list[Period]:
    """List the periods that a text names. "Monday" is the nearest on that `side` of today."""
    text, periods, previous = folded(text), list[Period](), None
    for found, period in _named(text, today, side):
        if _BEFORE.search(text, 0, found.start()) or text.startswith(("より", "以前"), found.end()):
            continue  # all earlier time, which a plain search covers
        gap = text[previous.end() : found.start()] if previous else "."
        if previous and _WITHIN.fullmatch(gap):
            periods += _joined((previous, periods.pop()), (found, period))
            previous = found
            continue
        if _BETWEEN.fullmatch(gap):
            period = Period(*sorted([periods.pop().first, period.last]))
        elif _SINCE.search(text, 0, found.start()) or text.startswith(
            ("以降", "以来"), found.end()
        ):
            period = Period(period.first, max(period.last, today))
        periods.append(period)
        previous = found
    return periods


def _joined(*parts: tuple[re.Match[str], Period]) -> list[Period]:
    """Read the shorter of two phrases within the longer, as in "March last year"."""
    (found, _), (_, whole) = sorted(parts, key=lambda part: part[1].last - part[1].first)
    kind = str(found.lastgroup)
    part = _period(found[kind], kind.removesuffix("_ja"), whole.first, "future")
    is_within = part and whole.first <= part.first <= whole.last and "relative" not in kind
    return [part] if part and is_within else [period for _, period in parts]


def end_named(sentence: str, said_on: date) -> date | None:
    """Return the last day of "until 30 June" or 「来週まで」, unless it had passed.

    A sentence that joins two things has none, since the other may last. Nor has a habit, as in
    "I work from Monday until Friday".
    """
    text = folded(sentence)
    if _PAST.search(text) or _JOINED.search(text):
        return None
    for found, period in _named(text, said_on, "future"):
        is_an_end = _UNTIL.search(text, 0, found.start()) or text.startswith("まで", found.end())
        may_recur = found["day"] or found["day_ja"] or re.search(f"{_WEEKDAY}|曜", found[0])
        if is_an_end and period.last >= said_on and not (may_recur and _HABIT.search(text)):
            return period.last
    return None


def _named(text: str, today: date, side: Side) -> Iterator[tuple[re.Match[str], Period]]:
    for found in islice(_PHRASE.finditer(text), MOST_PERIODS):
        kind = str(found.lastgroup)
        if period := _period(found[kind], kind.removesuffix("_ja"), today, side):
            yield found, period


@lru_cache(1024)
def _period(phrase: str, kind: str, today: date, side: Side) -> Period | None:
    if kind == "day":  # the library reads "the 3rd" as March, and 「30日」 as a year
        step = timedelta(1 if side == "future" else -1)
        days = (today + step * count for count in range(62))
        return next((Period(day, day) for day in days if day.day == int(phrase)), None)
    from dateparser.date import DateDataParser

    count = "" if " " in phrase else "1 "
    reworded = {"stretch": f"{count}{phrase} ago", "before_last": f"2 {phrase}s ago"}
    phrase = (reworded | {"present": f"this {phrase}"}).get(kind, _OTHERWISE.get(phrase, phrase))
    # The library looks for a coming day only after its base.
    may_be_today = (kind, side) == ("absolute", "future") and phrase[:4] not in ("this", "next")
    settings = {
        "RELATIVE_BASE": datetime.combine(today - timedelta(may_be_today), time(12)),
        "PREFER_DATES_FROM": side,
        "PARSERS": ["absolute-time" if kind == "absolute" else "relative-time"],
    }
    read = DateDataParser(["en" if phrase.isascii() else "ja"], settings=settings)
    if not (named := (found := read.get_date_data(phrase)).date_obj):
        return None
    day = named.date()
    if kind == "stretch":
        return Period(day, today)
    if found.period == "week":
        monday = day - timedelta(day.weekday())
        return Period(monday, monday + timedelta(6))
    if found.period == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    if found.period == "month":
        if side == "future" and day.month == today.month and not re.search(r"\d{4}", phrase):
            day = today  # the library takes the present month for next year's
        return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))
    return Period(day, day)
