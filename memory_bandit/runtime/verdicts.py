"""Mark an obligation as met, or as given up."""

from collections.abc import Sequence
from typing import Literal

from memory_bandit.runtime.context import wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import FORCING, Obligation
from memory_bandit.workflows.chores import after_a_note, takes_notes
from memory_bandit.workflows.editing import use_up
from memory_bandit.workflows.enforcement import after_progress, new_obligation, still_owed
from memory_bandit.workflows.entries import EntrySpec, as_stored, is_a_check, is_fixed, is_mandatory


def credit(update: UpdateBuilder, obligation: Obligation, tools: Sequence[str]) -> None:
    """Count one draw as met for each of `tools`."""
    state, bandit = update.state, obligation["bandit"]
    tally, facts = state["obligations"], state["model_facts"]
    forced = obligation["rung"] in FORCING
    update.set(
        obligation=after_progress(obligation, len(tools), facts) or obligation["postponed"],
        obligations={**tally, "met": tally["met"] + len(tools)},
    )
    turn = state["turn"]
    update.set_turn(
        met=[*turn["met"], *tools], forced=[*turn["forced"], *(tools if forced else ())]
    )
    if bandit["exec_mode"] == "once":
        workflow = state["stack"][obligation.get("depth", 0) - 1]["workflow_id"]
        update.set(schedule=use_up(state["schedule"], workflow, bandit, len(tools)))
    if turn.get("stalled") and not is_fixed(bandit):
        update.set_turn(stalled=None)
    _record(update, obligation, "met", len(tools), by=list(tools), reason=None, forced=forced)


def owe_first(update: UpdateBuilder, reply: Obligation, tool_name: str) -> None:
    """Postpone a reply that a rule has stopped, until the tool that it wants has succeeded."""
    spec = EntrySpec(tool_name=tool_name, tools_name=reply["bandit"]["tools_name"], pin="write")
    first = new_obligation(as_stored(spec), 1, update.state["model_facts"])
    tally = update.state["obligations"]
    update.set(
        obligation={**first, "postponed": {**reply, "instruction_current": False}},
        obligations={**tally, "drawn": tally["drawn"] + 1},
    )


def give_up(update: UpdateBuilder, obligation: Obligation, reason: str) -> None:
    """Drop what is still owed. A mandatory entry takes its workflow with it."""
    record_given_up(update, obligation, reason)
    bandit = obligation["bandit"]
    if (reply := obligation["postponed"]) and "depth" not in obligation:
        give_up(update, reply, f"a rule requires {bandit['tool_name']}: {reason}")
        return
    if not is_fixed(bandit):
        update.tell_model(wording(update.state)("harness.given_up", tool=bandit["tool_name"]))
    if is_mandatory(bandit):
        depth = obligation.get("depth", len(update.state["stack"]))
        _fail_workflow(update, depth, f"{bandit['tool_name']} ({reason})")
        if is_a_check(bandit):
            update.set_turn(check_failed=True)


def _fail_workflow(update: UpdateBuilder, depth: int, cause: str) -> None:
    """End an open workflow. If an entry with `every` does that, its work and children end too."""
    stack = list(update.state["stack"])
    for index in reversed(range(depth - 1, len(stack))):
        while obligation := update.state["obligation"]:
            record_given_up(update, obligation, f"gave up on the mandatory {cause}")
        stack[index] = {**stack[index], "remaining": [], "failed": cause}
        if index >= depth:
            update.set(obligation=stack[index]["suspended"])
            stack[index]["suspended"] = None
    update.set(stack=stack, entering=None)
    if depth == 1:
        update.set_turn(missed=cause)


def record_given_up(update: UpdateBuilder, obligation: Obligation, reason: str | None) -> None:
    """Drop what is still owed. With no `reason`, it counts as declined by the user."""
    tally, count = update.state["obligations"].copy(), still_owed(obligation)
    verdict: Literal["given_up", "declined"] = "given_up" if reason else "declined"
    tally[verdict] = tally.get(verdict, 0) + count
    update.set(obligation=obligation["postponed"], obligations=tally)
    why = reason or "the user did not confirm"
    _record(update, obligation, verdict, count, by=[], reason=why, forced=False)


def _record(
    update: UpdateBuilder, obligation: Obligation, verdict: str, count: int, **rest: object
) -> None:
    tool_name, counters = obligation["bandit"]["tool_name"], update.state["counters"]
    if "unnoted_since" in counters and takes_notes(obligation["bandit"]):
        update.set(counters=after_a_note(counters))  # also if given up, or no summary could come
    rest |= {"for_rule": True} if obligation["postponed"] and "depth" not in obligation else {}
    rest |= {"every": obligation["bandit"]["every"]} if "depth" in obligation else {}
    update.add_event("verdict", tool_name=tool_name, verdict=verdict, count=count, **rest)
