"""Draws the running workflow's entries in order, until one comes up or none is left."""

from memory_bandit.definition.task import authors_code
from memory_bandit.runtime.context import Context, view_of
from memory_bandit.runtime.learning import draw_entry
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Bandit, Call, State, Update
from memory_bandit.tools.offer import is_lost
from memory_bandit.workflows.enforcement import new_obligation
from memory_bandit.workflows.entries import fixed_arguments, is_fixed, is_mandatory


def sample_bandit(state: State, context: Context) -> Update:
    update = StateUpdate(state)
    # An obligation is still here after a child workflow, or if a fixed call came up twice.
    while update.state["obligation"] is None and update.state["stack"][-1]["remaining"]:
        _draw_next(update, context)
    obligation = update.state["obligation"]
    if obligation and is_fixed(bandit := obligation["bandit"]):
        name, args = bandit["tool_name"], fixed_arguments(bandit, state["turn"]["message"])
        update.set(calls=[Call(id=None, called=name, name=name, args=args, approval=None)])
    return update.changes


def _draw_next(update: StateUpdate, context: Context) -> None:
    state = update.state
    *outer, frame = state["stack"]
    bandit, *remaining = frame["remaining"]
    counter = state["counters"]["draws"]
    holds = _condition_holds(bandit, state, context)
    hits, odds = 0, {"prob": bandit["prob"]}
    if holds:
        hits, odds = draw_entry(update, context, frame["workflow_id"], bandit)
    # A mandatory entry is never skipped: it fails, and the turn is missed.
    skipped = bool(hits) and not is_mandatory(bandit) and not _target_exists(bandit, state, context)
    update.set(
        stack=[*outer, {**frame, "remaining": remaining}],
        counters={**state["counters"], "draws": counter + 1},
    )
    update.record(
        "draw",
        workflow=frame["workflow_id"],
        tool_name=bandit["tool_name"],
        arg=bandit["arg"],
        aux_prompt=bandit["aux_prompt"],
        **odds,
        times=bandit["times"],
        hits=hits,
        skipped=skipped,
        **({"by_model": True} if bandit.get("by_model") else {}),
        **({} if bandit["args"] is None else {"args": bandit["args"]}),
        **({} if bandit["when"] is None else {"when": bandit["when"], "holds": holds}),
    )
    if hits and not skipped:
        tally = state["obligations"]
        update.set(
            obligation=new_obligation(bandit, hits, state["model_facts"]),
            obligations={**tally, "drawn": tally["drawn"] + hits},
        )


def _condition_holds(bandit: Bandit, state: State, context: Context) -> bool:
    """Ask the entry's `when`. If the agent has lost that, it holds: a check must not vanish."""
    if (condition := context.agent.conditions.get(bandit["when"] or "")) is None:
        return True
    with authors_code(f"The condition {bandit['when']}"):
        return bool(condition(view_of(state, context)))


def _target_exists(bandit: Bandit, state: State, context: Context) -> bool:
    target, toolbox = bandit["arg"], context.agent.toolbox_of(state)
    if target is None:
        return not is_lost(bandit, toolbox)
    if bandit["tool_name"] == "workflow_do":
        return target in state["schedule"]["workflows"]
    if bandit["tool_name"] == "subtool_show":
        return target in toolbox.directories or target in toolbox.tools
    return context.memory(state).get(target) is not None
