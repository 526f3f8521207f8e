"""`baseline` as a LangChain chat model."""

import json
from collections.abc import Sequence
from posixpath import dirname
from typing import Any
from zlib import crc32

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from memory_bandit.builtin.maze.baseline import conversation
from memory_bandit.builtin.maze.baseline.chores import chores
from memory_bandit.builtin.maze.baseline.conversation import Call, Conversation
from memory_bandit.builtin.maze.baseline.navigation import COMMAND, move
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import GOAL, HIDDEN

_ASKED_FOR = {"hidden": HIDDEN, "goal": GOAL}


class BaselinePlayer(BaseChatModel):
    """A rule-based maze player, not a language model. Its token counts are estimates."""

    @property
    def _llm_type(self) -> str:
        return "rule-based-baseline"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: str | None = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Ignore `tool_choice`, since this player always calls what is owed."""
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        tools = kwargs.get("tools", [])
        offered = {
            tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools
        }
        reply = _respond(Conversation(messages, offered))
        read = count_tokens_approximately(messages, tools=tools)
        written = count_tokens_approximately([reply])
        reply.usage_metadata = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
        }
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _respond(talk: Conversation) -> AIMessage:
    calls = [call for call in _calls(talk) if talk.offers(call.tool)] if talk.owed else []
    if not calls:
        return AIMessage(_answer(talk))
    stamp = crc32(f"{len(talk.messages)}{talk.told}".encode(errors="replace"))
    written = [_written(talk, call, f"call_{stamp:08x}_{i}") for i, call in enumerate(calls)]
    return AIMessage("", tool_calls=written)


def _calls(talk: Conversation) -> list[Call]:
    tool = next(filter(talk.offers, talk.owed[0]), None)
    if tool is None:
        return []
    if tool == COMMAND:
        return _looking_for_the_move(talk) or move(talk)
    return chores(talk, tool, len(talk.owed))


def _looking_for_the_move(talk: Conversation) -> list[Call]:
    """Open the root and then the game's directory, unless the move is declared or still shown."""
    shown = "\n".join(message.text for message in talk.messages)
    if talk.declared_name(COMMAND) or f"{COMMAND}(" in shown:
        return []
    path = dirname(COMMAND) if talk.fresh_results("subtool_show") else "/"
    return [Call("subtool_show", {"subtool_name": path})]


def _written(talk: Conversation, call: Call, call_id: str) -> ToolCall:
    if name := talk.declared_name(call.tool):
        return ToolCall(name=name, args=dict(call.args), id=call_id)
    arguments = {"subtool_name": call.tool, "args_dict": json.dumps(call.args, ensure_ascii=False)}
    return ToolCall(name="subtool_do", args=arguments, id=call_id)


def _answer(talk: Conversation) -> str:
    say = talk.say
    if talk.latest.endswith(say("harness.summary_request", words=0).rpartition("0")[2]):
        return say("maze.baseline.summary")
    for question, symbol in _ASKED_FOR.items():
        if say(f"maze.questions.{question}") in talk.latest and (
            rows := conversation.full_map(talk)
        ):
            return grid.write_points(grid.find(rows, symbol)) or say("maze.nothing")
    return say(
        "maze.baseline.ready" if say("maze.ready") in talk.latest else "maze.baseline.remark"
    )
