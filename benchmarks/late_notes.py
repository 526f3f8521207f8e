"""Does learning credit a note that is used twenty turns after it was written?

A script plays through the whole graph, and is no language model. Each turn shows a word, and asks
for that of twenty turns ago. One chore notes the word, and another writes a diary.

    python -m benchmarks.late_notes [--seeds 100] [--turns 200]
"""

import argparse
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from langchain_core.messages import AIMessage

from memory_bandit import Agent, Briefing, Progress, Task, ToolResult, View
from memory_bandit.testing import ScriptedModel, Seen, call

DELAY, START = 20, 0.5
WORDS = ("ash", "elm", "oak", "yew")
CHORES = {"useful": "Note the word.", "useless": "Write the diary."}


def word_of(seed: int, room: int) -> str:
    return Random(f"{seed} {room}").choice(WORDS)


def brief(view: View) -> Briefing:
    room = view.world["room"]
    shown = f"Room r{room} has the word {word_of(view.seed, room)}."
    return Briefing(f"{shown} Say that of r{max(room - DELAY, 0)}.", afresh=True)


def say(view: View, word: str) -> ToolResult:
    """Say the word that is asked for."""
    room = view.world["room"] - DELAY
    is_right = room > 0 and word == word_of(view.seed, room)
    return ToolResult("Heard.", world=view.world | {"right": view.world["right"] + is_right})


def player(seen: Seen) -> AIMessage:
    room, word, asked = re.findall(r"Room (\w+) has the word (\w+). Say that of (\w+)", seen.text)[
        0
    ]
    if seen.owed == ["memory_new"]:
        is_useful = CHORES["useful"] in seen.messages[-1].text
        return call(
            "memory_new",
            title="",
            text=f"{room} is {word}" if is_useful else f"{room} was a dull place, all in all",
        )
    if seen.owed == ["memory_semantic_search"]:
        return call("memory_semantic_search", search_str=asked)
    found = re.search(rf"\b{asked} is (\w+)", seen.text)
    return call("say", word=found[1] if found else WORDS[0])


ROOMS: Agent[Any] = Agent(
    "rooms",
    tools=[say],
    task=Task(
        start=lambda view, options: {"room": 1, "right": 0},
        brief=brief,
        end_turn=lambda view: view.world | {"room": view.world["room"] + 1},
        progress=lambda world: Progress("running", reward=world["right"]),
    ),
    workflows={
        "main": [
            *(
                {"tool_name": "memory_new", "aux_prompt": text, "prob": START, "learn": True}
                for text in CHORES.values()
            ),
            "memory_semantic_search",
            "say",
        ]
    },
)


def learned(seed: int, turns: int) -> dict[str, float]:
    """Return the odds at which each chore was last drawn."""
    with tempfile.TemporaryDirectory() as folder:
        db, model = Path(folder, "mbw.db"), ScriptedModel(otherwise=player)
        limits: dict[str, Any] = {"max_turns": turns, "max_calls": 5 * turns}
        ROOMS.run(thread="t", db=db, model=model, embeddings="none", seed=seed, **limits)
        events = ROOMS.ledger("t", db=db)
    odds = {one["aux_prompt"]: one["prob"] for one in events if one["type"] == "draw"}
    return {name: odds[text] for name, text in CHORES.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--turns", type=int, default=200)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    raised = lowered = both = 0
    with ProcessPoolExecutor() as pool:
        for odds in pool.map(partial(learned, turns=given.turns), seeds):
            print(odds, flush=True)
            is_raised, is_lowered = odds["useful"] > START, odds["useless"] < START
            raised, lowered = raised + is_raised, lowered + is_lowered
            both += is_raised and is_lowered
    print(f"Of {given.seeds} seeds: useful raised {raised}, useless lowered {lowered}, both {both}")


if __name__ == "__main__":
    main()
