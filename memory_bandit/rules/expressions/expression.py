"""Checks and evaluates one expression, with Google's CEL library."""

import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from memory_bandit.errors import closest
from memory_bandit.rules.arguments import as_number


def _number(value: Any) -> Decimal:
    if (number := as_number(value)) is None:
        raise ValueError("a value is no number")
    return number


def total(values: list[Any]) -> int | float:
    """Add up in decimal, so that 0.1 and 0.2 make 0.3."""
    exact = sum(map(_number, values), Decimal(0))
    return int(exact) if all(isinstance(value, int) for value in values) else float(exact)


def cents(amount: Any) -> int:
    return int((_number(amount) * 100).to_integral_value(ROUND_HALF_UP))


def date(text: str) -> datetime:
    """Read an ISO date, with or without a time. With no zone it is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def days(count: int) -> timedelta:
    return timedelta(days=count)


MAX_LENGTH = 4000  # characters
_VARIABLES = dict.fromkeys(("args", "result", "last", "calls", "context"), "dyn") | {
    "now": "timestamp"
}

_COMPILE_ERROR = re.compile(r"ERROR: <input>:(-?\d+):(-?\d+): (.*)")
_MIXED_NUMBERS = re.compile(r"no matching overload .* applied to '(?=.*\bint\b)(?=.*\bdouble\b)")
_UNDECLARED = re.compile(r"undeclared reference to '([^']*)'")
_MISSING_KEY = re.compile(r'Key not found in map : "?([^"]*)')
_STATUS = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$")
_HAS = re.compile(r"\bhas\(\s*((?:args|last|calls)(?:\.\w+)+)\s*\)")
_CALL_ON_A_TEXT = re.compile(
    r"""\b(?:matches|date|timestamp|duration)\(\s*[rR]?(?:"[^"\n]*"|'[^'\n]*')\s*\)"""
)
_ARITHMETIC = {
    "_+_": operator.add,
    "_-_": operator.sub,
    "_*_": operator.mul,
    "_/_": operator.truediv,
}


class ExpressionError(Exception):
    def __init__(self, problem: str, missing_key: str | None = None) -> None:
        super().__init__(problem)
        self.missing_key = missing_key


class Expression:
    def __init__(self, text: str, types: Mapping[str, str]) -> None:
        """Refuse a text with a mistake. `types` declares each variable by its dotted name."""
        _check(text, types)
        _check_literals(text)
        # The checker takes no new overloads of an operator, but the runtime does.
        parsed = _environment(_VARIABLES).compile(text, disable_check=True).serialize()
        self._program = _environment(_VARIABLES, mixed_numbers=True).deserialize(parsed)

    def holds(self, values: Mapping[str, Any]) -> bool:
        """Return the expression's value, or raise `ExpressionError` if that is
        not true or false.
        """
        try:
            value = self._program.eval(data=values)
        except RuntimeError as error:  # as when it takes too many steps
            raise ExpressionError(_STATUS.sub("", str(error))) from None
        kind = value.type().name()
        if kind == "BOOL":
            return bool(value.value())
        if kind != "ERROR":
            raise ExpressionError(f"it gave a {kind.lower()}, not true or false")
        problem = _STATUS.sub("", value.plain_value())
        if missing := _MISSING_KEY.match(problem):
            raise ExpressionError(f"there is no field {missing[1]!r}", missing[1])
        raise ExpressionError(problem)


def _check(text: str, types: Mapping[str, str]) -> None:
    # A dotted variable is no field, so `has` would give its value.
    checked = _HAS.sub(lambda found: f"(dyn({found[1]})==null)", text)
    try:
        kind = _environment(types).compile(checked).return_type().name()
    except RuntimeError as error:
        found = _COMPILE_ERROR.findall(str(error)) or [("", "", _STATUS.sub("", str(error)))]
        for _, _, problem in found:
            if not _MIXED_NUMBERS.search(problem):
                raise ExpressionError(_worded(problem, types)) from None
    else:
        if kind not in ("BOOL", "DYN"):
            raise ExpressionError(f"it must give true or false, not a {kind.lower()}")


def _check_literals(text: str) -> None:
    """Try each pattern and date that is written out, as a bad one would stop every call."""
    for call in _CALL_ON_A_TEXT.findall(text):
        trial = f"''.{call}" if call.startswith("matches") else call
        with suppress(RuntimeError):  # it stood inside a text or a comment
            value = _environment({}).compile(trial).eval()
            if value.type().name() == "ERROR":
                raise ExpressionError(f"{call}: {_STATUS.sub('', value.plain_value())}")


def _worded(problem: str, types: Mapping[str, str]) -> str:
    if unknown := _UNDECLARED.match(problem):
        nearest = closest(unknown[1], [*types, "sum", "cents", "date", "days"])
        return f"{unknown[1]!r} is unknown; the nearest is {nearest!r}"
    return _STATUS.sub("", problem)


def _environment(types: Mapping[str, str], mixed_numbers: bool = False) -> Any:
    try:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings
    except ImportError:
        raise ExpressionError("needs the `cel` extra: pip install '.[cel]' in a clone") from None

    def function(name: str, code: Any, gives: str, *signatures: str) -> Any:
        overloads = [
            cel.Overload(
                f"{name}({one})", cel.Type(gives), [*map(cel.Type, one.split())], impl=code
            )
            for one in signatures
        ]
        return cel.FunctionDecl(name, overloads)

    declared = [
        function("sum", total, "dyn", "list<dyn>"),
        function("cents", cents, "int", "int", "double", "string"),
        function("date", date, "timestamp", "string"),
        function("days", days, "duration", "int"),
    ]
    for name, code in _ARITHMETIC.items() if mixed_numbers else ():
        declared.append(function(name, code, "double", "int double", "double int"))
    return cel.NewEnv(
        variables={name: cel.Type(kind) for name, kind in types.items()},
        functions=declared,
        extensions=[
            ext_bindings.ExtBindings(),
            ext_lists.ExtLists(),
            ext_math.ExtMath(),
            ext_optional.ExtOptional(),
            ext_strings.ExtStrings(),
        ],
    )
