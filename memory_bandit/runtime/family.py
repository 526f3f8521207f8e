"""Find the guards that apply to a child agent's call, its parents' included, and their record."""

import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from cachetools import LRUCache

from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.describing import Describer, description_by
from memory_bandit.events import Approver, Outcome
from memory_bandit.rules.arguments import Arguments, loosely
from memory_bandit.rules.guard import (
    Guard,
    Judgement,
    Objections,
    Proposal,
    Stage,
    first_objections,
)
from memory_bandit.rules.kinds.confirm import OwnQuestion
from memory_bandit.rules.record import Attempt, Record
from memory_bandit.runtime.context import Context, Member, instructions_of, view_of, wording
from memory_bandit.state import Json, State
from memory_bandit.storage.claims import Claim, bank_scope, claim_in, claim_rows
from memory_bandit.storage.database import Row
from memory_bandit.storage.threads import thread_id

# By bank and rule: the claims that were last read, and the record that they make.
_bank_records: LRUCache[Hashable, tuple[set[Row], Record]] = LRUCache(256)
_bank_records_lock = threading.Lock()


class AppliedGuard(NamedTuple):
    guard: Guard
    place: int  # of its agent, in the line of those that delegate
    name: str  # that agent's for the tool


def guards_for(
    name: str, agents: Sequence[Definition], *, shadow: bool = False
) -> Iterator[AppliedGuard]:
    """List the guards of the last agent's tool, among them those of the agents that lead to it."""
    for place, agent in enumerate(agents):
        own_name = agents[0].names_in(agent).get(name, name)
        for guard in (agent.shadow_guards if shadow else agent.guards).get(own_name, ()):
            is_handed_down = guard.stage > Stage.FORM and not isinstance(guard, OwnQuestion)
            if place == len(agents) - 1 or (is_handed_down and name != REPLY):
                yield AppliedGuard(guard, place, own_name)


def asks_a_person(name: str, context: Context) -> bool:
    stages = {one.guard.stage for one in guards_for(name, context.agents)}
    return bool(stages & {Stage.CONFIRMATION, Stage.PERSON})


def approver_of(context: Context) -> Approver:
    return "staff" if any(one.approver == "staff" for one in context.agents) else "user"


def is_watched(name: str, context: Context) -> bool:
    """Return whether a tool has a rule, an approval or a description, here or in a parent."""
    stages = {one.guard.stage for one in guards_for(name, context.agents)} - {Stage.OFFER}
    if context.kind_of(name) == "read_only":  # a look-up of a made-up value is no one's request
        stages.discard(Stage.SOURCES)
    return bool(stages or _describers(name, context))


def description_of(name: str, arguments: Arguments, state: State, context: Context) -> str | None:
    """Return the author's description of a call, if it has one and its arguments are valid."""
    if arguments.values is None or not (found := _describers(name, context)):
        return None
    return description_by(found[-1], name, arguments.shown, view_of(state, context))


def name_for_the_user(name: str, state: State, context: Context) -> str | None:
    """Name a call that has no description, if its arguments are not for the user to read.

    Those are a child's task, and the invalid arguments of a tool that the author describes.
    """
    if (tool := context.agent.toolbox.tools.get(name)) and tool.child:
        return wording(state)("notice.task_for", child=name)
    return name if _describers(name, context) else None


def earlier_outcome(name: str, args: Json, state: State, context: Context) -> Outcome | None:
    """Return `ok` if this very call has succeeded in the conversation, or `unknown` if it may."""
    wanted = loosely(args)
    outcomes = {
        one.outcome
        for member in (*context.ancestors, Member(state, context))
        for one in member.context.record(member.state["ledger"]).attempts
        if one.name == name and one.may_have_acted and loosely(one.args) == wanted
    }
    return "ok" if "ok" in outcomes else "unknown" if outcomes else None


def _describers(name: str, context: Context) -> list[Describer]:
    agents = [one for one in context.agents if one.describers]
    named = (one.describers.get(context.agents[0].names_in(one).get(name, name)) for one in agents)
    return list(filter(None, named))


@dataclass
class Family:
    """The thread's line from the one that the user talks to, for judging one call or answer."""

    state: State
    context: Context
    supposed: Record | None = None  # in place of the thread's own record
    own_claim: str | None = None  # an earlier try of this very call, which does not count

    @cached_property
    def members(self) -> list[Member]:
        return [*self.context.ancestors, Member(self.state, self.context)]

    @cached_property
    def records(self) -> list[Record]:
        found = [context.record(state["ledger"]) for state, context in self.members[:-1]]
        return [*found, self.supposed or self.context.record(self.state["ledger"])]

    @property
    def turn_scope(self) -> str:
        state, context = self.members[0]
        return f"turn:{context.thread_id}/{context.journal.visit}/{state['turn']['round']}"

    def bank_of(self, place: int) -> str | None:
        """Return a member's bank, or else that of the nearest thread above it that has one."""
        banks = (state["settings"]["bank"] for state, _ in self.members[place::-1])
        return next(filter(None, banks), None)

    def judge(
        self, action: Proposal, *, shadow: bool = False, only_limits: bool = False
    ) -> Waiting[Judgement | None]:
        return first_objections(
            (one.guard, partial(self._verdicts, one, action))
            for one in guards_for(action.name, self.context.agents, shadow=shadow)
            if one.guard.limit_span or not only_limits
        )

    def _verdicts(self, one: AppliedGuard, action: Proposal) -> Objections | Waiting[Objections]:
        """Judge as the guard's own agent would, on all that has happened since it delegated."""
        guard, (state, context), record = one.guard, self.members[one.place], self.records[-1]
        if guard.stage == Stage.PERSON and record.is_approved(action.name, action.arguments):
            return []
        is_inherited = context is not self.context and guard.stage != Stage.CONFIRMATION
        if len(self.members) > 1 and (is_inherited or guard.limit_span):
            record = self._conversation(context.agent)
        instructions = instructions_of(state, context)
        if is_inherited:
            instructions += f"\n\n{instructions_of(self.state, self.context)}"
        action = replace(
            action,
            name=one.name if is_inherited else action.name,
            instructions=instructions,
            say=wording(self.state),
            view=partial(view_of, state, context, record),
            in_bank=partial(self._bank_record, one),
        )
        return guard.judge(action, record)

    def _conversation(self, reader: Definition) -> Record:
        """Join the members' records, and the calls of the children that run beside them."""
        record = self.records[0].copy()
        for later in self.records[1:]:
            record.continue_with(later)
        names = {one.thread for one in record.attempts if one.thread}
        known = {*map(thread_id, names), *(context.thread_id for _, context in self.members)}
        root = self.context.agents[0]
        claims = map(claim_in, claim_rows(self.context.db, self.turn_scope, root.limited))
        _add_claims(record, [one for one in claims if one.thread_id not in known], {})
        record.rename(root.names_in(reader))
        return record

    def _bank_record(self, one: AppliedGuard) -> Record:
        """Return the bank's calls that a guard counts. Only claims that are new are decoded."""
        root, bank, db = self.context.agents[0], self.bank_of(one.place), self.context.db
        tools = {name for own in one.guard.watched or () for name in root.same_tools(own)}
        stored = claim_rows(db, bank_scope(bank), tools) if bank else []
        rows = {row for row in stored if row[1] != self.own_claim}
        names = root.names_in(self.context.agents[one.place])
        key = db.location, bank, frozenset(tools), frozenset(names.items())
        with _bank_records_lock:
            known, record = _bank_records.get(key) or (rows, None)
            if record is None or not known <= rows:
                known, record = set(), Record()
            _add_claims(record, map(claim_in, rows - known), names)
            _bank_records[key] = rows, record
        return record


def _add_claims(record: Record, claims: Iterable[Claim], names: Mapping[str, str]) -> None:
    for claim in claims:
        name, arguments = names.get(claim.tool, claim.tool), Arguments.in_event(claim.call)
        record.add(
            Attempt(name, arguments.shown, "", 0, "unknown", thread=claim.thread_id), arguments
        )
