"""What the model may not schedule or start, since it would get around what is owed."""

from memory_bandit.errors import Refusal
from memory_bandit.state import Bandit, Schedule
from memory_bandit.tool_names import REPLY, alternatives
from memory_bandit.tools.calling import unknown_tool
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.entries import EntrySpec
from memory_bandit.workflows.ids import CURRENT, existing_workflow
from memory_bandit.workflows.resolving import make_bandit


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
