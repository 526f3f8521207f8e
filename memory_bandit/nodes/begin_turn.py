"""Start a turn: read the user's message, add the task's briefing, and choose the workflow."""

from dataclasses import replace
from typing import cast

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.declaring import uses_notes
from memory_bandit.definition.task import Briefing
from memory_bandit.errors import InputError, closest
from memory_bandit.events import Outcome
from memory_bandit.history.items import result_item, with_result
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.note import USER
from memory_bandit.runtime.attachments import with_attachments
from memory_bandit.runtime.calls.children import charge_child
from memory_bandit.runtime.calls.recording import attempt_event, record_attempt
from memory_bandit.runtime.confirming import continue_if_confirmed
from memory_bandit.runtime.context import Context, next_briefing, view_of, wording
from memory_bandit.runtime.decisions import waits_for_staff
from memory_bandit.runtime.doubts import doubts_at_turn_start
from memory_bandit.runtime.new_messages import awaits_a_check, read_new_messages, withhold_message
from memory_bandit.runtime.new_thread import (
    initial_state,
    warn_of_weak_recall,
    write_starting_notes,
)
from memory_bandit.runtime.pad import pad_items
from memory_bandit.runtime.perception import perceive
from memory_bandit.runtime.schedule_sync import sync_schedule
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.runtime.verdicts import credit, record_given_up
from memory_bandit.state import HistoryItem, Json, Pad, State, Update, UserMessage
from memory_bandit.workflows.enforcement import matching_receipts, still_owed
from memory_bandit.workflows.entries import workflow_id


def begin_turn(state: State, context: Context) -> Waiting[Update]:
    """Set `turn` and `entering`, and add the briefing and the message to the history.

    A new thread gets its initial state first, and a turn that a new message has cut short is
    closed. If the message is a yes to `confirm`'s question, or a call waits for staff, the old
    turn continues instead.
    """
    update = UpdateBuilder(state)
    earlier = cast(State, context.earlier_visit or {}) if "format" not in state else State()
    if waits_for_staff(state | earlier):
        update.set(**earlier)
        _hold_message(update, context)
        return update.changes
    if (yield from continue_if_confirmed(update, state | earlier, context)):
        return update.changes
    if "format" not in state:
        options = state.get("options", {})
        update.set(**initial_state(context.agent, state["settings"], options, context.caller))
        # A parent graph's visits share their ledger, and an earlier one may have been cut short.
        update.set(ledger=state.get("ledger"), doubts=state.get("doubts", []))
        update.set(news="new" if state.get("ledger") else None)
        update.set(world=state.get("world", update.state["world"]))  # a user's node may be first
        warn_of_weak_recall(update.state, context)
        update.set(notes=write_starting_notes(update.state, context))
    if update.state["turn"]["open"]:
        _close_unfinished_turn(update, context)
    last = update.state["turn"]
    unread, held = read_new_messages(update, context), update.state["held"]
    new = unread.after(held)
    if held:
        update.set(held=[])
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
    if last.get("unnamed_yes"):
        update.set_turn(unnamed_yes=False)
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
    update.set(status="running", reason=None, reply=None, notice=None, entering=workflow)
    if briefing.afresh:
        update.set(history=[], pad=Pad(core="", plan="", scratchpad=""))
    briefing, perceived = perceive(update, context, briefing)
    text = _brief(update, _with_date(briefing, update.state, context), context)
    if message:
        said = _with_speakers(update.state, context) or message
        update.add_history(HistoryItem(kind="user", round=last["round"] + 1, text=said) | attached)
    remarks = {
        "retry": bool(message and not new.text),
        "held": bool(held and not unread.text),
        "new_visit": "format" not in state and bool(state.get("ledger") and context.journal.visit),
        "handed_over": new.handed_over,
        "policy": _policy_if_new(state, context),
    }
    update.add_event(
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
        update.add_event("perception", **perceived)
    return update.changes


def _hold_message(update: UpdateBuilder, context: Context) -> None:
    """Keep the message until staff have decided. The call goes on waiting."""
    if (new := read_new_messages(update, context)).text:
        message = UserMessage(text=new.text, attachments=[*new.attachments], spoken=[*new.spoken])
        update.set(held=[*update.state["held"], message])
        update.add_event("held", text=new.text, **with_attachments(message["attachments"]))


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


def _brief(update: UpdateBuilder, briefing: Briefing, context: Context) -> str:
    state = update.state
    round_ = state["turn"]["round"]
    text: str = storable(briefing.text.strip())
    if text:
        short = text if briefing.short is None else storable(briefing.short)
        update.add_history(HistoryItem(kind="briefing", round=round_, text=text, short=short))
    for item in pad_items(state, state["history"], context):
        update.add_history(item)
        text = f"{text}\n{item['text']}".strip()
    return text


def _close_unfinished_turn(update: UpdateBuilder, context: Context) -> None:
    """End a turn that was interrupted: answer its open calls, and settle its obligations."""
    unchecked = awaits_a_check(update.state, context) or update.state["turn"].get("check_failed")
    _answer_open_calls(update, context)
    left_over = {event["type"]: event for event in context.journal.left_over}
    if stopped := left_over.get("stopped_answer"):
        text = wording(update.state)("harness.stopped_answer", text=stopped["text"])
        update.add_history(
            HistoryItem(kind="notice", round=update.state["turn"]["round"], text=text)
        )
    cause = "the model's provider failed" if "failure" in left_over else "a new message arrived"
    question = update.state["turn"].get("question")
    _settle_obligations(update, None if question else cause)
    if unchecked:
        withhold_message(update)
    state, turn = update.state, update.state["turn"]
    if state["calls"] and state["calls"][0]["approval"] == "needed":
        update.set(undecided=True)
    update.set(
        stack=[], calls=[], receipts=[], compaction={**state["compaction"], "overflow": False}
    )
    if turn["privileged_used"] or REPLY in turn["met"]:  # its closing action was taken
        update.set(
            world=storable(context.agent.task.end_turn(view_of(state, context))),
            turns=turn["number"],
        )
    elif not question:  # with a question, it has counted as a turn
        update.set_turn(number=turn["number"] - turn["counts"])
    if question:
        update.set_turn(question=None)


def _answer_open_calls(update: UpdateBuilder, context: Context) -> None:
    """Give each call a result, since providers refuse a history without one."""
    state, say = update.state, wording(update.state)
    for call in state["calls"]:
        begun = "interruptions" in call or "child" in call or call.get("perhaps_started")
        text = say("harness.may_have_run" if begun else "harness.not_run")
        if (question := state["turn"].get("question")) and not begun:
            text = say("rules.not_confirmed", question=question)
        elif question and call["approval"] == "unconfirmed" and "child" in call:
            text = say("mounts.child_not_confirmed", question=question)
        if call["id"] is not None:
            item = result_item(call, text, False, state["turn"]["round"])
            update.set(history=with_result(state["history"], item))
        if "interruptions" not in call:  # those are on the record already
            outcome: Outcome = "unknown" if begun else "stopped"
            event = attempt_event(call, outcome, text, state, context)
            waited = {"waited": True} if call["approval"] in ("needed", "unconfirmed") else {}
            event |= waited | charge_child(update, context, call)
            record_attempt(update, context, call, event)


def _settle_obligations(update: UpdateBuilder, reason: str | None) -> None:
    """Credit the calls that ran, and give up the rest. With no `reason`, the user declined."""
    if obligation := update.state["obligation"]:
        names = [
            receipt["name"] for receipt in matching_receipts(obligation, update.state["receipts"])
        ]
        if done := [name for name in names if name not in (REPLY, "workflow_do")]:
            credit(update, obligation, done[: still_owed(obligation)])
    for depth, frame in reversed(list(enumerate(update.state["stack"], 1))):
        while obligation := update.state["obligation"]:
            record_given_up(update, obligation, reason)
        update.add_event("workflow_pop", workflow=frame["workflow_id"], depth=depth, ok=False)
        update.set(obligation=frame["suspended"])
