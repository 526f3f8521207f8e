"""`subtool_show` and `subtool_do`: tools that cost no context until they are wanted."""

import json
from posixpath import basename

from memory_bandit.common.tool_names import SUBTOOL_DO
from memory_bandit.prompts import localized
from memory_bandit.tools.builtin.notes import NOTE_TOOLS
from memory_bandit.tools.builtin.pad import PAD_TOOLS
from memory_bandit.tools.builtin.workflows import workflow_do
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.offer import is_on_offer
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import ROOT, BuiltinResult, Directory, ToolContext, is_subtool

# Past this, a page lists its subtools by name and leaves the manuals to be asked for.
MANUALS_PER_PAGE = 30
# The root page lists those of these that the thread's requests do not declare.
ON_DEMAND = {t.name for t in (*NOTE_TOOLS, *PAD_TOOLS, workflow_do) if not is_subtool(t.name)}


@builtin("subtool_show", "tools.subtool_show", kind="read_only")
def subtool_show(ctx: ToolContext, subtool_name: str) -> BuiltinResult:
    path = ctx.toolbox.page_path(subtool_name)
    if path in ctx.toolbox.directories:
        text = _page(ctx.toolbox.directories[path], ctx)
    else:
        tool = ctx.toolbox.tools[path]
        usable = is_on_offer(tool, ctx.state)
        text = ctx.say("tools.tool_page", manual=manual(tool, ctx.say), usable=usable)
    return BuiltinResult(text, target=path, short=ctx.say("tools.shown_earlier", path=path))


def _page(directory: Directory, ctx: ToolContext) -> str:
    say = ctx.say
    children, tools = ctx.toolbox.children(directory.path)
    if directory.path == ROOT:
        declared = ctx.state["declared"] or ()
        built_in = (tool for tool in ctx.toolbox.tools.values() if tool.name in ON_DEMAND)
        tools += [tool for tool in built_in if tool.name not in declared]
    in_full = directory.path != ROOT and len(tools) <= MANUALS_PER_PAGE
    description = localized(directory.description, say) or say("tools.plain_directory")
    return say(
        "tools.directory_page",
        name=basename(directory.path) or "root",
        description=json.dumps(description, ensure_ascii=False),
        guidance=localized(directory.guidance, say),
        children={child.path: localized(child.description, say) for child in children},
        manuals=[manual(tool, say) for tool in tools if in_full],
        names={t.name: localized(t.description, say)[:80] for t in tools if not in_full},
    )


@builtin(SUBTOOL_DO, "tools.subtool_do")
def subtool_do(ctx: ToolContext, subtool_name: str, args_dict: str = "{}") -> BuiltinResult:
    """Refuse a call with no usable name. `resolve_call` sees through every other."""
    return BuiltinResult(ctx.say("errors.no_subtool_name", name=subtool_name), ok=False)
