"""The reference pages that are made from docstrings, settings, commands and tools."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, is_typeddict

from docstring_parser import DocstringStyle, parse
from typer.main import get_command

import memory_bandit
import memory_bandit.testing
import memory_bandit.toolkit
from memory_bandit.agents import running
from memory_bandit.agents.loading import load_definition
from memory_bandit.cli.main import app
from memory_bandit.cli.options import setting_help
from memory_bandit.memory.associative.attention import Associative
from memory_bandit.memory.note import Note
from memory_bandit.prompts import Wording, localized
from memory_bandit.rules.record import Attempt
from memory_bandit.settings import SETTINGS, Setting, allowed_words
from memory_bandit.tools.builtin.standard import HARNESS_TOOLS
from memory_bandit.tools.mcp.connection import Connection

_FIRST = ["Agent", "Thread", "Result", "Entry", "Rule", "Bank"]
_CHOICES = (running.GraphChoices, running.ChildChoices, running.ThreadChoices, running.RunChoices)


def python_page() -> Iterator[str]:
    yield "# Python API"
    yield (
        "The API is what `memory_bandit`, `memory_bandit.testing` and `memory_bandit.toolkit` "
        "export. Every other submodule "
        "is internal, but for the paths that a `langgraph.json` names. `Entry`, `Rule`, `Decision` "
        "and `LedgerEvent` are typed dicts. `**choices` are in [Settings](settings.md)."
    )
    for name in dict.fromkeys([*_FIRST, *memory_bandit.__all__]):
        yield from _described(name, getattr(memory_bandit, name), 2)
    yield "## Values that need no import"
    for title, kind in [
        ("Attempt", Attempt),
        ("Note", Note),
        ("MCP server", Connection),
        ("Associative options", Associative),
    ]:
        yield from _described(title, kind, 3, callable_=False)
    yield "## memory_bandit.testing"
    for name in memory_bandit.testing.__all__:
        yield from _described(name, getattr(memory_bandit.testing, name), 3)
    yield "## memory_bandit.toolkit"
    yield inspect.cleandoc(memory_bandit.toolkit.__doc__ or "")


def _described(name: str, found: Any, level: int, callable_: bool = True) -> Iterator[str]:
    yield f"{'#' * level} {name}"
    is_made_by_us = name in ("Thread", "Result", "Seen") or is_typeddict(found)
    is_error = inspect.isclass(found) and issubclass(found, Exception)
    if callable_ and not (is_made_by_us or is_error):
        yield _signature(name, found)
    yield from _documentation(found)
    if inspect.isclass(found) and found not in (Note, Connection, Associative):
        for member, value in _members(found):
            yield f"{'#' * (level + 1)} {name}.{member}"
            if not isinstance(value, property):
                yield _signature(member, value)
            yield from _documentation(value)


def _members(kind: type) -> Iterable[tuple[str, Any]]:
    ours = (base for base in kind.__mro__ if base.__module__.startswith("memory_bandit"))
    found: dict[str, Any] = {}
    for base in ours:
        for name, value in vars(base).items():
            is_code = isinstance(value, property) or inspect.isfunction(value)
            if is_code and not name.startswith("_") and value.__doc__:
                found.setdefault(name, value)
    return found.items()


def _signature(name: str, found: Any) -> str:
    own_start = inspect.isclass(found) and "__init__" in vars(found)
    parameters = inspect.signature(found.__init__ if own_start else found).parameters.values()
    bare = [
        one.replace(annotation=one.empty, default=_plain(one.default))
        for one in parameters
        if one.name != "self"
    ]
    start = "async " if inspect.iscoroutinefunction(found) else ""
    return f"`{start}{name}{inspect.Signature(bare)}`".replace("Ellipsis", "...")


def _plain(default: Any) -> Any:
    is_plain = isinstance(default, str | int | float | tuple | None)
    return default if is_plain or default is inspect.Parameter.empty else ...


def _documentation(found: Any) -> Iterator[str]:
    text = inspect.cleandoc(found.__doc__)
    yield re.split(r"\n\n(?:Args|Attributes|Returns|Raises):\n", text)[0]
    parsed = parse(text, DocstringStyle.GOOGLE)
    if parameters := parsed.params:
        yield _table(
            ["Name", "Meaning"], [(f"`{p.arg_name}`", p.description or "") for p in parameters]
        )
    if returned := re.search(r"(?s)\nReturns:\n(.*?)(?:\n\n|$)", text):
        yield f"Returns: {' '.join(returned[1].split())}"
    for raised in parsed.raises:
        yield f"Raises `{raised.type_name}`: {' '.join((raised.description or '').split())}"


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Each is a keyword of `Agent.run` and `Agent.thread`, a field of Studio's form, and, with "
        "hyphens, an option of `mbw run`, `resume` and `chat`. A thread keeps its settings, and "
        "what a later run overrides stays overridden. In an agent file they are defaults for new "
        "threads. From Python, `model` and `embeddings` may also be LangChain objects, which no "
        "thread stores."
    )
    rows = [
        (
            f"`{name}`",
            setting_help(name),
            _values(name, one),
            _yes(one.kept),
            _yes(one.kept and one.in_agent_file),
        )
        for name, one in SETTINGS.items()
    ]
    yield _table(["Setting", "Meaning", "Values", "Kept", "In a file"], rows)
    yield "## Other choices, from Python"
    for choices in _CHOICES:
        yield from _documentation(choices)


def _values(name: str, setting: Setting) -> str:
    words = {"ge": "from {:,}", "gt": "above {:,}", "le": "to {:,}", "lt": "below {:,}"}
    words["max_length"] = "up to {:,} characters"
    limits = " ".join(words[key].format(int(value)) for key, value in setting.limits.items())
    return ", ".join(f"`{word}`" for word in allowed_words(name)) or limits


def _yes(holds: bool) -> str:
    return "Yes" if holds else "No"


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Options follow the command. `--debug` shows tracebacks, and `mbw --version` prints the "
        "version. [Using the command line](../how-to/command-line.md) has the exit statuses."
    )
    yield from _commands(get_command(app), "mbw")


def _commands(group: Any, prefix: str) -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}")
            continue
        yield f"## {prefix} {name}"
        yield inspect.cleandoc(command.help)
        is_setting = {
            one: one.name in SETTINGS and one.help == setting_help(one.name)
            for one in command.params
        }
        if own := [one for one in command.params if not is_setting[one]]:
            yield _table(["Parameter", "Meaning"], map(_parameter, own))
        if settings := [f"`{one.opts[0]}`" for one in command.params if is_setting[one]]:
            yield f"It also takes these [settings](settings.md): {', '.join(settings)}."


def _parameter(one: Any) -> tuple[str, str]:
    if one.param_type_name == "argument":
        return f"`{one.metavar or one.name.upper()}`", one.help or ""
    flags = ", ".join([*one.opts, *one.secondary_opts])
    value = "" if one.is_flag else f" {one.metavar or 'VALUE'}"
    has_default = one.default and not one.is_flag and "Default" not in (one.help or "")
    remark = " Required." if one.required else f" Default: {one.default}." if has_default else ""
    return f"`{flags}{value}`", f"{one.help or ''}{remark}"


def tools_page() -> Iterator[str]:
    yield "# Built-in tools"
    yield (
        "The descriptions are those that the model reads. [Requests](requests.md#tools) says which "
        "are declared. A workflow can owe any of them, and `Thread.call` can run them."
    )
    maze = [tool for one in load_definition("maze").directories for tool in one.tools]
    for title, tools in (("Of every agent", HARNESS_TOOLS), ("Of the maze", maze)):
        rows = [
            (
                f"`{tool.name}({', '.join(tool.argument_names)})`",
                localized(tool.description, Wording("en")),
            )
            for tool in tools
        ]
        yield from (f"## {title}", _table(["Tool", "Description"], rows))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *cells]
    )


PAGES = {
    "python": python_page,
    "settings": settings_page,
    "commands": commands_page,
    "built-in-tools": tools_page,
}
