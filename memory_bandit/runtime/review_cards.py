"""Approvals in the forms of LangChain's human-in-the-loop clients: agent-chat-ui, Agent Inbox."""

import json
from contextlib import suppress
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from memory_bandit.definition.forms import Approval
from memory_bandit.state import Json
from memory_bandit.validation import validated

MAY_HAVE_RUN = "An earlier try was cut short, and may have taken effect."
_REPLACED = (
    "It replaces a call that was never decided. So that no approval meant for that one lands "
    "here, allow it by submitting its arguments as an edit, changed or not."
)


def who_asks(waiting: Approval) -> str:
    return f"The child {waiting['thread']}" if "thread" in waiting else "The agent"


def review_card(waiting: Approval, replaces_a_call: bool, problem: str | None) -> Json:
    """Give the keys that such a client shows. It shows no text but the description."""
    name, args = waiting["tool"], waiting["args"]
    sentences = [
        problem and f"Your last answer was not taken: {problem}",
        f"{who_asks(waiting)} wants to call {name}.",
        MAY_HAVE_RUN if waiting.get("interrupted") else None,
        _REPLACED if replaces_a_call else None,
    ]
    request = {"name": name, "args": args, "arguments": args}
    decisions = ["edit", "reject"] if replaces_a_call else ["approve", "edit", "reject"]
    return {
        "action_requests": [request | {"description": "\n\n".join(filter(None, sentences))}],
        "review_configs": [{"action_name": name, "allowed_decisions": decisions}],
    }


class _Action(BaseModel):
    name: str = Field(validation_alias=AliasChoices("name", "action"))
    args: Json = Field(validation_alias=AliasChoices("args", "arguments"))


class _Review(BaseModel):
    type: Literal["approve", "accept", "edit", "reject", "response", "ignore"]
    detail: _Action | str | None = Field(
        None, validation_alias=AliasChoices("edited_action", "message", "args")
    )


def is_review(given: Any) -> bool:
    return isinstance(given, list) or (isinstance(given, dict) and "decisions" in given)


def decision_in_review(given: Json | list[Any], waiting: Approval) -> Json:
    """Turn a client's answer into a decision, or raise `ValueError`.

    It knows no id, and needs none where it spells the call out, or runs nothing.
    """
    fields = given if isinstance(given, dict) else {"decisions": given}
    reviews = validated(list[_Review], fields["decisions"], ("decisions",))
    if len(reviews) != 1:
        raise ValueError("one call waits, so give one decision")
    kind, detail, named = reviews[0].type, reviews[0].detail, fields.get("id", waiting["id"])
    if kind in ("reject", "response", "ignore"):
        reason = detail if isinstance(detail, str) else ""
        return {"decision": "refuse", "reason": reason, "id": named}
    if kind != "edit" and not isinstance(detail, _Action):
        return {"decision": "allow", "id": fields.get("id")}
    if not isinstance(detail, _Action) or detail.name != waiting["tool"]:
        raise ValueError(f"it must keep the tool, {waiting['tool']}")
    args = {key: _as_typed(value, waiting["args"].get(key)) for key, value in detail.args.items()}
    if args == waiting["args"]:
        return {"decision": "allow", "id": named}
    if kind != "edit":
        raise ValueError("it allows other arguments than those of the waiting call")
    return {"decision": "edit", "args": args, "id": named}


def _as_typed(value: Any, shown: Any) -> Any:
    """Read a number, a list or the like that a client's form has turned into text."""
    if isinstance(value, str) and not isinstance(shown, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            # An empty field shows no type, and a code such as "1234" is no number.
            return parsed if shown is not None or type(parsed) not in (int, float) else value
    return value
