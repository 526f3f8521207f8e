"""Whether a turn costs more as a thread ages, and a checkpoint more as its notes grow.

A scripted model plays the maze's default schedule, and waits instead of moving.
"""

import argparse
import re
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from memory_bandit import Agent, load_agent
from memory_bandit.hosting.stored_threads import thread_config
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id

ARGUMENTS = {
    "memory_read": {"memory_id": "memory:9999"},
    "memory_new": {"title": "log", "text": "Still at the start, and waiting. " * 6},
    "/maze_game/command": {"action": "wait"},
}
WINDOW = 50


class Idler(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "idler"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        last = next(m for m in reversed(messages) if isinstance(m, HumanMessage)).text
        names = re.findall(r"(?:^\[owed\]|;) ([\w/]+)", last.splitlines()[-1])
        calls = [{"name": n, "args": ARGUMENTS.get(n, {}), "id": None} for n in names]
        acting = last.splitlines()[-1].startswith("[owed]") and names != ["reply"]
        reply = AIMessage("", tool_calls=calls) if acting else AIMessage("Nothing has happened.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def ageing(path: Path, turns: int) -> None:
    """Means over the 50 turns either side of turn 100, and of the last turn."""
    marks: dict[int, tuple[float, int, float]] = {}
    db = shared_database(path)

    def mark(event: dict[str, Any]) -> None:
        if event["type"] == "turn_end" and event["turn"] % WINDOW == 0:
            ((pages,),), ((size,),) = db.rows("PRAGMA page_count"), db.rows("PRAGMA page_size")
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            marks[event["turn"]] = (time.process_time(), pages * size, peak)

    budgets: Any = {"max_turns": turns + WINDOW, "max_calls": 10**6, "embeddings": "none"}
    load_agent("maze").run(
        db=path, model=Idler(), seed=0, options={"quiz": False}, on_event=mark, **budgets
    )
    rows = []
    for turn in (100, turns):
        before, after = marks[turn - WINDOW], marks[turn + WINDOW]
        cpu, stored = ((after[i] - before[i]) / (2 * WINDOW) for i in (0, 1))
        rows.append((cpu * 1000, stored / 1000, after[2]))
        print("turn {}: {:.1f} ms CPU, {:.1f} KB stored, peak {:.0f} MB".format(turn, *rows[-1]))
    print("ratios:", ", ".join(f"{late / early:.2f}x" for early, late in zip(*rows, strict=True)))


def checkpoint_size(path: Path, notes: int) -> int:
    """The whole last checkpoint, serialized, after one turn."""
    texts = [{"title": f"note {n}", "text": f"The value of item {n}."} for n in range(notes)]
    agent = Agent(notes=texts, workflows={"main": ["memory_new", "reply"]})
    agent.run("Hello.", db=path, thread=str(notes), model=Idler(), seed=0, embeddings="none")
    saver = shared_database(path).checkpointer()
    return len(saver.serde.dumps_typed(saver.get(thread_config(thread_id(str(notes)))))[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000, help="a multiple of 50")
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as folder:
        ageing(Path(folder, "long.db"), turns)
        few, many = (checkpoint_size(Path(folder, "notes.db"), notes) for notes in (10, 10_000))
    print(f"checkpoint: {few} bytes with 10 notes, {many} with 10,000 ({many / few:.2f}x)")


if __name__ == "__main__":
    main()
