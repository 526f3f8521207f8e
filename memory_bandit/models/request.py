"""One request to a chat model, before it is put into a protocol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.runnables import Runnable

from memory_bandit.prompts import Wording
from memory_bandit.settings import ModelProtocol
from memory_bandit.state import Json


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]  # one system message at most, and first
    say: Wording
    tools: Sequence[Json] = ()  # each with a name, a description and parameters
    protocol: ModelProtocol = "native"
    forced: bool = False  # the server is to allow nothing but a call
    may_decline: bool = False  # in the JSON protocol, making no call is one of the choices
    answer_schema: Json | None = None  # in the JSON protocol, the answer is to fit this
    allowed: Sequence[str] | None = None  # narrows the tools, where the dialect can
    prefix: str = ""  # a digest of all of the above, for a model that binds its reasoning to it
    fixed_size: int = 0  # estimated tokens of the system prompt and the tools


@dataclass(frozen=True)
class Exchange:
    """A request in one protocol: what to send, to what, and how to read the answer."""

    runnable: Runnable[Any, Any]
    messages: Sequence[BaseMessage]
    read: Callable[[AIMessage], AIMessage] = lambda reply: reply
    streams: bool = False  # whether the raw text is fit to show as it comes
    on_offer: Sequence[str] = ()  # the tools whose calls may come back as text


def from_user(text: str, media: Sequence[Json] = ()) -> HumanMessage:
    """The text comes last, so that a message still ends with what is owed."""
    return HumanMessage([*media, {"type": "text", "text": text}] if media else text)


def media_in(*messages: BaseMessage) -> list[Json]:
    contents = (one.content for one in messages if isinstance(one, HumanMessage))
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [block for block in blocks if isinstance(block, dict) and block["type"] != "text"]
