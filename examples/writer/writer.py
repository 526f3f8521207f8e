"""A researcher: it plans a paper, has children read for each chapter, writes, and reviews.

python examples/writer/writer.py "How candles are made" --sources DIR --output paper.md
"""

import argparse
import json
import secrets
import sys
from pathlib import Path
from runpy import run_path
from typing import Annotated, Any

from pydantic import Field

from memory_bandit import Agent, Briefing, MemoryBanditError, Progress, Task, ToolResult, View

sys.path.insert(0, str(Path(__file__).parent))  # so that it also loads from another program
from reading import HOW_TO_CITE, cited_in, folder_tools, make_reader, unread

MAX_REVISIONS = 3

World = dict[str, Any]

WORKFLOWS: dict[str, Any] = {
    "plan": ["/paper/set_outline"],
    "gather": [
        {
            "tool_name": "research",
            "times": 2,
            "aux_prompt": "Ask different questions, in one reply.",
        }
    ],
    "write": [
        {"tool_name": "memory_semantic_search", "aux_prompt": "Find the readers' notes."},
        {"tool_name": "/paper/write_chapter", "aux_prompt": HOW_TO_CITE},
    ],
    "review": ["/paper/accept OR /paper/send_back"],
}


def cites_what_was_read(args: dict[str, Any], view: View) -> str | None:
    """Cite only sources that an answer of research has cited."""
    return unread(args["text"], cited_in(c.result for c in view.calls if c.name == "research"))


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


def make_writer(sources: Path | Agent) -> Agent:
    """Takes a folder, or a reader with other tools."""
    reader = sources if isinstance(sources, Agent) else make_reader(folder_tools(sources))
    paper_tools: list[Any] = [set_outline, write_chapter, accept, send_back]
    about = "Have one question answered from the sources, with citations."
    return Agent(
        "writer",
        instructions="You write short, accurate papers from what your readers find.",
        tools=[reader.as_tool("research", about, share_bank=True)],
        parallel=["research"],
        idempotent=paper_tools,  # they only return a world
        subtools={"/paper": paper_tools},
        privileged=[f"/paper/{tool.__name__}" for tool in paper_tools],  # each only in its phase
        requires={"/paper/write_chapter": {"name": "citations", "check": cites_what_was_read}},
        workflows=WORKFLOWS,
        task=Task(start=start, brief=brief, end_turn=end_turn, progress=progress),
    )


def chosen_reader(given: argparse.Namespace) -> Agent:
    if not (given.tools or given.mcp):
        return make_reader(folder_tools(given.sources))
    tools = run_path(given.tools)["TOOLS"] if given.tools else []
    servers = json.loads(given.mcp.read_bytes()) if given.mcp else None
    return make_reader(tools, servers, given.reading_tool)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a paper from a folder, or from the web.")
    parser.add_argument("topic", nargs="?", help="leave out to go on with --thread")
    parser.add_argument("--sources", type=Path, default=Path(__file__).parent / "sources")
    parser.add_argument("--tools", help="a Python file whose list TOOLS searches and reads")
    parser.add_argument("--mcp", type=Path, help="a JSON file with MCP servers that do so")
    parser.add_argument("--reading-tool", default="read", help="the one that reads a source")
    parser.add_argument("--output", type=Path, default=Path("paper.md"))
    parser.add_argument("--model", help="an init_chat_model spec; Gemini by default")
    parser.add_argument("--protocol", help="steps, for a small model")
    parser.add_argument("--max-cost", type=float, help="in dollars")
    parser.add_argument("--prices", help="INPUT,OUTPUT for a million tokens, if none are listed")
    parser.add_argument("--thread", default=f"paper-{secrets.token_hex(4)}")
    given = parser.parse_args()
    names = ("model", "protocol", "max_cost", "prices", "thread")
    choices = {name: getattr(given, name) for name in names}
    try:
        given.output.parent.mkdir(parents=True, exist_ok=True)  # before anything is paid for
        result = make_writer(chosen_reader(given)).run(given.topic, bank=given.thread, **choices)
    except (MemoryBanditError, OSError, ValueError) as error:
        raise SystemExit(str(error)) from None
    if result.status != "done":
        raise SystemExit(f"{result.reason} Go on with --thread {result.thread}")
    given.output.write_text(markdown(result.world), encoding="utf-8")
    print(f"Wrote {given.output}. To see how: mbw report {result.thread} -o report.html")


if __name__ == "__main__":
    main()
