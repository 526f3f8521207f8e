"""Puts each call of GPT-4o's recorded airline conversations before `airline_policy.yaml`.

A call is judged on the past that it really had. A recording cannot react to a stop, so a stopped
call is not yet a solved task. Nor can it answer our question, so `confirm` is reported apart: how
often the user's last message before a write is a plain yes. DATA is as for `airline.py`.
"""

import argparse
import json
from collections import Counter, deque
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import yaml

from benchmarks.airline import Json, as_messages, recorded_tools
from memory_bandit import Policy
from memory_bandit.rules.consent import is_plain_yes

NOW = datetime(2024, 5, 15, 15)
REQUIRES = yaml.safe_load(Path(__file__).with_name("airline_policy.yaml").read_text("utf-8"))


def calls_in(messages: list[Json]) -> Iterator[tuple[Json, str]]:
    """Give each call that has a result, with the user's last message before it."""
    asked, said = {}, ""
    for message in as_messages(messages):
        if message.type == "human":
            said = message.text
        asked |= {call["id"]: call for call in getattr(message, "tool_calls", ())}
        if call := asked.get(getattr(message, "tool_call_id", None)):
            outcome = "failed" if message.text.startswith("Error") else "ok"
            made = {"name": call["name"], "args": call["args"]}
            yield made | {"result": message.text, "outcome": outcome}, said


def stops_in(policy: Policy, messages: list[Json]) -> Iterator[tuple[int, Json, list[str]]]:
    calls = [call for call, _ in calls_in(messages)]
    for place, call in enumerate(calls):
        past = calls[:place]
        if reasons := policy.check(call["name"], call["args"], past, now=NOW, confirmed=True):
            yield place, call, reasons


def policy_for(data: Path, requires: Json) -> Policy:
    schemas = json.loads((data / "tools.json").read_text("utf-8"))
    return Policy(requires, recorded_tools(schemas, deque()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    policy, counts = policy_for(data, REQUIRES["requires"]), Counter[tuple[str, str]]()
    consents, others = [], []
    for one in map(json.loads, (data / "conversations.jsonl").read_text("utf-8").splitlines()):
        kind = "successful" if one["success"] else "failed"
        stops = list(stops_in(policy, one["messages"]))
        accepted = [call for _, call, _ in stops if call["outcome"] == "ok"]
        counts[kind, "conversations"] += 1
        counts[kind, "with a stop"] += bool(stops)
        counts[kind, "calls stopped"] += len(stops)
        counts[kind, "of those, accepted by the airline's tool"] += len(accepted)
        for _, call, reasons in stops:
            print(f"{kind}, task {one['task']}, trial {one['trial']}: {call['name']}")
            print(f"  {' '.join(reasons)} Recorded: {call['result'][:60]}")
        writes = ("book_", "cancel_", "update_")
        before = {
            said for call, said in calls_in(one["messages"]) if call["name"].startswith(writes)
        }
        consents += before
        others += {m["content"] for m in one["messages"] if m["role"] == "user"} - before
    for (kind, what), count in sorted(counts.items()):
        print(f"{kind}, {what}: {count}")
    for what, said in (("came last before a write", consents), ("did not", others)):
        print(
            f"Of {len(said)} messages that {what}, {sum(map(is_plain_yes, said))} are a plain yes."
        )


if __name__ == "__main__":
    main()
