"""Turns an author's `requires` into guards."""

import logging
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from itertools import count
from pkgutil import iter_modules
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from memory_bandit.common.tool_names import REPLY, KnownTools, alternatives
from memory_bandit.common.validation import validated
from memory_bandit.errors import DefinitionError, KeyPath, closest
from memory_bandit.rules import kinds
from memory_bandit.rules.guard import Label
from memory_bandit.rules.rule_kind import RuleKind, RuleSite

MAX_RULES = 50  # under one key of `requires`
# Earlier releases took these keys with no value.
_MAY_BE_BLANK = ("after", "same", "since", "within", "check")

log = logging.getLogger(__name__)

for _module in iter_modules(kinds.__path__):
    import_module(f"{kinds.__name__}.{_module.name}")


class CommonKeys(BaseModel):
    """The keys that a rule of any kind may have."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = Field("", max_length=100)
    reason: str = Field("", max_length=2000)
    mode: Annotated[Literal["enforce", "shadow"], BeforeValidator(lambda v: str(v).lower())] = (
        "enforce"
    )


def parsed_rules(
    requires: Any, toolbox: KnownTools, timeout: float, *, every_tool_known: bool = True
) -> dict[str, list[RuleKind]]:
    """Return the guards by tool, or raise `DefinitionError` with the place of a mistake."""
    rules: dict[str, list[RuleKind]] = {}
    for key, given in validated(dict[str, Any], requires, ("requires",)).items():
        site = RuleSite(key, toolbox, ("requires", key), timeout, every_tool_known)
        named = (REPLY if n.casefold() == REPLY else site.tool_named(n) for n in alternatives(key))
        tools = list(dict.fromkeys(named))
        for place, written in _each_rule(given, site.place).items():
            taken = {guard.label.name for tool in tools for guard in rules.get(tool, ())}
            label = _label(written, place, taken)
            for tool in tools:
                here = replace(site, tool=tool, tools=tools, place=place)
                rules.setdefault(tool, []).extend(_named_guards(written, label, here))
    for kind in RuleKind.kinds.values():
        kind.check_together(
            {tool: [one for one in own if isinstance(one, kind)] for tool, own in rules.items()}
        )
    return rules


def _each_rule(given: Any, place: KeyPath) -> dict[KeyPath, dict[str, Any]]:
    several = isinstance(given, list | tuple)
    if several and len(given) > MAX_RULES:
        raise DefinitionError(place, f"a tool has at most {MAX_RULES} rules")
    specs = {(*place, i): one for i, one in enumerate(given)} if several else {place: given}
    return {here: validated(dict[str, Any], spec, here) for here, spec in specs.items()}


def _label(written: dict[str, Any], place: KeyPath, taken: Collection[str]) -> Label:
    """Read the common keys. A rule with no name goes by its kinds, and a number if need be."""
    common = validated(CommonKeys, {k: v for k, v in written.items() if v is not None}, place)
    plain = ", ".join(first for first in RuleKind.kinds if first in written)
    numbered = (plain if number == 1 else f"{plain} #{number}" for number in count(1))
    name = common.name or next(one for one in numbered if one not in taken)
    return Label(name, common.reason, common.mode == "shadow", is_about_a_need=plain == "after")


def _named_guards(written: dict[str, Any], label: Label, site: RuleSite) -> list[RuleKind]:
    try:
        guards = _guards(written, site)
    except DefinitionError as error:
        named = f" (in the rule {label.name!r})" if written.get("name") else ""
        raise DefinitionError(error.place, error.problem + named) from None
    for guard in guards:
        guard._label = label
    return guards


def _guards(written: dict[str, Any], site: RuleSite) -> list[RuleKind]:
    """Make a guard of each kind whose first key the rule has."""
    known = {key for kind in RuleKind.kinds.values() for key in kind.model_fields}
    known |= CommonKeys.model_fields.keys()
    for key in written.keys() - known:
        raise DefinitionError(
            (*site.place, key), f"unknown key; the nearest is {closest(key, known)!r}"
        )
    given = _without_blanks(written, site.place)
    guards = [
        validated(kind, {key: given[key] for key in kind.model_fields if key in given}, site.place)
        for first, kind in RuleKind.kinds.items()
        if first in given
    ]
    used = {key for guard in guards for key in guard.model_fields_set}
    for key in given.keys() - used - CommonKeys.model_fields.keys():
        owners = {first: k for first, k in RuleKind.kinds.items() if key in k.model_fields}
        if all(given[key] != kind.model_fields[key].default for kind in owners.values()):
            raise DefinitionError(site.place, f"`{key}` says nothing alone; give {_any(owners)}")
    if not guards:
        raise DefinitionError(site.place, f"a rule needs {_any(sorted(RuleKind.kinds))}")
    for guard in guards:
        guard.bind(replace(site, guards=guards))
    return guards


def _without_blanks(written: dict[str, Any], place: KeyPath) -> dict[str, Any]:
    """Refuse a key that was left blank, since the rule would do less than it seems to."""
    blanks = [key for key, value in written.items() if value in (None, [], ())]
    blanks = [key for key in blanks if key not in CommonKeys.model_fields]
    for key in blanks:
        if key not in _MAY_BE_BLANK:
            raise DefinitionError((*place, key), "is blank; give it a value, or remove it")
        log.warning("%s", DefinitionError((*place, key), "is blank, and so is left out"))
    return {key: value for key, value in written.items() if key not in blanks}


def _any(keys: Collection[str]) -> str:
    return " or ".join(f"`{key}`" for key in keys)
