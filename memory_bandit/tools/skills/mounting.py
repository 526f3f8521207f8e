"""Mounts Agent Skills folders as directories, each with a subtool that reads its own files."""

import logging
import os
import posixpath
from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from memory_bandit.errors import InputError, Refusal, closest
from memory_bandit.prompts import Wording, localized
from memory_bandit.textfiles import read_text
from memory_bandit.tools.adapters.limits import MAX_RESULT
from memory_bandit.tools.folders import visible_files
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.skills.skill_files import read_skill
from memory_bandit.tools.tool import Directory, Tool, ToolContext

MAX_FILES = 5_000
MAX_FILE_BYTES = 5_000_000
_FILES_LISTED = 50
_LISTED_CHARACTERS = 8_000
_LEAST_DESCRIBED = 30

log = logging.getLogger(__name__)


def mount_skills(path: Path) -> list[Directory]:
    """Mount the skill in the folder `path`, or those in the folders directly inside it."""
    path = Path(os.path.normpath(path))
    try:
        manifests = _manifests(path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    if not manifests:
        raise InputError(f"{path}: no SKILL.md here or in a folder directly inside")
    mounted: dict[str, Directory] = {}
    problems = []
    for manifest in manifests:
        try:
            skill = _mount(manifest)
            if mounted.setdefault(skill.path, skill) is not skill:
                raise InputError(f"{manifest}: another skill is named {skill.path}")
        except InputError as error:
            problems.append(error)
    if not mounted:
        raise problems[0]
    for problem in problems:
        log.warning("A skill is left out. %s", problem)
    return list(mounted.values())


def skills_in_words(directories: Sequence[Directory], say: Wording) -> str:
    """List skills for the system prompt. With many, descriptions get shorter, and then go."""
    skills = [one for one in directories if one.path.startswith("/skills/")]
    share = _LISTED_CHARACTERS // max(len(skills), 1)
    lines = []
    for skill in skills:
        room, described = share - len(skill.path) - 4, localized(skill.description, say)
        cut = described if len(described) <= room else f"{described[:room]}…"
        lines.append(f"{skill.path}: {cut}" if room >= _LEAST_DESCRIBED else skill.path)
    fitting = sum(size <= _LISTED_CHARACTERS for size in accumulate(map(len, lines)))
    return say("mounts.skills", lines=lines[:fitting], more=len(lines) - fitting) if lines else ""


def _manifests(path: Path) -> list[Path]:
    if _is_manifest(path):
        return [path]
    if own := _manifest_in(path):
        return own
    folders = [child for child in sorted(path.iterdir()) if child.is_dir() and child.name[0] != "."]
    return [manifest for folder in folders for manifest in _manifest_in(folder)]


def _manifest_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_manifest, folder.iterdir()))[:1]


def _is_manifest(path: Path) -> bool:
    return path.name.lower() == "skill.md" and path.is_file()


def _mount(manifest: Path) -> Directory:
    skill = read_skill(manifest)
    root = manifest.parent.resolve()
    files = [name for name, _ in islice(visible_files(root), MAX_FILES + 1)]
    if len(files) > MAX_FILES:
        raise InputError(f"{manifest.parent}: a skill may have at most {MAX_FILES:,} files")
    files = [name for name in files if name != manifest.name]
    reader = _reader(f"/skills/{skill.name}/read", root)

    def guidance(say: Wording) -> str:
        return say(
            "mounts.skill",
            body=skill.body,
            compatibility=skill.compatibility,
            reader=reader.name,
            files=files[:_FILES_LISTED],
            more=len(files[_FILES_LISTED:]),
        )

    return Directory(
        path=f"/skills/{skill.name}",
        description=skill.description,
        guidance=guidance,
        tools=[reader] if files else [],
    )


def _reader(name: str, root: Path) -> Tool:
    @builtin(name, "mounts.read", kind="read_only")
    def read(ctx: ToolContext, path: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
        # The path only ever picks from this list, so no spelling of it leads anywhere else.
        files = dict(islice(visible_files(root), MAX_FILES))
        wanted = posixpath.normpath(path.strip().replace("\\", "/").partition("#")[0])
        if wanted not in files:
            raise Refusal("mounts.no_file", path=path[:200], closest=closest(wanted, files))
        try:
            text = read_text(files[wanted], MAX_FILE_BYTES)
        except InputError:
            raise Refusal("mounts.unreadable", path=wanted, limit=MAX_FILE_BYTES) from None
        if offset and offset >= len(text):
            raise Refusal("mounts.past_end", total=len(text))
        end = offset + MAX_RESULT
        if end < len(text):
            return f"{text[offset:end]}\n{ctx.say('mounts.read_on', offset=end, total=len(text))}"
        return text[offset:] or ctx.say("mounts.empty")

    return read
