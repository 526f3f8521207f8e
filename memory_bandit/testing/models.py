"""Chat models that follow a script, or do what is owed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from memory_bandit.common.tool_names import REPLY, declared_name
from memory_bandit.errors import ModelError
from memory_bandit.models.protocols.step_format import Step, choices_in
from memory_bandit.models.protocols.steps import READY
from memory_bandit.models.request import SCHEMA_NAME
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.state import Json

_SUMMARY_ENDINGS = tuple(Wording(lang).data("harness.summary_request")[-12:] for lang in LANGUAGES)
_BUILT_IN_ARGUMENTS: dict[str, Json] = {
    "memory_read": {"memory_id": "memory:9998"},
    "memory_new": {"title": "log", "text": "Something happened."},
    "memory_words_search": {"search_str": "note"},
    "memory_semantic_search": {"search_str": "note"},
    "express_thought": {"thought": "Hm."},
    "subtool_show": {"subtool_name": "/"},
}
_NOTHING_LASTS = '{"S1": {"kind": "filler"}}'
_EXAMPLES = {"integer": 1, "number": 1, "boolean": True, "array": [], "null": None}


def call(name: str, /, **args: Any) -> AIMessage:
    """Return a reply with one call."""
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": None}])


def together(*replies: AIMessage) -> AIMessage:
    """Return one reply with the calls of all."""
    return AIMessage("", tool_calls=[one for reply in replies for one in reply.tool_calls])


class Seen(BaseModel):
    """One request, as the model got it.

    Attributes:
        messages: Its messages.
        schemas: The parameters of each declared tool, by its name.
        tool_choice: What the request forced, or `None`.
    """

    messages: list[Any]
    schemas: dict[str, Json] = {}
    tool_choice: Any = None

    @property
    def tools(self) -> list[str]:
        """The names of the declared tools."""
        return list(self.schemas)

    @property
    def text(self) -> str:
        """The text of all its messages."""
        return "\n".join(message.text for message in self.messages)

    @property
    def steps(self) -> dict[str, Json | None]:
        """What the `steps` protocol offers, with the parameters of those that take them now."""
        return choices_in(self.schemas.get(SCHEMA_NAME))

    @property
    def wants_summary(self) -> bool:
        """Whether it asks for a summary of the history."""
        return str(self.messages[-1].text).endswith(_SUMMARY_ENDINGS)

    @property
    def wants_profile(self) -> bool:
        """Whether it is the request of `/sys/consolidate`, or of `toolkit.sort_message`.

        That takes a scripted reply only if it is a choice, such as `{"S1": {"kind": "fact",
        "replaces": "none"}}`, or if `otherwise` is a function. If not, nothing is pinned, and the
        request is left out of `seen`.
        """
        return "S1" in self.schemas.get(SCHEMA_NAME, {}).get("properties", {})

    @property
    def owed(self) -> list[str]:
        """The items of the latest instruction; none if only an answer or a summary is wanted."""
        last = [message for message in self.messages if isinstance(message, HumanMessage)][-1].text
        found = re.fullmatch(r"\[owed\] (.+)", last.rpartition("\n")[2])
        return found[1].split("; ") if found else []


class ScriptedModel(BaseChatModel):
    """Gives `replies` in order, and then `otherwise` for every request.

    A reply is text, a message such as `call` makes, an exception to raise, or a function from the
    `Seen` request to one of those. With none left, the run fails and says what was owed. `seen`
    holds the requests. Each reply counts as 100 input tokens and 10 output tokens.
    """

    replies: list[Any]
    otherwise: Any = None
    seen: list[Seen]

    def __init__(self, *replies: Any, otherwise: Any = None, **fields: Any) -> None:
        listed = replies[0] if len(replies) == 1 and isinstance(replies[0], list) else replies
        super().__init__(**{"replies": list(listed), "otherwise": otherwise, "seen": [], **fields})

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **_: Any) -> Any:
        functions = [convert_to_openai_tool(tool)["function"] for tool in tools]
        schemas = {function["name"]: function.get("parameters", {}) for function in functions}
        return self.bind(schemas=schemas, tool_choice=tool_choice)

    def _reply_to(self, seen: Seen) -> Any:
        """Return the next reply.

        The profile's request comes by chance, so it uses up no scripted answer.
        """
        is_next = bool(self.replies) and (
            not seen.wants_profile or str(self.replies[0]).startswith('{"S1"')
        )
        if seen.wants_profile and not (is_next or callable(self.otherwise)):
            return _NOTHING_LASTS
        self.seen.append(seen)
        reply = self.replies.pop(0) if is_next else self.otherwise
        return reply(seen) if callable(reply) else reply

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        seen = Seen(
            messages=list(messages),
            schemas=bound.get("schemas", {}),
            tool_choice=bound.get("tool_choice"),
        )
        reply = self._reply_to(seen)
        if reply is None:
            raise ModelError(f"The script has run out; owed: {'; '.join(seen.owed) or REPLY}.")
        if isinstance(reply, BaseException):
            raise reply
        message = AIMessage(reply) if isinstance(reply, str) else reply.model_copy(deep=True)
        for place, made in enumerate(message.tool_calls):
            made["id"] = made["id"] or f"call_{len(self.seen)}_{place}"
        message.usage_metadata = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return ChatResult(generations=[ChatGeneration(message=message)])


class ObedientModel(ScriptedModel):
    """Calls whatever is owed, taking the first of `A OR B`, and then answers.

    Args:
        arguments: The arguments by a tool's name or path. Other tools get values that fit their
            types, such as `1` and `"example"`.
        reply: The answer.
    """

    def __init__(
        self, arguments: Mapping[str, Json] | None = None, reply: str = "The answer."
    ) -> None:
        super().__init__(otherwise=lambda seen: obediently(seen, arguments, reply))


def obediently(
    seen: Seen, arguments: Mapping[str, Json] | None = None, reply: str = "The answer."
) -> AIMessage | str:
    given = {**_BUILT_IN_ARGUMENTS, **(arguments or {})}
    known = {declared_name(name): args for name, args in given.items()}
    if seen.wants_profile:
        return _NOTHING_LASTS
    if steps := seen.steps:
        name = READY if READY in steps else next(iter(steps))
        args = None if steps[name] is None else known.get(name, _example(steps[name] or {}))
        return reply if name == REPLY else str(Step(name, args))
    names = [item.split(" OR ")[0] for item in seen.owed]
    if not names or names[0] == REPLY:
        return "A summary." if seen.wants_summary else reply
    made_up = _example(seen.schemas.get(declared_name(names[0]), {"type": "object"}))
    return together(*(call(name, **known.get(declared_name(name), made_up)) for name in names))


def _example(schema: Json) -> Any:
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: _example(schema["properties"][name]) for name in schema.get("required", ())}
    return _EXAMPLES.get(schema.get("type", ""), "example")
