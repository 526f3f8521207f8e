"""The writer's child, which searches and reads, and the rule that holds both to what was read."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_bandit import Agent, InputError, ToolResult, View

MOST_HITS = 8
CITATION = re.compile(r"\[@([^\[\]]+)\]")
HOW_TO_CITE = "After each fact, cite its source by its name or address, as in [@waxes.md]."


def folder_tools(folder: Path) -> list[Callable[..., Any]]:
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".md", ".txt"))
    if not files:
        raise InputError(f"There is no .md or .txt file in {folder}.")
    texts = {path.relative_to(folder).as_posix(): _text_of(path) for path in files}

    def search(query: str) -> str:
        """Name the sources that hold most of these words."""
        words = re.findall(r"\w+", query.casefold())
        found = {name: sum(w in text.casefold() for w in words) for name, text in texts.items()}
        best = sorted(filter(found.get, found), key=lambda name: -found[name])[:MOST_HITS]
        return "\n".join(f"{name}: {texts[name][:80]!r}" for name in best) or "Nothing was found."

    def read(source: str) -> ToolResult:
        """Read one source, by the name that search gave."""
        if source not in texts:
            return ToolResult(f"There is no source {source!r}.", ok=False)
        return ToolResult(texts[source])

    return [search, read]


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not saved as UTF-8.") from None


def unread(text: str, read: Collection[str]) -> str | None:
    """Give the reason to stop a text, if it cites anything else."""
    if missing := [source for source in cited_in([text]) if source not in read]:
        return f"Not read: {', '.join(missing)}. Read: {', '.join(sorted(read)) or 'nothing'}."
    return None


def cited_in(texts: Iterable[str]) -> list[str]:
    """Also reads several sources in one bracket, as in [@a.md; @b.md]."""
    listed = (found for text in texts for found in CITATION.findall(text))
    return list(dict.fromkeys(one.strip() for many in listed for one in re.split(r"[;,] *@", many)))


def make_reader(
    tools: Sequence[Any], mcp: Mapping[str, Any] | None = None, reading_tool: str = "read"
) -> Agent:
    """A source counts as read once a call of `reading_tool` with its name has succeeded."""

    def cites_what_was_read(args: dict[str, Any], view: View) -> str | None:
        """Cite only sources that you have read."""
        given = (v for call in view.calls if call.name == reading_tool for v in call.args.values())
        values = (one for value in given for one in (value if isinstance(value, list) else [value]))
        return unread(args["text"], {value for value in values if isinstance(value, str)})

    note = "Note what you have found so far, with its sources."
    return Agent(
        "reader",
        instructions="You answer one question from sources. Search, and then read the sources "
        f"that look useful, several in one reply. {HOW_TO_CITE}",
        tools=tools,
        mcp=mcp,
        parallel=tools,
        read_only=tools,
        requires={"reply": {"name": "citations", "check": cites_what_was_read}},
        workflows={
            "main": [
                {"tool_name": "memory_new", "every": 3, "aux_prompt": note},
                reading_tool,
                "reply",
            ]
        },
    )
