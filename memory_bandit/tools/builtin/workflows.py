"""The tools with which the model makes, runs and deletes workflows."""

from typing import Annotated

from pydantic import Field

from memory_bandit.errors import Refusal
from memory_bandit.events import event
from memory_bandit.state import Workflow
from memory_bandit.tools.builtin.scheduling import (
    check_child,
    check_target,
    described,
    model_bandit,
    named_workflow,
)
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext
from memory_bandit.workflows.editing import MAX_ENTRIES, create_workflow, delete_workflow
from memory_bandit.workflows.entries import EntrySpec

MAX_DEPTH = 8
# Depth alone does not bound workflows that each start others many times.
MAX_CHILDREN_PER_TURN = 100


@builtin("workflow_do", "tools.workflow_do")
def workflow_do(ctx: ToolContext, workflow_id: str) -> BuiltinResult:
    state = ctx.state
    child = named_workflow(ctx, workflow_id)
    check_child(child, ctx)
    if state["entering"]:
        raise Refusal("errors.second_workflow_do", workflow=state["entering"])
    if len(state["stack"]) >= MAX_DEPTH:
        raise Refusal("errors.too_deep", limit=MAX_DEPTH)
    if state["turn"]["children"] >= MAX_CHILDREN_PER_TURN:
        raise Refusal("errors.too_many_children", limit=MAX_CHILDREN_PER_TURN)
    title = state["schedule"]["workflows"][child]["title"]
    text = ctx.say("tools.workflow_starts", workflow=child, title=title)
    return BuiltinResult(text, target=child, changes={"entering": child})


@builtin("/sys/workflow_new", "tools.workflow_new")
def workflow_new(
    ctx: ToolContext,
    title: Annotated[str, Field(min_length=1, max_length=200)],
    bandits: Annotated[list[EntrySpec], Field(max_length=MAX_ENTRIES)],
    pin: str | None = None,
) -> BuiltinResult:
    letters = set((pin or "").casefold().replace("none", ""))
    if not letters <= set("wd"):
        raise Refusal("errors.workflow_pin")
    entries = [model_bandit(spec, ctx) for spec in bandits]
    for entry in entries:
        check_target(entry, ctx)
    workflow = Workflow(title=title, pin="".join(sorted(letters, reverse=True)), bandits=entries)
    schedule, new_id = create_workflow(ctx.state["schedule"], workflow)
    created = event("schedule", workflow=new_id, change="created", title=title)
    text = ctx.say("tools.workflow_created", workflow=new_id)
    return BuiltinResult(text, changes={"schedule": schedule, "events": [created]})


@builtin("/sys/workflow_delete", "tools.workflow_delete")
def workflow_delete(ctx: ToolContext, workflow_id: str) -> BuiltinResult:
    state = ctx.state
    doomed = named_workflow(ctx, workflow_id)
    running = [*(frame["workflow_id"] for frame in state["stack"]), state["entering"] or ""]
    title = state["schedule"]["workflows"][doomed]["title"]
    deleted = event("schedule", workflow=doomed, change="deleted", title=title)
    schedule = delete_workflow(state["schedule"], doomed, running)
    text = ctx.say("tools.workflow_deleted", workflow=doomed)
    return BuiltinResult(text, changes={"schedule": schedule, "events": [deleted]})


@builtin("/sys/workflow_list", "tools.workflow_list", kind="read_only")
def workflow_list(ctx: ToolContext) -> str:
    return ctx.say("tools.workflows", workflows=ctx.state["schedule"]["workflows"])


@builtin("/sys/workflow_show_current", "tools.workflow_show_current", kind="read_only")
def workflow_show_current(ctx: ToolContext) -> str:
    frame, obligation = ctx.state["stack"][-1], ctx.state["obligation"]
    instructions = [e["text"] for e in ctx.state["history"] if e["kind"] == "instruction"]
    return ctx.say(
        "tools.current_workflow",
        frame=frame,
        obligation=obligation,
        bandit=obligation and described(obligation["bandit"]),
        instruction=" ".join(instructions[-1].split()) if instructions else "",
    )


WORKFLOW_TOOLS = (workflow_do, workflow_new, workflow_delete, workflow_list, workflow_show_current)
