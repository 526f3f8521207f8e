"""Tells facts and standing wishes, changes the facts, and sees what later turns have of them.

Every message opens a new thread on one bank. Every answer is printed, to be read. Start it through
serve_smollm.sh, or name a `--model`.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import time_machine
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage

from benchmarks.assistant import MAX_CALLS, SCAFFOLDING, says, words
from benchmarks.companion_sets import SETS
from memory_bandit import Agent, Bank
from memory_bandit.builtin.assistant import ENTRIES, assistant


class FirstRequest(BaseCallbackHandler):
    text = ""

    def on_chat_model_start(self, _: Any, messages: list[list[BaseMessage]], **rest: Any) -> None:
        self.text = self.text or "\n".join(message.text for message in messages[0])


def assistant_with(prob: float | None) -> Agent[Any]:
    entries = [
        one | {"prob": prob} if one["tool_name"] == "/sys/consolidate" and prob is not None else one
        for one in ENTRIES
    ]
    return assistant.replace(workflows={"main": entries})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--protocol", default="steps")
    parser.add_argument("--embeddings", default="local")
    parser.add_argument("--prob", type=float, help="of keeping the profile, instead of the default")
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--date", default="2027-01-04", help="which every request holds")
    options = parser.parse_args()
    time_machine.travel(f"{options.date} 12:00").start()
    story, agent = SETS[options.set], assistant_with(options.prob)
    later = [*(one.later for one in story.wishes), *(one.asked for one in story.changes)]
    replies, requests, calls = {}, {}, 0
    with tempfile.TemporaryDirectory() as folder:
        where: dict[str, Any] = {"db": Path(folder, "mbw.db"), "embeddings": options.embeddings}
        for seed, message in enumerate([*story.telling(), *later]):
            first = FirstRequest()
            result = agent.run(
                message,
                bank="me",
                seed=seed,
                model=options.model,
                protocol=options.protocol,
                max_calls=MAX_CALLS,
                config={"callbacks": [first]},
                **where,
            )
            replies[message], requests[message] = result.reply or "", first.text
            calls += (spent := result.usage["model_calls"])
            print(json.dumps({"said": message, "calls": spent, "reply": result.reply}), flush=True)
        profile = [line["text"] for line in Bank("me", **where).profile()]
    answers = [(one, replies[one.asked]) for one in story.changes]
    stale = [
        line
        for one in story.changes
        for line in profile
        if line in one.told and says(one.stale, line)
    ]
    figures = {
        "changed facts": len(answers),
        "right": sum(says(one.answer, reply) for one, reply in answers),
        "naming the stale fact": sum(says(one.stale, reply) for one, reply in answers),
        "stale lines unmarked": len(stale),
        "questions pinned": sum(line.endswith("?") for line in profile),
        "wishes": len(story.wishes),
        "in the request": sum(one.key in requests[one.later] for one in story.wishes),
        "turns": len(replies),
        "answered": sum(map(bool, replies.values())),
        "with scaffolding": sum(bool(SCAFFOLDING.search(reply)) for reply in replies.values()),
        "parroted": sum(words(said) in words(reply) for said, reply in replies.items()),
        "model calls a turn": round(calls / len(replies), 2),
        "profile": profile,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
