"""Mounts Agent Skills folders as directories, each with a subtool that reads its own files."""

import logging
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError, Refusal, closest
from memory_bandit.prompts import Wording, localized
from memory_bandit.tools.adapters.limits import MAX_RESULT
from memory_bandit.tools.folders import visible_files
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import Directory, Tool, ToolContext

MAX_BYTES = 200_000
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    compatibility: str
    body: str


def read_skill(path: Path) -> Skill:
    """Read a `SKILL.md`. Other fields, such as `license` and `allowed-tools`, have no effect."""
    # Text pasted from a web page brings no-break spaces, which YAML does not take for spaces.
    lines = read_text(path, MAX_BYTES).replace("\u00a0", " ").split("\n")
    fences = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if not fences or fences[0] != first:
        raise InputError(f"{path}:{first + 1}: a skill starts with `---`, then `name: ...`")
    if len(fences) < 2:
        raise InputError(
            f"{path}:{first + 1}: this `---` has no second one to end the front matter"
        )
    # Blank lines stand in for the opening fence, so that YAML's line numbers are the file's.
    front = _FrontMatter(path, "\n" * (first + 1) + "\n".join(lines[first + 1 : fences[1]]))
    return Skill(
        name=front.name(),
        description=front.text("description"),
        compatibility=front.text("compatibility", required=False),
        body="\n".join(lines[fences[1] + 1 :]).strip(),
    )


class _FrontMatter:
    """Keeps YAML's nodes rather than values: they know their lines, and `name: 007` stays text."""

    def __init__(self, path: Path, source: str) -> None:
        self._path = path
        self._fields: dict[str, tuple[int, yaml.Node]] = {}
        root = self._compose(source)
        if not isinstance(root, yaml.MappingNode):
            raise self._error(1, "the front matter must give `name: ...` and `description: ...`")
        for key, value in root.value:
            field, line = str(key.value).lower(), key.start_mark.line + 1
            if field in self._fields:
                raise self._error(line, f"`{field}` is given twice")
            self._fields[field] = (line, value)

    def name(self) -> str:
        name, folder = self.text("name"), self._path.absolute().parent.name
        line, _ = self._fields["name"]
        usable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        if not _NAME.fullmatch(name):
            rule = "lowercase letters and digits, with single hyphens between them"
            if not usable:
                raise self._error(line, f"the name {name!r} must be {rule}")
            self._warn(line, f"the name {name!r} should be {rule}; it is mounted as {usable!r}")
        elif name != folder.lower():
            self._warn(line, f"the name {name!r} should match its folder's, {folder!r}")
        return usable

    def text(self, field: str, *, required: bool = True) -> str:
        if field not in self._fields:
            if not required:
                return ""
            nearest = closest(field, self._fields.keys() - _LONGEST.keys())
            hint = f"; is it `{nearest}`?" if nearest[:2] == field[:2] else ""
            raise self._error(self._fields[nearest][0] if hint else 1, f"no `{field}`{hint}")
        line, node = self._fields[field]
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(line, f"`{field}` must be text; put it in quotes")
        text = " ".join(node.value.split())
        if required and not text:
            raise self._error(line, f"`{field}` is empty")
        if len(text) > _LONGEST[field]:
            self._warn(line, f"`{field}` is longer than {_LONGEST[field]:,} characters, and is cut")
        return text[: _LONGEST[field]]

    def _warn(self, line: int, cause: str) -> None:
        log.warning("%s", self._error(line, cause))

    def _compose(self, source: str) -> yaml.Node | None:
        try:
            root: yaml.Node | None = yaml.compose(source, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "put a value that holds `: ` in quotes, and indent with spaces"
            raise self._error(line, f"not YAML: {error.problem}; {advice}") from None
        except yaml.reader.ReaderError as error:
            line = source.count("\n", 0, error.position) + 1
            raise self._error(line, "not YAML: it holds a control character") from None
        except RecursionError:
            raise self._error(1, "the front matter is nested too deeply") from None
        return root

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._path}:{line}: {cause}")


MAX_FILES = 5_000
MAX_FILE_BYTES = 5_000_000
_FILES_LISTED = 50
_LISTED_CHARACTERS = 8_000
_LEAST_DESCRIBED = 30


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
