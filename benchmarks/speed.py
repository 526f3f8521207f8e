"""Times every command, and every method of `Agent`, `Thread`, `Bank` and `Policy`, at two sizes.

The usual size is a thread of 30 turns with tools and rules, 20 more threads, and a bank of 1,000
notes. The large one has ten times each. The model is a script. Each job gets its own copy of the
database, so nothing is cached. A command's time includes its process's start.

    python -m benchmarks.speed [PATTERN]
"""

import argparse
import asyncio
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from memory_bandit import Agent, Bank, Policy, Task, Thread
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, Seen, call

TURNS, THREADS, NOTES = 30, 20, 1000
NOTE = "memory:100000"
_rng = random.Random(0)
_WORDS = ["".join(_rng.choices("abcdefghiklmnoprstu", k=_rng.randint(3, 9))) for _ in range(5000)]


def prose(words: int) -> str:
    return " ".join(_rng.choices(_WORDS, k=words)) + "."


def get_order(order: int) -> dict[str, Any]:
    return {"paid": 2400, "items": prose(20)}


def refund(order: int) -> str:
    return "Refunded."


def _reply(seen: Seen) -> Any:
    if seen.wants_profile:
        labels = seen.schemas["arguments"]["properties"]
        return json.dumps({label: {"kind": "none", "replaces": "none"} for label in labels})
    return call(seen.owed[0], order=len(seen.messages)) if seen.owed else prose(40)


class Forgetful(ScriptedModel):
    """Keeps no requests, which would grow with the square of the turns."""

    def _reply_to(self, seen: Seen) -> Any:
        return _reply(seen)


RULES: Any = {"refund": [{"after": "get_order"}, {"at_most": 9, "per": "order", "within": "bank"}]}
shop: Agent = Agent(
    "shop",
    tools=[get_order, refund],
    read_only=[get_order],
    requires=RULES,
    task=Task(players={"script": Forgetful}),
    workflows={"main": ["get_order", "refund", "reply"]},
    defaults={"model": "script", "embeddings": "none"},
)
_AGENT = f"{Path(__file__).resolve()}:shop"


@dataclass
class Place:
    """One copy of the data."""

    folder: Path
    scale: int

    @property
    def db(self) -> Path:
        return self.folder / "mbw.db"

    @property
    def bank(self) -> Bank:
        return Bank("me", self.db, "none")

    @property
    def thread(self) -> Thread[Any]:
        return shop.thread("long", db=self.db, bank="me")

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [{"name": "get_order", "args": {"order": n}} for n in range(TURNS * self.scale)]

    def run(self, method: Callable[..., Any]) -> Any:
        return method("Hello.", thread="long", db=self.db)


def fill(place: Place) -> tuple[float, int]:
    """Return the CPU seconds and the bytes that the long thread took."""
    lines = [json.dumps({"title": prose(3), "text": prose(30)}) for _ in range(NOTES * place.scale)]
    (place.folder / "notes.jsonl").write_text("\n".join(lines))
    place.bank.import_from(place.folder / "notes.jsonl")
    short = shop.thread("short", db=place.db, bank="other")
    short.step("Hello.")
    for number in range(THREADS * place.scale - 1):
        short.fork(1, f"short-{number}")
    place.thread.call("memory_read", memory_id=NOTE)
    thread, db = place.thread, shared_database(place.db)
    db.reclaim_space()
    size, started = db.size(), time.process_time()
    for _ in range(TURNS * place.scale):
        thread.step(prose(20))
    seconds = time.process_time() - started
    db.reclaim_space()
    return seconds, db.size() - size


async def _drain(items: AsyncIterator[Any]) -> None:
    async for _ in items:
        pass


# By name: whether the job itself grows with the data, and the job.
METHODS: dict[str, tuple[bool, Callable[[Place], Any]]] = {
    "Agent.run": (False, lambda at: at.run(shop.run)),
    "Agent.arun": (False, lambda at: asyncio.run(at.run(shop.arun))),
    "Agent.stream": (False, lambda at: [*at.run(shop.stream)]),
    "Agent.astream": (False, lambda at: asyncio.run(_drain(at.run(shop.astream)))),
    "Agent.thread": (False, lambda at: at.thread),
    "Agent.threads": (True, lambda at: shop.threads(attention=True, db=at.db)),
    "Thread.request": (True, lambda at: at.thread.request(TURNS)),
    "Agent.result": (False, lambda at: shop.result("long", db=at.db)),
    "Agent.ledger": (True, lambda at: shop.ledger("long", db=at.db)),
    "Agent.delete": (True, lambda at: shop.delete("long", db=at.db)),
    "Agent.replace": (False, lambda at: shop.replace(instructions="Be brief.")),
    "Agent.as_tool": (False, lambda at: shop.as_tool(db=at.db, bank="new").invoke({"task": "Hi."})),
    "Agent.graph": (False, lambda at: shop.graph(db=at.db)),
    "Thread.step": (False, lambda at: at.thread.step("Hello.")),
    "Thread.run": (False, lambda at: at.thread.run("Hello.")),
    "Thread.astep": (False, lambda at: asyncio.run(at.thread.astep("Hello."))),
    "Thread.arun": (False, lambda at: asyncio.run(at.thread.arun("Hello."))),
    "Thread.call": (False, lambda at: at.thread.call("get_order", order=1)),
    "Thread.fork": (True, lambda at: at.thread.fork(TURNS * at.scale)),
    "Thread.report": (True, lambda at: at.thread.report()),
    "Thread.result": (False, lambda at: at.thread.result),
    "Thread.ledger": (True, lambda at: at.thread.ledger),
    "Thread.notes": (True, lambda at: at.thread.notes),
    "Thread.schedule": (False, lambda at: at.thread.schedule),
    "Bank.add": (False, lambda at: at.bank.add("Tea", "Likes tea.")),
    "Bank.get": (False, lambda at: at.bank.get(NOTE)),
    "Bank.update": (False, lambda at: at.bank.update(NOTE, text="Likes tea.")),
    "Bank.erase": (True, lambda at: at.bank.erase(NOTE, threads=True)),
    "Bank.drop": (True, lambda at: at.bank.drop(threads=True)),
    "Bank.import_from": (
        True,
        lambda at: Bank("new", at.db, "none").import_from(at.folder / "notes.jsonl"),
    ),
    "Bank.export": (True, lambda at: at.bank.export()),
    "Bank.list": (True, lambda at: at.bank.list()),
    "Bank.profile": (False, lambda at: at.bank.profile()),
    "Bank.search": (False, lambda at: at.bank.search(prose(4))),
    "Bank.as_tools": (False, lambda at: at.bank.as_tools()),
    "Policy.check": (True, lambda at: Policy(RULES).check("refund", {"order": 1}, at.calls)),
    "Policy.middleware": (False, lambda at: Policy({"refund": {"at_most": 1}}).middleware()),
}
# `mbw studio` and `mbw memory serve` run until they are stopped, so only their start is timed.
COMMANDS: dict[str, tuple[bool, str]] = {
    "run": (False, f"{_AGENT} --input Hello. --bank me"),
    "resume": (False, f"long --input Hello. --agent {_AGENT}"),
    "chat": (False, f"{_AGENT} --thread long"),
    "check": (False, _AGENT),
    "schema": (False, ""),
    "threads": (True, ""),
    "show": (True, "long"),
    "fork": (True, "long --turn {turns} --as fork"),
    "report": (True, "long -o report.html"),
    "studio": (False, "--help"),
    "prune": (True, ""),
    "delete": (True, "long"),
    "copy": (True, "copy.db"),
    "eval": (True, "maze --size 5x5 --no-quiz --seeds {scale} --variant configured"),
    "rules replay": (True, _AGENT),
    "memory show": (False, f"{NOTE} --bank me"),
    "memory edit": (False, f"{NOTE} --text Tea --bank me"),
    "memory erase": (True, f"{NOTE} --threads --bank me"),
    "memory drop": (True, "--threads --bank me"),
    "memory import": (True, "notes.jsonl --bank new --embeddings none"),
    "memory export": (True, "--bank me -o out.jsonl"),
    "memory list": (False, "--bank me"),
    "memory profile": (False, "--bank me"),
    "memory consolidate": (False, "--bank me --model openai:unused"),
    "memory search": (False, f"{_WORDS[0]} --bank me --embeddings none"),
    "memory serve": (False, "--bank me --embeddings none"),
}


def _command(name: str, arguments: str, at: Place) -> None:
    words = shlex.split(f"{name} {arguments.format(turns=TURNS * at.scale, scale=at.scale)}")
    env = {"MBW_DB": str(at.db), "PATH": "", "OPENAI_API_KEY": "unused"}
    typed = b"Hello.\n" * (name == "chat")
    command = [sys.executable, "-m", "memory_bandit", *words]
    done = subprocess.run(command, cwd=at.folder, env=env, input=typed, capture_output=True)
    if done.returncode:
        sys.exit(f"mbw {name} failed: {done.stderr.decode()}")


def _seconds(job: Callable[[Place], Any], source: Place) -> float:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(source.folder, folder, dirs_exist_ok=True)
        started = time.perf_counter()
        job(Place(Path(folder), source.scale))
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="time only the jobs that match")
    pattern = parser.parse_args().pattern
    jobs = {
        f"mbw {k}": (grows, partial(_command, k, line)) for k, (grows, line) in COMMANDS.items()
    }
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        shop.run("So that nothing is left to import.", db=Path(small, "first.db"), bank="me")
        places = [Place(Path(small), 1), Place(Path(large), 10)]
        (cpu, size), (large_cpu, large_size) = map(fill, places)
        print(f"{TURNS} turns: {cpu:.1f} s of CPU and {size / 1e6:.1f} MB", end="; ")
        print(f"ten times as many: {large_cpu / cpu:.1f}× and {large_size / size:.1f}×\n")
        print("| Job | Usual, s | Ten times, s | Ratio | The job grows |\n|---|---|---|---|---|")
        for name, (grows, job) in (METHODS | jobs).items():
            if re.search(pattern, name):
                if name in METHODS:  # a first call also pays for imports
                    _seconds(job, places[0])
                usual, ten = (_seconds(job, place) for place in places)
                cells = [f"`{name}`", f"{usual:.3f}", f"{ten:.3f}", f"{ten / usual:.1f}"]
                print(
                    "|",
                    " | ".join([*cells, "Yes" if grows else "No"]),
                    "|",
                    flush=True,
                )


if __name__ == "__main__":
    main()
