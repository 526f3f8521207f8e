"""Time and peak memory of `mbw rules replay`, on 100 and on 1,000 scripted threads."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rule_speed import shop
from memory_bandit.testing import ScriptedModel, call

COUNTS = (100, 1000)
AGENT = shop()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "mbw.db")
        for number in range(1, COUNTS[-1] + 1):
            calls = (call(name, order_id=number) for name in ("refund", "lookup_order", "refund"))
            AGENT.run("Refund it.", model=ScriptedModel(*calls, "Done."), db=db, embeddings="none")
            if number in COUNTS:
                # A small parent, since a child's peak starts from its parent's size.
                command = [sys.executable, "-c", _MEASURING, f"{__file__}:AGENT", str(db)]
                started = time.perf_counter()
                env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
                peak = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout
                seconds = time.perf_counter() - started
                print(f"{number:,} threads: {seconds:.1f} s, {int(peak) / 1024:.0f} MB")


_MEASURING = """
import resource, subprocess, sys
mbw = [sys.executable, "-m", "memory_bandit"]
command = [*mbw, "rules", "replay", sys.argv[1], "--db", sys.argv[2]]
subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

if __name__ == "__main__":
    main()
