"""Times the list of threads that need attention, among many that a scripted model has run.

To save time, ten threads are run and the rest are forks of them. A first listing reads those.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memory_bandit import Agent
from memory_bandit.testing import ScriptedModel, call


def refund(order: int) -> str:
    return "Refunded."


shop: Agent = Agent(
    tools=[refund], requires={"refund": {"at_most": 1}}, workflows={"main": ["reply"]}
)


def seconds(job: Callable[[], object]) -> str:
    started = time.perf_counter()
    job()
    return f"{time.perf_counter() - started:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=10_000)
    count = parser.parse_args().threads
    with tempfile.TemporaryDirectory() as folder:
        db, threads = Path(folder, "mbw.db"), []
        for number in range(10):  # in two of them, a second refund is stopped
            calls = [call("refund", order=order) for order in range(1 + (number < 2))]
            threads.append(shop.thread(model=ScriptedModel(*calls, "Done."), db=db))
            threads[-1].step("Refund them.", embeddings="none")
        for number in range(count - 10):
            threads[number % 10].fork(1)
        print("Reading every thread anew:", seconds(lambda: shop.threads(db=db)))
        found = len(shop.threads(attention=True, db=db))
        print(
            f"Agent.threads, {found:,} of {count:,}:",
            seconds(lambda: shop.threads(attention=True, db=db)),
        )
        print("Agent.threads, all:", seconds(lambda: shop.threads(db=db)))
        command = [sys.executable, "-m", "memory_bandit", "threads", "--attention", "--db", str(db)]
        print("mbw threads --attention:", seconds(lambda: subprocess.check_output(command)))


if __name__ == "__main__":
    main()
