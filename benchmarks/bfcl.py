"""A real model holds BFCL's multi-turn conversations, under this harness and `create_agent`.

The conversations, their simulated tools and the checker are the Berkeley Function Calling
Leaderboard's: `pip install --no-deps bfcl-eval==2026.3.23 mpmath`. The agent gets the tools and
owes only its answer. It has no instructions, and no word on which tools only read.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

from bfcl_eval.constants.executable_backend_config import MULTI_TURN_FUNC_DOC_FILE_MAPPING
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker import multi_turn_checker
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_utils import execute_multi_turn_func_call
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.exceptions import ModelAPIError
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver

from memory_bandit import Agent, MemoryBanditError

MAX_CALLS = 16  # a turn
FROZEN = 40
Json = dict[str, Any]
# Takes the user's message. Gives the answer, if there is one, and the turn's model calls.
Chat = Callable[[str], tuple[str, int]]


def _lines(path: str) -> list[Json]:
    text = files("bfcl_eval").joinpath("data", path).read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def _functions(kind: str) -> list[Json]:
    return _lines(f"multi_turn_func_doc/{MULTI_TURN_FUNC_DOC_FILE_MAPPING[kind]}")


def _name_in(call: str) -> str:
    return call.partition("(")[0]


@dataclass(frozen=True)
class Conversation:
    entry: Json
    truth: list[list[str]]  # each turn's calls

    @property
    def number(self) -> int:
        return int(self.entry["id"].rpartition("_")[2])

    @property
    def kind(self) -> str:
        return str(self.entry["involved_classes"][0])

    @property
    def messages(self) -> list[str]:
        return [turn[0]["content"] for turn in self.entry["question"][: len(self.truth)]]

    def with_one_class(self) -> "Conversation":
        """Keep the class of the first call, and the turns before another class is needed."""
        for kind in self.entry["involved_classes"]:
            names = {one["name"] for one in _functions(kind)}
            fits = [all(_name_in(call) in names for call in turn) for turn in self.truth]
            if turns := [*fits, False].index(False):
                return Conversation({**self.entry, "involved_classes": [kind]}, self.truth[:turns])
        return Conversation(self.entry, [])

    def is_right(self, made: list[list[str]]) -> bool:
        """Ask BFCL's checker about as many turns as were made."""
        steps, truth = [[[call] for call in turn] for turn in made], self.truth[: len(made)]
        return bool(multi_turn_checker(steps, truth, self.entry, "", f"m{uuid4().hex}")["valid"])


def halves() -> dict[str, list[Conversation]]:
    """Deal the frozen conversations in turn, by class and number.

    Of the even-numbered ones, 34 have one class. The other six are those with two classes that
    go on longest with one, and end where the second would be needed.
    """
    name = "BFCL_v4_multi_turn_base.json"
    truths = {one["id"]: one["ground_truth"] for one in _lines(f"possible_answer/{name}")}
    every = (Conversation(entry, truths[entry["id"]]) for entry in _lines(name))
    even = [one for one in every if one.number % 2 == 0]
    single = [one for one in even if len(one.entry["involved_classes"]) == 1]
    cut = [one.with_one_class() for one in even if one not in single]
    cut.sort(key=lambda one: (-len(one.truth), one.number))
    frozen = sorted([*single, *cut][:FROZEN], key=lambda one: (one.kind, one.number))
    return {"tuning": frozen[0::2], "unread": frozen[1::2]}


class World:
    """A conversation's simulator, as tools that record their calls."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._id = conversation, f"m{uuid4().hex}"
        self.calls: list[str] = []
        self.actions: list[str] = []  # the calls that changed its state
        self.tools = [self._tool(one) for one in _functions(conversation.kind)]

    def _execute(self, *calls: str) -> tuple[list[str], Json]:
        entry = self._conversation.entry
        results, simulators = execute_multi_turn_func_call(
            list(calls), entry["initial_config"], entry["involved_classes"], self._id, entry["id"]
        )
        state = vars(simulators[self._conversation.kind])
        return results, deepcopy({k: v for k, v in state.items() if not k.startswith("_")})

    def _tool(self, function: Json) -> BaseTool:
        def run(**args: Any) -> str:
            call = f"{function['name']}({', '.join(f'{k}={v!r}' for k, v in args.items())})"
            before, ([result], after) = self._execute()[1], self._execute(call)
            self.calls.append(call)
            if before != after:
                self.actions.append(call)
            if result.startswith(('{"error"', "Error during execution")):
                raise ToolException(result)
            return result

        return StructuredTool.from_function(
            run,
            name=function["name"],
            description=function["description"],
            args_schema=_as_json_schema(function["parameters"]),
            handle_tool_error=True,
        )


def _as_json_schema(part: Any) -> Any:
    """Rename BFCL's Python types."""
    if not isinstance(part, dict):
        return part
    found = {key: _as_json_schema(value) for key, value in part.items()}
    if isinstance(kind := found.get("type"), str):
        found["type"] = {"dict": "object", "float": "number"}.get(kind, kind)
    return found


def unasked(actions: list[str], truth: list[str]) -> list[str]:
    """List the actions beyond those of the expected calls, counted by their tools."""
    allowed, extra = [_name_in(call) for call in truth], []
    for action in actions:
        if _name_in(action) in allowed:
            allowed.remove(_name_in(action))
        else:
            extra.append(action)
    return extra


def harness(protocol: str) -> Callable[[list[BaseTool], str, Path], Chat]:
    def start(tools: list[BaseTool], model: str, db: Path) -> Chat:
        agent = Agent("bfcl", tools=tools, workflows={"main": ["reply"]})
        thread, spent = uuid4().hex, [0]
        choices: Json = {"model": model, "db": db, "embeddings": "none", "max_calls": MAX_CALLS}

        def chat(message: str) -> tuple[str, int]:
            result = agent.run(message, thread=thread, seed=0, protocol=protocol, **choices)
            spent.append(result.usage["model_calls"])
            return result.reply or "", spent[-1] - spent[-2]

        return chat

    return start


def peer(tools: list[BaseTool], model: str, db: Path) -> Chat:
    limit = ModelCallLimitMiddleware(run_limit=MAX_CALLS)
    agent, spent = create_agent(model, tools, middleware=[limit], checkpointer=InMemorySaver()), [0]

    def chat(message: str) -> tuple[str, int]:
        given = {"messages": [("user", message)]}
        messages = agent.invoke(given, {"configurable": {"thread_id": "1"}})["messages"]
        replies = [one for one in messages if isinstance(one, AIMessage) and one.usage_metadata]
        spent.append(len(replies))
        return replies[-1].text if replies[-1] is messages[-1] else "", spent[-1] - spent[-2]

    return chat


RUNNERS = {"steps": harness("steps"), "native": harness("native"), "create_agent": peer}


def hold(conversation: Conversation, runner: str, model: str, db: Path) -> Iterator[Json]:
    """Give a row for each turn. The first wrong one is the last, as it settles the score."""
    world, made = World(conversation), list[list[str]]()
    chat = RUNNERS[runner](world.tools, model, db)
    for message, truth in zip(conversation.messages, conversation.truth, strict=True):
        world.calls, world.actions, started = [], [], time.monotonic()
        try:
            reply, model_calls = chat(message)
        except (MemoryBanditError, ModelAPIError):  # a server may fail on a garbled call
            reply, model_calls = "", 0
        made.append(world.calls)
        right = bool(reply) and conversation.is_right(made)
        yield {
            "conversation": conversation.number,
            "turn": len(made),
            "right": right,
            "whole": right and len(made) == len(conversation.truth),
            "unasked": unasked(world.actions, truth),
            "calls": world.calls,
            "reply": reply,
            "model_calls": model_calls,
            "seconds": round(time.monotonic() - started),
        }
        if not right:
            return


def totals(rows: list[Json]) -> Json:
    return {
        "of": len(rows),
        "right_and_answered": sum(row["right"] for row in rows),
        "answered": sum(bool(row["reply"]) for row in rows),
        "with_an_unasked_action": sum(bool(row["unasked"]) for row in rows),
        "tool_calls": sum(len(row["calls"]) for row in rows),
        "model_calls": sum(row["model_calls"] for row in rows),
    }


def run(runner: str, half: str, model: str = "openai:smollm3", whole: bool = False) -> Json:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for conversation in halves()[half]:
            for row in hold(conversation, runner, model, Path(folder, "mbw.db")):
                rows.append(row)
                print(json.dumps(row), flush=True)
                if not whole:
                    break
    found = {"first_turns": totals([row for row in rows if row["turn"] == 1])}
    if whole:
        found |= {"every_turn": totals(rows), "whole": sum(row["whole"] for row in rows)}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", choices=RUNNERS)
    parser.add_argument("half", choices=("tuning", "unread"))
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--whole", action="store_true", help="go on after the first turn")
    options = parser.parse_args()
    print(json.dumps({"run": f"{options.runner}, {options.half}", **run(**vars(options))}))


if __name__ == "__main__":
    main()
