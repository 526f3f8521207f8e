"""A made-up shop's orders, in place of a real database. `view.context` is the customer's name."""

import re
from typing import Any

from langchain_core.tools import ToolException

from memory_bandit import View

Orders = dict[int, dict[str, Any]]
ORDERS: dict[str, Orders] = {
    "kim": {
        7: {"item": "beeswax candles", "paid": 2400, "status": "delivered on 3 December"},
        8: {"item": "brass snuffer", "paid": 1800, "status": "shipped, arriving Friday"},
    },
    "lee": {9: {"item": "wick trimmer", "paid": 900, "status": "delivered on 5 December"}},
}


def lookup_order(view: View, order_id: int | None = None) -> Orders:
    """Look up the customer's orders.

    Args:
        order_id: One order's number. Leave it out to see them all.
    """
    # The terminal and Studio give no name, and stand for the first sample customer.
    orders = ORDERS[view.context if isinstance(view.context, str) else "kim"]
    if order_id is None:
        return orders
    if order_id not in orders:
        raise ToolException(f"There is no order {order_id}. Leave order_id out to see them all.")
    return {order_id: orders[order_id]}


def refund(order_id: int, amount: int, view: View) -> str:
    """Give money back for an order.

    Args:
        order_id: The order's number.
        amount: In yen, at most what was paid.
    """
    paid = lookup_order(view, order_id)[order_id]["paid"]
    if not 0 < amount <= paid:
        raise ToolException(f"The amount must be between 1 and {paid}.")
    return f"Refunded {amount} yen for order {order_id}."


def describe_refund(args: dict[str, Any], view: View) -> str:
    order = lookup_order(view).get(args["order_id"])
    what = f"the {order['item']}" if order else f"order {args['order_id']}"
    return f"Refund {args['amount']:,} yen for {what}"


def is_about_an_order(view: View) -> bool:
    return bool(re.search(r"\border", view.message or "", re.IGNORECASE))
