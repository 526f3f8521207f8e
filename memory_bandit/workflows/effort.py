"""Decide from its receipts whether a model is making progress."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from memory_bandit.state import Effort, Receipt

# Replies in a row that may bring only new errors or thoughts, and still count as work.
MAX_FRUITLESS = 6
# Times that one call may be made with a new result each time, as in paging or polling.
MAX_SAME_CALL = 50
_CALLS_REMEMBERED = 200


def fingerprint(name: str, args: Any, result: str) -> str:
    return f"{digest([name, args])}:{digest(result)}"


def real_calls(receipts: Sequence[Receipt]) -> list[Receipt]:
    """Leave out text, and calls of tools that are not on offer."""
    calls = (receipt for receipt in receipts if "fingerprint" in receipt)
    return [call for call in calls if call["ok"] or not call.get("idle")]


def after_reply(effort: Effort, receipts: Sequence[Receipt]) -> tuple[Effort, bool]:
    """Return the effort so far, and whether this reply was work."""
    tried = real_calls(receipts)
    new = [receipt for receipt in tried if _is_new(receipt["fingerprint"], effort["seen"])]
    seen = [*effort["seen"], *(receipt["fingerprint"] for receipt in new)][-_CALLS_REMEMBERED:]
    if any(receipt["ok"] and not receipt.get("idle") for receipt in new):
        return Effort(seen=seen, fruitless=0), True
    # Straight after progress, a repeat is a check: the same tests, run after another edit.
    checking = not effort["fruitless"] and any(not receipt.get("idle") for receipt in tried)
    working = checking or (bool(new) and effort["fruitless"] < MAX_FRUITLESS)
    return Effort(seen=seen, fruitless=effort["fruitless"] + 1), working


def _is_new(mark: str, seen: Sequence[str]) -> bool:
    call = mark.partition(":")[0]
    return mark not in seen and sum(old.startswith(call) for old in seen) < MAX_SAME_CALL


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:8]
