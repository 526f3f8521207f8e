"""Ways to stop a run after some seconds. Each tells whether it was still running."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from typing import Any

from memory_bandit import Agent


def killed(agent: Agent, choices: dict[str, Any], seconds: float, is_async: bool = False) -> bool:
    def live() -> None:
        asyncio.run(agent.arun(**choices)) if is_async else agent.run(**choices)

    runner = get_context("fork").Process(target=live)
    runner.start()
    runner.join(seconds)
    runner.kill()
    runner.join()
    if runner.exitcode not in (0, -signal.SIGKILL):
        sys.exit("A runner failed.")
    return bool(runner.exitcode)


def cancelled(agent: Agent, choices: dict[str, Any], seconds: float) -> bool:
    async def live() -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(agent.arun(**choices), seconds)
            return False
        return True

    return asyncio.run(live())


WAYS: dict[str, Callable[[Agent, dict[str, Any], float], bool]] = {
    "kill": killed,
    "kill under arun": partial(killed, is_async=True),
    "cancel": cancelled,
}
