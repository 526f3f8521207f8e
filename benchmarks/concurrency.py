"""100 turns at once on a scripted model that takes 2 s, beside `create_agent` and its async saver.

Meanwhile the application's own `asyncio.to_thread` is timed every 20 ms. The peer uses SQLite.
"""

import argparse
import asyncio
import json
import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable
from statistics import quantiles
from typing import Any

from langchain.agents import create_agent
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from memory_bandit import Agent
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call

TURNS, SECONDS = 100, 2


def look_up() -> str:
    """Look it up."""
    return "Found."


class Slow(ScriptedModel):
    in_flight: int = 0
    most: int = 0

    async def _agenerate(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **bound: Any
    ) -> Any:
        self.in_flight += 1
        self.most = max(self.most, self.in_flight)
        await asyncio.sleep(SECONDS)
        self.in_flight -= 1
        return self._generate(messages, **bound)


async def measure(turn: Callable[[str], Awaitable[Any]], model: Slow) -> dict[str, float]:
    await turn(secrets.token_hex(8))  # imports and connections are not what is measured
    waits, started = [], time.perf_counter()
    turns = asyncio.gather(*(turn(secrets.token_hex(8)) for _ in range(TURNS)))
    while not turns.done():
        asked = time.perf_counter()
        await asyncio.to_thread(int)
        waits.append(time.perf_counter() - asked)
        await asyncio.wait([turns], timeout=0.02)
    await turns
    seconds, p95 = time.perf_counter() - started, quantiles(waits, n=20)[-1] * 1000
    return {"in flight": model.most, "seconds": round(seconds, 2), "to_thread p95 ms": round(p95)}


async def compare(db: str, folder: str, with_tool: bool) -> None:
    def reply(seen: Any) -> Any:
        return call("look_up") if with_tool and "Found." not in seen.text else "Hello."

    agent, model = Agent(tools=[look_up], workflows={"main": ["reply"]}), Slow(otherwise=reply)
    ours = await measure(lambda name: agent.arun("Hi.", thread=name, model=model, db=db), model)
    if (database := shared_database(db)).dialect == "postgres":
        mine = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'mbw'"
        ours["connections"] = database.rows(mine)[0][0]
    async with AsyncSqliteSaver.from_conn_string(f"{folder}/peer.db") as saver:
        other = Slow(otherwise=reply)
        graph: Any = create_agent(other, [look_up], checkpointer=saver)
        peer = await measure(
            lambda name: graph.ainvoke({"messages": "Hi."}, {"configurable": {"thread_id": name}}),
            other,
        )
    ratio = round(ours["seconds"] / peer["seconds"], 2)
    print(
        json.dumps(
            {"model calls a turn": 1 + with_tool, "here": ours, "peer": peer, "ratio": ratio}
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="a postgresql:// URL to add threads to. Default: a new file")
    given = parser.parse_args().db
    with tempfile.TemporaryDirectory() as folder:
        for with_tool in (False, True):
            asyncio.run(compare(given or f"{folder}/mbw.db", folder, with_tool))


if __name__ == "__main__":
    main()
