"""Read the messages that a caller has sent, and withhold one that mandatory checks have stopped."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY
from memory_bandit.history.items import calls_of, model_item, result_item
from memory_bandit.history.media import named
from memory_bandit.memory.note import ASSISTANT, MAX_SPEAKER, voice_of
from memory_bandit.rules.arguments import written_out
from memory_bandit.rules.record import Record
from memory_bandit.runtime.attachments import with_attachments
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Attachment, Call, HistoryItem, Json, Spoken, State, UserMessage
from memory_bandit.tools.tool import Tool
from memory_bandit.workflows.entries import is_a_check, is_fixed


def awaits_a_check(state: State, context: Context) -> bool:
    """Return whether the turn has not got to the model yet, and may have a check to pass first."""
    obligation = state["obligation"]
    replied_in = (item["round"] for item in state["history"] if item["kind"] == "model")
    was_asked = state["turn"]["round"] in replied_in
    if was_asked or (obligation and not is_fixed(obligation["bandit"])):
        return False
    passed = state["turn"]["met"]
    return any(tool.external and tool.name not in passed for tool in _checks(state, context))


def _checks(state: State, context: Context) -> list[Tool]:
    entries = (one for flow in state["schedule"]["workflows"].values() for one in flow["bandits"])
    names = (one["tool_name"] for one in entries if is_a_check(one))
    return list(filter(None, map(context.agent.toolbox.tools.get, names)))


def held_items(state: State, context: Context) -> list[HistoryItem]:
    """Return the messages that waited for staff, unless the workflow must check or keep each."""
    if not state["held"] or any(one.external or one.writes for one in _checks(state, context)):
        return []
    round_, lead = state["turn"]["round"], wording(state)("notice.held")
    items = (
        HistoryItem(kind="user", round=round_, text=one["text"])
        | with_attachments(one["attachments"])
        for one in state["held"]
    )
    return [HistoryItem(kind="notice", round=round_, text=lead, short=""), *items]


def withhold_message(update: UpdateBuilder) -> None:
    """Take this turn out of the history, since its results may quote the message too."""
    state, turn = update.state, update.state["turn"]
    if not turn["message"] or REPLY in turn["met"]:
        return
    kept = [
        one for one in state["history"] if one["round"] != turn["round"] or one["kind"] == "pad"
    ]
    update.set(history=kept)
    update.tell_model(wording(state)("harness.withheld"))
    update.add_event("withheld", text=turn["message"])


FROM_TASK = "from_task"  # marks the messages in which the task speaks, which are not the user's


class NewMessage(NamedTuple):
    text: str | None = None
    attachments: Sequence[Attachment] = ()
    handed_over: Sequence[Json] = ()  # what came before it, and is not on the record yet
    spoken: Sequence[Spoken] = ()  # its parts, if any of them has a name

    def after(self, held: Sequence[UserMessage]) -> "NewMessage":
        return self._replace(
            text="\n\n".join(filter(None, [*(one["text"] for one in held), self.text])) or None,
            attachments=[*(file for one in held for file in one["attachments"]), *self.attachments],
            spoken=[*(part for one in held for part in one["spoken"]), *self.spoken],
        )


def read_new_messages(update: UpdateBuilder, context: Context) -> NewMessage:
    """Return the user's new message. A conversation handed to a new thread becomes its history."""
    messages = [one for one in update.state.get("messages", []) if not _is_the_tasks(one)]
    ids, heard = [message.id for message in messages], update.state["heard"]
    new = messages[ids.index(heard) + 1 :] if heard and heard in ids else messages
    if not new:
        return NewMessage()
    update.set(heard=ids[-1])
    if system := [one.text for one in new if isinstance(one, SystemMessage)]:
        update.set(system=storable("\n\n".join(system)))
    handed_over = []
    if heard is None and not update.state["history"]:
        record = context.record(update.state["ledger"])  # that of a parent graph's earlier visits
        new = [*(one for one in new[:-1] if not _was_withheld(one, record)), new[-1]]
        answered = max((i + 1 for i, m in enumerate(new) if m.type in ("ai", "tool")), default=0)
        update.set(history=_as_history(new[:answered]))
        known = {one.text for one in record.messages} | {one.text for one in record.texts}
        handed_over = [
            one for one in _with_roles(update.state["history"]) if one["text"] not in known
        ]
        new = new[answered:]
    said = [message for message in new if isinstance(message, HumanMessage)]
    text = storable("\n\n".join(map(_text_of, said))) or None
    files, is_named = [one for m in said for one in _attachments_of(m)], any(m.name for m in said)
    return NewMessage(text, files, handed_over, [*map(_spoken, said)] if is_named else ())


def _spoken(message: HumanMessage) -> Spoken:
    return Spoken(speaker=speaker_of(message), text=storable(_text_of(message)))


def speaker_of(message: AnyMessage) -> str | None:
    """Return a person's name. Their words must not pass for the agent's own answers."""
    name = " ".join(storable(message.name or "").split())[:MAX_SPEAKER]
    return f"{name} (a person)" if voice_of(name) == ASSISTANT else name or None


def _is_the_tasks(message: AnyMessage) -> bool:
    return bool(message.additional_kwargs.get(FROM_TASK))


def _was_withheld(message: AnyMessage, record: Record) -> bool:
    """Return whether a check stopped the message, alone or joined with others."""
    if not isinstance(message, HumanMessage):
        return False
    return any(f"\n\n{_text_of(message)}\n\n" in f"\n\n{text}\n\n" for text in record.withheld)


def _as_history(messages: Sequence[AnyMessage]) -> list[HistoryItem]:
    history: list[HistoryItem] = []
    called = {call["id"] for one in messages for call in getattr(one, "tool_calls", ())}
    for place, message in enumerate(messages):
        if isinstance(message, HumanMessage):
            text, attached = storable(_text_of(message)), _attachments_of(message)
            history.append(
                HistoryItem(kind="user", round=0, text=text) | with_attachments(attached)
            )
        elif isinstance(message, AIMessage):
            history += _reply_and_results(message, messages[place + 1 :], history)
        elif isinstance(message, ToolMessage) and message.tool_call_id not in called:
            text = storable(message.text)
            history.append(HistoryItem(kind="notice", round=0, text=text, from_tool=True))
    return [item for item in history if item["text"] or calls_of(item)]


def _reply_and_results(
    reply: AIMessage, later: Sequence[AnyMessage], history: list[HistoryItem]
) -> Iterator[HistoryItem]:
    """Yield a reply with only those calls that have a result, as providers demand."""
    results = (
        {one.tool_call_id: one for one in reversed(later) if isinstance(one, ToolMessage)}
        if reply.tool_calls
        else {}
    )
    answered = [call for call in reply.tool_calls if call["id"] in results]
    item = model_item(AIMessage(reply.text, tool_calls=answered), 0, history if answered else [])
    yield item
    for given, kept in zip(answered, calls_of(item), strict=True):
        result, name = results[given["id"] or ""], kept["name"]
        call = Call(id=kept["id"], called=name, name=name, args=kept["args"], approval=None)
        yield result_item(call, storable(result.text) or "-", result.status == "success", 0)


def _with_roles(history: Sequence[HistoryItem]) -> Iterator[Json]:
    """Give each text with its author. `model` stands for the arguments of a call."""
    for item in history:
        if item["text"]:
            role = {"user": "user", "model": "assistant"}.get(item["kind"], "tool")
            yield {"role": role, "text": item["text"]}
        for call in calls_of(item):
            if text := written_out(call["args"]):
                yield {"role": "model", "text": text}


def _text_of(message: HumanMessage) -> str:
    return message.text or named(_attachments_of(message))


def _attachments_of(message: HumanMessage) -> list[Attachment]:
    return list(message.additional_kwargs.get("attachments", ()))
