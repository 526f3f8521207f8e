"""Run the next tool call, with any that may run beside it, and add their receipts."""

import asyncio
import concurrent.futures
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import (
    Waiting,
    as_waiting,
    on_own_thread,
    run_async,
    run_sync,
    wait,
    wait_for_all,
)
from memory_bandit.events import Outcome
from memory_bandit.memory.met import NotesMet
from memory_bandit.models.chat import Answer, ask
from memory_bandit.models.request import Request
from memory_bandit.rules.arguments import Arguments
from memory_bandit.runtime.calls.batching import Allowed, next_batch, release
from memory_bandit.runtime.calls.children import (
    Child,
    Unfinished,
    charge_child,
    unanswered,
    with_answer,
    with_child,
    with_request,
)
from memory_bandit.runtime.calls.lost_steps import as_begun, as_ended, key_of
from memory_bandit.runtime.calls.recording import (
    attempt_event,
    end_call,
    ended_event,
    replace_call,
    slot_of,
    tool_call_id_of,
)
from memory_bandit.runtime.context import Context, view_of, wording
from memory_bandit.runtime.doubts import call_id_of
from memory_bandit.runtime.tracing import Configured, in_span
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, State, Update, is_small
from memory_bandit.storage.ledger import read_events
from memory_bandit.tools.calling import run_call
from memory_bandit.tools.tool import ExternalResult, ToolContext
from memory_bandit.tools.view import ToolResult
from memory_bandit.workflows.sampling import Stream, generator


def run_tool(state: State, context: Context) -> Waiting[Update]:
    """Move calls from `calls` to `receipts`, and their results to the history and the ledger.

    `next_batch` asks the guards which calls may run now. `_run_and_journal` runs each, and
    `_invoke` calls its tool. `end_call` records the result. A call that may not run gets the reason
    as its result.
    """
    if not state["calls"]:  # after a crash, every result was recovered from the journal
        return {}
    update, call = UpdateBuilder(state), state["calls"][0]
    if (asks := unanswered(call)) and asks["kind"] == "interrupt" and "stopped" not in call:
        replace_call(update, with_answer(call, storable(interrupt(asks["shown"]))))
        return update.changes
    if "child" in call and not asks and "stopped" not in call:
        context.budget.pause_if_used_up()
    if batch := (yield from next_batch(update, context)):
        yield from _run_batch(batch, update, context)
    elif (call := update.state["calls"][0])["approval"] not in ("needed", "unconfirmed"):
        refusal = _refusal(call, state)
        yield from in_span(call, lambda _: as_waiting(refusal), context.caller, traced=True)
        event = ended_event(call, refusal, state, context) | charge_child(update, context, call)
        end_call(update, context, call, event)
    return update.changes


def _refusal(call: Call, state: State) -> ExternalResult:
    """Return the result of a call that a guard or a person has stopped."""
    say = wording(state)
    decided = {"remark": call.get("remark", ""), "staff": call.get("approver") == "staff"}
    text = call.get("stopped") or say("harness.refused", **decided)
    has_begun = "child" in call or "perhaps_started" in call
    if has_begun or "interruptions" in call:
        text = f"{say('harness.may_have_run')}\n{text}"
    outcome: Outcome = "unknown" if has_begun else "stopped"
    return ExternalResult(storable(text), ok=False, outcome=outcome)


@dataclass
class _RunningCall:
    call: Call
    arguments: Arguments
    overlapped: list[str]
    number: int  # among the thread's calls
    beside: int  # how many others run at the same time
    event: Json | None = None  # once it has ended
    result: ToolResult | None = None


def _run_batch(batch: Sequence[Allowed], update: UpdateBuilder, context: Context) -> Waiting[None]:
    """Run the calls, at once if there are several, and record them in their order."""
    state, names = update.state, {one.call["name"] for one in batch}
    names |= slot_of(batch[0].call, state, context).still_running()
    members = []
    for number, (call, arguments) in enumerate(batch, state["counters"]["tool_calls"]):
        overlapped = sorted(names - {call["name"]})
        if child := context.agent.toolbox.tools[call["name"]].child:
            call = with_child(call, child, number, overlapped, context)
            overlapped = call["child"]["overlapped"]
        context.journal.reserve(key_of(call))
        members.append(_RunningCall(call, arguments, overlapped, number, len(batch) - 1))
    yield from _side_by_side(
        [_run_and_journal(one, update, context, len(batch) == 1) for one in members]
    )
    for one in members:
        spent = charge_child(update, context, one.call)
        if one.event is not None:
            end_call(update, context, one.call, one.event | spent, one.result)
        else:
            replace_call(update, _as_charged(one.call, spent))


def _as_charged(call: Call, spent: Json) -> Call:
    return {**call, "child": {**call["child"], "charged": spent["usage"]}} if spent else call


def _run_and_journal(
    one: _RunningCall, update: UpdateBuilder, context: Context, is_alone: bool
) -> Waiting[None]:
    """Run one call. An external call is journaled before it runs and when it ends.

    Only a built-in tool, which always runs alone, may change `update`.
    """
    call, state, journal = one.call, update.state, context.journal
    tool, slot = context.agent.toolbox.tools[call["name"]], slot_of(call, state, context)
    attempt: Json = {}
    if tool.external:
        told = wording(state)("harness.may_have_run")
        attempt = attempt_event(call, "unknown", told, state, context, one.arguments)
        is_action = tool.kind == "action" and journal.resumable
        with context.db.durably() if is_action else nullcontext():
            journal.write_ahead(as_begun(attempt, call), key_of(call))
    # Tools of the author's may run side by side, so each gets its own list of the notes it saw.
    notes_seen = context.notes_met
    notes_seen = (
        NotesMet(state["settings"]["bank"], notes_seen.in_this_run) if tool.external else notes_seen
    )
    work = partial(_invoke, one, update, context, notes_seen)
    try:
        result = yield from in_span(call, work, context.caller, traced=not tool.traces_itself)
    except GraphInterrupt:  # the tool asks a question, and will start again with the answer
        journal.take_back(key_of(call))
        release(call, state, context)
        slot.settle()
        if is_alone:
            raise
        one.call = {**call, "alone": True}
        return
    if isinstance(result, Unfinished):
        one.call = with_request(call, result.asks)
        return
    one.result = result
    one.event = ended_event(call, result, state, context, one.arguments, one.overlapped)
    one.event |= notes_seen.take() | ({"beside": one.beside} if one.beside else {})
    if "description" in attempt:  # it may read data that the call has changed
        one.event["description"] = attempt["description"]
    if tool.external:
        journal.write_ahead(as_ended(one.event, call), key_of(call))
        slot.settle()
    if one.event["outcome"] in ("failed", "stopped") and "may_have_acted" not in one.event:
        release(call, state, context)


def _invoke(
    one: _RunningCall,
    update: UpdateBuilder,
    context: Context,
    notes_seen: NotesMet,
    config: Configured,
) -> Waiting[ToolResult]:
    """Build the tool's context, and call the tool or the child agent."""
    state, agent = update.state, context.agent
    tool, memory = agent.toolbox.tools[one.call["name"]], cache(lambda: context.memory(state))

    @contextmanager
    def around_the_tool() -> Iterator[Any]:
        with notes_seen.listening(), config() as entered:
            yield entered

    ctx = ToolContext(
        **vars(replace(view_of(state, context), call_id=call_id_of(one.call, state, context))),
        state=state,
        toolbox=agent.toolbox_of(state),
        thread_id=context.thread_id,
        memory=memory,
        random=lambda: generator(state["settings"]["seed"], Stream.TOOLS, one.number),
        figures=lambda: agent.task.progress(storable(state["world"])).figures,
        events=lambda: read_events(context.db, context.thread_id, state["ledger"]),
        ask=partial(_ask_outside_conversation, update, context),
        scheduled=one.call["id"] is None,
        small=is_small(state),
        dated=agent.task.dated,
        tool_call_id=tool_call_id_of(one.call, state),
        by_author=one.call.get("by_author", False),
        validated=one.arguments.values,
        slot=slot_of(one.call, state, context),
        config=around_the_tool,
    )
    if tool.child:
        child: Child = tool.child
        return (yield from child.run(one.call, ctx, context))
    result = yield from run_call(tool, one.call["args"], ctx)
    if result.ok and memory.cache_info().currsize:
        update.set(notes=memory().head)
    return result


T = TypeVar("T")

# Only a request to a model takes longer, and its reply is saved when it comes.
_SECONDS_TO_STOP = 3.0


def _side_by_side(works: Sequence[Waiting[T]]) -> Waiting[list[T]]:
    """Return the results in order. An error is raised only once the others have ended."""
    if len(works) == 1:
        return [(yield from works[0])]
    return (yield from wait(partial(_on_threads, works), partial(_as_tasks, works)))


def _on_threads(works: Sequence[Waiting[T]]) -> list[T]:
    stop, running = Future[None](), list[Future[T]]()
    try:
        running.extend(on_own_thread(partial(run_sync, work), stop) for work in works)
        wait_for_all(running)
    except BaseException:
        stop.set_result(None)
        concurrent.futures.wait(running, _SECONDS_TO_STOP)
        raise
    return [future.result() for future in running]


async def _as_tasks(works: Sequence[Waiting[T]]) -> list[T]:
    tasks = [asyncio.create_task(run_async(work)) for work in works]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


def _ask_outside_conversation(
    update: UpdateBuilder, context: Context, request: Request, purpose: str
) -> Waiting[Answer]:
    """Ask the model for a tool.

    A budget that is used up fails the request, and does not pause the run.
    """
    dialect = context.dialect(update.state["settings"])
    answer = yield from ask(dialect, request, attempts=1, meter=context.budget.meter)
    update.charge(answer, purpose)
    return answer
