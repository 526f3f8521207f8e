"""Reads a SKILL.md, as the Agent Skills specification (agentskills.io) defines it."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from memory_bandit.errors import InputError, closest
from memory_bandit.textfiles import read_text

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
    """Other fields, such as `license` and `allowed-tools`, are accepted and have no effect."""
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
