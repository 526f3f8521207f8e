"""How long the report of a long thread takes to build, to load and to step through.

    python benchmarks/report_speed.py [--turns 100 1000] [--size 21x21]

`baseline` plays up to 40 real turns, and those are repeated to the wanted length, each with texts
of its own. Building is timed from the ledger in memory. It needs Playwright, and chromium on PATH.
"""

import argparse
import os
import shutil
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import Browser, sync_playwright

from memory_bandit import load_agent
from memory_bandit.hosting.report_contents import ledger_contents, thread_contents
from memory_bandit.hosting.stored_threads import thread_events
from memory_bandit.state import Json
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.threads import find_thread
from memory_bandit.views.report.page import render_page, write_page
from memory_bandit.views.report.rounds import split_rounds

REAL_TURNS = 40
LOADS = 5
# Resolves once the frame after the load has been drawn.
DRAWN = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# The script and the layout of 100 steps, spread over the thread.
STEP_TIMES = """() => Array.from({length: 100}, (_, share) => {
  const slider = document.querySelector("#slider"), start = performance.now();
  slider.value = Math.round(slider.max * share / 99);
  slider.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
})"""


def played(folder: Path, size: str) -> tuple[Json, list[Json]]:
    path, options = folder / "mbw.db", {"size": size, "quiz": False}
    load_agent("maze").run(
        thread="game",
        db=path,
        model="baseline",
        embeddings="none",
        seed=1,
        max_turns=REAL_TURNS,
        options=options,
    )
    with closing(open_database(path)) as db:
        record = find_thread(db, "game")
        return thread_contents(db, record), thread_events(db, record)


def lengthened(events: list[Json], turns: int) -> list[Json]:
    def in_turn(event: Json, turn: int) -> Json:
        texts = {key: f"{event[key]} {turn}" for key in ("briefing", "result") if key in event}
        cost = {"input_tokens": event["input_tokens"] + turn} if event["type"] == "model" else {}
        return event | texts | cost | {"turn": turn}

    numbered = zip(range(1, turns + 1), cycle(split_rounds(events)))
    return [in_turn(event, turn) for turn, round_ in numbered for event in round_]


def measure(browser: Browser, contents: Json, events: list[Json], path: Path) -> str:
    start = time.perf_counter()
    write_page(path, render_page(contents | ledger_contents(events)))
    build = time.perf_counter() - start
    page, loads = browser.new_page(), []
    for _ in range(LOADS):
        page.goto(path.as_uri())
        page.evaluate(DRAWN)
        loads.append(page.evaluate("performance.now()"))
    steps = page.evaluate(STEP_TIMES)
    elements = page.locator("*").count()
    page.close()
    return (
        f"{len(events):,} events, {path.stat().st_size / 1e6:.2f} MB, build {build:.2f} s, "
        f"load {median(loads):.0f} ms, step {median(steps):.1f} ms "
        f"(p95 {quantiles(steps, n=20)[-1]:.1f}), {elements:,} elements"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--size", default="21x21", help="the maze's")
    given = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        parser.error("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        contents, events = played(Path(folder), given.size)
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic"],
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )
        for turns in given.turns:
            figures = measure(browser, contents, lengthened(events, turns), Path(folder, "r.html"))
            print(f"{turns:,} turns: {figures}")


if __name__ == "__main__":
    main()
