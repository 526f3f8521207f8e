import asyncio

import pytest


@pytest.fixture(params=["run", "arun"])
def run(request):
    """Runs an agent on the thread `t`, once without an event loop and once with."""

    def running(agent, *message, **choices):
        choices = {"thread": "t", "seed": 1, **choices}
        if request.param == "run":
            return agent.run(*message, **choices)
        return asyncio.run(agent.arun(*message, **choices))

    return running
