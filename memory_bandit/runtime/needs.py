"""Describe the current obligation for the protocol that builds the request."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial

from memory_bandit.common.tool_names import NEW_NOTE, REPLY, SEARCHES, declared_name
from memory_bandit.definition.declaring import declared_tools, is_hidden, ways_to_call
from memory_bandit.history.items import calls_of, items_of_round, outcomes_of, transcript
from memory_bandit.models.protocols.choosing import protocol_for
from memory_bandit.models.protocols.protocol import MadeCall, OwedRequest, Protocol
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.family import asks_a_person
from memory_bandit.state import FORCING, HistoryItem, Json, Obligation, State, is_small
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES, NOTE_TOOL_NAMES
from memory_bandit.tools.calling import resolve_call
from memory_bandit.tools.offer import is_on_offer
from memory_bandit.tools.tool import Toolbox
from memory_bandit.workflows.chores import purpose_of, takes_notes
from memory_bandit.workflows.enforcement import open_alternatives, owed_list, still_owed


def protocol_of(state: State, context: Context) -> Protocol:
    obligation = state["obligation"]
    assert obligation is not None
    return protocol_for(state["settings"]["protocol"], _need(obligation, state, context))


def _need(obligation: Obligation, state: State, context: Context) -> OwedRequest:
    say, agent, rung = wording(state), context.agent, obligation["rung"]
    is_last_call = is_last_answer(obligation, context)
    toolbox, tools = agent.toolbox_of(state), declared_tools(agent, state)
    names, facts = open_alternatives(obligation), state["model_facts"]
    message = " ".join((state["turn"]["message"] or "").split())

    def find_tool(name: str) -> Json | None:
        tool = toolbox.find(name)
        return toolbox.declaration(tool, say, is_small(state)) if tool else None

    def look_ups() -> list[str]:
        return [
            declared_name(tool.name)
            for tool in tools
            if context.kind_of(tool.name) == "read_only"
            and not (tool.privileged or asks_a_person(tool.name, context))
        ]

    def as_declared(some: Sequence[str]) -> list[str]:
        known = (name for name in some if name in toolbox.tools)
        return [*map(declared_name, ways_to_call(known, state))]

    return OwedRequest(
        say=say,
        rung="forced" if is_last_call and rung not in FORCING else rung,
        again=rung == "reminder" or (rung == "forced" and obligation["calls"] > 0),
        guidance=_guidance(obligation, state),
        message=message,
        just_asked=_was_just_asked(state),
        is_last_call=is_last_call,
        owed_line=f"[owed] {'; '.join(owed_list(obligation))}",
        count=still_owed(obligation),
        owed=as_declared(names),
        may_reply=REPLY in names,
        first=as_declared(obligation["needs"]),
        hidden=[name for name in obligation["needs"] or names if is_hidden(name, state)],
        at_once=_is_a_chore(names) or bool(obligation["postponed"]),
        declared=[toolbox.declaration(tool, say, is_small(state)) for tool in tools],
        usable=[declared_name(tool.name) for tool in tools if is_on_offer(tool, state)],
        has_own_tools=any(tool.source is not None for tool in tools),
        recalled_with=_recalled_with(state),
        narrowed=obligation["bandit"]["tools_name"] in ("read_tools", "null_tools"),
        answer_schema=agent.output.schema if agent.output else None,
        answer_misfit=obligation["output_invalid"],
        refused=facts["refused"] if facts else [],
        draft=obligation["draft"],
        made=cache(partial(_made_this_turn, state, toolbox)),
        has_acted=partial(_has_acted, state, toolbox),
        look_ups=look_ups,
        find_tool=find_tool,
        briefing=partial(_briefing, state),
        unnoted=cache(partial(_unnoted, obligation, state)),
    )


def is_last_answer(obligation: Obligation | None, context: Context) -> bool:
    """Return whether the next request must be kept for an answer that is owed."""
    is_owed = obligation is not None and REPLY in open_alternatives(obligation)
    return is_owed and context.budget.meter.is_nearly_used_up()


def _guidance(obligation: Obligation, state: State) -> str:
    bandit = obligation["bandit"]
    if not bandit["aux_prompt"]:
        purpose = purpose_of(open_alternatives(obligation))
        return wording(state)(f"harness.purposes.{purpose}") if purpose else ""
    if not bandit.get("by_model"):
        return bandit["aux_prompt"]
    quoted = json.dumps(bandit["aux_prompt"], ensure_ascii=False)
    return wording(state)("harness.own_guidance", guidance=quoted)


def _recalled_with(state: State) -> list[str]:
    """List the searches that this turn has made, and the read too unless a result points to it."""
    if not (made := [name for name in state["turn"]["met"] if name in SEARCHES]):
        return []
    own = items_of_round(state["history"], state["turn"]["round"])
    return made if any("memory_read" in item["text"] for item in own) else [*made, "memory_read"]


def _briefing(state: State) -> str:
    own = items_of_round(state["history"], state["turn"]["round"])
    return next((" ".join(one["text"].split()) for one in own if one["kind"] == "briefing"), "")


def _unnoted(obligation: Obligation, state: State) -> str:
    """Write out what has happened since the last note. Calls of the note tools are left out."""
    if not (takes_notes(obligation["bandit"]) and NEW_NOTE in open_alternatives(obligation)):
        return ""
    # A note that the model wrote unasked, after a missed chore, may not cover the earlier turns.
    noted_by = state["counters"].get("unnoted_since", state["turn"]["round"])
    # Today's date would be noted as a fact, and be false tomorrow.
    today = re.escape(wording(state)("harness.today", date="DATE", weekday="DAY"))
    date_line = rf"\A{today}\n?".replace("DATE", r"\d{4}-\d\d-\d\d").replace("DAY", r"\w+")
    events: list[HistoryItem] = []
    for item in state["history"]:
        kind, about = item["kind"], item.get("message", {})
        tools = {about.get("name")} if kind == "result" else {one["name"] for one in calls_of(item)}
        is_work = item.get("short") != "" and not (tools and tools <= NOTE_TOOL_NAMES)
        if NEW_NOTE in tools and about.get("status") == "success" and item["round"] <= noted_by:
            events.clear()
        elif kind == "briefing" and (text := re.sub(date_line, "", item["text"])):
            events.append(item | {"text": text})
        elif kind == "user" or (kind in ("model", "result") and is_work):
            events.append(item)
    return transcript(events)


def _was_just_asked(state: State) -> bool:
    for item in reversed(state["history"]):
        if item["kind"] != "instruction" or item is not state["history"][-1]:
            is_opening = item["kind"] in ("user", "briefing", "pad")
            return is_opening and item["round"] == state["turn"]["round"]
    return False


def _is_a_chore(names: list[str]) -> bool:
    """Return whether only built-in tools are owed. They need no groundwork, as a job's end does."""
    return names != ["subwork_done"] and BUILT_IN_NAMES.issuperset(names)


def _made_this_turn(state: State, toolbox: Toolbox) -> list[MadeCall]:
    made = []
    for one, ok in outcomes_of(state["history"], state["turn"]["round"]):
        name, _ = resolve_call(toolbox, one["name"], one["args"])
        tool = toolbox.tools.get(name)
        only_reads = tool is not None and tool.kind == "read_only"
        made.append(MadeCall(declared_name(name), one["args"], ok, only_reads))
    return made


def _has_acted(state: State, toolbox: Toolbox) -> bool:
    calls = outcomes_of(state["history"], state["turn"]["round"])
    by_model = (resolve_call(toolbox, one["name"], one["args"])[0] for one, ok in calls if ok)
    # An entry with `args` is met by the harness, and leaves no call in the history.
    tools = map(toolbox.tools.get, [*state["turn"]["met"], *by_model])
    return any(tool and tool.source is not None and tool.kind != "read_only" for tool in tools)
