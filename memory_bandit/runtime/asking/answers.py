"""Takes a model's answer into the state: as calls to run, as text, or as a problem."""

import re

from memory_bandit.definition.declaring import usable_tools
from memory_bandit.history.items import calls_of, model_item
from memory_bandit.models.chat import Answer
from memory_bandit.models.request import Request
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.guarding import is_premature
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, Obligation, Receipt, State
from memory_bandit.storable import storable
from memory_bandit.tool_names import REPLY, declared_name
from memory_bandit.tools.calling import resolve_call
from memory_bandit.workflows.entries import owes


def take_reply(
    update: StateUpdate,
    context: Context,
    answer: Answer,
    request: Request,
) -> None:
    obligation = update.state["obligation"]
    assert obligation is not None and answer.message is not None
    state, may_reply = update.state, owes(obligation["bandit"], REPLY)
    item = model_item(answer.message, state["turn"]["round"], state["history"])
    item["text"], item["origin"] = answer.text, answer.origin
    if request.prefix and "content" in item["message"]:
        item["prefix"] = request.prefix
    if answer.calls_were_text:
        item["written"] = storable(answer.said)
    if calls := calls_of(item):
        # In the text protocol, what comes before an action is a thought.
        is_answer = may_reply and request.protocol == "native" and not context.agent.output
        pending = [_pending(call, state, context) for call in calls]
        # Text that names the tool tells of the call, and is nothing for the user.
        narrates = any(_mention(call["called"], answer.text) for call in pending)
        text = ""
        if is_answer and not narrates and not is_premature(pending, state, context):
            text = answer.text
        update.add(item)
        update.set(calls=pending, obligation={**obligation, "text_with_calls": text})
    else:
        # Text that is not owed goes to nobody, so it is spent along with its instruction.
        update.add(item if may_reply else {**item, "short": ""})
        receipt = Receipt(name=REPLY, ok=True, target=None, text=answer.text)
        update.set(receipts=[receipt])


def take_problem(update: StateUpdate, answer: Answer) -> None:
    """Tell the model what it can do better. Nothing of an unusable reply is kept."""
    obligation = update.state["obligation"]
    assert obligation is not None
    if (
        answer.problem == "empty" and obligation["answer_prefix"]
    ):  # it had answered beside its calls
        receipt = Receipt(name=REPLY, ok=True, target=None, text="")
        update.set(receipts=[receipt])
        return
    if answer.problem in ("cut_off", "malformed_function_call"):
        update.notify(wording(update.state)(f"harness.{answer.problem}", detail=answer.detail))
    update.set(obligation={**obligation, "problem": answer.explanation})


def announced(answer: Answer, obligation: Obligation, state: State, context: Context) -> list[str]:
    """Find the tool that a reply only spoke of, as small models do. It is asked for once."""
    bandit = obligation["bandit"]
    if (
        obligation["announced"]
        or owes(bandit, REPLY)
        or (answer.message and answer.message.tool_calls)
    ):
        return []
    places = {
        tool.name: found.start()
        for tool in usable_tools(context.agent, state)
        if (found := _mention(declared_name(tool.name), answer.said))
    }
    this_turn = [item for item in state["history"] if item["round"] == state["turn"]["round"]]
    results = (item["message"] for item in this_turn if item["kind"] == "result")
    done = {result["name"] for result in results if result["status"] == "success"}
    # A reply often retells what is done, names the owed tool as the goal, and plans every step.
    # Offered several, a small model takes the one that it read last.
    steps = sorted(
        places, key=lambda name: (declared_name(name) in done, owes(bandit, name), places[name])
    )
    return steps[:1]


def _mention(name: str, text: str) -> re.Match[str] | None:
    """Find a tool's name. An ordinary word, such as `refund`, must be written as code."""
    word = re.escape(name)
    return re.search(rf"\b{word}\b" if "_" in name else rf"[`'\"]{word}[`'\"]|\b{word}\(", text)


def _pending(call: Json, state: State, context: Context) -> Call:
    name, args = resolve_call(context.agent.toolbox_of(state), call["name"], call["args"])
    return Call(id=call["id"], called=call["name"], name=name, args=args, approval=None)
