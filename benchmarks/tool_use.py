"""A real model works through multi-step tool tasks, under this harness and under `create_agent`.

Both get the same tools, instructions and message, and 16 model calls. Only the public API is used,
so an earlier release can be measured too. Start it through serve_smollm.sh, or name a `--model`.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.exceptions import ModelAPIError
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, ToolException

from benchmarks.tool_tasks import HALVES
from benchmarks.tool_tasks.task import INSTRUCTIONS, ToolTask
from memory_bandit import Agent, MemoryBanditError

MAX_CALLS = 16
Tools = list[Callable[..., Any]]


def harness(
    task: ToolTask, tools: Tools, model: str, db: Path, protocol: str = "native", **more: Any
) -> dict[str, Any]:
    more |= {"workflows": {"main": [task.closing, "reply"]}, "read_only": task.read_only}
    agent = Agent(task.name, instructions=INSTRUCTIONS, tools=tools, **more)
    choices = {"model": model, "db": db, "embeddings": "none", "max_calls": MAX_CALLS}
    result = agent.run(task.message, thread=task.name, seed=0, protocol=protocol, **choices)
    return {"reply": result.reply, **result.usage}


def steps(task: ToolTask, tools: Tools, model: str, db: Path) -> dict[str, Any]:
    return harness(task, tools, model, db, "steps")


def peer(task: ToolTask, tools: Tools, model: str, db: Path) -> dict[str, Any]:
    agent = create_agent(
        model,
        [StructuredTool.from_function(_telling(tool), handle_tool_error=True) for tool in tools],
        system_prompt=INSTRUCTIONS,
        middleware=[ModelCallLimitMiddleware(run_limit=MAX_CALLS)],
    )
    messages = agent.invoke({"messages": [("user", task.message)]})["messages"]
    spent = [m.usage_metadata for m in messages if isinstance(m, AIMessage) and m.usage_metadata]
    tokens = {key: sum(one[key] for one in spent) for key in ("input_tokens", "output_tokens")}
    return {"reply": messages[-1].text, "model_calls": len(spent), **tokens}


def _telling(tool: Callable[..., Any]) -> Callable[..., Any]:
    """`create_agent` would end the run on any other exception, and never show it to the model."""

    @wraps(tool)
    def run(**args: Any) -> Any:
        try:
            return tool(**args)
        except Exception as error:
            raise ToolException(str(error)) from error

    return run


RUNNERS = {"native": harness, "steps": steps, "create_agent": peer}


def attempt(task: ToolTask, runner: str, model: str, db: Path) -> dict[str, Any]:
    closing_calls: list[dict[str, Any]] = []

    @wraps(task.tools[-1])
    def closing(**args: Any) -> Any:
        result = task.tools[-1](**args)
        closing_calls.append(args)
        return result

    started = time.monotonic()
    try:
        outcome = RUNNERS[runner](task, [*task.tools[:-1], closing], model, db)
    except (MemoryBanditError, ModelAPIError) as error:  # a server may fail on a garbled call
        outcome = {"error": str(error)}
    seconds = round(time.monotonic() - started)
    solved = task.is_solved(closing_calls)
    return {"task": task.name, "solved": solved, "seconds": seconds, **outcome}


def totals(rows: list[dict[str, Any]]) -> dict[str, int]:
    keys = ("solved", "model_calls", "input_tokens", "output_tokens")
    return {"of": len(rows)} | {key: sum(row.get(key, 0) for row in rows) for key in keys}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", choices=RUNNERS, help="one a process, as some tools hold state")
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=list(HALVES))
    parser.add_argument("--only", nargs="+", metavar="TASK")
    parser.add_argument("--db", type=Path, help="a new file that keeps the threads for `mbw show`")
    options = parser.parse_args()
    if options.db and options.db.exists():
        parser.error(f"{options.db} exists")
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or Path(folder, "mbw.db")
        for half in options.halves:
            rows = []
            for task in HALVES[half]:
                if task.name in (options.only or [task.name]):
                    rows.append(attempt(task, options.runner, options.model, db))
                    print(json.dumps(rows[-1]), flush=True)
            print(json.dumps({"run": f"{options.runner}, {half}", **totals(rows)}))


if __name__ == "__main__":
    main()
