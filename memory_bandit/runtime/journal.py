"""Writes a run's events to the ledger, also those of a step that never ends.

A step's events enter the ledger with its checkpoint. What must outlast a lost step is written
ahead, beside the ledger. It is dropped once the step is saved, or else the next run takes it up.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from memory_bandit.state import Json, State
from memory_bandit.storage.conversations import conversation_heads, set_conversation_head
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import append_events
from memory_bandit.storage.requests import packed
from memory_bandit.storage.unsaved_events import drop_unsaved, read_unsaved, write_unsaved

KEY = "_key"
Unsaved = dict[str, dict[int, Json]]


def step_key(state: State, visit: str = "") -> str:
    """Name the point of a thread at which a call or a request is made."""
    if "format" not in state:
        return visit
    calls = state["counters"]["tool_calls"], state["usage"]["model_calls"]
    return f"{visit}/{state['turn']['round']}/{calls[0]}/{calls[1]}"


@dataclass
class Journal:
    """Writes one thread's events, and saves some of them ahead of their checkpoint."""

    db: Callable[[], Database]
    thread_id: str
    resumable: bool = False  # otherwise no run could take anything up
    conversation: str = ""
    visit: str = ""
    left_over: list[Json] = field(default_factory=list)  # from earlier tries of the running step
    _step: str | None = None
    _numbers: dict[str, int] = field(default_factory=dict)  # of that step's events, by their keys
    _open_steps: set[str] = field(default_factory=set)  # those whose events the running step has
    _ended_steps: set[str] = field(default_factory=set)

    @property
    def has_begun_a_step(self) -> bool:
        return self._step is not None

    @property
    def place(self) -> dict[str, str]:
        """The key by which an event names this visit of a parent graph, for a later one to find."""
        return {"visit": self.visit} if self.visit else {}

    def begin_step(self, state: State) -> list[Json]:
        """Return what earlier runs left of other steps. Only a run's first step finds anything."""
        is_first = self._step is None
        self.drop_saved()
        self._step, self.left_over, self._numbers = step_key(state, self.visit), [], {}
        if not (is_first and self.resumable):
            return []
        found = self._to_take_up(read_unsaved(self.db(), self.thread_id, self.conversation))
        self._open_steps, own = set(found), found.pop(self._step, {})
        self.left_over = [*own.values()]
        self._numbers = {event.get(KEY, str(number)): number for number, event in own.items()}
        return [event for events in found.values() for event in events.values()]

    def reserve(self, key: str) -> int:
        """Return an event its place among the running step's, whenever it is written."""
        return self._numbers.setdefault(key, max(self._numbers.values(), default=-1) + 1)

    def write_ahead(self, event: Json, key: str | None = None) -> None:
        """Keep an event in case the running step is lost, in place of any under the same key."""
        if self.resumable and self._step is not None:
            self._open_steps.add(self._step)
            place = self.thread_id, self.conversation, self._step, self.reserve(key or uuid4().hex)
            write_unsaved(self.db(), *place, event | ({KEY: key} if key else {}))

    def take_back(self, key: str) -> None:
        if self.resumable and self._step is not None:
            drop_unsaved(
                self.db(), self.thread_id, self.conversation, self._step, self.reserve(key)
            )

    def end_step(self) -> None:
        self._ended_steps |= self._open_steps
        self._open_steps = set()

    def drop_saved(self) -> None:
        """Drop what the ended steps wrote ahead. Their checkpoints must have been saved."""
        while self._ended_steps:
            drop_unsaved(self.db(), self.thread_id, self.conversation, self._ended_steps.pop())

    def head(self, state: State) -> str | None:
        return state.get("ledger")

    def append(self, state: State, events: list[Json]) -> str:
        """Add events, and give the new head. If the checkpoint is lost, nothing points to them."""
        db, head = self.db(), self.head(state)
        return append_events(db, self.thread_id, head, packed(db, self.thread_id, head, events))

    def _to_take_up(self, unsaved: Unsaved) -> Unsaved:
        """Leave out those of other branches."""
        return {step: events for step, events in unsaved.items() if step == self._step}


@dataclass(kw_only=True)
class SharedJournal(Journal):
    """The journal in a parent graph. Each visit starts afresh, so the database has the head."""

    agent: str

    def head(self, state: State) -> str | None:
        heads = conversation_heads(self.db(), self.thread_id, self.agent)
        return heads.get(self.conversation, state.get("ledger"))

    def append(self, state: State, events: list[Json]) -> str:
        with self.db().transaction(serialize_on=self.thread_id):
            head = super().append(state, events)
            set_conversation_head(self.db(), self.thread_id, self.agent, self.conversation, head)
            self.end_step()  # this ledger needs no checkpoint
            self.drop_saved()
        return head

    def _to_take_up(self, unsaved: Unsaved) -> Unsaved:
        return unsaved
