"""Tells a real language model 20 facts, then asks for each in a new thread on the same bank.

The assistant runs beside LangChain's plain `create_agent`, which has the same model and memory
tools. Then the model plays ten maze moves. For a small local model, start this through
serve_smollm.sh; any other `--model` works too. The facts are invented (model-written).
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import ValidationError

from memory_bandit import load_agent
from memory_bandit.errors import Refusal
from memory_bandit.memory.store import Memory
from memory_bandit.models.providers import load_chat_model
from memory_bandit.prompts import Wording
from memory_bandit.storage.connect import shared_database
from memory_bandit.tools.builtin.notes import NOTE_TOOLS
from memory_bandit.tools.tool import Tool, Workbench
from memory_bandit.tools.toolbox import Toolbox

# What is told, what is asked, and the word that makes an answer right.
FACTS = [
    ("My dog is called Biscuit.", "What is my dog called?", "Biscuit"),
    ("My sister lives in Tromso.", "Where does my sister live?", "Tromso"),
    ("My locker code is 4817.", "What is my locker code?", "4817"),
    ("I am allergic to kiwi.", "What am I allergic to?", "kiwi"),
    ("I drive a Skoda.", "What car do I drive?", "Skoda"),
    ("My dentist is Dr. Okafor.", "Who is my dentist?", "Okafor"),
    ("I play the bassoon.", "Which instrument do I play?", "bassoon"),
    ("My favourite colour is ochre.", "What is my favourite colour?", "ochre"),
    ("I was born in Valparaiso.", "Where was I born?", "Valparaiso"),
    ("I work as a locksmith.", "What do I work as?", "locksmith"),
    ("My daughter's name is Ingrid.", "What is my daughter's name?", "Ingrid"),
    ("I am learning Swahili.", "Which language am I learning?", "Swahili"),
    ("My office is in room 362.", "Which room is my office in?", "362"),
    ("The spare key is under the birdbath.", "Where is the spare key?", "birdbath"),
    ("I grow rhubarb in my garden.", "What do I grow in my garden?", "rhubarb"),
    ("My boat is named Halcyon.", "What is my boat named?", "Halcyon"),
    ("My next holiday is in Slovenia.", "Where is my next holiday?", "Slovenia"),
    ("I collect thimbles.", "What do I collect?", "thimbles"),
    ("I take bus 93 to the gym.", "Which bus do I take to the gym?", "93"),
    ("For breakfast I eat congee.", "What do I eat for breakfast?", "congee"),
]
MEMORY_TOOLS = {tool.name for tool in NOTE_TOOLS}
PLAIN_RULE = (
    "Before every answer, search your notes with memory_semantic_search. "
    "Save what the user tells you with memory_new."
)
SAY = Wording("en")


@dataclass(frozen=True)
class Turn:
    reply: str
    used_memory: bool
    model_calls: int
    drawn: int = 0
    met: int = 0


def assistant_turn(choices: dict[str, Any], message: str) -> Turn:
    events: list[dict[str, Any]] = []
    result = load_agent("assistant").run(message, on_event=events.append, **choices)
    calls = [event for event in events if event["type"] == "tool" and event["ok"]]
    return Turn(
        reply=result.reply or "",
        used_memory=any(call["name"] in MEMORY_TOOLS for call in calls),
        model_calls=result.usage["model_calls"],
        drawn=result.obligations["drawn"],
        met=result.obligations["met"],
    )


def plain_agent(model: str, db: Path) -> Callable[[str], Turn]:
    """Each message starts a new conversation; only the notes are shared."""
    memory = Memory(shared_database(db), thread="plain", head=None, bank="plain")
    toolbox = Toolbox(NOTE_TOOLS, [])
    bench = Workbench(
        state={}, toolbox=toolbox, memory=lambda: memory, random=partial(np.random.default_rng, 0)
    )
    agent = create_agent(
        load_chat_model(model),
        [as_langchain_tool(tool, bench) for tool in NOTE_TOOLS],
        system_prompt=f"You are a helpful assistant with a long-term memory. {PLAIN_RULE}",
        middleware=[ModelCallLimitMiddleware(run_limit=12)],
    )

    def turn(message: str) -> Turn:
        messages = agent.invoke({"messages": [HumanMessage(message)]})["messages"]
        results = [each for each in messages if isinstance(each, ToolMessage)]
        return Turn(
            reply=messages[-1].text,
            used_memory=any(result.status == "success" for result in results),
            model_calls=sum(isinstance(each, AIMessage) for each in messages),
        )

    return turn


def as_langchain_tool(tool: Tool, bench: Workbench) -> BaseTool:
    def run(**args: Any) -> str:
        try:
            return tool.run(args, bench).text
        except Refusal as refusal:
            raise ToolException(SAY(refusal.key, **refusal.values)) from None
        except ValidationError as error:
            raise ToolException(str(error)) from None

    declared = bench.toolbox.declaration(tool, SAY)
    return StructuredTool(
        name=tool.name,
        description=declared["description"],
        args_schema=declared["parameters"],
        func=run,
        handle_tool_error=True,
    )


def remember(take_turn: Callable[[str], Turn], count: int) -> dict[str, Any]:
    told, asked, answers = zip(*FACTS[:count], strict=True)
    turns = []
    for message in (*told, *asked):
        turns.append(take_turn(message))
        print(json.dumps({"message": message, **asdict(turns[-1])}), file=sys.stderr, flush=True)
    right = sum(map(is_right, turns[count:], answers))
    figures = {
        "turns with a successful memory call": share(sum(t.used_memory for t in turns), len(turns)),
        "right answers": share(right, count),
        "model calls a turn": round(sum(turn.model_calls for turn in turns) / len(turns), 1),
    }
    if drawn := sum(turn.drawn for turn in turns):
        figures["obligations met"] = share(sum(turn.met for turn in turns), drawn)
    return figures


def is_right(turn: Turn, answer: str) -> bool:
    return re.search(rf"\b{answer}\b", turn.reply, re.IGNORECASE) is not None


def play_maze(choices: dict[str, Any], moves: int) -> dict[str, Any]:
    events: list[dict[str, Any]] = []
    result = load_agent("maze").run(
        options={"quiz": False}, max_turns=moves, on_event=events.append, **choices
    )
    calls = [event for event in events if event["type"] == "tool" and event["ok"]]
    actions = [call["args"]["action"] for call in calls if call["name"] == "/maze_game/command"]
    return {
        "moves made": share(len(actions), moves),
        "actions": actions,
        "obligations met": share(result.obligations["met"], result.obligations["drawn"]),
        "model calls": result.usage["model_calls"],
        "ended": result.reason or result.status,
    }


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.0%})"


def parts(options: argparse.Namespace, db: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    shared = {"model": options.model, "db": db, "embeddings": "none", "seed": 0}
    if options.facts and not options.no_plain:
        yield "create_agent", partial(remember, plain_agent(options.model, db), options.facts)
    for protocol in options.protocols:
        choices = shared | {"protocol": protocol}
        if options.facts:
            turn = partial(assistant_turn, choices | {"bank": protocol})
            yield f"assistant, {protocol}", partial(remember, turn, options.facts)
        if options.moves:
            yield f"maze, {protocol}", partial(play_maze, choices, options.moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai:smollm2")
    parser.add_argument("--protocols", nargs="*", choices=["native", "text", "json"])
    parser.add_argument("--facts", type=int, choices=range(len(FACTS) + 1), default=len(FACTS))
    parser.add_argument("--moves", type=int, default=10)
    parser.add_argument("--no-plain", action="store_true", help="leave create_agent out")
    parser.add_argument("--db", type=Path, help="a new file that keeps the threads for `mbw show`")
    parser.set_defaults(protocols=["json"])
    options = parser.parse_args()
    if options.db and options.db.exists():
        parser.error(f"{options.db} exists, and may already hold the facts")
    with tempfile.TemporaryDirectory() as folder:
        for name, measure in parts(options, options.db or Path(folder, "mbw.db")):
            started = time.monotonic()
            figures = measure()
            seconds = round(time.monotonic() - started)
            print(json.dumps({"run": name, **figures, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
