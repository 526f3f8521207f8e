"""Calls side by side against `create_agent`, and the input of one long turn.

The model is scripted, so these are figures of the harness alone.

    python -m benchmarks.long_work [--repeats 5]
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain.agents import create_agent

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import Seen

CALLS, LONG_TURN, RESULT_SIZE, THRESHOLD = 8, 130, 3000, 20_000


def fetch(page: int) -> str:
    """Fetch a page."""
    time.sleep(1)
    return "ok"


async def afetch(page: int) -> str:
    """Fetch a page."""
    await asyncio.sleep(1)
    return "ok"


def side_by_side(tool: Callable[..., Any], is_async: bool, repeats: int, db: str) -> dict[str, Any]:
    def model() -> ScriptedModel:
        return ScriptedModel(
            together(*(call(tool.__name__, page=n) for n in range(CALLS))), "Done."
        )

    def ours() -> None:
        choices: Any = {"model": model(), "db": db, "embeddings": "none"}
        result = (
            asyncio.run(agent.arun("Go.", **choices)) if is_async else agent.run("Go.", **choices)
        )
        assert result.reply == "Done."

    def theirs(graph: Any) -> None:
        # With its default pool, two cores would give it six threads and two seconds.
        given = {"messages": ["Go."]}, {"max_concurrency": CALLS}
        output = asyncio.run(graph.ainvoke(*given)) if is_async else graph.invoke(*given)
        assert output["messages"][-1].text == "Done."

    agent = Agent(tools=[tool], parallel=[tool], workflows={"main": ["reply"]})
    pairs = [
        (_seconds(ours), _seconds(partial(theirs, create_agent(model(), [tool]))))
        for _ in range(repeats + 1)
    ]
    own, other = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    return {"ours": round(own, 3), "create_agent": round(other, 3), "ratio": round(own / other, 3)}


def _seconds(work: Callable[[], None]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def read(page: int) -> str:
    """Read a page."""
    return f"Page {page}. ".ljust(RESULT_SIZE - 20, "x") + f" End of page {page}."


def long_turn(db: str | None, calls: int = LONG_TURN, threshold: int = THRESHOLD) -> dict[str, Any]:
    """Tokens are counted as four bytes each, of all that is sent: messages, calls and schemas."""
    script = [*(call("read", page=n) for n in range(calls)), call("sys__read_part", text_id=1)]
    model = ScriptedModel(
        otherwise=lambda seen: "A summary." if seen.wants_summary else (script or ["Done."]).pop(0)
    )
    agent = Agent(tools=[read], workflows={"main": ["reply"]})
    result = agent.run("Go.", model=model, db=db, embeddings="none", summary_threshold=threshold)
    assert result.reply == "Done."
    return {
        "input_tokens": sum(map(_tokens, model.seen)),
        "largest_request": max(map(_tokens, model.seen)),
        "first_result_was_set_aside": read(0) not in model.seen[-2].text,
        "first_result_read_again": read(0) in model.seen[-1].text,
    }


def _tokens(seen: Seen) -> int:
    calls = [getattr(message, "tool_calls", "") for message in seen.messages]
    return len(f"{seen.text}{calls}{seen.schemas}".encode()) // 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        db = f"{folder}/mbw.db"
        figures = {
            "sync": side_by_side(fetch, False, repeats, db),
            "async": side_by_side(afetch, True, repeats, db),
            "long_turn": long_turn(db),
        }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
