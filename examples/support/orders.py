"""A made-up shop's orders, in place of a real database."""

ORDERS: dict[int, dict[str, str | int]] = {
    7: {"item": "beeswax candles", "paid": 2400, "status": "delivered on 3 December"},
    8: {"item": "brass snuffer", "paid": 1800, "status": "shipped, arriving Friday"},
}


def lookup_order(order_id: int | None = None) -> dict[int, dict[str, str | int]]:
    """Look up the customer's orders.

    Args:
        order_id: One order's number. Leave it out to see them all.
    """
    if order_id is None:
        return ORDERS
    if order_id not in ORDERS:
        raise LookupError(f"There is no order {order_id}. Leave order_id out to see them all.")
    return {order_id: ORDERS[order_id]}


def refund(order_id: int, amount: int) -> str:
    """Give money back for an order.

    Args:
        order_id: The order's number.
        amount: In yen, at most what was paid.
    """
    paid = int(lookup_order(order_id)[order_id]["paid"])
    if not 0 < amount <= paid:
        raise ValueError(f"The amount must be between 1 and {paid}.")
    return f"Refunded {amount} yen for order {order_id}."
