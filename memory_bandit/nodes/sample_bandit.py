"""Draws the running workflow's entries in order, until one comes up or none is left."""

from memory_bandit.nodes.context import Context
from memory_bandit.nodes.draft import Draft
from memory_bandit.nodes.learning import draw_entry
from memory_bandit.state import Bandit, Call, State, Update
from memory_bandit.tools.offer import owed_tools
from memory_bandit.workflows.bandits import FIXED_ARGUMENT, REPLY, is_mandatory, owes
from memory_bandit.workflows.enforcement import new_obligation


def sample_bandit(state: State, context: Context) -> Update:
    draft = Draft(state)
    # An obligation is still here when a fixed argument came up more than once.
    while draft.state["obligation"] is None and draft.state["stack"][-1]["remaining"]:
        _draw_next(draft, context)
    obligation = draft.state["obligation"]
    if obligation and (target := obligation["bandit"]["arg"]):
        name = obligation["bandit"]["tool_name"]
        args = {FIXED_ARGUMENT[name]: target}
        draft.set(calls=[Call(id=None, called=name, name=name, args=args, approval=None)])
    return draft.update


def _draw_next(draft: Draft, context: Context) -> None:
    state = draft.state
    *outer, frame = state["stack"]
    bandit, *remaining = frame["remaining"]
    counter = state["counters"]["draws"]
    hits, odds = draw_entry(draft, context, frame["workflow_id"], bandit)
    skipped = bool(hits) and not _target_exists(bandit, state, context)
    draft.set(
        stack=[*outer, {**frame, "remaining": remaining}],
        counters={**state["counters"], "draws": counter + 1},
    )
    draft.record(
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
        draft.set(
            obligation=new_obligation(bandit, hits),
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
