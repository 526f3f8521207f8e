"""Replays GPT-4o's recorded airline conversations through the harness, at default settings.

The model is a script that gives each recorded reply in turn, so this shows only that the harness
lets a real model's work through untouched. DATA holds τ-bench's `conversations.jsonl`, `tools.json`
and `policy.md` (Yao, Shinn, Razavi and Narasimhan, 2024).
"""

import argparse
import json
import sys
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool

from memory_bandit import Agent, ToolResult

Json = dict[str, Any]


class Recording(BaseChatModel):
    replies: Any

    @property
    def _llm_type(self) -> str:
        return "recording"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        # A recording may end on a result, as when the customer is handed to a person.
        reply = self.replies.popleft() if self.replies else AIMessage("(The recording ends.)")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def recorded_tools(schemas: list[Json], results: deque[str]) -> list[StructuredTool]:
    def answer(**_: Any) -> ToolResult:
        text = results.popleft()
        return ToolResult(text, ok=not text.startswith("Error"))

    functions = [schema.get("function", schema) for schema in schemas]
    return [
        StructuredTool(
            name=f["name"], description=f["description"], args_schema=f["parameters"], func=answer
        )
        for f in functions
    ]


def as_messages(messages: list[Json]) -> list[BaseMessage]:
    return convert_to_messages([{**one, "content": one["content"] or ""} for one in messages])


def airline_agent(said: list[BaseMessage], data: Path, **more: Any) -> Agent:
    return Agent(
        instructions=(data / "policy.md").read_text("utf-8"),
        tools=recorded_tools(
            json.loads((data / "tools.json").read_text("utf-8")),
            deque(one.text for one in said if one.type == "tool"),
        ),
        workflows={"main": ["reply"]},
        **more,
    )


def differences(messages: list[Json], data: Path, db: Path, thread: str) -> list[str]:
    said = as_messages(messages)
    replies = [one for one in said if isinstance(one, AIMessage)]
    agent = airline_agent(said, data)
    model, found = Recording(replies=deque(replies)), []
    for message in (one.text for one in said if one.type == "human"):
        if model.replies and not agent.run(message, thread=thread, model=model, db=db).reply:
            found.append(f"no answer to {message[:40]!r}")
    events = agent.ledger(thread, db=db)
    made = [(one["name"], one["args"]) for one in events if one["type"] == "tool"]
    if made != [(call["name"], call["args"]) for reply in replies for call in reply.tool_calls]:
        found.append("the calls differ")
    results = [one["result"] for one in events if one["type"] == "tool"]
    recorded = [one.text for one in said if one.type == "tool"]
    if not all(old in (new, "") for old, new in zip(recorded, results, strict=False)):
        found.append("the results differ")
    found += [
        f"pressed: {one['rung']}"
        for one in events
        if one.get("rung", "instruction") != "instruction"
    ]
    return found + ["summarized" for one in events if one["type"] == "summary"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    lines = (data / "conversations.jsonl").read_text("utf-8").splitlines()
    same = 0
    with tempfile.TemporaryDirectory() as folder:
        for conversation in map(json.loads, lines):
            name = f"task {conversation['task']}, trial {conversation['trial']}"
            found = differences(conversation["messages"], data, Path(folder, "mbw.db"), name)
            same += not found
            if found:
                print(f"{name}: {'; '.join(found)}")
    print(f"{same} of {len(lines)} conversations replay call for call, with no pressure")
    sys.exit(same < len(lines))


if __name__ == "__main__":
    main()
