"""Recall of semantic search on LoCoMo and JSQuAD, beside LangGraph's InMemoryStore.

    python benchmarks/recall.py DATA_FOLDER [--cache FOLDER]

Every folder under DATA_FOLDER with notes.jsonl and queries.jsonl is one corpus. Those under one
top-level folder are reported together. Recall@k is the mean share of a query's relevant notes
among the first k results.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore

from memory_bandit.memory.files.import_export import import_notes
from memory_bandit.memory.files.incoming import IncomingNote
from memory_bandit.memory.files.reading import read_notes
from memory_bandit.memory.search.vectors import VectorCache
from memory_bandit.memory.store import Memory
from memory_bandit.models.embeddings import Embedder, load_embedder
from memory_bandit.models.reranking import load_reranker
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.database import Database

TOP = 10
ABOUT_TIME = ("2", "temporal")  # LoCoMo's own category
Json = dict[str, Any]
Search = Callable[[str], list[Any]]  # the source ids of the best notes


class CachedEmbeddings(Embeddings):
    """The same model for the peer. It embeds queries as documents, so that none is set aside."""

    def __init__(self, cache: VectorCache) -> None:
        self.cache = cache

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(self.cache.vectors(texts, "document").tolist())

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def peer(db: Database, embedder: Embedder, batch: list[IncomingNote]) -> Search:
    embeddings = CachedEmbeddings(VectorCache(db.derived_folder, embedder))
    size = len(embeddings.embed_query("size"))
    store = InMemoryStore(index={"embed": embeddings, "dims": size, "fields": ["text"]})
    for _, note, *_ in batch:
        store.put(("notes",), note["source_id"], {"text": f"{note['title']}\n{note['text']}"})
    return lambda query: [item.key for item in store.search(("notes",), query=query, limit=TOP)]


def ours(memory: Memory, batch: list[IncomingNote], *, neighbours: bool = True) -> Search:
    import_notes(memory, batch)

    def search(query: str) -> list[Any]:
        hits, _ = memory.search.semantic(query, TOP, neighbours=neighbours)
        return [hit.note.source_id for hit in hits]

    return search


def methods(db: Database, corpus: Path, spec: str) -> Iterator[tuple[str, Search]]:
    batch = read_notes(corpus / "notes.jsonl")
    shuffled = random.Random(0).sample(batch, len(batch))
    for name in ("none", spec):
        embedder = load_embedder(name)
        in_order, mixed = (
            Memory(db, thread=None, head=None, bank=f"{corpus}{order}"[-200:], embedder=embedder)
            for order in ("", " shuffled")
        )
        yield name, ours(in_order, batch)
        yield f"{name}, shuffled", ours(mixed, shuffled)
        yield f"{name}, shuffled, neighbours off", ours(mixed, shuffled, neighbours=False)
        reranking = Memory(
            db,
            thread=None,
            head=None,
            bank=f"{corpus}"[-200:],
            embedder=embedder,
            reranker=load_reranker("local"),
        )
        yield f"{name}, reranked", ours(reranking, batch)
    if embedder:
        yield f"InMemoryStore, {spec}", peer(db, embedder, batch)


def recalls(corpus: Path, search: Search) -> Iterator[tuple[Json, tuple[float, ...]]]:
    for line in (corpus / "queries.jsonl").read_text(encoding="utf-8").splitlines():
        asked = json.loads(line)
        started = time.perf_counter()
        found, relevant = search(asked["query"]), set(asked["relevant"])
        at_5, at_10 = (len(relevant.intersection(found[:k])) / len(relevant) for k in (5, TOP))
        yield asked, (at_5, at_10, time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", default="local")
    parser.add_argument("--cache", type=Path, help="keeps the embeddings for the next run")
    parser.add_argument("--only", default="", help='a pattern for rows, such as "locomo: none$"')
    args = parser.parse_args()

    results: dict[tuple[str, str], list[tuple[float, ...]]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(open_database(Path(args.cache or scratch, "recall.db"))) as db,
    ):
        for queries in sorted(args.data.resolve().rglob("queries.jsonl")):
            group = queries.relative_to(args.data.resolve()).parts[0]
            for name, search in methods(db, queries.parent, args.embeddings):
                if re.search(args.only, f"{group}: {name}"):
                    for asked, row in recalls(queries.parent, search):
                        results[group, name].append(row)
                        if str(asked.get("category")) in ABOUT_TIME:
                            results[f"{group}, about time", name].append(row)
    print("| Data | Search | Queries | Recall@5 | Recall@10 | Seconds |\n" + "|---" * 6 + "|")
    for (group, name), rows in results.items():
        at_5, at_10, seconds = map(fmean, zip(*rows, strict=True))
        print(f"| {group} | {name} | {len(rows)} | {at_5:.3f} | {at_10:.3f} | {seconds:.3f} |")


if __name__ == "__main__":
    main()
