"""Tells the assistant ten facts, then asks for each in a new thread on the same bank.

Every answer is printed, to be read: the counts at the end catch only the crudest faults. Start it
through serve_smollm.sh, or name a `--model`. The facts are invented (model-written).
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from memory_bandit import load_agent

# What is told, what is asked, and the word that makes an answer right.
FACTS = [
    ("My dog is called Biscuit.", "What is my dog called?", "Biscuit"),
    ("My sister lives in Tromso.", "Where does my sister live?", "Tromso"),
    ("My locker code is 4817.", "What is my locker code?", "4817"),
    ("I am allergic to kiwi.", "What am I allergic to?", "kiwi"),
    ("I drive a Skoda.", "What car do I drive?", "Skoda"),
    ("My dentist is Dr. Okafor.", "Who is my dentist?", "Okafor"),
    ("I play the bassoon.", "Which instrument do I play?", "bassoon"),
    ("My favourite colour is ochre.", "What is my favourite colour?", "ochre"),
    ("I was born in Valparaiso.", "Where was I born?", "Valparaiso"),
    ("I work as a locksmith.", "What do I work as?", "locksmith"),
    ("My daughter's name is Ingrid.", "What is my daughter's name?", "Ingrid"),
    ("I am learning Swahili.", "Which language am I learning?", "Swahili"),
    ("My office is in room 362.", "Which room is my office in?", "362"),
    ("The spare key is under the birdbath.", "Where is the spare key?", "birdbath"),
    ("I grow rhubarb in my garden.", "What do I grow in my garden?", "rhubarb"),
    ("My boat is named Halcyon.", "What is my boat named?", "Halcyon"),
    ("My next holiday is in Slovenia.", "Where is my next holiday?", "Slovenia"),
    ("I collect thimbles.", "What do I collect?", "thimbles"),
    ("I take bus 93 to the gym.", "Which bus do I take to the gym?", "93"),
    ("For breakfast I eat congee.", "What do I eat for breakfast?", "congee"),
]
HALVES = {"tuning": FACTS[:10], "held-out": FACTS[10:]}
SCAFFOLDING = re.compile(r"\[owed\]|^reply\b|</?(?:think|tool)|memory[_:]\w|subwork", re.I | re.M)


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai:smollm3")
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--facts", type=int, choices=range(1, 11), default=10)
    parser.add_argument("--db", type=Path, help="a new file that keeps the threads for `mbw show`")
    options = parser.parse_args()
    if options.db and options.db.exists():
        parser.error(f"{options.db} exists, and may already hold the facts")
    told, asked, answers = zip(*HALVES[options.half][: options.facts], strict=True)
    replies, calls = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        where = {"db": options.db or Path(folder, "mbw.db"), "bank": "me", "embeddings": "none"}
        for message in (*told, *asked):
            result = load_agent("assistant").run(message, model=options.model, seed=0, **where)
            replies[message], calls = result.reply or "", calls + result.usage["model_calls"]
            print(json.dumps({"message": message, "reply": result.reply}), flush=True)
    figures = {
        "turns": len(replies),
        "answered": sum(map(bool, replies.values())),
        "recalled": sum(
            a.lower() in replies[q].lower() for q, a in zip(asked, answers, strict=True)
        ),
        "with scaffolding": sum(bool(SCAFFOLDING.search(reply)) for reply in replies.values()),
        "parroted": sum(words(said) in words(reply) for said, reply in replies.items()),
        "model calls": calls,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
