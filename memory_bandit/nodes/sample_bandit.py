"""Draws the running workflow's entries in order, until one comes up or none is left."""

from memory_bandit.runtime.context import Context
from memory_bandit.runtime.learning import draw_entry
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Bandit, Call, State, Update
from memory_bandit.tools.offer import owed_tools
from memory_bandit.workflows.enforcement import new_obligation
from memory_bandit.workflows.entries import FIXED_ARGUMENT, REPLY, is_mandatory, owes


def sample_bandit(state: State, context: Context) -> Update:
    update = StateUpdate(state)
    # An obligation is still here when a fixed argument came up more than once.
    while update.state["obligation"] is None and update.state["stack"][-1]["remaining"]:
        _draw_next(update, context)
    obligation = update.state["obligation"]
    if obligation and (target := obligation["bandit"]["arg"]):
        name = obligation["bandit"]["tool_name"]
        args = {FIXED_ARGUMENT[name]: target}
        update.set(calls=[Call(id=None, called=name, name=name, args=args, approval=None)])
    return update.changes


def _draw_next(update: StateUpdate, context: Context) -> None:
    state = update.state
    *outer, frame = state["stack"]
    bandit, *remaining = frame["remaining"]
    counter = state["counters"]["draws"]
    hits, odds = draw_entry(update, context, frame["workflow_id"], bandit)
    skipped = bool(hits) and not _target_exists(bandit, state, context)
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
    )
    if hits and not skipped:
        tally = state["obligations"]
        update.set(
            obligation=new_obligation(bandit, hits, state["model_facts"]),
            obligations={**tally, "drawn": tally["drawn"] + hits},
        )


def _target_exists(bandit: Bandit, state: State, context: Context) -> bool:
    target, toolbox = bandit["arg"], context.agent.toolbox_of(state)
    if target is None:
        # The agent may have lost a tool since the thread began. A mandatory one is never skipped.
        return is_mandatory(bandit) or owes(bandit, REPLY) or bool(owed_tools(toolbox, bandit))
    if bandit["tool_name"] == "workflow_do":
        return target in state["schedule"]["workflows"]
    if bandit["tool_name"] == "subtool_show":
        return target in toolbox.directories or target in toolbox.tools
    return context.memory(state).get(target) is not None
