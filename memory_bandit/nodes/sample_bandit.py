"""Draws the running workflow's entries in order, until one comes up or none is left.

An entry with `every` is drawn when the model has made so many calls, and interrupts its work.
"""

from uuid import uuid4

from memory_bandit.common.tool_names import REPLY
from memory_bandit.definition.declaring import is_hidden
from memory_bandit.definition.task import reporting_user_errors
from memory_bandit.history.window import summary_waits_for_a_note
from memory_bandit.runtime.context import Context, view_of
from memory_bandit.runtime.learning import draw_entry
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Bandit, Call, Obligation, State, Update
from memory_bandit.tools.offer import is_lost
from memory_bandit.workflows.chores import after_a_miss, may_fall_behind
from memory_bandit.workflows.enforcement import after_a_stall, new_obligation
from memory_bandit.workflows.entries import fixed_arguments, is_fixed, is_mandatory, owes
from memory_bandit.workflows.interludes import after_draw, next_due


def sample_bandit(state: State, context: Context) -> Update:
    """Set `obligation` to the next entry that comes up, and record each draw.

    If the entry has fixed arguments, also put its call in `calls`, for the harness to make.
    """
    update = UpdateBuilder(state)
    # An obligation is still here after a child workflow, or if a fixed call came up twice.
    while update.state["obligation"] is None and update.state["stack"][-1]["remaining"]:
        *outer, frame = update.state["stack"]
        bandit, *remaining = frame["remaining"]
        update.set(stack=[*outer, {**frame, "remaining": remaining}])
        if "every" not in bandit:
            update.set(obligation=_drawn(update, context, frame["workflow_id"], bandit))
    while (due := next_due(update.state)) and (work := update.state["obligation"]):
        update.set(counters=after_draw(update.state["counters"], due))
        workflow_id = state["stack"][due.depth - 1]["workflow_id"]
        if owed := _drawn(update, context, workflow_id, due.bandit):
            work = {**work, "instruction_current": False}
            update.set(obligation={**owed, "postponed": work, "depth": due.depth})
    obligation = update.state["obligation"]
    if obligation and is_fixed(bandit := obligation["bandit"]):
        name, args = bandit["tool_name"], fixed_arguments(bandit, state["turn"]["message"])
        call = Call(id=None, called=name, name=name, args=args, approval=None, key=uuid4().hex)
        update.set(calls=[call])
    return update.changes


def _drawn(
    update: UpdateBuilder, context: Context, workflow_id: str, bandit: Bandit
) -> Obligation | None:
    """Draw one entry, and return its obligation if it came up."""
    state = update.state
    holds = _condition_holds(bandit, state, context)
    hits, odds = 0, {"prob": bandit["prob"]}
    if holds and (reason := _why_certain(bandit, state, context)):
        hits, odds = 1, {"prob": 1.0, reason: True}
    elif holds:
        hits, odds = draw_entry(update, context, workflow_id, bandit)
    is_missed = holds and not hits and may_fall_behind(bandit)
    counters = after_a_miss(state) if is_missed else state["counters"]
    # A mandatory entry is never skipped: it fails, and the turn is missed.
    skipped = bool(hits) and not is_mandatory(bandit) and not _target_exists(bandit, state, context)
    update.set(counters={**counters, "draws": counters["draws"] + 1})
    update.add_event(
        "draw",
        workflow=workflow_id,
        tool_name=bandit["tool_name"],
        arg=bandit["arg"],
        aux_prompt=bandit["aux_prompt"],
        **odds,
        times=bandit["times"],
        hits=hits,
        skipped=skipped,
        **({"by_model": True} if bandit.get("by_model") else {}),
        **({"every": bandit["every"]} if "every" in bandit else {}),
        **({} if bandit["args"] is None else {"args": bandit["args"]}),
        **({} if bandit["when"] is None else {"when": bandit["when"], "holds": holds}),
    )
    if skipped or not hits:
        return None
    tally = state["obligations"]
    update.set(obligations={**tally, "drawn": tally["drawn"] + hits})
    obligation = new_obligation(bandit, hits, state["model_facts"])
    if owes(bandit, REPLY):
        obligation["effort"]["seen"] = [*state["turn"].get("seen", ())]
    stalled = state["turn"].get("stalled")
    return after_a_stall(obligation, stalled) if stalled else obligation


def _why_certain(bandit: Bandit, state: State, context: Context) -> str | None:
    """Say why an entry that is left to chance can wait no longer, as its event's key."""
    if not (bandit["times"] and 0 < bandit["prob"] < 1):
        return None
    tool = context.agent.toolbox_of(state).tools.get(bandit["tool_name"])
    if tool and tool.is_overdue and tool.is_overdue(context.memory(state)):
        return "overdue"
    return "before_summary" if may_fall_behind(bandit) and summary_waits_for_a_note(state) else None


def _condition_holds(bandit: Bandit, state: State, context: Context) -> bool:
    """Ask the entry's `when`. If the agent has lost that, it holds: a check must not vanish."""
    if (condition := context.agent.conditions.get(bandit["when"] or "")) is None:
        return True
    with reporting_user_errors(f"The condition {bandit['when']}"):
        return bool(condition(view_of(state, context)))


def _has_looked(state: State, context: Context) -> bool:
    return any(call.name == "subtool_show" for call in view_of(state, context).calls)


def _target_exists(bandit: Bandit, state: State, context: Context) -> bool:
    target, toolbox = bandit["arg"], context.agent.toolbox_of(state)
    if target is None:
        return not is_lost(bandit, toolbox)
    if bandit["tool_name"] == "workflow_do":
        return target in state["schedule"]["workflows"]
    if bandit["tool_name"] == "subtool_show":
        exists = target in toolbox.directories or target in toolbox.tools
        return exists and (not is_hidden(target, state) or _has_looked(state, context))
    return context.memory(state).get(target) is not None
