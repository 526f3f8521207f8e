"""What each part of the `steps` protocol is worth: the tuning halves, with that part switched off.

Usage: python -m benchmarks.steps_ablation [PART...], through serve_smollm.sh.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import reload
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import bfcl, tool_tasks, tool_use
from memory_bandit.models.protocols import steps
from memory_bandit.models.protocols.steps import StepsProtocol
from memory_bandit.runtime import needs

MODEL = "openai:smollm3"
Switch = AbstractContextManager[Any]


def changing(owner: Any, name: str, change: Callable[[Any], Any]) -> Switch:
    whole = getattr(owner, name)
    return patch.object(owner, name, lambda *given: change(whole(*given)))


def unsaid(pattern: str) -> Switch:
    return changing(StepsProtocol, "instruction", lambda text: re.sub(pattern, "", text))


def owed_calls(db: Path) -> dict[str, Any]:
    tasks = reload(tool_tasks).HALVES["tuning"]  # some tools hold state
    rows = [tool_use.attempt(one, "steps", MODEL, db) for one in tasks]
    return {**tool_use.totals(rows), "missed": [row["task"] for row in rows if not row["solved"]]}


def open_requests(db: Path) -> dict[str, Any]:
    rows = [next(bfcl.hold(one, "steps", MODEL, db)) for one in bfcl.halves()["tuning"]]
    return {
        **bfcl.totals(rows),
        "missed": [row["conversation"] for row in rows if not row["right"]],
    }


PARTS: dict[str, tuple[Callable[[Path], dict[str, Any]], Switch]] = {
    "nothing-owed": (owed_calls, nullcontext()),
    "look-ups-first": (owed_calls, patch.object(StepsProtocol, "_may_prepare", False)),
    "repeats": (owed_calls, changing(StepsProtocol, "_is_repeat", lambda _: False)),
    "second-try": (owed_calls, patch.object(steps, "_TRIES", 1)),
    "unused": (owed_calls, unsaid(r"Not used yet: .*?\. ")),
    "nothing-open": (open_requests, nullcontext()),
    "plan": (open_requests, changing(needs, "_has_acted", lambda _: True)),
    "repair": (open_requests, patch.object(StepsProtocol, "_failed", "")),
    "rest": (open_requests, changing(steps, "taken_up", lambda draft: draft | {"uncovered": ""})),
}


def main() -> None:
    for part in sys.argv[1:] or PARTS:
        measure, switch = PARTS[part]
        with switch, tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"without": part, **measure(Path(folder, "db"))}), flush=True)


if __name__ == "__main__":
    main()
