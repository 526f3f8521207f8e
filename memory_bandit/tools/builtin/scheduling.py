"""The tools with which the model reads and edits its own bandits."""

import json

from memory_bandit.common.tool_names import REPLY, alternatives
from memory_bandit.errors import Refusal
from memory_bandit.events import event
from memory_bandit.state import Bandit, Every, Probability, Schedule
from memory_bandit.tools.calling import unknown_tool
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, Toolbox, ToolContext
from memory_bandit.workflows.editing import schedule_entry
from memory_bandit.workflows.entries import (
    CURRENT,
    EntrySpec,
    ExecMode,
    Guidance,
    Times,
    existing_workflow,
)
from memory_bandit.workflows.learning import learning_statistics
from memory_bandit.workflows.parsing import make_bandit

_OVERLAPS_NAMED = 5
_HIDDEN_FIELDS = ("tools_name", "max_calls", "by_model")


def named_workflow(ctx: ToolContext, name: str) -> str:
    current = ctx.state["stack"][-1]["workflow_id"]
    return existing_workflow(ctx.state["schedule"], name, current)


def described(bandit: Bandit) -> str:
    shown = {k: v for k, v in bandit.items() if k not in _HIDDEN_FIELDS and v not in (None, "")}
    return json.dumps(shown, ensure_ascii=False)


def _schedule(
    ctx: ToolContext,
    spec: EntrySpec,
    times: int | None,
    prob: float | None,
    workflow_id: str,
    pinned: bool = False,
) -> BuiltinResult:
    workflow = named_workflow(ctx, workflow_id)
    wanted = model_bandit(spec, ctx)
    if pinned and wanted["exec_mode"] == "persistent":
        wanted["pin"] = "stack"
    schedule, change, entry = schedule_entry(ctx.state["schedule"], workflow, wanted, times, prob)
    lines = [ctx.say(f"tools.entry_{change}", workflow=workflow, entry=described(entry))]
    if change == "added":
        check_target(entry, ctx)
        own = {*alternatives(entry["tool_name"])}
        lines += [
            ctx.say("tools.entry_stays", entry=described(other))
            for other in ctx.state["schedule"]["workflows"][workflow]["bandits"]
            if other["arg"] == entry["arg"] and own.intersection(alternatives(other["tool_name"]))
        ][:_OVERLAPS_NAMED]
    return BuiltinResult(
        "\n".join(lines),
        changes={
            "schedule": schedule,
            "events": [event("schedule", workflow=workflow, change=change, bandit=entry)],
        },
    )


@builtin("/sys/bandit_schedule", "tools.bandit_schedule")
def bandit_schedule(
    ctx: ToolContext,
    tool_name: str,
    times: Times | None = None,
    prob: Probability | None = None,
    exec_mode: ExecMode = "persistent",
    aux_prompt: Guidance = "",
    workflow_id: str = CURRENT,
    every: Every | None = None,
) -> BuiltinResult:
    spec = EntrySpec(tool_name=tool_name, exec_mode=exec_mode, aux_prompt=aux_prompt, every=every)
    return _schedule(ctx, spec, times, prob, workflow_id, pinned=True)


@builtin("/sys/bandit_schedule_memory_read", "tools.bandit_schedule_memory_read")
def bandit_schedule_memory_read(
    ctx: ToolContext,
    memory_id: str,
    times: Times | None = None,
    prob: Probability | None = None,
    exec_mode: ExecMode = "persistent",
    workflow_id: str = CURRENT,
    every: Every | None = None,
) -> BuiltinResult:
    spec = EntrySpec(
        tool_name="memory_read", arg=memory_id or "?", exec_mode=exec_mode, every=every
    )
    return _schedule(ctx, spec, times, prob, workflow_id)


@builtin("/sys/bandit_schedule_subtool_show", "tools.bandit_schedule_subtool_show")
def bandit_schedule_subtool_show(
    ctx: ToolContext,
    subtool_name: str,
    times: Times | None = None,
    prob: Probability | None = None,
    exec_mode: ExecMode = "persistent",
    workflow_id: str = CURRENT,
    every: Every | None = None,
) -> BuiltinResult:
    spec = EntrySpec(
        tool_name="subtool_show", arg=subtool_name or "/", exec_mode=exec_mode, every=every
    )
    return _schedule(ctx, spec, times, prob, workflow_id)


@builtin("/sys/bandit_schedule_workflow", "tools.bandit_schedule_workflow")
def bandit_schedule_workflow(
    ctx: ToolContext,
    workflow_id_to_schedule: str,
    times: Times | None = None,
    prob: Probability | None = None,
    exec_mode: ExecMode = "persistent",
    workflow_id: str = CURRENT,
    every: Every | None = None,
) -> BuiltinResult:
    child = workflow_id_to_schedule or "?"
    spec = EntrySpec(tool_name="workflow_do", arg=child, exec_mode=exec_mode, every=every)
    return _schedule(ctx, spec, times, prob, workflow_id, pinned=True)


@builtin("/sys/bandit_list", "tools.bandit_list", kind="read_only")
def bandit_list(ctx: ToolContext, workflow_id: str = CURRENT) -> BuiltinResult:
    workflow = named_workflow(ctx, workflow_id)
    bandits = ctx.state["schedule"]["workflows"][workflow]["bandits"]
    text = "\n".join([f"{workflow}:", *map(described, bandits)])
    return BuiltinResult(text, short=ctx.say("tools.shown_earlier", path=workflow))


@builtin("/sys/bandit_statistics", "tools.bandit_statistics", kind="read_only")
def bandit_statistics(ctx: ToolContext) -> str:
    figures = {**ctx.memory().statistics(), **ctx.figures(), **learning_statistics(ctx.state)}
    return ctx.say("tools.statistics", figures=json.dumps(figures, ensure_ascii=False))


ENTRY_EDITORS = (
    bandit_schedule,
    bandit_schedule_memory_read,
    bandit_schedule_subtool_show,
    bandit_schedule_workflow,
)
SCHEDULING_TOOLS = (bandit_list, bandit_statistics, *ENTRY_EDITORS)


def model_bandit(spec: EntrySpec, ctx: ToolContext) -> Bandit:
    """Make an entry for the model, which may owe neither a privileged tool nor the reply."""
    names = []
    for name in alternatives(spec.tool_name):
        tool = ctx.toolbox.find(name)
        if name.casefold() == REPLY or (tool and tool.privileged):
            raise Refusal("errors.not_schedulable", name=name)
        if tool is None:
            raise unknown_tool(name, ctx.toolbox, ctx.say)
        names.append(tool.name)
    bandit = make_bandit(spec, names, ctx.toolbox)
    if bandit["arg"] == CURRENT:
        bandit["arg"] = ctx.state["stack"][-1]["workflow_id"]
    if bandit["aux_prompt"] and not ctx.by_author:
        bandit["by_model"] = True
    return bandit


def check_target(bandit: Bandit, ctx: ToolContext) -> None:
    """Refuse a fixed argument that does not exist, or that the model may not run."""
    if (target := bandit["arg"]) is None:
        return
    if bandit["tool_name"] == "workflow_do":
        check_child(existing_workflow(ctx.state["schedule"], target), ctx)
    elif bandit["tool_name"] == "memory_read" and ctx.memory().get(target) is None:
        raise Refusal("errors.unknown_note", name=target)


def check_child(child: str, ctx: ToolContext) -> None:
    """Refuse a child that moves or replies, which would get around the entries before that."""
    schedule = ctx.state["schedule"]
    if "e" in schedule["workflows"][child]["pin"]:
        raise Refusal("errors.workflow_top_level", workflow=child)
    if not ctx.scheduled and closes_turn(child, schedule, ctx.toolbox):
        raise Refusal("errors.workflow_top_level", workflow=child)


def closes_turn(start: str, schedule: Schedule, toolbox: Toolbox) -> bool:
    closing = {REPLY, *(name for name, tool in toolbox.tools.items() if tool.privileged)}
    reached = [start]
    for name in reached:
        for bandit in schedule["workflows"][name]["bandits"]:
            if closing.intersection(alternatives(bandit["tool_name"])):
                return True
            if bandit["arg"] in schedule["workflows"] and bandit["arg"] not in reached:
                reached.append(bandit["arg"])
    return False
