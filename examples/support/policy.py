"""The shop's policy, as a condition and a check."""

import re
from typing import Any

from orders import ORDERS

from memory_bandit import View


def is_about_an_order(view: View) -> bool:
    return bool(re.search(r"\border", view.message or "", re.IGNORECASE))


def refundable(args: dict[str, Any], view: View) -> str | None:
    """Refund only an order that was delivered, and only once."""
    number = args["order_id"]
    if not str(ORDERS[number]["status"]).startswith("delivered"):
        return f"Order {number} has not been delivered yet."
    # A refund that timed out or was cancelled is `unknown`, and may have been paid.
    for attempt in view.attempts:
        paid = attempt.name == "/shop/refund" and attempt.outcome in ("ok", "unknown")
        if paid and attempt.args["order_id"] == number:
            return f"Order {number} has been refunded already."
    return None
