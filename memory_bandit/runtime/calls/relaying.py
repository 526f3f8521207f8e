"""Carries a child's request to the person, by way of its parent's nodes, and the answer back."""

from typing import Any, Literal

from memory_bandit.definition.agent import Definition
from memory_bandit.state import Call, Relayed

_MARKS: dict[str, Literal["needed", "unconfirmed"]] = {
    "approval": "needed",
    "confirmation": "unconfirmed",
}


def unanswered(call: Call) -> Relayed | None:
    asks = call["child"].get("asks") if "child" in call else None
    return None if asks is None or "answer" in asks else asks


def with_request(call: Call, asks: Relayed | None) -> Call:
    """Mark the call as one of the parent's own would be, so that the same node asks."""
    child = call["child"].copy()
    child.pop("asks", None)
    if asks:
        child["asks"] = asks
    return {**call, "child": child, "approval": _MARKS.get(asks["kind"]) if asks else None}


def with_answer(call: Call, answer: Any) -> Call:
    asks: Relayed = {**call["child"]["asks"], "answer": answer}
    return {**call, "child": {**call["child"], "asks": asks}, "approval": None}


def line_to_asker(call: Call, agent: Definition) -> list[Definition]:
    """List the agents from this one to the one whose call waits, as far as they still exist."""
    asks, line = unanswered(call), [agent]
    for name in asks["path"] if asks else ():
        if (tool := line[-1].toolbox.tools.get(name)) and tool.child:
            line.append(tool.child.agent)
    return line
