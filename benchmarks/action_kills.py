"""Kills and cancels runs among actions, and judges by what the tools really did.

The model is scripted, and stubborn: it makes each call three times, or until it sees it succeed.

    python -m benchmarks.action_kills once --stops 200 [--db postgresql://...]
    python -m benchmarks.action_kills race --rounds 20 [--db postgresql://...]

once: no tool has a rule. race: 20 conversations of one bank, in 4 processes, share a limit of one.
"""

import argparse
import asyncio
import json
import random
import re
import secrets
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.stops import WAYS
from memory_bandit import Agent, Result, View
from memory_bandit.hosting.stored_threads import has_begun
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import Seen

STOPS_PER_THREAD = 4
TRIES = 3
PROCESSES, CONVERSATIONS = 4, 20
FORK = get_context("fork")
# The calls of one reply stand together. The harness itself makes `send s0`.
JOBS = "look r1; pay p1; put w1; pay p2, send s1, look r2, put w2; clerk p3; send s2"
ACTIONS, RESUMED = ("s0", "p1", "p2", "s1", "p3", "s2"), ("r1", "w1", "r2", "w2")


@dataclass(frozen=True)
class Log:
    """What really happened, a line at a time."""

    path: Path

    def note(self, line: str) -> None:
        with self.path.open("a") as file:
            file.write(f"{line}\n")

    def counts(self) -> Counter[str]:
        return Counter(self.path.read_text().splitlines() if self.path.exists() else [])

    def reply(self, seen: Seen) -> Any:
        made = [one["args"] for m in seen.messages for one in getattr(m, "tool_calls", ())]
        tries = Counter(args.get("key") or args["task"].split()[-1] for args in made)
        for key in re.findall(r"Did (\w+)!", seen.text):
            self.note(f"saw {key}")
        for before, result in zip(
            made, [m for m in seen.messages if m.type == "tool"], strict=True
        ):
            if "may have" in result.text:
                self.note(f"warned {before.get('key') or before['task'].split()[-1]}")
        jobs = re.findall(r"Jobs: (.*)", seen.text)[0]
        for group in (map(str.split, part.split(", ")) for part in jobs.split("; ")):
            left = [(t, k) for t, k in group if f"Did {k}!" not in seen.text and tries[k] < TRIES]
            if left:
                return together(*(_call(tool, key) for tool, key in left))
        return " ".join([*re.findall(r"Did \w+!", seen.text), "That is all."])


def _call(tool: str, key: str) -> Any:
    return call(tool, task=f"Jobs: pay {key}") if tool == "clerk" else call(tool, key=key)


def _pause() -> float:
    return random.SystemRandom().uniform(0, 0.03)


def _work(key: str, view: View) -> str:
    time.sleep(_pause())
    view.context.note(f"did {key}")
    time.sleep(_pause())
    return f"Did {key}!"


def pay(key: str, view: View) -> str:
    return _work(key, view)


def look(key: str, view: View) -> str:
    return _work(key, view)


def put(key: str, view: View) -> str:
    view.context.note(f"id {key} {view.call_id}")
    return _work(key, view)


async def send(key: str, view: View) -> str:
    await asyncio.sleep(_pause())
    view.context.note(f"did {key}")
    await asyncio.sleep(_pause())
    return f"Did {key}!"


REPLY = {"main": ["reply"]}
DESK = Agent(
    "desk",
    tools=[pay, send, look, put, Agent("clerk", tools=[pay], workflows=REPLY)],
    read_only=[look],
    idempotent=[put],
    parallel=[pay, send, look, put],
    workflows={"main": [{"tool_name": "send", "args": {"key": "s0"}}, "reply"]},
)
LIMITED = Agent(
    "shop", tools=[pay], requires={"pay": {"at_most": 1, "within": "bank"}}, workflows=REPLY
)


def choices_for(jobs: str, db: str, thread: str, log: Log) -> dict[str, Any]:
    message = None if has_begun(shared_database(db), thread_id(thread)) else f"Jobs: {jobs}"
    own = {"message": message, "thread": thread, "db": db, "context": log}
    return own | {"model": ScriptedModel(otherwise=log.reply), "embeddings": "none"}


def is_done(agent: Agent, db: str, thread: str) -> bool:
    """A turn is missed if an action that the schedule owes is left in doubt."""
    result = has_begun(shared_database(db), thread_id(thread)) and agent.result(thread, db=db)
    return bool(result) and (result.status == "waiting" or "missed" in (result.reason or ""))


def judge(log: Log, result: Result, ledger: list[Any]) -> Counter[str]:
    """Only the last count reads the ledger, for calls that were stopped."""
    counts, reply = log.counts(), result.reply
    notice = reply.partition("That is all.")[2] if reply else result.notice or ""
    in_doubt = [key for key in ACTIONS if counts[f"did {key}"] and not counts[f"saw {key}"]]
    ids = Counter(line.split()[1] for line in counts if line.startswith("id "))
    stopped = {one["args"].get("key") for one in ledger if one.get("outcome") == "stopped"}
    return Counter(
        threads=1,
        missed_turns=not reply,
        actions=sum(counts[f"did {key}"] for key in ACTIONS),
        in_doubt=len(in_doubt),
        resumed=sum(counts[f"did {key}"] > 1 for key in RESUMED),
        made_twice=sum(counts[f"did {key}"] > 1 for key in ACTIONS),
        user_not_told=sum(f'"{key}"' not in notice for key in in_doubt),
        model_not_told=sum(not counts[f"warned {key}"] for key in in_doubt if reply),
        call_id_changed=sum(count > 1 for count in ids.values()),
        not_resumed=sum(
            not counts[f"saw {key}"] or f'"{key}"' in notice or key in stopped
            for key in RESUMED
            if reply
        ),
    )


def once(stops: int, db: str, folder: Path, rng: random.Random) -> Counter[str]:
    found, started = Counter[str](), time.monotonic()
    for calm in (secrets.token_hex(6) for _ in range(2)):  # the first one loads the program
        started = time.monotonic()
        DESK.run(**choices_for(JOBS, db, calm, Log(folder / calm)))
    longest = (time.monotonic() - started) / 1.5
    for way in WAYS:
        while found[way] < -(-stops // len(WAYS)):
            thread = secrets.token_hex(6)
            log, own = Log(folder / thread), 0
            while not is_done(DESK, db, thread):
                seconds = rng.uniform(0.02, longest) if own < STOPS_PER_THREAD else 60
                own += WAYS[way](DESK, choices_for(JOBS, db, thread, log), seconds)
            found.update(judge(log, DESK.result(thread, db=db), DESK.ledger(thread, db=db)))
            found[way] += own
    return found


def _converse(threads: list[str], db: str, bank: str, log: Log, start: Any) -> None:
    def run(thread: str) -> None:
        if not is_done(LIMITED, db, thread):
            LIMITED.run(**choices_for(f"pay {thread}", db, thread, log), bank=bank)

    start.wait()
    with ThreadPoolExecutor(len(threads)) as pool:
        list(pool.map(run, threads))


def _race_once(db: str, bank: str, log: Log, kill_after: list[float]) -> int:
    """Give the number of processes that were killed before they had finished."""
    threads, start = [f"{bank}_{n}" for n in range(CONVERSATIONS)], FORK.Barrier(PROCESSES + 1)
    workers = [
        FORK.Process(target=_converse, args=(threads[n::PROCESSES], db, bank, log, start))
        for n in range(PROCESSES)
    ]
    for worker in workers:
        worker.start()
    start.wait()
    began = time.monotonic()
    for worker, seconds in zip(workers, sorted(kill_after), strict=False):
        worker.join(max(began + seconds - time.monotonic(), 0))
        worker.kill()
    for worker in workers:
        worker.join()
    if any(worker.exitcode not in (0, -9) for worker in workers):
        sys.exit("A worker failed.")
    return sum(worker.exitcode != 0 for worker in workers)


def race(rounds: int, db: str, folder: Path, rng: random.Random) -> Counter[str]:
    """Every second round has kills, and then resumes its conversations."""
    found, longest = Counter[str](), 0.0
    first = secrets.token_hex(6)  # it loads the program, before the forks
    LIMITED.run(**choices_for("pay first", db, first, Log(folder / first)), bank=first)
    for has_kills in [False, True] * (rounds // 2):
        bank, started = f"b{secrets.token_hex(6)}", time.monotonic()
        log = Log(folder / bank)
        for _ in range(2 * has_kills):
            moments = [rng.uniform(0, longest) for _ in range(PROCESSES)]
            found["kills"] += _race_once(db, bank, log, moments)
            time.sleep(0.1)  # a server takes a moment to free a dead client's locks
        _race_once(db, bank, log, [])
        longest = longest if has_kills else (time.monotonic() - started) / 2
        ran = sum(count for line, count in log.counts().items() if line.startswith("did "))
        found[f"{'with' if has_kills else 'without'} kills, {ran} ran"] += 1
        found["wrong_rounds"] += ran > 1 or not (ran or has_kills)
    return found


FAULTS = ("made_twice", "user_not_told", "model_not_told", "call_id_changed", "not_resumed")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=["once", "race"])
    parser.add_argument("--stops", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--db", help="default: a temporary SQLite file")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    trial, size = (once, given.stops) if given.trial == "once" else (race, given.rounds)
    with tempfile.TemporaryDirectory() as folder:
        db = given.db or f"{folder}/mbw.db"
        found = trial(size, db, Path(folder), random.Random(given.seed))
    print(json.dumps(found))
    sys.exit(any(found[fault] for fault in (*FAULTS, "wrong_rounds")))


if __name__ == "__main__":
    main()
