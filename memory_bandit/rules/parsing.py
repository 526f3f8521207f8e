"""Turns an author's `requires` into guards."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from memory_bandit.errors import DefinitionError, KeyPath, closest
from memory_bandit.rules import kinds
from memory_bandit.rules.rule_kind import RuleKind, Site
from memory_bandit.tool_names import REPLY, KnownTools
from memory_bandit.validation import validated

MAX_RULES = 50  # for one tool

for _module in iter_modules(kinds.__path__):
    import_module(f"{kinds.__name__}.{_module.name}")


def parsed_rules(requires: Any, toolbox: KnownTools, timeout: float) -> dict[str, list[RuleKind]]:
    """Give the guards by tool, or raise `DefinitionError` with the place of a mistake."""
    rules: dict[str, list[RuleKind]] = {}
    for name, given in validated(dict[str, Any], requires, ("requires",)).items():
        place: KeyPath = ("requires", name)
        tool = name.casefold()
        if tool != REPLY:
            tool = Site(name, toolbox, place, timeout).tool_named(name)
        several = isinstance(given, list | tuple)
        if several and len(given) > MAX_RULES:
            raise DefinitionError(place, f"a tool has at most {MAX_RULES} rules")
        specs = {(*place, i): one for i, one in enumerate(given)} if several else {place: given}
        for here, spec in specs.items():
            rules.setdefault(tool, []).extend(_guards(spec, Site(tool, toolbox, here, timeout)))
    for kind in RuleKind.kinds.values():
        kind.check_together(
            {tool: [one for one in own if isinstance(one, kind)] for tool, own in rules.items()}
        )
    return rules


def _guards(spec: Any, site: Site) -> list[RuleKind]:
    """Make a guard of each kind whose first key the rule has."""
    written = validated(dict[str, Any], spec, site.place)
    owners = {key: first for first, kind in RuleKind.kinds.items() for key in kind.model_fields}
    for key in written.keys() - owners.keys():
        nearest = closest(key, owners)
        raise DefinitionError((*site.place, key), f"unknown key; the nearest is {nearest!r}")
    given = {key: value for key, value in written.items() if value not in (None, [], ())}
    guards = [
        validated(kind, {key: given[key] for key in kind.model_fields if key in given}, site.place)
        for first, kind in RuleKind.kinds.items()
        if first in given
    ]
    for key in given.keys() - {key for guard in guards for key in guard.model_fields_set}:
        kind = RuleKind.kinds[owners[key]]
        if given[key] != kind.model_fields[key].default:
            raise DefinitionError(site.place, f"`{key}` says nothing alone; give `{owners[key]}`")
    if not guards:
        firsts = " or ".join(f"`{first}`" for first in RuleKind.kinds)
        raise DefinitionError(site.place, f"a rule needs {firsts}")
    for guard in guards:
        guard.bind(site)
    return guards
