"""The format version of a thread's state, and the steps from each version to the next.

Old checkpoints are never rewritten. Readers migrate a copy, and a thread's next step saves it.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from itertools import chain
from typing import Any

from memory_bandit.errors import StorageError

# Takes a state, and gives the top-level keys that change. It cannot count on a retired one:
# LangGraph drops the keys that `State` does not declare before a migration could see them.
Migration = Callable[[dict[str, Any]], dict[str, Any]]


_NO_COMPACTION = {"overflow": False, "retry_above": 0, "fitted": 0}


def _obligations(state: dict[str, Any]) -> list[dict[str, Any]]:
    suspended = (frame["suspended"] for frame in state["stack"])
    return list(filter(None, [state["obligation"], *suspended]))


def _bandits(state: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return chain(
        *(workflow["bandits"] for workflow in state["schedule"]["workflows"].values()),
        *(frame["remaining"] for frame in state["stack"]),
        (obligation["bandit"] for obligation in _obligations(state)),
    )


def _to_format_2(state: dict[str, Any]) -> dict[str, Any]:
    """Add cached tokens, each obligation's effort, and the model's limits."""
    for obligation in _obligations(state):
        obligation |= {"effort": {"seen": [], "fruitless": 0}, "said": "", "beside": ""}
        obligation |= {"announced": [], "problem": None}
    for bandit in _bandits(state):
        if bandit["max_calls"] == 12:  # format 1's default, which cut honest work short
            bandit["max_calls"] = None
    return {
        **{key: state[key] for key in ("schedule", "stack", "obligation")},
        "usage": state["usage"] | {"cached_tokens": 0},
        "turn": state["turn"] | {"forced": []},
        "counters": state["counters"] | {"set_aside": 0},
        "pressure": state.get("pressure", _NO_COMPACTION) | {"fitted": 0},
        "model_facts": None,
        "declared": None,
    }


def _to_format_3(state: dict[str, Any]) -> dict[str, Any]:
    """Add rules, conditions, fixed arguments, ids of approvals, and system messages."""
    for obligation in _obligations(state):
        obligation |= {"needs": [], "vetoed": [], "misfit": False, "postponed": None}
    for bandit in _bandits(state):
        bandit |= {"args": None, "when": None}
    for call in state["calls"]:
        call.pop("made_up", None)  # it is checked again before it runs
    return {
        **{key: state[key] for key in ("schedule", "stack", "obligation", "calls")},
        "system": "",
        "authored": None,
        "rule_check": None,
        "undecided": False,
    }


_RENAMED_IN_FORMAT_4 = {
    "told": "instruction_current",
    "said": "answer_prefix",
    "beside": "text_with_calls",
    "misfit": "output_invalid",
}


def _to_format_4(state: dict[str, Any]) -> dict[str, Any]:
    """Rename an obligation's fields, and mark a call that may have started."""
    for obligation in _obligations(state):
        while obligation:
            for old, new in _RENAMED_IN_FORMAT_4.items():
                obligation[new] = obligation.pop(old)
            obligation = obligation["postponed"]
    for call in state["calls"]:
        if call["approval"] == "edited":
            call |= {"approval": None, "edited": True}
    for call in state["calls"][:1]:
        if call["approval"] is None and "stopped" not in call:
            call["perhaps_started"] = True
    return {key: state[key] for key in ("stack", "obligation", "calls")}


def _to_format_5(state: dict[str, Any]) -> dict[str, Any]:
    """Give each obligation a `draft`, and drop its `announced`."""
    for obligation in _obligations(state):
        while obligation:
            del obligation["announced"]
            obligation["draft"] = {}
            obligation = obligation["postponed"]
    return {key: state[key] for key in ("stack", "obligation")}


def _to_format_6(state: dict[str, Any]) -> dict[str, Any]:
    """Add the cost, which is unknown for earlier calls."""
    return {"usage": state["usage"] | {"cost": None if state["usage"]["model_calls"] else 0.0}}


def _to_format_7(state: dict[str, Any]) -> dict[str, Any]:
    """Put calls that were cut short in doubt, and rename `pressure` to `compaction`.

    LangGraph drops the old key from a running graph's state. Its values only time the next summary.
    """
    cut_short = [one for one in state["calls"] if "interruptions" in one]
    doubts = [
        {"name": one["name"], "args": one["args"], "shown": one.get("shown", one["args"])}
        for one in cut_short
    ]
    return {
        "doubts": [doubt | {"stage": "open"} for doubt in doubts],
        "compaction": state.get("pressure", _NO_COMPACTION),
    }


def _to_format_8(state: dict[str, Any]) -> dict[str, Any]:
    """Add the notice and the held messages. A yes for a child is now a decision."""
    for call in state["calls"]:
        asks = call.get("child", {}).get("asks", {})
        if asks.get("kind") == "confirmation" and "answer" in asks:
            asks["answer"] = "allow"
    return {"notice": None, "news": None, "held": [], "calls": state["calls"]}


def _to_format_9(state: dict[str, Any]) -> dict[str, Any]:
    """Drop a call that `steps` was holding back. It has not run, and is asked for anew."""
    for obligation in _obligations(state):
        while obligation:
            obligation.pop("was_interrupted", None)
            if "doubted" in obligation["draft"]:
                obligation["instruction_current"] = False
            for key in ("doubted", "args", "unsourced", "doubts"):
                obligation["draft"].pop(key, None)
            obligation = obligation["postponed"]
    return {key: state[key] for key in ("stack", "obligation")}


def _to_format_10(state: dict[str, Any]) -> dict[str, Any]:
    """Add an empty row to the evidence, for what an entry's notes have brought."""
    for rows in state["learning"]["evidence"].values() if state["learning"] else ():
        rows.append([0.0] * 7)
    return {"learning": state["learning"]}


# Step N takes a state from format N + 1 to N + 2. Released steps never change.
MIGRATIONS: list[Migration] = [
    *(_to_format_2, _to_format_3, _to_format_4, _to_format_5, _to_format_6, _to_format_7),
    *(_to_format_8, _to_format_9, _to_format_10),
]
_RETIRED_KEYS = ("rule_check", "pressure")


def current_format() -> int:
    return len(MIGRATIONS) + 1


def migration_of(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys that bring a state to the current format; none if it has that, or is new."""
    stored = state.get("format", current_format())
    if stored > current_format():
        raise StorageError(
            f"This thread has format {stored}, from a newer release; this one reads up to format "
            f"{current_format()}. Upgrade memory-bandit-workflow."
        )
    changes: dict[str, Any] = {}
    for version, step in enumerate(MIGRATIONS[stored - 1 :], stored + 1):
        changes |= step(deepcopy({**state, **changes})) | {"format": version}
    return without_retired_keys(changes)


def without_retired_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in _RETIRED_KEYS}
