"""Reads calls that a server handed back as text, because it does not know the model's format."""

import json
import re
from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage, InvalidToolCall, ToolCall

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:json|tool_call)?(.*)```", re.DOTALL)


def written_calls(text: str, on_offer: Collection[str]) -> AIMessage | None:
    """The calls that the whole text consists of; None if it is an answer."""
    if "<tool_call>" in text and "```" not in text:
        return _from_tags(text)
    bare = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    bare = bare.removeprefix("[TOOL_CALLS]")  # as Mistral's models write it
    found = _parsed(bare) or [_parsed(line) for line in bare.splitlines() if line.strip()]
    calls = [_call(one) for one in (found if isinstance(found, list) else [found])]
    # Any JSON could be the answer, so it must name a tool.
    if calls and all(call and call["name"] in on_offer for call in calls):
        return AIMessage("", tool_calls=calls)
    return None


def _from_tags(text: str) -> AIMessage | None:
    bodies = _TAGGED.findall(text)
    calls = [_call(_parsed(body)) for body in bodies]
    if _TAGGED.sub("", text).strip():
        # Amid prose a call may be an example, so it is not run. At the end it is no answer either.
        meant = text.endswith("</tool_call>") and calls[-1]
        return _unreadable("a call must be the whole reply, with no other text") if meant else None
    if None in calls:
        return _unreadable(bodies[calls.index(None)].strip())
    return AIMessage("", tool_calls=calls)


def _unreadable(why: str) -> AIMessage:
    call = InvalidToolCall(
        type="invalid_tool_call", name="tool_call", args=why, id=None, error=None
    )
    return AIMessage("", invalid_tool_calls=[call])


def _call(found: Any) -> ToolCall | None:
    if not isinstance(found, dict) or not isinstance(found.get("name"), str):
        return None
    if found.keys() - {"name", "arguments", "parameters", "args", "id", "type"}:
        return None
    args: Any = next(
        (found[key] for key in ("arguments", "parameters", "args") if key in found), {}
    )
    args = _parsed(args) if isinstance(args, str) else args
    return ToolCall(name=found["name"], args=args, id=None) if isinstance(args, dict) else None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
