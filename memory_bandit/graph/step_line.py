"""The `step` that every node reports: one line on what it did, and where the turn stands."""

from memory_bandit.common.event_lines import call_text, describe
from memory_bandit.common.storable import storable
from memory_bandit.common.text import counted, one_line
from memory_bandit.history.items import calls_of
from memory_bandit.runtime.context import Context
from memory_bandit.state import Json, State, Step
from memory_bandit.workflows.enforcement import owed_list

# The nodes whose step, if it has no event, is told by what is owed next.
_DESCRIBED = (
    *("sample_bandit", "instruct", "call_model", "check_rules", "approve", "run_tool", "enforce"),
)
_LONGEST_EVENT = 400
_LONGEST_LINE = 1200
_WAITING = {
    "needed": "a person must decide",
    "unconfirmed": "the user must confirm",
    "refused": "it was refused",
}


def step_of(node: str, before: State, after: State, events: list[Json], context: Context) -> Step:
    obligation, stack = after["obligation"], after["stack"]
    if "step" in before and after["world"] is before["world"]:
        picture = before["step"]["picture"]
    else:
        picture = context.agent.task.progress(storable(after["world"])).picture
    told = " · ".join(_told(event, after) for event in events) or _text_without_events(node, after)
    path = [frame["workflow_id"] for frame in stack]
    if node in ("push_workflow", "pop_workflow"):
        told += f" · stack: {' > '.join(path) or 'empty'}"
    return Step(
        text=told if len(told) <= _LONGEST_LINE else f"…{told[1 - _LONGEST_LINE :]}",
        workflow=stack[-1]["workflow_id"] if stack else after["entering"],
        stack=path,
        owed=owed_list(obligation) if obligation else [],
        picture=picture,
    )


def _told(event: Json, after: State) -> str:
    """Word an event without the model's text, which shows only once it is delivered."""
    if event["type"] != "model" or event["problem"] or event["detail"]:
        return describe(event, _LONGEST_EVENT)
    if event["purpose"] != "act":
        return "the model writes a summary"
    calls = calls_of(after["history"][-1]) if after["calls"] else []
    made = ", ".join(one_line(call_text(call["name"], call["args"]), 150) for call in calls)
    return (
        f"the model calls {made}"
        if made
        else f"the model writes {counted(len(event['text']), 'character')}"
    )


def _text_without_events(node: str, after: State) -> str:
    obligation = after["obligation"]
    if node not in _DESCRIBED:
        return f"{node} has run"
    if after["compaction"]["overflow"]:
        return "the request is too long for the model"
    if node in ("check_rules", "run_tool"):
        call = after["calls"][0] if after["calls"] else None
        if call and call["approval"]:
            return _WAITING[call["approval"]]
        return "the call cannot be made" if call and "stopped" in call else "no rule is broken"
    if node == "instruct":
        return "the instruction stands"
    if after["entering"]:
        return f"{after['entering']} is to run"
    if obligation is None:
        return "no entry is left" if node == "sample_bandit" else "nothing is owed"
    owed = "; ".join(owed_list(obligation))
    if obligation["postponed"] and not obligation["calls"] and "depth" not in obligation:
        return f"the reply waits for {owed}"
    return f"still owed: {owed}" + (
        "" if obligation["instruction_current"] else f"; next, the {obligation['rung']}"
    )
