"""Search and write times on large banks, beside LangGraph's InMemoryStore.

    python benchmarks/search_speed.py DATA_FOLDER [--notes 100000] [--cache FOLDER]

Notes are sentences of LoCoMo (English) or JSQuAD (Japanese) in new combinations, as long as the
real ones; queries are the real questions. Vectors have 384 random dimensions, since the time
does not depend on what they hold. Every query is new to the process that answers it.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from langchain_core.embeddings import Embeddings

from memory_bandit.agents.bank import Bank
from memory_bandit.memory.files.import_export import write_json_lines
from memory_bandit.memory.store import Memory
from memory_bandit.storage.connect import shared_database

DIMENSIONS = 384
QUERIES = 200
LANGUAGES = {"English": "locomo", "Japanese": "jsquad"}


class RandomEmbeddings(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        generator = np.random.default_rng(zlib.crc32(text.encode()))
        return list(generator.standard_normal(DIMENSIONS).tolist())


def records(folder: Path, name: str) -> list[Any]:
    paths = sorted(folder.rglob(name))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def invented_notes(folder: Path, count: int) -> list[dict[str, Any]]:
    real, chance = records(folder, "notes.jsonl"), random.Random(0)
    cut = [re.findall(r".+?(?:[.!?] |。|$)", note["text"]) for note in real]
    sentences = [sentence for note in cut for sentence in note]
    texts = ("".join(chance.choices(sentences, k=len(cut[n % len(cut)]))) for n in range(count))
    return [
        {"id": n, "title": real[n % len(real)]["title"], "text": text}
        for n, text in enumerate(texts)
    ]


def filled_bank(work: Path, folder: Path, count: int) -> Bank:
    name = f"{folder.name}-{count}"
    bank = Bank(name, work / f"{name}.db", RandomEmbeddings())
    if not (source := work / f"{name}.jsonl").exists():
        write_json_lines(source, invented_notes(folder, count))
    start = time.perf_counter()
    if bank.import_from(source):
        print(f"  import, index and embed {count:,}: {time.perf_counter() - start:.0f} s")
    return bank


def as_word_query(question: str, chance: random.Random) -> str:
    """Three of the question's words, common ones too, in a form that models write."""
    words = re.findall(r"[A-Za-z]+|[一-鿿]+|[ァ-ー]+", question) or [question]
    form = chance.choice(["{} OR {} OR {}", "{} {}", "{} AND ({} OR {})", '"{} {}" OR NOT {}'])
    return form.format(*chance.choices(words, k=3))


class Times(NamedTuple):
    """In milliseconds. CPU time is what to trust on a busy machine."""

    wall: list[float]
    cpu: list[float]

    def __str__(self) -> str:
        wall, cpu = (f"{median(ms):.2f} / {quantiles(ms, n=20)[-1]:.2f} ms" for ms in self)
        return f"median / p95 {wall} (CPU {cpu})"


def timed(call: Callable[[str], object], inputs: Iterable[str]) -> Times:
    times = Times([], [])
    for text in inputs:
        wall, cpu = time.perf_counter(), time.process_time()
        call(text)
        times.wall.append(1000 * (time.perf_counter() - wall))
        times.cpu.append(1000 * (time.process_time() - cpu))
    return times


def first_answer(work: Path, bank: Bank, query: str) -> None:
    command = [sys.executable, __file__, str(work), "--answer", bank.name, query]
    start = time.perf_counter()
    used = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    print(f"  a new process's first answer: {time.perf_counter() - start:.1f} s {used}")


def answer(work: Path, name: str, query: str) -> None:
    assert Bank(name, work / f"{name}.db", RandomEmbeddings()).search(query)
    # getrusage would give the parent's peak, which a child inherits on Linux.
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    size = int(peak[1]) * 1024 if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"(CPU {time.process_time():.1f} s), {size / 1e6:.0f} MB at most")


def beside_peer(work: Path, folder: Path, questions: list[str]) -> None:
    from langgraph.store.memory import InMemoryStore

    store = InMemoryStore(index={"embed": RandomEmbeddings(), "dims": DIMENSIONS})
    for note in invented_notes(folder, 10_000):
        store.put(("notes",), str(note["id"]), note)
    theirs = timed(lambda text: store.search(("notes",), query=text), questions[:20])
    ours = timed(filled_bank(work, folder, 10_000).search, questions[:20])
    print(f"  semantic search at 10,000: {ours}\n  InMemoryStore at 10,000: {theirs}")
    print(f"  {median(theirs.wall) / median(ours.wall):.0f} times faster, by the medians")


def as_a_thread_ages(work: Path) -> None:
    """A turn's usual calls, each on a new `Memory`, as the engine makes them."""
    db, thread = shared_database(work / "age.db"), str(uuid4())
    head: str | None = None

    def turn(text: str) -> None:
        nonlocal head
        steps: list[Callable[[Memory], object]] = [
            lambda memory: memory.add("A title", text),
            lambda memory: (memory.read("memory:1000"), memory.backlinks("memory:1000")),
            lambda memory: memory.recent(10),
        ]
        for step in steps:
            step(memory := Memory(db, thread=thread, head=head))
            head = memory.head

    times = [timed(turn, [f"Seen in turn {n}."] * 100) for n in range(10)]
    print(f"A write, a read and a list\n  turns 1 to 100: {times[0]}\n  901 to 1,000: {times[-1]}")


def measure(work: Path, folder: Path, count: int) -> None:
    chance = random.Random(0)
    questions = [one["query"] for one in chance.sample(records(folder, "queries.jsonl"), QUERIES)]
    large = filled_bank(work, folder, count)
    first_answer(work, large, questions[0])
    print(f"  semantic search at {count:,}:", timed(large.search, questions))
    word_queries = [as_word_query(question, chance) for question in questions]
    by_words = timed(lambda text: large.search(text, words=True), word_queries)
    print(f"  word search at {count:,}:", by_words)
    for size, bank in ((1000, filled_bank(work, folder, 1000)), (count, large)):
        print(f"  a write at {size:,}:", timed(partial(bank.add, "A title"), questions))
    beside_peer(work, folder, questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--cache", type=Path, help="keeps the banks for the next run")
    parser.add_argument("--answer", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.answer:
        answer(args.data, *args.answer)
        return
    with tempfile.TemporaryDirectory() as scratch:
        as_a_thread_ages(Path(scratch))
        for language, name in LANGUAGES.items():
            print(language, flush=True)
            measure(args.cache or Path(scratch), args.data / name, args.notes)


if __name__ == "__main__":
    main()
