"""A person's decision on a call that waits for approval."""

import json
from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.state import Call, Json, State
from memory_bandit.storable import storable
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.offer import why_unavailable
from memory_bandit.tools.tool import Tool
from memory_bandit.validation import validated

HOW_TO_ANSWER = (
    'Answer "allow", "refuse", {"decision": "refuse", "reason": "..."} '
    'or {"decision": "edit", "args": {...}}. Add "id" to name the call that you mean.'
)


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: Literal["allow", "edit", "refuse"]
    id: str | None = Field(None, max_length=200)
    args: Json | None = None
    reason: str = Field("", max_length=10_000)

    @model_validator(mode="after")
    def _args_go_with_edit(self) -> Self:
        if (self.decision == "edit") != (self.args is not None):
            raise ValueError("args are given with edit, and only with edit")
        return self


def with_approval(call: Call, state: State, agent: Definition) -> Call:
    """Nobody is asked about a call that would be refused anyway, or twice for one obligation."""
    name, obligation = call["name"], state["obligation"]
    if obligation and name in obligation["vetoed"]:
        return {**call, "approval": "refused"}
    if name in agent.needs_approval and not why_unavailable(agent.toolbox.tools[name], state):
        return {**call, "approval": "needed"}
    return call


def waiting_call(state: State) -> Json:
    """What a person is shown. No other call of the thread has the same id."""
    call, place = state["calls"][0], [state["turn"]["round"], state["counters"]["tool_calls"]]
    named = json.dumps(
        [state["settings"]["seed"], place, call["name"], call["args"]], sort_keys=True
    )
    return {
        "tool": call["name"],
        "args": call["args"],
        "id": sha256(named.encode()).hexdigest()[:12],
    }


def as_review_request(waiting: Json) -> Json:
    """The keys that LangChain's human-in-the-loop clients render."""
    name, decisions = waiting["tool"], ["approve", "edit", "reject"]
    described = f"The agent wants to call {name}."
    return {
        "action_requests": [{"name": name, "args": waiting["args"], "description": described}],
        "review_configs": [{"action_name": name, "allowed_decisions": decisions}],
    }


class _Action(BaseModel):
    name: str
    args: Json


class _Review(BaseModel):
    type: Literal["approve", "edit", "reject"]
    message: str | None = None
    edited_action: _Action | None = None


def _from_review(given: Json, waiting: Json) -> Json:
    """Such a client knows no id. An edit spells its call out, and a refusal runs nothing."""
    reviews = validated(list[_Review], given["decisions"], ("decisions",))
    if len(reviews) != 1:
        raise ValueError("one call waits, so give one decision")
    review, action = reviews[0], reviews[0].edited_action
    if review.type == "approve":
        return {"decision": "allow", "id": given.get("id")}
    named = given.get("id", waiting["id"])
    if review.type == "reject":
        return {"decision": "refuse", "reason": review.message or "", "id": named}
    if action is None or action.name != waiting["tool"]:
        raise ValueError(f"an edit must keep the tool, {waiting['tool']}")
    return {"decision": "edit", "args": action.args, "id": named}


def read_decision(answer: Any, state: State, agent: Definition) -> Decision:
    """Raises `InputError` unless it is a decision on the very call that waits."""
    given = {"decision": answer.strip().lower()} if isinstance(answer, str) else answer
    waiting = waiting_call(state)
    try:
        if isinstance(given, dict) and "decisions" in given:
            given = _from_review(given, waiting)
        decision = validated(Decision, storable(given, depth=8))
    except ValueError as error:
        raise InputError(f"That is no decision ({error}). {HOW_TO_ANSWER}") from None
    if decision.id != waiting["id"] and (decision.id is not None or state["undecided"]):
        cause = (
            "An earlier call was dropped undecided, so the decision must give the call's id"
            if decision.id is None
            else "That id is not the waiting call's"
        )
        args = json.dumps(waiting["args"], ensure_ascii=False)[:500]
        raise InputError(f"{cause}. Now {waiting['tool']} {args} waits, with id {waiting['id']}.")
    if decision.args is not None:
        check_edited_arguments(decision.args, agent.toolbox.tools.get(waiting["tool"]))
    return decision


def check_edited_arguments(args: Json, tool: Tool | None) -> None:
    """A slip in an edit must not use the approval up."""
    if tool and (problem := tool.problem_with(args)):
        right = manual(tool, Wording("en")).partition("\n")[0]
        raise InputError(f"The edit does not fit {right}: {problem}")
