"""The notice: what the harness itself tells the user about a turn, from the ledger."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from langchain_core.messages import AIMessage

from memory_bandit.common.event_lines import call_text
from memory_bandit.common.text import one_line
from memory_bandit.definition.forms import Action, Approval
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments, loosely
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Json, State
from memory_bandit.storage.ledger import events_back

_LONGEST_CALL = 200  # characters, of one that has no description
_GOES_ON = ("confirmed", "retry", "held")  # a turn that starts so continues the one before


def calls_of_last_turn(newest_first: Iterable[Json]) -> list[Json]:
    """List the last turn's `tool` events, oldest first, with those of its children.

    A turn that was cut short, and a call that a message dropped, belong to the turn after them,
    since the user has not heard of them yet.
    """
    calls, is_whole = list[Json](), False
    for event in newest_first:
        if event["type"] == "turn_end" and is_whole:
            break
        if event["type"] == "turn_start":
            is_whole = not any(map(event.get, _GOES_ON))
        elif event["type"] == "tool" and "outcome" in event and event["by"] != "author":
            calls += [event, *reversed(event.get("delegated", ()))]
    return calls[::-1]


def actions_among(calls: Iterable[Json]) -> list[Action]:
    return [
        Action(
            name=one["name"],
            args=_args(one),
            outcome=one["outcome"],
            reason=None if one["outcome"] == "ok" else reason_of(one),
            description=in_words(one),
        )
        for one in calls
        if _is_an_action(one) or is_news(one)
    ]


def is_news(call: Json) -> bool:
    """Return whether a call did not go as the model asked, in a way that the user should hear."""
    if call["outcome"] == "ok":
        return "changed_from" in call
    return bool(call.get("watched")) or _is_in_doubt(call)


def reason_of(call: Json) -> str:
    return str(call.get("reason") or call.get("returned") or call.get("result", ""))


def in_words(call: Json) -> str:
    """Return the author's description of an event, a doubt or an approval, or else the call."""
    name = call.get("name") or call["tool"]
    return call.get("description") or one_line(call_text(name, _args(call)), _LONGEST_CALL)


def left_undone(calls: Sequence[Json], matters: Callable[[Json], bool] = is_news) -> list[Json]:
    """List the calls that were stopped, refused, dropped or failed, and were not made good."""
    settled = [*filter(_is_settled, calls)]
    undone: list[Json] = []
    for call in (one for one in calls if matters(one) and not _is_settled(one)):
        if not any(_is_same(call, one) for one in settled):
            earlier = [one for one in undone if _is_same(one, call)]
            if not any("refused_by" in one or "may_have_acted" in one for one in earlier):
                undone = [*(one for one in undone if one not in earlier), call]
    return undone


def leaves_an_action_undone(calls: Sequence[Json]) -> bool:
    """Count also the actions and the children that no notice names, since no rule is on them."""
    return bool(left_undone(calls, lambda one: _is_an_action(one) or "delegated" in one))


def notice_lines(
    state: State,
    calls: Sequence[Json],
    *,
    with_done: bool = False,
    with_past: bool = False,
    lacks_answer: bool = False,
) -> list[str]:
    """Word what a turn left undone or in doubt. `with_past` adds the run's earlier doubts.

    With no answer, the user would take it that nothing was done, so described actions are listed.
    """
    say, done = wording(state), [one for one in calls if one["outcome"] == "ok"]
    lines = [
        say("notice.done", call=in_words(one))
        for one in done
        if one.get("kind") != "read_only"
        and (
            (with_done or lacks_answer)
            if "description" in one
            else with_done and _is_an_action(one)
        )
    ]
    lines += [
        say("notice.changed", asked=one["changed_from"], call=in_words(one))
        for one in calls
        if one.get("changed_by") == "staff"
    ]
    asked = [*_asked_about(state)]
    undone = (one for one in left_undone(calls) if not any(_is_same(one, call) for call in asked))
    lines += [_as_undone(one, done, say) for one in undone]
    for doubt in state.get("doubts", ()):
        if doubt["stage"] == "open" or (with_past and doubt["stage"] != "lapsing"):
            call = {**doubt, "validated": doubt["shown"]}
            key = "maybe_twice" if any(_is_same(call, one) for one in done) else "unknown"
            lines.append(say(f"notice.{key}", call=in_words(call), quoted="description" in call))
    return list(dict.fromkeys(lines))


def waiting_line(waiting: Approval, say: Wording) -> str:
    return say(f"notice.waits_for_{waiting.get('approver', 'user')}", call=in_words({**waiting}))


def account_for_a_model(calls: Sequence[Json], say: Wording) -> list[str]:
    """Word what went wrong with a child's calls, with the reasons, which a user is not told."""
    lines = [
        say("notice.edited", asked=one["changed_from"], call=in_words(one))
        for one in calls
        if "changed_from" in one
    ]
    lines += [f"{_as_undone(one, (), say)} {reason_of(one)}" for one in left_undone(calls)]
    doubted = filter(_is_in_doubt, calls)
    return lines + [say("notice.unknown", call=in_words(one), quoted=True) for one in doubted]


def calls_so_far(state: State, context: Context, *, always: bool = False) -> list[Json]:
    """Return `calls_of_last_turn`, but read nothing if none of them can be in a notice."""
    if not (state["ledger"] and (always or state["news"] or context.agent.outcomes == "all")):
        return []
    return calls_of_last_turn(events_back(context.db, context.thread_id, state["ledger"]))


def set_notice(
    update: UpdateBuilder, context: Context, *more: str, lacks_answer: bool = False
) -> list[str]:
    """Put the notice as it now stands in the state. Return its lines, if the harness shows it."""
    state, agent = update.state, context.agent
    calls = calls_so_far(state, context, always=lacks_answer)
    with_done = agent.outcomes == "all"
    lines = [*notice_lines(state, calls, with_done=with_done, lacks_answer=lacks_answer), *more]
    if (notice := "\n".join(dict.fromkeys(lines)) or None) != state["notice"]:
        update.set(notice=notice)
    # A typed answer must stay JSON, and the last message.
    return [] if agent.outcomes == "none" or agent.output else lines


def tell_user(update: UpdateBuilder, context: Context, lines: Sequence[str], **more: str) -> None:
    """Send lines of the notice as a message of their own, where there is no answer to end."""
    text, reply = "\n".join(lines), update.state["reply"]
    update.add_event("notice", text=text, **more)
    if text:
        streamed = f"\n\n{text}" if reply else text
        update.set(messages=[AIMessage(text, id=context.listeners.finish(streamed))])
        update.set(reply=reply and reply + streamed)


def _asked_about(state: State) -> Iterator[Json]:
    """Yield the calls that a person is being asked about, which are plainly not done yet."""
    for call in state["calls"]:
        if asks := "child" in call and call["child"].get("asks"):
            yield from asks["calls"]
        elif "described" in call:
            shown = call.get("shown", call["args"])
            yield {"name": call["name"], "args": shown, "description": call["described"]}


def _args(call: Json) -> Json:
    return Arguments.in_event(call).shown


def _is_an_action(call: Json) -> bool:
    return call.get("kind") in ("action", "idempotent")


def _is_in_doubt(call: Json) -> bool:
    return call["outcome"] == "unknown" and _is_an_action(call)


def _is_settled(call: Json) -> bool:
    return call["outcome"] == "ok" or _is_in_doubt(call)


def _is_same(call: Json, other: Json) -> bool:
    """Return whether two calls ask for one thing. An invalid `call` may have one slip in it."""
    if call["name"] != other["name"]:
        return False
    own, theirs = loosely(_args(call)), loosely(_args(other))
    shared = own.keys() & theirs.keys()
    differing = sum(own[name] != theirs[name] for name in shared)
    return bool(shared or not (own and theirs)) and differing <= call.get("invalid", 0)


def _as_undone(call: Json, done: Sequence[Json], say: Wording) -> str:
    """Never say "not done" in the very words of something that was done, or may have been."""
    cause = _cause(call)
    if any(in_words(one) == in_words(call) for one in done):
        cause = "partly"
    elif "earlier" in call and cause != "unfinished":
        cause = f"earlier_{call['earlier']}"
    return say(f"notice.{cause}", call=in_words(call), failed=call["outcome"] == "failed")


def _cause(call: Json) -> str:
    if "refused_by" in call:
        return f"refused_by_{call['refused_by']}"
    if call.get("may_have_acted") or call["outcome"] == "unknown":
        return "unfinished"
    return "failed" if call["outcome"] == "failed" else "not_done"
