"""CPU per model call, beside that of another checkout, on the work of `overhead.py`.

The two take turns, each in a process of its own, so that a busy moment slows both.
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from overhead import measure, ours

FREE = {"workflows": {"main": ["reply"]}}
RULES = {"look_up": {"after": "save"}, "reply": {"after": "look_up", "since": "save"}}
AGENTS: dict[str, dict[str, Any]] = {
    "scheduled calls": {},
    "free calls": FREE,
    "free calls under rules": FREE | {"requires": RULES},
}


def serve(turns: int) -> None:
    for name in sys.stdin:
        print(measure(partial(ours, **AGENTS[name.strip()]), turns)[0], flush=True)


def worker(checkout: Path, turns: int) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, __file__, str(checkout), "--serve", "--turns", str(turns)],
        env={**os.environ, "PYTHONPATH": str(checkout.resolve())},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def milliseconds(process: "subprocess.Popen[str]", name: str) -> float:
    assert process.stdin and process.stdout
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--turns", type=int, default=25)
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        return serve(given.turns)
    if not (given.checkout / "memory_bandit").is_dir():
        parser.error(f"{given.checkout} has no folder memory_bandit")
    with (
        worker(Path(__file__).parents[1], given.turns) as here,
        worker(given.checkout, given.turns) as there,
    ):
        for name in AGENTS:
            pairs = [
                (milliseconds(here, name), milliseconds(there, name)) for _ in range(given.repeats)
            ]
            own, other = map(median, zip(*pairs, strict=True))
            ratio = median(first / second for first, second in pairs)
            print(f"{name}: {own:.1f} ms here, {other:.1f} ms there; median ratio {ratio:.2f}x")
    return None


if __name__ == "__main__":
    main()
