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
    if any(call.name == "/shop/refund" and call.args["order_id"] == number for call in view.calls):
        return f"Order {number} has been refunded already."
    return None
