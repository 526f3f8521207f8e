"""Scripted chat models. They test the harness, and say nothing about language models."""

import re
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel


def call(name, /, **args):
    """A reply with one call. Join several with `together`."""
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": None}])


def together(*replies):
    return AIMessage("", tool_calls=[c for reply in replies for c in reply.tool_calls])


class Seen(BaseModel):
    """One request, as the model got it."""

    messages: list[Any]
    tools: list[str] = []
    tool_choice: Any = None

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def wants_summary(self):
        return self.messages[-1].text.endswith(
            ("Write only the summary.", "要約だけを書いてください。")
        )

    @property
    def owed(self):
        """The items of the latest instruction; none if only an answer or a summary is wanted."""
        last = [m for m in self.messages if isinstance(m, HumanMessage)][-1].text
        found = re.fullmatch(r"\[owed\] (.+)", last.splitlines()[-1])
        return found[1].split("; ") if found else []


class Scripted(BaseChatModel):
    """Gives `replies` in order, then `otherwise`. Each is text, a message, an exception to raise,
    or a function from the `Seen` request to one of those.
    """

    replies: list[Any]
    otherwise: Any = None
    seen: list[Seen]

    def __init__(self, *replies, otherwise=None):
        super().__init__(replies=list(replies), otherwise=otherwise, seen=[])

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, *, tool_choice=None, **_):
        names = [convert_to_openai_function(tool)["name"] for tool in tools]
        return self.bind(names=names, tool_choice=tool_choice)

    def _generate(self, messages, stop=None, run_manager=None, names=(), tool_choice=None, **_):
        seen = Seen(messages=list(messages), tools=list(names), tool_choice=tool_choice)
        self.seen.append(seen)
        reply = self.replies.pop(0) if self.replies else self.otherwise
        reply = reply(seen) if callable(reply) else reply
        if reply is None:
            raise AssertionError(f"The script has run out; owed: {seen.owed}")
        if isinstance(reply, BaseException):
            raise reply
        message = AIMessage(reply) if isinstance(reply, str) else reply.model_copy(deep=True)
        message.usage_metadata = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return ChatResult(generations=[ChatGeneration(message=message)])


_ARGUMENTS = {
    "memory_read": {"memory_id": "memory:9998"},
    "memory_new": {"title": "log", "text": "Something happened."},
    "memory_words_search": {"search_str": "note"},
    "memory_semantic_search": {"search_str": "note"},
    "express_thought": {"thought": "Hm."},
}


def obediently(seen):
    """Meet what is owed with the first alternative, and do nothing else."""
    names = [item.split(" OR ")[0] for item in seen.owed]
    if not names or names[0] == "reply":
        return "A summary." if seen.wants_summary else "The answer."
    return together(*(call(name, **_ARGUMENTS.get(name, {})) for name in names))
