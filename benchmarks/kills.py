"""Kills maze games at random moments, resumes them, and compares them with undisturbed ones.

The player is `baseline`, which is rule-based. Every second game keeps its notes in a bank.

    python benchmarks/kills.py --kills 200 [--db postgresql://...]
"""

import argparse
import json
import random
import secrets
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

from memory_bandit import load_agent
from memory_bandit.hosting.stored_threads import thread_state
from memory_bandit.memory.store import Memory
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread

KILLS_PER_GAME = 10  # about
MAZE = load_agent("maze")
# Forked runners start at once, so the kills land in the game and not in Python's imports.
PROCESSES = get_context("fork")


@dataclass(frozen=True)
class Game:
    db: str
    thread: str
    seed: int
    size: str | None

    @property
    def bank(self) -> str | None:
        return self.thread if self.seed % 2 else None


def play(game: Game, parent: Connection) -> None:
    """Start or resume the game. Sends a word for each step's events, and at last the outcome."""
    result = MAZE.run(
        thread=game.thread,
        db=game.db,
        seed=game.seed,
        bank=game.bank,
        model="baseline",
        embeddings="none",
        options={"size": game.size},
        on_event=lambda event: parent.send(event["type"]),
    )
    db = shared_database(game.db)
    record = find_thread(db, game.thread)
    memory = Memory(db, thread=record.id, head=thread_state(db, record)["notes"], bank=game.bank)
    notes = [(note.id, note.title, note.text, note.access_count) for note in memory.notes()]
    ledger = MAZE.ledger(game.thread, db=game.db)
    parent.send({"result": {**result.summary(), "thread": None}, "notes": notes, "ledger": ledger})


def run_once(game: Game, patience: float | None) -> list[Any]:
    """What a runner sends, if it is killed `patience` seconds after its first event."""
    receiver, sender = PROCESSES.Pipe(duplex=False)
    runner = PROCESSES.Process(target=play, args=(game, sender))
    runner.start()
    sender.close()
    sent = [receiver.recv()]
    if patience is not None:
        time.sleep(patience)
        runner.kill()
    try:
        while True:
            sent.append(receiver.recv())
    except (EOFError, OSError):
        runner.join()
    if runner.exitcode not in (0, -signal.SIGKILL):
        sys.exit(f"The runner of {game.thread} failed.")
    return sent


def compare(calm: Game, disturbed: Game, kills_left: int, rng: random.Random) -> Counter[str]:
    started = time.monotonic()
    expected = run_once(calm, None)
    longest_life = 2 * (time.monotonic() - started) / KILLS_PER_GAME
    kills, sent = 0, list[Any]()
    while not (sent and isinstance(sent[-1], dict)):
        life = run_once(disturbed, rng.uniform(0, longest_life) if kills < kills_left else None)
        sent += life
        # A runner that has told the game's last event was not killed in the middle of it.
        kills += not isinstance(life[-1], dict) and len(sent) < len(expected) - 1
    return Counter(
        kills=kills,
        games=1,
        differing_games=int(sent[-1] != expected[-1] or sent[-1]["result"]["status"] != "done"),
        repeated_model_calls=max(0, sent.count("model") - expected.count("model")),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--db", help="default: a temporary SQLite file")
    parser.add_argument("--size", help="of generated mazes, such as 7x7; default: the classic map")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, totals, run = random.Random(arguments.seed), Counter[str](), secrets.token_hex(4)
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or f"{folder}/mbw.db"
        while (kills_left := arguments.kills - totals["kills"]) > 0:
            seed = arguments.seed + totals["games"]
            calm, disturbed = (
                Game(db, f"{kind}-{run}-{seed}", seed, arguments.size)
                for kind in ("calm", "killed")
            )
            totals.update(compare(calm, disturbed, kills_left, rng))
    print(json.dumps(totals))
    sys.exit(totals["differing_games"] > 0)


if __name__ == "__main__":
    main()
