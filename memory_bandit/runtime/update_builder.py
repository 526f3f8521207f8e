"""`UpdateBuilder`: a node's changes to the state, made in steps that each see the ones before."""

from typing import Any, Unpack, cast

from memory_bandit.events import EventType, event
from memory_bandit.models.chat import Answer
from memory_bandit.state import HistoryItem, State, Turn, Update, added_usage


class UpdateBuilder:
    def __init__(self, state: State) -> None:
        self.state = state.copy()
        self.changes = Update()

    def set(self, **changes: Unpack[State]) -> None:
        self.state.update(changes)
        self.changes.update(cast(Update, changes))

    def apply(self, update: Update) -> None:
        changes = update.copy()
        for fields in changes.pop("events", []):
            self.add_event(fields["type"], **fields)
        self.set(**cast(State, changes))

    def set_turn(self, **changes: Any) -> None:
        self.set(turn=cast(Turn, {**self.state["turn"], **changes}))

    def add_event(self, kind: EventType, /, **fields: Any) -> None:
        turn = self.state["turn"]["number"]
        self.changes.setdefault("events", []).append({"turn": turn, **event(kind, **fields)})

    def add_history(self, item: HistoryItem) -> None:
        self.set(history=[*self.state["history"], item])

    def tell_model(self, text: str) -> None:
        """Tell the model something along with its next instruction."""
        self.add_history(
            HistoryItem(kind="notice", round=self.state["turn"]["round"], text=text, short="")
        )

    def charge(self, answer: Answer, purpose: str) -> None:
        """Count and record a request to the model, with what it cost."""
        self.set(usage=added_usage(self.state["usage"], answer.usage))
        told = {"text": answer.text, "problem": answer.problem, "detail": answer.detail or None}
        self.add_event("model", purpose=purpose, **told, **answer.usage, request=answer.sent)
