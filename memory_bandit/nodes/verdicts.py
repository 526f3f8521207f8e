"""The two ways an obligation ends, for every node that can end one."""

from collections.abc import Sequence

from memory_bandit.nodes.context import wording
from memory_bandit.nodes.draft import Draft
from memory_bandit.state import Frame, Obligation
from memory_bandit.workflows.bandits import is_mandatory
from memory_bandit.workflows.editing import use_up
from memory_bandit.workflows.enforcement import after_progress, still_owed


def credit(draft: Draft, obligation: Obligation, tools: Sequence[str]) -> None:
    """Each of `tools` met one draw."""
    state, bandit = draft.state, obligation["bandit"]
    tally = state["obligations"]
    draft.set(
        obligation=after_progress(obligation, len(tools)),
        obligations={**tally, "met": tally["met"] + len(tools)},
    )
    draft.set_turn(met=[*state["turn"]["met"], *tools])
    if bandit["exec_mode"] == "once":
        workflow = state["stack"][-1]["workflow_id"]
        draft.set(schedule=use_up(state["schedule"], workflow, bandit, len(tools)))
    _record(draft, obligation, "met", len(tools), by=list(tools), reason=None)


def give_up(draft: Draft, obligation: Obligation, reason: str) -> None:
    """Drop what is still owed. A mandatory entry takes its workflow with it."""
    write_off(draft, obligation, reason)
    bandit = obligation["bandit"]
    if bandit["arg"] is None:
        draft.notify(wording(draft.state)("harness.given_up", tool=bandit["tool_name"]))
    if is_mandatory(bandit):
        *outer, frame = draft.state["stack"]
        cause = f"{bandit['tool_name']} ({reason})"
        failed: Frame = {**frame, "remaining": [], "failed": cause}
        draft.set(stack=[*outer, failed], entering=None)
        if not outer:
            draft.set_turn(missed=cause)


def write_off(draft: Draft, obligation: Obligation, reason: str) -> None:
    tally, count = draft.state["obligations"], still_owed(obligation)
    draft.set(obligation=None, obligations={**tally, "given_up": tally["given_up"] + count})
    _record(draft, obligation, "given_up", count, by=[], reason=reason)


def _record(draft: Draft, obligation: Obligation, verdict: str, count: int, **rest: object) -> None:
    tool_name = obligation["bandit"]["tool_name"]
    draft.record("verdict", tool_name=tool_name, verdict=verdict, count=count, **rest)
