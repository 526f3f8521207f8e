"""Turns an author's `requires` into rules, and refuses those that can never be kept."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memory_bandit.errors import DefinitionError, KeyPath
from memory_bandit.validation import check_parameters, validated
from memory_bandit.workflows.entries import REPLY, SUBTOOL_DO, alternatives
from memory_bandit.workflows.resolving import KnownTools, known_argument, known_tool
from memory_bandit.workflows.rules.rule import MAX_RULES, Rule, Rules


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _paired(value: Any) -> Any:
    names = _listed(value)
    return {str(name): name for name in names} if isinstance(names, list | tuple) else names


Names = Annotated[list[str], BeforeValidator(_listed), Field(max_length=100)]


class RuleSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    after: Names = []
    same: Annotated[dict[str, str], BeforeValidator(_paired)] = {}
    since: Names = []
    within: Annotated[Literal["thread", "turn"], BeforeValidator(lambda v: str(v).lower())] = (
        "thread"
    )
    check: Callable[..., Any] | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.after and (self.same or self.since or self.within == "turn"):
            raise ValueError("same, since and within say which `after` call counts; give `after`")
        if not self.after and not self.check:
            raise ValueError("a rule needs `after` or `check`")
        return self


def parsed_rules(requires: Any, toolbox: KnownTools) -> Rules:
    """Raises `DefinitionError` with the place."""
    rules: dict[str, tuple[Rule, ...]] = {}
    for name, given in validated(dict[str, Any], requires, ("requires",)).items():
        place: KeyPath = ("requires", name)
        tool = REPLY if name.casefold() == REPLY else _tool(name, toolbox, place)
        several = isinstance(given, list | tuple)
        if several and len(given) > MAX_RULES:
            raise DefinitionError(place, f"a tool has at most {MAX_RULES} rules")
        specs = {(*place, i): one for i, one in enumerate(given)} if several else {place: given}
        own = (_rule(tool, spec, toolbox, here) for here, spec in specs.items())
        rules[tool] = (*rules.get(tool, ()), *own)
    _refuse_cycles(rules)
    return {tool: own for tool, own in rules.items() if own}


def _rule(tool: str, given: Any, toolbox: KnownTools, place: KeyPath) -> Rule:
    spec = validated(RuleSpec, given, place)
    after = tuple(
        tuple(_tool(name, toolbox, (*place, "after")) for name in alternatives(written))
        for written in spec.after
    )
    since = [name for written in spec.since for name in alternatives(written)]
    earlier = [name for group in after for name in group]
    if spec.check:
        check_parameters(spec.check, ("args", "view"), (*place, "check"))
    return Rule(
        after=after,
        same=tuple(_pair(p, tool, earlier, toolbox, (*place, "same")) for p in spec.same.items()),
        since=tuple(_tool(name, toolbox, (*place, "since")) for name in since),
        within=spec.within,
        check=spec.check,
    )


def _tool(name: str, toolbox: KnownTools, place: KeyPath) -> str:
    found = known_tool(name, toolbox, place)
    if found == REPLY:
        raise DefinitionError(place, "must name a tool, which reply is not")
    if found == SUBTOOL_DO:
        raise DefinitionError(place, "name the subtool's own path instead of subtool_do")
    return found


def _pair(
    names: tuple[str, str], tool: str, earlier: list[str], toolbox: KnownTools, place: KeyPath
) -> tuple[str, str]:
    """This call's name comes first; the other order is taken where only it can be meant."""
    own_names = ["text"] if tool == REPLY else toolbox.tools[tool].argument_names
    own, other = names[::-1] if names[0] not in own_names and names[1] in own_names else names
    known_argument(own, own_names, tool, place)
    for name in earlier:
        known_argument(other, toolbox.tools[name].argument_names, name, place)
    return own, other


def _refuse_cycles(rules: Rules) -> None:
    """A rule with `since` asks for nothing at first, and for new calls once such a tool has run."""
    triggers = {name for own in rules.values() for rule in own for name in rule.since}
    for trigger in [None, *sorted(triggers)]:
        needs = {
            tool: [
                group
                for rule in own
                if (trigger in rule.since if trigger else not rule.since)
                for group in rule.after
            ]
            for tool, own in rules.items()
        }
        if cycle := _cycle(needs):
            once = f" once {trigger} has run" if trigger else ""
            problem = f"these wait for each other{once}: {' after '.join(cycle)}"
            raise DefinitionError(("requires", cycle[0]), problem)


def _cycle(needs: Mapping[str, list[tuple[str, ...]]]) -> list[str]:
    def blocking(tool: str) -> list[tuple[str, ...]]:
        return [group for group in needs[tool] if stuck.issuperset(group)]

    stuck = set(needs)
    while free := {tool for tool in stuck if not blocking(tool)}:
        stuck -= free
    path = sorted(stuck)[:1]
    while path and path[-1] not in path[:-1]:
        path.append(blocking(path[-1])[0][0])
    return path[path.index(path[-1]) :] if path else []
