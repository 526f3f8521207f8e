"""Times the `check_rules` node under five rules, at turns 100 and 1,000 of one thread.

In each turn a script refunds an order that it has not looked up, looks it up, and refunds it.
"""

import json
import tempfile
import time
from collections import deque
from pathlib import Path
from statistics import median
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatResult

from benchmarks.airline import Recording
from memory_bandit import Agent, Rule
from memory_bandit.agents.agent import definition_of
from memory_bandit.common.waiting import run_sync
from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.nodes.check_rules import check_rules
from memory_bandit.runtime.context import Context
from memory_bandit.state import Call
from memory_bandit.storage.threads import find_thread

TURNS = (100, 1000)
SAMPLED = 30  # turns before each


def lookup_order(order_id: int) -> dict[str, str]:
    return {"status": "delivered"}


def refund(order_id: int, amount: int = 1) -> str:
    return "Refunded."


def hand_over() -> str:
    return "A person will take it from here."


RULES: list[Rule] = [
    {"after": "lookup_order", "same": "order_id", "where": 'result.status == "delivered"'},
    {"at_most": 1, "per": "order_id"},
    {"at_most": 50_000, "of": "amount"},
    {"not_after": "hand_over"},
    {"where": "args.amount < 100 && last.lookup_order.args.order_id > 0"},
]


def shop() -> Agent:
    tools = [lookup_order, refund, hand_over]
    return Agent(tools=tools, requires={"refund": RULES}, workflows={"main": ["reply"]})


class Script(Recording):
    def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
        if messages[-1].text.endswith("Write only the summary."):
            self.replies.appendleft(AIMessage("Orders were refunded."))
        return super()._generate()


def milliseconds(agent: Agent, db: Path) -> float:
    """Time a refund of the first order. Every rule is evaluated, and the one limit stops it."""
    context = Context(definition_of(agent), location=db)
    record = find_thread(context.db, "t")
    context.thread_id, state = record.id, thread_state(context.db, record)
    call = Call(id="c", called="refund", name="refund", args={"order_id": 1}, approval=None)
    started = time.perf_counter()
    update = run_sync(check_rules({**state, "calls": [call]}, context))
    taken = time.perf_counter() - started
    assert "stopped" in update["calls"][0]
    return taken * 1000


def main() -> None:
    agent, model, samples, figures = shop(), Script(replies=deque()), [], {}
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "mbw.db")
        for turn in range(1, TURNS[-1] + 1):
            model.replies += [
                AIMessage("", tool_calls=[{"name": name, "args": {"order_id": turn}, "id": None}])
                for name in ("refund", "lookup_order", "refund")
            ]
            agent.run("Refund it.", thread="t", model=model, db=db, summary_threshold=1000)
            if any(0 <= mark - turn < SAMPLED for mark in TURNS):
                samples.append(milliseconds(agent, db))
            if turn in TURNS:
                first = median(milliseconds(shop(), db) for _ in range(3))
                figures[turn] = {"ms": median(samples[-SAMPLED:]), "first in a process": first}
                print(json.dumps({"turn": turn, **figures[turn]}), flush=True)
    print(f"ratio: {figures[TURNS[1]]['ms'] / figures[TURNS[0]]['ms']:.2f}")


if __name__ == "__main__":
    main()
