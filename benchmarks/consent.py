"""Puts the customers' messages in GPT-4o's recorded airline conversations before `is_plain_yes`.

The question is the assistant's message just before. The figure is about the messages that begin
with "yes" and are the last before a write. Every message that passes is listed, to be read for
false yeses. The rule was tuned on the tasks whose number divides by 4. DATA is as for `airline.py`.
"""

import argparse
import json
from pathlib import Path

from benchmarks.airline import Json, as_messages
from memory_bandit.rules.consent import is_plain_yes

WRITES = ("book_", "cancel_", "update_", "send_")


def answers_in(messages: list[Json]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the question of each yes before a write, and every (message, question)."""
    yeses, answers, question = dict[str, str](), list[tuple[str, str]](), ""
    for message in as_messages(messages):
        if message.type == "human":
            answers.append((message.text, question))
        elif message.type == "ai":
            question = message.text
            writes = any(call["name"].startswith(WRITES) for call in message.tool_calls)
            if writes and answers and answers[-1][0].lstrip().lower().startswith("yes"):
                yeses.setdefault(*answers[-1])
    return yeses, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--half", choices=["tuning", "reported"], default="reported")
    args = parser.parse_args()
    verdicts, listed = [], 0
    for line in (args.data / "conversations.jsonl").read_text("utf-8").splitlines():
        one = json.loads(line)
        if (one["task"] % 4 == 0) != (args.half == "tuning"):
            continue
        yeses, answers = answers_in(one["messages"])
        verdicts += [is_plain_yes(*answer) for answer in yeses.items()]
        passing = {said: asked for said, asked in answers if is_plain_yes(said, asked)}
        listed += len(passing)
        for said, asked in passing.items():
            print(f"task {one['task']}, trial {one['trial']}: {asked[-200:]!r}\n  {said!r}")
    print(f"{listed} messages of the {args.half} half pass, and are listed above.")
    print(f'Of {len(verdicts)} that begin with "yes" and precede a write, {sum(verdicts)} pass.')


if __name__ == "__main__":
    main()
