"""Reads YAML, and remembers the line of every value."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError, KeyPath

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 100_000  # with aliases written out
_CURES = {
    "'\\t'": "; indent with spaces, not tabs",
    "mapping values": "; put text that holds ': ' in quotes, and follow a key with a plain space",
}


@dataclass(frozen=True)
class Document:
    data: Any
    lines: dict[KeyPath, int]

    def line(self, place: KeyPath) -> int:
        """Find the line of the value at `place`, or of the nearest one around it."""
        folded = tuple(step.casefold() if isinstance(step, str) else step for step in place)
        known = (folded[:length] for length in range(len(folded), -1, -1))
        return next((self.lines[prefix] for prefix in known if prefix in self.lines), 1)


def read_yaml(path: Path) -> Document:
    text = read_text(path, MAX_BYTES)
    lines: dict[KeyPath, int] = {}
    try:
        _check_depth(text)
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        if root is None:
            raise InputError(f"{path}:1: the file is empty")
        _walk(root, (), lines, counted=[0])
        return Document(loader.construct_document(root), lines)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cure = next((cure for sign, cure in _CURES.items() if sign in str(error.problem)), "")
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: {error.problem}{cure}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


def _refuse(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_depth(text: str) -> None:
    """Check the depth on the event stream, since a deep tree would overflow the stack."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _refuse(f"nested more than {MAX_DEPTH} levels deep", event.start_mark)


def _walk(node: yaml.Node, place: KeyPath, lines: dict[KeyPath, int], counted: list[int]) -> None:
    counted[0] += 1
    if counted[0] > MAX_VALUES or len(place) > MAX_DEPTH:
        limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
        raise _refuse(f"more than {limits}, with aliases written out", node.start_mark)
    lines.setdefault(place, node.start_mark.line + 1)
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            _walk(item, (*place, index), lines, counted)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refuse("a key must be a plain name", key.start_mark)
            if key.value in seen:  # YAML would keep the last one, silently
                raise _refuse(f"the key {key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
            if key.tag != "tag:yaml.org,2002:merge":
                key.tag = "tag:yaml.org,2002:str"
            inner = (*place, key.value.casefold())
            lines[inner] = key.start_mark.line + 1
            _walk(value, inner, lines, counted)
