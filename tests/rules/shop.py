"""Tools for tests of rules."""

from memory_bandit import Agent, ToolResult
from memory_bandit.testing import call
from tests.support.states import of_type


def lookup(order_id: int, archive: bool = False) -> ToolResult:
    return ToolResult(f"Order {order_id}.", ok=order_id > 0)


def refund(order_id: int, amount: int = 1) -> str:
    return "Refunded."


def edit(text: str = "") -> str:
    return "Edited."


def check(passes: bool = True) -> ToolResult:
    return ToolResult("Ran.", ok=passes)


TOOLS = [lookup, refund, edit, check]
LOOKED_UP = {"refund": {"after": "lookup", "same": "order_id"}}
TESTED = {"reply": {"after": "check", "since": "edit"}}
LOOK, REFUND = call("lookup", order_id=7), call("refund", order_id=7)


def shop(requires=None, main=("reply",), **more):
    return Agent(**{"tools": TOOLS, "workflows": {"main": list(main)}} | more, requires=requires)


def ran(agent, thread="t"):
    return [event["name"] for event in of_type(agent.ledger(thread), "tool") if event["ok"]]


def stopped(agent, thread="t"):
    return [event["name"] for event in of_type(agent.ledger(thread), "rule")]


def only_once(args, view):
    """Refund an order only once."""
    for attempt in view.attempts:
        same = attempt.name == "refund" and attempt.args == args
        if same and attempt.may_have_acted:
            return "That order is refunded already, or may be."
    return None
