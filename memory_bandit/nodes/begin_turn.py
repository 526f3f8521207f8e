"""Starts a turn: takes the user's message, briefs the model and names the workflow."""

from dataclasses import replace

from memory_bandit.definition.declaring import uses_notes
from memory_bandit.definition.task import Briefing
from memory_bandit.errors import InputError, closest
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.note import USER
from memory_bandit.runtime.attachments import with_attachments
from memory_bandit.runtime.confirming import go_on_if_confirmed
from memory_bandit.runtime.context import Context, next_briefing, wording
from memory_bandit.runtime.doubts import doubts_at_turn_start
from memory_bandit.runtime.new_messages import read_new_messages
from memory_bandit.runtime.new_thread import (
    initial_state,
    warn_of_weak_recall,
    write_starting_notes,
)
from memory_bandit.runtime.pad import pad_items
from memory_bandit.runtime.perception import perceive
from memory_bandit.runtime.schedule_sync import sync_schedule
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.runtime.unfinished_turn import close_unfinished_turn
from memory_bandit.state import HistoryItem, Json, State, Update
from memory_bandit.storable import storable
from memory_bandit.workflows.ids import workflow_id


def begin_turn(state: State, context: Context) -> Update:
    update = StateUpdate(state)
    if go_on_if_confirmed(update, context):
        return update.changes
    if "format" not in state:
        options = state.get("options", {})
        update.set(**initial_state(context.agent, state["settings"], options, context.caller))
        # A parent graph's visits share their ledger, and an earlier one may have been cut short.
        update.set(ledger=state.get("ledger"), doubts=state.get("doubts", []))
        update.set(world=state.get("world", update.state["world"]))  # a user's node may be first
        warn_of_weak_recall(update.state, context)
        update.set(notes=write_starting_notes(update.state, context))
    if update.state["turn"]["open"]:
        close_unfinished_turn(update, context)
    last = update.state["turn"]
    new = read_new_messages(update, context)
    message, attached = new.text or last["message"], with_attachments([*new.attachments])
    update.set_turn(
        open=True,
        round=last["round"] + 1,
        message=message,
        met=[],
        forced=[],
        privileged_used=[],
        children=0,
        calls_before=update.state["usage"]["model_calls"],
        missed=None,
    )
    if update.state["doubts"]:
        update.set(doubts=doubts_at_turn_start(update.state, retry=bool(message and not new.text)))
    if new.text and (new.spoken or last.get("spoken")):
        update.set_turn(spoken=[*new.spoken])
    briefing = next_briefing(update.state, context)
    update.set_turn(number=last["number"] + briefing.counts, counts=briefing.counts)
    update.set_turn(pauses=briefing.pauses, check_failed=False)
    if "format" in state:
        sync_schedule(update, context)
    workflow = _known_workflow(briefing.workflow, update.state)
    update.set(status="running", reason=None, reply=None, entering=workflow)
    briefing, perceived = perceive(update, context, briefing)
    text = _brief(update, _with_date(briefing, update.state, context), context)
    if message:
        said = _with_speakers(update.state, context) or message
        update.add(HistoryItem(kind="user", round=last["round"] + 1, text=said) | attached)
    remarks = {
        "retry": bool(message and not new.text),
        "new_visit": "format" not in state and bool(state.get("ledger") and context.journal.visit),
        "handed_over": new.handed_over,
        "policy": _policy_if_new(state, context),
    }
    update.record(
        "turn_start",
        workflow=workflow,
        counts=briefing.counts,
        message=message,
        briefing=text,
        **attached,
        **context.notes_met.take(),
        **{key: value for key, value in remarks.items() if value},
        picture=context.agent.task.progress(storable(update.state["world"])).picture,
    )
    if perceived:
        update.record("perception", **perceived)
    return update.changes


def _policy_if_new(state: State, context: Context) -> list[Json] | None:
    policy = context.agent.policy
    return policy if policy and policy != context.record(state.get("ledger")).policy else None


def _known_workflow(name: str, state: State) -> str:
    known = state["schedule"]["workflows"]
    if (found := workflow_id(name)) not in known:
        nearest = closest(found, known)
        raise InputError(f"The task asked for {found}, which does not exist; is it {nearest}?")
    return found


def _with_date(briefing: Briefing, state: State, context: Context) -> Briefing:
    """Add today's date, without which the dates of notes mean little."""
    if not (
        state["turn"]["message"] and context.agent.task.dated and uses_notes(context.agent, state)
    ):
        return briefing
    say, day = wording(state), context.agent.clock(zone_named(state["settings"].get("timezone")))
    today = say("harness.today", date=day, weekday=say.data("harness.weekdays")[day.weekday()])
    return replace(briefing, text=f"{today}\n{briefing.text}")


def _with_speakers(state: State, context: Context) -> str:
    """Name who is speaking, as their notes do."""
    spoken = state["turn"].get("spoken", []) if uses_notes(context.agent, state) else []
    return "\n\n".join(f"{one['speaker'] or USER}: {one['text']}" for one in spoken)


def _brief(update: StateUpdate, briefing: Briefing, context: Context) -> str:
    state = update.state
    round_ = state["turn"]["round"]
    text: str = storable(briefing.text.strip())
    if text:
        short = text if briefing.short is None else storable(briefing.short)
        update.add(HistoryItem(kind="briefing", round=round_, text=text, short=short))
    for item in pad_items(state, state["history"], context):
        update.add(item)
        text = f"{text}\n{item['text']}".strip()
    return text
