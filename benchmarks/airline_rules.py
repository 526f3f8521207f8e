"""Puts each call of GPT-4o's recorded airline conversations before `airline_policy.yaml`.

A call is judged on the past that it really had. A recording cannot react to a stop, so a stopped
call is not yet a solved task. Nor can it answer our question, so every call counts as confirmed.
DATA is as for `airline.py`.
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

NOW = datetime(2024, 5, 15, 15)
REQUIRES = yaml.safe_load(Path(__file__).with_name("airline_policy.yaml").read_text("utf-8"))


def calls_in(messages: list[Json]) -> Iterator[Json]:
    """Give each call that has a result."""
    asked = {}
    for message in as_messages(messages):
        asked |= {call["id"]: call for call in getattr(message, "tool_calls", ())}
        if call := asked.get(getattr(message, "tool_call_id", None)):
            outcome = "failed" if message.text.startswith("Error") else "ok"
            made = {"name": call["name"], "args": call["args"]}
            yield made | {"result": message.text, "outcome": outcome}


def stops_in(policy: Policy, messages: list[Json]) -> Iterator[tuple[int, Json, list[str]]]:
    calls = list(calls_in(messages))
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
    for (kind, what), count in sorted(counts.items()):
        print(f"{kind}, {what}: {count}")


if __name__ == "__main__":
    main()
