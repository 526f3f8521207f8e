"""Reads, in parts, a text that was too long for the model to be shown whole."""

from typing import Annotated

from pydantic import Field

from memory_bandit.errors import Refusal
from memory_bandit.history.fitting import first_bytes
from memory_bandit.history.window import capacity
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext

MAX_PART = 20_000  # bytes


@builtin("/sys/read_part", "tools.read_part", kind="read_only")
def read_part(
    ctx: ToolContext, text_id: int, offset: Annotated[int, Field(ge=0)] = 0
) -> BuiltinResult:
    texts = {one["id"]: one["text"] for one in ctx.events() if one["type"] == "set_aside"}
    if text_id not in texts:
        raise Refusal("errors.unknown_text", id=text_id, known=list(texts)[-5:])
    total = len(texts[text_id])
    if offset >= total:
        raise Refusal("mounts.past_end", total=total)
    # A byte for each token of room is about a quarter of the room.
    size = min(max(capacity(ctx.state["model_facts"]), 200), MAX_PART)
    part = first_bytes(texts[text_id][offset:], size)
    if (end := offset + len(part)) < total:
        part += "\n" + ctx.say("mounts.read_on", total=total, offset=end)
    return BuiltinResult(part, short=ctx.say("tools.shown_earlier", path=f"text {text_id}"))
