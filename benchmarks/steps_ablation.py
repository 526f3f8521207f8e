"""What each part of the `steps` protocol is worth: the tuning half, with that part switched off.

Usage: python -m benchmarks.steps_ablation [PART...], through serve_smollm.sh.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import reload
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import tool_tasks
from benchmarks.tool_use import attempt, totals
from memory_bandit.models.protocols.steps import StepsProtocol


def changing(method: str, change: Callable[[Any], Any]) -> AbstractContextManager[Any]:
    whole = getattr(StepsProtocol, method)
    return patch.object(StepsProtocol, method, lambda *given: change(whole(*given)))


def unsaid(pattern: str) -> AbstractContextManager[Any]:
    return changing("instruction", lambda text: re.sub(pattern, "", text))


PARTS: dict[str, AbstractContextManager[Any]] = {
    "nothing": nullcontext(),
    "look-ups-first": patch.object(StepsProtocol, "_may_prepare", False),
    "repeats": changing("_is_repeat", lambda _: False),
    "sources": changing("_doubts", lambda _: []),
    "second-try": patch("memory_bandit.models.protocols.steps._TRIES", 1),
    "reminder": unsaid(r"The request: .*\n|Not used yet: .*?\. "),
    "schema": changing("request", lambda request: replace(request, schema=None)),
}


def main() -> None:
    for part in sys.argv[1:] or PARTS:
        tasks = reload(tool_tasks).HALVES["tuning"]  # some tools hold state
        with PARTS[part], tempfile.TemporaryDirectory() as folder:
            rows = [attempt(one, "steps", "openai:smollm3", Path(folder, "db")) for one in tasks]
        missed = [row["task"] for row in rows if not row["solved"]]
        print(json.dumps({"without": part, **totals(rows), "missed": missed}), flush=True)


if __name__ == "__main__":
    main()
