"""Chooses the protocol for a request."""

from memory_bandit.models.protocols.json_calls import JsonProtocol, TypedAnswerProtocol
from memory_bandit.models.protocols.native import NativeProtocol
from memory_bandit.models.protocols.protocol import OwedRequest, Protocol
from memory_bandit.models.protocols.steps import StepsProtocol
from memory_bandit.models.protocols.text import TextProtocol
from memory_bandit.settings import ModelProtocol
from memory_bandit.state import FORCING


def protocol_for(chosen: ModelProtocol, need: OwedRequest) -> Protocol:
    """Return the thread's own, except where only JSON will do."""
    if chosen == "steps":
        return StepsProtocol(need)
    # A provider's structured output leaves no room for calls, so it waits until they are over.
    calls_are_over = need.answer_misfit or need.rung in FORCING or not need.usable
    if need.answer_schema and need.may_reply and calls_are_over:
        return TypedAnswerProtocol(need)
    if chosen == "json" or need.rung == "json":
        return JsonProtocol(need)
    return TextProtocol(need) if chosen == "text" else NativeProtocol(need)
