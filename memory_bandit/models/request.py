"""One request to a chat model, as a protocol makes it, and what is read from the reply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from memory_bandit.prompts import Wording
from memory_bandit.state import Draft, Json

# Some providers deliver JSON that fits a schema as a call, under this name.
SCHEMA_NAME = "arguments"


@dataclass(frozen=True)
class Reading:
    """What a reply means: calls, an answer, or a part of a call that is still being made."""

    message: AIMessage | None  # None leaves the reply out of the history
    written: str | None = None  # calls that came as text, and are to be shown back as such
    draft: Draft | None = None  # replaces the obligation's
    unfinished: str = ""  # why the reply is neither a call nor an answer yet


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]  # one system message at most, and first
    say: Wording
    tools: Sequence[Json] = ()  # to declare; each has a name, a description and parameters
    forced: bool = False  # the server is to allow nothing but a call
    allowed: Sequence[str] | None = None  # narrows the tools, where the dialect can
    schema: Json | None = None  # the server is to allow nothing but JSON that fits this
    stop: str | None = None  # where to end the reply, if the model takes that
    read: Callable[[AIMessage], Reading] = Reading
    # Gives as much of an unfinished reply as is sure to begin the answer. None streams nothing.
    showable: Callable[[str], str] | None = None
    prefix: str = ""  # a digest of the request, for a model that binds its reasoning to it
    fixed_size: int = 0  # estimated tokens of the system prompt and the tools

    @property
    def constrains(self) -> bool:
        """Whether it limits what the model may write, which not every server can do."""
        return self.forced or self.allowed is not None or self.schema is not None


def from_user(text: str, media: Sequence[Json] = ()) -> HumanMessage:
    """Make a user's message. The text comes last, so that it still ends with what is owed."""
    return HumanMessage([*media, {"type": "text", "text": text}] if media else text)


def media_in(*messages: BaseMessage) -> list[Json]:
    contents = (one.content for one in messages if isinstance(one, HumanMessage))
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [block for block in blocks if isinstance(block, dict) and block["type"] != "text"]


def as_tool_output(text: str) -> str:
    """Mark a tool's text within a user's message, so that it cannot end the mark itself."""
    inert = re.sub(r"<(?=\s*/?\s*tool_response)", "&lt;", text, flags=re.IGNORECASE)
    return f"<tool_response>\n{inert}\n</tool_response>"
