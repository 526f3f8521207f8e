"""The rules of enforcement: what receipts meet, deliver or count as progress. No text is read."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, get_args

from memory_bandit.common.tool_names import REPLY, alternatives
from memory_bandit.history.items import joined
from memory_bandit.state import (
    FORCING,
    Bandit,
    Draft,
    Effort,
    ModelFacts,
    Obligation,
    Receipt,
    Rung,
    State,
)
from memory_bandit.workflows.entries import is_fixed, owes

# Requests in a row that may bring no new, successful call. The last two are on the highest rungs.
MAX_FRUITLESS = 8
# Times that one call may be made with a new result each time, as in paging or polling.
MAX_SAME_CALL = 50
CALLS_REMEMBERED = 200


def fingerprint(name: str, args: Any, result: str) -> str:
    return f"{digest([name, args])}:{digest(result)}"


def real_calls(receipts: Sequence[Receipt]) -> list[Receipt]:
    """Leave out text, and calls of tools that are not on offer."""
    calls = (receipt for receipt in receipts if "fingerprint" in receipt)
    return [call for call in calls if call["ok"] or not call.get("idle")]


def after_reply(effort: Effort, receipts: Sequence[Receipt]) -> tuple[Effort, bool]:
    """Return the effort so far, and whether this reply was work. Its requests are counted."""
    tried = real_calls(receipts)
    new = [receipt for receipt in tried if _is_new(receipt["fingerprint"], effort["seen"])]
    seen = [*effort["seen"], *(receipt["fingerprint"] for receipt in new)][-CALLS_REMEMBERED:]
    if any(receipt["ok"] and not receipt.get("idle") for receipt in new):
        return Effort(seen=seen, fruitless=0), True
    # Straight after progress, a repeat is a check: the same tests, run after another edit.
    checking = effort["fruitless"] <= 1 and any(not receipt.get("idle") for receipt in tried)
    return {**effort, "seen": seen}, checking or bool(new)


def requests_left(obligation: Obligation) -> int:
    """Count the requests that may still be made, unless one of them brings progress."""
    left, limit = (
        MAX_FRUITLESS - obligation["effort"]["fruitless"],
        obligation["bandit"]["max_calls"],
    )
    return min(left, limit - obligation["calls"]) if limit else left


def is_an_answer_to_come(state: State) -> bool:
    return any(owes(bandit, REPLY) for frame in state["stack"] for bandit in frame["remaining"])


def after_a_stall(obligation: Obligation, effort: Effort) -> Obligation:
    """Go on counting after a give-up, but leave one free request and one on the last rung."""
    fruitless = min(effort["fruitless"], MAX_FRUITLESS - 2)
    return {**obligation, "effort": {**effort, "fruitless": fruitless}}


def _is_new(mark: str, seen: Sequence[str]) -> bool:
    call = mark.partition(":")[0]
    return mark not in seen and sum(old.startswith(call) for old in seen) < MAX_SAME_CALL


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:8]


RUNGS: tuple[Rung, ...] = get_args(Rung)
# Obligations in a row that needed a forcing rung before the next ones start there.
_HABIT = 2
# Every so many, the model is given the chance to do without.
_RETRY_EVERY = 8


def new_obligation(bandit: Bandit, drawn: int, facts: ModelFacts | None = None) -> Obligation:
    return Obligation(
        bandit=bandit,
        drawn=drawn,
        met=0,
        calls=0,
        rung=_first_rung(bandit, facts),
        instruction_current=False,
        effort={"seen": [], "fruitless": 0},
        draft={},
        answer_prefix="",
        text_with_calls="",
        problem=None,
        needs=[],
        vetoed=[],
        output_invalid=False,
        postponed=None,
    )


def _first_rung(bandit: Bandit, facts: ModelFacts | None) -> Rung:
    streak = facts["rung_streak"] if facts else 0
    if facts and _needs_a_call(bandit) and streak >= _HABIT and streak % _RETRY_EVERY:
        return facts["rung"]
    return "instruction"


def keeps_needing_force(facts: ModelFacts) -> bool:
    return facts["rung_streak"] > _HABIT


def _needs_a_call(bandit: Bandit) -> bool:
    return not owes(bandit, REPLY) and not is_fixed(bandit)


def remembering_rung(
    facts: ModelFacts, obligation: Obligation, receipts: Sequence[Receipt]
) -> ModelFacts:
    """Note what a reply shows of the rung that this model needs in order to make a call."""
    if not _needs_a_call(obligation["bandit"]) or not real_calls(receipts):
        return facts
    if obligation["rung"] not in FORCING:
        rung = "instruction" if matching_receipts(obligation, receipts) else facts["rung"]
        return {**facts, "rung": rung, "rung_streak": 0}
    if obligation["effort"]["seen"]:  # it was slow to finish, not unable to call
        return facts
    return {**facts, "rung": obligation["rung"], "rung_streak": facts["rung_streak"] + 1}


def still_owed(obligation: Obligation) -> int:
    return obligation["drawn"] - obligation["met"]


def owed_list(obligation: Obligation) -> list[str]:
    return [" OR ".join(open_alternatives(obligation))] * still_owed(obligation)


def open_alternatives(obligation: Obligation) -> list[str]:
    names = alternatives(obligation["bandit"]["tool_name"])
    return [name for name in names if name not in obligation["vetoed"]]


def after_vetoes(obligation: Obligation, receipts: Sequence[Receipt]) -> Obligation:
    refused = {receipt["name"] for receipt in receipts if receipt.get("vetoed")}
    new = [name for name in open_alternatives(obligation) if name in refused]
    # A plan's failed call would be repaired, which is a way around the person.
    draft: Draft = {**obligation["draft"], "plan": []} if refused else obligation["draft"]
    return {**obligation, "vetoed": [*obligation["vetoed"], *new], "draft": draft}


def is_in_doubt(obligation: Obligation, receipts: Sequence[Receipt]) -> bool:
    """Return whether more pressure would ask again for an action that may have taken effect."""
    bandit = obligation["bandit"]
    doubted = (receipt["name"] for receipt in receipts if receipt.get("doubted"))
    is_wanted = any(owes(bandit, name) or name in obligation["needs"] for name in doubted)
    return is_wanted and not owes(bandit, REPLY)


def needs_after(obligation: Obligation, receipts: Sequence[Receipt]) -> list[str]:
    """List what a rule wants before the owed call, until a call supplies it."""
    bandit, needs = obligation["bandit"], obligation["needs"]
    for receipt in receipts:
        if "missing" in receipt and owes(bandit, receipt["name"]) and not owes(bandit, REPLY):
            needs = alternatives(receipt["missing"])
        elif receipt["ok"] and receipt["name"] in needs:
            needs = []
    return needs


def matching_receipts(obligation: Obligation, receipts: Sequence[Receipt]) -> list[Receipt]:
    """List the successful calls of an owed tool on the owed target."""
    bandit = obligation["bandit"]
    return [
        receipt
        for receipt in receipts
        if receipt["ok"]
        and owes(bandit, receipt["name"])
        and bandit["arg"] in (None, receipt["target"])
    ]


def after_progress(
    obligation: Obligation, newly_met: int, facts: ModelFacts | None = None
) -> Obligation | None:
    """Return what is left. Each draw gets its own allowance of calls, and two rungs at least."""
    met = obligation["met"] + newly_met
    if met >= obligation["drawn"]:
        return None
    fresh = new_obligation(obligation["bandit"], obligation["drawn"], facts)
    rung: Rung = "forced" if obligation["rung"] == "json" else obligation["rung"]
    rung = max(rung, fresh["rung"], key=RUNGS.index)
    if "depth" in obligation:
        fresh |= {"postponed": obligation["postponed"], "depth": obligation["depth"]}
    return {**fresh, "met": met, "rung": rung, "vetoed": obligation["vetoed"]}


def after_no_progress(
    obligation: Obligation, receipts: Sequence[Receipt], facts: ModelFacts | None = None
) -> Obligation | None:
    """Raise the pressure as far as is due, or give None when it is time to give up."""
    bandit = obligation["bandit"]
    effort, working = after_reply(obligation["effort"], receipts)
    obligation = {**obligation, "effort": effort}
    if unfinished := obligation["draft"] and not receipts:  # its call is still being made
        level, working = RUNGS.index(obligation["rung"]), True
    elif working:
        level = RUNGS.index(_first_rung(bandit, facts))
    else:
        level = RUNGS.index(obligation["rung"]) + 1
        if facts and _needs_a_call(bandit) and not effort["seen"]:
            level = max(level, RUNGS.index(facts["rung"]))
    if bandit["max_calls"] and not unfinished:  # its last calls are for the highest rungs
        level = max(level, len(RUNGS) - (bandit["max_calls"] - obligation["calls"]))
    if (left := MAX_FRUITLESS - effort["fruitless"]) <= len(FORCING):
        level = max(level, len(RUNGS) - left)
    if level >= len(RUNGS):
        return None
    holds = working and (level == 0 or RUNGS[level] == obligation["rung"])
    return {
        **obligation,
        "rung": RUNGS[level],
        "instruction_current": obligation["instruction_current"] and holds,
    }


def with_text_beside_calls(
    obligation: Obligation, receipts: Sequence[Receipt]
) -> tuple[Obligation, list[Receipt]]:
    """Such text waits for the answer and opens it, unless a call that it spoke of has failed."""
    said = obligation["answer_prefix"]
    if obligation["text_with_calls"] and all(receipt["ok"] for receipt in receipts):
        said = joined(said, obligation["text_with_calls"])
    whole: list[Receipt] = [
        {**receipt, "text": joined(said, receipt["text"])} if "text" in receipt else receipt
        for receipt in receipts
    ]
    return {**obligation, "answer_prefix": said, "text_with_calls": ""}, whole


def without_text_beside_calls(obligation: Obligation | None) -> Obligation | None:
    """Drop what the model wrote before a person was asked. It would arrive after their answer."""
    if obligation is None:
        return None
    postponed = without_text_beside_calls(obligation["postponed"])
    return {**obligation, "answer_prefix": "", "text_with_calls": "", "postponed": postponed}


def answer_in(obligation: Obligation, receipts: Sequence[Receipt]) -> str:
    """Find the answer in the receipts. Under `reply OR a_tool` it may stand beside the call."""
    obligation, receipts = with_text_beside_calls(obligation, receipts)
    met = [
        receipt
        for receipt in matching_receipts(obligation, receipts)
        if receipt["name"] != "workflow_do"
    ]
    return (met[0].get("text") or obligation["answer_prefix"]) if met else ""
