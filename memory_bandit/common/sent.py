"""A request as it is handed to a model's client, and its plain form for people and for storing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from memory_bandit.common.storable import storable

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

Json = dict[str, Any]
_ROLES = {"human": "user", "ai": "assistant"}


class Sent(NamedTuple):
    messages: Sequence["BaseMessage"]
    tools: Sequence[Any]
    tool_choice: Any
    schema: Json | None

    def settings(self) -> Json:
        """Return all but the messages. A user's `bind` may have added tools of any form."""
        tools = [one if isinstance(one, dict) else str(one) for one in self.tools]
        return {"tools": tools, "tool_choice": self.tool_choice, "schema": self.schema}


def plain_message(message: "BaseMessage") -> Json:
    """Return the role, the text and the calls. Files are only named, and reasoning is left out."""
    plain: Json = {"role": _ROLES.get(message.type, message.type), "content": str(message.text)}
    if calls := getattr(message, "tool_calls", None):
        plain["tool_calls"] = [{key: one[key] for key in ("id", "name", "args")} for one in calls]
    if message.type == "tool":
        plain["tool_call_id"] = getattr(message, "tool_call_id", None)
    blocks = message.content if message.type == "human" else ()
    files = [one for one in blocks if isinstance(one, dict) and one["type"] != "text"]
    if files:
        plain["files"] = [one.get("url") or one.get("mime_type") or one["type"] for one in files]
    return dict(storable(plain))
