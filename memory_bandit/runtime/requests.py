"""Builds a thread's requests. Between two summaries, each is the one before plus what is new."""

import json
import logging
from collections.abc import Sequence
from functools import cache, partial
from posixpath import dirname

from langchain_core.messages import SystemMessage

from memory_bandit.definition.declaring import declared_tools, to_declare, ways_to_call
from memory_bandit.history.messages import bound_prefix, to_messages
from memory_bandit.history.window import fresh_facts
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording, localized
from memory_bandit.runtime.attachments import block_of
from memory_bandit.runtime.context import Context, instructions_of, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import HistoryItem, Json, State, is_small
from memory_bandit.tools.offer import tools_to_call
from memory_bandit.tools.skills import skills_in_words
from memory_bandit.tools.tool import Tool, Toolbox, is_subtool

log = logging.getLogger(__name__)


def prepare(update: UpdateBuilder, context: Context) -> Dialect:
    """Bring what the state knows of the model, and the tools that it declares, up to date."""
    state = update.state
    given = state["settings"].get("context_window")
    dialect = context.dialect(state["settings"])
    # A new window starts afresh too, in case the server was set up anew, and so do `steps`.
    steps = "steps" if is_small(state) else None
    model = " ".join(str(part) for part in (dialect.origin, given, steps) if part)
    if not state["model_facts"] or state["model_facts"]["model"] != model:
        if state["model_facts"] and state["obligation"]:  # the pressure was meant for another
            update.set(obligation={**state["obligation"], "rung": "instruction", "draft": {}})
        update.set(
            model_facts=fresh_facts(model, dialect.window),
            compaction={**state["compaction"], "fitted": 0},
        )
    if steps and state["obligation"]:
        toolbox = context.agent.toolbox_of(state)
        is_owed = any(tool.external for tool in tools_to_call(state["obligation"], toolbox))
        own = (tool for tool in toolbox.tools.values() if tool.external)
        if is_owed and all(tool.kind != "read_only" for tool in own):
            _warn_of_no_look_ups(context.agent.name)
    declare_tools(update, context)
    return dialect


def declare_tools(update: UpdateBuilder, context: Context) -> None:
    state = update.state
    if state["declared"] is None:
        update.set(declared=to_declare(context.agent, state))
    if obligation := state["obligation"]:  # the model may have scheduled a tool since
        owed = tools_to_call(obligation, context.agent.toolbox_of(state))
        known = {tool.name for tool in declared_tools(context.agent, state)}
        if missing := [one.name for one in owed if {*ways_to_call([one.name], state)} - known]:
            update.set(declared=[*(state["declared"] or ()), *missing])


@cache  # once a process
def _warn_of_no_look_ups(agent: str) -> None:
    log.warning(
        "The agent %r has no tool under `read_only`, so `steps` cannot have the model look things "
        "up before it acts.",
        agent,
    )


def _guidance_for(declared: Sequence[Tool], toolbox: Toolbox, say: Wording) -> list[str]:
    """Give the guidance of the declared subtools' directories, which the model need not open."""
    paths = dict.fromkeys(dirname(tool.name) for tool in declared if is_subtool(tool.name))
    own = (one for one in map(toolbox.directories.get, paths) if one and one.by_author)
    return [*filter(None, (localized(one.guidance, say) for one in own))]


def plain_request(
    state: State,
    context: Context,
    dialect: Dialect,
    history: Sequence[HistoryItem],
    tools: Sequence[Json] | None = None,
) -> Request:
    """Build a request that forces nothing, with the thread's tools unless others are given."""
    say, toolbox = wording(state), context.agent.toolbox_of(state)
    standing = declared_tools(context.agent, state)
    declarations = [toolbox.declaration(t, say) for t in standing] if tools is None else tools
    system = say(
        "harness.system",
        instructions=instructions_of(state, context),
        guidance=_guidance_for(standing, toolbox, say),
        has_subtools=any(is_subtool(tool.name) for tool in standing),
        skills=skills_in_words(context.agent.directories, say),
        rules=context.agent.rules_in_words(say),
        declared={tool.name for tool in standing},
    )
    opening = system + json.dumps(declarations, ensure_ascii=False)
    whole_from, prefix = bound_prefix(history, opening) if dialect.binds_reasoning else (0, "")
    loaded = partial(block_of, context=context)
    messages = to_messages(history, say("harness.filler"), dialect.origin, whole_from, loaded)
    return Request(
        [SystemMessage(system), *messages] if system else messages,
        say,
        declarations,
        prefix=prefix,
        fixed_size=len(opening.encode()) // 4,
    )
