"""Runs inside LangGraph's server, and tells it of the threads in the database.

The server keeps its own list of threads, and answers 404 for one made in a terminal.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from langgraph_sdk import get_client
from langgraph_sdk.client import LangGraphClient
from langgraph_sdk.errors import NotFoundError
from starlette.applications import Starlette

from memory_bandit.common.upstream import set_listed_state
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import latest_checkpoint_ids, list_threads

POLL_SECONDS = 1

log = logging.getLogger(__name__)


async def register_new_threads(client: LangGraphClient, seen: set[str]) -> None:
    """Make threads known to the server, each under the graph that has its agent's name."""
    records = await asyncio.to_thread(lambda: list_threads(shared_database()))
    if not (new := [record for record in records if record.id not in seen]):
        return
    assistants = await client.assistants.search(limit=1000)
    graphs = {assistant["graph_id"] for assistant in assistants}
    for record in new if graphs else ():
        seen.add(record.id)
        if record.agent in graphs:
            await client.threads.create(
                thread_id=record.id,
                graph_id=record.agent,
                metadata={"name": record.name},
                if_exists="do_nothing",
            )


async def refresh_changed_threads(client: LangGraphClient, heads: dict[str, str]) -> None:
    """Update the server's own copy of a thread's status and values, after a run elsewhere."""
    latest = await asyncio.to_thread(lambda: latest_checkpoint_ids(shared_database()))
    for thread in [one for one, head in latest.items() if heads.get(one) != head]:
        with suppress(NotFoundError):  # it belongs to no graph of this server
            listed = await client.threads.get(thread)
            if listed["status"] == "busy":
                continue
            if listed["values"] or listed["status"] != "idle":
                state = await client.threads.get_state(thread)
                if not (state["metadata"] or {}).get("run_id"):
                    await set_listed_state(thread, state)
        heads[thread] = latest[thread]


async def _keep_registering() -> None:
    client, seen, complaint = get_client(), set[str](), ""
    heads: dict[str, str] = {}
    while True:
        try:
            await register_new_threads(client, seen)
            await refresh_changed_threads(client, heads)
        except Exception as error:  # the database may come back
            if str(error) != complaint:
                complaint = str(error)
                log.warning("A thread could not be registered: %s", complaint)
        await asyncio.sleep(POLL_SECONDS)


@asynccontextmanager
async def _lifespan(_: Starlette) -> AsyncIterator[None]:
    task = asyncio.create_task(_keep_registering())
    yield
    task.cancel()


app = Starlette(lifespan=_lifespan)
