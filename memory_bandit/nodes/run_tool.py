"""Runs the next call, and any that may run beside it, and leaves their receipts."""

from langgraph.types import interrupt

from memory_bandit.events import Outcome
from memory_bandit.runtime.calls.attempts import replace_call
from memory_bandit.runtime.calls.batches import next_batch
from memory_bandit.runtime.calls.children import charge_child
from memory_bandit.runtime.calls.ending import end_call, ended_event
from memory_bandit.runtime.calls.relaying import unanswered, with_answer
from memory_bandit.runtime.calls.running import run_batch
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.observing.spans import in_span
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Call, State, Update
from memory_bandit.storable import storable
from memory_bandit.tools.tool import ExternalResult
from memory_bandit.waiting import Waiting, as_waiting


def run_tool(state: State, context: Context) -> Waiting[Update]:
    if not state["calls"]:  # all had ended before their step was lost
        return {}
    update, call = StateUpdate(state), state["calls"][0]
    if (asks := unanswered(call)) and asks["kind"] == "interrupt" and "stopped" not in call:
        replace_call(update, with_answer(call, storable(interrupt(asks["shown"]))))
        return update.changes
    if "child" in call and not asks and "stopped" not in call:
        context.budget.pause_if_used_up()
    if batch := (yield from next_batch(update, context)):
        yield from run_batch(batch, update, context)
    elif (call := update.state["calls"][0])["approval"] not in ("needed", "unconfirmed"):
        refusal = _refusal(call, state)
        yield from in_span(call, lambda _: as_waiting(refusal), context.caller, traced=True)
        event = ended_event(call, refusal, state, context) | charge_child(update, context, call)
        end_call(update, context, call, event)
    return update.changes


def _refusal(call: Call, state: State) -> ExternalResult:
    say = wording(state)
    text = call.get("stopped") or say("harness.refused", remark=call.get("remark", ""))
    has_begun = "child" in call or "perhaps_started" in call
    if has_begun or "interruptions" in call:
        text = f"{say('harness.may_have_run')}\n{text}"
    outcome: Outcome = "unknown" if has_begun else "stopped"
    return ExternalResult(storable(text), ok=False, outcome=outcome)
