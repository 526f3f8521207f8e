"""Tells facts, changes some, and asks for each. Every message opens a new thread on one bank.

The peer is `create_agent` with `Bank.as_tools()`. Every answer is printed, to be read: the counts
catch only the crudest faults. Start it through serve_smollm.sh, or name a `--model`.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware

from benchmarks.facts import SETS
from memory_bandit import Bank, load_agent

MAX_CALLS = 6
PEER_PROMPT = (
    "You are a helpful assistant with a long-term memory. Save every fact that the user tells you "
    "with memory_new. Before you answer a question about the user, call memory_semantic_search. "
    "Keep your answers short."
)
SCAFFOLDING = re.compile(
    r"\[owed\]|^reply\b|</?(?:think|tool)|memory[_:]\w|subwork|^scheduled\b", re.I | re.M
)


def assistant(message: str, seed: int, model: str, **where: Any) -> tuple[str, int]:
    choices = {"model": model, "seed": seed, "bank": "me", "max_calls": MAX_CALLS, **where}
    result = load_agent("assistant").run(message, **choices)
    return result.reply or "", result.usage["model_calls"]


def peer(message: str, seed: int, model: str, **where: Any) -> tuple[str, int]:
    agent = create_agent(
        model,
        Bank("me", **where).as_tools(),
        system_prompt=PEER_PROMPT,
        middleware=[ModelCallLimitMiddleware(run_limit=MAX_CALLS)],
    )
    messages = agent.invoke({"messages": [("user", message)]})["messages"]
    return messages[-1].text, sum(bool(getattr(one, "usage_metadata", 0)) for one in messages)


RUNNERS = {"assistant": assistant, "create_agent": peer}


def says(word: str, reply: str) -> bool:
    return bool(word and re.search(rf"\b{word}", reply, 0 if word.isupper() else re.IGNORECASE))


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", choices=RUNNERS, nargs="?", default="assistant")
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--embeddings", default="local")
    parser.add_argument("--rerank", default="none")
    parser.add_argument("--protocol", default="native", help="of the assistant")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth fact")
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--db", type=Path, help="a new file that keeps the threads for `mbw show`")
    options = parser.parse_args()
    if options.db and options.db.exists():
        parser.error(f"{options.db} exists, and may already hold the facts")
    facts, replies, calls = SETS[options.set][:: options.every], {}, 0
    messages = [getattr(fact, part) for part in ("told", "changed", "asked") for fact in facts]
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or Path(folder, "mbw.db")
        where = {"db": db, "embeddings": options.embeddings, "rerank": options.rerank}
        if options.runner == "assistant":
            where["protocol"] = options.protocol
        for seed, message in enumerate(filter(None, messages)):
            replies[message], spent = RUNNERS[options.runner](message, seed, options.model, **where)
            calls += spent
            print(
                json.dumps({"said": message, "calls": spent, "reply": replies[message]}), flush=True
            )
    figures = {
        "facts": len(facts),
        "right": sum(says(fact.answer, replies[fact.asked]) for fact in facts),
        "naming the stale fact too": sum(says(fact.stale, replies[fact.asked]) for fact in facts),
        "turns": len(replies),
        "answered": sum(map(bool, replies.values())),
        "with scaffolding": sum(bool(SCAFFOLDING.search(reply)) for reply in replies.values()),
        "parroted": sum(words(said) in words(reply) for said, reply in replies.items()),
        "model calls a turn": round(calls / len(replies), 2),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
