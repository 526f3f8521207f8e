"""The provider's own function calling. An answer goes through as it was written."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import AIMessage

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.protocols.protocol import Plain, Protocol
from memory_bandit.models.protocols.written_calls import before_any_call, written_calls
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import Reading, Request
from memory_bandit.state import FORCING


class NativeProtocol(Protocol):
    def request(self, plain: Plain, dialect: Dialect) -> Request:
        request, names = self._pressing(plain, dialect), self.need.names
        return replace(
            request, read=partial(_read, on_offer=names), showable=partial(_showable, names)
        )

    def _pressing(self, plain: Plain, dialect: Dialect) -> Request:
        need = self.need
        accepted = "forced" not in need.refused
        can_narrow = dialect.narrows and accepted
        if need.rung in FORCING and (need.may_reply or (dialect.forces and accepted)):
            only = [] if need.may_reply else need.to_call
            if not can_narrow:
                return replace(plain(only), forced=bool(only))
            names = [tool["name"] for tool in only]
            return replace(plain(need.declared), allowed=names, forced=bool(only))
        allowed = need.usable if can_narrow and need.narrowed else None
        return replace(plain(need.declared), allowed=allowed)


def _read(reply: AIMessage, on_offer: Sequence[str]) -> Reading:
    text = without_reasoning(reply.text)
    if not reply.tool_calls and (found := written_calls(text, on_offer)):
        # A server that cannot read this model's calls is unlikely to write them out for it.
        return Reading(found, written=text)
    if isinstance(reply.content, str):
        return Reading(reply.model_copy(update={"content": text}))
    return Reading(reply)


def _showable(on_offer: Sequence[str], so_far: str) -> str:
    if "<think>".startswith(so_far.lstrip()):
        return ""
    return before_any_call(without_reasoning(so_far), on_offer)
