"""Tells the model what it owes, unless the last instruction still does."""

import json

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.tool_names import REPLY, declared_name
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES
from memory_bandit.workflows.enforcement import FORCING, open_alternatives, owed_list

_LONGEST_QUOTE = 300


def instruct(state: State, context: Context) -> Update:
    obligation = state["obligation"]
    assert obligation is not None
    if obligation["instruction_current"]:  # it is only on its way to a summary
        return {}
    bandit, rung = obligation["bandit"], obligation["rung"]
    names, owed = open_alternatives(obligation), owed_list(obligation)
    update, guidance = StateUpdate(state), bandit["aux_prompt"]
    if bandit.get("by_model"):
        quoted = json.dumps(guidance, ensure_ascii=False)
        guidance = wording(state)("harness.own_guidance", guidance=quoted)
    if rung == "json":  # a small model would copy its failures, not the request
        update.set(history=without_failed_tries(state["history"]))
    if names == [REPLY] and rung == "instruction":
        text = _cue_to_answer(state, guidance)
    else:
        body = wording(state)(
            "harness.instruction",
            announced=[declared_name(name) for name in obligation["announced"]],
            again=rung == "reminder" or (rung == "forced" and obligation["calls"] > 0),
            guidance=guidance,
            names=[declared_name(name) for name in names if name != REPLY],
            may_reply=REPLY in names,
            needs=[declared_name(name) for name in obligation["needs"]],
            at_once=rung in FORCING or _is_a_chore(names) or bool(obligation["postponed"]),
            count=len(owed),
        )
        text = f"{body}\n[owed] {'; '.join(owed)}"
    if text:
        update.add(
            HistoryItem(kind="instruction", round=state["turn"]["round"], text=text, short="")
        )
    update.set(obligation={**obligation, "instruction_current": True})
    update.record("instruction", owed=owed, rung=rung, text=text)
    return update.changes


def _cue_to_answer(state: State, guidance: str) -> str:
    """Ask for the answer with no `[owed]` line, since models answer what they read last."""
    last = state["history"][-1] if state["history"] else None
    asked = (
        last
        and last["kind"] in ("user", "briefing", "pad")
        and last["round"] == state["turn"]["round"]
    )
    if asked and not guidance:
        return ""
    message = "" if asked else state["turn"]["message"] or ""
    quoted = message if len(message) <= _LONGEST_QUOTE else ""
    return wording(state)("harness.answer", guidance=guidance, message=quoted)


def _is_a_chore(names: list[str]) -> bool:
    """Tell whether only built-in tools are owed. They need no groundwork, as a job's end does."""
    return names != ["subwork_done"] and BUILT_IN_NAMES.issuperset(names)
