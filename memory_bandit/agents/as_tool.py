"""An agent as a tool with one argument, for our agents and for any other."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import BaseModel, Field, SkipValidation, StringConstraints

from memory_bandit.agents.children import ChildAgent
from memory_bandit.agents.running import Invocation, make_context
from memory_bandit.common.waiting import off_loop
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError
from memory_bandit.hosting.input_checks import MAX_MESSAGE_LENGTH
from memory_bandit.hosting.stored_threads import Result, thread_state
from memory_bandit.prompts import Wording, localized
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread
from memory_bandit.tools.adapters.limits import Limits
from memory_bandit.tools.tool import Tool

MAX_DEPTH = 4
_LONGEST_DESCRIPTION = 300


class _Arguments(BaseModel):
    task: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_LENGTH)
    ] = Field(description="All that it needs to know, since it sees nothing else.")


class AgentTool(BaseTool):
    """Among an `Agent`'s tools it is a child. Elsewhere, each call runs a new thread to its end."""

    args_schema: type[BaseModel] = _Arguments
    handle_tool_error: bool = True
    agent: SkipValidation[Any] = Field(repr=False, exclude=True)
    choices: SkipValidation[Any] = Field(repr=False, exclude=True)
    share_bank: bool = False

    def _run(self, task: str) -> str:
        return self._answer(Invocation(self.agent, task, self.choices).run())

    async def _arun(self, task: str) -> str:
        invocation = await off_loop(Invocation, self.agent, task, self.choices)
        return await off_loop(self._answer, await invocation.arun())

    def _answer(self, result: Result[Any]) -> str:
        """Only an agent of ours can put a child's request to a person."""
        db = shared_database(self.choices.get("db"))
        question = thread_state(db, find_thread(db, result.thread))["turn"].get("question")
        if result.approval or result.interrupt is not None or question:
            raise ToolException(f"Not done: the thread {result.thread!r} waits for a person.")
        if result.status in ("stopped", "failed") or result.reason:
            raise ToolException(f"Not done. {result.reason or ''}".strip())
        return result.reply or Wording("en")("mounts.empty")

    def as_child(self, tool: Tool, max_result: int) -> Tool:
        if self.agent.depth >= MAX_DEPTH:
            raise InputError(f"Tool {self.name}: agents delegate at most {MAX_DEPTH} levels deep")
        child = ChildAgent(self.agent, self.choices, self.share_bank, Limits(max_result=max_result))
        return replace(tool, child=child, traces_itself=False)


def agent_tool(
    agent: Definition,
    name: str | None,
    description: str | None,
    share_bank: bool,
    choices: Mapping[str, Any],
) -> AgentTool:
    given = {key: value for key, value in choices.items() if value is not None}
    make_context(agent, {key: value for key, value in given.items() if key != "options"})
    if share_bank and "bank" in given:
        raise InputError("Give `bank` or `share_bank`, not both.")
    role = localized(agent.instructions, Wording("en")).strip().partition("\n")[0]
    told = Wording("en")("mounts.child", name=agent.name, role=role[:_LONGEST_DESCRIPTION])
    return AgentTool(
        name=re.sub(r"\s+", "_", agent.name) if name is None else name,
        description=description or told,
        agent=agent,
        choices=given,
        share_bank=share_bank,
    )
