"""A person's decision on a call that waits for approval, or on a question to the user."""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any, Literal, Self, cast

from langchain_core.messages import HumanMessage
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from memory_bandit.common.storable import storable
from memory_bandit.common.validation import validated
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.forms import Approval, Confirmation
from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.runtime.calls.children import line_to_asker, unanswered
from memory_bandit.state import Call, Json, State
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.tool import Tool

HOW_TO_ANSWER = (
    'Answer "allow", "refuse", {"decision": "refuse", "reason": "..."} '
    'or {"decision": "edit", "args": {...}}. Add "id" to name the call that you mean.'
)


DECISION, UNNAMED = "decision", "unnamed"  # mark the message that a button stands for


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
    """Return whether a call that waited for a person no longer does, since its text was erased."""
    return call["approval"] is None and ("stopped" in call or "child" in call)


def waiting_call(state: State) -> Approval:
    """Return what a person is shown. No other question of the thread has the same id."""
    call, place = state["calls"][0], [state["turn"]["round"], state["counters"]["tool_calls"]]
    if asks := unanswered(call):
        named = f"{asks['asker']} {asks['shown']['id']}"
        waiting: Approval = {
            **cast(Approval, asks["shown"]),
            "id": _digest(named),
            "thread": asks["asker"],
        }
    else:
        args = call.get("shown", call["args"])
        if interruptions := call.get("interruptions"):
            place.append(interruptions)
        named = json.dumps([state["settings"]["seed"], place, call["name"], args], sort_keys=True)
        waiting = Approval(tool=call["name"], args=args, id=_digest(named))
        if interruptions or "repeats" in call:
            waiting["interrupted"] = True
        if call.get("described"):
            waiting["description"] = call["described"]
        if call.get("approver") == "staff":
            waiting["approver"] = "staff"
    if state["held"]:
        waiting["messages"] = [one["text"] for one in state["held"]]
    return waiting


def waits_for_staff(state: State) -> bool:
    is_waiting = any(call["approval"] == "needed" for call in state.get("calls", [])[:1])
    return is_waiting and "approver" in waiting_call(state)


def open_question(state: State) -> Confirmation | None:
    if not ("turn" in state and (question := state["turn"].get("question"))):
        return None
    named = json.dumps([state["settings"]["seed"], state["turn"]["number"], question])
    return Confirmation(question=question, id=_digest(named))


def as_answer(given: Any, asked: Confirmation, say: Wording) -> HumanMessage:
    """Turn a button's decision into the user's answer to the question, or raise `InputError`."""
    decision = _spec(given)
    if decision.decision == "edit":
        raise InputError("A question takes allow or refuse. To change the call, send a message.")
    if decision.id not in (None, asked["id"]):
        raise InputError(f"That id is not the open question's, which is: {asked['question']}")
    marks = {DECISION: decision.decision, UNNAMED: decision.id is None}
    text = say(f"notice.{decision.decision}", reason=decision.reason)
    return HumanMessage(text, additional_kwargs=marks)


def _spec(answer: Any, waiting: Approval | None = None) -> DecisionSpec:
    given = {"decision": answer.strip().lower()} if isinstance(answer, str) else answer
    try:
        if waiting and is_review(given):
            given = decision_in_review(given, waiting)
        return validated(DecisionSpec, storable(given, depth=8))
    except ValueError as error:
        raise InputError(f"That is no decision ({error}). {HOW_TO_ANSWER}") from None


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def read_decision(answer: Any, state: State, agent: Definition) -> DecisionSpec:
    """Read a decision on the very call that waits, or raise `InputError`."""
    decision = _spec(answer, waiting := waiting_call(state))
    may_be_a_second_click = state["turn"].get("unnamed_yes") and not is_review(answer)
    is_unnamed_allow = (decision.decision, decision.id) == ("allow", None)
    if "approver" in waiting and may_be_a_second_click and is_unnamed_allow:
        raise InputError(
            "The user has confirmed this call with the very same decision, so staff must give "
            "the `id` of the result's `approval`."
        )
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
    """Return the arguments to call with. A value that comes back unchanged stays as written.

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


MAY_HAVE_RUN = "An earlier try was cut short, and may have taken effect."
_REPLACED = (
    "It replaces a call that was never decided. So that no approval meant for that one lands "
    "here, allow it by submitting its arguments as an edit, changed or not."
)


def who_asks(waiting: Approval) -> str:
    return f"The child {waiting['thread']}" if "thread" in waiting else "The agent"


def review_card(waiting: Approval, replaces_a_call: bool, problem: str | None) -> Json:
    """Return the keys that such a client shows. It shows no text but the description."""
    name, args = waiting["tool"], waiting["args"]
    sentences = [
        problem and f"Your last answer was not taken: {problem}",
        f"{who_asks(waiting)} wants to call {name}.",
        waiting.get("description"),
        *(f"Meanwhile the user wrote: {text}" for text in waiting.get("messages", ())),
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
