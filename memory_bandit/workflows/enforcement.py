"""The rules of enforcement. They read receipts, never what a message says."""

from collections.abc import Sequence
from typing import get_args

from memory_bandit.state import Bandit, Obligation, Receipt, Rung
from memory_bandit.workflows.entries import REPLY, owes

RUNGS: tuple[Rung, ...] = get_args(Rung)


def new_obligation(bandit: Bandit, drawn: int) -> Obligation:
    return Obligation(bandit=bandit, drawn=drawn, met=0, calls=0, rung="instruction", told=False)


def still_owed(obligation: Obligation) -> int:
    return obligation["drawn"] - obligation["met"]


def owed_list(obligation: Obligation) -> list[str]:
    return [obligation["bandit"]["tool_name"]] * still_owed(obligation)


def meeting(obligation: Obligation, receipts: Sequence[Receipt]) -> list[Receipt]:
    """The successful calls of an owed tool on the owed target."""
    bandit = obligation["bandit"]
    return [
        receipt
        for receipt in receipts
        if receipt["ok"]
        and owes(bandit, receipt["name"])
        and bandit["arg"] in (None, receipt["target"])
    ]


def after_progress(obligation: Obligation, newly_met: int) -> Obligation | None:
    """What is left. Each draw gets its own allowance of calls, and two rungs at least."""
    met = obligation["met"] + newly_met
    if met >= obligation["drawn"]:
        return None
    rung = "forced" if obligation["rung"] == "json" else obligation["rung"]
    return {**obligation, "met": met, "calls": 0, "rung": rung, "told": False}


def after_no_progress(obligation: Obligation, receipts: Sequence[Receipt]) -> Obligation | None:
    """The obligation under the pressure that is now due, or None when it is time to give up."""
    calls_left = obligation["bandit"]["max_calls"] - obligation["calls"]
    working = any(receipt["ok"] and receipt["name"] != REPLY for receipt in receipts)
    level = RUNGS.index(obligation["rung"]) + (0 if working else 1)
    # The last calls are kept for the highest rungs.
    level = max(level, len(RUNGS) - calls_left)
    if level >= len(RUNGS):
        return None
    return {**obligation, "rung": RUNGS[level], "told": RUNGS[level] == obligation["rung"]}
