"""A call's validated arguments: how they are stored, compared, and found in a text."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from decimal import Decimal
from hashlib import sha256
from typing import Any, Self

from pydantic import BaseModel

from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import ERASED, storable

Value = str | int | float

# As in 2,400. Among other bare commas, as in a row of a table, they are numbers side by side.
_GROUPED_DIGITS = re.compile(r"(?<![\d.,\[])\d{1,3}(?:,\d{3})+(?!\d|,[!-~])")
_LABEL = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)|memory:\d+|(?<=:)\d{6,}(?=\])")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBER_AS_TEXT = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")  # "007" is a code, and not 7


def values_in(given: Any) -> Iterator[Value]:
    """Return every text and number in a JSON value, a mapping's keys too."""
    if isinstance(given, dict):
        given = [*given, *given.values()]
    if isinstance(given, list):
        for part in given:
            yield from values_in(part)
    elif type(given) in (int, float) or (isinstance(given, str) and given.strip()):
        yield given


def written_out(args: Any) -> str:
    """Write the values of a call's arguments as one text."""
    values = values_in([*args.values()] if isinstance(args, dict) else args)
    return "\n".join(
        value if isinstance(value, str) else f"{Decimal(str(value)):f}" for value in values
    )


def folded(text: str) -> str:
    """Prepare a text for `occurs`. JSON is read as JSON, for its escapes and its lists."""
    if text.lstrip().startswith(("[", "{", '"')):
        with suppress(ValueError, RecursionError):
            text = written_out([json.loads(text)])
    return _plain(text)


def occurs(value: Value, text: str) -> bool:
    """Return whether a `folded` text holds the value whole, and not within a word or a number."""
    if isinstance(value, str):
        value = _plain(value)
        alone = rf"(?<![a-z\d])(?!(?<=\d\.)\d){re.escape(value)}(?![a-z\d])(?!(?<=\d)\.\d)"
        if "@" in value:  # a part of an address is someone else's address
            alone = rf"(?<![a-z\d][._+-]){alone}(?![._+-]+[a-z\d])"
        if value in text and re.search(alone, text):
            return True
        if not _NUMBER_AS_TEXT.fullmatch(value):
            return False
    return Decimal(str(value)).copy_abs() in map(Decimal, _NUMBER.findall(text))


def spelling_free(value: Value) -> str:
    """Return one text for all the values that `occurs` takes for each other."""
    text = _plain(value) if isinstance(value, str) else f"{Decimal(str(value)):f}"
    text = "".join(c for c in text if not c.isspace() and unicodedata.category(c) != "Cf")
    return text.rstrip("0").rstrip(".") if "." in text and _NUMBER_AS_TEXT.fullmatch(text) else text


def without_labels(text: str, value: Value) -> str:
    """Take dates and note ids out of a text of ours, unless the value holds a whole one."""
    return text if _LABEL.search(str(value)) else _LABEL.sub("#", text)


def without_erased(text: str) -> str:
    """Take out what is left of a word that was erased in part, since nobody gave that."""
    if ERASED not in text:
        return text
    return " ".join(ERASED if ERASED in word else word for word in text.split())


def _plain(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _GROUPED_DIGITS.sub(lambda found: found[0].replace(",", ""), plain)


Json = dict[str, Any]

_HUGE = Decimal("1e400")  # beyond any float, and far from overflowing a sum


@dataclass(frozen=True)
class Arguments:
    shown: Json  # JSON values, with secrets masked
    digests: Mapping[str, str] = field(default_factory=dict)  # of those that `shown` blurs
    # These two are never stored: the unmasked JSON values, and the objects that the tool takes.
    exact: Json = field(default_factory=dict, repr=False)
    values: Json | None = field(default=None, repr=False)
    erased: frozenset[str] = frozenset()  # those whose values are no longer known

    @classmethod
    def of(cls, validated: Json) -> Self:
        """Take the values that a tool would be called with."""
        shown, exact = _without_keys(storable(validated)), _exact(validated)
        blurred = {name: _digest(value) for name, value in exact.items() if value != shown[name]}
        return cls(shown, blurred, exact, validated)

    @classmethod
    def in_event(cls, event: Json) -> Self:
        shown = event.get("validated", event["args"])
        shown, digests = shown if isinstance(shown, dict) else {}, event.get("digests", {})
        # Release 0.6 marked an erased value only by a digest, and wrote 0 for a number.
        older = (one for one in digests if shown.get(one) == 0 or ERASED in str(shown.get(one)))
        return cls(shown, digests, erased=frozenset([*event.get("erased_args", ()), *older]))

    def for_event(self, given: Any) -> Json:
        """Return the keys that an event needs beside the arguments as they were `given`."""
        differs = json.dumps(self.shown, sort_keys=True) != json.dumps(given, sort_keys=True)
        stored: Json = {"validated": self.shown} if differs else {}
        return stored | ({"digests": dict(self.digests)} if self.digests else {})

    def key(self, name: str) -> str:
        """Return a text that is equal for two arguments just when their values agree."""
        return self.digests.get(name) or _digest(self.shown.get(name))

    def loose_key(self, name: str) -> str:
        """Like `key`, but the same for every way of writing a value, as a limit needs."""
        return self.digests.get(name) or _digest(loosely(self.shown.get(name)))

    def keys(self) -> frozenset[tuple[str, str]]:
        return frozenset((name, self.key(name)) for name in self.shown)


def loosely(value: Any) -> Any:
    """Take letter case, width, spaces and the form of numbers out of a JSON value."""
    if isinstance(value, dict):
        return {key: loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return [loosely(item) for item in value]
    return spelling_free(value) if type(value) in (str, int, float) else value


def as_number(value: Any) -> Decimal | None:
    """Read a JSON number, or a decimal's text. Anything else, an infinity too, gives None."""
    with suppress(ArithmeticError):
        if type(value) in (int, float, str) and abs(number := Decimal(str(value))) < _HUGE:
            return number
    return None


def _without_keys(values: Json) -> Json:
    """Mask the environment's keys, which a default or a validator may have brought in."""

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(masked, value))
        return redact(value) if isinstance(value, str) else value

    written = json.dumps(values)
    return values if redact(written) == written else dict(masked(values))


def _exact(value: Any) -> Any:
    """Make JSON values that hide nothing, whatever the types' own serializers leave out."""
    if hasattr(value, "get_secret_value"):
        return _exact(value.get_secret_value())
    if isinstance(value, BaseModel):
        value = dict(value)
    elif is_dataclass(value):
        value = {one.name: getattr(value, one.name) for one in fields(value)}
    if isinstance(value, Mapping):
        return storable({key: _exact(item) for key, item in value.items()})
    if isinstance(value, set | frozenset):
        return sorted(map(_exact, value), key=repr)
    return list(map(_exact, value)) if isinstance(value, list | tuple) else storable(value)


def _digest(value: Any) -> str:
    return sha256(json.dumps(_comparable(value), sort_keys=True).encode()).hexdigest()[:32]


def _comparable(value: Any) -> Any:
    """Write numbers as text. Two tools may type one id differently, so 7, 7.0 and "7" agree."""
    if isinstance(value, dict):
        return {str(key): _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if type(value) in (int, float) else value
