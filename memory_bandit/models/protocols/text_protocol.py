"""The ReAct text protocol, for models without function calling."""

import json
import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage

from memory_bandit.models.protocols.written_arguments import NO_INPUT, read_arguments
from memory_bandit.models.request import Exchange, Request, from_user, media_in
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.state import Json

# Either language is read, whichever was asked for.
_ROLES = {
    label.casefold(): role
    for lang in LANGUAGES
    for role, label in Wording(lang).data("protocols.labels").items()
}
_LABEL = re.compile(
    rf"^[ \t>#*-]*({'|'.join(sorted(_ROLES, key=len, reverse=True))})[ \t*]*[:：︓](?:\*\*)?",
    re.IGNORECASE | re.MULTILINE,
)


def text_exchange(model: BaseChatModel, request: Request, takes_stop: bool) -> Exchange:
    say = request.say
    tools = [
        {**tool, "parameters": json.dumps(tool["parameters"]["properties"], ensure_ascii=False)}
        for tool in request.tools
    ]
    labels = say.data("protocols.labels")
    guide = say("protocols.text", tools=tools, forced=request.forced, **labels)
    return Exchange(
        model.bind(stop=[f"\n{labels['observation']}:"]) if takes_stop else model,
        as_plain_text(request.messages, say, guide),
        partial(read_text_reply, tools=request.tools),
    )


def as_plain_text(
    messages: Sequence[BaseMessage], say: Wording, guide: str = ""
) -> list[BaseMessage]:
    """The conversation with calls and results written out, in strictly alternating roles."""
    labels = say.data("protocols.labels")
    system = [message.text for message in messages if isinstance(message, SystemMessage)]
    spoken = [message for message in messages if not isinstance(message, SystemMessage)]
    opening = "\n\n".join([*system, guide]).strip()
    flat: list[BaseMessage] = [SystemMessage(opening)] if opening else []
    for by_model, group in groupby(spoken, lambda message: isinstance(message, AIMessage)):
        run = list(group)
        text = "\n\n".join(_written_out(message, labels) for message in run)
        flat.append(AIMessage(text) if by_model else from_user(text, media_in(*run)))
    return flat


def _written_out(message: BaseMessage, labels: dict[str, str]) -> str:
    if isinstance(message, ToolMessage):
        return f"{labels['observation']}: {message.text}"
    if not isinstance(message, AIMessage) or not message.tool_calls:
        return message.text
    lines = [f"{labels['thought']}: {message.text}"] if message.text else []
    for call in message.tool_calls:
        lines.append(f"{labels['action']}: {call['name']}")
        lines.append(f"{labels['input']}: {json.dumps(call['args'], ensure_ascii=False)}")
    return "\n".join(lines)


def read_text_reply(reply: AIMessage, tools: Sequence[Json]) -> AIMessage:
    """The first action or the final answer. What follows an action is invented, and dropped."""
    opening, *rest = _LABEL.split(reply.text)
    parts = [
        (_ROLES.get(label.casefold()), text.strip())
        for label, text in zip(rest[::2], rest[1::2], strict=True)
    ]
    thoughts = [opening.strip()]
    for index, (role, text) in enumerate(parts):
        if role == "answer":
            label = list(_LABEL.finditer(reply.text))[index]
            return AIMessage(reply.text[label.end() :].strip())
        if role == "action" and (name := text.partition("\n")[0].strip("`*\"' ")):
            if name.casefold() in NO_INPUT:
                continue
            given = next((text for role, text in parts[index + 1 :][:1] if role == "input"), "")
            if written := re.fullmatch(r"([^(]+)\((.*)\)", name):  # as the manuals write calls
                name, given = written[1].strip(), given or written[2]
            schema: Json = next((tool["parameters"] for tool in tools if tool["name"] == name), {})
            call = {"name": name, "args": read_arguments(given, schema), "id": None}
            return AIMessage("\n".join(filter(None, thoughts)), tool_calls=[call])
        if role == "observation":
            break
        thoughts.append(text)
    # Unlabelled text is an answer; thoughts alone are not.
    return AIMessage("" if parts else opening.strip())
