"""Checks a workflow entry against the agent's tools, and gives it its canonical form."""

from memory_bandit.errors import Refusal
from memory_bandit.memory.note import note_id
from memory_bandit.state import Bandit, Bounds, Schedule, ToolSet
from memory_bandit.tools.base import Workbench
from memory_bandit.tools.calling import SUBTOOL_DO, unknown_tool
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.bandits import (
    DEFAULT_MAX_CALLS,
    FIXED_ARGUMENT,
    REPLY,
    AuthoredEntrySpec,
    EntrySpec,
    alternatives,
)
from memory_bandit.workflows.ids import CURRENT, existing_workflow, workflow_id


def make_bandit(spec: EntrySpec, names: list[str], toolbox: Toolbox) -> Bandit:
    """`names` are the full names of the entry's alternatives."""
    if SUBTOOL_DO in names:
        raise Refusal("errors.owes_subtool_do")
    authored = spec if isinstance(spec, AuthoredEntrySpec) else None
    learn = authored and authored.learn
    return Bandit(
        tool_name=" OR ".join(dict.fromkeys(names)),
        prob=float(spec.prob),
        times=spec.times,
        exec_mode=spec.exec_mode,
        aux_prompt=spec.aux_prompt,
        arg=_canonical_target(names, spec.arg, toolbox) if spec.arg else None,
        tools_name=spec.tools_name or _default_tool_set(names, spec.arg, toolbox),
        pin=None if spec.pin == "none" else spec.pin,
        max_calls=authored.max_calls if authored else DEFAULT_MAX_CALLS,
        learn=Bounds(min=learn.min, max=learn.max) if learn else None,
    )


def _canonical_target(names: list[str], arg: str, toolbox: Toolbox) -> str:
    if len(names) > 1 or names[0] not in FIXED_ARGUMENT:
        raise Refusal("errors.takes_no_arg", tools=list(FIXED_ARGUMENT))
    if names == ["workflow_do"]:
        return workflow_id(arg)
    if names == ["subtool_show"]:
        return toolbox.page_path(arg)
    if found := note_id(arg):
        return found
    raise Refusal("errors.unknown_note", name=arg[:200])


def _default_tool_set(names: list[str], arg: str | None, toolbox: Toolbox) -> ToolSet:
    if arg and names != ["workflow_do"]:
        return "read_tools"
    privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
    return "all_tools" if privileged else "default_tools"


def model_bandit(spec: EntrySpec, bench: Workbench) -> Bandit:
    """An entry from the model, which may owe neither a privileged tool nor the reply."""
    names = []
    for name in alternatives(spec.tool_name):
        tool = bench.toolbox.find(name)
        if name.casefold() == REPLY or (tool and tool.privileged):
            raise Refusal("errors.not_schedulable", name=name)
        if tool is None:
            raise unknown_tool(name, bench.toolbox, bench.say)
        names.append(tool.name)
    bandit = make_bandit(spec, names, bench.toolbox)
    if bandit["arg"] == CURRENT:
        bandit["arg"] = bench.state["stack"][-1]["workflow_id"]
    return bandit


def check_target(bandit: Bandit, bench: Workbench) -> None:
    """Refuse a fixed argument that does not exist, or that the model may not run."""
    if (target := bandit["arg"]) is None:
        return
    if bandit["tool_name"] == "workflow_do":
        check_child(existing_workflow(bench.state["schedule"], target), bench)
    elif bandit["tool_name"] == "memory_read" and bench.memory().get(target) is None:
        raise Refusal("errors.unknown_note", name=target)


def check_child(child: str, bench: Workbench) -> None:
    """Starting a workflow that moves or replies would get around the entries before it."""
    schedule = bench.state["schedule"]
    if "e" in schedule["workflows"][child]["pin"]:
        raise Refusal("errors.workflow_top_level", workflow=child)
    if not bench.scheduled and _closes_turn(child, schedule, bench.toolbox):
        raise Refusal("errors.workflow_top_level", workflow=child)


def _closes_turn(start: str, schedule: Schedule, toolbox: Toolbox) -> bool:
    closing = {REPLY, *(name for name, tool in toolbox.tools.items() if tool.privileged)}
    reached = [start]
    for name in reached:
        for bandit in schedule["workflows"][name]["bandits"]:
            if closing.intersection(alternatives(bandit["tool_name"])):
                return True
            if bandit["arg"] in schedule["workflows"] and bandit["arg"] not in reached:
                reached.append(bandit["arg"])
    return False
