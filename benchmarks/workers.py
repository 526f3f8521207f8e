"""Several worker processes on one throwaway PostgreSQL. The players are rule-based.

python benchmarks/workers.py throughput
python benchmarks/workers.py recovery
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from memory_bandit import Agent, Bank, load_agent
from memory_bandit.builtin.maze.baseline.model import BaselinePlayer
from memory_bandit.errors import StorageError, ThreadBusyError
from memory_bandit.hosting.stored_threads import has_begun, thread_result
from memory_bandit.storage.connect import open_database, shared_database
from memory_bandit.storage.threads import list_threads, thread_id

PROCESSES = get_context("fork")
SERVER_SCRIPT = Path(__file__).parent.parent / ".ci" / "postgres.sh"
SERVE = """source "$0" >&2 && echo "$MBW_TEST_POSTGRES" &&
    while read; do control_postgres restart; echo; done"""
BANK = "shared"
PATIENCE_SECONDS = 300


@contextmanager
def throwaway_server() -> Iterator[tuple[str, Callable[[], None]]]:
    """Its URL, and a function that crashes and restarts it."""
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            ["bash", "-c", SERVE, SERVER_SCRIPT],
            env={**os.environ, "MBW_TEST_POSTGRES": "", "POSTGRES_FSYNC": "on"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as shell,
    ):
        os.environ["XDG_CACHE_HOME"] = cache
        orders, answers = shell.stdin, shell.stdout
        assert orders and answers

        def restart() -> None:
            print(file=orders, flush=True)
            answers.readline()

        yield answers.readline().strip() or sys.exit("PostgreSQL did not start."), restart


def start(work: Callable[..., None], *arguments: object) -> BaseProcess:
    worker = PROCESSES.Process(target=work, args=arguments, daemon=True)
    worker.start()
    return worker


class SlowPlayer(BaselinePlayer):
    seconds: float

    def _generate(self, *arguments: Any, **options: Any) -> ChatResult:
        time.sleep(self.seconds)
        return super()._generate(*arguments, **options)


def play_mazes(url: str, games: int, delay: float, ready: Any, turns: Any) -> None:
    maze = load_agent("maze")
    maze.run(db=url, model="baseline", embeddings="none", max_turns=1)
    ready.wait()
    for seed in range(games):
        result = maze.run(db=url, model=SlowPlayer(seconds=delay), embeddings="none", seed=seed)
        with turns.get_lock():
            turns.value += result.turns


def throughput(url: str, workers: int, games: int, delay: float) -> dict[str, float]:
    ready, turns = PROCESSES.Barrier(workers + 1), PROCESSES.Value("i")
    running = [start(play_mazes, url, games, delay, ready, turns) for _ in range(workers)]
    ready.wait(PATIENCE_SECONDS)
    started = time.monotonic()
    for worker in running:
        worker.join()
    seconds = time.monotonic() - started
    if any(worker.exitcode for worker in running):
        sys.exit("A worker failed.")
    return {
        "workers": workers,
        "turns": turns.value,
        "turns_per_second": round(turns.value / seconds, 2),
    }


class Scribe(BaselinePlayer):
    """Writes the next numbered note of its thread whenever one is owed. It keeps no state."""

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        reply = AIMessage("Done.")
        if "[owed] memory_new" in messages[-1].text:
            thread = re.findall(r"job-\d+", "\n".join(message.text for message in messages))[0]
            number = sum(isinstance(message, AIMessage) for message in messages)
            note = {"title": f"{thread} note {number}", "text": "Written once."}
            reply = AIMessage(
                "", tool_calls=[{"name": "memory_new", "args": note, "id": f"c{number}"}]
            )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def write_notes(url: str, threads: Sequence[str], notes: int, failures: Any) -> None:
    """Finish each thread, resuming it for as long as the database is away or the thread is held."""
    agent = Agent(
        instructions="Write notes.",
        workflows={"main": [{"tool_name": "memory_new", "times": notes}, {"tool_name": "reply"}]},
    )
    for thread in threads:
        while True:
            try:
                message = None if has_begun(shared_database(url), thread_id(thread)) else thread
                agent.run(
                    message, thread=thread, db=url, bank=BANK, model=Scribe(), embeddings="none"
                )
                break
            except (StorageError, ThreadBusyError):
                with failures.get_lock():
                    failures.value += 1
                time.sleep(0.2)


def wait_for_notes(url: str, count: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(open_database(url)) as db:
        while db.rows("SELECT count(*) FROM bank_revisions")[0][0] < count:
            if time.monotonic() > deadline:
                sys.exit("The workers have stalled.")
            time.sleep(0.01)


def recovery(url: str, restart: Callable[[], None], threads: int, notes: int) -> dict[str, int]:
    names = [f"job-{number}" for number in range(threads)]
    # A count for each worker, as a killed one would never release a shared count's lock.
    failures = [PROCESSES.Value("i") for _ in range(5)]
    workers = [start(write_notes, url, names[i::4], notes, failures[i]) for i in range(4)]
    wait_for_notes(url, threads * notes // 4)
    workers[0].kill()
    wait_for_notes(url, threads * notes * 2 // 5)
    restart()
    workers.append(start(write_notes, url, names[0::4], notes, failures[4]))
    for worker in workers:
        worker.join(PATIENCE_SECONDS)

    with closing(open_database(url)) as db:
        finished = sum(thread_result(db, record).reply == "Done." for record in list_threads(db))
    written = Counter(note["title"] for note in Bank(BANK, url, embeddings="none").export())
    expected = Counter(f"{name} note {number}" for name in names for number in range(notes))
    return {
        "threads": threads,
        "notes": written.total(),
        "errors_then_resumed": sum(count.get_obj().value for count in failures),
        "unfinished": threads - finished,
        "missing": (expected - written).total(),
        "doubled": (written - expected).total(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    speed = commands.add_parser("throughput", help="turns per second for each number of workers")
    speed.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    speed.add_argument("--games", type=int, default=2, help="for each worker")
    speed.add_argument("--delay", type=float, default=0.2, help="seconds that a model call takes")
    chaos = commands.add_parser("recovery", help="kill a worker and restart the database")
    chaos.add_argument("--threads", type=int, default=40)
    chaos.add_argument("--notes", type=int, default=5, help="for each thread")
    arguments = parser.parse_args()
    with throwaway_server() as (url, restart):
        if arguments.command == "throughput":
            for workers in arguments.workers:
                print(
                    json.dumps(throughput(url, workers, arguments.games, arguments.delay)),
                    flush=True,
                )
        else:
            found = recovery(url, restart, arguments.threads, arguments.notes)
            print(json.dumps(found))
            sys.exit(any(found[fault] for fault in ("unfinished", "missing", "doubled")))


if __name__ == "__main__":
    main()
