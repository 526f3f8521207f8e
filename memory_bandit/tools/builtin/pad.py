"""Tools for thinking, for the texts that survive summaries, and for texts that were set aside."""

from typing import Annotated, Literal

from pydantic import Field

from memory_bandit.common.tool_names import READ_PART
from memory_bandit.errors import Refusal
from memory_bandit.history.trimming import first_bytes
from memory_bandit.history.window import capacity
from memory_bandit.state import Pad
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, Tool, ToolContext

PadText = Annotated[str, Field(max_length=20_000)]
Part = Literal["core", "plan", "scratchpad"]


def _update(ctx: ToolContext, part: Part, text: str) -> BuiltinResult:
    pad: Pad = ctx.state["pad"].copy()
    pad[part] = text
    return BuiltinResult(ctx.say("tools.saved"), changes={"pad": pad})


def _shower(name: str, part: Part) -> Tool:
    def show(ctx: ToolContext) -> BuiltinResult:
        text = ctx.state["pad"][part] or ctx.say("tools.empty")
        return BuiltinResult(text, short=ctx.say("tools.shown_earlier", path=part))

    return builtin(name, f"tools.show_{part}", kind="read_only")(show)


@builtin("express_thought", "tools.express_thought", kind="read_only", inert=True)
def express_thought(ctx: ToolContext, thought: str) -> str:
    return ctx.say("tools.noted")


@builtin("subwork_done", "tools.subwork_done", kind="read_only", inert=True)
def subwork_done(ctx: ToolContext) -> str:
    return ctx.say("tools.noted")


@builtin("update_scratchpad", "tools.update_scratchpad")
def update_scratchpad(ctx: ToolContext, new_scratchpad: PadText) -> BuiltinResult:
    return _update(ctx, "scratchpad", new_scratchpad)


@builtin("/sys/update_core", "tools.update_core")
def update_core(ctx: ToolContext, new_core: PadText) -> BuiltinResult:
    return _update(ctx, "core", new_core)


@builtin("/sys/update_plan", "tools.update_plan")
def update_plan(ctx: ToolContext, new_plan: PadText) -> BuiltinResult:
    return _update(ctx, "plan", new_plan)


PAD_TOOLS = (
    express_thought,
    subwork_done,
    update_scratchpad,
    _shower("show_scratchpad", "scratchpad"),
    update_core,
    _shower("/sys/show_core", "core"),
    update_plan,
    _shower("/sys/show_plan", "plan"),
)


MAX_PART = 20_000  # bytes


@builtin(READ_PART, "tools.read_part", kind="read_only")
def read_part(
    ctx: ToolContext, text_id: int, offset: Annotated[int, Field(ge=0)] = 0
) -> BuiltinResult:
    numbered = (one for one in ctx.events() if one["type"] == "set_aside" or "cut_at" in one)
    texts = {one["id"]: one["returned" if "cut_at" in one else "text"] for one in numbered}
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
