"""The tools with which the model reads and edits its own bandits."""

import json

from memory_bandit.events import event
from memory_bandit.state import Bandit, Every, Probability
from memory_bandit.tools.builtin.schedule_checks import check_target, model_bandit
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext
from memory_bandit.workflows.editing import schedule_entry
from memory_bandit.workflows.entries import EntrySpec, ExecMode, Guidance, Times, same_entry
from memory_bandit.workflows.ids import CURRENT, existing_workflow
from memory_bandit.workflows.learning.thompson import learning_statistics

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
        lines += [
            ctx.say("tools.entry_stays", entry=described(other))
            for other in ctx.state["schedule"]["workflows"][workflow]["bandits"]
            if same_entry({**other, "aux_prompt": ""}, entry)
        ][:1]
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
