"""The time of an assistant's turn on a bank of 2,000 messages, and on one of 20,000.

    python -m benchmarks.large_bank DATA_FOLDER

The model is a script, and the messages are recombined from LoCoMo's. No message has been seen for
the profile, which is full, so consolidating has work in every turn that draws it.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.search_speed import RandomEmbeddings, invented_notes, records
from memory_bandit import Bank, load_agent
from memory_bandit.memory.files.import_export import write_json_lines
from memory_bandit.models.request import SCHEMA_NAME
from memory_bandit.testing import ScriptedModel, Seen

SIZES = (2000, 20_000)
TURNS = 100


def reply(seen: Seen) -> str:
    labels = seen.schemas.get(SCHEMA_NAME, {}).get("properties", {})
    verdicts = {label: {"kind": "fact", "replaces": "P1"} for label in labels}
    return json.dumps(verdicts) if labels else "I see."


def fill(work: Path, data: Path, size: int) -> None:
    notes = [
        {"text": note["text"], "kind": "chat", "pinned": number % 20 == 0}
        for number, note in enumerate(invented_notes(data, size))
    ]
    write_json_lines(work / f"{size}.jsonl", notes)
    Bank("me", work / f"{size}.db", RandomEmbeddings()).import_from(work / f"{size}.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, assistant = parser.parse_args().data / "locomo", load_agent("assistant")
    times: dict[int, list[float]] = {size: [] for size in SIZES}
    model, embeddings = ScriptedModel(otherwise=reply), RandomEmbeddings()
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            fill(Path(folder), data, size)
        for seed, query in enumerate(records(data, "queries.jsonl")[:TURNS]):
            for size in SIZES:  # in turn, so that a busy machine slows both alike
                db, start = Path(folder, f"{size}.db"), time.perf_counter()
                assistant.run(
                    query["query"], bank="me", db=db, model=model, embeddings=embeddings, seed=seed
                )
                times[size].append(1000 * (time.perf_counter() - start))
    small, large = (median(times[size]) for size in SIZES)
    print(
        f"A turn, median: {small:.0f} ms at 2,000, {large:.0f} ms at 20,000: {large / small:.2f}×"
    )


if __name__ == "__main__":
    main()
