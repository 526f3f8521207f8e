"""Takes in the messages that a caller has sent since the last turn."""

from collections.abc import Sequence
from typing import NamedTuple

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from memory_bandit.history.items import model_item, written_out
from memory_bandit.history.media import named
from memory_bandit.runtime.attachments import with_attachments
from memory_bandit.runtime.state_update import StateUpdate
from memory_bandit.state import Attachment, HistoryItem
from memory_bandit.storable import storable

FROM_TASK = "from_task"  # marks the messages in which the task speaks, which are not the user's


class NewMessage(NamedTuple):
    text: str | None = None
    attachments: Sequence[Attachment] = ()


def read_new_messages(update: StateUpdate) -> NewMessage:
    """The user's new message. A conversation handed to a new thread becomes its history."""
    messages = [one for one in update.state.get("messages", []) if not _is_the_tasks(one)]
    ids, heard = [message.id for message in messages], update.state["heard"]
    new = messages[ids.index(heard) + 1 :] if heard and heard in ids else messages
    if not new:
        return NewMessage()
    update.set(heard=ids[-1])
    if system := [one.text for one in new if isinstance(one, SystemMessage)]:
        update.set(system=storable("\n\n".join(system)))
    if heard is None and not update.state["history"]:
        answered = max((i + 1 for i, m in enumerate(new) if m.type in ("ai", "tool")), default=0)
        earlier = filter(None, map(_as_item, new[:answered]))
        update.set(history=[item for item in earlier if item["text"]])
        new = new[answered:]
    said = [message for message in new if isinstance(message, HumanMessage)]
    text = storable("\n\n".join(map(_text_of, said))) or None
    return NewMessage(text, [one for message in said for one in _attachments_of(message)])


def _is_the_tasks(message: AnyMessage) -> bool:
    return bool(message.additional_kwargs.get(FROM_TASK))


def _as_item(message: AnyMessage) -> HistoryItem | None:
    """Another agent's calls are told as text, since their tools may not be this one's."""
    if isinstance(message, HumanMessage):
        text, attached = storable(_text_of(message)), with_attachments(_attachments_of(message))
        return HistoryItem(kind="user", round=0, text=text) | attached  # type: ignore[no-any-return]
    if isinstance(message, AIMessage) and not message.tool_calls:
        return HistoryItem(kind="model", round=0, text=storable(message.text), message={})
    if isinstance(message, AIMessage):
        return HistoryItem(kind="notice", round=0, text=written_out(model_item(message, 0, [])))
    is_result = message.type == "tool"
    return HistoryItem(kind="notice", round=0, text=storable(message.text)) if is_result else None


def _text_of(message: HumanMessage) -> str:
    return message.text or named(_attachments_of(message))


def _attachments_of(message: HumanMessage) -> list[Attachment]:
    return list(message.additional_kwargs.get("attachments", ()))
