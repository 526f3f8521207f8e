"""A person's decision on a call that waits for approval."""

import json
from hashlib import sha256
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memory_bandit.definition.agent import Definition
from memory_bandit.definition.forms import Approval
from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.runtime.calls.relaying import line_to_asker, unanswered
from memory_bandit.runtime.review_cards import decision_in_review, is_review
from memory_bandit.state import Call, Json, State
from memory_bandit.storable import storable
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.tool import Tool
from memory_bandit.validation import validated

HOW_TO_ANSWER = (
    'Answer "allow", "refuse", {"decision": "refuse", "reason": "..."} '
    'or {"decision": "edit", "args": {...}}. Add "id" to name the call that you mean.'
)


class DecisionSpec(BaseModel):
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


def is_dropped(call: Call) -> bool:
    """Tell whether a call that waited for a person no longer does, since its text was erased."""
    return call["approval"] is None and ("stopped" in call or "child" in call)


def waiting_call(state: State) -> Approval:
    """Give what a person is shown. No other question of the thread has the same id."""
    call, place = state["calls"][0], [state["turn"]["round"], state["counters"]["tool_calls"]]
    if asks := unanswered(call):
        named = f"{asks['asker']} {asks['shown']['id']}"
        return {**cast(Approval, asks["shown"]), "id": _digest(named), "thread": asks["asker"]}
    args = call.get("shown", call["args"])
    if interruptions := call.get("interruptions"):
        place.append(interruptions)
    named = json.dumps([state["settings"]["seed"], place, call["name"], args], sort_keys=True)
    waiting = Approval(tool=call["name"], args=args, id=_digest(named))
    return {**waiting, "interrupted": True} if interruptions or "repeats" in call else waiting


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def read_decision(answer: Any, state: State, agent: Definition) -> DecisionSpec:
    """Read a decision on the very call that waits, or raise `InputError`."""
    given = {"decision": answer.strip().lower()} if isinstance(answer, str) else answer
    waiting = waiting_call(state)
    try:
        if is_review(given):
            given = decision_in_review(given, waiting)
        decision = validated(DecisionSpec, storable(given, depth=8))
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
        tool = line_to_asker(state["calls"][0], agent)[-1].toolbox.tools.get(waiting["tool"])
        check_edited_arguments(edited_arguments(decision.args, state, tool), tool)
    return decision


def check_edited_arguments(args: Json, tool: Tool | None) -> None:
    """Refuse an edit that does not fit the tool, so that a slip does not use the approval up."""
    if tool and (problem := tool.problem_with(args)):
        right = manual(tool, Wording("en")).partition("\n")[0]
        raise InputError(f"The edit does not fit {right}: {problem}")


def edited_arguments(edit: Json, state: State, tool: Tool | None) -> Json:
    """Give the arguments to call with. A value that is sent back as it was shown stays as written.

    Otherwise a conversion would apply twice, and a secret would be replaced by its mask.
    """
    asks, shown = unanswered(state["calls"][0]), waiting_call(state)["args"]
    written = asks["calls"][0]["args"] if asks else state["calls"][0]["args"]
    if not (tool and isinstance(written, dict)):
        return edit
    aliases = {own: alias for alias, own in tool.aliases.items()}
    arguments = {}
    for key, value in edit.items():
        name = aliases.get(key, key)
        if key not in shown or value != shown[key]:
            arguments[name] = value
        elif name in written:
            arguments[name] = written[name]
        elif not written.keys() <= set(tool.argument_names):  # written under another alias
            arguments[name] = value
    return arguments
