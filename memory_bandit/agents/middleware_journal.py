"""The calls that the middleware has started, kept outside the agent's state.

A step that is cancelled, is killed or raises saves nothing in that state, and runs again.
"""

import json
from functools import partial
from typing import Any

from cachetools import LRUCache
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import empty_checkpoint

from memory_bandit.common.upstream import INJECTED_CHECKPOINTER
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.rules.arguments import Json

_KEY = "policy_started"
_by_run: LRUCache[str, str] = LRUCache(10_000)


class StartedCalls:
    """Uses a namespace of the agent's checkpointer. With none, it lasts as long as the run."""

    def __init__(self, config: RunnableConfig, run: str) -> None:
        configurable = config.get("configurable", {})
        thread, graph = configurable.get("thread_id"), configurable.get("checkpoint_ns", "")
        place = {"thread_id": thread, "checkpoint_ns": f"{graph.rpartition('|')[0]}|{_KEY}"}
        self._saver = thread is not None and configurable.get(INJECTED_CHECKPOINTER)
        self._config, self._run = {"configurable": place}, run

    def read(self) -> Waiting[list[Json]]:
        text = _by_run.get(self._run)
        if self._saver:
            saved = yield from self._ask("get_tuple", self._config)
            text = saved and saved.metadata[_KEY]
        return list(json.loads(text or "[]"))

    def write(self, calls: list[Json]) -> Waiting[None]:
        text = json.dumps(calls, default=str)
        if self._saver:
            metadata = {"source": "update", "step": 0, "parents": {}, _KEY: text}
            yield from self._ask("put", self._config, empty_checkpoint(), metadata, {})
        else:
            _by_run[self._run] = text

    def _ask(self, method: str, *arguments: Any) -> Waiting[Any]:
        blocking, awaited = getattr(self._saver, method), getattr(self._saver, f"a{method}")
        return wait(partial(blocking, *arguments), partial(awaited, *arguments))
