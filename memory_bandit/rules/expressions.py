"""The expressions of `where`: their variables, and their evaluation with Google's CEL library."""

import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import declared_name
from memory_bandit.errors import closest
from memory_bandit.rules.arguments import Json, as_number, values_in
from memory_bandit.rules.guard import Proposal
from memory_bandit.rules.record import NEVER, Attempt, Record
from memory_bandit.rules.rule_kind import RuleSite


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
        """Return the value, or raise `ExpressionError` if that is not true or false."""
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


# A variable, and the fields that are picked from it. A last name before `(` is a method.
_PATH = re.compile(r"(?<![\w.])([a-z]+)\b((?:\s*\.\??\s*\w+\b(?!\s*\())*)")
_TEXT = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//.*""")
_CEL_TYPES = {"integer": "int", "number": "double", "string": "string", "boolean": "bool"}
_CEL_TYPES |= {"array": "list<dyn>", "object": "map<string,dyn>"}
# Asks whether a call has one of these fields, and so gets no error if it lacks it.
_PROBE = re.compile(r"""(?:\?\s*|["'])(?:args|data|result)\b|\.\s*(?:args|data|result)\s*\)""")
_UNREADABLE = ("args", "data", "result")  # the fields that a call may lack
_NUL = "a text that it reads holds a NUL character"
_LOST = "a part of an earlier call that it reads has been erased, or holds a NUL character"
_FIELDS_OF_A_CALL = {"name": "string", "result": "string", "data": "dyn", "turn": "int"}


class Variables:
    def __init__(self, text: str, site: RuleSite) -> None:
        self._probes_calls = bool(_PROBE.search(text))
        self._paths: dict[str, list[list[str]]] = {}
        for root, fields in _PATH.findall(_TEXT.sub("''", text)):
            self._paths.setdefault(root, []).append(re.findall(r"\w+", fields))
        declared = {declared_name(name): name for name in site.toolbox.tools}
        named = (path[0] for path in self._paths.get("last", ()) if path)
        # The tools under `last`, by the names that the expression uses.
        self.last = {name: declared.get(name) or site.tool_named(name, "where") for name in named}
        self.types = {"result": "dyn", "calls": "list<dyn>", "context": "dyn", "now": "timestamp"}
        self.types |= _argument_types("args", site.tool, site)
        for name, tool in self.last.items():
            self.types |= {f"last.{name}.{key}": kind for key, kind in _FIELDS_OF_A_CALL.items()}
            self.types |= _argument_types(f"last.{name}.args", tool, site)
            if [name] in self._paths["last"]:  # as in `has(last.get_order)`
                self.types[f"last.{name}"] = "dyn"

    def reads(self, variable: str) -> bool:
        return variable in self._paths

    def values(self, action: Proposal, record: Record, result: Attempt | None) -> Json:
        """Make only what is read, since the library converts whatever it is given."""
        try:
            values: Json = {"args": _with_decimals_as_numbers(action), "now": action.now()}
            if result and self.reads("result"):
                values["result"] = storable(result.data)
            places = {name: _latest(tool, record) for name, tool in self.last.items()}
            found = {name: record.attempts[at] for name, at in places.items() if at != NEVER}
            values["last"] = {name: _as_value(call) for name, call in found.items()}
            if self.reads("calls"):
                values["calls"] = list(map(_as_value, record.calls))
            if self.reads("context"):
                given = action.view().context
                values["context"] = {} if given is None else _picked(given, self._paths["context"])
        except Exception as error:  # too deep, or a property of the caller's context
            raise ExpressionError(f"{type(error).__name__}: {error}") from None
        paths, args = self._paths.get("args", []), values["args"]
        read = args if [] in paths else [args.get(path[0]) for path in paths]
        if _has_nul([read, values.get("result"), values.get("context")]):
            raise ExpressionError(_NUL)
        calls = [*values["last"].values(), *values.get("calls", ())]
        if self._probes_calls and any(one.keys() < {"name", "turn", *_UNREADABLE} for one in calls):
            raise ExpressionError(_LOST)
        return values

    def explained(self, error: ExpressionError) -> str:
        return _LOST if error.missing_key in _UNREADABLE else str(error)

    def uncalled(self, name: str | None, record: Record) -> str | None:
        """Return the tool that `last.NAME` stands for, if no call of it has succeeded."""
        tool = self.last.get(name or "")
        return tool if tool and _latest(tool, record) == NEVER else None


def _latest(tool: str, record: Record) -> int:
    return record.matching(tool, "succeeded").latest


def _has_nul(value: Any) -> bool:
    """Return whether a value holds a NUL, at which the CEL library stops reading a text."""
    return any("\0" in one for one in values_in(value) if isinstance(one, str))


def _argument_types(prefix: str, tool: str, site: RuleSite) -> dict[str, str]:
    """Declare each argument as a variable of its own, so that a misspelt one is found."""
    if (known := site.argument_types(tool)) is None:
        return {prefix: "dyn"}
    return {
        f"{prefix}.{name}": _CEL_TYPES.get(min(kinds), "dyn") if len(kinds) == 1 else "dyn"
        for name, kinds in known.items()
    }


def _with_decimals_as_numbers(action: Proposal) -> Json:
    values = action.arguments.values or {}
    return action.args | {k: float(v) for k, v in values.items() if isinstance(v, Decimal)}


def _as_value(call: Attempt) -> Json:
    """Leave out what cannot be read as it was, so that an expression which needs it fails."""
    value: Json = {"name": call.name, "turn": call.turn}
    if "args" not in call.erased and not _has_nul(call.args):
        value["args"] = call.args
    told = {"result": call.result, "data": storable(call.data)}
    may_have_nul = "\0" in call.result or "\\u0000" in call.result
    return value if "result" in call.erased or (may_have_nul and _has_nul(told)) else value | told


def _picked(value: Any, paths: list[list[str]]) -> Any:
    """Copy just those parts of the caller's object, which may also hold pools and clients."""
    if value is None or [] in paths:
        return storable(value)
    picked = {}
    for name in {path[0] for path in paths}:
        if name in value if isinstance(value, Mapping) else hasattr(value, name):
            part = value[name] if isinstance(value, Mapping) else getattr(value, name)
            picked[name] = _picked(part, [path[1:] for path in paths if path[0] == name])
    return picked
