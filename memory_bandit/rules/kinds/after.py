"""`after`: an earlier call must have succeeded."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from memory_bandit.errors import DefinitionError
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Action, Need, Verdicts
from memory_bandit.rules.record import STARTED, SUCCEEDED, Record
from memory_bandit.rules.rule_kind import RuleKind, Site
from memory_bandit.tool_names import REPLY, alternatives, declared_name


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _paired(value: Any) -> Any:
    names = _listed(value)
    return {str(name): name for name in names} if isinstance(names, list | tuple) else names


Names = Annotated[list[str], BeforeValidator(_listed), Field(max_length=100)]
Within = Annotated[Literal["thread", "turn"], BeforeValidator(lambda value: str(value).lower())]


class After(RuleKind):
    after: Names  # each needs a call, of any of its alternatives
    same: Annotated[dict[str, str], BeforeValidator(_paired)] = Field({})  # own name to theirs
    since: Names = Field([])
    within: Within = "thread"

    _groups: list[list[str]]  # `after`, by full names
    _pairs: list[tuple[str, str]]  # `same`, with this call's name first
    _validated_names: dict[tuple[str, str], str]  # by tool and argument

    def bind(self, site: Site) -> None:
        self._groups = [
            [site.tool_named(name, "after") for name in alternatives(group)] for group in self.after
        ]
        self.since = [
            site.tool_named(name, "since") for group in self.since for name in alternatives(group)
        ]
        own = site.argument_names(site.tool)
        # The other order is taken where only it can be meant.
        self._pairs = [
            (theirs, ours) if ours not in own and theirs in own else (ours, theirs)
            for ours, theirs in self.same.items()
        ]
        named = [(site.tool, ours) for ours, _ in self._pairs]
        named += [(tool, theirs) for _, theirs in self._pairs for tool in self.prerequisites]
        self._validated_names = {
            (tool, name): site.argument_named(name, tool, "same") for tool, name in named
        }

    @property
    def prerequisites(self) -> Sequence[str]:
        return [tool for group in self._groups for tool in group]

    def judge(self, action: Action, record: Record) -> Verdicts:
        earliest = record.turn_began if self.within == "turn" else 0
        changed_by = max(self.since, key=record.latest_effect, default=None)
        if changed_by:
            if record.latest_effect(changed_by) < earliest:
                return []
            earliest = record.latest_effect(changed_by) + 1
        needs = []
        for group in self._groups:
            places = (self._deciding_place(tool, action, record) for tool in group)
            outcomes = [record.attempts[place].outcome for place in places if place >= earliest]
            if "ok" not in outcomes:
                needs.append(self._need(group, action, changed_by, tried=bool(outcomes)))
        return needs

    def _deciding_place(self, tool: str, action: Action, record: Record) -> int:
        """Find the attempt that counts. Under `since`, a later failure undoes a success."""
        names = self._validated_names
        agreeing = {
            names[tool, theirs]: action.arguments.key(names[action.name, ours])
            for ours, theirs in self._pairs
        }
        return record.latest(tool, STARTED if self.since else SUCCEEDED, agreeing)

    def _need(self, group: list[str], action: Action, changed_by: str | None, tried: bool) -> Need:
        values = {
            theirs: action.args.get(self._validated_names[action.name, ours])
            for ours, theirs in self._pairs
        }
        reason = action.say(
            "rules.lack",
            tools=[declared_name(tool) for tool in group],
            args=[f"{k}={json.dumps(v, ensure_ascii=False)[:200]}" for k, v in values.items()],
            since=changed_by and declared_name(changed_by),
            this_turn=self.within == "turn",
            tried=tried,
        )
        return Need(reason, " OR ".join(group))

    def is_met_for_good(self, record: Record) -> bool:
        any_answer = Action(name=REPLY, arguments=Arguments({}))
        return not (self.same or self.since or self.judge(any_answer, record))

    def describe(self, tool: str | None, say: Wording) -> str:
        return say(
            "rules.after",
            tool=tool,
            after=[[declared_name(one) for one in group] for group in self._groups],
            same=[ours if ours == theirs else f"{ours}={theirs}" for ours, theirs in self._pairs],
            since=[declared_name(one) for one in self.since],
            this_turn=self.within == "turn",
        )

    @classmethod
    def check_together(cls, rules: Mapping[str, Sequence[Self]]) -> None:
        """Refuse rules that wait for each other, at first or once a `since` tool has run."""
        triggers = {name for own in rules.values() for rule in own for name in rule.since}
        for trigger in [None, *sorted(triggers)]:
            needs = {
                tool: [
                    group
                    for rule in own
                    if (trigger in rule.since if trigger else not rule.since)
                    for group in rule._groups
                ]
                for tool, own in rules.items()
            }
            if cycle := _cycle(needs):
                once = f" once {trigger} has run" if trigger else ""
                problem = f"these wait for each other{once}: {' after '.join(cycle)}"
                raise DefinitionError(("requires", cycle[0]), problem)


def _cycle(needs: Mapping[str, list[list[str]]]) -> list[str]:
    def blocking(tool: str) -> list[list[str]]:
        return [group for group in needs[tool] if stuck.issuperset(group)]

    stuck = set(needs)
    while free := {tool for tool in stuck if not blocking(tool)}:
        stuck -= free
    path = sorted(stuck)[:1]
    while path and path[-1] not in path[:-1]:
        path.append(blocking(path[-1])[0][0])
    return path[path.index(path[-1]) :] if path else []
