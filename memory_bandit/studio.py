"""The graphs and the checkpointer that a `langgraph.json` names."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory_bandit.agents.loading import load_agent
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.database import Checkpointer

maze = load_agent("maze").graph()
assistant = load_agent("assistant").graph()


@asynccontextmanager
async def checkpointer() -> AsyncIterator[Checkpointer]:
    """Return the command line's checkpointer, on MBW_DB or the default database."""
    yield await asyncio.to_thread(lambda: shared_database().checkpointer())
