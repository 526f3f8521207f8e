"""Describe the current obligation for the protocol that builds the request."""

import json
import re
from functools import cache, partial

from memory_bandit.common.tool_names import REPLY, declared_name
from memory_bandit.definition.declaring import declared_tools
from memory_bandit.history.items import outcomes_of
from memory_bandit.models.protocols.choosing import protocol_for
from memory_bandit.models.protocols.protocol import MadeCall, OwedRequest, Protocol
from memory_bandit.rules.arguments import Value, values_in
from memory_bandit.rules.sources import has_source
from memory_bandit.runtime.context import Context, instructions_of, wording
from memory_bandit.runtime.family import asks_a_person
from memory_bandit.state import Json, Obligation, State
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES
from memory_bandit.tools.calling import resolve_call
from memory_bandit.tools.offer import is_on_offer
from memory_bandit.tools.tool import Toolbox
from memory_bandit.workflows.enforcement import open_alternatives, owed_list, still_owed

_LONGEST_QUOTE = 300
_SEARCHES = ("memory_semantic_search", "memory_words_search")


def protocol_of(state: State, context: Context) -> Protocol:
    obligation = state["obligation"]
    assert obligation is not None
    return protocol_for(state["settings"]["protocol"], _need(obligation, state, context))


def _need(obligation: Obligation, state: State, context: Context) -> OwedRequest:
    say, agent, rung = wording(state), context.agent, obligation["rung"]
    toolbox, tools = agent.toolbox_of(state), declared_tools(agent, state)
    names, facts = open_alternatives(obligation), state["model_facts"]
    message = " ".join((state["turn"]["message"] or "").split())

    def find_tool(name: str) -> Json | None:
        tool = toolbox.find(name)
        return toolbox.declaration(tool, say) if tool else None

    def look_ups() -> list[str]:
        return [
            declared_name(tool.name)
            for tool in tools
            if context.kind_of(tool.name) == "read_only"
            and not (tool.privileged or asks_a_person(tool.name, context))
        ]

    return OwedRequest(
        say=say,
        rung=rung,
        again=rung == "reminder" or (rung == "forced" and obligation["calls"] > 0),
        guidance=_guidance(obligation, state),
        message=message if len(message) <= _LONGEST_QUOTE else "",
        just_asked=_was_just_asked(state),
        goes_on=obligation.get("was_interrupted", False),
        owed_line=f"[owed] {'; '.join(owed_list(obligation))}",
        count=still_owed(obligation),
        owed=[declared_name(name) for name in names if name in toolbox.tools],
        may_reply=REPLY in names,
        first=[declared_name(name) for name in obligation["needs"] if name in toolbox.tools],
        at_once=_is_a_chore(names) or bool(obligation["postponed"]),
        declared=[toolbox.declaration(tool, say) for tool in tools],
        usable=[declared_name(tool.name) for tool in tools if is_on_offer(tool, state)],
        recalled_with=[name for name in state["turn"]["met"] if name in _SEARCHES],
        narrowed=obligation["bandit"]["tools_name"] in ("read_tools", "null_tools"),
        answer_schema=agent.output.schema if agent.output else None,
        answer_misfit=obligation["output_invalid"],
        refused=facts["refused"] if facts else [],
        draft=obligation["draft"],
        made=cache(partial(_made_this_turn, state, toolbox)),
        look_ups=look_ups,
        unsourced=partial(unsourced, state=state, context=context),
        find_tool=find_tool,
    )


def _guidance(obligation: Obligation, state: State) -> str:
    bandit = obligation["bandit"]
    if not bandit.get("by_model"):
        return bandit["aux_prompt"]
    quoted = json.dumps(bandit["aux_prompt"], ensure_ascii=False)
    return wording(state)("harness.own_guidance", guidance=quoted)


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
        only_reads = name in toolbox.tools and toolbox.tools[name].kind == "read_only"
        made.append(MadeCall(declared_name(name), one["args"], ok, only_reads))
    return made


_MOST_WORDS = 4  # of a name; more is free text
_MOST_WIDE_CHARACTERS = 10  # the same, for a script with no spaces


def unsourced(name: str, args: Json, state: State, context: Context) -> list[str]:
    """Name the arguments that hold such a value. The harness's own tools check theirs."""
    toolbox, say = context.agent.toolbox_of(state), wording(state)
    if (tool := toolbox.find(name)) is None or not tool.external:
        return []
    declared = json.dumps(toolbox.declaration(tool, say), ensure_ascii=False)
    authors, record = (
        f"{instructions_of(state, context)}\n{declared}",
        context.record(state["ledger"]),
    )

    def is_made_up(value: Value) -> bool:
        # A search may be for any words, so only its ids must be copied.
        is_word = isinstance(value, str) and not re.search(r"[\d@]", value)
        if is_free_text(value) or (is_word and tool.kind == "read_only"):
            return False
        return not has_source(value, authors, record, all_seen=True)

    return [key for key, given in args.items() if any(map(is_made_up, _values(given)))]


def _values(given: object) -> list[Value]:
    """List the values at any depth, without the keys, which the schema gave."""
    if isinstance(given, dict):
        given = list(given.values())
    if isinstance(given, list):
        return [value for part in given for value in _values(part)]
    return list(values_in(given))


def is_free_text(value: Value) -> bool:
    if not isinstance(value, str):
        return False
    wide = sum(character > "\u2e7f" for character in value)
    is_sentence = value.rstrip().endswith((".", "!", "?", "。", "！", "？")) or "\n" in value
    return is_sentence or len(value.split()) > _MOST_WORDS or wide > _MOST_WIDE_CHARACTERS
