"""`not_after`: no earlier call of these tools may have succeeded."""

from collections.abc import Sequence
from itertools import product

from pydantic import Field

from memory_bandit.common.tool_names import declared_name
from memory_bandit.prompts import Wording
from memory_bandit.rules.guard import Objections, Proposal, Stop
from memory_bandit.rules.pairing import Pairing, Same
from memory_bandit.rules.record import NEVER, Record, Span
from memory_bandit.rules.rule_kind import Names, RuleKind, RuleSite, Within


class NotAfter(RuleKind):
    not_after: Names
    same: Same = Field({})
    within: Within = "thread"

    _pairing: Pairing

    def bind(self, site: RuleSite) -> None:
        self.not_after = site.tools_named(self.not_after, "not_after")
        self._pairing = Pairing(self.same, self.not_after, site)

    @property
    def watched(self) -> Sequence[str]:
        return self.not_after

    @property
    def limit_span(self) -> Span:
        return self.within

    def arguments_read(self, tool: str) -> Sequence[str]:
        return self._pairing.read_of(tool)

    def judge(self, action: Proposal, record: Record) -> Objections:
        for one, tool in product(action.records_within(self.within, record), self.not_after):
            agreeing = self._pairing.agreeing(tool, action, loose=True)
            matches = one.matching(tool, "acted", agreeing, span=self.within)
            if matches.is_assumed:
                return [Stop(action.say("rules.erased"))]
            if matches.latest != NEVER:
                args = self._pairing.values(action)
                reason = action.say("rules.too_late", tool=declared_name(tool), args=args)
                return [Stop(reason, restates_rule=True)]
        return []

    def describe(self, tool: str | None, say: Wording) -> str:
        return say(
            "rules.not_after",
            tool=tool,
            others=list(map(declared_name, self.not_after)),
            same=self._pairing.names(),
            within=self.within,
        )
