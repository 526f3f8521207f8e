"""The variables of an expression: their types, and the values of those that it reads."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import declared_name
from memory_bandit.rules.arguments import Json
from memory_bandit.rules.expressions.expression import ExpressionError
from memory_bandit.rules.guard import Action
from memory_bandit.rules.record import NEVER, Attempt, Record
from memory_bandit.rules.rule_kind import RuleSite
from memory_bandit.rules.values import values_in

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

    def values(self, action: Action, record: Record, result: Attempt | None) -> Json:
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
    """The library reads a text only as far as its first NUL."""
    return any("\0" in one for one in values_in(value) if isinstance(one, str))


def _argument_types(prefix: str, tool: str, site: RuleSite) -> dict[str, str]:
    """Declare each argument as a variable of its own, so that a misspelt one is found."""
    if (known := site.argument_types(tool)) is None:
        return {prefix: "dyn"}
    return {
        f"{prefix}.{name}": _CEL_TYPES.get(min(kinds), "dyn") if len(kinds) == 1 else "dyn"
        for name, kinds in known.items()
    }


def _with_decimals_as_numbers(action: Action) -> Json:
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
