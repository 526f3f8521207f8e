"""Kills and cancels runs with parallel calls and children two deep, and resumes them.

The model is scripted. A boss calls two leads, each calls two workers, and each makes four calls,
all idempotent, side by side and of random length. Every run has a random budget of model calls.

    python -m benchmarks.delegation_kills --stops 100 [--db postgresql://...]
"""

import argparse
import json
import random
import secrets
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.stops import WAYS
from memory_bandit import Agent, View
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import list_threads
from memory_bandit.storage.unsaved_events import read_unsaved
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import Seen

FAN_OUT = {"lead": 2, "worker": 2, "work": 4}
CALLS = 2 + 4 + 16
STOPS_PER_THREAD = 5
LONGEST_CALL = 0.15


@dataclass(frozen=True)
class Trial:
    db: str
    thread: str
    log: Path  # what really happened, a line at a time

    def note(self, line: str) -> None:
        with self.log.open("a") as file:
            file.write(f"{line}\n")

    def lines(self) -> list[str]:
        return self.log.read_text().splitlines() if self.log.exists() else []

    def choices(self, budget: int) -> dict[str, Any]:
        model = ScriptedModel(otherwise=self._reply)
        fixed = {"seed": 1, "embeddings": "none", "context": self}
        message = None if self._has_begun() else "Task: 0"
        own = {"thread": self.thread, "db": self.db, "model": model, "max_calls": budget}
        return {"message": message, **own, **fixed}

    def _reply(self, seen: Seen) -> Any:
        """It makes each call that has not succeeded, and then answers."""
        self.note("request")
        own = seen.text.partition("Task: ")[2].split()[0]
        if not seen.tools:  # the last call of a budget
            return f"Did {own}!"
        (name,) = FAN_OUT.keys() & set(seen.tools)
        keys = [f"{own}.{number}" for number in range(FAN_OUT[name])]
        left = [key for key in keys if f"Did {key}!" not in seen.text]
        return (
            together(*(call(name, task=f"Task: {key}") for key in left)) if left else f"Did {own}!"
        )

    def _has_begun(self) -> bool:
        with suppress(ValueError):
            return bool(BOSS.ledger(self.thread, db=self.db))
        return False

    def ledgers(self) -> dict[str, list[Any]]:
        return {one.name: BOSS.ledger(one.name, db=self.db) for one in self._family()}

    def saved(self) -> Iterator[str]:
        """Give the tasks whose results are in the database, in a ledger or ahead of one."""
        db = shared_database(self.db)
        steps = (step for one in self._family() for step in read_unsaved(db, one.id).values())
        events = [event for step in steps for event in step.values()]
        events += [event for ledger in self.ledgers().values() for event in ledger]
        return (one["args"]["task"] for one in events if one.get("outcome") == "ok")

    def _family(self) -> list[Any]:
        threads = list_threads(shared_database(self.db))
        return [one for one in threads if one.name.split("/")[0] == self.thread]


def work(task: str, view: View) -> str:
    view.context.note(f"start {task}")
    time.sleep(random.SystemRandom().uniform(0, LONGEST_CALL))
    view.context.note(f"end {task}")
    return f"Did {task.split()[1]}!"


def _agent(name: str, tool: Any, tool_name: str) -> Agent:
    owed = {"tool_name": tool_name, "times": FAN_OUT[tool_name]}
    resumed = [tool] * (tool is work)
    return Agent(
        name, tools=[tool], idempotent=resumed, parallel=[tool], workflows={"main": [owed, "reply"]}
    )


BOSS = _agent("boss", _agent("lead", _agent("worker", work, "work"), "worker"), "lead")


def disturb(trial: Trial, way: str, stops: int, longest: float, rng: random.Random) -> Counter[str]:
    found = Counter(threads=1)
    while not (trial.lines() and _is_done(trial)):
        budget, saved, before = rng.randint(2, 12), set(trial.saved()), len(trial.lines())
        seconds = rng.uniform(0.02, longest) if found["stops"] < stops else 60
        found["stops"] += WAYS[way](BOSS, trial.choices(budget), seconds)
        life = trial.lines()[before:]
        found["budgets_passed"] += life.count("request") > budget
        found["saved_calls_repeated"] += sum(f"start {task}" in life for task in saved)
    ledgers = trial.ledgers()
    calls = [event for ledger in ledgers.values() for event in ledger if event["type"] == "tool"]
    receipts = Counter(one["args"]["task"] for one in calls if one["ok"])
    lines = Counter(trial.lines())
    found["receipts_lost_or_doubled"] += (
        abs(CALLS - len(receipts)) + receipts.total() - len(receipts)
    )
    for task in receipts:
        found["in_flight"] += max(lines[f"start {task}"] - 1, 0)
        found["of_those_had_returned"] += max(lines[f"end {task}"] - 1, 0)
    counted = sum(one.get("model_calls", 0) for ledger in ledgers.values() for one in ledger)
    found["wrong_bills"] += BOSS.result(trial.thread, db=trial.db).usage["model_calls"] != counted
    return found


def _is_done(trial: Trial) -> bool:
    return BOSS.result(trial.thread, db=trial.db).status == "waiting"


def calm_ledger(trial: Trial) -> str:
    BOSS.run(**trial.choices(100))
    return json.dumps(trial.ledgers(), sort_keys=True).replace(trial.thread, "")


FAULTS = (
    "budgets_passed",
    "saved_calls_repeated",
    "receipts_lost_or_doubled",
    "wrong_bills",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=100)
    parser.add_argument("--db", help="default: a temporary SQLite file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calm", type=int, default=10, help="runs whose ledgers are compared")
    given = parser.parse_args()
    rng, totals = random.Random(given.seed), {way: Counter[str]() for way in WAYS}
    with tempfile.TemporaryDirectory() as folder:

        def trial() -> Trial:
            name = f"t{secrets.token_hex(6)}"
            return Trial(given.db or f"{folder}/mbw.db", name, Path(folder, name))

        ledgers, started = {calm_ledger(trial())}, time.monotonic()
        ledgers |= {calm_ledger(trial()) for _ in range(given.calm - 1)}
        longest = (time.monotonic() - started) / (given.calm - 1) / 1.5
        for way, found in totals.items():
            while (left := -(-given.stops // len(WAYS)) - found["stops"]) > 0:
                found.update(disturb(trial(), way, min(left, STOPS_PER_THREAD), longest, rng))
    print(json.dumps({"distinct_ledgers": len(ledgers), **totals}, indent=1))
    sys.exit(len(ledgers) > 1 or any(found[fault] for found in totals.values() for fault in FAULTS))


if __name__ == "__main__":
    main()
