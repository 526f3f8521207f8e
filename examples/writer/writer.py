"""A research writer: it plans, gathers, writes chapter by chapter, reviews and may go back.

python examples/writer/writer.py "How candles are made" --sources DIR --output paper.md
"""

import argparse
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from memory_bandit import Agent, Briefing, MemoryBanditError, Progress, Task, ToolResult, View

MAX_REVISIONS = 3

World = dict[str, Any]

WORKFLOWS = {
    "plan": ["memory_semantic_search", "/paper/set_outline"],
    "gather": [
        {"tool_name": "memory_semantic_search", "aux_prompt": "Find sources for this chapter."},
        {"tool_name": "memory_read", "prob": 0.8, "times": 2},
        {"tool_name": "memory_new", "aux_prompt": "Note the facts to use, with [memory:N] links."},
    ],
    "write": [{"tool_name": "memory_read", "prob": 0.5}, "/paper/write_chapter"],
    "review": ["/paper/accept OR /paper/send_back"],
}


def set_outline(
    view: View, title: str, headings: Annotated[list[str], Field(min_length=1, max_length=12)]
) -> ToolResult:
    """Fix the paper's title, and its chapters' headings in order."""
    chapters = [{"heading": heading, "text": ""} for heading in headings]
    return ToolResult("Outline saved.", world=view.world | {"title": title, "chapters": chapters})


def write_chapter(view: View, text: Annotated[str, Field(min_length=1)]) -> ToolResult:
    """Write the current chapter in Markdown, without its heading."""
    view.world["chapters"][view.world["current"]]["text"] = text
    return ToolResult("Chapter saved.", world=view.world)


def accept() -> str:
    """Accept the paper as it stands."""
    return "Accepted."


def send_back(view: View, chapter: int, problem: str) -> ToolResult:
    """Have one chapter, counted from 1, researched and written again."""
    if not 1 <= chapter <= len(view.world["chapters"]):
        return ToolResult(f"Chapters are 1 to {len(view.world['chapters'])}.", ok=False)
    return ToolResult("Sent back.", world=view.world | {"current": chapter - 1, "problem": problem})


def start(view: View, options: dict[str, Any]) -> World:
    blank = {"title": "", "chapters": [], "current": 0, "problem": "", "revisions": 0}
    return blank | {"phase": "topic", "topic": ""}


def brief(view: View) -> Briefing:
    world = view.world
    if world["phase"] in ("topic", "done"):
        return Briefing("Plan a short paper on the user's topic.", workflow="plan")
    if world["phase"] == "review":
        return Briefing(f"Review the draft.\n\n{markdown(world)}", "review", short="Review.")
    chapter = world["chapters"][world["current"]]
    verb = "Gather material for" if world["phase"] == "gather" else "Write"
    job = f"Topic: {world['topic']}. {verb} chapter {world['current'] + 1}, {chapter['heading']}."
    again = f"\nThe review said: {world['problem']}\nOld text: {chapter['text']}"
    return Briefing(job + (again if world["problem"] else ""), world["phase"], short=job)


def end_turn(view: View) -> World:
    """Choose the next phase. After a missed turn, the same one is tried again."""
    world = view.world
    if view.missed:
        return world
    if "/paper/set_outline" in view.met:
        return world | {"phase": "gather", "topic": view.message, "current": 0, "revisions": 0}
    if world["phase"] == "gather":
        return world | {"phase": "write"}
    if world["phase"] == "write":
        empty = [i for i, chapter in enumerate(world["chapters"]) if not chapter["text"]]
        if empty:
            return world | {"phase": "gather", "current": empty[0]}
        worn_out = world["revisions"] >= MAX_REVISIONS
        return world | {"phase": "done" if worn_out else "review", "problem": ""}
    # The branch: which of the review's two alternatives met the obligation?
    if "/paper/send_back" in view.met:
        return world | {"phase": "gather", "revisions": world["revisions"] + 1}
    return world | {"phase": "done"}


def progress(world: World) -> Progress:
    if world["phase"] == "topic":
        return Progress("waiting")
    return Progress("done" if world["phase"] == "done" else "running")


def markdown(world: World) -> str:
    chapters = (f"## {chapter['heading']}\n\n{chapter['text']}" for chapter in world["chapters"])
    return "\n\n".join([f"# {world['title']}", *chapters]) + "\n"


def make_writer(sources: Path) -> Agent:
    paper_tools: list[Any] = [set_outline, write_chapter, accept, send_back]
    return Agent(
        "writer",
        instructions="You write short, accurate papers. Your notes hold the sources.",
        subtools={"/paper": paper_tools},
        privileged=[f"/paper/{tool.__name__}" for tool in paper_tools],  # each only in its phase
        notes=sources,
        workflows=WORKFLOWS,
        task=Task(start=start, brief=brief, end_turn=end_turn, progress=progress),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a paper from a folder of sources.")
    parser.add_argument("topic", nargs="?", help="leave out to go on with --thread")
    parser.add_argument("--sources", type=Path, default=Path(__file__).parent / "sources")
    parser.add_argument("--output", type=Path, default=Path("paper.md"))
    parser.add_argument("--model", help="an init_chat_model spec; Gemini by default")
    parser.add_argument("--thread")
    given = parser.parse_args()
    try:
        result = make_writer(given.sources).run(given.topic, model=given.model, thread=given.thread)
    except MemoryBanditError as error:
        raise SystemExit(str(error)) from None
    if result.status != "done":
        raise SystemExit(f"{result.reason} Go on with --thread {result.thread}")
    given.output.write_text(markdown(result.world), encoding="utf-8")
    print(f"Wrote {given.output} in {result.turns} turns; see `mbw show {result.thread}`.")


if __name__ == "__main__":
    main()
