"""Check a stored thread's calls and answers against an agent's rules. Nothing runs again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import run_sync
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import Refusal
from memory_bandit.hosting.stored_threads import snapshot_of
from memory_bandit.migrations.events import migrated_event
from memory_bandit.prompts import Wording, localized
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.guard import Guard, Proposal, Stage, judged
from memory_bandit.rules.record import Record
from memory_bandit.runtime.record_cache import reader_for, view_on
from memory_bandit.state import Json
from memory_bandit.storage.conversations import conversation_heads
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import read_events
from memory_bandit.storage.threads import ThreadRecord
from memory_bandit.tools.calling import recorded_arguments, validated_arguments
from memory_bandit.tools.view import View

# The other guards ask what was owed, or wait for a person.
_REPLAYED = (Stage.RECORD, Stage.AUTHOR, Stage.SOURCES, Stage.CONFIRMATION)


@dataclass(frozen=True)
class Replay:
    agent: Definition
    context: Any = None  # no thread has stored its own
    now: datetime | None = None  # nor the times of its calls, so the default is when it began

    def verdicts(self, db: Database, thread: ThreadRecord) -> Iterator[Json]:
        """Judge each call and answer that has a rule, on the past that it really had."""
        state = snapshot_of(db, thread.id).values
        say = Wording(state.get("settings", {}).get("lang", "en"))
        instructions = f"{localized(self.agent.instructions, say)}\n\n{state.get('system', '')}"
        now = self.now or datetime.fromisoformat(thread.created)
        blank = Proposal(
            name=REPLY, arguments=Arguments({}), say=say, instructions=instructions, now=lambda: now
        )
        # Under a parent graph the checkpoints are the parent's.
        heads = [state.get("ledger"), *conversation_heads(db, thread.id, thread.agent).values()]
        for head in dict.fromkeys(filter(None, heads)):
            for verdict in self._judged(read_events(db, thread.id, head), blank):
                yield {"thread": thread.name, **verdict}

    def _judged(self, events: list[Json], blank: Proposal) -> Iterator[Json]:
        validate = partial(recorded_arguments, self.agent.toolbox)
        reader, message = reader_for(self.agent.toolbox), None
        for previous, stored in zip([{}, *events], events, strict=False):
            event = migrated_event(stored, previous, validate)
            if event["type"] == "turn_start" and not event.get("confirmed"):
                message = event["message"]
            if action := self._action(event, blank):
                view = partial(self._view, reader.record, event["turn"], message, blank.say.lang)
                yield self._verdict(event, replace(action, view=view), reader.record)
            reader.read(event)

    def _action(self, event: Json, blank: Proposal) -> Proposal | None:
        is_answer = event["type"] == "reply" and "confirms" not in event
        was_stopped = event["type"] == "rule" and event["name"] == REPLY and "shadow" not in event
        if (is_answer or was_stopped) and self._guards(REPLY):
            text = {"text": event["text"]} if is_answer else event["args"]
            return replace(blank, arguments=Arguments(text), given=text)
        if event["type"] != "tool" or not self._guards(name := event["name"]):
            return None
        try:
            arguments = validated_arguments(
                self.agent.toolbox.tools[name], event["args"], blank.say
            )
        except Refusal:  # such a call never reaches a rule
            return None
        by: Any = "args" if event["by"] == "harness" else event["by"]
        return replace(blank, name=name, arguments=arguments, given=event["args"], by=by)

    def _guards(self, name: str) -> list[Guard]:
        both = [*self.agent.guards.get(name, ()), *self.agent.shadow_guards.get(name, ())]
        return [guard for guard in both if guard.stage in _REPLAYED]

    def _verdict(self, event: Json, action: Proposal, record: Record) -> Json:
        """Judge as the graph does: the enforced rules, then the shadow ones, and last a yes."""
        outcome = event.get("outcome", "ok" if event["type"] == "reply" else "stopped")
        found = {
            "turn": event["turn"],
            "name": action.name,
            "args": action.args,
            "outcome": outcome,
        }
        guards = self._guards(action.name)
        for asks, shadow in ((False, False), (False, True), (True, False), (True, True)):
            chosen = [
                guard
                for guard in guards
                if (guard.stage == Stage.CONFIRMATION, guard.label.shadow) == (asks, shadow)
            ]
            if judgement := run_sync(judged(chosen, action, record)):
                verdict = {"verdict": "ask" if asks else "stop", "shadow": shadow}
                return found | verdict | {"rules": judgement.rules, "reasons": judgement.reasons}
        return found | {"verdict": "allow", "shadow": False, "rules": [], "reasons": []}

    def _view(self, record: Record, turn: int, message: str | None, lang: str) -> View:
        return view_on(
            lambda: record,
            turn=turn,
            lang=lang,
            message=message,
            context=self.context,
        )
