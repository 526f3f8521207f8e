"""Stream an answer to a callback, to `Agent.stream`, or to a graph's `messages` stream."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from langchain_core.messages import AIMessageChunk
from langgraph.config import get_stream_writer
from langgraph.graph.message import push_message


@dataclass
class Listeners:
    on_text: Callable[[str], object] | None = None
    wants_deltas: bool = False  # in the `custom` stream
    wants_messages: bool = False
    shown: str = ""
    message_id: str = field(default_factory=lambda: str(uuid4()))

    def __bool__(self) -> bool:
        return bool(self.on_text or self.wants_deltas or self.wants_messages)

    def show(self, so_far: str) -> None:
        if not so_far.startswith(self.shown):
            self.withdraw()
        if not (delta := so_far[len(self.shown) :]):
            return
        self.shown = so_far
        if self.on_text:
            self.on_text(so_far)
        if self.wants_deltas:
            get_stream_writer()({"type": "text", "delta": delta})
        if self.wants_messages:
            push_message(AIMessageChunk(content=delta, id=self.message_id), state_key=None)

    def withdraw(self) -> None:
        if self.shown and self.wants_deltas:
            get_stream_writer()({"type": "text_reset"})
        self._begin_anew()

    def finish(self, answer: str) -> str:
        """Stream the rest of the answer, and return its id so that it is not streamed twice."""
        if self:
            self.show(answer)
        streamed_as = self.message_id
        self._begin_anew()
        return streamed_as

    def _begin_anew(self) -> None:
        self.shown, self.message_id = "", str(uuid4())
