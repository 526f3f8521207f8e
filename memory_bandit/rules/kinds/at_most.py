"""`at_most`: a limit on calls, or on the sum of one of their arguments."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field

from memory_bandit.common.tool_names import declared_name
from memory_bandit.errors import DefinitionError
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import as_number
from memory_bandit.rules.guard import Objections, Proposal, Stop
from memory_bandit.rules.record import Record, Span
from memory_bandit.rules.rule_kind import Names, RuleKind, RuleSite, Within


class AtMost(RuleKind):
    at_most: Decimal = Field(ge=0, lt=10**30)
    per: Names = Field([])
    of: str | None = None
    within: Within = "thread"

    # By tool, the validated names of those arguments.
    _per: dict[str, list[str]]
    _of: dict[str, str]

    def bind(self, site: RuleSite) -> None:
        site.refuse_for_the_reply("at_most")
        if self.of is None and self.at_most != int(self.at_most):
            raise DefinitionError((*site.place, "at_most"), "must be a whole number of calls")
        self._per = {
            tool: [site.argument_named(name, tool, "per") for name in self.per]
            for tool in site.tools
        }
        self._of = {tool: _summed(self.of, tool, site) for tool in site.tools} if self.of else {}

    @property
    def watched(self) -> Sequence[str]:
        return list(self._per)

    @property
    def limit_span(self) -> Span:
        return self.within

    def arguments_read(self, tool: str) -> Sequence[str]:
        return [*self._per[tool], *([self._of[tool]] if self.of else [])]

    def judge(self, action: Proposal, record: Record) -> Objections:
        own = as_number(action.args.get(self._of[action.name])) if self.of else Decimal(1)
        if own is None:
            return [Stop(action.say("rules.no_number", name=self.of))]
        keys, used = [*map(action.arguments.loose_key, self._per[action.name])], Decimal(0)
        is_assumed = False
        for one in action.records_within(self.within, record):
            found = [
                one.matching(
                    tool,
                    "acted",
                    dict(zip(per, keys, strict=True)),
                    self._of.get(tool),
                    self.within,
                )
                for tool, per in self._per.items()
            ]
            if any(matches.is_incomplete for matches in found):
                return [Stop(action.say("rules.erased"))]
            is_assumed = is_assumed or any(matches.is_assumed for matches in found)
            used = max(used, sum((matches.total for matches in found), Decimal(0)))
        if used + max(own, Decimal(0)) <= self.at_most:
            return []
        if is_assumed:
            return [Stop(action.say("rules.erased"))]
        rule = self.describe(None, action.say)
        reason = action.say("rules.over_limit", rule=rule, used=f"{used:f}" if used else 0)
        return [Stop(reason, restates_rule=True)]

    def describe(self, tool: str | None, say: Wording) -> str:
        return say(
            "rules.at_most",
            tools=list(map(declared_name, self._per)),
            limit=f"{self.at_most:f}",
            per=self.per,
            of=self.of,
            within=self.within,
        )


def _summed(given: str, tool: str, site: RuleSite) -> str:
    name, types = site.argument_named(given, tool, "of"), site.argument_types(tool)
    if types and types[name] and not types[name] & {"integer", "number"}:
        raise DefinitionError((*site.place, "of"), f"{given} of {tool} is no number")
    return name
