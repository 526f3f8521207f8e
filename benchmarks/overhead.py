"""What the harness itself costs, beside LangChain's `create_agent`, on the same scripted work.

Every turn, a scripted model makes one call that writes a note, one that reads a fixed text, and
then answers. Both sides summarize past 5,000 tokens and checkpoint every step to SQLite.
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver

from memory_bandit import Agent
from memory_bandit.storage.connect import shared_database

PROSE = (Path(__file__).parents[1] / "LICENSE").read_text().split()


def prose(start: int, words: int) -> str:
    return " ".join(PROSE[(start * 7 + index * 3) % len(PROSE)] for index in range(words))


def save(text: str) -> str:
    """Save a text."""
    return "Saved."


def look_up(page: int) -> str:
    """Read a page."""
    return prose(page, 80)


class Script(BaseChatModel):
    calls: int = 0

    @property
    def _llm_type(self) -> str:
        return "script"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self.bind(acting=True)

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        self.calls += 1
        last = next((m for m in messages[:-3:-1] if isinstance(m, ToolMessage)), None)
        reply = AIMessage(prose(self.calls, 40))
        if options.get("acting") and (last is None or last.name == "save"):
            name, args = (
                ("look_up", {"page": self.calls}) if last else ("save", {"text": reply.text})
            )
            reply = AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"c{self.calls}"}])
        return ChatResult(generations=[ChatGeneration(message=reply)])


def ours(model: Script, path: Path, **changes: Any) -> Any:
    scheduled: dict[str, Any] = {"workflows": {"main": ["save", "look_up", "reply"]}}
    agent = Agent(tools=[save, look_up], **scheduled | changes)
    return agent.graph(
        shared_database(path).checkpointer(), db=path, model=model, seed=0, summary_threshold=5000
    )


def peer(model: Script, path: Path) -> Any:
    summaries = SummarizationMiddleware(model, trigger=("tokens", 5000), keep=("messages", 12))
    saver = SqliteSaver(sqlite3.connect(path, check_same_thread=False))
    return create_agent(model, [save, look_up], middleware=[summaries], checkpointer=saver)


def measure(build: Callable[[Script, Path], Any], turns: int) -> tuple[float, float]:
    """CPU milliseconds and stored kilobytes per model call."""
    with tempfile.TemporaryDirectory() as folder:
        model, path = Script(), Path(folder, "threads.db")
        graph = build(model, path)
        started = time.process_time()
        for turn in range(turns):
            said = {"messages": [("user", prose(turn, 20))]}
            graph.invoke(said, {"configurable": {"thread_id": "t"}}, durability="sync")
        cpu = time.process_time() - started
        sqlite3.connect(path).execute("PRAGMA wal_checkpoint(TRUNCATE)")
        stored = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        return cpu * 1000 / model.calls, stored / 1000 / model.calls


def seconds(*command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    runs = [
        (*measure(ours, given.turns), *measure(peer, given.turns)) for _ in range(given.repeats)
    ]
    cpu, stored, peer_cpu, peer_stored = map(median, zip(*runs, strict=True))
    print(
        f"CPU per model call: {cpu:.1f} ms, create_agent {peer_cpu:.1f} ms ({cpu / peer_cpu:.2f}x)"
    )
    print(
        f"stored: {stored:.1f} KB, create_agent {peer_stored:.1f} KB ({stored / peer_stored:.2f}x)"
    )

    mbw = str(Path(sys.executable).with_name("mbw"))
    starts = [
        (seconds(mbw, "--help"), seconds(sys.executable, "-c", "import langgraph.graph"))
        for _ in range(given.repeats)
    ]
    help_, library = map(median, zip(*starts, strict=True))
    print(f"mbw --help: {help_:.2f} s, the import {library:.2f} s ({help_ / library:.2f}x)")


if __name__ == "__main__":
    main()
