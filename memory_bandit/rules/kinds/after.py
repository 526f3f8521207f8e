"""`after`: an earlier call must have succeeded."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self, cast

from pydantic import Field

from memory_bandit.common.tool_names import REPLY, declared_name
from memory_bandit.errors import DefinitionError
from memory_bandit.events import Outcome
from memory_bandit.prompts import Text, Wording, localized
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import MissingCall, Objections, Proposal
from memory_bandit.rules.pairing import Pairing, Same
from memory_bandit.rules.record import Attempt, Counted, Record
from memory_bandit.rules.rule_kind import Names, RuleKind, RuleSite, Within


class After(RuleKind):
    reason_says_it_all = False

    after: Names  # each needs a call, of any of its alternatives
    same: Same = Field({})
    since: Names = Field([])
    within: Within = "thread"
    or_say: str | dict[Literal["en", "ja"], str] = ""

    _groups: list[list[str]]  # `after`, by full names
    _pairing: Pairing

    def bind(self, site: RuleSite) -> None:
        if self.within == "bank" and not any(guard.limit_span for guard in site.guards):
            problem = "`bank` is for `at_most` and `not_after`; `after` takes thread or turn"
            raise DefinitionError((*site.place, "within"), problem)
        if self.or_say and site.tool != REPLY:
            raise DefinitionError((*site.place, "or_say"), "is for a rule on the reply")
        self._groups = [site.tools_named([group], "after") for group in self.after]
        self.since = site.tools_named(self.since, "since")
        self._pairing = Pairing(self.same, self.prerequisites, site)

    def tie_by_shared_arguments(self, site: RuleSite) -> None:
        """Set `same` to the shared arguments, so that `result` is never another order's."""
        theirs = [site.argument_names(tool) or () for tool in self.prerequisites]
        own = site.argument_names(site.tool) or ()
        self.same = {name: name for name in own if all(name in names for names in theirs)}
        self._pairing = Pairing(self.same, self.prerequisites, site)

    @property
    def prerequisites(self) -> Sequence[str]:
        return [tool for group in self._groups for tool in group]

    @property
    def watched(self) -> Sequence[str]:
        return [*self.prerequisites, *self.since]

    def judge(self, action: Proposal, record: Record) -> Objections:
        needs = self.needs(action, record)
        if untried := [need for need, outcomes in needs if not (outcomes and self.or_say)]:
            return untried
        is_unknown = all("unknown" in outcomes for _, outcomes in needs)
        return [] if not needs or self.excuses(action, is_unknown) else [one for one, _ in needs]

    def needs(self, action: Proposal, record: Record) -> list[tuple[MissingCall, set[Outcome]]]:
        """List the missing calls, each with the outcomes of the tries that did not succeed."""
        earliest = record.start_of(self.within)
        changed_by = max(self.since, key=record.latest_effect, default=None)
        if changed_by:
            if record.latest_effect(changed_by) < earliest:
                return []
            earliest = record.latest_effect(changed_by) + 1
        needs = []
        for group in self._groups:
            places = (self._deciding_place(tool, action, record) for tool in group)
            if not any(self._is_met_at(place, record) for place in places if place >= earliest):
                tries = (self._latest("started", tool, action, record) for tool in group)
                outcomes = {record.attempts[at].outcome for at in tries if at >= earliest} - {"ok"}
                need = self._need(group, action, changed_by, tried=bool(outcomes))
                needs.append((need, outcomes))
        return needs

    def excuses(self, action: Proposal, is_unknown: bool = False) -> bool:
        """Add `or_say` to the sentences that open the answer. Return False if there is none.

        The author's sentence tells of a failure, so an unknown outcome gets the harness's own.
        """
        if not self.or_say or action.caveats is None:
            return False
        own = localized(cast(Text, self.or_say), action.say)
        action.caveats.append(action.say("notice.unsure") if is_unknown else own)
        return True

    def latest_call(self, action: Proposal, record: Record) -> Attempt | None:
        """Find the latest call that meets the rule."""
        places = sorted(self._deciding_place(tool, action, record) for tool in self.prerequisites)
        found = (record.attempts[at] for at in places[::-1] if at >= record.start_of(self.within))
        return next((attempt for attempt in found if attempt.outcome == "ok"), None)

    def _is_met_at(self, place: int, record: Record) -> bool:
        """Return whether the attempt succeeded, with none of the compared arguments erased."""
        attempt = record.attempts[place]
        is_known = not record.has_erased(place, self._pairing.read_of(attempt.name))
        return attempt.outcome == "ok" and is_known

    def need_of_a_call(self, action: Proposal) -> MissingCall:
        """Ask for the call, though no `since` tool has made it due."""
        return self._need(self._groups[0], action, None, tried=False)

    def _deciding_place(self, tool: str, action: Proposal, record: Record) -> int:
        """Find the attempt that counts. Under `since`, a later failure undoes a success."""
        return self._latest("started" if self.since else "succeeded", tool, action, record)

    def _latest(self, counted: Counted, tool: str, action: Proposal, record: Record) -> int:
        return record.matching(tool, counted, self._pairing.agreeing(tool, action)).latest

    def _need(
        self, group: list[str], action: Proposal, changed_by: str | None, tried: bool
    ) -> MissingCall:
        reason = action.say(
            "rules.lack",
            tools=[declared_name(tool) for tool in group],
            args=self._pairing.values(action),
            since=changed_by and declared_name(changed_by),
            this_turn=self.within == "turn",
            tried=tried,
        )
        return MissingCall(reason, " OR ".join(group))

    def is_met_for_good(self, record: Record) -> bool:
        any_answer = Proposal(name=REPLY, arguments=Arguments({}))
        return not (self.same or self.since or self.needs(any_answer, record))

    def describe(self, tool: str | None, say: Wording) -> str:
        return say(
            "rules.after",
            may_fail=bool(self.or_say),
            tool=tool,
            after=[[declared_name(one) for one in group] for group in self._groups],
            same=self._pairing.names(),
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
