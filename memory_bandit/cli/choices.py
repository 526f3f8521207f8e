"""Turns command-line options into an agent, a thread and the choices of a run."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from memory_bandit.agents.loading import load_definition
from memory_bandit.agents.running import Message, RunChoices
from memory_bandit.agents.stored_thread import StoredThread
from memory_bandit.agents.thread import Thread
from memory_bandit.common.files import read_text
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import DefinitionError, InputError
from memory_bandit.history.media import MAX_BYTES, as_block, media_of
from memory_bandit.hosting.stored_threads import has_begun
from memory_bandit.settings import SETTINGS, checked_settings
from memory_bandit.state import Json
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import ThreadRecord, find_thread

# A task's flag, and the option and value that it stands for.
_FLAGS = {
    "shuffle": ("shuffle", True),
    "no_quiz": ("quiz", False),
    "associative": ("associative", True),
    "web": ("web", True),
}
_OF_ONE_RUN = ("thread", "decision", "answer")
_VALUED = ("map", "size", "docs")


def run_choices(given: Mapping[str, Any]) -> RunChoices:
    """Turn a command's parameters, by name, into the choices of a run."""
    try:
        chosen = checked_settings({n: given[n] for n in SETTINGS if given.get(n) is not None})
    except DefinitionError as error:
        name, _, problem = str(error).partition(":")
        raise InputError(f"--{name.replace('_', '-')}:{problem}") from None
    return cast(RunChoices, chosen | {"db": given["db"]})


def read_map(path: Path | str) -> str:
    """Return a map file's checked text in the ASCII symbols. An error names the line and column."""
    from memory_bandit.builtin.maze.maps.mapfile import MAX_BYTES, parse_map

    # Symbols are in no language, so nothing else would tell Shift_JIS from other encodings.
    return "\n".join(parse_map(read_text(Path(path), MAX_BYTES, legacy=["cp932"]), str(path)))


def task_options(given: Mapping[str, Any], agent: Definition) -> Json:
    flagged = {name: (name, given[name]) for name in _VALUED if given.get(name) is not None}
    flagged |= {name: option for name, option in _FLAGS.items() if given.get(name)}
    known = agent.task.options.model_fields if agent.task.options else {}
    for flag, (name, _) in flagged.items():
        if name not in known:
            raise InputError(
                f"--{flag.replace('_', '-')} is no option of the agent {agent.name!r}."
            )
    options = dict(flagged.values())
    if "map" in options and agent.task.options and agent.task.options.__name__ == "MazeOptions":
        options["map"] = read_map(Path(options["map"]))
    return options | dict(map(_key_and_value, given.get("option") or ()))


def _key_and_value(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--option takes KEY=VALUE, not {text!r}.")
    return key, json_or_text(value)


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def with_files(text: str | None, paths: Sequence[Path] | None) -> Message:
    return with_blocks(text, [file_block(path) for path in paths or ()])


def with_blocks(text: str | None, files: Sequence[Json]) -> Message:
    return [*files, *([{"type": "text", "text": text}] if text else [])] if files else text


def file_block(path: Path) -> Json:
    try:
        with path.expanduser().open("rb") as file:
            return as_block(media_of(file.read(MAX_BYTES + 1), path.name))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def quietly_loaded(name: str) -> Definition:
    """Load an agent, and keep what its modules print on import out of JSON output."""
    with redirect_stdout(sys.stderr):
        return load_definition(name)


def agent_of(record: ThreadRecord, moved_to: str | None) -> Definition:
    """Return the agent that a thread began with, as its file stands now."""
    if moved_to:
        return quietly_loaded(moved_to)
    if record.source is None:
        raise InputError(
            f"The thread {record.name!r} was started from Python. Go on with it there, "
            "or name its agent, as in --agent file.py:agent."
        )
    return replace(quietly_loaded(record.source), name=record.agent)


def existing_thread(location: str | None, name: str) -> tuple[Database, ThreadRecord]:
    db = open_database(location, create=False)
    return db, find_thread(db, name)


def stored_thread(location: str | None, name: str) -> StoredThread:
    return StoredThread(*begun_thread(location, name))


def held_thread(agent: Definition, choices: RunChoices) -> Thread:
    kept: Any = {key: value for key, value in choices.items() if key not in _OF_ONE_RUN}
    return Thread(agent, choices["thread"], kept)


def begun_thread(location: str | None, name: str) -> tuple[Database, ThreadRecord]:
    db, record = existing_thread(location, name)
    if not has_begun(db, record.id):
        raise InputError(f"The thread {record.name!r} has no checkpoint; start it with `mbw run`.")
    return db, record
