"""Tells the model what it owes."""

from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import HistoryItem, State, Update
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES
from memory_bandit.tools.toolbox import declared_name
from memory_bandit.workflows.enforcement import FORCING, open_alternatives, owed_list
from memory_bandit.workflows.entries import REPLY

_LONGEST_QUOTE = 300


def instruct(state: State, context: Context) -> Update:
    obligation = state["obligation"]
    assert obligation is not None
    bandit, rung = obligation["bandit"], obligation["rung"]
    names, owed = open_alternatives(obligation), owed_list(obligation)
    update = StateUpdate(state)
    if rung == "json":  # a small model would copy its failures, not the request
        update.set(history=without_failed_tries(state["history"]))
    if names == [REPLY] and rung == "instruction":
        text = _cue_to_answer(state, bandit["aux_prompt"])
    else:
        body = wording(state)(
            "harness.instruction",
            announced=[declared_name(name) for name in obligation["announced"]],
            again=rung == "reminder" or (rung == "forced" and obligation["calls"] > 0),
            guidance=bandit["aux_prompt"],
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
    update.set(obligation={**obligation, "told": True})
    update.record("instruction", owed=owed, rung=rung, text=text)
    return update.changes


def _cue_to_answer(state: State, guidance: str) -> str:
    """Models answer what they read last. That should be the user, and not an `[owed]` line."""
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
    """A built-in tool needs no groundwork. Any other call may be the end of a job."""
    return names != ["subwork_done"] and BUILT_IN_NAMES.issuperset(names)
