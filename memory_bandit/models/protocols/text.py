"""The ReAct text protocol, for models without function calling."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.protocols.plain_text import in_plain_text
from memory_bandit.models.protocols.protocol import Plain, Protocol, without_echoes
from memory_bandit.models.protocols.written_calls import NO_INPUT, read_arguments, written_calls
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import Reading, Request
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.state import FORCING, Json

# Either language is read, whichever was asked for.
_ROLES = {
    label.casefold(): role
    for lang in LANGUAGES
    for role, label in Wording(lang).data("protocols.labels").items()
}
_MAYBE_A_LABEL = re.compile(r"^[ \t>#*-]*([^\n:：︓﹕]{1,20}?)[ \t*]*[:：︓﹕](?:\*\*)?", re.M)


class TextProtocol(Protocol):
    def request(self, plain: Plain, dialect: Dialect) -> Request:
        need, tools = self.need, self.need.declared
        if need.rung in FORCING:
            tools = [] if need.may_reply else need.to_call
        labels = need.say.data("protocols.labels")
        listed = [
            {**tool, "parameters": json.dumps(tool["parameters"]["properties"], ensure_ascii=False)}
            for tool in tools
        ]
        forced = need.rung in FORCING and bool(tools)
        guide = need.say("protocols.text", tools=listed, forced=forced, **labels)
        return replace(
            in_plain_text(plain(tools), partial(with_labels, need.say), guide),
            stop=f"\n{labels['observation']}:",
            read=partial(self.read_labelled, tools=tools),
        )

    def read_labelled(self, reply: AIMessage, tools: Sequence[Json] = ()) -> Reading:
        if reply.tool_calls:
            return Reading(AIMessage("", tool_calls=reply.tool_calls))
        meant = read_labelled_text(without_reasoning(reply.text), tools)
        if meant.tool_calls:
            return Reading(meant)
        answer = AIMessage(without_echoes(meant.text, self.own_sentences))
        return Reading(written_calls(meant.text, self.need.names) or answer)


def with_labels(say: Wording, message: BaseMessage) -> str:
    labels = say.data("protocols.labels")
    if isinstance(message, ToolMessage):
        return f"{labels['observation']}: {message.text}"
    if not isinstance(message, AIMessage) or not message.tool_calls:
        return message.text
    lines = [f"{labels['thought']}: {message.text}"] if message.text else []
    for call in message.tool_calls:
        lines.append(f"{labels['action']}: {call['name']}")
        lines.append(f"{labels['input']}: {json.dumps(call['args'], ensure_ascii=False)}")
    return "\n".join(lines)


def read_labelled_text(reply: str, tools: Sequence[Json]) -> AIMessage:
    """Read the first action or the final answer. What follows an action is invented."""
    labels = [found for found in _MAYBE_A_LABEL.finditer(reply) if _role(found)]
    opening, *ends = [*(label.start() for label in labels), len(reply)]
    parts = [
        (_role(label), reply[label.end() : end].strip())
        for label, end in zip(labels, ends, strict=True)
    ]
    thoughts = [reply[:opening].strip()]
    for index, (role, text) in enumerate(parts):
        if role == "answer":
            return AIMessage(reply[labels[index].end() :].strip())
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
    return AIMessage("" if parts else reply.strip())


def _role(label: re.Match[str]) -> str | None:
    return _ROLES.get(unicodedata.normalize("NFKC", label[1]).casefold().strip())
