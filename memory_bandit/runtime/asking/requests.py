"""Builds a thread's requests. Between two summaries, each is the one before plus what is new."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import SystemMessage

from memory_bandit.definition.declaring import declared_tools, to_declare, usable_tools
from memory_bandit.history.messages import bound_prefix, to_messages
from memory_bandit.history.window import fresh_facts
from memory_bandit.models.dialects import Dialect, dialect_of
from memory_bandit.models.request import Request
from memory_bandit.runtime.attachments import block_of
from memory_bandit.runtime.context import Context, instructions_of, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, Obligation, State
from memory_bandit.tool_names import REPLY, declared_name
from memory_bandit.tools.offer import tools_to_call
from memory_bandit.tools.skills.mounting import skills_in_words
from memory_bandit.tools.tool import Tool
from memory_bandit.workflows.enforcement import FORCING
from memory_bandit.workflows.entries import owes


def prepare(update: StateUpdate, context: Context) -> Dialect:
    """Bring what the state knows of the model, and the tools that it declares, up to date."""
    state = update.state
    given = state["settings"].get("context_window")
    dialect = dialect_of(context.model(state["settings"]), given)
    # A new --context-window starts afresh too, in case the server was set up anew.
    model = f"{dialect.origin} {given or ''}".strip()
    if not state["model_facts"] or state["model_facts"]["model"] != model:
        if state["model_facts"] and state["obligation"]:  # the pressure was meant for another
            update.set(obligation={**state["obligation"], "rung": "instruction", "announced": []})
        update.set(
            model_facts=fresh_facts(model, dialect.window),
            pressure={**state["pressure"], "fitted": 0},
        )
    if state["declared"] is None:
        update.set(declared=to_declare(context.agent, state))
    if obligation := state["obligation"]:  # the model may have scheduled a tool since
        owed = tools_to_call(obligation, context.agent.toolbox_of(state))
        known = {tool.name for tool in declared_tools(context.agent, state)}
        if missing := [tool.name for tool in owed if tool.name not in known]:
            update.set(declared=[*(state["declared"] or ()), *missing])
    return dialect


def plain_request(
    state: State,
    context: Context,
    dialect: Dialect,
    history: Sequence[HistoryItem],
    tools: Sequence[Tool] | None = None,
) -> Request:
    """Build a request that forces nothing, with the thread's tools unless others are given."""
    say, toolbox = wording(state), context.agent.toolbox_of(state)
    standing = declared_tools(context.agent, state)
    declarations = [toolbox.declaration(t, say) for t in (standing if tools is None else tools)]
    system = say(
        "harness.system",
        instructions=instructions_of(state, context),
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
        protocol=state["settings"]["protocol"],
        prefix=prefix,
        fixed_size=len(opening.encode()) // 4,
    )


def request_for(
    obligation: Obligation, state: State, context: Context, dialect: Dialect
) -> Request:
    """Build the request, with as much pressure as the obligation's rung calls for."""
    bandit, rung, facts = obligation["bandit"], obligation["rung"], state["model_facts"]
    assert facts is not None
    owed, may_reply = (
        tools_to_call(obligation, context.agent.toolbox_of(state)),
        owes(bandit, REPLY),
    )

    def with_tools(tools: Sequence[Tool] | None) -> Request:
        return plain_request(state, context, dialect, state["history"], tools)

    if named := [
        tool
        for tool in declared_tools(context.agent, state)
        if tool.name in obligation["announced"]
    ]:
        constrained = "json" not in facts["refused"]
        return replace(with_tools(named), protocol="json", forced=constrained, may_decline=True)
    # A provider's structured output leaves no room for calls, so it waits until they are over.
    if (
        (output := context.agent.output)
        and may_reply
        and (
            obligation["output_invalid"]
            or rung in FORCING
            or not usable_tools(context.agent, state)
        )
    ):
        typed = replace(with_tools([]), protocol="json", answer_schema=output.schema)
        return replace(typed, forced="json" not in facts["refused"])
    protocol = "json" if rung == "json" else state["settings"]["protocol"]
    if protocol == "json":  # with no tools to call, text is all that a model can give
        request = with_tools([] if may_reply else owed)
        constrained = not may_reply and "json" not in facts["refused"]
        return replace(request, protocol="json", forced=constrained)
    can_narrow = protocol == "native" and dialect.narrows and "forced" not in facts["refused"]
    can_force = protocol == "text" or (dialect.forces and "forced" not in facts["refused"])
    if rung in FORCING and (may_reply or can_force):
        allowed = [] if may_reply else owed
        if not can_narrow:
            return replace(with_tools(allowed), forced=bool(allowed))
        return replace(with_tools(None), allowed=_names(allowed), forced=bool(allowed))
    if can_narrow and bandit["tools_name"] in ("read_tools", "null_tools"):
        return replace(with_tools(None), allowed=_names(usable_tools(context.agent, state)))
    return with_tools(None)


def _names(tools: Sequence[Tool]) -> list[str]:
    return [declared_name(tool.name) for tool in tools]
