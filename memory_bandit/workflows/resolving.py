"""Checks an entry against the agent's tools, and gives it its canonical form."""

from memory_bandit.common.tool_names import REPLY, SUBTOOL_DO, KnownTools
from memory_bandit.errors import Refusal
from memory_bandit.memory.note import note_id
from memory_bandit.state import Bandit, ToolSet
from memory_bandit.workflows.entries import FIXED_ARGUMENT, EntrySpec, as_stored
from memory_bandit.workflows.ids import workflow_id


def make_bandit(spec: EntrySpec, names: list[str], toolbox: KnownTools) -> Bandit:
    """`names` are the full names of the entry's alternatives."""
    if SUBTOOL_DO in names:
        raise Refusal("errors.owes_subtool_do")
    return as_stored(
        spec,
        tool_name=" OR ".join(dict.fromkeys(names)),
        arg=_canonical_target(names, spec.arg, toolbox) if spec.arg else None,
        tools_name=spec.tools_name or _default_tool_set(names, spec.arg, toolbox),
    )


def _canonical_target(names: list[str], arg: str, toolbox: KnownTools) -> str:
    if len(names) > 1 or names[0] not in FIXED_ARGUMENT:
        raise Refusal("errors.takes_no_arg", tools=list(FIXED_ARGUMENT))
    if names == ["workflow_do"]:
        return workflow_id(arg)
    if names == ["subtool_show"]:
        return toolbox.page_path(arg)
    if found := note_id(arg):
        return found
    raise Refusal("errors.unknown_note", name=arg[:200])


def _default_tool_set(names: list[str], arg: str | None, toolbox: KnownTools) -> ToolSet:
    if arg and names != ["workflow_do"]:
        return "read_tools"
    privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
    return "all_tools" if privileged else "default_tools"
