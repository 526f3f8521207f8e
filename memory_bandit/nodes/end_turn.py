"""End a turn: call `task.end_turn`, update the score, and decide whether the run goes on."""

from memory_bandit.common.storable import storable
from memory_bandit.runtime.context import Context, next_briefing, view_of, wording
from memory_bandit.runtime.doubts import doubts_at_turn_end
from memory_bandit.runtime.learning import learn_from_turn
from memory_bandit.runtime.new_messages import withhold_message
from memory_bandit.runtime.notice import set_notice, tell_user
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import State, Update

MAX_MISSED_IN_A_ROW = 3
MAX_ASIDES_IN_A_ROW = 100
_NO_REPEAT = "A resume repeats no call that may have taken effect; only a new message allows that."


def end_turn(state: State, context: Context) -> Update:
    """Set `status` from the task's progress, or to `stopped` after a missed turn or at a limit."""
    task, turn = context.agent.task, state["turn"]
    update = UpdateBuilder(state)
    context.listeners.withdraw()  # whatever was streamed and not delivered
    for frame in state["stack"]:  # before state format 4, a missed turn left its workflow open
        update.add_event("workflow_pop", workflow=frame["workflow_id"], depth=1, ok=False)
    if turn["missed"] and turn.get("check_failed"):
        withhold_message(update)
    world = storable(task.end_turn(view_of(state, context)))
    progress = task.progress(storable(world))
    learn_from_turn(update, context, progress)
    missed = turn["missed"] and f"The turn was missed: gave up on the mandatory {turn['missed']}."
    update.set(world=world, stack=[], turns=turn["number"], score=storable(progress.score))
    update.set(status=progress.status, reason=missed)
    update.set_turn(
        open=False,
        message=None,
        missed_in_a_row=turn["missed_in_a_row"] + 1 if missed else 0,
        asides_in_a_row=0 if turn["counts"] or turn["message"] else turn["asides_in_a_row"] + 1,
    )
    is_unanswered = progress.status == "waiting" and missed and turn["message"]
    _complete_notice(update, context, bool(missed and turn["message"] and not state["reply"]))
    if state["news"] and not (is_unanswered or state["held"]):
        update.set(news=None)
    if is_unanswered:
        # The user got no answer. Keeping the message lets a resume try it again.
        update.set(status="stopped")
        update.set_turn(message=turn["message"])
        if any(doubt["stage"] == "open" for doubt in state["doubts"]):
            update.set(reason=f"{missed} {_NO_REPEAT}")
    elif progress.status == "waiting" and state["held"]:  # they get a turn of their own
        update.set(status="running")
    elif progress.status == "running" and (limit := _limit_reached(update.state, context)):
        update.set(status="stopped", reason=" ".join(filter(None, [limit, missed])))
        update.set_turn(missed_in_a_row=0, asides_in_a_row=0)
    if state["doubts"]:
        update.set(doubts=doubts_at_turn_end(update.state))
    update.add_event(
        "turn_end",
        counts=turn["counts"],
        missed=turn["missed"],
        status=progress.status,
        score=update.state["score"],
        reward=storable(progress.score if progress.reward is None else progress.reward),
        picture=progress.picture,
    )
    return update.changes


def _complete_notice(update: UpdateBuilder, context: Context, lacks_answer: bool) -> None:
    """Tell the user what no answer has: that there is none, or what went wrong after it."""
    state = update.state
    told = (state["notice"] or "").splitlines()
    more = [wording(state)("notice.missed")] if lacks_answer else []
    if state["reply"] and context.agent.output:  # the `or_say` sentences of a typed answer
        more = told
    whole = set_notice(update, context, *more, lacks_answer=lacks_answer)
    lines = [line for line in whole if line not in told]
    if lines and (state["turn"]["message"] or state["status"] != "running"):
        tell_user(update, context, lines)


def _limit_reached(state: State, context: Context) -> str | None:
    if state["turn"].get("pauses"):
        return "Paused after the answer."
    if state["turn"]["missed_in_a_row"] >= MAX_MISSED_IN_A_ROW:
        return f"{MAX_MISSED_IN_A_ROW} turns in a row were missed."
    if state["turn"]["asides_in_a_row"] >= MAX_ASIDES_IN_A_ROW:
        return f"The task ran {MAX_ASIDES_IN_A_ROW} exchanges in a row that were no turns."
    reason = context.budget.out_of_turns(state)
    return reason if reason and next_briefing(state, context).counts else None
