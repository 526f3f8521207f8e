"""Takes a model's answer into the state: as calls to run, as text, or as a problem."""

from uuid import uuid4

from memory_bandit.history.items import calls_of, model_item
from memory_bandit.models.chat import Answer
from memory_bandit.models.request import Request
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.guarding import is_premature
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, Json, Receipt, State
from memory_bandit.storable import storable
from memory_bandit.tool_names import REPLY
from memory_bandit.tools.calling import resolve_call
from memory_bandit.workflows.entries import owes


def take_reply(update: StateUpdate, context: Context, answer: Answer, request: Request) -> None:
    obligation, reading = update.state["obligation"], answer.reading
    assert obligation is not None and reading.message is not None
    state, may_reply = update.state, owes(obligation["bandit"], REPLY)
    item = model_item(reading.message, state["turn"]["round"], state["history"])
    item["text"], item["origin"] = answer.text, answer.origin
    if request.prefix and "content" in item["message"]:
        item["prefix"] = request.prefix
    if reading.written:
        item["written"] = storable(reading.written)
    if calls := calls_of(item):
        # Where tools are not declared, what comes before a call is a thought.
        is_answer = may_reply and bool(request.tools) and not context.agent.output
        pending = [_pending(call, state, context) for call in calls]
        text = answer.text if is_answer and not is_premature(pending, state, context) else ""
        update.add(item)
        update.set(calls=pending, obligation={**obligation, "text_with_calls": text})
    elif reading.unfinished:
        update.add({**item, "short": ""})
    else:
        # Text that is not owed goes to nobody, so it is spent along with its instruction.
        update.add(item if may_reply else {**item, "short": ""})
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text=answer.text)])


def take_problem(update: StateUpdate, answer: Answer) -> None:
    """Tell the model what it can do better. Nothing of an unusable reply is kept."""
    obligation = update.state["obligation"]
    assert obligation is not None
    if answer.problem == "empty" and obligation["answer_prefix"]:  # it answered beside its calls
        update.set(receipts=[Receipt(name=REPLY, ok=True, target=None, text="")])
        return
    if answer.problem in ("cut_off", "malformed_function_call"):
        update.notify(wording(update.state)(f"harness.{answer.problem}", detail=answer.detail))
    update.set(obligation={**obligation, "problem": answer.explanation})


def _pending(call: Json, state: State, context: Context) -> Call:
    name, args = resolve_call(context.agent.toolbox_of(state), call["name"], call["args"])
    return Call(
        id=call["id"], called=call["name"], name=name, args=args, approval=None, key=uuid4().hex
    )
